"""Which frames are worth the large model's time. It doesn't depend on the modes."""

from array import array
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from playlens.base.stillness import are_same
from playlens.base.streams import Pacer
from playlens.base.types import Array, Picture

THUMBNAIL_RATE = 10  # cheap looks a second: one for each step of a timeline
THUMBNAIL = 32, 18  # pixels; so coarse that noise and small sprites average out
# Levels are of 255.
CUT_LEVELS = 12  # a cut changes two thirds of the thumbnail by this much, which a flash doesn't...
CUT_SURPRISE = 2.5  # ...and by this many times the recent change, which a fast turn doesn't
RECENT = 5  # thumbnails: half a second, so that one turn of the camera sets the scale
CALM_LEVELS = 6, 50  # a scene whose mean and worst change stay under these can wait...
PATIENCE = 3  # ...for this many intervals, since a small sprite may still have come
SAME_SCENE_LEVELS = 10  # a thumbnail is coarser than the checks' cells, so it has less noise
REMEMBERED = 64  # scenes: two minutes' worth, and cheap to compare with each sample
EARLY = 0.5 / THUMBNAIL_RATE  # seconds, so that a sample that is all but due isn't a step late


class SampledFrame(NamedTuple):
    time: float
    cut: bool
    picture: int  # pictures are numbered as they are first chosen; a repeat has an old number


class Cuts:
    """It is shown `THUMBNAIL_RATE` pictures a second, and keeps the last one's `thumbnail`."""

    def __init__(self) -> None:
        self.thumbnail: Array = np.zeros(0)
        self._changes: deque[float] = deque(maxlen=RECENT)

    def precede(self, picture: Picture) -> bool:
        before = self.thumbnail
        self.thumbnail = cv2.resize(picture, THUMBNAIL, interpolation=cv2.INTER_AREA)
        if not before.size:
            return False
        # A muzzle flash or an explosion changes much, but not most, of the picture.
        levels = cv2.absdiff(self.thumbnail, before).max(axis=2).ravel()
        change = float(np.partition(levels, len(levels) // 3)[len(levels) // 3])
        sudden = change > max(CUT_LEVELS, CUT_SURPRISE * max(self._changes, default=np.inf))
        self._changes.append(change)
        return sudden


class Sampler:
    """Up to `rate` samples a second, fewer while little changes, and one right after each cut.

    Between samples it compares thumbnails, to tell when one sample's scene became the next's.
    """

    def __init__(self, rate: float) -> None:
        self.wants = Pacer(max(THUMBNAIL_RATE, rate)).admits
        self.pictures = 0
        self._interval = 1 / rate
        self._cuts = Cuts()
        self._known: deque[tuple[int, Array]] = deque(maxlen=REMEMBERED)
        self._sampled = self._cut = -np.inf
        self._after_cut = False
        self._last_sampled: Array = np.zeros(0)
        self._skipped: list[tuple[float, Array]] = []  # since the last sample
        self._positions = array("d")
        self._samples = 0

    def positions(self) -> Array:
        """Rows of a time and a place among the samples: 2.7 is most of the way from 2 to 3."""
        return np.array(self._positions).reshape(-1, 2)

    def push(self, time: float, picture: Picture, busy: bool = False) -> SampledFrame | None:
        """While the model is `busy`, nothing is sampled, but a cut is kept in mind."""
        self._after_cut |= self._cuts.precede(picture) and time - self._cut >= self._interval
        small = self._cuts.thumbnail
        waited = (time - self._sampled + EARLY) / self._interval
        drift = cv2.absdiff(small, self._last_sampled) if waited < PATIENCE else None
        calm = drift is not None and drift.mean() < CALM_LEVELS[0] and drift.max() < CALM_LEVELS[1]
        if busy or (not self._after_cut and (waited < 1 or calm)):
            self._skipped.append((time, small))
            return None
        cut, self._after_cut = self._after_cut, False
        self._place_skipped(time, small, cut)
        self._last_sampled = small
        self._sampled, self._cut = time, time if cut else self._cut
        for number, known in self._known:
            if are_same(small, known, SAME_SCENE_LEVELS):
                return SampledFrame(time, cut, number)
        self._known.append((self.pictures, small))
        self.pictures += 1
        return SampledFrame(time, cut, self.pictures - 1)

    def _place_skipped(self, time: float, small: Array, cut: bool) -> None:
        """Each belongs more to the sample that it is nearer to, in look and in time."""
        for when, skipped in self._skipped if self._samples else ():
            back, on = (
                cv2.norm(skipped, sample, cv2.NORM_L2SQR) + skipped.size
                for sample in (self._last_sampled, small)
            )
            if not cut:  # before a cut, nearness in time says nothing
                back, on = back * (when - self._sampled), on * (time - when)
            self._positions.extend((when, self._samples - 1 + back / (back + on)))
        self._positions.extend((time, self._samples))
        self._skipped.clear()
        self._samples += 1
