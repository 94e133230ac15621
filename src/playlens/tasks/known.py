"""What was decided before: reviews with their recordings, and the faults of `--known`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from playlens.base.errors import PlaylensError, collecting, first_line
from playlens.base.files import reading
from playlens.base.types import Span
from playlens.footage.discovery import content_digest
from playlens.footage.options import ReadOptions
from playlens.footage.reader import Reader
from playlens.labels.timelines import LabelledVideo
from playlens.pipeline.evidence import Footage, looks_in
from playlens.results.look import Sighting
from playlens.results.result import Anomaly, Result, anomaly_id
from playlens.results.review import Decision, Review, load_reviews, reviews_in
from playlens.results.stored import SUMMARY_FILE, parsed, validated
from playlens.results.summary import Fault, Summary


@dataclass(frozen=True)
class Reviewed:
    review: Review
    recording: Path
    reading: ReadOptions


def reviewed(review: Review, path: Path) -> Reviewed:
    places = review.places(path)
    same = (own for own in places if not review.sha256 or content_digest(own) == review.sha256)
    if (recording := next(same, None)) is None:
        raise PlaylensError(
            f"{path}: {places[0]} is not the recording that was reviewed, as its content differs; "
            "put that one beside this file, or review the new one"
        )
    try:
        return Reviewed(review, recording, ReadOptions(**review.reading))
    except (TypeError, PlaylensError) as error:
        raise PlaylensError(
            f"{path}: its `reading` is damaged ({first_line(error)}); save the review again"
        ) from error


def all_reviewed(
    path: Path, wanted: Callable[[Review], Sequence[object]], failures: list[str]
) -> list[Reviewed]:
    """Of a night's recordings, only those with `wanted` decisions need still be there."""
    reviews, found = load_reviews(path), []
    for review in reviews:
        if wanted(review) or len(reviews) == 1:
            with collecting(failures):
                found.append(reviewed(review, path))
    return found


def corrected_videos(path: Path, failures: list[str]) -> list[LabelledVideo]:
    return [
        LabelledVideo(
            own.recording, [Span(s.start, s.end, s.mode) for s in own.review.modes], own.reading
        )
        for own in all_reviewed(path, lambda review: review.modes, failures)
    ]


_EITHER = "summary or review"


def is_own_summary(path: Path, output: Path) -> bool:
    return path.resolve() in (output.resolve(), output.resolve() / SUMMARY_FILE)


def load_known(paths: Sequence[Path], warnings: list[str]) -> list[Fault]:
    faults: dict[str, Fault] = {}
    sightings: dict[str, dict[Sighting, None]] = {}
    for fault in (fault for path in paths for fault in _faults_in(path, warnings)):
        if faults.setdefault(fault.id, fault).verdict != "confirmed" and fault.verdict:
            faults[fault.id] = fault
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
        listed = validated(stored, path, Summary, "summary").faults
        return [own.model_copy(update={"record": None}) for own in listed]
    faults = list[Fault]()
    for review in reviews_in(stored, path):
        decisions, sha256 = review.confirmed + review.dismissed, review.sha256
        if not all(decision.id for decision in decisions):
            earlier, decisions = decisions, []
            with collecting(warnings):
                decisions, sha256 = _looked_at_again(earlier, review, path)
        faults += [
            _fault(decision, sha256, confirmed=number < len(review.confirmed))
            for number, decision in enumerate(decisions)
        ]
    return faults


def _fault(decision: Decision, sha256: str, confirmed: bool) -> Fault:
    sighting = Sighting(**decision.model_dump(exclude={"group", "reason"}), sha256=sha256)
    name = decision.group or decision.id
    return Fault(
        id=name, kind=decision.kind, reason=decision.reason, sightings=[sighting],
        verdict="confirmed" if confirmed else "dismissed",
    )  # fmt: skip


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
