"""Where players went: their views as the places of a map, and the stretches that lead nowhere."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from playlens.base.types import Array, runs, unit

RATE = 2  # views a second
GRID, DIMENSIONS = (6, 4), 48  # the trunk's cells, across and down; finer ones place no better

# Distances between outlines, where two views of one level lie about 6 apart.
STILL = 1.0  # a cursor or a counter moves a view by less
SCREEN = 0.5  # the most that a menu's typical part moves, whatever its tooltips do
JUMP = 1.3  # times the usual step, which a screen that opens exceeds
MOSTLY = 0.7  # a share of the time

COMPONENTS, FITTED = 96, 4000  # of the outlines; the views that they are fitted on
CONTEXT = 2  # views on each side. One wall is like another, but seldom for two seconds.
LEAST_COSINE = 0.5
MATCHES, VIEWS_A_MATCH = (8, 64), 100  # a view's matches grow with the footage, as its visits do
# Seconds of travel: a place's radius, and what the weakest match counts as.
REACH, WEAKEST = 2.0, 1.1
SHORTEST, LONGEST_LAPSE = 2, 4  # views: of a visit, and of a glance away within one
CHUNK = 256  # views whose surroundings are found at once

# A view is a return if it is this much nearer to one of 3 to 20 s ago than the last 2 s have led.
# In empty space all views are equally alike, so that flight is no return.
RETURN, RECENT, EARLIER = 0.7, range(1, 2 * RATE + 1), range(3 * RATE, 20 * RATE + 1)
MOVING = 1.5
WINDOW = 30 * RATE  # a shorter spell of backtracking is ordinary play


def outline_of(cells: Array) -> Array:
    """Each row of cells as a left and a right half, so that a small turn changes little."""
    halves = cells.reshape(GRID[1], 2, -1, DIMENSIONS).mean(axis=2)
    return np.asarray(halves.ravel() / np.sqrt(2 * GRID[1]), np.float16)


class Route(NamedTuple):
    """A recording's views, `RATE` a second, and whether a cut came before each."""

    times: Array
    outlines: Array
    cuts: Array

    def apart(self, lag: int) -> Array:
        """Each view's distance from the one `lag` before it; infinite where there is none."""
        steps = np.subtract(self.outlines[lag:], self.outlines[:-lag], dtype=np.float32)
        return np.r_[np.full(min(lag, len(self.times)), np.inf), np.linalg.norm(steps, axis=1)]


def stuck_stretches(route: Route) -> list[tuple[float, float]]:
    travelled = np.max([route.apart(lag) for lag in RECENT], axis=0)
    nearest = np.min([route.apart(lag) for lag in EARLIER], axis=0)
    returns = (travelled > MOVING) & (nearest < RETURN * travelled)
    stuck = np.zeros(len(returns), bool)
    for first in np.flatnonzero(returns[: max(0, len(returns) - WINDOW)]):
        window = slice(first, first + WINDOW + 1)
        stuck[window] |= returns[first + WINDOW] and returns[window].mean() >= MOSTLY
    return [(float(route.times[first]), float(route.times[end - 1])) for first, end in runs(stuck)]


def menus(route: Route, modeless: Array) -> Array:
    """Whether each view is a screen, and no place: one that comes at once and stays still.

    Where most of the play has a mode, so is a still view without one, or a whole shot without.
    """
    parts = route.outlines.reshape(len(modeless), -1, DIMENSIONS)
    moves = np.linalg.norm(np.subtract(parts[1:], parts[:-1], dtype=np.float32), axis=2)
    still = np.r_[False, np.median(moves, axis=1) * np.sqrt(parts.shape[1]) < SCREEN]
    steps, found = route.apart(1), np.zeros(len(modeless), bool)
    usual = np.median(moving) if len(moving := steps[1:][~still[1:]]) else STILL
    jumps = np.flatnonzero(np.r_[route.cuts | (steps > JUMP * usual), True])
    for first, end in itertools.pairwise(jumps):
        found[first:end] = still[first:end].sum() > MOSTLY * (end - first - 1)
    if found.mean() > MOSTLY:  # the camera is fixed, and cuts from room to room
        found[:] = False
    if modeless.mean() < MOSTLY:
        found |= modeless & ((steps < STILL) | np.r_[steps[1:] < STILL, False])
        for first, end in itertools.pairwise(jumps):
            found[first:end] |= modeless[first:end].mean() > MOSTLY
    return found


def places_of(outlines: Array, shots: Array) -> Array:
    """For each view, the one that stands for its place. `shots` number the unbroken stretches.

    Views are joined in time and by their likeness, and a place is all within `REACH` of one view.
    So it has what a player sees on turning round, though those views look nothing alike.
    """
    graph = _graph(outlines, shots)
    around = sparse.vstack(
        [
            sparse.csr_array(np.isfinite(dijkstra(graph, indices=rows, limit=REACH)))
            for rows in np.split(np.arange(len(shots)), range(CHUNK, len(shots), CHUNK))
        ],
        "csr",
    )
    leaders, free = [], np.ones(len(shots), bool)
    for view in np.argsort(-np.diff(around.indptr), kind="stable"):
        near = around.indices[around.indptr[view] : around.indptr[view + 1]]
        if free[view] and free[near].mean() >= 0.5:
            leaders.append(view)
            free[near] = False
    return np.asarray(dijkstra(graph, indices=leaders, min_only=True, return_predecessors=True)[2])


def _graph(outlines: Array, shots: Array) -> Any:
    from sklearn.neighbors import NearestNeighbors

    views, count = _whitened(outlines), len(shots)
    steps = np.linalg.norm(np.diff(outlines.astype(np.float32), axis=0), axis=1)
    joined = np.flatnonzero(np.diff(shots) == 0)
    moving = steps[joined][steps[joined] >= STILL]
    # Standing still takes no one anywhere.
    seconds = np.minimum(1, steps / np.median(moving if len(moving) else STILL)) / RATE
    in_time = sparse.csr_array((seconds[joined] + 1e-3, (joined, joined + 1)), (count, count))
    parts = np.split(views, np.flatnonzero(np.diff(shots)) + 1)
    passages = unit(np.vstack([ndimage.uniform_filter1d(own, 2 * CONTEXT + 1, 0) for own in parts]))
    most = int(np.clip(count // VIEWS_A_MATCH, *MATCHES)) + 2 * CONTEXT + 1
    search = NearestNeighbors(n_neighbors=min(most, count), algorithm="brute").fit(passages)
    apart, others = search.kneighbors(passages)
    own = np.broadcast_to(np.arange(count)[:, None], others.shape)
    apart /= np.sqrt(2 - 2 * LEAST_COSINE)
    kept = (apart < 1) & ((shots[own] != shots[others]) | (abs(own - others) > 3 * RATE))
    alike = sparse.csr_array(
        (WEAKEST * apart[kept] + 1e-3, (own[kept], others[kept])), in_time.shape
    )
    return alike.multiply(alike.T > 0) + in_time + in_time.T


def _whitened(outlines: Array) -> Array:
    """Halfway, so that no one trait of the scenery, such as its light, decides."""
    sample = outlines[:: 1 + len(outlines) // FITTED].astype(np.float32)
    _, spreads, axes = np.linalg.svd(sample - (mean := sample.mean(axis=0)), full_matrices=False)
    axes = axes[:COMPONENTS].T / np.sqrt(spreads[:COMPONENTS] + 1e-3)
    return unit((outlines - mean) @ axes)


def visits(places: Array) -> Iterator[tuple[int, int]]:
    """The first view and the end of each. A place under 0 is none."""
    first = end = 0
    edges = np.flatnonzero(np.diff(places, prepend=-2, append=-2)).tolist()
    for start, stop in itertools.pairwise(edges):
        if places[start] < 0 or stop - start < SHORTEST:
            continue
        lapse = places[end:start]
        if not end or places[start] != places[first] or len(lapse) > LONGEST_LAPSE or -1 in lapse:
            if end:
                yield first, end
            first = start
        end = stop
    if end:
        yield first, end
