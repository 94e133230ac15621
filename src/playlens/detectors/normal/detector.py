"""The detector behind `--normal`: a recording's signals against a normal model's thresholds."""

import itertools
import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from playlens.base.arrays import Arrays
from playlens.base.types import SMALL_PIXELS, Array, Picture, Region
from playlens.detectors.capture import Samples, Shape, scenery_of, tones_of
from playlens.detectors.checks.detector import Checks, Episode, episodes_in
from playlens.detectors.normal import crowds
from playlens.detectors.normal.events import find_events
from playlens.detectors.normal.features import view_time
from playlens.detectors.normal.grid import TICK, ticks_within
from playlens.detectors.normal.model import NormalModel, load_normal
from playlens.detectors.normal.night import Run
from playlens.detectors.normal.scorer import BLOCK
from playlens.detectors.normal.settings import NormalSettings
from playlens.detectors.normal.signals.catalogue import SIGNALS
from playlens.detectors.normal.signals.learned import STALE
from playlens.detectors.protocol import Coverage, Detector, Finding, Request, Verdict
from playlens.detectors.rates import paced_rate, pacing, rate_warnings
from playlens.detectors.silence import silences
from playlens.detectors.tone import MISREADINGS, PictureChange, Tone, change_by
from playlens.footage.frame_folder import is_screenshot
from playlens.footage.frames import Frame, Source
from playlens.footage.options import ReadOptions
from playlens.footage.sound import STEP, loudness
from playlens.places.keyframes import Collector, Keyframes, quantised, thinned

MOST_VIEWS = 1000  # keyframes of a recording, about 10 MB
RECENT_TICKS = 200  # longer than any window
# By the checks' condition, the kinds that the networks mistake it for.
MISNAMED = {"frozen": (STALE,), "dialog": (STALE, "z_fighting", "flicker", "draw_order", "motion")}


class Normal(Detector):
    name = "anomalies"
    heavy = True

    def __init__(
        self,
        request: Request,
        model: NormalModel | None = None,
        settings: NormalSettings | None = None,
    ) -> None:
        super().__init__(request)
        self.settings = settings or NormalSettings()
        self.model = model or load_normal(Path(request.normal or ""))
        self.key, self.needed_rate = self.model.checksum, self.model.header.rate
        # Against a baseline, the replay itself is the better view of each place.
        self.places = None if request.baselines else self.model.places
        self.tone: Tone | None = None  # brings the pictures back to the good footage's
        self._warnings: list[str] = []
        self._changes: list[PictureChange] = []
        self._screenshot = False
        self._recording: Path | None = None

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
        self._screenshot, self._recording = is_screenshot(recording), recording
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
        rate = self.model.header.rate
        self._source, self._wants, self._dropped = source, pacing(source.rate, rate), False
        self._extractor = self.model.scorer.extractor(
            paced_rate(source.rate, rate), self.model.unwatched()
        )
        self._average = cache(self.model.gallery.average)
        self._hidden: list[Region] = []
        self._start, self._matched_tick = math.nan, -1
        self._matches: list[tuple[int, int]] = []  # a tick, and the dismissed alarm it looks like
        self._unscored: list[Any] = []  # ticks
        self._blocks: list[tuple[Array, Array]] = []  # values and boxes
        self._views, self._ticks = Collector[None](MOST_VIEWS), 0

    def push(self, frame: Frame) -> None:
        self._dropped |= frame.after_drop
        if not self._wants(frame.time):
            return
        self._start = frame.time if math.isnan(self._start) else self._start
        picture = self._as_learned(frame.picture(SMALL_PIXELS))
        for features in self._extractor.push(frame.time, picture, self._dropped):
            self._unscored.append(features)
            self._ticks += 1
            for view in features.views if self.model.places else ():
                time = view_time(self._start, self._ticks, self.needed_rate)
                self._views.add(quantised(view), time, 0, None)
            if len(self._unscored) == BLOCK:
                self._score()
        self._dropped = False
        if (tick := int((frame.time - self._start) / TICK)) > self._matched_tick:
            self._matches += [(tick, alarm) for alarm in self.model.dismissals.matches(picture)]
            self._matched_tick = tick

    def _as_learned(self, picture: Picture) -> Picture:
        """In the good footage's tone, and without blanks that the model didn't learn with.

        Such a blank would be an anomaly itself, so it is painted with the game's average, and its
        cells are not judged.
        """
        ignored, learned = self._source.options.ignore, self.model.header.ignore
        blanks = [Region(*r).relative_to(self._source.area) for r in ignored if r not in learned]
        self._hidden = [r for r in blanks if r.left < r.right and r.top < r.bottom]
        picture = self.tone.apply(picture) if self.tone else picture
        if self._hidden:
            picture, size = picture.copy(), (picture.shape[1], picture.shape[0])
            for region in self._hidden:
                blank = region.pixels(*size, margin=1)  # it was rounded at another size
                picture[blank] = self._average(*size)[blank]
        return picture

    def _score(self) -> None:
        if self._unscored:
            values, boxes = self.model.scorer.score(self._unscored, self._hidden)
            self._blocks.append((values.astype(np.float32), boxes))
            self._unscored = []

    def _signals(self, last_ticks: float) -> Arrays:
        """All that `detect` needs, in a form that can be cached; empty before the first tick."""
        self._score()
        if not self._blocks:
            return {}
        lengths = [len(values) for values, _ in self._blocks]
        first_block, count = len(lengths), 0
        while first_block and count < last_ticks:
            first_block -= 1
            count += lengths[first_block]
        skipped = sum(lengths) - count
        values, boxes = map(np.concatenate, zip(*self._blocks[first_block:], strict=True))
        matches = np.array(self._matches, np.int64).reshape(-1, 2) - (skipped, 0)
        return {
            "start": np.array([self._start + skipped * TICK]),
            "values": values,
            "boxes": boxes,
            "matches": matches[matches[:, 0] >= 0],
        }

    def recent(self) -> Arrays:
        return self._signals(RECENT_TICKS)

    def finish(self) -> Arrays:
        self._unscored += self._extractor.finish()
        views = self._views.finish()
        return self._signals(math.inf) | (self._with_hidden(views[0]) if views else {})

    def _with_hidden(self, views: Keyframes) -> Arrays:
        hidden = np.zeros(views.grid, bool)
        for region in self._hidden:  # and the cells around, which see its edge
            hidden[region.pixels(*views.grid[::-1], margin=1)] = True
        return views.arrays() | {"hidden": hidden}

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
        joined = {name: np.concatenate([own[name] for own in pieces]) for name in pieces[0]}
        if all("cells" in own for own in parts):
            stretches = zip(
                parts, itertools.pairwise([-math.inf, *starts[1:], math.inf]), strict=True
            )
            views = Keyframes.join([
                Keyframes.from_arrays(own)[(first <= own["times"]) & (own["times"] < last)]
                for own, (first, last) in stretches
            ])  # fmt: skip
            joined |= views[thinned(views, MOST_VIEWS)].arrays() | {"hidden": parts[0]["hidden"]}
        return joined | {"start": origin}

    def judge(self, arrays: Mapping[str, Arrays], coverage: Coverage) -> Verdict:
        model, episodes = self.model, episodes_in(arrays.get(Checks.name))
        verdict = Verdict(
            [own.finding(coverage.start, coverage.duration) for own in self._changes],
            warnings=self._warnings + model.warnings(),
            excuses=lambda fault: model.allowances.excuse(fault, episodes, self.settings),
            good_view=lambda _, picture: model.gallery.nearest(picture),
            kept={} if self.places else None,
            good_logs=[model.header.log],
        )
        if self._screenshot:
            why = "not checked by the normal model, which needs a recording; give --baseline"
            return replace(verdict, unchecked=[] if self.request.baselines else [why])
        verdict.warnings.extend(rate_warnings(coverage.rate, model.header.rate))
        if self._recording and (usual := model.header.longest_silence) is not None:
            always = np.ones(int(coverage.duration / STEP), bool)
            levels = loudness(self._recording, coverage.duration)
            verdict.findings.extend(silences(levels, always, coverage, usual))
        if not (signals := arrays.get(self.name)):
            return verdict
        findings, scores = detect(model, signals, episodes, self.request.sensitivity, self.settings)
        curve = float(signals["start"][0]), TICK, scores
        if self.places and "cells" in signals:
            atlas, views = self.places.atlas, Keyframes.from_arrays(signals)
            agents = signals["values"][:, [list(SIGNALS).index(name) for name in crowds.SIGNALS]]
            crowd = crowds.at(views.times, agents, float(signals["start"][0]))
            run = Run(views, atlas.nearest(views), signals["hidden"], crowd, findings)
            verdict = replace(
                verdict,
                kept=run.arrays(),
                good_view=lambda time, _: atlas.picture(
                    run.anchors[abs(views.times - time).argmin()]
                ),
            )
        return replace(
            verdict, findings=verdict.findings + self.revision.applied(findings), scores=curve
        )


def detect(
    model: NormalModel,
    signals: Arrays,
    episodes: Sequence[Episode],
    sensitivity: float,
    settings: NormalSettings,
) -> tuple[list[Finding], Array]:
    """From `Normal.finish`, and what the checks saw in the same frames. Also each tick's score."""
    start, spread = float(signals["start"][0]), settings.dismissal_ticks
    values = _without_interruptions(model, signals, episodes, settings)
    gain: Array | float = sensitivity
    if len(signals["matches"]):
        allowed = np.ones_like(values)
        for tick, alarm in signals["matches"]:
            near = allowed[max(0, tick - spread) : tick + spread]
            np.maximum(near, model.dismissals.allowed[alarm] * sensitivity, out=near)
        gain = sensitivity / allowed
    events, scores = find_events(
        values, signals["boxes"], model.thresholds, model.scorer.signals, settings, gain
    )
    findings = [
        Finding(
            start + e.first * TICK, start + e.last * TICK, start + (e.peak + 0.5) * TICK,
            e.score, e.kind, e.reason, e.region,
            track=tuple((start + (tick + 0.5) * TICK, *box) for tick, box in e.track),
        )
        for e in events
    ]  # fmt: skip
    return [named_by_stills(own, episodes, settings) for own in findings], scores


def named_by_stills(
    finding: Finding, episodes: Sequence[Episode], settings: NormalSettings
) -> Finding:
    """To the networks a frozen picture is a hall of mirrors, and a dialog is surfaces that fight.

    The checks know better.
    """
    for still in (own for own in episodes if finding.kind in MISNAMED.get(own.condition, ())):
        shared = min(still.end, finding.end) - max(still.start, finding.start)
        if shared > settings.still_share * (finding.end - finding.start) and (
            still.kind == "frozen" or abs(still.start - finding.start) < settings.same_start_seconds
        ):
            reason, region = still.finding().reason, still.region
            times = finding.start, finding.peak, finding.end
            track = tuple((time, *region) for time in times) if region else ()
            return replace(finding, kind=still.kind, reason=reason, region=region, track=track)
    return finding


def _without_interruptions(
    model: NormalModel, signals: Arrays, episodes: Sequence[Episode], settings: NormalSettings
) -> Array:
    """A still screen is remembered like any scenery, so what is foreign on it can be found."""
    values, known = signals["values"].copy(), model.allowances.interruptions(episodes, settings)
    novelty = np.array([signal.novelty for signal in model.scorer.signals.values()])
    for kind, kept in (("black", np.zeros_like(novelty)), ("frozen", novelty)):
        stretches = [(own.start, own.end) for own in known if own.condition == kind]
        values[np.ix_(ticks_within(stretches, signals["start"][0], len(values)), ~kept)] = np.nan
    return values


def heights_to_excuse(
    model: NormalModel, signals: Arrays, start: float, end: float, settings: NormalSettings
) -> Array:
    """For each signal, what must be allowed for this stretch to raise no alarm."""
    first, last = (max(0, round((time - signals["start"][0]) / TICK)) for time in (start, end))
    highest = np.zeros(signals["values"].shape[1])
    meanings = list(model.scorer.signals.values())
    for channel, ratio in model.thresholds.ratios(signals["values"], meanings, settings):
        highest[channel.signal] = ratio[first : last + 1].max(initial=highest[channel.signal])
    return highest * settings.dismissal_room / settings.release_height
