"""A plan with its models loaded: the stages that it needs, and the result from their arrays."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from playlens.anomalies.checks import episodes
from playlens.anomalies.checks.allowances import Allowances
from playlens.anomalies.findings import Finding, merged
from playlens.anomalies.normal.detection import Detection, detect
from playlens.anomalies.normal.model import NormalModel
from playlens.anomalies.normal.storage import load_normal
from playlens.anomalies.rates import rate_warnings
from playlens.base import cache
from playlens.base.arrays import Arrays
from playlens.base.errors import PlaylensError
from playlens.base.files import VERSION
from playlens.base.threads import single_threaded
from playlens.base.types import Span
from playlens.footage.discovery import content_digest
from playlens.footage.frame_folder import is_screenshot
from playlens.footage.frames import Source
from playlens.footage.options import ReadOptions
from playlens.footage.reader import Reader
from playlens.labels.subtitles import find_subtitles, read_subtitles
from playlens.modes import segments
from playlens.modes.modeset import Taught, load_modes
from playlens.pipeline import conclusions
from playlens.pipeline.baseline import Counterpart, Replay, baseline_settings, replaying
from playlens.pipeline.core import Coverage, StageSpec
from playlens.pipeline.mode_model import ModeModel
from playlens.pipeline.mode_stage import (
    Cascade,
    ModeStage,
    Timing,
    can_estimate,
    join_modes,
    play_area_of,
    stuck_in,
)
from playlens.pipeline.parts import Part, joined, parts_of
from playlens.pipeline.plan import Plan
from playlens.pipeline.recording import read_through
from playlens.pipeline.registration import Registration, register
from playlens.pipeline.stages import CHECKS, SignalStage, join_signals
from playlens.results.result import Result

# Samples a second.
SAMPLE_RATE = 0.5
SLOW_ROUTE_RATES = {"caption": 0.2, "ocr": 0.5}  # these cost seconds a frame
LIVE_SAMPLE_RATE = 2.0  # an agent can't wait for hindsight
# A short clip is sampled more densely: that takes little longer than loading the model.
FEWEST_SAMPLES, DENSEST_RATE = 16, 2

Read = tuple[Coverage, dict[str, Arrays]]


@dataclass(frozen=True)
class Helpers:
    """Processes that share a recording. `read` has each of them call `Analyser.read_part`."""

    count: int
    read: Callable[[Registration, Sequence[Part]], list[Read | BaseException]]


@dataclass(frozen=True)
class Analysis:
    result: Result
    coverage: Coverage
    detection: Detection | None  # the normal model's
    arrays: dict[str, Arrays]  # by stage
    options: ReadOptions  # as the frames were read
    counterparts: Sequence[Counterpart] = ()  # a baseline's, of the worst anomalies


def framing_of(model: NormalModel | None, options: ReadOptions) -> ReadOptions:
    """A model's ignored regions always hold, and its crop unless another is given."""
    if model is None:
        return options
    ignore = list(dict.fromkeys([*model.header.ignore, *options.ignore]))
    return replace(options, crop=options.crop or model.header.crop, ignore=ignore)


class Analyser:
    def __init__(self, plan: Plan, timing: Timing = "batched") -> None:
        self.plan, self._timing = plan, timing
        self.normal = load_normal(plan.normal) if plan.normal else None
        self.options = framing_of(self.normal, plan.reading)
        self.mode_model = None
        self.stages: dict[str, StageSpec] = {}
        if not plan.no_modes:
            self.mode_model = ModeModel(load_modes(plan.modes), plan.method, plan.models)
            route = self.mode_model.method.route
            usual = SLOW_ROUTE_RATES.get(route) if timing == "batched" else LIVE_SAMPLE_RATE
            rate = plan.sample_rate or usual
            self._perception = self.mode_model.perception_settings() | {
                "sample_rate": rate or SAMPLE_RATE,
                "fewest_samples": 0 if rate else FEWEST_SAMPLES,
            }
            taught = can_estimate(self.mode_model) if timing == "batched" else None
            opener = partial(self._mode_stage, self.mode_model, taught)
            examples = self.mode_model.mode_set.taught
            by_phrases = route == "picture" and (not examples or examples.only_corrections)
            self._finds_play_area = by_phrases and not plan.whole_frames
            asker = taught and self.mode_model.mode_set.definition()
            self.stages["modes"] = StageSpec(
                (self._perception, asker, self._finds_play_area), opener, join=join_modes
            )
        if normal := self.normal:
            signals = partial(SignalStage, normal)
            self.stages["signals"] = StageSpec(
                normal.checksum, signals, normal.header.rate, join_signals, heavy=True
            )
        if plan.finds_anomalies:
            self.stages["checks"] = CHECKS

    def _mode_stage(
        self, mode_model: ModeModel, taught: Taught | None, source: Source
    ) -> ModeStage:
        enough = self._perception["fewest_samples"] / (source.expected_seconds or math.inf)
        rate = max(self._perception["sample_rate"], min(enough, DENSEST_RATE))
        cascade = Cascade(mode_model, taught) if taught else None
        area = play_area_of(source) if self._finds_play_area else None
        return ModeStage(mode_model, rate, self._timing, cascade, area)

    @property
    def _checked_kinds(self) -> list[str]:
        # A normal model's thresholds can be raised or blinded; a long still must fail regardless.
        return list(episodes.CHECKS if self.plan.checks else episodes.STILLS)

    def settings(self, path: Path | None) -> dict[str, Any]:
        """Enough to repeat the run, and to tell whether to. Live input has no path."""
        settings: dict[str, Any] = {"playlens": VERSION, "code": cache.code_digest()}
        settings["reading"] = asdict(self.options)
        settings |= {"other_capture": True} if self.plan.other_capture else {}
        subtitles = find_subtitles(path) if path and self.mode_model else None
        for name, file in (("input", path), ("subtitles", subtitles)):
            if file:
                settings[name] = {"path": str(file.resolve()), "sha256": content_digest(file)}
        if self.mode_model:
            decision = self.mode_model.decision_settings(with_text=subtitles is not None)
            timing = {
                "threshold": 0.5,
                "smoothing": segments.SMOOTHING,
                "shortest": segments.SHORTEST,
            }
            settings["modes"] = {"file": self.plan.modes, **self._perception, **decision, **timing}
        if self.normal:
            settings["anomalies"] = {
                "file": self.plan.normal,
                "checksum": self.normal.checksum,
                "detector": self.normal.header.detector,
                "sensitivity": self.plan.sensitivity,
                "threshold": 1.0,
            }
        if self.plan.finds_anomalies:
            settings["checks"] = {
                kind: limit
                for kind in self._checked_kinds
                if (limit := episodes.CHECKS[kind].limit) < math.inf
            }
        if path and self.plan.baselines:
            settings["baseline"] = baseline_settings(
                self.plan.match_of(path), self.plan.sensitivity
            )
        return dict(json.loads(json.dumps(settings, default=str)))

    def run(
        self,
        path: Path,
        settings: dict[str, Any],
        extra: Mapping[str, StageSpec] = {},
        helpers: Helpers | None = None,
    ) -> Analysis:
        """Analyse a file, with any `extra` stages in the same pass."""
        subtitles = settings.get("subtitles")
        cues = read_subtitles(Path(subtitles["path"])) if subtitles else []
        if self.mode_model and self.mode_model.method.route == "supplied" and not cues:
            raise PlaylensError(f"{path}: has no captions; put {path.stem}.srt or .vtt beside it")
        fit = register(path, self.options, self.normal, self.plan.match_of(path).baselines)
        stages = self._stages_for(fit, extra)
        with ExitStack() as stack:
            stack.enter_context(single_threaded())
            replay = None
            if self.plan.baselines:
                replay = stack.enter_context(replaying(self.plan.match_of(path), fit))
                stages["replay"] = replay.stage
            coverage, arrays = _in_parts(path, fit, stages, helpers) or read_through(
                path, settings["input"]["sha256"], fit.options, stages
            )
            if replay:
                replay.compare(self.plan.sensitivity, coverage.duration)
            analysis = self.conclude(str(path), settings, coverage, arrays, cues, replay, fit)
        return replace(analysis, options=fit.options)

    def _stages_for(
        self, fit: Registration, extra: Mapping[str, StageSpec]
    ) -> dict[str, StageSpec]:
        stages = {**extra, **self.stages}
        if self.normal and fit.tone:
            opener = partial(SignalStage, self.normal, tone=fit.tone)
            own = self.normal.checksum, fit.tone
            stages["signals"] = replace(stages["signals"], settings=own, open=opener)
        return stages

    def read_part(
        self, path: Path, digest: str, fit: Registration, part: Part, extra: Mapping[str, StageSpec]
    ) -> Read:
        stages = part.specs(self._stages_for(fit, extra))
        return read_through(path, digest, part.options(fit.options), stages)

    def find(
        self,
        signals: Arrays,
        seen: Sequence[episodes.Episode],
        replay: Replay | None = None,
        screenshot: bool = False,
    ) -> tuple[list[Finding], Detection | None]:
        """What the checks, the normal model and the baselines find together, worst first."""
        normal = None if screenshot else self.normal
        detection = (
            detect(normal, signals, seen, self.plan.sensitivity) if normal and signals else None
        )
        allowances = self.normal.allowances if self.normal else Allowances()
        shared = replay.shares if replay else lambda episode: False
        faults = allowances.faults(seen, self._checked_kinds, 0.5 if screenshot else None, shared)
        merge = replay.merged_with if replay else merged
        return merge(faults, detection.findings if detection else []), detection

    def conclude(
        self,
        source: str,
        settings: dict[str, Any],
        coverage: Coverage,
        arrays: dict[str, Arrays],
        cues: Sequence[Span] = (),
        replay: Replay | None = None,
        fit: Registration | None = None,
    ) -> Analysis:
        start, end = self.options.start, coverage.duration
        modes, anomalies, detection, gaps, notes = [], None, None, list(coverage.damage), []
        if self.mode_model and "modes" in arrays:
            modes = conclusions.mode_spans(self.mode_model, arrays["modes"], cues, start, end)
        if self.plan.finds_anomalies:
            seen = episodes.from_arrays(arrays["checks"]) if "checks" in arrays else []
            screenshot = "input" in settings and is_screenshot(Path(source))
            findings, detection = self.find(arrays.get("signals", {}), seen, replay, screenshot)
            if screenshot and self.normal and not replay:
                gaps.append(
                    "not checked by the normal model, which needs a recording; give --baseline"
                )
            findings += [
                Finding(start, end, (start + end) / 2, score, kind, reason, None, throughout=True)
                for kind, reason, score in (fit.changes if fit else ())
            ]
            if self.plan.other_capture:
                notes += [
                    f"{own.reason}; this was taken for the capture's"
                    for own in findings
                    if own.throughout
                ]
                findings = [own for own in findings if not own.throughout]
            findings.sort(key=lambda own: -own.score)
            content = settings.get("input", {}).get("sha256", source)
            anomalies = conclusions.anomalies(findings, content, coverage.area, end)
            gaps += conclusions.unchecked(coverage, start)
        if self.normal:
            notes += rate_warnings(coverage.rate, self.normal.header.rate) + self.normal.warnings()
        if replay:
            gaps, notes = gaps + replay.gaps, notes + replay.notes
        result = Result(
            source=source,
            duration=round(end, 3),
            complete=not gaps,
            warnings=[*gaps, *notes, *(fit.notes if fit else ())],
            modes=modes,
            stuck=stuck_in(arrays.get("modes", {})),
            anomalies=anomalies,
            settings=settings,
        )
        counterparts = replay.counterparts(anomalies or []) if replay else []
        return Analysis(result, coverage, detection, arrays, self.options, counterparts)


def _in_parts(
    path: Path, fit: Registration, stages: Mapping[str, StageSpec], helpers: Helpers | None
) -> Read | None:
    """None if it is better read in one pass, which also tells what is wrong with it."""
    if not (helpers and all(spec.join for spec in stages.values())):
        return None
    parts = parts_of(Reader(path, fit.options), helpers.count)
    read = [own for own in helpers.read(fit, parts) if isinstance(own, tuple) and not own[0].damage]
    return joined(parts, read, stages) if len(read) == len(parts) > 0 else None
