"""A small network that tells a game's own cells from cells with a made-up fault."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import uniform_filter

from playlens.base.types import Array, Picture
from playlens.detectors.default.cells import describe_cells
from playlens.detectors.default.surrogates import corrupt
from playlens.detectors.grid import cell_means
from playlens.detectors.signals.flow import Flow

HIDDEN = (128, 64)  # units; small, since four critics see every cell of every tick
EPOCHS = 12  # passes; they take most of the time that `learn` spends after reading
BATCH = 512  # cells
CHUNK = 16 * BATCH  # cells that are held as floats at once
CELLS_A_SURROGATE = 24  # so that a fault of the whole frame doesn't outweigh small ones
DAMAGED_SHARE = 0.3  # of a cell's pixels; with fewer, its descriptor hardly differs


def cell_features(cells: Array, maps: Array) -> Array:
    """Each cell with its neighbours, frame and place: (ticks, rows, columns, features)."""
    own = np.concatenate(
        [cells, np.nan_to_num(maps).transpose(0, 2, 3, 1)], axis=3, dtype=np.float32
    )
    around = uniform_filter(own, (1, 3, 3, 1), mode="nearest")
    frame = np.broadcast_to(own.mean(axis=(1, 2), keepdims=True), own.shape)
    place = np.dstack(np.meshgrid(*(np.linspace(-2, 2, n) for n in own.shape[2:0:-1])))
    place = np.broadcast_to(place, (*own.shape[:3], 2))
    return np.concatenate([own, own - around, frame, place], axis=3, dtype=np.float32)


def surrogate_rows(pictures: Sequence[Picture], flow: Flow, rng: np.random.Generator) -> Array:
    """Features of some damaged cells, from consecutive frames of good footage."""
    spoiled, damaged = corrupt(pictures, rng)
    maps, _ = flow.measure(*(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in spoiled))
    rows = cell_features(describe_cells(spoiled[1])[None], maps[None])[0]
    rows = rows[cell_means(damaged) > DAMAGED_SHARE]
    return np.asarray(rng.permutation(rows)[:CELLS_A_SURROGATE], np.float16)


def _chunks(parts: Sequence[Array], rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
    """All rows at random, each with its part's number. One copy of them all would double memory."""
    starts = np.cumsum([0, *map(len, parts)])
    for picks in np.split(rng.permutation(starts[-1]), range(CHUNK, starts[-1] - BATCH, CHUNK)):
        owners = np.searchsorted(starts, picks := np.sort(picks), "right") - 1
        rows = [part[picks[owners == number] - starts[number]] for number, part in enumerate(parts)]
        yield np.concatenate(rows, dtype=np.float32), owners


@dataclass(frozen=True)
class Critic:
    """`layers` are the weights of a ReLU network, each with its biases as a last row."""

    layers: list[Array]

    @staticmethod
    def train(
        good: Sequence[Array], faulty: Sequence[Array], seed: int, epochs: int = EPOCHS
    ) -> "Critic":
        from sklearn.neural_network import MLPClassifier

        parts, rng = [*good, *faulty], np.random.default_rng(seed)
        count = sum(map(len, parts))
        mean = sum(part.sum(axis=0, dtype=float) for part in parts) / count
        square = sum(np.einsum("ij,ij->j", part, part, dtype=float) for part in parts) / count
        mean, scale = np.array([mean, np.sqrt(np.maximum(square - mean**2, 0)) + 0.05], np.float32)
        model = MLPClassifier(
            HIDDEN, alpha=0.05, batch_size=min(BATCH, count), learning_rate_init=0.002,
            random_state=seed,
        )  # fmt: skip
        for _ in range(epochs):
            for rows, owners in _chunks(parts, rng):
                model.partial_fit((rows - mean) / scale, owners >= len(good), classes=[0, 1])
        weights, biases = model.coefs_, model.intercepts_
        weights[0] = weights[0] / scale[:, None]
        biases[0] = biases[0] - mean @ weights[0]
        return Critic([np.vstack(layer) for layer in zip(weights, biases, strict=True)])

    def log_odds(self, features: Array) -> Array:
        values = features.reshape(-1, features.shape[-1]).astype(np.float32, copy=False)
        for layer in self.layers[:-1]:
            values = np.maximum(values @ layer[:-1] + layer[-1], 0)
        return np.asarray(values @ self.layers[-1][:-1] + self.layers[-1][-1]).reshape(
            features.shape[:-1]
        )
