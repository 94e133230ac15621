"""The default scorer: features, compared with the good footage, as one table of signals."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, fields
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from playlens.base.arrays import Arrays, prefixed, under
from playlens.base.types import Array, Region
from playlens.detectors.normal.features import FeatureExtractor, Features
from playlens.detectors.normal.grid import CELL, Size, hot_boxes
from playlens.detectors.normal.hud import Hud
from playlens.detectors.normal.memory import Memory
from playlens.detectors.normal.network import FaultNetwork
from playlens.detectors.normal.signals.catalogue import MAPS, NETWORK, PATCHES, SIGNALS
from playlens.detectors.normal.signals.learned import CHANGES
from playlens.detectors.normal.signals.signal import Signal


@dataclass(frozen=True)
class DefaultScorer:
    """Many signals, each of which gets its own threshold."""

    memory: Memory
    hud: Hud
    network: FaultNetwork
    reference: Array  # the network's vectors of good cells
    signals: ClassVar[Mapping[str, Signal]] = SIGNALS

    @property
    def size(self) -> Size:
        rows, columns = self.memory.pinned.shape
        return columns * CELL, rows * CELL

    def extractor(self, rate: float, unwatched: Set[str] = frozenset()) -> FeatureExtractor:
        return FeatureExtractor(self.size, rate, self.network, unwatched)

    def score(
        self, ticks: Sequence[Features], hidden: Sequence[Region] = ()
    ) -> tuple[Array, Array]:
        rows, columns = self.memory.pinned.shape
        block, masked = Features.join(ticks), np.zeros((rows, columns), bool)
        for region in hidden:  # and the cells around, which see its edge
            masked[region.pixels(columns, rows, margin=1)] = True
        faults, changes = (_unmeasured(block, len(own)) for own in (NETWORK, CHANGES))
        if len(block.views):
            judged = self.network.judge(block.views, self.reference, masked)
            faults[0][block.viewed], faults[1][block.viewed] = judged
        if (seen := ~np.isnan(block.changes[:, 0, 0, 0])).any():
            judged = self.network.values_and_boxes(block.changes[seen], masked)
            changes[0][seen], changes[1][seen] = judged
        hud = self.hud.lacking(block.greys, masked)
        values, boxes = zip(self._maps(block, masked), hud, faults, changes, strict=True)
        joint = np.full(len(block), np.nan)
        return (
            np.column_stack([block.measures, *values, joint]).astype(np.float32),
            np.concatenate([block.boxes, *boxes], axis=1).astype(np.float16),
        )

    def arrays(self) -> Arrays:
        arrays = {f"memory.{own.name}": getattr(self.memory, own.name) for own in fields(Memory)}
        arrays |= {"hud.layouts": self.hud.layouts, "hud.least": self.hud.least}
        return arrays | prefixed("network", self.network.weights) | {"reference": self.reference}

    @staticmethod
    def from_arrays(arrays: Mapping[str, Array]) -> "DefaultScorer":
        return DefaultScorer(
            Memory(**under("memory", arrays)),
            Hud(**under("hud", arrays)),
            FaultNetwork(under("network", arrays)),
            arrays["reference"],
        )

    def _maps(self, ticks: Features, hidden: Array) -> tuple[Array, Array]:
        named = self.memory.maps(ticks)
        maps = np.stack([named[name] for name in MAPS], axis=1, dtype=np.float32)
        if hidden.any():
            maps[:, :, hidden] = np.median(maps, axis=(2, 3))[..., None]
        peaks = [_patch_means(maps, patch).max(axis=(2, 3)) for patch, _ in PATCHES.values()]
        return np.dstack(peaks).reshape(len(ticks), -1), hot_boxes(maps)


def _unmeasured(ticks: Features, count: int) -> tuple[Array, Array]:
    return np.full((len(ticks), count), np.nan), np.full((len(ticks), count, 4), np.nan)


def _patch_means(maps: Array, patch: tuple[int, int] | None) -> Array:
    for axis, side in zip((2, 3), patch or maps.shape[2:], strict=True):
        windows = sliding_window_view(maps, min(side, maps.shape[axis]), axis)
        # Adding whole shifted maps is several times faster than a mean along the short axis.
        maps = sum(np.moveaxis(windows, -1, 0)) / windows.shape[-1]
    return maps
