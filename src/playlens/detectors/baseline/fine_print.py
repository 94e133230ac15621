"""Labels and other things that stay put on the screen, compared at the recordings' own size.

A pixel counts if it holds still for a while in one recording, at a level that the other never has
around that time. So the two need no frame in common, and what moves behind a label doesn't matter.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, reduce

import cv2
import numpy as np
from scipy.sparse import csr_array

from playlens.base.types import Array, Region, merged_runs
from playlens.detectors.baseline.alignment import TICK
from playlens.detectors.baseline.pair import Pair
from playlens.detectors.baseline.settings import ReplaySettings
from playlens.detectors.baseline.store import CLOSE_UP_STEP, FrameStore

WINDOW = 4  # close-ups, over which a pixel must hold still


@dataclass(eq=False)
class Label:
    """One that differs. `pictures` are the recording's and the baseline's, at its plainest.

    Attributes:
        gaps: For each pixel of the screen, the most levels by which it was brighter, or darker.
        inked: Whether the recording and the baseline each have anything there.
    """

    start: float
    end: float
    peak: float
    region: Region
    score: float
    pictures: tuple[Array, Array]
    gaps: csr_array
    inked: tuple[bool, bool]


@dataclass(frozen=True)
class _Window:
    """A recording's darkest and brightest levels: during the window, and in a little more."""

    low: Array
    high: Array
    wide_low: Array
    wide_high: Array
    first: Array  # one whole picture, to read
    spread: Array  # during the window


class FinePrint:
    def __init__(
        self, recording: FrameStore, pairs: Sequence[Pair], settings: ReplaySettings
    ) -> None:
        self._recording, self._settings = recording, settings
        self._pairs = [pair for pair in pairs if not pair.correction.blur]
        stores = [recording, *(pair.baseline for pair in self._pairs)]
        self._size = min(store.close_up_size for store in stores)
        self._read = lru_cache(maxsize=len(stores) * (WINDOW + 3))(self._close_up)

    def compare(self) -> tuple[list[Label], list[Label]]:
        """The labels that changed, and those in which the baselines differ among themselves."""
        changed, varying = list[Label](), list[Label]()
        times = self._recording.close_up_times
        for first in range(0, max(1, len(times) - WINDOW + 1), WINDOW // 2):
            span = times[first], times[min(first + WINDOW, len(times)) - 1]
            if not (baselines := list(self._baselines(*span))):
                continue
            ours = self._window(self._recording, *span, None)
            ignored = [
                own for other in baselines[1:] for own in self._labels(baselines[0], other, span)
            ]
            self._extend(varying, ignored)
            # It must be unlike every baseline.
            found, *others = (self._labels(ours, theirs, span) for theirs in baselines)
            found = [own for own in found if all(_any_meets(own, seen) for seen in others)]
            self._extend(changed, [own for own in found if not _any_meets(own, ignored)])
        # One small digit of a build number stands out only before some backdrops.
        always = [replace(own, start=times[0], end=self._recording.end) for own in varying]
        varying += filter(self.is_stamp, always)
        return [own for own in changed if not _any_meets(own, varying, in_time=True)], varying

    def _baselines(self, start: float, end: float) -> Iterator[_Window]:
        for pair in self._pairs:
            ticks = np.searchsorted(pair.alignment.times, [start, end], "right") - 1
            positions = pair.alignment.positions[ticks]
            during = slice(ticks[0], ticks[1] + 1)
            covered = all(int(tick) in pair.shared for tick in ticks)
            in_step = pair.alignment.in_step[during].mean() > 0.5
            # No close-up may show a screen that the baseline only flashed.
            numbers, counts = np.unique(pair.wait_numbers[during], return_counts=True)
            lengths = (pair.waits[n].end - pair.waits[n].start if n >= 0 else 1e9 for n in numbers)
            outstayed = sum(
                count * TICK - length
                for count, length in zip(counts, lengths, strict=True)
                if length < 2 * CLOSE_UP_STEP
            )
            if outstayed > CLOSE_UP_STEP / 2 or pair.is_out_of_phase(during):
                continue
            if covered and in_step:
                first, last = positions
                if last - first < 0.75 * (end - start):  # scenery holds still for a shorter time
                    last = min(pair.baseline.end, (first + last + end - start) / 2)
                    first = last - (end - start)
                yield self._window(pair.baseline, first, last, pair)

    def _close_up(self, store: FrameStore, number: int) -> Array:
        picture = cv2.resize(store.close_up(number), self._size, interpolation=cv2.INTER_AREA)
        return cv2.GaussianBlur(
            picture, (0, 0), self._settings.print_blur * max(1, self._size[1] / 540)
        )

    def _window(self, store: FrameStore, start: float, end: float, pair: Pair | None) -> _Window:
        times, extremes = store.close_up_times, []
        for slack in (1.3 * CLOSE_UP_STEP, 0.55 * CLOSE_UP_STEP):
            first = min(int(np.searchsorted(times, start - slack)), len(times) - 1)
            numbers = range(first, max(first + 1, int(np.searchsorted(times, end + slack))))
            pictures = [self._read(store, n) for n in numbers[:: 1 + len(numbers) // (2 * WINDOW)]]
            extremes.append((reduce(cv2.min, pictures), reduce(cv2.max, pictures)))
        (wide_low, wide_high), (low, high) = extremes
        spread = cv2.subtract(high, low)
        if pair and (tone := pair.correction.tone):  # a HUD may or may not take the world's tone
            ramp = np.arange(256, dtype=np.uint8)[None, :, None].repeat(3, axis=2)
            curve = cv2.cvtColor(tone.apply(ramp), cv2.COLOR_RGB2GRAY)
            low, wide_low = (cv2.min(own, cv2.LUT(own, curve)) for own in (low, wide_low))
            high, wide_high = (cv2.max(own, cv2.LUT(own, curve)) for own in (high, wide_high))
        return _Window(low, high, wide_low, wide_high, pictures[0], spread)

    def _labels(self, ours: _Window, theirs: _Window, span: tuple[float, float]) -> list[Label]:
        settings = self._settings
        apart = (
            cv2.max(cv2.subtract(one.low, other.wide_high), cv2.subtract(other.wide_low, one.high))
            for one, other in ((ours, theirs), (theirs, ours))
        )
        if not any(own.max() > settings.print_levels for own in apart):  # as nearly always
            return []
        steady = [own.spread < settings.steady_levels for own in (ours, theirs)]
        ink = [
            held & _sharp(own, settings.ink_levels)
            for held, own in zip(steady, (ours, theirs), strict=True)
        ]
        gaps = [
            held
            * (
                cv2.subtract(one.low, other.wide_high).astype(np.int16)
                - cv2.subtract(other.wide_low, one.high)
            )
            for held, one, other in zip(steady, (ours, theirs), (theirs, ours), strict=True)
        ]
        gap = np.where(abs(gaps[0]) >= abs(gaps[1]), gaps[0], -gaps[1])
        # Another size or scaler moves every edge a little.
        both = ink[0] & ink[1]
        noise = np.median(cv2.absdiff(ours.low, theirs.low)[both]) if both.any() else 0
        limit = max(settings.print_levels, settings.print_noise_room * float(noise))
        differs = (abs(gap) > limit) & (cv2.dilate((ink[0] | ink[1]).astype(np.uint8), None) > 0)  # type: ignore[call-overload]
        height, width = gap.shape
        least = max(4, settings.least_print_share * gap.size)
        if differs.sum() < least:
            return []
        word = np.ones((max(3, height // 120), max(3, width // 50)), np.uint8)
        count, words = cv2.connectedComponents(cv2.dilate(differs.astype(np.uint8), word))
        labels: list[Label] = []
        for number in np.flatnonzero(np.bincount(words[differs], minlength=count) >= least):
            cells = differs & (words == number)
            box = Region.around(cells).pixels(width, height, margin=1)
            if box[0].stop - box[0].start > settings.tallest_label * height or _is_shifted(
                ours.low, theirs.low, box
            ):
                continue
            inked = [float(own[box].sum()) for own in ink]
            label = Label(
                *span, sum(span) / 2, _whole_label(cells, ink[0] | ink[1]),
                float(abs(gap[cells]).max()) / limit,
                (ours.low, theirs.low), csr_array((gap * cells).astype(np.int16)),
                (inked[0] > inked[1] / 4, inked[1] > inked[0] / 4),
            )  # fmt: skip
            self._extend(labels, [label])
        for label in labels:
            box = label.region.pixels(width, height, margin=3)
            label.pictures = ours.first[box].copy(), theirs.first[box].copy()
        return labels

    def _extend(self, labels: list[Label], found: Sequence[Label]) -> None:
        for new in found:
            own = next(
                (own for own in reversed(labels) if _any_meets(new, [own], in_time=True)), None
            )
            if own is None:
                labels.append(new)
                continue
            larger = abs(new.gaps) > abs(own.gaps)
            own.end, own.gaps = new.end, own.gaps + (new.gaps - own.gaps).multiply(larger)
            if new.peak == own.peak:
                own.region = own.region.around_both(new.region)
            elif (sum(new.inked), new.score) > (sum(own.inked), 1.5 * own.score):
                own.peak, own.region, own.pictures, own.inked = (
                    new.peak,
                    new.region,
                    new.pictures,
                    new.inked,
                )
            own.score = max(own.score, new.score)

    def is_stamp(self, label: Label) -> bool:
        """A few small characters at the edge, never changing in play: a build number or a date."""
        settings, (_, top, _, bottom) = self._settings, label.region
        whole = label.end - label.start > 0.7 * (self._recording.end - self._recording.start) - 2
        at_edge = min(top, 1 - bottom) < settings.stamp_margin
        small = (
            bottom - top < settings.tallest_stamp
            and label.gaps.count_nonzero() / np.prod(self._size) < settings.stamp_share
        )
        if not (whole and at_edge and small and all(label.inked)):
            return False
        box, times = label.region.pixels(*self._size), self._recording.close_up_times
        shown = range(*np.searchsorted(times, [label.start, label.end + TICK]))
        seen = np.array(
            [self._read(self._recording, n)[box] for n in shown[:: 1 + len(shown) // 12]]
        )
        brightest = seen[len(seen) // 2] >= np.quantile(seen[len(seen) // 2], 0.9)
        spread = np.subtract(*np.quantile(seen[:, brightest], (0.8, 0.2), axis=0))
        return bool(np.quantile(spread, 0.9) < 2 * settings.steady_levels)


def _sharp(window: _Window, levels: int) -> Array:
    """Edges that stayed where they were. One that moved lies elsewhere in the two extremes."""
    square = np.ones((3, 3), np.uint8)
    low, high = (
        cv2.morphologyEx(own, cv2.MORPH_GRADIENT, square) for own in (window.low, window.high)
    )
    return np.asarray((np.maximum(low, high) > levels) & (np.minimum(low, high) > levels / 2))


def _is_shifted(ours: Array, theirs: Array, box: tuple[slice, slice]) -> bool:
    """By a pixel or two, as another trim of the bars leaves it."""
    patch = ours[box]
    rows, columns = (slice(max(0, own.start - 2), own.stop + 2) for own in box)
    around, error = theirs[rows, columns], cv2.norm(patch, theirs[box], cv2.NORM_L2SQR)
    doubled = (cv2.resize(own, None, fx=2, fy=2) for own in (around, patch))
    return bool(cv2.matchTemplate(*doubled, cv2.TM_SQDIFF).min() / 4 < error / 5)  # type: ignore[call-overload]


def _whole_label(cells: Array, ink: Array) -> Region:
    """The line of text that these cells lie in: ink with no gap wider than a letter."""
    height, width = cells.shape
    rows, columns = Region.around(cells).pixels(width, height)
    letter = max(rows.stop - rows.start, height // 60)
    if letter > height / 14:  # no line of text
        return Region.around(cells)
    line = merged_runs(np.asarray((ink | cells)[rows].any(axis=0)), letter)
    met = [run for run in line if run[0] < columns.stop and columns.start < run[1]]
    left = max(met[0][0], columns.start - 16 * letter)
    right = min(met[-1][1], columns.stop + 16 * letter)
    band = np.zeros_like(cells)
    near = np.s_[max(0, rows.start - letter // 2) : rows.stop + letter // 2, left:right]
    band[near] = (ink | cells)[near]
    return Region.around(band)


def _any_meets(label: Label, others: Sequence[Label], in_time: bool = False) -> bool:
    return any(
        label.region.overlap(own.region) > 0
        and (
            not in_time
            or max(label.start, own.start) - min(label.end, own.end) < WINDOW * CLOSE_UP_STEP
        )
        for own in others
    )
