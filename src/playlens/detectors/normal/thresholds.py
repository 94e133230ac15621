"""Where each signal raises an alarm, and how near to that a recording comes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.ndimage import binary_dilation, grey_opening, median_filter, uniform_filter1d

from playlens.base.types import Array
from playlens.detectors.normal.settings import NormalSettings
from playlens.detectors.normal.signals.catalogue import JOINT
from playlens.detectors.normal.signals.signal import Signal

# Running medians, in ticks: a short one for brief faults, a long one for faint ones. Unlike a
# mean, a median ignores a single odd frame and leaves the edges of an event where they are.
WINDOWS = (3, 9, 25)
JOINT_SHORTEST = 41  # ticks; good footage breaks its own correlations too, but only for a moment


class Channel(NamedTuple):
    signal: int
    side: int  # 0 for too high, 1 for too low
    window: int  # an index into the thresholds' windows


@dataclass(frozen=True)
class Thresholds:
    usual: Array  # (signals,)
    limits: Array  # (signals, sides, windows): how far from usual an alarm starts; inf for never
    windows: Array
    whitening: Array = field(default_factory=lambda: np.zeros((0, 0)))  # empty with no joint signal

    def ratios(
        self, values: Array, signals: Sequence[Signal], settings: NormalSettings
    ) -> Iterator[tuple[Channel, Array]]:
        """For each channel in use, its series over time: 0 is usual and 1 is the threshold."""
        plain = np.zeros(len(values), bool)
        for signal, window, offsets in offsets_of(values, self.usual, self.windows, signals):
            for side, sign in enumerate((1, -1)):
                if np.isfinite(limit := self.limits[signal, side, window]):
                    plain |= (ratio := sign * offsets / limit) > settings.plain_height
                    yield Channel(signal, side, window), ratio
        if self.whitening.size:
            # The joint signal's means would smear a plain fault over its neighbours in time.
            rest = np.where(
                binary_dilation(plain, iterations=settings.edge_ticks)[:, None], np.nan, values
            )
            channel = Channel(len(self.usual) - 1, 0, len(self.windows) - 1)
            yield channel, joint_distances(rest, self.usual, self.whitening) / self.limits[channel]

    def arrays(self) -> dict[str, Array]:
        stored = vars(self).copy()
        stored["reach"] = stored.pop("limits")  # its name in the file
        return stored

    @staticmethod
    def from_arrays(arrays: Mapping[str, Array]) -> "Thresholds":
        return Thresholds(*(arrays[name] for name in ("usual", "reach", "windows", "whitening")))

    def of_one(self, column: int) -> "Thresholds":
        return Thresholds(self.usual[[column]], self.limits[[column]], self.windows)

    def reordered(self, columns: Array) -> "Thresholds":
        """For another list of signals. A column of -1 is a signal that never raises an alarm."""
        whitening = pick(self.whitening, columns, 0) if self.whitening.size else self.whitening
        usual, limits = pick(self.usual, columns, 0), pick(self.limits, columns, np.inf)
        return Thresholds(usual, limits, self.windows, whitening)


def pick(array: Array, columns: Array, missing: float, axis: int = 0) -> Array:
    """The entries at `columns` along an axis, with `missing` for -1."""
    padding = [(0, int(own == axis)) for own in range(array.ndim)]
    return np.pad(array, padding, constant_values=missing).take(columns, axis)


def offsets_of(
    values: Array, usual: Array, windows: Sequence[int] | Array, signals: Sequence[Signal]
) -> Iterator[tuple[int, int, Array]]:
    """Each signal but the joint one, in each of its windows, as a distance from usual."""
    for column, signal in enumerate(signals):
        own = values[:, column].astype(np.float32)
        offsets = np.nan_to_num(
            (signal.transform(own) if signal.transform else own) - usual[column]
        )
        for window, ticks in enumerate(windows):
            if signal is not JOINT and window in (signal.windows or [window]):
                # Beyond its ends a recording counts as usual, so an end needs no less evidence.
                yield column, window, median_filter(np.pad(offsets, ticks), ticks)[ticks:-ticks]


def joint_distances(values: Array, usual: Array, whitening: Array) -> Array:
    """The joint signal: for each tick, a Mahalanobis distance between the signals' running means.

    Good footage ties its signals together. A new behaviour can break those ties while every signal
    stays within its own range. `whitening` is (signals, those used), with zero rows for the rest.
    """
    used = whitening.any(axis=1)
    return _lasting(_means(values[:, used], usual[used]) @ whitening[used])


def fit_joint(
    values: Array, usual: Array, signals: Sequence[Signal], folds: int
) -> tuple[Array, Array]:
    """The whitening, and the distances of each part of the footage by what the rest taught."""
    from sklearn.covariance import empirical_covariance

    noise = np.array([signal.joint_noise * signal.floor for signal in signals])
    used = noise > 0
    if not used.any():
        return np.zeros((len(signals), 0), np.float32), np.zeros(len(values))

    def whitening_of(rows: Array) -> Array:
        spread = empirical_covariance(rows, assume_centered=True) + np.diag(noise[used] ** 2)
        return np.linalg.inv(np.linalg.cholesky(spread)).T

    means = _means(values[:, used], usual[used]).astype(float)
    held_out = [
        means[part] @ whitening_of(np.delete(means, part, axis=0))
        for part in np.array_split(np.arange(len(means)), folds)
    ]
    whitening = np.zeros((len(signals), used.sum()), np.float32)
    whitening[used] = whitening_of(means)
    return whitening, _lasting(np.concatenate(held_out))


def _lasting(whitened: Array) -> Array:
    return grey_opening(np.linalg.norm(whitened, axis=1), JOINT_SHORTEST, mode="constant")


def _means(values: Array, usual: Array) -> Array:
    offsets = np.nan_to_num(values.astype(np.float32) - usual)
    return uniform_filter1d(offsets, WINDOWS[-1], axis=0, mode="constant")
