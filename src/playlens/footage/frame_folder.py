"""A folder of numbered frames, read as if it were a video."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import av

from playlens.base.errors import PlaylensError, collecting
from playlens.base.types import Picture
from playlens.footage.discovery import IMAGE_SUFFIXES, files_in
from playlens.footage.filters import Converter, Timed
from playlens.footage.images import read_image, shrink
from playlens.footage.options import Shortcuts


class FrameFolder:
    """Offers what `Video` does."""

    seekable = True

    def __init__(self, path: Path, rate: float) -> None:
        self.rate = rate
        self.problems: list[str] = []
        self.reached = 0.0
        self._files = files_in(path, IMAGE_SUFFIXES)
        self._failures: list[str] = []
        self.header_seconds = len(self._files) / rate
        first = next(self.frames(0, Shortcuts()), None)
        if first is None:
            raise PlaylensError(next(iter(self._failures), f"{path}: holds no frames"))
        self.converter = Converter(first[1], pixel_aspect=1)

    def samples(self, count: int, pixels: int) -> Iterator[Picture]:
        for file in self._files[:: max(1, len(self._files) // count)]:
            with contextlib.suppress(PlaylensError):  # `frames` reports it
                yield shrink(read_image(file), pixels)

    def frames(self, start: float, shortcuts: Shortcuts) -> Iterator[Timed]:
        self._failures, self.problems = [], []
        for index in range(min(int(start * self.rate), len(self._files) - 1), len(self._files)):
            self.reached = (index + 1) / self.rate
            with collecting(self._failures):
                picture = read_image(self._files[index])
                yield index / self.rate, av.VideoFrame.from_ndarray(picture, format="rgb24")
            if self._failures:
                self.problems = [f"{len(self._failures)} frames were skipped ({self._failures[0]})"]
