"""A recording and one baseline, brought into step."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from playlens.base.pictures import UNLIKE, layouts
from playlens.base.types import Array, Picture, runs
from playlens.detectors.baseline.alignment import KEY_STEP, TICK, align
from playlens.detectors.baseline.correction import Correction
from playlens.detectors.baseline.local_error import (
    View,
    lies_between,
    scores_between,
    scores_in_place,
)
from playlens.detectors.baseline.settings import ReplaySettings
from playlens.detectors.baseline.store import FrameStore, Wait, play_seconds, within
from playlens.detectors.protocol import Finding
from playlens.detectors.tone import PictureChange

CAPTURE_SAMPLES = 16  # moments from across the recording
NEAR = 0.06  # seconds; a frame on each side, at 20 a second
STEADY_TICKS = 5  # in step one after another; fewer happen by chance
SEVERAL_SCREENS = 5  # more than the logos and menus that any two runs of a game share
TONE_SAMPLES = 100  # moments


class Difference(NamedTuple):
    """A map, in thresholds. Where the baseline lacks that `exact` moment, it is a lower bound."""

    scores: Array
    exact: bool


class Pair:
    """Arrays have one value a tick.

    Attributes:
        shared: The ticks that both recordings cover.
        waiting: The baseline is on a loading screen or another wait.
        wait_numbers: Which of its `waits` that is, or -1.
    """

    def __init__(
        self,
        recording: FrameStore,
        own_waits: list[Wait],
        baseline: FrameStore,
        settings: ReplaySettings,
    ) -> None:
        self.settings = settings
        self.recording, self.own_waits, self.baseline = recording, own_waits, baseline
        self.alignment = align(recording, baseline)
        self.waits = baseline.waits()
        shown = baseline.times[self.alignment.baseline_frames]
        self.waiting = within(self.waits, shown, TICK)
        latest = np.searchsorted([wait.start - TICK for wait in self.waits], shown, "right") - 1
        self.wait_numbers = np.where(self.waiting, latest, -1)
        self._steady = [r for r in runs(self.alignment.in_step) if r[1] - r[0] >= STEADY_TICKS]
        self.shared = self._shared_ticks()
        self.correction = self._fit_capture()
        self.view = lru_cache(maxsize=64)(self._view)
        self._out_of_phase = self._waits_of_other_lengths()

    @property
    def moves_alike(self) -> bool:
        """Some of their play is the same, and not just a loading screen."""
        in_step = self.alignment.in_step
        played = [stop - first for first, stop in runs(in_step & ~self.waiting)]
        screens = sum(
            within([wait], self.alignment.positions[in_step]).any() for wait in self.waits
        )
        if self._differ_at_first and in_step.mean() < 0.5:  # one game's plays meet now and then
            return False
        return max(played, default=0) >= 2 * STEADY_TICKS or int(screens) >= SEVERAL_SCREENS

    @property
    def looks_alike(self) -> bool:
        """All that can be said of a still scene, or of one in which only rain moves."""
        return bool((self.alignment.distances < UNLIKE / 2).mean() > 0.5)

    @property
    def _differ_at_first(self) -> bool:
        """Both show something for a while before they are in step."""
        first = self._steady[0][0] if self._steady else len(self.waiting) - 1
        before = play_seconds(self.waits, self.baseline.start, self.alignment.positions[first])
        return min(before, first * TICK) > self.settings.loose_ends

    def _shared_ticks(self) -> range:
        """Where one starts before the other, or goes on after it, nothing is compared."""
        times, positions = self.alignment.times, self.alignment.positions
        if not self._steady:
            return range(len(times))
        first, last = self._steady[0][0], self._steady[-1][1] - 1
        earliest = max(0, first - int((positions[first] - self.baseline.start) / TICK))
        # One capture may begin on a loading screen that the other has just missed.
        loading = np.flatnonzero(within(self.own_waits, times[:first], TICK))
        excused = len(loading) and not self._differ_at_first
        first = max(earliest, int(loading[-1]) + 1) if excused else earliest
        last = min(len(times) - 1, last + int((self.baseline.end - positions[last]) / TICK))
        # The path has to put what lies beyond the baseline's ends on its first and last frames.
        held = (positions[1:] - positions[:-1] < TICK / 2) & ~self.waiting[1:]
        while first < last and held[first] and positions[first] < self.baseline.start + 3 * TICK:
            first += 1
        while first < last and held[last - 1] and positions[last] > self.baseline.end - 3 * TICK:
            last -= 1
        return range(first, last + 1)

    def _fit_capture(self) -> Correction:
        alignment = self.alignment
        alike = alignment.distances < UNLIKE
        # A long loading screen must not outvote the play.
        choices = alignment.in_step & ~self.waiting, alignment.in_step, alike
        usable = next((np.flatnonzero(c) for c in choices if c.sum() >= STEADY_TICKS), np.arange(0))
        parts = [part for part in np.array_split(usable, CAPTURE_SAMPLES) if len(part)]
        ticks = [part[alignment.distances[part].argmin()] for part in parts]
        return Correction.fit([self.pictures(tick) for tick in ticks])

    def picture_changes(self) -> list[Finding]:
        """Of tone and sharpness. A tone that holds for only a part of the run is said of that."""
        start, end, found = self.recording.start, self.recording.end, []
        kept = (
            self.settings.kept_when_small
            if self.recording.is_small or self.baseline.is_small
            else self.settings.kept_detail
        )
        if (score := abs(np.log(detail := self.correction.sharpness) / np.log(kept))) > 1:
            words = "blurred" if detail < 1 else "sharper"
            words += f": it has {detail:.0%} of the baseline's detail"
            found.append(PictureChange("detail", words, score).finding(start, end))
        if self.correction.tone is None:
            return found
        ticks = np.array([tick for tick in self.shared if self.alignment.in_step[tick]] or [0])
        ticks = ticks[:: 1 + len(ticks) // TONE_SAMPLES]
        votes = np.array([self.correction.shows_tone(*self.pictures(tick)) for tick in ticks])
        plain = np.flatnonzero(votes < 0)
        whole = len(plain) <= (1 - self.settings.whole_run) * int(np.count_nonzero(votes))
        if not whole and len(toned := ticks[votes > 0]):
            start, end = self.alignment.times[toned[[0, -1]]] + (0, TICK)
        if change := self.correction.tone_change(whole):
            found.append(change.finding(start, end, whole))
        return found

    def pictures(self, tick: int) -> tuple[Picture, Picture]:
        ours, theirs = self.alignment.frames[tick], self.alignment.baseline_frames[tick]
        return self.recording.picture(ours), self.baseline.picture(theirs)

    def _waits_of_other_lengths(self) -> dict[int, Wait]:
        """By tick. A spinner or a progress bar can't be in step there."""
        shown = self.baseline.times[self.alignment.baseline_frames]
        found: dict[int, Wait] = {}
        for wait in (wait for wait in self.waits if wait.animated.any()):
            ticks = np.flatnonzero((wait.start <= shown) & (shown < wait.end))
            if abs(len(ticks) * TICK - (wait.end - wait.start)) > self.settings.other_wait:
                found |= dict.fromkeys(ticks.tolist(), wait)
        return found

    def is_out_of_phase(self, ticks: slice) -> bool:
        """For most of them. A slow camera makes brief waits, which must hide no label."""
        during = range(ticks.start, ticks.stop)
        return sum(tick in self._out_of_phase for tick in during) > len(during) / 2

    def key_ticks(self) -> dict[int, int]:
        """For the ticks at and beside each key moment of the baseline: its number, nearest last."""
        shown = self.baseline.times[self.alignment.baseline_frames]
        numbers = np.round(shown / KEY_STEP).astype(int)
        off, near = abs(shown - KEY_STEP * numbers), defaultdict[int, list[int]](list)
        for tick in sorted(self.shared, key=lambda tick: off[tick]):
            near[int(numbers[tick])] += [tick] * int(off[tick] <= 1.6 * TICK)
        return {tick: number for number, ticks in near.items() for tick in ticks[2::-1]}

    def _view(self, frame: int) -> View:
        return View(self.correction.apply(self.baseline.picture(frame)), self.correction.resampled)

    def view_at(self, tick: int) -> View:
        return self.view(int(self.alignment.baseline_frames[tick]))

    def difference(self, tick: int, harmless: float) -> Difference:
        """How much the recording differs from the baseline.

        Scores up to `harmless` are not worth the time that it takes to explain them.
        """
        ours = View(self.recording.picture(self.alignment.frames[tick]))
        return self._difference(tick, ours, int(self.alignment.baseline_frames[tick]), harmless)

    def variation(self, other: "Pair", tick: int, harmless: float) -> Difference:
        """How much two baselines differ, in whichever of their frames there are most alike."""
        (first, ours), (other_first, theirs) = self._near(tick), other._near(tick)
        likeness = ours @ theirs.T
        own, others = divmod(int(likeness.argmax()), len(theirs))
        return self._difference(tick, other.view(other_first + others), first + own, harmless)

    def _near(self, tick: int) -> tuple[int, Array]:
        """The first of the baseline's frames around a tick, and their layouts."""
        time = self.baseline.times[self.alignment.baseline_frames[tick]]
        first, last = self.baseline.on_screen(time + NEAR * np.array([-1, 1]))
        return int(first), layouts(self.baseline.thumbnails(first, last + 1))

    def _difference(self, tick: int, ours: View, frame: int, harmless: float) -> Difference:
        theirs = self.view(frame)
        scores, exact = scores_in_place(ours, theirs, self.settings), True
        if scores.max() > harmless and self.correction.resamples:
            # What was fitted to play, between two frames, may not hold for a still screen.
            plain = View(self.baseline.picture(frame))
            scores = np.minimum(scores, scores_in_place(ours, plain, self.settings))
        if scores.max() > harmless and self.correction.tone:
            pictures = ours.picture, self.baseline.picture(frame), theirs.picture
            forgiven = View(self.correction.forgiving(*pictures))
            scores = np.minimum(scores, scores_in_place(forgiven, theirs, self.settings))
        if scores.max() > harmless:
            neighbours = [self.view(int(own)) for own in self.baseline.beside(np.array(frame))]
            if any(lies_between(ours, theirs, neighbour) for neighbour in neighbours):
                scores, exact = (
                    np.minimum(scores, scores_between(ours, theirs, neighbours, self.settings)),
                    False,
                )
        if wait := self._out_of_phase.get(tick):
            animated = cv2.dilate(wait.animated.astype(np.uint8), np.ones((3, 3), np.uint8))
            scores[cv2.resize(animated, scores.shape[::-1]) > 0] = 0
        return Difference(scores, exact)
