"""Brightness that swings up and down, fast, over much of the picture."""

from collections import deque

import numpy as np

from playlens.anomalies.checks.check import Check, Sighting, View

# WCAG's rule for flashes is more than three in a second, over a quarter of the view.
SWINGS_A_SECOND = 7
AREA = 0.25
SWING_LEVELS = 25  # a tenth of the range
OPPOSED = 0.1  # motion darkens about as many cells as it brightens, and a flash this share of that
LONGEST_PAUSE = 0.25  # seconds between two swings of one strobe


class Strobing(Check):
    kind = "strobing"
    limit = 1.5  # seconds; a burst of gunfire or lightning is over sooner
    shortest = 1.0
    reason = "brightness strobes for {amount:.1f} s"

    def __init__(self) -> None:
        self._extreme: View | None = None  # the brightest or darkest frame since the last swing
        self._rising: bool | None = None
        self._swings: deque[float] = deque(maxlen=SWINGS_A_SECOND)
        self._since = 0.0

    def see(self, view: View) -> Sighting | None:
        if self._swings and view.time - self._swings[-1] > LONGEST_PAUSE:
            self._swings.clear()
            self._extreme = self._rising = None
        self._extreme = self._extreme or view
        change = view.grey.astype(np.int16) - self._extreme.grey
        up, down = (np.count_nonzero(sign * change > SWING_LEVELS) for sign in (1, -1))
        swung = max(up, down) > AREA * change.size and min(up, down) < OPPOSED * max(up, down)
        if swung and (up > down) != self._rising:
            self._since = self._since if self._swings else view.time
            self._swings.append(view.time)
            self._extreme, self._rising = view, bool(up > down)
        elif self._rising is None or (change.sum() > 0) == self._rising:
            self._extreme = view
        fast = len(self._swings) == SWINGS_A_SECOND and self._swings[-1] - self._swings[0] <= 1
        return Sighting(self._since) if fast else None
