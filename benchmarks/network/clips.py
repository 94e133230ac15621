"""A recorded clip at the detector's size, with its truth."""

from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from benchmarks.engines.truth import CHANGED, read_events
from playlens.base.types import SMALL_PIXELS, Array
from playlens.detectors.normal.grid import cell_means, resized, working_size
from playlens.footage.options import ReadOptions
from playlens.footage.reader import Reader

GOOD = -1  # in place of a kind's number


class Clip:
    def __init__(self, path: Path) -> None:
        reader = Reader(path, ReadOptions(crop=(0, 0, 1, 1)))
        pictures = [frame.picture(SMALL_PIXELS) for frame in reader.frames("Reading")]
        self.size, self.rate, self._path = working_size(pictures[0]), reader.rate, path
        self.pictures = [resized(picture, self.size) for picture in pictures]

    @cached_property
    def faults(self) -> list[tuple[str, int, int]]:
        """Each one's kind, its first frame, and the frame after its last."""
        events = read_events(self._path.with_suffix(".csv"))
        return [(e.kind, round(e.start * self.rate), round(e.end * self.rate)) for e in events]

    @cached_property
    def _differences(self) -> Array:
        return np.load(self._path.with_suffix(".npz"))["difference"]

    def touched(self, frame: int) -> Array:
        """Every pixel that the fault may have changed at all."""
        near = cv2.dilate(self._differences[frame], np.ones((3, 3), np.uint8))
        return cv2.resize(near, self.size) > 1

    def mask(self, frame: int, lately: int = 0) -> Array:
        """The share of each cell that is faulty in a frame, or in any of some before it."""
        changed = (self._differences[frame - lately : frame + 1] >= CHANGED).any(axis=0)
        return cell_means(cv2.resize(changed.astype(np.float32), self.size))
