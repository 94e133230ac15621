"""The truth: which pixels a change alters, in every third frame."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from benchmarks.builds.plan import FPS

STRIDE = 3
MASK_RATE = FPS / STRIDE
# Of 255, in any channel. Compression alone makes smaller differences.
VISIBLE_DIFFERENCE = 8
NOTICEABLE_SHARE = 0.001

Extent = Literal["local", "scattered", "whole_picture"]


@dataclass(frozen=True)
class Mask:
    """`bits` has frames, rows and columns; the columns are packed, to fit a scene in memory."""

    bits: np.ndarray
    extent: Extent = "local"

    def frame(self, index: int) -> np.ndarray:
        return np.unpackbits(self.bits[index], axis=-1)

    def index_at(self, time: float) -> int:
        return min(round(time * MASK_RATE), len(self.bits) - 1)

    @cached_property
    def shares(self) -> np.ndarray:
        """Of the picture, in each frame."""
        return np.array([self.frame(index).mean() for index in range(len(self.bits))])

    @property
    def noticeable(self) -> bool:
        """Whether it covers 0.1% of the picture for a second in all."""
        return bool((self.shares >= NOTICEABLE_SHARE).sum() >= MASK_RATE)


def differences(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """As the bits of a `Mask`."""
    frames = []
    for one, other in zip(before, after, strict=True):
        differs = np.maximum(one, other) - np.minimum(one, other) > VISIBLE_DIFFERENCE
        frames.append(np.packbits(differs[..., 0] | differs[..., 1] | differs[..., 2], axis=-1))
    return np.stack(frames)


def save_mask(path: Path, bits: np.ndarray) -> None:
    unfinished = path.with_suffix(".part")
    with unfinished.open("wb") as file:
        np.savez_compressed(file, bits=bits)
    unfinished.replace(path)


def load_mask(path: Path, extent: Extent) -> Mask:
    with np.load(path) as stored:
        return Mask(stored["bits"], extent)
