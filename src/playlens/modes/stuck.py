"""Long stretches that keep returning to the same views."""

import numpy as np

from playlens.base.types import Array, runs
from playlens.modes.pictures import Pictures

# In `Pictures.points`, where two views picked at random lie 1.7 apart. In ordinary play of two
# games, a quarter of the views at most came this near to an earlier one.
SAME_VIEW = 0.9
MEMORY = 90.0  # seconds; coming back later is an errand, and not a loop
WINDOW = 30.0  # seconds; a shorter spell of backtracking is ordinary play
RETURNING = 0.6  # of a window's samples; in a loop some fall between the views seen before
FEWEST_MOVES = 4  # changes of view in a window; with fewer, the player is reading or away


def stuck_stretches(pictures: Pictures, rows: Array, times: Array) -> list[tuple[float, float]]:
    """Starts and ends. SampledFrame n shows picture `rows[n]`, at `times[n]`."""
    points = pictures.points()
    returned, moved = np.zeros((2, len(times)), bool)
    for now, oldest in enumerate(np.searchsorted(times, times - MEMORY)):
        same = np.linalg.norm(points[rows[oldest:now]] - points[rows[now]], axis=1) < SAME_VIEW
        if len(same):
            moved[now] = not same[-1]
            returned[now] = same.any() and not same[same.argmax() :].all()  # it was left between
    stuck = np.zeros(len(times), bool)
    for first, last in enumerate(np.searchsorted(times, times + WINDOW)):
        window = slice(first, last + 1)
        if last < len(times) and returned[first] and returned[last]:
            stuck[window] |= (
                returned[window].mean() >= RETURNING and moved[window].sum() >= FEWEST_MOVES
            )
    return [(float(times[first]), float(times[last - 1])) for first, last in runs(stuck)]
