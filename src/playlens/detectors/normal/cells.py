"""Descriptors of a frame's cells, and nearest neighbours among them.

Stored models hold these descriptors, so they are fixed.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from playlens.base.types import Array, Picture
from playlens.detectors.normal.grid import CELL, cell_means

COLOUR_LEVELS = 32  # a channel; finer bins would tell encoders apart
COLOUR_STEP = 4  # pixels between colour samples, which gives a cell 16
_EDGE_KERNELS = [
    np.array(kernel, np.float32)
    for kernel in ([[-1, 1]], [[-1], [1]], [[-1, 0], [0, 1]], [[0, -1], [1, 0]])
]


def describe_cells(picture: Picture) -> Array:
    """(rows, columns, features), scaled so that 1 is a plain difference in any feature.

    That scaling is what the divisors below are for; what is added inside a log is a codec's noise.
    """
    colours = cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb)
    # The square root evens out contrast between dark and bright scenes.
    light = np.sqrt(colours[..., 0].astype(np.float32) + 4) * 16
    half_colours = cell_means(colours, 2)
    mean_colour = cell_means(half_colours, CELL // 2)
    variance = cell_means(half_colours**2, CELL // 2) - mean_colour**2
    half, quarter = cell_means(light, 2), cell_means(light, 4)
    rows, columns = mean_colour.shape[:2]
    blocks = (
        half.reshape(rows, CELL // 2, columns, -1).transpose(0, 2, 1, 3).reshape(rows, columns, -1)
    )
    blocks = np.sort(blocks)
    features = [
        *(blocks[..., rank] / 30 for rank in (1, 16, 32, 47, 62)),
        # Compressed, or a vivid wall seen from a new side would outweigh any texture.
        *(np.arcsinh((mean_colour[..., channel] - 128) / 10) for channel in (1, 2)),
        *(np.log(np.maximum(variance[..., channel], 0) + 4) / 1.8 for channel in (1, 2)),
    ]
    for image, cell in ((light, CELL), (half, CELL // 2), (quarter, CELL // 4)):
        edges = [np.abs(cv2.filter2D(image, -1, kernel)) for kernel in _EDGE_KERNELS]
        features += [np.log(cell_means(edge, cell) + 1) / 0.7 for edge in edges]
        if image is light:
            strength = edges[0] + edges[1]
            features += [cell_means(strength < 2) * 3, np.sqrt(cell_means(strength > 50)) * 4]
            # The strongest straight line each way: faults have them where the scene has none.
            across = cv2.resize(edges[1], (columns, rows * CELL), interpolation=cv2.INTER_AREA)
            down = cv2.resize(edges[0], (columns * CELL, rows), interpolation=cv2.INTER_AREA)
            lines = (
                across.reshape(rows, CELL, -1).max(axis=1),
                down.reshape(rows, -1, CELL).max(axis=2),
            )
            features += [np.log(line + 2) / 0.9 for line in lines]
    return np.stack(features, axis=-1)


def colour_samples(picture: Picture) -> Array:
    """Bins of a COLOUR_LEVELS³ histogram, for a grid of pixels."""
    levels = picture[::COLOUR_STEP, ::COLOUR_STEP].astype(np.uint16) // (256 // COLOUR_LEVELS)
    return (levels[..., 0] * COLOUR_LEVELS + levels[..., 1]) * COLOUR_LEVELS + levels[..., 2]


def _nearness(points: Array, others: Array) -> Iterator[Array]:
    """Squared distances less each point's own norm, for a chunk of the points at a time."""
    # Folding the norms into the product spares two passes over a large matrix. scikit-learn and
    # SciPy take two to four times as long, and this is a large part of the detector's time.
    weights = np.vstack([-2 * others.T, (others**2).sum(axis=1)])
    padded = np.column_stack([points, np.ones(len(points), np.float32)])
    return (chunk @ weights for chunk in np.array_split(padded, len(points) // 128 + 1))


def nearest_rows(points: Array, others: Array) -> Array:
    return np.concatenate([chunk.argmin(axis=1) for chunk in _nearness(points, others)])


def nearest_distances(points: Array, others: Array) -> Array:
    nearest = np.concatenate([chunk.min(axis=1) for chunk in _nearness(points, others)])
    return np.asarray(np.sqrt(np.maximum(nearest + (points**2).sum(axis=1), 0)))


def spread_out(points: Array, limit: int, radius: float = 0.0) -> list[int]:
    """Farthest-first choice of rows: rare looks are kept, and common ones once."""
    norms = (points**2).sum(axis=1)
    gaps = np.full(len(points), np.inf, np.float32)
    chosen = [0]
    while len(chosen) < limit:
        last = chosen[-1]
        np.minimum(gaps, norms - 2 * (points @ points[last]) + norms[last], out=gaps)
        gaps[last] = 0
        if gaps.max() <= radius**2:
            break
        chosen.append(int(gaps.argmax()))
    return chosen
