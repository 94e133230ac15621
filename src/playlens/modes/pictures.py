"""Pictures as the modes know them, and how alike they are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from playlens.base.types import Array

SKETCH_SIZE = 4 * 448  # bytes
LAYOUT_SHARE = 0.7  # of the vectors' spread; the look comes first, and the layout parts its ties


@dataclass(frozen=True)
class Pictures:
    """The image model's vectors, (pictures, dimensions), and the layouts of the same pictures.

    Their sketches are only carried along, for a mode set to store.
    """

    vectors: Array
    layouts: Array
    sketches: Array | None = None

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: Array | list[int] | slice) -> "Pictures":
        sketches = None if self.sketches is None else self.sketches[rows]
        return Pictures(self.vectors[rows], self.layouts[rows], sketches)

    @staticmethod
    def joined(parts: Sequence["Pictures"]) -> "Pictures":
        return Pictures(
            np.concatenate([part.vectors for part in parts]),
            np.concatenate([part.layouts for part in parts]),
            np.concatenate([part.sketches for part in parts]),
        )

    def points(self) -> Array:
        """A space in which near pictures are alike, on the scale of these pictures' own variety."""
        return np.hstack([_scaled(self.vectors), LAYOUT_SHARE * _scaled(self.layouts)])


def distance_to(examples: Array, vectors: Array) -> Array:
    """Each vector's cosine distance from the nearest example."""
    return np.asarray(1 - (vectors @ examples.T).max(axis=1))


def _scaled(rows: Array) -> Array:
    centred = rows.astype(np.float32) - rows.mean(axis=0, dtype=np.float32)
    return np.asarray(centred / max(float(np.linalg.norm(centred, axis=1).mean()), 1e-6))
