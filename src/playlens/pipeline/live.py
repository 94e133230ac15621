"""A pipeline that also says, as the frames come, what has just begun."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from playlens.anomalies.checks.episodes import CHECKS
from playlens.anomalies.signals.faults import NEW_PLACE
from playlens.base.streams import Pacer
from playlens.base.types import Array, Region
from playlens.footage.frames import Frame, Source
from playlens.modes.segments import STRONGEST
from playlens.pipeline import conclusions
from playlens.pipeline.analyser import Analyser, Analysis
from playlens.pipeline.core import Pipeline, StageSpec
from playlens.pipeline.mode_stage import ModeStage
from playlens.pipeline.stages import CheckStage, SignalStage

LOOKS_A_SECOND = 3  # at the signals so far; each costs a few milliseconds
RECENT_TICKS, RECENT_EPISODES = 200, 50  # both reach back further than any window of the detector
PERSISTENCE = 0.5  # the share of the running margin that survives a new sample
# These neither silence another alarm, nor are silenced by one.
ALWAYS_TOLD = (NEW_PLACE.kind, *(check.kind for check in CHECKS.values()))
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

    def __init__(
        self, analyser: Analyser, source: Source, extra: Mapping[str, StageSpec] = {}
    ) -> None:
        self.modes: list[str] | None = None
        self.pipeline = Pipeline(source, {**extra, **analyser.stages})
        self._analyser = analyser
        self._samples_followed = 0
        self._running: Array | None = None
        self._looks = Pacer(LOOKS_A_SECOND)
        self._alarmed_until = defaultdict[str, float](lambda: -math.inf)

    def push(self, frame: Frame) -> list[Update]:
        self.pipeline.push(frame)
        return self._mode_changes() + (self._alarms() if self._looks.admits(frame.time) else [])

    def finish(self, source: str, damage: list[str]) -> Analysis:
        settings = self._analyser.settings(None)
        return self._analyser.conclude(source, settings, *self.pipeline.finish(damage))

    def _mode_changes(self) -> list[Update]:
        stage, mode_model = self.pipeline.stages.get("modes"), self._analyser.mode_model
        if not (mode_model and isinstance(stage, ModeStage)):
            return []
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
        checks, signals = map(self.pipeline.stages.get, ("checks", "signals"))
        if not isinstance(checks, CheckStage):
            return []
        recent = (
            signals.scorer.signals(False, RECENT_TICKS) if isinstance(signals, SignalStage) else {}
        )
        end, area, updates = self.pipeline.end, self.pipeline.source.area, []
        findings, _ = self._analyser.find(recent, checks.finder.until(end, RECENT_EPISODES))
        for own in sorted(conclusions.anomalies(findings, "", area, end), key=lambda a: a.start):
            lane = own.kind if own.kind in ALWAYS_TOLD else ""
            if own.start > self._alarmed_until[lane] + SAME_ALARM:
                facts = own.reason, own.score, own.region, own.kind
                updates.append(Update("anomaly", own.start, self.modes or [], [], *facts))
            self._alarmed_until[lane] = max(self._alarmed_until[lane], own.end)
        return updates
