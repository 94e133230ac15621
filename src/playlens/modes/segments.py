"""Margins at sampled moments to stretches of time that don't flicker."""

import itertools

import numpy as np
from scipy.ndimage import gaussian_filter1d

from playlens.base.types import Array, runs

STEP = 0.1  # seconds; nobody labels a boundary more finely
SMOOTHING = 0.7  # seconds, a Gaussian's deviation: a lone sample 2 s from the next still shows
SHORTEST = 1.0  # seconds, for a segment and for a gap in one; less is flicker to a reader
STRONGEST = 3.0  # log-odds; one very sure frame must not outvote its neighbours


def curves(positions: Array, margins: Array, cuts: Array, start: float, end: float) -> Array:
    """Smooth margins every STEP from `start`: (steps, modes). Nothing blurs across a cut.

    Args:
        positions: Rows of a time and a place among the samples, as `Sampler.positions` gives them.
        margins: (samples, modes).
        cuts: The times at which new shots begin.
    """
    grid = start + STEP * (np.arange(max(1, round((end - start) / STEP))) + 0.5)
    places = positions[np.maximum(np.searchsorted(positions[:, 0], grid) - 1, 0), 1]
    columns = margins.clip(-STRONGEST, STRONGEST).T
    lines = np.column_stack([np.interp(places, np.arange(len(own)), own) for own in columns])
    shots = [shot for shot in np.split(lines, np.searchsorted(grid, cuts)) if len(shot)]
    return np.concatenate(
        [gaussian_filter1d(shot, SMOOTHING / STEP, axis=0, mode="nearest") for shot in shots]
    )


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
