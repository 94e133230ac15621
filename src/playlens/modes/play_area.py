"""The part of the screen where the game is played, in games whose panels take much of the rest.

The image model takes a frame that is half inventory for a shop, whatever happens in the other half.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from playlens.base.types import Array, Picture, Region

COLUMNS, ROWS, CELL = 32, 18, 10  # cells, and their pixels a side
EDGE_LEVELS = 24  # of the Laplacian; a codec's noise stays under this
PERSISTENT = 0.55  # the share of the pictures in which a panel's edge is in its place
PANEL_EDGES = 0.04  # the share of a cell's pixels
PLAYER = np.s_[4:13, 8:19]  # cells where a figure or a crosshair stays put, and is no panel
SMALLEST, LARGEST = 0.2, 0.6  # shares of the screen; more needs no help, and less is a still
FEWEST_PICTURES = 8
MOVING_LEVELS = 3  # the mean difference between two pictures of the play area
SHOWN = 0.6  # the share of the panels' edges that a picture of play has


@dataclass(frozen=True)
class PlayArea:
    region: Region
    panels: Array  # their edges

    def of(self, picture: Picture) -> Picture:
        """The whole of a picture without the panels, such as a menu or a shop."""
        if _edges(_grey(picture))[self.panels].mean() < SHOWN:
            return picture
        return np.ascontiguousarray(picture[self.region.pixels(*picture.shape[1::-1])])


def find_play_area(pictures: Sequence[Picture]) -> PlayArea | None:
    """From pictures across a recording: the largest rectangle without edges that persist."""
    if len(pictures) < FEWEST_PICTURES:
        return None
    greys = np.array([_grey(picture) for picture in pictures])
    panels = np.mean([_edges(grey) for grey in greys], axis=0) > PERSISTENT
    taken = panels.reshape(ROWS, CELL, COLUMNS, CELL).mean(axis=(1, 3)) > PANEL_EDGES
    taken[PLAYER] = False
    region = _largest_free(taken)
    share = (region.right - region.left) * (region.bottom - region.top)
    inside = greys[:, *region.pixels(COLUMNS * CELL, ROWS * CELL)].astype(np.int16)
    moving = np.median(np.abs(np.diff(inside, axis=0)).mean(axis=(1, 2))) > MOVING_LEVELS
    return PlayArea(region, panels) if moving and SMALLEST < share < LARGEST else None


def _largest_free(taken: Array) -> Region:
    sums, rectangles = cv2.integral(taken.astype(np.uint8)), []
    for top, bottom in itertools.combinations(range(ROWS + 1), 2):
        before = sums[bottom] - sums[top]  # taken cells to the left of each column
        rights = np.searchsorted(before, before, "right") - 1
        left = int((rights - np.arange(COLUMNS + 1)).argmax())
        rectangles.append((left, top, int(rights[left]), bottom))
    best = max(rectangles, key=lambda own: (own[2] - own[0]) * (own[3] - own[1]))
    return Region(*np.divide(best, (COLUMNS, ROWS) * 2).tolist())


def _grey(picture: Picture) -> Array:
    small = cv2.resize(picture, (COLUMNS * CELL, ROWS * CELL), interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)


def _edges(grey: Array) -> Array:
    return np.asarray(cv2.Laplacian(grey, cv2.CV_16S) < -EDGE_LEVELS)
