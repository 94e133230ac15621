"""Alarms that a reviewer dismissed."""

from dataclasses import dataclass

import numpy as np

from playlens.base.pictures import THUMBNAIL_VALUES, alike, thumbnail
from playlens.base.types import Array, Picture


@dataclass(frozen=True)
class Dismissals:
    """Where the picture looks like a dismissed alarm, each signal may go as high as it did then.

    So dismissing a pause screen doesn't excuse a freeze in mid-fight.
    """

    thumbnails: Array
    owners: Array  # for each thumbnail, a row of `allowed`
    allowed: Array  # (alarms, signals), in thresholds

    @staticmethod
    def none(signals: int) -> "Dismissals":
        empty = np.zeros((0, THUMBNAIL_VALUES), np.uint8)
        return Dismissals(empty, np.zeros(0, np.int64), np.zeros((0, signals), np.float32))

    def plus(self, thumbnails: Array, allowed: Array) -> "Dismissals":
        return Dismissals(
            np.concatenate([self.thumbnails, thumbnails]),
            np.concatenate([self.owners, np.full(len(thumbnails), len(self.allowed))]),
            np.concatenate([self.allowed, allowed[None]], dtype=np.float32),
        )

    def matches(self, picture: Picture) -> list[int]:
        if not len(self.owners):
            return []
        return list(np.unique(self.owners[alike(self.thumbnails, thumbnail(picture))]).tolist())
