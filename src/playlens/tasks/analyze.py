"""`analyze`: recordings to results and reports."""

import contextlib
import hashlib
import uuid
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import cast

from playlens.base.errors import PlaylensError, first_line
from playlens.base.threads import cores
from playlens.base.types import PathLike, Paths, as_paths
from playlens.detectors.normal.detector import Normal
from playlens.detectors.normal.night import Judged
from playlens.detectors.protocol import Revision
from playlens.faults.history import changing
from playlens.footage.discovery import find_recordings
from playlens.footage.options import ReadOptions
from playlens.footage.reader import Reader
from playlens.modes.methods import DEFAULT_METHOD
from playlens.perception.loading import Models
from playlens.pipeline.analyser import Analyser, Plan
from playlens.pipeline.core import Extracted
from playlens.pipeline.parts import Part
from playlens.places.atlas import Atlas
from playlens.results.patches import Places
from playlens.results.result import Result, load_result
from playlens.results.stored import DECISIONS_FILE, INDEX_FILE, REPORT_FILE
from playlens.results.summary import Entry, Fault, Group
from playlens.tasks.known import is_own_summary, load_known
from playlens.tasks.night import batches_of, coverage_of, has_views, judge_batch
from playlens.tasks.overview import Filing, begin_run, finish_run, owning, write_unfinished
from playlens.tasks.result_files import ALWAYS_WRITTEN, write_analysis
from playlens.tasks.result_folders import result_folders
from playlens.tasks.workers import run_jobs

Outcome = Result | BaseException

WORTH_PROCESSES = 150  # seconds of footage; with less, starting them costs what they gain
MOST_MEASURED = 30  # recordings, which must add up to that
MOST_UNASKED_JOBS = 4  # each takes half a gigabyte


@dataclass(frozen=True)
class Analyzed:
    """`reports` are in the order of `results`; `failures` has a line for each unreadable input.

    Attributes:
        groups: The findings by fault, new ones first.
        warnings: About the run; each result has its own too.
        passed: Every input was read whole and checked, and every finding is a known fault.
        places: What share had a good view to compare with, and which learned places went unseen.
    """

    results: list[Result]
    reports: list[Path]
    failures: list[str]
    index: Path
    groups: list[Group] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    passed: bool = False
    places: Places | None = None


@dataclass(frozen=True)
class Job:
    """Paths are absolute, since a worker may have another working directory."""

    run: str  # so that a worker that outlives the run doesn't keep its models' files for the next
    plan: Plan
    source: str
    path: Path
    folder: Path
    processes: int = 1  # that share its parts
    revision: Revision | None = None  # once the night has been judged


def analyze(
    recordings: Paths,
    output: PathLike = "playlens-out",
    *,
    modes: PathLike | None = None,
    no_modes: bool = False,
    normal: PathLike | None = None,
    checks: bool = False,
    baseline: Paths | None = None,
    other_capture: bool = False,
    known: Paths = (),
    history: PathLike | None = None,
    build: str | None = None,
    before: str | None = None,
    method: str = DEFAULT_METHOD,
    sensitivity: float = 1.0,
    sample_rate: float | None = None,
    reading: ReadOptions | None = None,
    models: Models | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
) -> Analyzed:
    """Find each recording's modes and, with `normal` or `checks`, anomalies; write its report.

    A recording whose result is already in `output`, from the same input and settings, is skipped.

    Args:
        recordings: Videos, folders of videos, or folders of numbered frames.
        modes: A mode file, written by hand or by `teach`.
        normal: A normal model from `learn`.
        checks: Look for the faults that need no good footage, such as a hang.
        baseline: The same replay from a good build: recordings, or folders matched by name.
            Modes are then looked for only with `modes`, `sample_rate` or another `method`.
        other_capture: The good footage was captured in another way. A change of tone, shape,
            sharpness or pace that holds throughout is then a warning, and not a finding.
        known: Earlier summaries or reviews. Findings that match their faults are marked known.
        history: A folder that follows each fault across builds, in place of `known`. A fault is
            known once `decide` has called it a bug or intended, and until it is fixed.
        build: This build's name in the history. By default its footage names it.
        before: The name of a build that this one is older than. By default it is the latest.
        sensitivity: Above 1 finds more anomalies, and more false alarms.
        sample_rate: Frames a second that are shown to the mode model; by default 0.5.
        jobs: Processes on this machine. They share the recordings, or the parts of a single one.
            With None, a long night without modes gets one for each core, up to four.
        scheduler: The address of a Dask scheduler whose workers see the same files.
    """
    output, inputs = Path(output), as_paths(recordings)
    with owning(output):
        own = [path for path in as_paths(known) if is_own_summary(path, output)]
        begin_run(output, inputs, keep_damaged=bool(own))
        try:
            plan = Plan.of(
                modes=modes, no_modes=no_modes, normal=normal, checks=checks, method=method,
                sensitivity=sensitivity, sample_rate=sample_rate, reading=reading, models=models,
                baseline=baseline, other_capture=other_capture,
            )  # fmt: skip
            warnings: list[str] = []
            filing = _filing(history, build, before, plan, bool(as_paths(known)), warnings)
            # What `open` saved here. A history has it already.
            saved = [path for path in [output / DECISIONS_FILE] if path.is_file() and not filing]
            others = load_known([*(p for p in as_paths(known) if p not in own), *saved], warnings)
            done = _analyze_all(
                inputs, output, plan, others, load_known(own, []), filing, jobs, scheduler
            )
            return replace(done, warnings=warnings + done.warnings)
        except PlaylensError as error:
            with contextlib.suppress(PlaylensError):
                write_unfinished(output, inputs, str(error))
            raise


def _filing(
    history: PathLike | None,
    build: str | None,
    before: str | None,
    plan: Plan,
    known: bool,
    warnings: list[str],
) -> Filing | None:
    """Whatever is wrong with the history is said before the long work."""
    if history is None:
        if build is not None or before is not None:
            raise PlaylensError("--build and --before name builds of a history; add --history")
        return None
    if known:
        raise PlaylensError("give either --history or --known; `playlens decide` takes a review")
    if not plan.finds_anomalies:
        raise PlaylensError("--history follows faults; add --normal, --baseline or --checks")
    with changing(Path(history), create=True) as ledger:
        ledger.build("footage" if build is None else build, before)
        names = [own.name for own in ledger.builds]
    is_appended = build and names and build not in names and before is None
    if is_appended and f"{build}{names[-1]}".isdecimal() and int(build or 0) < int(names[-1]):
        warnings.append(
            f"build {build} is taken to be newer than {names[-1]}; if it is older, analyse it "
            "again with --before"
        )
    return Filing(Path(history), build, before)


def _analyze_all(
    inputs: list[Path],
    output: Path,
    plan: Plan,
    known: list[Fault],
    last_run: list[Fault],
    filing: Filing | None,
    jobs: int | None,
    scheduler: str | None,
) -> Analyzed:
    if jobs is not None and (jobs < 1 or (scheduler and jobs > 1)):
        raise PlaylensError("give either --jobs with 1 or more, or --scheduler")
    if not inputs:
        raise PlaylensError("no recording was given; give a video or a folder")
    run, failures = uuid.uuid4().hex, list[str]()
    # With modes alone, or a rate of its own, a folder of pictures is one recording as it is.
    screenshots = plan.finds_anomalies and plan.reading.fps == ReadOptions().fps
    folders = result_folders(find_recordings(inputs, failures, screenshots), output)
    plan = replace(plan, recordings=tuple(map(Path.absolute, folders)), screenshots=screenshots)
    detectors = _analyser(run, plan).detectors if folders else []  # bad settings are said once
    work = [Job(run, plan, str(path), path.absolute(), f.absolute()) for path, f in folders.items()]
    jobs = jobs or (1 if scheduler else _jobs_for(plan))
    work = [replace(job, processes=jobs) for job in work] if len(work) == 1 else work
    outcomes, places = run_jobs(_analyze_one, work, jobs, scheduler), None
    if work and (normal := _normal(run, plan)) and normal.places:
        judged = _judge_together(outcomes, normal.places.atlas, jobs, scheduler)
        places = coverage_of(judged, normal.places.atlas, output)
    results, reports, entries = [], [], [Entry.failed(failure) for failure in failures]
    for job, folder in zip(work, folders.values(), strict=True):
        if isinstance(outcome := outcomes[job], Result):
            results.append(outcome)
            reports.append(folder / REPORT_FILE)
            entries.append(Entry.done(folder.name, outcome))
            continue
        error = f"{job.source}: its worker failed ({first_line(outcome)}); run it again alone"
        if isinstance(outcome, PlaylensError):
            error = str(outcome).replace(str(job.path), job.source)
        entries.append(Entry(source=job.source, status="failed", error=error))
    absent = [Entry.failed(line) for own in detectors for line in own.absent(inputs)]
    # A retry is no next night: what this very footage first showed is still new.
    footage, named = {result.sha256 for result in results}, {fault.id for fault in known}
    known = known + [
        fault
        for fault in last_run
        if fault.id not in named and not any(own.sha256 in footage for own in fault.sightings)
    ]
    summary = finish_run(output, inputs, entries + absent, known, filing, places)
    failures += [own.error for own in summary.recordings if own.error and own not in absent]
    failures = list(dict.fromkeys(failures))  # a model that won't load fails for every recording
    warnings, index = [str(own.error) for own in absent], output / INDEX_FILE
    return Analyzed(
        results, reports, failures, index, summary.groups, warnings, summary.passed, places
    )


def _jobs_for(plan: Plan) -> int:
    """The image model keeps every core busy by itself, and the detectors don't."""
    seconds = 0.0
    for path in (
        plan.recordings[:MOST_MEASURED] if plan.no_modes and len(plan.recordings) > 1 else ()
    ):
        with contextlib.suppress(PlaylensError):
            seconds += Reader(path, plan.reading).expected_seconds or 0
        if seconds >= WORTH_PROCESSES:
            return min(cores(), MOST_UNASKED_JOBS)
    return 1


def _judge_together(
    outcomes: dict[Job, Outcome], atlas: Atlas, jobs: int, scheduler: str | None
) -> list[Judged]:
    """It revises the `outcomes` that the night changes. Their frames' arrays are in the cache."""
    done = {job.folder: job for job, outcome in outcomes.items() if isinstance(outcome, Result)}
    first, judged, revised = next(iter(outcomes)), list[Judged](), dict[Job, Job]()
    work = partial(judge_batch, partial(_normal, first.run, first.plan))
    for batch, outcome in run_jobs(work, batches_of(list(done), atlas), jobs, scheduler).items():
        for number, job in enumerate(done[folder] for folder in batch.folders):
            if isinstance(outcome, BaseException):
                outcomes[job] = outcome
                continue
            judged.append(own := outcome[number])
            if cast(Result, outcomes[job]).settings.get("night") != _digest(own.revision):
                revised[replace(job, revision=own.revision)] = job
    again = run_jobs(_analyze_one, list(revised), jobs, scheduler)
    outcomes |= {revised[job]: own for job, own in again.items()}
    return judged


def _digest(revision: Revision | None) -> str | None:
    changes = revision and (revision.added or revision.dropped)
    return hashlib.sha256(repr(revision).encode()).hexdigest()[:16] if changes else None


def _normal(run: str, plan: Plan) -> Normal | None:
    return next((own for own in _analyser(run, plan).detectors if isinstance(own, Normal)), None)


@lru_cache(maxsize=1)
def _analyser(run: str, plan: Plan) -> Analyser:
    return Analyser(plan, preview=True)


def _read_part(job: Job, digest: str, part: Part) -> Extracted:
    return _analyser(job.run, job.plan).read_part(job.path, digest, part)


def _analyze_one(job: Job) -> Result:
    analyser = _analyser(job.run, job.plan)
    settings = analyser.settings(job.path)
    with contextlib.suppress(PlaylensError):
        earlier, normal = load_result(job.folder), _normal(job.run, job.plan)
        whole = all((job.folder / name).exists() for name in ALWAYS_WRITTEN)
        whole &= not (normal and normal.places) or has_views(job.folder)
        alone = {name: own for name, own in earlier.settings.items() if name != "night"}
        same = (alone, earlier.source, job.revision) == (settings, job.source, None)
        if same and whole and earlier.complete:
            return earlier

    settings |= {"night": night} if (night := _digest(job.revision)) else {}
    parts = analyser.parts(job.path, job.processes)
    work = partial(_read_part, job, settings["input"]["sha256"])
    outcomes = run_jobs(work, parts, job.processes, None) if parts else {}
    read = {p: own for p in parts if isinstance(own := outcomes[p], tuple) and not own[0].damage}
    # One pass also tells what is wrong with a recording.
    analysis = analyser.run(
        job.path, settings, read if len(read) == len(parts) else {}, job.revision
    )
    analysis = replace(analysis, result=analysis.result.model_copy(update={"source": job.source}))
    reader = Reader(job.path, analysis.options) if analysis.result.anomalies else None
    write_analysis(analysis, job.folder, reader)
    return analysis.result
