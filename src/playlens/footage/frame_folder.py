"""A folder of numbered frames, read as if it were a video."""

import contextlib
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import av

from playlens.base.errors import PlaylensError, collecting
from playlens.base.types import Picture
from playlens.footage.filters import Converter, Timed
from playlens.footage.images import read_image, shrink
from playlens.footage.listing import IMAGE_SUFFIXES, files_in
from playlens.footage.options import LONGEST_RECORDING, Shortcuts
from playlens.footage.sequences import FrameSequence, find_sequences

SCREENSHOT_FRAMES = 10
NAMED_HOLES = 5  # more would not fit a line


def sequence_in(folder: Path) -> FrameSequence:
    sequences = find_sequences(files_in(folder, IMAGE_SUFFIXES))
    if not sequences:
        raise PlaylensError(f"{folder}: holds no frames; give the folder that holds them")
    if len(sequences) > 1:
        names = ", ".join(sorted(sequence.name for sequence in sequences[:8]))
        raise PlaylensError(
            f"{folder}: holds {len(sequences)} sequences of frames ({names}); "
            "move each into a folder of its own"
        )
    return sequences[0]


def is_screenshot(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.is_dir()


class FrameFolder:
    """Offers what `Video` does. A screenshot is shown for a second, which is enough to judge it."""

    seekable = True
    finalised = False  # nothing marks the last frame as the last

    def __init__(self, path: Path, rate: float) -> None:
        self.rate = rate
        self.problems: list[str] = []
        self.reached = 0.0
        if is_screenshot(path):
            self.rate = rate = SCREENSHOT_FRAMES
            self.finalised, sequence = (
                True,
                FrameSequence(path.name, [path] * SCREENSHOT_FRAMES, []),
            )
        else:
            sequence = sequence_in(path)
        self._files, self._holes = sequence.files, sequence.holes()
        self._times = [place / rate for place in sequence.places()]
        self._failures: list[str] = []
        self.header_seconds = self._times[-1] + 1 / rate
        if self.header_seconds > LONGEST_RECORDING:
            raise PlaylensError(
                f"{path}: {self._files[0].name} to {self._files[-1].name} would last over "
                f"{LONGEST_RECORDING // 3600} hours; check the frames' numbers and --fps"
            )
        first = next(self.frames(0, Shortcuts()), None)
        if first is None:
            raise PlaylensError(self._failures[0])
        self.converter = Converter(first[1], pixel_aspect=1)

    def samples(self, count: int, pixels: int) -> Iterator[Picture]:
        for file in dict.fromkeys(self._files[:: max(1, len(self._files) // count)]):
            with contextlib.suppress(PlaylensError):  # `frames` reports it
                yield shrink(read_image(file), pixels)

    def frames(self, start: float, shortcuts: Shortcuts) -> Iterator[Timed]:
        self._failures, self.problems = [], self._missing()
        first = max(0, bisect_right(self._times, start) - 1)
        read = lru_cache(maxsize=1)(read_image)
        for time, file in zip(self._times[first:], self._files[first:], strict=True):
            self.reached = time + 1 / self.rate
            with collecting(self._failures):
                yield time, av.VideoFrame.from_ndarray(read(file), format="rgb24")
            if self._failures:
                skipped = f"{len(self._failures)} frames were skipped ({self._failures[0]})"
                self.problems = [*self._missing(), skipped]

    def _missing(self) -> list[str]:
        more = ", and more" if self._holes[NAMED_HOLES:] else ""
        named = ", ".join(self._holes[:NAMED_HOLES])
        return [f"frames are missing (numbers {named}{more})"] if named else []
