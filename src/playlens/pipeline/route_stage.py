"""The stage that outlines the player's view, for the map and for telling when one is stuck."""

import math
from collections.abc import Sequence

import numpy as np

from playlens.base.arrays import Arrays
from playlens.base.streams import Pacer
from playlens.base.types import SMALL_PIXELS, Array
from playlens.detectors.protocol import Stage
from playlens.footage.frames import Frame, Source
from playlens.modes.sampling import THUMBNAIL_RATE, Cuts
from playlens.perception.trunk import cells_of
from playlens.places.routes import DIMENSIONS, GRID, RATE, Route, outline_of


class RouteStage(Stage):
    name = "route"

    def start(self, source: Source) -> None:
        self._pacer, self._cuts, self._cut = Pacer(THUMBNAIL_RATE), Cuts(), False
        self._views: list[tuple[int, Array, bool]] = []

    def push(self, frame: Frame) -> None:
        if (frame.optional and self._views) or not self._pacer.admits(frame.time):
            return
        self._cut |= self._cuts.precede(picture := frame.picture(SMALL_PIXELS))
        step = math.floor(frame.time * RATE + 0.01)
        if not self._views or step > self._views[-1][0]:
            self._views.append((step, outline_of(cells_of(picture, GRID, DIMENSIONS)), self._cut))
            self._cut = False

    def finish(self) -> Arrays:
        columns = map(np.array, zip(*self._views, strict=True))
        return dict(zip(("steps", "outlines", "cuts"), columns, strict=True))

    def join(self, parts: Sequence[Arrays], _: Sequence[float], __: Sequence[float]) -> Arrays:
        return {name: np.concatenate([own[name] for own in parts]) for name in parts[0]}


def route_of(arrays: Arrays, end: float) -> Route:
    """From a `RouteStage`'s arrays. A held frame stands for all the views until the next."""
    taken = arrays["steps"]
    steps = np.arange(taken[0], max(taken[-1] + 1, math.floor(end * RATE)))
    rows = np.searchsorted(taken, steps, side="right") - 1
    return Route(
        steps / RATE, arrays["outlines"][rows], arrays["cuts"][rows] & (taken[rows] == steps)
    )
