"""The world as a player would see it. Scenes hold no genes, so no picture can show a type."""

import cv2
import numpy as np

from playlens.base.types import Array, Picture

FPS = 30  # one step a frame
CELL_PIXELS = 4
_SOIL, _GRASS = np.array([70, 50, 30]), np.array([40, 140, 50])
_GROUND = np.linspace(_SOIL, _GRASS, 256).astype(np.uint8)
_RABBIT, _WOLF = (245, 245, 245), (220, 30, 30)


def draw(scene: Array) -> Picture:
    cells = _GROUND[scene[..., 0]]
    cells[scene[..., 1] > 0] = _RABBIT
    cells[scene[..., 2] > 0] = _WOLF
    return cv2.resize(cells, None, fx=CELL_PIXELS, fy=CELL_PIXELS, interpolation=cv2.INTER_NEAREST)
