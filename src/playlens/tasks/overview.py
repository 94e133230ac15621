"""The files that cover a whole output folder: the index, the summary and the CI gate's file."""

import hashlib
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from playlens.base.errors import PlaylensError, collecting
from playlens.base.files import (
    clear_stages,
    digest_file,
    head,
    locked,
    occupied,
    prepare_file,
    unused,
    write_file,
    write_keeping_edits,
    writing,
)
from playlens.faults.groups import Triage, findings_of, triage
from playlens.faults.history import Ledger, changing
from playlens.reporting import pages
from playlens.reporting.episodes import episodes_csv
from playlens.reporting.index import index_page
from playlens.reporting.junit import JUNIT_START, junit_xml
from playlens.reporting.rendering import is_our_style, style_sheet
from playlens.results.history import HISTORY_FILE, FaultRecord
from playlens.results.patches import Places
from playlens.results.result import Result, results_in
from playlens.results.stored import (
    INDEX_FILE,
    JUNIT_FILE,
    LAST_SUMMARY_FILE,
    RESULT_FILE,
    STYLE_FILE,
    SUMMARY_FILE,
    Damaged,
    as_json,
    evidence_files,
    load,
)
from playlens.results.summary import (
    EarlierEntry,
    Entry,
    Fault,
    Summary,
    date_text,
    last_run,
    summary_file,
)
from playlens.tasks.result_files import stored_looks, write_page

EPISODES_FILE = "episodes.csv"


def write_episodes(output: Path, results: Collection[Result]) -> None:
    table = output / EPISODES_FILE
    if digest_file(table).exists() or any(result.mode_names for result in results):
        write_keeping_edits(table, episodes_csv(results))


MOST_EARLIER_FAILURES = 500  # the latest; a folder that is used every night must not grow for ever


def _is_summary(path: Path) -> bool:
    """However it is spaced, and also if it is cut short or zeroed, as a loss of power leaves it."""
    begins = b"".join(head(path).split()).rstrip(b"\0")[:40]
    return b',"playlens":' in begins or b'{"format":1,"playlens":'.startswith(begins)


_OURS: dict[str, tuple[str, Callable[[Path], bool]]] = {
    JUNIT_FILE: ("a JUnit file", lambda path: head(path).startswith(JUNIT_START)),
    SUMMARY_FILE: ("a summary", _is_summary),
    INDEX_FILE: ("a page", pages.is_our_page),
    STYLE_FILE: ("a style sheet", is_our_style),
}


@contextmanager
def owning(output: Path) -> Iterator[None]:
    """Be the one playlens that writes to `output`, once it is sure to replace only its own."""
    with writing(output):
        output.mkdir(parents=True, exist_ok=True)
    with locked(output / INDEX_FILE):
        clear_stages(output)
        yield


def _retract(output: Path) -> None:
    """Take the last verdict away, which needs no room on the disk. Its faults are kept."""
    with writing(output):
        if JUNIT_FILE in (ours := _ours(output)) and not summary_file(output).exists():
            # Release 0.1 kept its run in this file alone.
            with suppress(PlaylensError):
                write_file(output / LAST_SUMMARY_FILE, as_json(last_run(output, {})))
        for name in {JUNIT_FILE, INDEX_FILE} & set(ours):
            (output / name).unlink()
        if SUMMARY_FILE in ours:
            with suppress(PlaylensError):
                load(output / SUMMARY_FILE, Summary)
                (output / SUMMARY_FILE).replace(output / LAST_SUMMARY_FILE)


def _ours(output: Path) -> list[str]:
    return [n for n, own in _OURS.items() if (output / n).is_file() and own[1](output / n)]


def check_output(output: Path, keep_damaged: bool) -> None:
    """Refuse a folder in which a file would be lost. A damaged summary may be moved aside."""
    for name, (what, is_ours) in _OURS.items():
        prepare_file(output / name, what, is_ours)
    if occupied(path := output / SUMMARY_FILE):
        try:
            load(path, Summary)
        except Damaged as error:
            if keep_damaged:
                raise PlaylensError(
                    f"{path}: is damaged, and with it the known faults; restore it, or delete it"
                ) from error
            with writing(path):
                path.rename(unused(path, "damaged"))


def begin_run(output: Path, inputs: Sequence[object], keep_damaged: bool = False) -> None:
    try:
        check_output(output, keep_damaged)
    except PlaylensError as error:
        if {JUNIT_FILE, SUMMARY_FILE} & set(_ours(output)):
            with suppress(PlaylensError):
                write_unfinished(output, inputs, str(error))
        raise
    write_unfinished(output, inputs)


def write_unfinished(output: Path, inputs: Sequence[object], cause: str = "") -> None:
    """Until a run has its verdict, the last run's must not stand in for it.

    The last run's faults stay in the summary, so that it still serves as `--known`.
    """
    why = cause.partition("\n")[0] or "the run did not finish"
    entries = [
        Entry(source=str(source), status="failed", error=f"{source}: not analysed: {why}")
        for source in inputs or ["playlens"]
    ]
    _retract(output)
    # What is still there is someone else's, or a summary that this playlens can't read.
    names = [n for n in _OURS if not occupied(output / n) or (n == STYLE_FILE in _ours(output))]
    last = _stored_summary(output)
    earlier = _earlier(last, entries, ())
    summary = Summary(date=date_text(), recordings=entries, unseen=last.faults, earlier=earlier)
    unreadable: list[str] = []
    _write(output, summary, stored_results(output, unreadable), unreadable, names)


def void_verdict(output: Path, cause: str) -> None:
    """For a run that failed before it began. Its own error matters more than any from here."""
    with suppress(PlaylensError, OSError):
        if {JUNIT_FILE, SUMMARY_FILE} & set(_ours(output)):
            with owning(output):
                last = _stored_summary(output).recordings
                if not (last and all(entry.status == "failed" for entry in last)):
                    write_unfinished(output, [], cause)


def stored_results(output: Path, unreadable: list[str]) -> dict[str, Result]:
    return {f.name: result for f, result in results_in(output, unreadable).items() if f != output}


class Filing(NamedTuple):
    """Where a run goes in a history. Without a name, its footage names the build."""

    folder: Path
    build: str | None
    before: str | None


def finish_run(
    output: Path,
    inputs: Sequence[object],
    entries: list[Entry],
    known: Sequence[Fault] = (),
    filing: Filing | None = None,
    places: Places | None = None,
) -> Summary:
    earlier = _earlier(_stored_summary(output), entries, inputs)
    run = Summary(date=date_text(), recordings=entries, earlier=earlier, places=places)
    return write_overview(output, run, known, filing)


def as_decided(summary: Summary, output: Path) -> Summary:
    """With what its history says now, if that is still at hand."""
    if not (summary.history and (output / summary.history / HISTORY_FILE).exists()):
        return _with_records(summary, {})
    ledger = Ledger(output / summary.history)
    names = {own.id for own in (*summary.groups, *summary.gone, *summary.unseen)}
    return _with_records(summary, ledger.records(ledger.build(summary.build or "").order, names))


def _with_records(summary: Summary, records: Mapping[str, FaultRecord]) -> Summary:
    in_part = {entry.source for entry in summary.recordings if entry.status == "partial"}
    groups = []
    for group in summary.groups:
        record, known = records.get(group.id, group.record), group.known
        if record:
            known = record.passes and in_part.isdisjoint(own.source for own in group.findings)
        groups.append(group.model_copy(update={"record": record, "known": known}))
    absent = {
        name: [own.model_copy(update={"record": records.get(own.id, own.record)}) for own in faults]
        for name, faults in (("gone", summary.gone), ("unseen", summary.unseen))
    }
    return summary.model_copy(update={"groups": sorted(groups, key=lambda g: g.known)} | absent)


def write_overview(
    output: Path, run: Summary, known: Sequence[Fault], filing: Filing | None = None
) -> Summary:
    """Judge the stored results of the `run`'s recordings. The index lists earlier ones too."""
    unreadable: list[str] = []
    results = stored_results(output, unreadable)
    entries = [_as_stored(entry, results) for entry in run.recordings]
    judged = {entry.folder: results[entry.folder] for entry in entries if entry.folder}
    findings = [
        finding
        for name, result in judged.items()
        for finding in findings_of(name, result, stored_looks(output / name, result))
    ]
    whole = Summary(recordings=entries).saw_everything
    right = run.places.right if run.places else None
    judge = partial(triage, findings, seen=list(judged.values()), whole=whole, right=right)
    if filing and judged:
        run, faults = _filed(run, filing, judge, list(judged.values()), output)
    else:
        faults = judge(known)
    summary = as_decided(run.model_copy(update={"recordings": entries, **faults._asdict()}), output)
    for name, result in judged.items():
        if result.anomalies:  # its page says which are known
            with collecting(unreadable):
                write_page(output / name, result, summary.groups_in(result.source))
    write_episodes(output, results.values())
    _write(output, summary, results, unreadable, list(_OURS))
    return summary


def _filed(
    run: Summary,
    filing: Filing,
    judge: Callable[[Sequence[Fault]], Triage],
    results: Sequence[Result],
    output: Path,
) -> tuple[Summary, Triage]:
    footage = hashlib.sha256(" ".join(sorted(own.sha256 for own in results)).encode()).hexdigest()
    with changing(filing.folder) as ledger:
        build = ledger.build(filing.build or f"footage-{footage[:8]}", filing.before)
        faults = judge(still_open := ledger.recognisable(build, fixed=False))
        # A year's fixed faults are many, and are read only if something may have come back.
        if not all(group.record for group in faults.groups):
            groups = judge(still_open + ledger.recognisable(build, fixed=True)).groups
            faults = faults._replace(groups=groups)
        ledger.add_run(build, faults, results, run.places)
    where = filing.folder.resolve()
    same_drive = where.anchor == output.resolve().anchor
    path = os.path.relpath(where, output.resolve()) if same_drive else where
    return run.model_copy(update={"build": build.name, "history": Path(path).as_posix()}), faults


def _write(
    output: Path,
    summary: Summary,
    results: Mapping[str, Result],
    unreadable: Sequence[str],
    names: Sequence[str],
) -> None:
    summary = _with_every_result(summary, results, output)
    judged = {entry.folder: results[entry.folder] for entry in summary.recordings if entry.folder}
    stills = {
        (name, anomaly.id): still
        for name, result in judged.items()
        for rank, anomaly in enumerate(result.anomalies or [], start=1)
        if (still := output / name / evidence_files(rank)["still"]).exists()
    }
    attachments = {key: _as_ci_sees_it(still.resolve()) for key, still in stills.items()}
    looks = {name: stored_looks(output / name, result) for name, result in judged.items()}
    files = {name: {own.name for own in (output / name).iterdir()} for name in judged}
    writers: dict[str, Callable[[], str]] = {
        STYLE_FILE: style_sheet,
        INDEX_FILE: lambda: index_page(summary, results, looks, files, unreadable),
        JUNIT_FILE: lambda: junit_xml(summary, results, attachments),
        SUMMARY_FILE: lambda: as_json(summary),  # last, since its faults count as reported
    }
    for name, writer in writers.items():
        if name in names:
            write_file(output / name, writer())
    if SUMMARY_FILE in names:
        (output / LAST_SUMMARY_FILE).unlink(missing_ok=True)


def _as_ci_sees_it(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)


def _stored_summary(output: Path) -> Summary:
    with suppress(PlaylensError):
        return last_run(output, {})
    return Summary(recordings=[])


def _earlier(
    last: Summary, entries: Sequence[Entry], inputs: Sequence[object]
) -> list[EarlierEntry]:
    """A failure stays listed until its input is tried again."""
    tried = {*(entry.source for entry in entries), *map(str, inputs)}
    earlier = [EarlierEntry(**dict(own), date=last.date) for own in last.recordings] + last.earlier
    failed = [own for own in earlier if not own.result and own.source not in tried]
    return failed[:MOST_EARLIER_FAILURES] + [own for own in earlier if own.result]


def _with_every_result(summary: Summary, results: Mapping[str, Result], output: Path) -> Summary:
    """Each result that is not this run's is an earlier one. Release 0.1's have no recorded date."""
    dates = {entry.folder: entry.date for entry in reversed(summary.earlier)}
    current = {entry.folder for entry in summary.recordings}
    earlier = [entry for entry in summary.earlier if not entry.result]
    for name in results.keys() - current:
        date = dates.get(name) or date_text((output / name / RESULT_FILE).stat().st_mtime)
        earlier.append(EarlierEntry(**dict(Entry.done(name, results[name])), date=date))
    earlier.sort(key=lambda entry: entry.source)
    earlier.sort(key=lambda entry: entry.date, reverse=True)
    return summary.model_copy(update={"earlier": earlier})


def _as_stored(entry: Entry, results: dict[str, Result]) -> Entry:
    if not entry.folder:
        return entry
    if entry.folder in results:
        return Entry.done(entry.folder, results[entry.folder])
    error = f"{entry.source}: its result {entry.result} is gone or damaged; analyse it again"
    return Entry(source=entry.source, status="failed", error=error)
