"""Estimates of the image model's vectors from sketches, for pictures of a taught game."""

import numpy as np
from scipy.linalg import solve
from scipy.spatial.distance import cdist

from playlens.base.types import Array, unit
from playlens.modes.pictures import SAME_GAME, distance_to

MOST_TAUGHT, MOST_RECENT = 400, 100  # pictures; each estimate solves a system of that size
PENALTY = 0.1  # of the ridge regression, for sketches scaled to a spread of 1
# Of a sketch's length. Other levels of a game mostly lie within this of an example, and most
# screens that were never taught beyond it.
FAMILIAR = 0.26
CLEARANCE = 1.1  # times as far as the nearest picture, that the nearest correction must be
# Log-odds by which every mode of an estimate must hold or fail, for so many taught pictures.
# Fewer give poorer estimates: with 80, a margin of 1 lost a fight in Crawl.
SURE, TAUGHT_PICTURES = (2.0, 1.0), (90, 120)
# Beside a screen that was never taught, estimates lean towards the taught modes.
SURE_ELSEWHERE = 3.0


class VectorEstimator:
    """A ridge regression, fitted to the taught pictures and the latest that the image model saw.

    Beside a taught picture that `is_correction`, only the real vector will do.
    """

    def __init__(self, sketches: Array, vectors: Array, is_correction: Array) -> None:
        rows = np.unique(np.linspace(0, len(vectors) - 1, MOST_TAUGHT).round().astype(int))
        self._taught, self._corrections = len(rows), sketches[is_correction].astype(np.float32)
        self._sketches, self._vectors = sketches[rows].astype(np.float32), vectors[rows]

    def learn(self, sketches: Array, vectors: Array) -> None:
        self._sketches, self._vectors = (
            np.concatenate(
                [old[: self._taught], np.vstack([old[self._taught :], new])[-MOST_RECENT:]]
            )
            for old, new in ((self._sketches, sketches), (self._vectors, vectors))
        )

    def margins_needed(self, sketches: Array) -> Array:
        """For each estimate to stand. Infinite far from all it knows, or beside a correction."""
        distances = cdist(sketches, self._sketches)
        nearest = distances.min(axis=1)
        to_correction = cdist(sketches, self._corrections).min(axis=1, initial=np.inf)
        familiar = FAMILIAR * np.linalg.norm(sketches, axis=1)
        known = nearest < np.minimum(familiar, to_correction / CLEARANCE)
        neighbours = self._vectors[distances.argmin(axis=1)]
        untaught = distance_to(self._vectors[: self._taught], neighbours) > SAME_GAME
        sure = np.interp(self._taught, TAUGHT_PICTURES, SURE)
        return np.select([~known, untaught], [np.inf, SURE_ELSEWHERE], sure)

    def estimate(self, sketches: Array) -> Array:
        middle, spread = self._sketches.mean(axis=0), self._sketches.std(axis=0)
        scale = spread + 0.2 * spread.mean() + 1e-6
        known, asked = (self._sketches - middle) / scale, (sketches - middle) / scale
        likeness = known @ known.T
        penalty = PENALTY * max(likeness.diagonal().mean(), 1) * np.eye(len(known))
        shares = solve(likeness + penalty, known @ asked.T, assume_a="pos").T
        usual = self._vectors.mean(axis=0)
        return unit(usual + shares @ (self._vectors - usual))
