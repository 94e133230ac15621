"""Finding the picture between constant black bars."""

from collections.abc import Iterable

import numpy as np

from playlens.base.types import WHOLE_FRAME, Array, Picture, Region

BLACK = 12  # the most that a bar's line averages, given compression noise
SMEAR = 4  # lines
THINNEST_BAR = 0.01
LIT_EDGE_SHARE = 0.3


def picture_area(samples: Iterable[Picture]) -> Region:
    """Stops asking for samples once every edge has been lit, which the first usually does."""
    brightest: Array | None = None
    for sample in samples:
        level = sample.max(axis=2)
        if brightest is not None and level.shape != brightest.shape:
            if abs(np.divide(*level.shape) / np.divide(*brightest.shape) - 1) > 0.02:
                return WHOLE_FRAME  # bars of one shape don't hold for another
            continue
        brightest = level if brightest is None else np.maximum(brightest, level)
        if min(brightest[[0, -1]].mean(), brightest[:, [0, -1]].mean()) > BLACK:
            return WHOLE_FRAME
    if brightest is None:
        return WHOLE_FRAME
    (top, bottom), (left, right) = _between_bars(brightest), _between_bars(brightest.T)
    return Region(left, top, right, bottom)


def _between_bars(brightest: Array) -> tuple[float, float]:
    lines = len(brightest)
    lit = np.flatnonzero((brightest.mean(axis=1) > BLACK) | (brightest.max(axis=1) > 6 * BLACK))
    if len(lit) < lines / 4:
        return 0, 1
    # Compression smears some of the picture's colour into the bars.
    levels = brightest.mean(axis=1)
    first, last = (
        int(edge[np.argmax(levels[edge] >= levels[edge].max() / 2)])
        for edge in (lit[:SMEAR], lit[::-1][:SMEAR])
    )
    before, after = first / lines, (lines - 1 - last) / lines
    # A dark sky is not a bar: bars come in equal pairs, and end at a straight lit edge.
    paired = min(before, after) >= THINNEST_BAR and abs(before - after) < 0.02
    edges = brightest[[min(first + 2, last), max(last - 2, first)]]
    straight = (edges > BLACK).mean(axis=1).min() > LIT_EDGE_SHARE
    return (before, 1 - after) if paired and straight else (0, 1)
