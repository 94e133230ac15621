"""A toy replay that can be drawn at any moment, so that its captures differ as real ones do."""

from functools import cache

import cv2
import numpy as np

from playlens.detectors.baseline.store import FrameStore
from playlens.footage.frames import Frame

WIDTH, HEIGHT = 160, 90


@cache
def _world(level):
    rng = np.random.default_rng(level)
    layers = [
        cv2.resize(rng.normal(size=(400 // step, 3000 // step, 3)), (3000, 400), interpolation=2)
        for step in (40, 10)
    ]
    return (120 + 35 * layers[0] + 14 * layers[1]).clip(0, 255).astype(np.uint8)


def play(moment, level=0, still_camera=False):
    """The camera pans over a landscape with a ball in it, above a HUD."""
    x, y = (0, 0) if still_camera else (45 * moment, 150 + 60 * np.sin(0.6 * moment))
    shift = np.array([[1, 0, -x - 200], [0, 1, -y]], float)
    picture = cv2.warpAffine(_world(0 if still_camera else level), shift, (WIDTH, HEIGHT))
    turn = moment * (1.1 + 0.5 * level) + 2 * level
    centre = (
        round(16 * (80 + 60 * np.sin(turn))),
        round(16 * (40 + 25 * np.cos((1.7 - level) * turn))),
    )
    cv2.circle(picture, centre, 16 * 8, (250, 240, 200), -1, cv2.LINE_AA, 4)
    picture[78:] = 30
    cv2.putText(picture, "HP 100", (4, 88), cv2.FONT_HERSHEY_SIMPLEX, 0.35, (250,) * 3)
    return picture


def loading(moment, length):
    """With a spinner on the wall clock and a progress bar."""
    picture = np.full((HEIGHT, WIDTH, 3), (20, 20, 60), np.uint8)
    cv2.putText(picture, "LOADING", (35, 40), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (230,) * 3, 2)
    picture[71:74, 30 : 30 + round(100 * moment / length)] = 200
    spinner = round(145 + 5 * np.cos(5 * moment)), round(15 + 5 * np.sin(5 * moment))
    return cv2.circle(picture, spinner, 2, (255,) * 3, -1)


def stretch(start, end, rate=20, **scene):
    return [play(moment, **scene) for moment in np.arange(start, end - 1e-6, 1 / rate)]


def load(length, rate=20):
    return [loading(moment, length) for moment in np.arange(0, length - 1e-6, 1 / rate)]


def marked(pictures, start, end, rate=20, place=(100, 20), colour=(40, 200, 40)):
    """With a square of 0.2% of the picture painted over."""
    pictures = [picture.copy() for picture in pictures]
    for picture in pictures[round(start * rate) : round(end * rate)]:
        picture[place[1] : place[1] + 5, place[0] : place[0] + 6] = colour
    return pictures


def stored(pictures, rate=20, times=None):
    store = FrameStore()
    for index, picture in enumerate(pictures):
        time = index / rate if times is None else times[index]
        store.add(Frame(time, lambda _, own=picture: own), 1 / rate)
    return store
