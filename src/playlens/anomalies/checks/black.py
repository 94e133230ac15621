"""A picture with nothing in it, or nothing but its HUD."""

import cv2
import numpy as np

from playlens.anomalies.checks.check import Check, Sighting, View
from playlens.base.stillness import largest_difference
from playlens.base.types import Array, Region

BLACK_LEVELS = 20  # limited-range black is 16 where it is read as full range
FLAT_LEVELS = 4  # a dark scene has shapes in it, and a black screen only a codec's noise
LIT_SHARE = 0.01  # of the cells; enough for a cursor, a spinner or a frame counter
MIDDLE = Region(0.15, 0.15, 0.85, 0.62)  # clear of a HUD, and above a weapon
HUD_SHARE, SIGHT_SHARE = 0.3, 0.015  # of the picture for a HUD, and of its middle for a crosshair


class Black(Check):
    kind = "black"
    limit = 5.0  # seconds; longer than a fade between scenes
    shortest = 0.0
    reason = "picture is black for {amount:.1f} s"

    def __init__(self) -> None:
        self._since: float | None = None

    def see(self, view: View) -> Sighting | None:
        lit = min(BLACK_LEVELS, int(view.grey.min()) + FLAT_LEVELS)
        if np.count_nonzero(view.grey > lit) > LIT_SHARE * view.grey.size:
            self._since = None
            return None
        self._since = view.time if self._since is None else self._since
        return Sighting(self._since)


class Blank(Check):
    """One colour where the world should be. Whatever crosses a plain backdrop soon ends it."""

    kind = "blank"
    limit = 5.0
    shortest = 1.0
    reason = "there is no world for {amount:.1f} s: one flat colour, under a HUD at most"

    def __init__(self) -> None:
        self._since = 0.0
        self._drawn: Array | None = None  # the cells that have shown anything

    def see(self, view: View) -> Sighting | None:
        middle = MIDDLE.pixels(*view.grey.shape[::-1])
        if not self._may_be_flat(view.grey[middle]):
            self._drawn = None
            return None
        colour = np.median(view.cells[middle], axis=(0, 1)).astype(np.uint8)
        drawn = largest_difference(view.cells, np.full_like(view.cells, colour)) > FLAT_LEVELS + 1
        if self._drawn is None:
            self._since, self._drawn = view.time, drawn
        self._drawn = self._drawn | drawn
        if self._drawn.mean() > HUD_SHARE or self._drawn[middle].mean() > SIGHT_SHARE:
            self._drawn = None
            return None
        return Sighting(self._since)

    @staticmethod
    def _may_be_flat(grey: Array) -> bool:
        """A quick test that spares nearly every frame of play the medians."""
        steps = cv2.absdiff(grey[1:], grey[:-1])
        return bool((steps > 2 * FLAT_LEVELS + 2).mean() <= 2 * SIGHT_SHARE)


class BlackWorld(Blank):
    kind = "black"
    reason = "the world is black for {amount:.1f} s, under its HUD"

    def see(self, view: View) -> Sighting | None:
        if np.count_nonzero(view.grey > BLACK_LEVELS) > HUD_SHARE * view.grey.size:
            self._drawn = None
            return None
        return super().see(view)
