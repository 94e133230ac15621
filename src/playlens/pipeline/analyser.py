"""A plan with its models loaded: the stages that it needs, and the result from their arrays."""

import copy
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from playlens.base import cache
from playlens.base.arrays import Arrays
from playlens.base.errors import PlaylensError, collecting
from playlens.base.files import VERSION
from playlens.base.threads import single_threaded
from playlens.base.types import PathLike, Paths, Region, Span, as_paths
from playlens.detectors.crashes import how_it_ended, new_errors
from playlens.detectors.protocol import (
    Counterpart,
    Coverage,
    Detector,
    Finding,
    Request,
    Revision,
    Stage,
    Verdict,
    combined,
)
from playlens.detectors.registry import DETECTORS
from playlens.footage.contents import content_digest
from playlens.footage.logs import Line, Log, log_path, read_log
from playlens.footage.options import ReadOptions
from playlens.footage.reader import Reader
from playlens.labels.subtitles import find_subtitles, read_subtitles
from playlens.modes.methods import DEFAULT_METHOD
from playlens.modes.modeset import load_modes
from playlens.perception.loading import Models
from playlens.pipeline.core import Extracted, read_through
from playlens.pipeline.evidence import MAX_CLIPS, Preview
from playlens.pipeline.mode_model import ModeModel
from playlens.pipeline.mode_stage import ModeStage, Timing
from playlens.pipeline.parts import Part, joined, parts_of
from playlens.pipeline.route_stage import RouteStage, route_of
from playlens.places.routes import stuck_stretches
from playlens.results.result import Anomaly, Result, Stretch, anomaly_id

SHORTEST_FAULT = 0.3  # seconds; one this long can hide in a skip
MOST_SKIPPED = 0.02  # a share of the time; a capture that loses a frame now and then stays under it
LONGEST_TRACK = 600  # boxes that are stored of one finding: ten a second for a minute
FEWEST_FRAMES, FEWEST_SECONDS = 10, 0.5  # less can't show even the shortest fault with its edges


@dataclass(frozen=True)
class Plan(Request):
    """What to do with each recording. It is small, and travels to other processes."""

    modes: Path | None = None
    no_modes: bool = False
    method: str = DEFAULT_METHOD
    sample_rate: float | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)
    models: Models = field(default_factory=Models)
    whole_frames: bool = False  # untaught modes too see the panels around the play area
    teaching: bool = False  # the samples keep all that a taught mode set would

    def __post_init__(self) -> None:
        if self.no_modes and self.modes:
            raise PlaylensError("--modes and --no-modes contradict each other; give one")
        if self.no_modes and not self.finds_anomalies:
            raise PlaylensError(
                "--no-modes leaves nothing to do; add --normal, --baseline or --checks, or drop it"
            )
        if self.sample_rate is not None and not 0.01 <= self.sample_rate <= 10:
            raise PlaylensError(f"sample rate is {self.sample_rate}; give 0.01 to 10 a second")
        if not 0.1 <= self.sensitivity <= 10:
            raise PlaylensError(
                f"sensitivity is {self.sensitivity}; give 0.1 to 10, where 1 is the default"
            )

    @staticmethod
    def of(
        *,
        modes: PathLike | None = None,
        normal: PathLike | None = None,
        reading: ReadOptions | None = None,
        models: Models | None = None,
        baseline: Paths | None = None,
        **rest: Any,
    ) -> "Plan":
        """With absolute paths, since a worker may have another working directory."""
        baselines = tuple(
            path.absolute() for path in as_paths(() if baseline is None else baseline)
        )
        usual_method = rest.get("method", DEFAULT_METHOD) == DEFAULT_METHOD
        if baselines and usual_method and not modes and rest.get("sample_rate") is None:
            rest["no_modes"] = True  # a comparison needs no model, so none is downloaded unasked
        return Plan(
            baselines=baselines,
            modes=Path(modes).absolute() if modes else None,
            normal=Path(normal).absolute() if normal else None,
            reading=reading or ReadOptions(),
            models=(models or Models()).absolute(),
            **rest,
        )


@dataclass(frozen=True)
class Analysis:
    result: Result
    coverage: Coverage
    verdict: Verdict
    arrays: dict[str, Arrays]  # by stage
    options: ReadOptions  # as the frames were read
    counterparts: Sequence[Counterpart] = ()  # of the worst anomalies


class Analyser:
    def __init__(self, plan: Plan, timing: Timing = "batched", preview: bool = False) -> None:
        self.plan, self.options = plan, plan.reading
        self.detectors = [kind(plan) for kind in DETECTORS if kind.is_asked_for(plan)]
        for detector in self.detectors:
            self.options = detector.framing(self.options)
        self.modes = None
        if not plan.no_modes:
            model = ModeModel(load_modes(plan.modes), plan.method, plan.models, plan.teaching)
            self.modes = ModeStage(model, plan.sample_rate, timing, plan.whole_frames)
        self.stages: list[Stage] = [
            *[Preview()] * preview,
            *([self.modes, RouteStage()] if self.modes else []),
            *self.detectors,
        ]

    def settings(self, path: Path | None) -> dict[str, Any]:
        """Enough to repeat the run, and to tell whether to. Live input has no path."""
        settings: dict[str, Any] = {"playlens": VERSION, "code": cache.code_digest()}
        settings["reading"] = asdict(self.options)
        settings |= {"other_capture": True} if self.plan.other_capture else {}
        subtitles = find_subtitles(path) if path and self.modes else None
        log = log_path(path) if path and self.detectors and log_path(path).is_file() else None
        for name, file in (("input", path), ("subtitles", subtitles), ("log", log)):
            if file:
                settings[name] = {"path": str(file.resolve()), "sha256": content_digest(file)}
        if self.modes:
            settings["modes"] = {"file": self.plan.modes, **self.modes.describe(bool(subtitles))}
        settings |= {detector.name: detector.describe(path) for detector in self.detectors}
        return dict(json.loads(json.dumps(settings, default=str)))

    @contextmanager
    def _following(self, path: Path) -> Iterator[tuple[list[Stage], ReadOptions]]:
        """This recording's own stages, and how they need it read."""
        with ExitStack() as stack, single_threaded():
            stages = [stack.enter_context(closing(copy.copy(own))) for own in self.stages]
            options = self.options
            for stage in stages:
                options = stage.prepare(path, options) if isinstance(stage, Detector) else options
            yield stages, options

    def parts(self, path: Path, most: int) -> list[Part]:
        """For processes to share through `read_part`. None if it must be read in one pass."""
        if most < 2 or any(stage.key is None for stage in self.stages):
            return []
        return parts_of(Reader(path, self.options), most)

    def read_part(self, path: Path, digest: str, part: Part) -> Extracted:
        with self._following(path) as (stages, options):
            return read_through(path, digest, part.options(options), part.narrowed(stages))

    def run(
        self,
        path: Path,
        settings: dict[str, Any],
        parts: Mapping[Part, Extracted] = {},
        revision: Revision | None = None,
    ) -> Analysis:
        """Analyse a file, or what has been read of all its `parts`."""
        subtitles = settings.get("subtitles")
        cues = read_subtitles(Path(subtitles["path"])) if subtitles else []
        if self.modes and self.modes.model.method.route == "supplied" and not cues:
            raise PlaylensError(f"{path}: has no captions; put {path.stem}.srt or .vtt beside it")
        with self._following(path) as (stages, options):
            for detector in (own for own in stages if isinstance(own, Detector) and revision):
                detector.revision = revision or Revision()
            digest = settings["input"]["sha256"]
            read = joined(parts, stages) if parts else read_through(path, digest, options, stages)
            return replace(self.conclude(str(path), settings, stages, *read, cues), options=options)

    def judge(
        self,
        stages: Sequence[Stage],
        coverage: Coverage,
        arrays: Mapping[str, Arrays],
        by_the_clock: bool = False,
    ) -> Verdict:
        verdicts = [own.judge(arrays, coverage) for own in stages if isinstance(own, Detector)]
        return combined(verdicts, self.plan.other_capture, by_the_clock)

    def conclude(
        self,
        source: str,
        settings: dict[str, Any],
        stages: Sequence[Stage],
        coverage: Coverage,
        arrays: dict[str, Arrays],
        cues: Sequence[Span] = (),
    ) -> Analysis:
        log, unread, seen = None, list[str](), arrays.get("modes")
        with collecting(unread):
            log = read_log(Path(source)) if "log" in settings else None
        verdict = self.judge(stages, coverage, arrays, bool(log and log.recorded))
        verdict, errors = _with_log(verdict, log, coverage) if log else (verdict, [])
        content = settings.get("input", {}).get("sha256", source)
        found = anomalies(verdict.findings, content, coverage)
        found, untimed = with_errors(found, errors)
        gaps = coverage.damage + (_unseen(coverage) if self.detectors else []) + verdict.unchecked
        stuck = stuck_stretches(route_of(arrays["route"], coverage.duration)) if seen else []
        result = Result(
            source=source,
            duration=round(coverage.duration, 3),
            complete=not gaps,
            warnings=gaps + verdict.warnings + unread,
            modes=self.modes.spans(seen, cues, coverage) if self.modes and seen else [],
            stuck=[Stretch(start=start, end=end) for start, end in stuck],
            anomalies=found if self.detectors else None,
            settings=settings,
            log=untimed,
        )
        beside = verdict.counterpart
        counterparts = [beside(own.peak, own.kind) for own in found[:MAX_CLIPS]] if beside else []
        return Analysis(result, coverage, verdict, arrays, self.options, counterparts)


def _with_log(verdict: Verdict, log: Log, coverage: Coverage) -> tuple[Verdict, list[Line]]:
    """Also the error lines that are new."""
    good = verdict.good_logs
    ending = how_it_ended(log, good, coverage)
    return replace(
        verdict,
        findings=sorted(ending.findings + verdict.findings, key=lambda own: -own.score),
        unchecked=verdict.unchecked + ending.unchecked,
        warnings=verdict.warnings + ending.warnings,
    ), new_errors(log, good)


def with_errors(found: list[Anomaly], errors: Sequence[Line]) -> tuple[list[Anomaly], list[str]]:
    """Each line on the finding that is nearest in time. The rest are the recording's."""
    lines = defaultdict[int | None, list[str]](list)
    for time, text in errors:
        away = [max(own.start - time, time - own.end, 0) for own in found if time is not None]
        lines[away.index(min(away)) if away else None].append(text)
    return [own.model_copy(update={"log": lines[n]}) for n, own in enumerate(found)], lines[None]


def anomalies(findings: Sequence[Finding], content: str, coverage: Coverage) -> list[Anomaly]:
    """As they are stored. `content` identifies the footage."""
    found, area, end = [], coverage.area, coverage.duration
    ids = set[str]()
    for own in findings:
        first, last, peak = (round(min(time, end), 3) for time in (own.start, own.end, own.peak))
        region = own.region and Region(*(round(side, 3) for side in own.region.within(area)))
        # Several things can be in view for the same stretch.
        name = anomaly_id(content, own.kind, first, last)
        if own.footprint or name in ids:
            name = anomaly_id(f"{content} {region} {own.reason}", own.kind, first, last)
        ids.add(name)
        every = 1 + len(own.track) // LONGEST_TRACK
        track = [
            (round(min(time, end), 3), *(round(side, 3) for side in Region(*box).within(area)))
            for number, (time, *box) in enumerate(own.track)
            if number % every == 0 or time == own.peak or number == len(own.track) - 1
        ]
        found.append(
            Anomaly(
                start=first, end=last, peak=peak, score=round(own.score, 2), kind=own.kind,
                reason=own.reason, region=region, id=name, track=track,  # type: ignore[arg-type]
            )
        )  # fmt: skip
    return found


def _unseen(coverage: Coverage) -> list[str]:
    """Why finding no anomaly would not mean that there is none."""
    seconds, reasons = max(0, coverage.duration - coverage.start), []
    if coverage.frames < FEWEST_FRAMES or seconds < FEWEST_SECONDS:
        reasons.append(
            f"too short to check: {coverage.frames} frame{'s' * (coverage.frames != 1)} in "
            f"{seconds:.2f} s; give at least {FEWEST_FRAMES} frames and {FEWEST_SECONDS} s"
        )
    if coverage.longest_skip >= SHORTEST_FAULT or coverage.skipped > MOST_SKIPPED * seconds:
        reasons.append(
            f"frames were skipped for {coverage.skipped:.1f} s of {seconds:.1f} s, at most "
            f"{coverage.longest_skip:.2f} s in a row; nothing was checked in those gaps, and "
            "motion and flicker were not checked next to them"
        )
    return reasons
