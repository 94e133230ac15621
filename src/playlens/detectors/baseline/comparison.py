"""A recording against all its baselines."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np
from scipy.ndimage import median_filter

from playlens.base.pictures import UNLIKE
from playlens.base.types import Array, Picture, runs
from playlens.detectors.baseline import timing
from playlens.detectors.baseline.alignment import KEY_STEP, TICK
from playlens.detectors.baseline.changes import Describer, Shot, reconciled
from playlens.detectors.baseline.close_look import confirmed
from playlens.detectors.baseline.fine_print import FinePrint, Label
from playlens.detectors.baseline.local_error import View
from playlens.detectors.baseline.pair import Pair
from playlens.detectors.baseline.settings import ReplaySettings
from playlens.detectors.baseline.store import FrameStore
from playlens.detectors.baseline.tracking import Tracker
from playlens.detectors.protocol import Finding
from playlens.results.footprint import Paint

BRIEF_MEETING, BRIEF_AT_END = 3.0, 0.5  # seconds for which parted play may look alike by chance
MOSTLY, OFTEN = 0.5, 0.4  # shares of the ticks
SHORTEST, SHORTEST_AT_END = 5.0, 1.0  # seconds; a briefer loss that ends is a fault in the picture
RUN_UP = 8.0  # seconds for which two plays may drift apart before they are out of step


def partings(differs: Array, astray: Array) -> list[tuple[int, int]]:
    """The first and the last tick (exclusive) of each stretch in which the play is another.

    Args:
        differs: The ticks that lie within a lasting change.
        astray: Those that differ and are out of step.
    """
    lost, count = differs & astray, len(differs)
    stretches: list[tuple[int, int]] = []
    for first, stop in [*runs(lost), (count, count)]:
        if stretches:
            start, reached = stretches[-1]
            # Two laps of one track keep meeting, but never show quite the same.
            unlike = first == reached or differs[reached:first].mean() > MOSTLY
            brief = (first - reached) * TICK < (BRIEF_MEETING if first < count else BRIEF_AT_END)
            if (brief or unlike) and lost[start:stop].mean() > OFTEN:
                stretches[-1] = start, stop
                continue
        stretches.append((first, stop))
    return [
        (_first_difference(differs, first), stop)
        for first, stop in stretches
        if (stop - first) * TICK >= (SHORTEST_AT_END if stop == count else SHORTEST)
    ]


def _first_difference(differs: Array, lost: int) -> int:
    earliest = max(0, lost - round(RUN_UP / TICK))
    first = earliest + runs(differs[earliest : lost + 1])[-1][0]
    return lost if 0 < earliest == first else first  # what differed all along is another fault


STRAYS = 0.35  # the share of a cloud of differences that may lie beyond the baselines' own
SAME_START = 10  # ticks; play that parts sooner was never the same
SAME_MOMENT = 1.0  # seconds between two findings about time that are of one event
SURE = 10.0  # the score of what is no matter of degree


class ReplayComparison:
    """Arrays have one value a tick.

    Attributes:
        unrelated: The numbers of the baselines that show other play, and are not used.
        matched: The recording shows what a baseline shows.
        blind: The baselines differ among themselves over most of the picture.
    """

    def __init__(
        self,
        recording: FrameStore,
        baselines: Sequence[FrameStore],
        sensitivity: float = 1,
        screenshot: bool = False,
        settings: ReplaySettings | None = None,
    ) -> None:
        self.recording, self._sensitivity = recording, sensitivity
        self.settings, self.waits = settings or ReplaySettings(), recording.waits()
        self.stamps: list[Finding] = []
        pairs = [Pair(recording, self.waits, baseline, self.settings) for baseline in baselines]
        self.pairs = [pair for pair in pairs if pair.moves_alike] or [
            pair for pair in pairs if pair.looks_alike or screenshot
        ]
        self.all_pairs, self._screenshot = pairs, screenshot
        self.times = pairs[0].alignment.times
        self.matched, self.blind = np.zeros((2, len(self.times)), bool)
        self._variation = lru_cache(maxsize=4 * self.settings.variation_ticks)(self._variation_at)
        self._differences = self._compare() if self.pairs else []
        self.unrelated = [number for number, pair in enumerate(pairs) if pair not in self.pairs]

    def findings(self, from_start: bool = True, to_end: bool = True) -> list[Finding]:
        """A recording that was read only in part isn't blamed for starting late or ending early."""
        found = list(self._differences)
        by_pair = [
            timing.hangs_and_leaps(pair)
            + (timing.late_start(pair) if from_start else [])
            + (timing.early_end(pair) if to_end else [])
            for pair in self.pairs
        ]
        for own in itertools.chain(*by_pair):
            # What a good run does too is no fault, if that run is still in step to say so.
            tick = self.tick_at(own.start)
            agreed = all(
                any(other.kind == own.kind and _meet(other, own) for other in seen)
                for pair, seen in zip(self.pairs, by_pair, strict=True)
                if tick in pair.shared and pair.alignment.in_step[tick]
            )
            if agreed and not any(_meet(told, own) and _explains(told, own) for told in found):
                found.append(own)
        lasting = [
            pair.picture_changes() + timing.other_pace(pair) + timing.fewer_pictures(pair)
            for pair in self.pairs
        ]
        for own in lasting[0] if lasting else ():
            if all(any(o.kind == own.kind and _meet(o, own) for o in seen) for seen in lasting):
                found.append(self._with_footprint(own))
        return found

    def _with_footprint(self, change: Finding) -> Finding:
        """A change of tone has all that no other finding has, to be known by."""
        if change.kind not in ("lighting", "colour"):
            return change
        ticks = range(self.tick_at(change.start), self.tick_at(change.end) + 1)
        shots = [
            self._shot(tick) for tick in ticks[:: 1 + len(ticks) // 4] if self.pairs_at(tick)
        ] or [self._shot(ticks[0])]
        paint = Paint.of(
            *(
                np.reshape([s[side][::4, ::4] for s in shots], (-1, 3)).astype(np.float32)
                for side in (3, 2)
            )
        )
        cells = {tick: own for tick, own in self._unchanged.items() if tick in ticks}
        return replace(change, footprint=self._describer.footprint("picture", cells, paint, -1))

    def shows_too(self, tick: int) -> bool:
        """Whether a baseline has the same screen there, be it before their play begins."""
        return any(
            pair.alignment.distances[tick] < UNLIKE or pair.difference(tick, 1).scores.max() <= 1
            for pair in self.pairs
            if pair.waiting[tick] or tick in pair.shared
        )

    def strays(self) -> list[int]:
        """The numbers of the baselines that follow much less of the recording than another does."""
        followed = [pair.alignment.in_step.mean() for pair in self.all_pairs]
        least = self.settings.straying * max(followed)
        return [n for n, own in enumerate(followed) if own < least and n not in self.unrelated]

    def tick_at(self, time: float) -> int:
        return int(np.clip(round((time - self.times[0]) / TICK), 0, len(self.times) - 1))

    def pairs_at(self, tick: int) -> list[Pair]:
        """Those that can speak for this tick, the nearest first. One that has strayed can't."""
        covering = [pair for pair in self.pairs if tick in pair.shared]
        covering.sort(key=lambda pair: pair.alignment.distances[tick])
        in_step = [pair for pair in covering if pair.alignment.in_step[tick]]
        alike = [pair for pair in covering if pair.alignment.distances[tick] < UNLIKE]
        return in_step or alike or covering[:1]

    def scores(self, tick: int) -> Array | None:
        """A map of how much the recording differs, in thresholds. None if no baseline covers it."""
        scores, sure = None, False
        for pair in self.pairs_at(tick):
            difference = pair.difference(tick, self.settings.suspect / self._sensitivity)
            if sure and not difference.exact:  # a guess must not excuse what is plain
                continue
            own, sure = self._sensitivity * difference.scores, difference.exact
            scores = own if scores is None else np.minimum(scores, own)
            if scores.max() <= self.settings.suspect:
                return scores
        if scores is None or len(self.pairs) == 1:
            return scores
        around = range(
            max(0, tick - self.settings.variation_ticks), tick + self.settings.variation_ticks + 1
        )
        maps = [seen for seen in map(self._variation, around) if seen is not None]
        if not maps:
            return scores
        reach = cv2.getStructuringElement(
            cv2.MORPH_ELLIPSE, (2 * self.settings.variation_cells + 1,) * 2
        )
        variation = cv2.dilate(np.max(maps, axis=0), reach)
        if (variation > 1).mean() > self.settings.blind_share:
            # Rain crosses all of the picture, but what lasts still shows between its drops.
            lasting = cv2.dilate(np.median(maps, axis=0), reach)
            self.blind[tick] = (lasting > 1).mean() > self.settings.blind_share
        room = np.where(
            variation > self.settings.varied,
            self.settings.variation_room * self._sensitivity * variation,
            1,
        )
        return _without_strays(scores / np.maximum(room, 1), scores > 1, reach)

    def _variation_at(self, tick: int) -> Array | None:
        maps = [
            one.variation(other, tick, self.settings.varied).scores
            for one, other in itertools.pairwise(self.pairs_at(tick))
        ]
        return np.max(maps, axis=0) if maps else None

    def _is_a_spark(self, change: Finding) -> bool:
        if change.end - change.start > self.settings.brief_seconds or not (region := change.region):
            return False
        ticks = range(self.tick_at(change.start), self.tick_at(change.end) + 1)
        maps = [seen for seen in map(self._variation, ticks) if seen is not None]
        if not maps:
            return False
        rows, columns = maps[0].shape
        around = region.pixels(columns, rows, 3 * self.settings.variation_cells)
        return bool(np.max(maps, axis=0)[around].max() > 1)

    def _shot(self, tick: int) -> Shot:
        """Against the first baseline wherever that will do, as every run is."""
        usable = self.pairs_at(tick) or self.pairs
        pair = self.pairs[0] if self.pairs[0] in usable else usable[0]
        ours, plain = pair.pictures(tick)
        theirs = pair.view_at(tick).picture
        forgiven = pair.correction.forgiving(ours, plain, theirs) if pair.correction.tone else ours
        return Shot(forgiven, theirs, ours, plain)

    def _key_frame(self, key: int, tick: int) -> tuple[Picture, bool]:
        pair = self.pairs[0]
        frame = int(pair.baseline.on_screen(key * KEY_STEP))
        exact = frame == pair.alignment.baseline_frames[tick] and pair.difference(tick, 0).exact
        return pair.baseline.picture(frame), bool(exact)

    def _own_size(self, tick: int) -> tuple[Picture, Picture] | None:
        """None unless a baseline has this very frame, in the same tone."""
        for pair in self.pairs_at(tick)[:1]:
            if (
                not (pair.correction.tone or pair.correction.blur)
                and pair.difference(tick, 0).exact
            ):
                frames = pair.alignment.frames[tick], pair.alignment.baseline_frames[tick]
                ours, theirs = pair.recording.whole(frames[0]), pair.baseline.whole(frames[1])
                return None if ours is None or theirs is None else (ours, theirs)
        return None

    def _changes(self) -> tuple[list[Finding], Array]:
        """The things and labels that differ, and the ticks at which anything does."""
        keys, tracker = self.pairs[0].key_ticks(), Tracker(self.settings)
        self._describer = Describer(self._shot, keys, self._key_frame, self.times[0], self.settings)
        fine_print = FinePrint(self.recording, self.pairs, self.settings)
        labels, ignored = fine_print.compare()
        stamps = [own for own in labels if fine_print.is_stamp(own)]
        labels = [own for own in labels if own not in stamps]
        self.stamps = self._describer.labels(stamps)
        differs, self._unchanged = np.zeros(len(self.times), bool), dict[int, Array]()
        lost = 0
        for tick, time in enumerate(self.times):
            if (scores := self.scores(tick)) is None:
                continue
            scores = _without(scores, ignored + stamps, time)
            differs[tick], self.matched[tick] = scores.max() > 1, scores.max() <= 1
            if tick in keys and self.pairs[0].correction.tone:
                near = cv2.dilate(_without(scores, labels, time, 9), np.ones((5, 5), np.uint8))
                self._unchanged[tick] = np.flatnonzero(near <= 1).astype(np.uint16)
            lost = 0 if any(pair.alignment.in_step[tick] for pair in self.pairs) else lost + 1
            # Once the play has parted, everything differs and nothing is a thing.
            if tracker.wants(tick, scores) and lost * TICK < SHORTEST + RUN_UP:
                shot = self._shot(tick)
                tracker.push(tick, scores, View(shot.ours), View(shot.theirs), tick in keys)
        tracks, suspects = tracker.finish()
        for suspect in suspects[: self.settings.most_suspects]:
            suspect.score = confirmed(suspect, self._own_size, self.settings)
            tracks += [suspect] * (suspect.score > 1)
        things = self._describer.things(tracks, tracker.camera)
        things = [own for own in things if not self._is_a_spark(own)]
        camera = {self.times[tick]: shift for tick, shift in tracker.camera.items()}
        return reconciled(things, self._describer.labels(labels), camera, self.settings), differs

    def _compare(self) -> list[Finding]:
        changes, differs = self._changes()
        if self._screenshot:  # it has no play to part
            return changes
        lasting = np.zeros_like(differs)
        for change in changes:
            lasting[self.tick_at(change.start) : self.tick_at(change.end) + 1] = True
        first = min(pair.shared.start for pair in self.pairs)
        stop = max(pair.shared.stop for pair in self.pairs)
        in_step = np.any([pair.alignment.in_step for pair in self.pairs], axis=0)
        # Things that stray all over the screen leave no lasting track.
        lasting |= median_filter(differs & ~in_step, self.settings.lasting_window)
        astray, parted = (differs & ~in_step)[first:stop], []
        if astray.mean() > OFTEN and not any(pair.moves_alike for pair in self.pairs):
            self.pairs = []  # nothing but the backdrop is the same
            return []
        for start, end in partings(lasting[first:stop], astray):
            for_good = first + end == stop
            if for_good and start < SAME_START and in_step.mean() < MOSTLY:
                self.pairs = []
                return []
            until = self.recording.end if for_good else self.times[first + end]
            parted.append(self._parting(self.times[first + start], until, for_good))
        return parted + [
            own for change in changes for own in _outside(change, parted, self.settings.loose_ends)
        ]

    def _parting(self, start: float, end: float, for_good: bool) -> Finding:
        peak = min(start + 1, (start + end) / 2)  # soon after, to show how they part
        if any(w.start <= start + 1 and w.end >= end - TICK for w in self.waits):
            reason = f"picture stands still for {end - start:.1f} s where the baseline goes on"
            return Finding(start, end, peak, SURE, "frozen", reason, None)
        outcome = (
            "the rest was not compared" if for_good else f"it returns {end - start:.1f} s later"
        )
        reason = f"play parts from the baseline here; {outcome}"
        return Finding(start, end, peak, SURE, "diverged", reason, None)


def _without(scores: Array, labels: Sequence[Label], time: float, value: float = 0) -> Array:
    scores = scores.copy()
    for label in (own for own in labels if own.start - 2 <= time <= own.end + 2):
        scores[label.region.pixels(scores.shape[1], scores.shape[0], margin=2)] = value
    return scores


def _without_strays(scores: Array, differing: Array, reach: Array) -> Array:
    """Where most of a cloud of sparks is excused, so are the few that flew further."""
    count, clouds = cv2.connectedComponents(cv2.dilate(differing.astype(np.uint8), reach))
    whole, left = (np.bincount(clouds[cells], minlength=count) for cells in (differing, scores > 1))
    return np.where((left < STRAYS * whole).take(clouds.astype(int)), 0, scores)


def _meet(one: Finding, other: Finding) -> bool:
    return max(one.start, other.start) - min(one.end, other.end) < SAME_MOMENT


def _explains(told: Finding, slip: Finding) -> bool:
    """Where the play is lost, the path through it means nothing."""
    if told.kind != "changed":
        return True
    shared = min(told.end, slip.end) - max(told.start, slip.start)
    lengths = told.end - told.start, slip.end - slip.start
    return slip.kind in ("frozen", "skipped") and shared > max(lengths) / 2


def _outside(change: Finding, parted: Sequence[Finding], shortest: float) -> list[Finding]:
    """What is left of a change where the play is still the same."""
    if all(change.end <= own.start or own.end <= change.start for own in parted):
        return [change]
    starts, ends = [0.0, *(own.end for own in parted)], [*(own.start for own in parted), np.inf]
    pieces = zip(np.maximum(starts, change.start), np.minimum(ends, change.end), strict=True)
    if change.track and not any(own.start <= change.peak <= own.end for own in parted):
        start, end = next(own for own in pieces if own[0] <= change.peak <= own[1])
        track = [own for own in change.track if start <= own[0] <= end]
        return [replace(change, start=start, end=end, track=track)] * int(end - start > shortest)
    # Its peak, and so its place and size, may well be the parting's.
    reason = "part of the picture differs from the baseline"
    vague = replace(change, region=None, track=(), footprint=None, reason=reason)
    return [
        replace(vague, start=start, end=end, peak=(start + end) / 2)
        for start, end in pieces
        if end - start > shortest
    ]
