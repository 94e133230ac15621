"""Whether a picture stands still. Checks, replays and sampling all ask here."""

import cv2
import numpy as np

from playlens.base.types import Array, Picture

GRID = 80, 45  # cells, whose means are free of a codec's noise
SAME_LEVELS = 12  # the most that a key frame at a low bitrate moves a cell of a still picture
OVERLAY = 0.05  # a share; a turn-based game changes more than this within ten seconds of play
POINTER = 12  # cells; a mouse pointer crosses a hung game without bringing it to life
GRAIN_ROOM, MOST_GRAIN = 4, 4  # times the median difference, and the levels up to which it is grain


def cells_of(picture: Picture) -> Array:
    # Halving is several times faster than averaging areas at any other ratio.
    doubled = cv2.resize(picture, (2 * GRID[0], 2 * GRID[1]))
    return cv2.resize(doubled, GRID, interpolation=cv2.INTER_AREA)


def are_same(one: Array, other: Array, levels: int = SAME_LEVELS) -> bool:
    """Whether two small pictures differ by no more than an encoder makes them."""
    return cv2.norm(one, other, cv2.NORM_INF) <= levels


def largest_difference(one: Array, other: Array) -> Array:
    red, green, blue = cv2.split(cv2.absdiff(one, other))
    return np.asarray(cv2.max(cv2.max(red, green), blue))


def _median(levels: Array) -> int:
    return int(np.partition(levels, levels.size // 2, axis=None)[levels.size // 2])


class Still:
    """A stretch in which the picture stays as its first frame was, so that a slow drift ends it.

    Args:
        overlay: The share of the picture that may go on changing, as a counter or a spinner
            does. With any, film grain and a pointer don't count as change either.
    """

    def __init__(self, start: float, cells: Array, overlay: float = 0) -> None:
        self.start, self.cells, self._overlay = start, cells, overlay
        self.changed = np.zeros(cells.shape[:2], bool)  # the cells that have, at any time
        self._animated = self.changed.copy()  # less a pointer's

    def goes_on(self, cells: Array) -> bool:
        """Take the next frame. Once it says no, the stretch is over."""
        if not self._overlay:
            return are_same(cells, self.cells)
        difference = largest_difference(cells, self.cells)
        if _median(difference) >= MOST_GRAIN:  # coarse grain takes larger cells to average out
            difference = largest_difference(*(cv2.blur(own, (3, 3)) for own in (cells, self.cells)))
        grain = min(_median(difference), MOST_GRAIN)
        changed = difference > SAME_LEVELS + GRAIN_ROOM * grain
        animated = self._animated | changed
        if (count := np.count_nonzero(animated)) > self._overlay * animated.size:
            return False
        if count > np.count_nonzero(self._animated) + POINTER:
            self._animated = animated
        self.changed |= changed
        return True
