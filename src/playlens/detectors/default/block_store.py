"""Features of the training footage, on disk: it is decoded once, and memory stays bounded."""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import safetensors.numpy

from playlens.base.errors import PlaylensError, first_line
from playlens.base.streams import Reservoir
from playlens.base.types import Array
from playlens.detectors.default.features import Features

MAX_BLOCKS = 720  # an hour, or up to 2 GB; of longer footage, an even sample


@dataclass(frozen=True, order=True)
class Block:
    recording: int
    start: float  # seconds
    length: int  # ticks
    slot: int


class BlockStore:
    def __init__(self, rng: np.random.Generator) -> None:
        # With no name, SQLite uses a temporary file that goes with the process, however that ends.
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE blocks (slot INTEGER PRIMARY KEY, arrays BLOB)")
        self._reservoir = Reservoir(MAX_BLOCKS, rng)
        self._blocks: dict[int, Block] = {}

    def add(self, recording: int, start: float, ticks: Features, faulty: Array) -> None:
        if (slot := self._reservoir.slot()) is None:
            return
        arrays = {**vars(ticks), "faulty": faulty}
        packed = safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in arrays.items()})
        try:
            with self._database:
                self._database.execute("REPLACE INTO blocks VALUES (?, ?)", (slot, packed))
        except sqlite3.OperationalError as error:
            raise PlaylensError(
                f"temporary files can't be written ({first_line(error)}); free 2 GB for them"
            ) from error
        self._blocks[slot] = Block(recording, start, len(ticks), slot)

    def load(self, block: Block) -> tuple[Features, Array]:
        """The ticks, and the features of the surrogate faults that were made from them."""
        [[packed]] = self._database.execute("SELECT arrays FROM blocks WHERE slot=?", [block.slot])
        arrays = safetensors.numpy.load(packed)
        faulty = arrays.pop("faulty")
        return Features(**arrays), faulty

    def features(self, blocks: Sequence[Block]) -> Iterator[Features]:
        return (self.load(block)[0] for block in blocks)

    def folds(self, count: int) -> list[list[Block]]:
        """Whole recordings where there are enough, and consecutive stretches otherwise."""
        blocks = sorted(self._blocks.values())
        count = min(count, len(blocks))
        by_block = np.arange(len(blocks)) * count // len(blocks)
        recordings = np.array([block.recording for block in blocks])
        by_recording = np.array([int(np.median(by_block[recordings == own])) for own in recordings])
        chosen = by_recording if len(set(by_recording)) == count else by_block
        return [
            [blocks[index] for index in np.flatnonzero(chosen == fold)] for fold in range(count)
        ]

    def close(self) -> None:
        self._database.close()
