"""The faults that `--known` names: those of earlier summaries and reviews."""

from collections.abc import Sequence
from pathlib import Path

from playlens.base.errors import PlaylensError, collecting
from playlens.base.files import reading
from playlens.footage.discovery import content_digest
from playlens.footage.reader import Reader
from playlens.pipeline.evidence import Footage, looks_in
from playlens.results.identity import anomaly_id
from playlens.results.layout import SUMMARY_FILE
from playlens.results.look import Sighting
from playlens.results.result import Anomaly, Result
from playlens.results.review import Decision, Review, reviews_in
from playlens.results.stored import parsed, validated
from playlens.results.summary import Fault, Summary
from playlens.tasks.reviews import reviewed

_EITHER = "summary or review"


def is_own_summary(path: Path, output: Path) -> bool:
    return path.resolve() in (output.resolve(), output.resolve() / SUMMARY_FILE)


def load_known(paths: Sequence[Path], warnings: list[str]) -> list[Fault]:
    faults: dict[str, Fault] = {}
    sightings: dict[str, dict[Sighting, None]] = {}
    for fault in (fault for path in paths for fault in _faults_in(path, warnings)):
        faults.setdefault(fault.id, fault)
        sightings.setdefault(fault.id, {}).update(dict.fromkeys(fault.sightings))
    return [
        own.model_copy(update={"sightings": list(sightings[own.id])}) for own in faults.values()
    ]


def _faults_in(path: Path, warnings: list[str]) -> list[Fault]:
    with reading(path):
        if path.is_dir() and not (path := path / SUMMARY_FILE).exists():
            raise PlaylensError(
                f"{path}: is not there; if `analyze` wrote that folder, `playlens report` adds it"
            )
    stored = parsed(path, _EITHER)
    if not (isinstance(stored, dict) and {"recordings", "location"} & stored.keys()):
        raise PlaylensError(f"{path}: is not a playlens {_EITHER}; give --known a {SUMMARY_FILE}")
    if "groups" in stored or "playlens" in stored:
        return validated(stored, path, Summary, "summary").faults
    faults = []
    for review in reviews_in(stored, path):
        decisions, sha256 = review.confirmed + review.dismissed, review.sha256
        if not all(decision.id for decision in decisions):
            earlier, decisions = decisions, []
            with collecting(warnings):
                decisions, sha256 = _looked_at_again(earlier, review, path)
        faults += [_fault(decision, sha256) for decision in decisions]
    return faults


def _fault(decision: Decision, sha256: str) -> Fault:
    sighting = Sighting(**decision.model_dump(exclude={"group", "reason"}), sha256=sha256)
    name = decision.group or decision.id
    return Fault(id=name, kind=decision.kind, reason=decision.reason, sightings=[sighting])


def _looked_at_again(
    decisions: Sequence[Decision], review: Review, path: Path
) -> tuple[list[Decision], str]:
    """Release 0.1's reviews have only times, so the looks must come from the recording."""
    own = reviewed(review, path)
    with reading(own.recording):
        if not review.sha256 and own.recording.stat().st_mtime > path.stat().st_mtime:
            raise PlaylensError(
                f"{path}: {own.recording} is newer and may be another recording, so these faults "
                "don't count as known; load the review in its report and save it again"
            )
    sha256, reader = content_digest(own.recording), Reader(own.recording, own.reading)
    anomalies = [
        Anomaly(
            start=d.start, end=d.end, peak=d.start, score=1, reason="", kind="", region=d.region,
            id=d.id or anomaly_id(sha256, "", d.start, d.end),
        )
        for d in decisions
    ]  # fmt: skip
    result = Result(
        source=review.source, duration=reader.options.start + (reader.expected_seconds or 0),
        complete=True, warnings=[], modes=[], anomalies=anomalies, settings={},
    )  # fmt: skip
    looks = looks_in(Footage(reader, reader.area), result)
    pairs = zip(decisions, anomalies, strict=True)
    return [d.model_copy(update={"id": a.id, "look": looks.get(a.id)}) for d, a in pairs], sha256
