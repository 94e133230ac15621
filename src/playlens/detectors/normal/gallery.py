"""Good frames that a normal model keeps, to show beside a finding."""

from dataclasses import dataclass

import cv2
import numpy as np

from playlens.base.pictures import distances, thumbnail
from playlens.base.streams import Pacer, Reservoir
from playlens.base.types import Array, Picture

MAX_FRAMES = 240  # about 2 MB
JPEG_QUALITY = 75


@dataclass(frozen=True)
class Gallery:
    thumbnails: Array
    jpegs: Array  # bytes, end to end
    ends: Array

    def nearest(self, picture: Picture) -> bytes:
        """The good frame most like this one, as a JPEG."""
        index = distances(self.thumbnails, thumbnail(picture)).argmin()
        return np.split(self.jpegs, self.ends)[index].tobytes()

    def pictures(self) -> list[Picture]:
        jpegs = np.split(self.jpegs, self.ends)[:-1]
        return [np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB)) for jpeg in jpegs]

    def average(self, width: int, height: int) -> Picture:
        pictures = self.pictures()
        total = sum(cv2.resize(np.array(p, np.float32), (width, height)) for p in pictures)
        return np.asarray(total / len(pictures), np.uint8)


class GalleryBuilder:
    def __init__(self, seed: int, earlier: Gallery | None) -> None:
        self._reservoir = Reservoir(MAX_FRAMES, np.random.default_rng(seed))
        self._frames: dict[int, tuple[Array, Array]] = {}
        self.begin_recording()
        if earlier:
            for frame in zip(
                earlier.thumbnails, np.split(earlier.jpegs, earlier.ends), strict=False
            ):
                self._frames[self._reservoir.slot() or 0] = frame

    def begin_recording(self) -> None:
        self._pacer = Pacer(1)

    def push(self, time: float, picture: Picture) -> None:
        if self._pacer.admits(time) and (slot := self._reservoir.slot()) is not None:
            _, jpeg = cv2.imencode(
                ".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY]
            )
            self._frames[slot] = thumbnail(picture), jpeg.ravel()

    def finish(self) -> Gallery:
        thumbnails, jpegs = zip(*self._frames.values(), strict=True)
        return Gallery(
            np.stack(thumbnails), np.concatenate(jpegs), np.cumsum([len(j) for j in jpegs])
        )
