"""What is measured of the frames ten times a second, before anything learned is applied."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from playlens.base.types import Array


@dataclass(frozen=True)
class Features:
    """A run of ticks; the first axis of every array is time."""

    measures: Array  # (ticks, MEASURES); NaN where there was nothing to measure
    boxes: Array  # (ticks, MEASURES, 4): where each measure stands out; NaN for nowhere special
    maps: Array  # (ticks, FLOW_CHANNELS, rows, columns)
    cells: Array  # (ticks, rows, columns, features)
    colours: Array  # (ticks, height, width) histogram bins
    greys: Array  # (ticks, height, width), at half the working size
    changes: Array  # (ticks, rows, columns, CHANGE_OUTPUTS), in log-odds; NaN where unseen
    viewed: Array  # (ticks,): whether the network saw it
    views: Array  # (viewed ticks, rows, columns, channels)

    def __len__(self) -> int:
        return len(self.measures)

    def __getitem__(self, index: slice | Array) -> "Features":
        *each_tick, views = vars(self).values()
        numbers = (np.cumsum(self.viewed) - 1)[index][self.viewed[index]]
        return Features(*[*(array[index] for array in each_tick), views[numbers]])

    @staticmethod
    def join(parts: Sequence["Features"]) -> "Features":
        return Features(*map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True)))
