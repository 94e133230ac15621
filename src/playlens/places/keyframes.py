"""A bounded choice of frames, each as a grid of vectors."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import cv2
import numpy as np

from playlens.base.types import Array

# Normal models hold keyframes, so a change to these needs a new format.
DIMENSIONS = 48  # the first of the projection's; more find no more
LEVELS = 12  # stored for each unit
OUTLINE = 5, 4  # columns and rows of the pooled cells that a view is looked up by

REPEAT, REPEAT_SECONDS = 2.0, 2.0  # a frame in which no cell moved this far is kept this seldom
NEIGHBOURS = 6  # like views that a place should keep, so that it has several visits


def quantised(cells: Array) -> Array:
    return (LEVELS * cells[..., :DIMENSIONS].astype(np.float32)).round().clip(-127, 127).astype("b")


@dataclass(frozen=True)
class Keyframes:
    """In order of run, and then of time."""

    cells: Array  # int8 (count, rows, columns, DIMENSIONS)
    times: Array
    runs: Array

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, index: slice | Array) -> "Keyframes":
        return Keyframes(self.cells[index], self.times[index], self.runs[index])

    @staticmethod
    def join(parts: Sequence["Keyframes"]) -> "Keyframes":
        return Keyframes(
            *map(np.concatenate, zip(*(own.arrays().values() for own in parts), strict=True))
        )

    def arrays(self) -> dict[str, Array]:
        return {"cells": self.cells, "times": self.times, "runs": self.runs}

    @staticmethod
    def from_arrays(arrays: Mapping[str, Array]) -> "Keyframes":
        return Keyframes(arrays["cells"], arrays["times"], arrays["runs"])

    @property
    def grid(self) -> tuple[int, int]:
        return self.cells.shape[1], self.cells.shape[2]

    def vectors(self, index: int | slice | Array) -> Array:
        """(..., cells, DIMENSIONS), in units."""
        chosen = self.cells[index]
        return chosen.reshape(*chosen.shape[:-3], -1, DIMENSIONS) * np.float32(1 / LEVELS)

    @cached_property
    def outlines(self) -> Array:
        """One row a frame. Their distance is a typical pooled cell's."""
        single = np.eye(math.prod(self.grid), dtype=np.float32).reshape(-1, *self.grid)
        pooling = np.array(
            [cv2.resize(own, OUTLINE, interpolation=cv2.INTER_AREA) for own in single]
        )
        pooling = pooling.reshape(len(single), -1).T / np.float32(np.prod(OUTLINE) ** 0.5)
        rows = [(pooling @ self.vectors(n)).ravel() for n in range(len(self))]
        return np.array(rows, np.float32).reshape(len(self), len(pooling) * DIMENSIONS)


def thinned(keyframes: Keyframes, most: int) -> Array:
    """The indexes to keep. The most crowded views go, by chance, so that rare ones stay."""
    kept, rng = np.arange(len(keyframes)), np.random.default_rng(0)
    while (surplus := min(len(kept) - most, len(kept) // 4)) > 0:
        from sklearn.neighbors import NearestNeighbors

        search = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(kept) - 1), algorithm="brute")
        room = search.fit(keyframes.outlines[kept]).kneighbors()[0][:, -1]
        crowded = np.argsort(room, kind="stable")[: 2 * surplus]
        kept = np.delete(kept, rng.choice(crowded, surplus, replace=False))
    return kept


Extra = TypeVar("Extra")


class Collector(Generic[Extra]):
    """Takes any number of frames, and keeps the `most` varied. Each brings something along."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._frames: list[tuple[Array, float, int, Extra]] = []

    def add(self, cells: Array, time: float, run: int, extra: Extra) -> None:
        """`cells` are quantised."""
        if self._frames:
            last, then, last_run, _ = self._frames[-1]
            moved = np.linalg.norm(last - cells.astype(np.float32), axis=-1).max() / LEVELS
            if run == last_run and moved < REPEAT and time - then < REPEAT_SECONDS - 0.01:
                return
        self._frames.append((cells, time, run, extra))
        if len(self._frames) > 1.25 * self._most:
            self._thin()

    def _keyframes(self) -> Keyframes:
        return Keyframes(*(np.array([own[n] for own in self._frames]) for n in range(3)))

    def _thin(self) -> None:
        if len(self._frames) > self._most:
            self._frames = [self._frames[n] for n in thinned(self._keyframes(), self._most)]

    def finish(self) -> tuple[Keyframes, list[Extra]] | None:
        self._thin()
        return (self._keyframes(), [own[3] for own in self._frames]) if self._frames else None
