"""The detector behind `--normal`: a recording's signals against a normal model's thresholds."""

import itertools
import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from playlens.base.arrays import Arrays
from playlens.base.types import SMALL_PIXELS, Array, Picture, Region
from playlens.detectors.alarms.events import RELEASE, find_events
from playlens.detectors.alarms.thresholds import WINDOWS
from playlens.detectors.capture import Samples, Shape, scenery_of, tones_of
from playlens.detectors.checks.detector import Checks, Episode, episodes_in
from playlens.detectors.grid import TICK, ticks_within
from playlens.detectors.normal.model import NormalModel
from playlens.detectors.normal.storage import load_normal
from playlens.detectors.protocol import Coverage, Detector, Finding, Request, Verdict
from playlens.detectors.rates import paced_rate, pacing, rate_warnings
from playlens.detectors.signals.faults import STALE
from playlens.detectors.tone import MISREADINGS, PictureChange, Tone, change_by
from playlens.footage.frame_folder import is_screenshot
from playlens.footage.frames import Frame, Source
from playlens.footage.options import ReadOptions

RECENT_TICKS = 200  # reaches back further than any window


class Normal(Detector):
    name = "anomalies"
    heavy = True

    def __init__(self, request: Request, model: NormalModel | None = None) -> None:
        super().__init__(request)
        self.model = model or load_normal(Path(request.normal or ""))
        self.key, self.needed_rate = self.model.checksum, self.model.header.rate
        self.tone: Tone | None = None  # brings the pictures back to the good footage's
        self._warnings: list[str] = []
        self._changes: list[PictureChange] = []
        self._screenshot = False

    @staticmethod
    def is_asked_for(request: Request) -> bool:
        return bool(request.normal)

    def describe(self, recording: Path | None) -> dict[str, Any]:
        return {
            "file": self.request.normal,
            "checksum": self.model.checksum,
            "detector": self.model.header.detector,
            "sensitivity": self.request.sensitivity,
            "threshold": 1.0,
        }

    def framing(self, options: ReadOptions) -> ReadOptions:
        """A model's ignored regions always hold, and its crop unless another is given."""
        ignore = list(dict.fromkeys([*self.model.header.ignore, *options.ignore]))
        return replace(options, crop=options.crop or self.model.header.crop, ignore=ignore)

    def prepare(self, recording: Path, options: ReadOptions) -> ReadOptions:
        ours, good = Samples(recording, options), self.model.gallery.pictures()
        ours.cut_border(good, self.model.header.ignore)
        aspects = {own.shape[1] / own.shape[0] for own in good}
        shapes = itertools.starmap(Shape, itertools.product(aspects, self.model.header.fills))
        self._changes, self._warnings = ours.shape_changes(list(shapes)), ours.warnings
        self._screenshot = is_screenshot(recording)
        if ours.enough and (tones := tones_of(ours.pictures(), good)):
            self.tone, self.key = tones[1], (self.model.checksum, tones[1])
            if change := change_by(tones[0], scenery_of(good)):
                self._changes.append(change)
            else:
                cause = MISREADINGS.get(tones[0], "slightly other levels")
                self._warnings.append(
                    f"it was captured unlike the good footage ({cause}), which was allowed for"
                )
        return ours.options

    def start(self, source: Source) -> None:
        self._scorer, self._source, self._dropped = Scorer(self.model, source.rate), source, False
        self._area: Region | None = None

    def push(self, frame: Frame) -> None:
        self._dropped |= frame.after_drop
        if not self._scorer.wants(frame.time):
            return
        if self._area != self._source.area:
            self._area = self._source.area
            self._scorer.set_framing(self._source.options.ignore, self._area)
        picture = frame.picture(SMALL_PIXELS)
        self._scorer.push(
            frame.time, self.tone.apply(picture) if self.tone else picture, self._dropped
        )
        self._dropped = False

    def recent(self) -> Arrays:
        return self._scorer.signals(False, RECENT_TICKS)

    def finish(self) -> Arrays:
        return self._scorer.signals(final=True)

    def join(self, parts: Sequence[Arrays], starts: Sequence[float], _: Sequence[float]) -> Arrays:
        origin, pieces = parts[0]["start"], []
        edges = [0, *(round((start - origin[0]) / TICK) for start in starts[1:]), sys.maxsize]
        for own, (first, last) in zip(parts, itertools.pairwise(edges), strict=True):
            offset = round((own["start"][0] - origin[0]) / TICK)
            matches = own["matches"] + (offset, 0)
            pieces.append(
                {name: own[name][first - offset : last - offset] for name in ("values", "boxes")}
                | {"matches": matches[(first <= matches[:, 0]) & (matches[:, 0] < last)]}
            )
        return {name: np.concatenate([own[name] for own in pieces]) for name in pieces[0]} | {
            "start": origin
        }

    def judge(self, arrays: Mapping[str, Arrays], coverage: Coverage) -> Verdict:
        model, episodes = self.model, episodes_in(arrays.get(Checks.name))
        verdict = Verdict(
            [own.finding(coverage.start, coverage.duration) for own in self._changes],
            warnings=self._warnings + model.warnings(),
            excuses=lambda fault: model.allowances.excuse(fault, episodes),
            good_view=model.gallery.nearest,
        )
        if self._screenshot:
            why = "not checked by the normal model, which needs a recording; give --baseline"
            return replace(verdict, unchecked=[] if self.request.baselines else [why])
        verdict.warnings.extend(rate_warnings(coverage.rate, model.header.rate))
        if not (signals := arrays.get(self.name)):
            return verdict
        found = detect(model, signals, episodes, self.request.sensitivity)
        scores = found.start, TICK, found.scores
        return replace(verdict, findings=verdict.findings + found.findings, scores=scores)


class Scorer:
    def __init__(self, model: NormalModel, source_rate: float) -> None:
        self.wants = pacing(source_rate, model.header.rate)
        self._model = model
        self._average = cache(model.gallery.average)
        self._extractor = model.detector.extractor(paced_rate(source_rate, model.header.rate))
        self._start = math.nan
        self._matches: list[tuple[int, int]] = []  # a tick, and the dismissed alarm it looks like
        self._matched_tick = -1
        self._values: list[Array] = []
        self._boxes: list[Array] = []

    def set_framing(self, ignore: Sequence[Sequence[float]], area: Region) -> None:
        """Say how the pictures are blanked and cropped.

        A blank that the model didn't learn with would be an anomaly itself, so it is painted with
        the game's average, and its cells are not judged.
        """
        learned = self._model.header.ignore
        unlearned = [Region(*r).relative_to(area) for r in ignore if r not in learned]
        self._extractor.hidden = [r for r in unlearned if r.left < r.right and r.top < r.bottom]

    def push(self, time: float, picture: Picture, after_drop: bool = False) -> None:
        self._start = time if math.isnan(self._start) else self._start
        if hidden := self._extractor.hidden:
            picture, size = picture.copy(), (picture.shape[1], picture.shape[0])
            for region in hidden:
                blank = region.pixels(*size, margin=1)  # it was rounded at another size
                picture[blank] = self._average(*size)[blank]
        self._extractor.push(time, picture, after_drop)
        if (tick := int((time - self._start) / TICK)) > self._matched_tick:
            self._matches += [(tick, alarm) for alarm in self._model.dismissals.matches(picture)]
            self._matched_tick = tick

    def signals(self, final: bool, last_ticks: int | None = None) -> Arrays:
        """All that `detect` needs, in a form that can be cached; empty before the first tick."""
        for values, boxes in self._extractor.read(final):
            self._values.append(values.astype(np.float32))
            self._boxes.append(boxes)
        if not self._values:
            return {}
        total, first_part, count = sum(map(len, self._values)), len(self._values), 0
        while first_part and count < (last_ticks or total):
            first_part -= 1
            count += len(self._values[first_part])
        matches = np.array(self._matches, np.int64).reshape(-1, 2) - (total - count, 0)
        return {
            "start": np.array([self._start + (total - count) * TICK]),
            "values": np.concatenate(self._values[first_part:]),
            "boxes": np.concatenate(self._boxes[first_part:]),
            "matches": matches[matches[:, 0] >= 0],
        }


DISMISSAL_REACH = max(WINDOWS) // 2 + 3  # ticks: an alarm spreads this far beyond its cause
MOSTLY = 0.6  # of a finding; its edges are smeared by a running median
MISNAMED = {"frozen": (STALE,), "dialog": (STALE, "z_fighting", "flicker", "draw_order", "motion")}
SAME_START = 2.0  # seconds
DISMISSAL_ROOM = 1.2  # times the dismissed height, since no two runs are quite the same


@dataclass(frozen=True)
class Detection:
    """Tick n begins at `start + n * TICK`, and a score above 1 is an alarm."""

    start: float
    scores: Array
    findings: list[Finding]


def detect(
    model: NormalModel, signals: Arrays, episodes: Sequence[Episode], sensitivity: float
) -> Detection:
    """From `Scorer.signals`, and what the checks saw in the same frames."""
    start, detector = float(signals["start"][0]), model.detector
    values = _without_interruptions(model, signals, episodes)
    gain: Array | float = sensitivity
    if len(signals["matches"]):
        allowed = np.ones_like(values)
        for tick, alarm in signals["matches"]:
            near = allowed[max(0, tick - DISMISSAL_REACH) : tick + DISMISSAL_REACH]
            np.maximum(near, model.dismissals.allowed[alarm] * sensitivity, out=near)
        gain = sensitivity / allowed
    events, scores = find_events(
        values, signals["boxes"], detector.thresholds, detector.signals, gain
    )
    findings = [
        Finding(
            start + e.first * TICK, start + e.last * TICK, start + (e.peak + 0.5) * TICK,
            e.score, e.kind, e.reason, e.region,
        )
        for e in events
    ]  # fmt: skip
    return Detection(start, scores, [named_by_stills(own, episodes) for own in findings])


def named_by_stills(finding: Finding, episodes: Sequence[Episode]) -> Finding:
    """To the networks a frozen picture is a hall of mirrors, and a dialog is surfaces that fight.

    The checks know better.
    """
    for still in (own for own in episodes if finding.kind in MISNAMED.get(own.condition, ())):
        shared = min(still.end, finding.end) - max(still.start, finding.start)
        if shared > MOSTLY * (finding.end - finding.start) and (
            still.kind == "frozen" or abs(still.start - finding.start) < SAME_START
        ):
            reason = still.finding().reason
            return replace(finding, kind=still.kind, reason=reason, region=still.region)
    return finding


def _without_interruptions(
    model: NormalModel, signals: Arrays, episodes: Sequence[Episode]
) -> Array:
    """A still screen is remembered like any scenery, so what is foreign on it can be found."""
    values, known = signals["values"].copy(), model.allowances.interruptions(episodes)
    novelty = np.array([signal.novelty for signal in model.detector.signals.values()])
    for kind, kept in (("black", np.zeros_like(novelty)), ("frozen", novelty)):
        stretches = [(own.start, own.end) for own in known if own.condition == kind]
        values[np.ix_(ticks_within(stretches, signals["start"][0], len(values)), ~kept)] = np.nan
    return values


def heights_to_excuse(model: NormalModel, signals: Arrays, start: float, end: float) -> Array:
    """For each signal, what must be allowed for this stretch to raise no alarm."""
    first, last = (max(0, round((time - signals["start"][0]) / TICK)) for time in (start, end))
    highest = np.zeros(signals["values"].shape[1])
    meanings = list(model.detector.signals.values())
    for channel, ratio in model.detector.thresholds.ratios(signals["values"], meanings):
        highest[channel.signal] = ratio[first : last + 1].max(initial=highest[channel.signal])
    return highest * DISMISSAL_ROOM / RELEASE
