"""Parts of a normal model's good views: where a fault is in any play, and what a night saw."""

import base64
import zlib
from collections.abc import Mapping
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from playlens.base.types import Array
from playlens.results.stored import Frozen

MOST_BYTES = 2**22


class Patches(Frozen):
    """In zlib and base64: the views' ids, four bytes each, and then a bit for each cell."""

    rows: int = Field(gt=0, le=256)
    columns: int = Field(gt=0, le=256)
    packed: str

    @staticmethod
    def of(masks: Mapping[int, Array], grid: tuple[int, int]) -> "Patches":
        ids = sorted(masks)
        bits = b"".join(np.packbits(masks[own]).tobytes() for own in ids)
        packed = zlib.compress(np.array(ids, "<u4").tobytes() + bits)
        return Patches(rows=grid[0], columns=grid[1], packed=base64.b64encode(packed).decode())

    @model_validator(mode="after")
    def _fits(self) -> Self:
        try:
            self.masks()
        except zlib.error as error:
            raise ValueError("its patches are damaged") from error
        return self

    def masks(self) -> dict[int, Array]:
        raw = zlib.decompressobj().decompress(base64.b64decode(self.packed), MOST_BYTES)
        cells = self.rows * self.columns
        count = len(raw) // (4 + (size := -(-cells // 8)))
        bits = np.frombuffer(raw[4 * count :], np.uint8).reshape(count, size)
        masks = np.unpackbits(bits, axis=1, count=cells).reshape(count, self.rows, self.columns)
        return dict(zip(np.frombuffer(raw, "<u4", count).tolist(), masks > 0, strict=True))


class Spot(Frozen):
    """A lasting fault.

    Attributes:
        wrong, right: The cells that most visits showed to be so. Of the rest, nothing is known.
        change: What became of them: a direction, as signed bytes in hexadecimal.
        places: The ids of the places from which it shows most.
    """

    wrong: Patches
    right: Patches
    change: str = Field(pattern="^([0-9a-f]{2})+$")
    places: tuple[int, ...]

    @property
    def direction(self) -> Array:
        return np.frombuffer(bytes.fromhex(self.change), np.int8) / 127


class Unvisited(Frozen):
    """A learned place, by a moment of the good footage that shows it."""

    source: str
    time: float


class Places(Frozen):
    """What a run saw of the places of its normal model.

    Attributes:
        compared: The share of its time that had a good view to compare with.
        witnessed: The share that also had another visit, without which no lasting fault is found.
        visited: The places' ids.
        unvisited: The most often seen in good footage first.
    """

    compared: float
    witnessed: float
    visited: list[int]
    unvisited: list[Unvisited]
    right: Patches

    def in_words(self) -> str:
        return (
            f"{self.compared:.0%} of the play had a good view to compare with, and "
            f"{self.witnessed:.0%} a second visit too; {len(self.unvisited)} of "
            f"{len(self.visited) + len(self.unvisited)} learned places were not visited"
        )
