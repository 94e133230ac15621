"""A picture that stays, whether its frame is repeated or no frame comes."""

from collections import deque

import cv2

from playlens.anomalies.checks.check import Check, Sighting, View
from playlens.base.stillness import OVERLAY, Still

RECENT_STEPS = 8
CUT_SURPRISE, CUT_LEVELS = 2.5, 2  # a cut changes this many times as much as recent steps, and more


class Frozen(Check):
    kind = "frozen"
    limit = 10.0  # seconds; longer than a loading hitch or a glance at a menu
    shortest = 0.25
    reason = "picture stopped changing for {amount:.1f} s"
    overlay: float = 0

    def __init__(self) -> None:
        self._still: Still | None = None
        self._in_place = False
        self._steps: deque[float] = deque(maxlen=RECENT_STEPS)

    def see(self, view: View) -> Sighting:
        if not (self._still and self._still.goes_on(view.cells)):
            if self._still:
                step = cv2.norm(view.cells, self._still.cells, cv2.NORM_L1) / view.cells.size
                self._in_place = step < CUT_SURPRISE * max(self._steps, default=0) + CUT_LEVELS
                self._steps.append(step)
            self._still = Still(view.time, view.cells, self.overlay)
        return Sighting(self._still.start, in_place=self._in_place)


class Stalled(Frozen):
    """A hang under something that goes on by itself: a counter, a clock, a spinner, film grain."""

    shortest = 5.0  # any game rests for less, and good footage need not vouch for that
    reason = "picture stood still for {amount:.1f} s, but for grain or something small"
    overlay = OVERLAY
