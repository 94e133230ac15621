"""One signal for many small deviations at once: a Mahalanobis distance between signals' means.

Good footage ties its signals together. A new behaviour can break those ties while every signal
stays within its own range.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import grey_opening, uniform_filter1d

from playlens.base.types import Array
from playlens.detectors.signals.signal import Signal

WINDOW = 25  # ticks that are averaged, to bring small differences out of the noise
SHORTEST = 41  # ticks; good footage breaks its own ties too, but only for a moment
PARTS = 4  # of the footage, each scored by the rest


def distances(values: Array, usual: Array, whitening: Array) -> Array:
    """For each tick. `whitening` is (signals, blended signals), with zero rows for the rest."""
    used = whitening.any(axis=1)
    return _lasting(_means(values[:, used], usual[used]) @ whitening[used])


def fit(values: Array, usual: Array, signals: Sequence[Signal]) -> tuple[Array, Array]:
    """The whitening, and the distances of each part of the footage by what the rest taught."""
    from sklearn.covariance import empirical_covariance

    noise = np.array([signal.blend_noise * signal.floor for signal in signals])
    used = noise > 0
    if not used.any():
        return np.zeros((len(signals), 0), np.float32), np.zeros(len(values))

    def whitening_of(rows: Array) -> Array:
        spread = empirical_covariance(rows, assume_centered=True) + np.diag(noise[used] ** 2)
        return np.linalg.inv(np.linalg.cholesky(spread)).T

    means = _means(values[:, used], usual[used]).astype(float)
    held_out = [
        means[part] @ whitening_of(np.delete(means, part, axis=0))
        for part in np.array_split(np.arange(len(means)), PARTS)
    ]
    whitening = np.zeros((len(signals), used.sum()), np.float32)
    whitening[used] = whitening_of(means)
    return whitening, _lasting(np.concatenate(held_out))


def _lasting(whitened: Array) -> Array:
    return grey_opening(np.linalg.norm(whitened, axis=1), SHORTEST, mode="constant")


def _means(values: Array, usual: Array) -> Array:
    offsets = np.nan_to_num(values.astype(np.float32) - usual)
    return uniform_filter1d(offsets, WINDOW, axis=0, mode="constant")
