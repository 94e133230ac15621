"""Where `open` puts what a page decides: in the folder's review and its history, or its answers."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from playlens.base.errors import PlaylensError
from playlens.base.files import locked, write_file
from playlens.faults.history import changing
from playlens.footage.contents import content_digest, state_of
from playlens.labels.tables import read_table
from playlens.labels.timetables import MOMENT_COLUMNS, MOMENTS_FILE, UNANSWERED
from playlens.modes.modeset import split_modes
from playlens.reporting import pages
from playlens.reporting.writers import table
from playlens.results.history import Ruling
from playlens.results.look import Sighting
from playlens.results.result import Result, results_in
from playlens.results.review import Correction, Decision, NightReview, Review, load_reviews
from playlens.results.stored import DECISIONS_FILE, INDEX_FILE, Frozen, as_json
from playlens.results.summary import Summary, last_run
from playlens.tasks.label import PAGE_FILE
from playlens.tasks.result_files import stored_looks

VERDICTS = ("confirmed", "dismissed")
STALE = "this page is older than the folder's analysis; load it again"


class _Verdict(Frozen):
    verdict: Literal["confirmed", "dismissed"]


class _Answer(Frozen):
    modes: list[str] | None


@lru_cache(maxsize=1024)
def _digest(path: Path, state: object) -> str:
    return content_digest(path)


@lru_cache(maxsize=1)
def _results(folder: Path, state: object) -> dict[Path, Result]:
    return results_in(folder, [])


class ReviewDesk:
    """Keys are `playlens/SHA256/SHELF/NAME`, on the shelves `findings`, `apart` and `modes`."""

    page = INDEX_FILE

    def __init__(self, folder: Path) -> None:
        self._folder, self._file = folder, folder / DECISIONS_FILE

    def _analysed(self) -> dict[str, tuple[Path, Result]]:
        state = tuple((own, own.stat().st_mtime_ns) for own in self._folder.glob("*/result.json"))
        return {r.sha256 or f.name: (f, r) for f, r in _results(self._folder, state).items()}

    def _reviews(self) -> dict[str, Review]:
        reviews = load_reviews(self._file) if self._file.exists() else []
        live = {r.source: key for key, (_, r) in self._analysed().items() if not r.sha256}
        return {own.sha256 or live.get(own.source, own.source): own for own in reviews}

    def decisions(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, review in self._reviews().items():
            for verdict in VERDICTS:
                for own in getattr(review, verdict):
                    stretch = own.model_dump(include={"start", "end", "kind"})
                    found[f"playlens/{key}/findings/{own.id}"] = stretch | {"verdict": verdict}
            found |= {f"playlens/{key}/apart/{own}": True for own in review.apart}
            for span in review.modes:
                found[f"playlens/{key}/modes/{span.name}"] = span.model_dump(exclude={"score"})
        return found

    def save(self, changes: Mapping[str, Any]) -> None:
        with locked(self._file):
            reviews, analysed = self._reviews(), self._analysed()
            summary, touched = last_run(self._folder, {}), defaultdict[str, set[str]](set)
            for path, value in changes.items():
                _, key, shelf, name = [*str(path).split("/", 3), "", "", ""][:4]
                if key not in analysed or shelf not in ("findings", "apart", "modes"):
                    raise PlaylensError(STALE)
                folder, result = analysed[key]
                review = reviews.get(key) or Review(
                    source=result.source, location=result.location, sha256=result.sha256,
                    reading=result.settings.get("reading", {}),
                )  # fmt: skip
                reviews[key] = _changed(review, shelf, name, value, folder, result, summary)
                touched[key] |= {name} if shelf == "findings" else set()
            if summary.history:
                _rule(self._folder / summary.history, summary, reviews, analysed, touched)
            write_file(self._file, as_json(NightReview(recordings=list(reviews.values()))))

    def recording(self, sha256: str) -> tuple[Path, bool] | None:
        if not (own := self._analysed().get(sha256)):
            return None
        path = Path(own[1].location)
        if path.suffix.lower() not in pages.BROWSER_SUFFIXES or not path.is_file():
            return None
        return path, _digest(path, tuple(state_of(path))) == sha256


def _changed(
    review: Review, shelf: str, name: str, value: Any, folder: Path, result: Result, run: Summary
) -> Review:
    if shelf == "modes":
        spans = [own for own in review.modes if own.name != name]
        spans += [Correction.model_validate(value)] if value else []
        return review.model_copy(update={"modes": sorted(spans, key=lambda span: span.start)})
    if shelf == "apart":
        names = {*review.apart, name} if value else {*review.apart} - {name}
        return review.model_copy(update={"apart": sorted(names)})
    lists = {v: [own for own in getattr(review, v) if own.id != name] for v in VERDICTS}
    if value:
        if not (anomaly := next((own for own in result.anomalies or [] if own.id == name), None)):
            raise PlaylensError(STALE)
        group = run.groups_in(result.source).get(name)
        lists[_Verdict.model_validate(value).verdict].append(
            Decision(
                **anomaly.model_dump(include=set(Decision.model_fields)),
                group=name if name in review.apart or not group else group.id,
                look=stored_looks(folder, result).get(name),
            )
        )
    return review.model_copy(update=lists)


def _rule(
    history: Path,
    summary: Summary,
    reviews: Mapping[str, Review],
    analysed: Mapping[str, tuple[Path, Result]],
    touched: Mapping[str, set[str]],
) -> None:
    """One confirmed finding makes its fault a bug. It is intended only if all are dismissed."""
    keys = {result.source: key for key, (_, result) in analysed.items()}
    said = {
        (key, own.id): (verdict, own)
        for key, review in reviews.items()
        for verdict in VERDICTS
        for own in getattr(review, verdict)
    }
    with changing(history) as ledger:
        for group in summary.groups:
            faults = defaultdict[str, list[tuple[str, str]]](list)
            for own in group.findings:
                key = keys.get(own.source, "")
                is_apart = key in reviews and own.id in reviews[key].apart
                faults[own.id if is_apart else group.id].append((key, own.id))
            for name, members in faults.items():
                if not any(finding in touched.get(key, ()) for key, finding in members):
                    continue
                if name not in ledger.faults and members[0] in said:
                    own = said[members[0]][1]
                    facts = own.model_dump(exclude={"group", "reason"})
                    ledger.split(
                        group.id, Sighting(**facts, sha256=members[0][0]), own.reason, summary.build
                    )
                verdicts = {said[own][0] if own in said else None for own in members}
                ruling: Ruling = "intended" if verdicts == {"dismissed"} else "undecided"
                if name in ledger.faults:
                    ledger.decide(name, "bug" if "confirmed" in verdicts else ruling, None, None)


class AnswerDesk:
    """Keys are `playlens/label-DIGEST/NUMBER`. The table is read anew, since it may be edited."""

    page = PAGE_FILE

    def __init__(self, folder: Path) -> None:
        self._page, self._table = folder / PAGE_FILE, folder / MOMENTS_FILE

    def _rows(self) -> tuple[str, list[list[str]]]:
        """The keys' beginning, and each moment's source, time and answer."""
        guesses = pages.is_unanswered(self._table, self._page)
        return f"playlens/label-{pages.label_digest(self._page)}/", [
            [row["source"], str(row.time("moment")), UNANSWERED if guesses else row["modes"]]
            for row in read_table(self._table, MOMENT_COLUMNS)
        ]

    def _numbers(self, rows: list[list[str]]) -> dict[str, list[str]]:
        """By the page's numbers, however the rows were sorted or thinned out."""
        by_moment = {(row[0], float(row[1])): row for row in rows}
        for moment in (asked := pages.label_moments(self._page)):
            if moment not in by_moment:
                rows.append(by_moment.setdefault(moment, [moment[0], str(moment[1]), UNANSWERED]))
        return {str(number): by_moment[moment] for number, moment in enumerate(asked)}

    def decisions(self) -> dict[str, Any]:
        shelf, rows = self._rows()
        return {
            shelf + number: {"modes": list(split_modes(row[2]))}
            for number, row in self._numbers(rows).items()
            if row[2] != UNANSWERED
        }

    def save(self, changes: Mapping[str, Any]) -> None:
        with locked(self._page):
            shelf, rows = self._rows()
            numbers = self._numbers(rows)
            for key, value in changes.items():
                if (row := numbers.get(str(key).removeprefix(shelf))) is None:
                    raise PlaylensError(STALE)
                modes = _Answer.model_validate(value).modes if value else None
                row[2] = UNANSWERED if modes is None else ";".join(modes)
            write_file(self._table, pages.as_answered(table(MOMENT_COLUMNS, rows)))

    def recording(self, sha256: str) -> None:
        return None
