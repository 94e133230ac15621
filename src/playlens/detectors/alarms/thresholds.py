"""Where each signal raises an alarm, and how near to that a recording comes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.ndimage import binary_dilation, median_filter

from playlens.base.types import Array
from playlens.detectors.alarms import blend
from playlens.detectors.signals.catalogue import BLEND
from playlens.detectors.signals.signal import Signal

# Running medians, in ticks: a short one for brief faults, a long one for faint ones. Unlike a
# mean, a median ignores a single odd frame and leaves the edges of an event where they are.
WINDOWS = (3, 9, blend.WINDOW)
PLAIN = 1.5  # thresholds, from which a fault's own edges are sharp enough to time it by
EDGE = 2  # ticks in which a fault is partly there


class Channel(NamedTuple):
    signal: int
    side: int  # 0 for too high, 1 for too low
    window: int  # an index into the thresholds' windows


@dataclass(frozen=True)
class Thresholds:
    usual: Array  # (signals,)
    reach: Array  # (signals, sides, windows): how far from usual an alarm starts; inf for never
    windows: Array
    whitening: Array = field(default_factory=lambda: np.zeros((0, 0)))  # empty without a blend

    def ratios(self, values: Array, signals: Sequence[Signal]) -> Iterator[tuple[Channel, Array]]:
        """For each channel in use, its course over time: 0 is usual and 1 is the threshold."""
        plain = np.zeros(len(values), bool)
        for signal, window, offsets in offsets_of(values, self.usual, self.windows, signals):
            for side, sign in enumerate((1, -1)):
                if np.isfinite(reach := self.reach[signal, side, window]):
                    plain |= (ratio := sign * offsets / reach) > PLAIN
                    yield Channel(signal, side, window), ratio
        if self.whitening.size:
            # The blend's means would smear a plain fault over its surroundings and its neighbours.
            rest = np.where(binary_dilation(plain, iterations=EDGE)[:, None], np.nan, values)
            channel = Channel(len(self.usual) - 1, 0, len(self.windows) - 1)
            yield channel, blend.distances(rest, self.usual, self.whitening) / self.reach[channel]

    def of_one(self, column: int) -> "Thresholds":
        return Thresholds(self.usual[[column]], self.reach[[column]], self.windows)

    def reordered(self, columns: Array) -> "Thresholds":
        """For another list of signals. A column of -1 is a signal that never raises an alarm."""
        whitening = pick(self.whitening, columns, 0) if self.whitening.size else self.whitening
        usual, reach = pick(self.usual, columns, 0), pick(self.reach, columns, np.inf)
        return Thresholds(usual, reach, self.windows, whitening)


def pick(array: Array, columns: Array, missing: float, axis: int = 0) -> Array:
    """The entries at `columns` along an axis, with `missing` for -1."""
    padding = [(0, int(own == axis)) for own in range(array.ndim)]
    return np.pad(array, padding, constant_values=missing).take(columns, axis)


def offsets_of(
    values: Array, usual: Array, windows: Sequence[int] | Array, signals: Sequence[Signal]
) -> Iterator[tuple[int, int, Array]]:
    """The course of each signal but the blend, in each of its windows, as a distance from usual."""
    for column, signal in enumerate(signals):
        own = values[:, column].astype(np.float32)
        offsets = np.nan_to_num((signal.course(own) if signal.course else own) - usual[column])
        for window, ticks in enumerate(windows):
            if signal is not BLEND and window in (signal.windows or [window]):
                # Beyond its ends a recording counts as usual, so an end needs no less evidence.
                yield column, window, median_filter(np.pad(offsets, ticks), ticks)[ticks:-ticks]
