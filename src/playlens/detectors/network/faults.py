"""The whole network, and the good cells of one game that it compares a picture with."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import safetensors.numpy
from scipy.special import logsumexp

from playlens.base.arrays import under
from playlens.base.files import reading
from playlens.base.types import Array, Picture
from playlens.detectors.default.memory import nearest_rows, spread_out
from playlens.detectors.grid import hot_boxes
from playlens.detectors.signals.faults import HEADROOM
from playlens.perception.networks import WEIGHTS, Network, exported_network
from playlens.perception.trunk import trunk

CELLS_A_VOTE = 10  # a picture's odds are the sum of its cells', over a tenth of their number
RULED_OUT = -20  # log-odds, for a cell that must raise no alarm


def choose_reference(cells: Array, count: int, rng: np.random.Generator) -> Array:
    """Half at random, which covers common looks closely, and half far apart, for the rare ones."""
    rows = rng.permutation(cells).astype(np.float32)
    kept = np.union1d(spread_out(rows, count // 2), np.arange(min(len(rows), count // 2)))
    return rows[kept].astype(np.float16)


def pooled(log_odds: Array) -> Array:
    """For the whole picture, (count, kinds): more cells count for more, but a few are enough."""
    votes = log_odds[0, ..., 0].size / CELLS_A_VOTE
    return np.asarray(logsumexp(log_odds, axis=(1, 2)) - np.log(votes), np.float32)


class FaultNetwork:
    """A normal model holds its own copy of `weights`, since its thresholds fit no others."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.weights = dict(weights)
        self.dimensions = weights["projection"].shape[1]

    @staticmethod
    def shipped() -> "FaultNetwork":
        """Or the one that the benchmark trained without the engine that it scores."""
        with reading(path := Path(os.environ.get("PLAYLENS_NETWORK") or WEIGHTS)):
            return FaultNetwork(safetensors.numpy.load(path.read_bytes()))

    @cached_property
    def _trunk(self) -> Network:
        return trunk(under("trunk", self.weights))

    @cached_property
    def _head(self) -> Network:
        """From each cell's vector, its nearest good cell and its motion, to faults' log-odds."""
        return exported_network("head", under("head", self.weights))

    @cached_property
    def _changes(self) -> Network:
        """From steps, (count, height, width, PLANES), to each cell's log-odds."""
        return exported_network("changes", under("changes", self.weights))

    def changes(self, planes: Sequence[Array]) -> Array:
        """Each cell's highest log-odds in any of some steps: (rows, columns, CHANGE_OUTPUTS)."""
        return np.asarray(self._changes(np.array(planes)).max(axis=0))

    def view(self, picture: Picture, descriptors: Array, motion: Array) -> Array:
        """What doesn't depend on the game: (rows, columns, its dimensions and then the motion)."""
        cells = np.concatenate([self._trunk(picture[None])[0], descriptors], axis=2)
        projection = self.weights["projection"]
        return np.concatenate([cells @ projection[:-1] + projection[-1], motion], axis=2)

    def judge(self, views: Array, reference: Array, hidden: Array) -> tuple[Array, Array]:
        """For each view, the FAULTS and NEW_PLACE, and a box for each of those."""
        cells, motion = np.split(views.astype(np.float32), [self.dimensions], axis=3)
        known = reference.astype(np.float32)
        nearest = known[nearest_rows(cells.reshape(-1, self.dimensions), known)].reshape(
            cells.shape
        )
        strangeness = np.log(np.linalg.norm((cells - nearest).mean(axis=(1, 2)), axis=1) + 0.1)
        faults, boxes = self.verdicts(self._head(cells, nearest, motion), hidden)
        nowhere = np.full_like(boxes[:, :1], np.nan)
        return np.column_stack([faults, strangeness]), np.concatenate([boxes, nowhere], axis=1)

    @staticmethod
    def verdicts(log_odds: Array, hidden: Array) -> tuple[Array, Array]:
        """From (count, rows, columns, kinds) to a value and a box for each count and kind."""
        seen = np.where(hidden[..., None], RULED_OUT, log_odds).astype(np.float32)
        values = np.logaddexp(0, pooled(seen) + HEADROOM)
        return values, hot_boxes(np.logaddexp(0, seen.transpose(0, 3, 1, 2) + HEADROOM))
