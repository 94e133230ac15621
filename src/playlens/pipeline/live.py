"""Frames as a game gives them: what has just begun, and the `Monitor` that says so."""

import math
from dataclasses import dataclass, field
from typing import Literal

import av
from PIL import Image

from playlens.base.errors import PlaylensError
from playlens.base.streams import Pacer
from playlens.base.types import Array, PathLike, Picture, Region
from playlens.detectors.protocol import Finding
from playlens.footage.frames import LATE, Frame, LiveFraming, Source
from playlens.footage.images import as_picture
from playlens.footage.options import LONGEST_RECORDING, ReadOptions
from playlens.modes.methods import DEFAULT_METHOD
from playlens.modes.segments import STRONGEST
from playlens.perception.loading import Models
from playlens.pipeline.analyser import Analyser, Analysis, Plan, anomalies
from playlens.pipeline.core import Pipeline
from playlens.results.result import Result

LOOKS_A_SECOND = 3  # at the signals so far; each costs a few milliseconds
PERSISTENCE = 0.5  # the share of the running margin that survives a new sample
REMEMBERED = 200  # alarms, each as often as it was seen
SAME_ALARM = 1.0  # seconds; an alarm this soon after another continues it


@dataclass(frozen=True)
class Update:
    """A change of modes, or the start of an anomaly. `time` is when it began."""

    event: Literal["modes", "anomaly"]
    time: float
    modes: list[str]
    actions: list[str] = field(default_factory=list)
    reason: str | None = None
    score: float | None = None
    region: Region | None = None
    kind: str | None = None


class LivePipeline:
    """Updates are provisional. `finish` judges the whole with hindsight, as for a file."""

    def __init__(self, analyser: Analyser, source: Source) -> None:
        self.modes: list[str] | None = None
        self.pipeline = Pipeline(source, analyser.stages)
        self._analyser = analyser
        self._samples_followed = 0
        self._running: Array | None = None
        self._looks = Pacer(LOOKS_A_SECOND)
        self._told: list[tuple[str, Finding]] = []  # the latest alarms, each in its lane

    def push(self, frame: Frame) -> list[Update]:
        self.pipeline.push(frame)
        return self._mode_changes() + (self._alarms() if self._looks.admits(frame.time) else [])

    def finish(self, source: str, damage: list[str]) -> Analysis:
        settings, stages = self._analyser.settings(None), self._analyser.stages
        return self._analyser.conclude(source, settings, stages, *self.pipeline.finish(damage))

    def _mode_changes(self) -> list[Update]:
        if not (stage := self._analyser.modes):
            return []
        mode_model = stage.model
        updates = []
        for sample in stage.samples[self._samples_followed :]:
            if sample.picture >= len(stage.encodings):
                break
            self._samples_followed += 1
            [margins] = mode_model.margins([stage.encodings[sample.picture]])
            margins = margins.clip(-STRONGEST, STRONGEST)
            earlier = margins if sample.cut or self._running is None else self._running
            self._running = PERSISTENCE * earlier + (1 - PERSISTENCE) * margins
            pairs = zip(mode_model.modes, self._running, strict=True)
            if (modes := [name for name, margin in pairs if margin > 0]) != self.modes:
                self.modes, time = modes, round(sample.time, 3)
                updates.append(Update("modes", time, modes, mode_model.actions(modes)))
        return updates

    def _alarms(self) -> list[Update]:
        detectors, coverage, updates = self._analyser.detectors, self.pipeline.coverage(), []
        verdict = self._analyser.judge(detectors, coverage, {d.name: d.recent() for d in detectors})
        pairs = zip(verdict.findings, anomalies(verdict.findings, "", coverage), strict=True)
        for finding, own in sorted(pairs, key=lambda pair: pair[1].start):
            # These neither silence another alarm, nor are silenced by one.
            lane = own.kind if finding.general or own.kind == "unfamiliar" else ""
            if not any(lane == theirs and _goes_on(told, finding) for theirs, told in self._told):
                facts = own.reason, own.score, own.region, own.kind
                updates.append(Update("anomaly", own.start, self.modes or [], [], *facts))
            self._told = [*self._told[-REMEMBERED:], (lane, finding)]
        return updates


def _goes_on(told: Finding, finding: Finding) -> bool:
    """Unless it begins later, in another part of the picture, an alarm continues the last."""
    if finding.start > told.end + SAME_ALARM:
        return False
    here, there = told.region_at(finding.start), finding.region_at(finding.start)
    return finding.start < told.start + SAME_ALARM or here.overlap(there) > 0


class Monitor:
    """Takes one frame at a time, and says when the modes change or an anomaly begins.

    Args:
        modes, no_modes, normal, checks, method, sensitivity: As for `analyze`.
        sample_rate: Frames a second that are shown to the mode model; by default 2.
        reading: Its `fps` is the rate at which frames will come; its regions apply to each.
    """

    def __init__(
        self,
        modes: PathLike | None = None,
        *,
        no_modes: bool = False,
        normal: PathLike | None = None,
        checks: bool = False,
        method: str = DEFAULT_METHOD,
        sensitivity: float = 1.0,
        sample_rate: float | None = None,
        reading: ReadOptions | None = None,
        models: Models | None = None,
    ) -> None:
        plan = Plan.of(
            modes=modes, no_modes=no_modes, normal=normal, checks=checks, method=method,
            sensitivity=sensitivity, sample_rate=sample_rate, reading=reading, models=models,
        )  # fmt: skip
        analyser = Analyser(plan, "at once")
        self._source = LiveFraming(analyser.options, analyser.options.fps)
        self._live = LivePipeline(analyser, self._source)
        self._time = -1 / self._source.rate
        self._result: Result | None = None

    @property
    def modes(self) -> list[str]:
        """Those that hold now."""
        return self._live.modes or []

    def push(self, picture: Picture | Image.Image, time: float | None = None) -> list[Update]:
        """`time` is in seconds from the first frame; by default one frame after the last.

        A gap in time is taken for frames that the caller skipped, and never for a frozen game.
        The result then says what could not be checked, and is not `complete`.
        """
        step, options = 1 / self._source.rate, self._source.options
        time = self._time + step if time is None else time
        if not max(self._time, 0) <= time < math.inf:
            raise PlaylensError(f"time is {time}; it must start from 0 and not run backwards")
        if time - self._time > LONGEST_RECORDING:
            raise PlaylensError(f"time is {time}; give seconds from the first frame")
        decoded = av.VideoFrame.from_ndarray(as_picture(picture), "rgb24")
        skipped, self._time, self._result = time - self._time > LATE * step, time, None
        if not options.start <= time < options.stop:
            return []
        return self._live.push(self._source.frame(time, decoded, skipped))

    def finish(self) -> Result:
        """The result of everything pushed, which is what `analyze` gives for the same frames."""
        self._result = self._result or self._live.finish("live", []).result
        return self._result
