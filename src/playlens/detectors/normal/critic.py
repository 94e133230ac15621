"""A small network that tells a game's own cells from cells with a made-up fault.

The VAE paper shuffles pixels for such surrogates. These are nearer to real footage: a random region
is repainted in a random way, with a random rhythm. None imitates one particular bug.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import uniform_filter

from playlens.base.types import Array, Picture
from playlens.detectors.normal.cells import describe_cells
from playlens.detectors.normal.grid import cell_means
from playlens.detectors.normal.signals.flow import Flow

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


Paint = Callable[[Picture], Picture]
VISIBLE = 12  # levels by which a pixel must change to count as damaged, and not as codec noise


def corrupt(pictures: Sequence[Picture], rng: np.random.Generator) -> tuple[list[Picture], Array]:
    """Spoil the last three of some consecutive frames. Also says where the middle one shows it."""
    frames = pictures[-3:]
    painters = (
        _flat,
        _flat,
        _pattern,
        _pattern,
        _pattern,
        _recolour,
        _recolour,
        _resample,
        _shake,
        _displace,
        _stale,
    )
    painter = painters[rng.integers(len(painters))]
    region, paint = _region(frames[1], rng), painter(pictures, rng)
    rhythms = (1, 1, 1), (0, 1, 0), (0, 1, 1), (1, 1, 0)
    rhythm = rhythms[rng.choice(len(rhythms), p=(0.76, 0.1, 0.07, 0.07))]
    opacity = 1.0 if rng.random() < 0.6 else rng.uniform(0.4, 1)
    drift = rng.normal(0, 3, 2) * (rng.random() < 0.7)
    spoiled = []
    for step, (frame, shown) in enumerate(zip(frames, rhythm, strict=True), start=-1):
        mask = np.roll(region, np.round(drift * step).astype(int).tolist(), axis=(0, 1)) * shown
        painted = cv2.addWeighted(paint(frame), opacity, frame, 1 - opacity, 0)
        spoiled.append(cv2.copyTo(painted, mask.astype(np.uint8), frame.copy()))
    red, green, blue = cv2.split(cv2.absdiff(spoiled[1], frames[1]))
    damaged = np.maximum(np.maximum(red, green), blue) > VISIBLE
    if painter is _displace and rhythm == rhythms[0]:  # a moved piece shows only at its outline
        damaged &= cv2.morphologyEx(region, cv2.MORPH_GRADIENT, np.ones((13, 13), np.uint8)) > 0
    return spoiled, damaged


def _region(picture: Picture, rng: np.random.Generator) -> Array:
    height, width = picture.shape[:2]
    mask = np.zeros((height, width), np.uint8)
    kind = rng.random()
    centre, radius = rng.random(2) * (width, height), width * np.exp(rng.uniform(-3, -0.7))
    if kind < 0.12:
        mask[:] = 1
    elif kind < 0.24:
        mask[slice(*np.sort(rng.integers(-height // 3, height * 4 // 3, 2).clip(0, height)))] = 1
    elif kind < 0.45:
        corners = centre + np.array([[-1], [1]]) * rng.uniform(0.4, 1.2, 2) * radius
        cv2.rectangle(mask, *corners.astype(int).tolist(), (1,), -1)  # type: ignore[call-overload]
    elif kind < 0.7:
        corners = centre + rng.normal(0, 1.3 * radius, (int(rng.integers(3, 8)), 2))
        cv2.fillPoly(mask, [corners.astype(np.int32)], (1,))
    else:  # follows the picture's own shapes, as a fault in one object or surface does
        smooth = cv2.blur(picture[..., rng.integers(3)], (7, 7))
        mask[:] = (smooth > np.quantile(smooth[::4, ::4], rng.uniform(0.3, 0.7))) ^ (kind < 0.85)
        mask[:] = mask * cv2.circle(
            np.zeros_like(mask), centre.astype(int).tolist(), int(2 * radius), (1,), -1
        )
    return mask


def _colour(rng: np.random.Generator) -> Array:
    grey = rng.uniform(-20, 275)
    return np.asarray(grey + (rng.random(3) * 255 - grey) * rng.choice([0, 0.3, 1])).clip(0, 255)


def _flat(pictures: Sequence[Picture], rng: np.random.Generator) -> Paint:
    corners = _colour(rng) + rng.normal(0, rng.choice([0, 25]), (3, 3, 1))
    fill = cv2.resize(corners.clip(0, 255).astype(np.uint8), pictures[0].shape[1::-1])
    return lambda frame: fill


def _pattern(pictures: Sequence[Picture], rng: np.random.Generator) -> Paint:
    height, width = pictures[0].shape[:2]
    tile = [np.eye(2), np.array([[0.0, 1.0]]), rng.random((32, 32))][rng.integers(3)][..., None]
    if len(tile) > 2 and rng.random() < 0.5:
        tile = rng.random((32, 32, 3))
    tile = (tile * _colour(rng) + (1 - tile) * _colour(rng)).astype(np.uint8)
    tile = cv2.resize(tile, None, fx=6, fy=6, interpolation=cv2.INTER_NEAREST)
    angle = rng.uniform(0, 180) if rng.random() < 0.5 else rng.normal(90, 8)
    placing: Array = cv2.getRotationMatrix2D((0, 0), angle, float(np.exp(rng.uniform(-1.3, 1.5))))
    velocity, restless = rng.normal(0, 2, 2), rng.choice([0, 0, 10])

    def paint(frame: Picture) -> Picture:
        placing[:, 2] += velocity + rng.normal(0, restless, 2)
        return cv2.warpAffine(tile, placing, (width, height), borderMode=cv2.BORDER_WRAP)

    return paint


def _recolour(pictures: Sequence[Picture], rng: np.random.Generator) -> Paint:
    gain = np.exp(rng.choice([-1, 1]) * rng.uniform(0.7, 1.7))
    mixes = (
        np.eye(3, 4) * gain,
        np.eye(3, 4)[rng.permutation(3)],
        np.eye(3, 4) + rng.normal(0, 0.4, (3, 4)),
        np.column_stack([np.eye(3) * rng.uniform(-1, 0.6), _colour(rng) * 0.7]),
    )
    mix = mixes[rng.integers(len(mixes))]
    return lambda frame: cv2.transform(frame, mix)


def _resample(pictures: Sequence[Picture], rng: np.random.Generator) -> Paint:
    size = pictures[0].shape[1::-1]
    coarse = [
        max(1, int(side / factor)) for side, factor in zip(size, rng.uniform(3, 14, 2), strict=True)
    ]
    method = int(rng.choice([cv2.INTER_NEAREST, cv2.INTER_LINEAR]))
    return lambda frame: cv2.resize(
        cv2.resize(cv2.blur(frame, (5, 5)), coarse), size, interpolation=method
    )


def _shake(pictures: Sequence[Picture], rng: np.random.Generator) -> Paint:
    return lambda frame: np.roll(frame, rng.integers(-7, 8, 2).tolist(), axis=(0, 1))


def _displace(pictures: Sequence[Picture], rng: np.random.Generator) -> Paint:
    shift = rng.integers(-60, 61, 2) * (rng.random() < 0.5, 1)
    return lambda frame: np.roll(frame, shift.tolist(), axis=(0, 1))


def _stale(pictures: Sequence[Picture], rng: np.random.Generator) -> Paint:
    return lambda frame: pictures[0]
