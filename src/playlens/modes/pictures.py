"""Pictures as the modes know them, by vector and by layout, and how alike they are."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from playlens.base.types import Array, Picture

# Cosine distances between SigLIP vectors: other levels of a game lie within about 0.1 of its
# examples, and other games beyond 0.2.
SAME_GAME, OTHER_GAME = 0.12, 0.22
SAME_SCENE = 0.025, 0.06  # the range allowed for the examples' own spacing
SAME_PICTURE = 0.01, 0.025  # a second apart in a still scene, and in a moving one

SKETCH_SIZE = 4 * 448  # bytes
LAYOUT_SHARE = 0.7  # of the vectors' spread; the look comes first, and the layout parts its ties

# Stored mode sets hold layouts, so a change to any of these needs a new format.
GRID = 24, 18  # cells across and down: about one icon or one line of text each
CELL = 16  # pixels a side at which edges are measured; small print still has some
LEVELS = 15  # stored levels for each unit of a square root, so that 255 fits a byte
LINE, LINE_LEVELS = 17, 60  # pixels for which an edge must run straight; as `LEVELS`
SPOT_GRID, SPOT_DIMENSIONS, SPOT_LEVELS = (16, 10), 24, 9  # the trunk's cells
# A layout's parts end at these bytes. Mode sets of formats 1 and 2 hold only the first.
LAYOUT_SIZE = GRID[0] * GRID[1] * 3
WITH_LINES = LAYOUT_SIZE + GRID[0] * GRID[1] * 2
WITH_CELLS = WITH_LINES + SPOT_GRID[0] * SPOT_GRID[1] * SPOT_DIMENSIONS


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
        layouts = _scaled(self.layouts[:, :LAYOUT_SIZE])
        return np.hstack([_scaled(self.vectors), LAYOUT_SHARE * layouts])

    @property
    def lines(self) -> Array:
        return self.layouts[:, LAYOUT_SIZE:WITH_LINES]

    @property
    def cells(self) -> Array:
        """(pictures, cells, dimensions)."""
        signed = self.layouts[:, WITH_LINES:].view(np.int8).astype(np.float32)
        return signed.reshape(len(self), -1, SPOT_DIMENSIONS)


def distance_to(examples: Array, vectors: Array) -> Array:
    """Each vector's cosine distance from the nearest example."""
    return np.asarray(1 - (vectors @ examples.T).max(axis=1))


def _scaled(rows: Array) -> Array:
    centred = rows.astype(np.float32) - rows.mean(axis=0, dtype=np.float32)
    return np.asarray(centred / max(float(np.linalg.norm(centred, axis=1).mean()), 1e-6))


def layout_of(picture: Picture, trunk_cells: Array) -> Array:
    """Each cell's edges, brightness and redness (the colour of harm), then lines, then cells.

    The image model hardly sees where things are. A health bar or a list of enemies comes and goes
    in one place, whatever the level looks like, and in a taught game often says more than the rest.
    """
    size = GRID[0] * CELL, GRID[1] * CELL
    scaled = cv2.resize(picture, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    red, green, blue = cv2.split(scaled)
    grey = (red + green + blue) / 3
    edges = np.abs(cv2.Laplacian(grey, cv2.CV_32F))
    measures = np.dstack([edges, grey, np.maximum(red - np.maximum(green, blue), 0)])
    cells = cv2.resize(measures, GRID, interpolation=cv2.INTER_AREA)
    # The root makes a faint mark on a dark panel count.
    parts = LEVELS * np.sqrt(cells), LINE_LEVELS * np.sqrt(_lines(grey))
    deep = (SPOT_LEVELS * trunk_cells).round().clip(-127, 127)
    unsigned = (part.clip(0, 255).round().astype(np.uint8).ravel() for part in parts)
    return np.concatenate([*unsigned, deep.astype(np.int8).view(np.uint8).ravel()])


def _lines(grey: Array) -> Array:
    """Each cell's strongest straight edge, across and down. They are mostly panels'."""
    tones, lines = np.sqrt(grey + 4), []
    for axis, kernel in enumerate([np.ones((1, LINE)), np.ones((LINE, 1))]):
        step = np.diff(tones, axis=axis, append=np.take(tones, [-1], axis))
        lines.append(np.maximum(cv2.erode(step, kernel), cv2.erode(-step, kernel)).clip(0))
    return np.asarray(np.dstack(lines).reshape(GRID[1], CELL, GRID[0], CELL, 2).max(axis=(1, 3)))
