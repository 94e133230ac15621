"""Margins at sampled moments to stretches of time that don't flicker."""

import itertools

import numpy as np
from scipy.ndimage import gaussian_filter1d

from playlens.base.types import Array, runs

STEP = 0.1  # seconds
SMOOTHING = 0.7  # seconds, the deviation of a Gaussian
SHORTEST = 1.0  # seconds, for a segment and for a gap in one
STRONGEST = 3.0  # one very sure frame must not outvote its neighbours


def curves(
    times: Array, margins: Array, cuts: Array, start: float, end: float, interval: float = 1.0
) -> Array:
    """Smooth margins every STEP from `start`: (steps, modes). Nothing blurs across a cut.

    `cuts` is true for the samples that are the first frame of a new shot. Samples further
    apart than `interval` were skipping a calm scene, so the earlier one holds through the wait.
    """
    late = np.flatnonzero(np.diff(times) > 1.2 * interval) + 1
    margins, cuts = (
        np.insert(margins, late, margins[late - 1], axis=0),
        np.insert(cuts, late, False),
    )
    times = np.insert(times, late, times[late] - interval)
    grid = start + STEP * (np.arange(max(1, round((end - start) / STEP))) + 0.5)
    result = np.zeros((len(grid), margins.shape[1]))
    firsts = [0, *(np.flatnonzero(cuts[1:]) + 1), len(times)]
    edges = [0, *np.searchsorted(grid, times[firsts[1:-1]]), len(grid)]
    for shot, steps in zip(itertools.pairwise(firsts), itertools.pairwise(edges), strict=True):
        samples, inside = slice(*shot), slice(*steps)
        for mode, column in enumerate(margins[samples].clip(-STRONGEST, STRONGEST).T):
            line = np.interp(grid[inside], times[samples], column)
            result[inside, mode] = gaussian_filter1d(line, SMOOTHING / STEP, mode="nearest")
    return result


def segments(curve: Array, start: float, end: float) -> list[tuple[int, float, float, float]]:
    """The mode's index, the start, the end and a score from 0 to 1, in order of time."""
    shortest = min(round(SHORTEST / STEP), len(curve))
    holds = curve > 0
    # A blip takes on what was there before it, in every mode at once, so it leaves no hole.
    changes = [0, *(np.flatnonzero((holds[1:] != holds[:-1]).any(axis=1)) + 1), len(holds)]
    states = list(itertools.pairwise(changes))
    if lasting := [first for first, last in states if last - first >= shortest]:
        for first, last in states:
            if last - first < shortest:
                holds[first:last] = holds[max(first - 1, lasting[0])]
    found = []
    for mode, column in enumerate(holds.T):
        for first, last in runs(column):
            if last - first >= shortest:
                score = float(np.mean(probability(curve[first:last, mode])))
                finish = end if last == len(curve) else start + last * STEP
                found.append((mode, start + first * STEP, finish, score))
    return sorted(found, key=lambda segment: (segment[1], segment[0]))


def probability(margins: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-margins.clip(-30, 30))))
