"""Measurements and maps as one table of signals over time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from playlens.base.types import Array
from playlens.detectors.default.critic import Critic, cell_features
from playlens.detectors.default.features import Features
from playlens.detectors.default.hud import Hud
from playlens.detectors.default.memory import Memory
from playlens.detectors.grid import hot_boxes
from playlens.detectors.network.faults import FaultNetwork
from playlens.detectors.signals.catalogue import MAPS, NETWORK, PATCHES
from playlens.detectors.signals.changes import CHANGES
from playlens.detectors.signals.learned import HUD


@dataclass(frozen=True)
class Knowledge:
    """What a tick is compared with. A model of format 1 has none of the last three."""

    memory: Memory
    critics: Sequence[Critic]
    hud: Hud | None = None
    network: FaultNetwork | None = None
    reference: Array | None = None  # the network's vectors of good cells

    def signals(self, ticks: Features, hidden: Array | None = None) -> tuple[Array, Array]:
        """(ticks, SIGNALS) values, and (ticks, their sources, 4) boxes around what stands out.

        `hidden` are cells that must raise no alarm.
        """
        hidden = np.zeros(self.memory.pinned.shape, bool) if hidden is None else hidden
        hud, faults, changes = (_unmeasured(ticks, len(own)) for own in (HUD, NETWORK, CHANGES))
        if self.hud:
            hud = self.hud.lacking(ticks.greys, hidden)
        if self.network and self.reference is not None and len(ticks.views):
            verdicts = self.network.judge(ticks.views, self.reference, hidden)
            faults[0][ticks.viewed], faults[1][ticks.viewed] = verdicts
        if self.network and (seen := ~np.isnan(ticks.changes[:, 0, 0, 0])).any():
            changes[0][seen], changes[1][seen] = self.network.verdicts(ticks.changes[seen], hidden)
        values, boxes = zip(self._maps(ticks, hidden), hud, faults, changes, strict=True)
        blend = np.full(len(ticks), np.nan)
        return (
            np.column_stack([ticks.measures, *values, blend]).astype(np.float32),
            np.concatenate([ticks.boxes, *boxes], axis=1).astype(np.float16),
        )

    def _maps(self, ticks: Features, hidden: Array) -> tuple[Array, Array]:
        features = cell_features(ticks.cells, ticks.maps)
        verdict = np.mean([critic.log_odds(features) for critic in self.critics], axis=0)
        # How sure the critic is that a cell is fine says nothing, and would hide a damaged one.
        damage = np.where(np.isnan(ticks.maps[:, 0]), np.nan, np.logaddexp(0, verdict))
        named = self.memory.maps(ticks) | {"damage": damage}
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
