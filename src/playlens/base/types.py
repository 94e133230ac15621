"""Small types that the layers share."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Picture = NDArray[Any]  # uint8 RGB, (height, width, 3); OpenCV's stubs lose the dtype
PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]

SMALL_PIXELS = 320 * 180  # the one downscale that all frame-by-frame work shares
MEDIUM_PIXELS = 640 * 360
LARGE_PIXELS = 1280 * 720


class Region(NamedTuple):
    """A rectangle, as shares of the frame."""

    left: float
    top: float
    right: float
    bottom: float

    @staticmethod
    def around(mask: Array) -> "Region":
        """The box of a mask's true cells, of which there must be some."""
        (height, width), rows, columns = (
            mask.shape,
            *map(np.flatnonzero, (mask.any(1), mask.any(0))),
        )
        corners = columns[0], rows[0], columns[-1] + 1, rows[-1] + 1
        return Region(*np.divide(corners, (width, height) * 2).tolist())

    @property
    def area(self) -> float:
        return max(0, self.right - self.left) * max(0, self.bottom - self.top)

    def overlap(self, other: "Region") -> float:
        """The share of this one that lies in the other."""
        shared = Region(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))
        return shared.area / max(self.area, 1e-9)

    def around_both(self, other: "Region") -> "Region":
        return Region(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def within(self, outer: "Region") -> "Region":
        """This part of `outer`, as shares of what `outer` is a part of."""
        width, height = outer.right - outer.left, outer.bottom - outer.top
        return Region(
            outer.left + self.left * width,
            outer.top + self.top * height,
            outer.left + self.right * width,
            outer.top + self.bottom * height,
        )

    def relative_to(self, outer: "Region") -> "Region":
        """The reverse of `within`, cut to what lies inside `outer`."""
        corners = (np.reshape(self, (2, 2)) - outer[:2]) / np.subtract(outer[2:], outer[:2])
        return Region(*corners.clip(0, 1).ravel().tolist())

    def pixels(self, width: int, height: int, margin: int = 0) -> tuple[slice, slice]:
        """Rows and columns, with `margin` more each way; never empty."""
        left = min(round(self.left * width), width - 1)
        top = min(round(self.top * height), height - 1)
        right = max(round(self.right * width), left + 1)
        bottom = max(round(self.bottom * height), top + 1)
        rows = slice(max(0, top - margin), bottom + margin)
        return rows, slice(max(0, left - margin), right + margin)


WHOLE_FRAME = Region(0.0, 0.0, 1.0, 1.0)


class Span(NamedTuple):
    """A labelled stretch of a recording, in seconds."""

    start: float
    end: float
    label: str


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(p) for p in paths]


def unit(vectors: Array) -> Array:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12))


def squared_distances(points: Array, others: Array) -> Array:
    """Between rows, over any leading axes. Rounding may leave one a little under zero."""
    products = points @ np.swapaxes(-2 * others, -1, -2)
    products += (others**2).sum(axis=-1)[..., None, :]
    products += (points**2).sum(axis=-1)[..., None]
    return np.asarray(products)


def runs(flags: Array) -> list[tuple[int, int]]:
    """The start and the end (exclusive) of each run of true values."""
    edges = np.flatnonzero(np.diff(flags.astype(np.int8), prepend=0, append=0)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def merged_runs(flags: Array, gap: int) -> list[tuple[int, int]]:
    """As `runs`, with those that are at most `gap` apart joined."""
    merged: list[tuple[int, int]] = []
    for first, last in runs(flags):
        if merged and first - merged[-1][1] <= gap:
            first = merged.pop()[0]
        merged.append((first, last))
    return merged
