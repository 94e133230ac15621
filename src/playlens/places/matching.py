"""Other visits to a frame's place, and which of their cells show what its own do."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from playlens.base.types import Array, squared_distances
from playlens.places.keyframes import DIMENSIONS, Keyframes

VISIT_SECONDS = 6  # frames of one run that are nearer than this belong to one visit
APART_SECONDS = 10  # from which a frame's own recording can show a second visit
LAPS = 1000  # a run's number is its recording's times this, and then its lap's
FRAMES = 2  # of a visit; a thing may be hidden, or between two cells, in one
REACH = 3, 6  # rows and columns by which the same thing may lie elsewhere in another view
CONTEXT = 2.5  # cells around one, which together decide where it went
ALIKE = 1.5  # two parts of an outline that are nearer than this are as good as equal
CHUNK = 128  # frames that are looked up at once


def distances(queries: Array, keyframes: Keyframes) -> Iterator[Array]:
    """From each outline to all the keyframes'. There are few enough for a matrix product."""
    for first in range(0, len(queries), CHUNK):
        squares = squared_distances(queries[first : first + CHUNK], keyframes.outlines)
        yield from np.sqrt(squares.clip(min=0))


def unlikenesses(queries: Array, keyframes: Keyframes) -> Iterator[Array]:
    """Like `distances`, for ranking. No one part decides, or a fault would hide its own place."""
    parts = keyframes.outlines.shape[1] // DIMENSIONS
    for first in range(0, len(queries), CHUNK):
        both = (
            np.split(own, parts, axis=1)
            for own in (queries[first : first + CHUNK], keyframes.outlines)
        )
        squares = (squared_distances(*pair) for pair in zip(*both, strict=True))
        yield from np.sum([np.log(parts * own + ALIKE**2) for own in squares], axis=0)


def visits(queries: Keyframes, among: Keyframes, count: int, others: bool = False) -> Array:
    """The likest visits' likest frames, (queries, count, FRAMES); -1 where there are no more.

    With `others`, the queries are among those keyframes, and their own runs don't count.
    """
    found = np.full((len(queries), count, FRAMES), -1)
    recordings = among.runs // LAPS
    for number, apart in enumerate(unlikenesses(queries.outlines, among)):
        if others:
            run, time = queries.runs[number], queries.times[number]
            soon = (recordings == run // LAPS) & (abs(among.times - time) < APART_SECONDS)
            apart[soon | (among.runs == run)] = np.inf
        for visit in found[number]:
            if np.isinf(apart[best := apart.argmin()]):
                break
            near = abs(among.times - among.times[best]) < VISIT_SECONDS
            same = np.flatnonzero(near & (recordings == recordings[best]) & np.isfinite(apart))
            likest = same[np.argsort(apart[same])[:FRAMES]]
            visit[: len(likest)], apart[same] = likest, np.inf
    return found


class Match(NamedTuple):
    """One frame against several. All but `misfit` are (frames, cells).

    Attributes:
        apart: The distance to the likest cell around its place; NaN where that is out of view.
        places: The cell that its surroundings lead to.
        misfit: Near 0 where the two views fit together, and near 1 where they fit as by chance.
    """

    apart: Array
    places: Array
    misfit: Array


class _Grid(NamedTuple):
    targets: Array  # (cells, shifts)
    inside: Array  # likewise
    around: Array  # (cells, 9)
    context: Array  # (nodes, cells): weights. Every other row and column has a node.
    nodes: Array  # of each cell


@cache
def _grid(rows: int, columns: int) -> _Grid:
    down, across = np.divmod(np.arange(rows * columns), columns)

    def shifted(reach: tuple[int, int]) -> tuple[Array, Array]:
        by = np.mgrid[-reach[0] : reach[0] + 1, -reach[1] : reach[1] + 1].reshape(2, 1, -1)
        to = down[:, None] + by[0], across[:, None] + by[1]
        within = to[0].clip(0, rows - 1), to[1].clip(0, columns - 1)
        return within[0] * columns + within[1], (to[0] == within[0]) & (to[1] == within[1])

    centres = np.mgrid[0:rows:2, 0:columns:2].reshape(2, -1, 1) + 0.5
    weights = np.exp(-((centres[0] - down) ** 2 + (centres[1] - across) ** 2) / (2 * CONTEXT**2))
    context = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    return _Grid(
        *shifted(REACH), shifted((1, 1))[0], context, down // 2 * -(-columns // 2) + across // 2
    )


def match(frame: Array, others: Array, grid: tuple[int, int]) -> Match:
    """A coarse, smooth flow by the cells' vectors: (cells, dimensions), and a stack of such."""
    layout, cells = _grid(*grid), np.arange(len(frame))
    squares = squared_distances(frame, others)
    flat = squares.reshape(len(others), -1)
    costs = np.sqrt(flat.take(cells[:, None] * len(cells) + layout.targets, axis=1).clip(min=1e-3))
    # A cell that fits nowhere, or everywhere, then has no say in where its neighbours went.
    costs = np.where(layout.inside, np.minimum(costs / costs.mean(axis=2, keepdims=True), 1), 1)
    support = layout.context @ costs
    shifts = support.argmin(axis=2)[:, layout.nodes]
    places = layout.targets[cells, shifts]
    near = np.take_along_axis(squares, layout.around[places], axis=2).min(axis=2)
    # An overlay stays put whatever the camera does.
    apart = np.sqrt(np.minimum(near, squares[:, cells, cells]).clip(min=0))
    seen = layout.inside[cells, shifts]
    return Match(np.where(seen, apart, np.nan), places, np.median(support.min(axis=2), axis=1))
