"""A box that comes at once, and stays put while the game goes on around it."""

import math

import cv2
import numpy as np

from playlens.anomalies.checks.check import Check, Sighting, View
from playlens.base.stillness import SAME_LEVELS, largest_difference
from playlens.base.streams import Pacer
from playlens.base.types import Array, Region

LOOKS_A_SECOND = 5
LEAST_SHARE, SOLID, MOVING = 0.03, 0.75, 0.15  # of the picture; of its box; of the picture


class Dialog(Check):
    """Games have their own, so it only names what a normal model finds."""

    kind = "dialog"
    limit = math.inf
    shortest = 1.0
    reason = "a dialog or window covers the game for {amount:.1f} s"

    def __init__(self) -> None:
        self._pacer = Pacer(LOOKS_A_SECOND)
        self._cells: Array = np.zeros(0, np.uint8)  # as each was when it last changed
        self._since: Array = np.zeros(0)
        self._seen: Sighting | None = None

    def see(self, view: View) -> Sighting | None:
        if not self._pacer.admits(view.time):
            return self._seen
        if not self._cells.size:
            self._cells, self._since = view.cells.copy(), np.full(view.grey.shape, np.nan)
        changed = largest_difference(view.cells, self._cells) > SAME_LEVELS
        self._cells[changed], self._since[changed] = view.cells[changed], view.time
        times, counts = np.unique(
            self._since[self._since < view.time - self.shortest], return_counts=True
        )
        self._seen = None
        if counts.max(initial=0) > LEAST_SHARE * changed.size:
            came = float(times[counts.argmax()])
            boxes = cv2.connectedComponentsWithStats((self._since == came).astype(np.uint8))[2][1:]
            left, top, width, height, cells = boxes[boxes[:, -1].argmax()].tolist()
            solid = cells > max(LEAST_SHARE * changed.size, SOLID * width * height)
            if solid and (self._since > came).mean() > MOVING:
                corners = np.divide(
                    [left, top, left + width, top + height], changed.shape[::-1] * 2
                )
                self._seen = Sighting(came, region=Region(*corners.tolist()))
        return self._seen
