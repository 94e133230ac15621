"""The magenta that engines draw in place of a missing texture or shader."""

import cv2
import numpy as np

from playlens.anomalies.checks.check import Check, Sighting, View
from playlens.base.types import Array, Region

# In OpenCV's HSV, whose hue is half the angle: within 8 degrees of magenta, nearly without green,
# and as dark as lighting can leave it. Artists' pinks and purples are paler, or of another hue.
DULLEST, PUREST = np.array([146, 205, 70]), np.array([154, 255, 255])
NEARLY = np.array([138, 120, 70]), np.array([162, 255, 255])
DARK = 70  # levels, as of a chequerboard's other squares
LEAST_SHARE = 0.001  # of the picture; sparks and icons are smaller
GLOW = 0.4  # the share of its surroundings from which a patch is only the core of a gradient


class Magenta(Check):
    kind = "missing_texture"
    limit = 0.5  # per cent of the picture
    shortest = 0.3  # seconds; a flash or a shot is gone sooner
    reason = "placeholder magenta covers {amount:.1f}% of the picture: a missing texture or shader"

    def __init__(self) -> None:
        self._since: float | None = None

    def see(self, view: View) -> Sighting | None:
        hsv = cv2.cvtColor(view.picture[::2, ::2], cv2.COLOR_RGB2HSV)
        magenta = cv2.inRange(hsv, DULLEST, PUREST)
        if cv2.countNonZero(magenta) >= LEAST_SHARE * magenta.size:
            magenta = _surfaces(magenta, hsv)
        if (share := cv2.countNonZero(magenta) / magenta.size) < LEAST_SHARE:
            self._since = None
            return None
        self._since = view.time if self._since is None else self._since
        left, top, across, down = cv2.boundingRect(magenta)
        height, width = magenta.shape
        region = Region(left / width, top / height, (left + across) / width, (top + down) / height)
        return Sighting(self._since, 100 * share, region)


def _surfaces(magenta: Array, hsv: Array) -> Array:
    """Without art's magenta: lettering and bars are thin, and a glow fades into its neighbours."""
    small, large = np.ones((3, 3), np.uint8), np.ones((7, 7), np.uint8)
    nearly = cv2.inRange(hsv, *NEARLY)
    squares = np.logical_or(nearly, hsv[..., 2] < DARK)
    chequered = np.logical_and(cv2.morphologyEx(magenta, cv2.MORPH_CLOSE, small), squares)
    solid = cv2.dilate(cv2.morphologyEx(chequered.astype(np.uint8), cv2.MORPH_OPEN, small), small)
    count, patches = cv2.connectedComponents(solid)
    around = np.where(solid, 0, cv2.dilate(patches.astype(np.uint16), large)).ravel()
    fading, all_around = (np.bincount(around, own, count) for own in (nearly.ravel() > 0, None))
    return np.asarray(
        magenta * solid * (fading <= GLOW * all_around)[patches.astype(int)], np.uint8
    )
