"""Thresholds that share one budget of false alarms, from held-out scores of good footage alone.

Each channel's highest peaks are fitted with a generalised Pareto tail. A few minutes can't show a
tail's shape, so that was measured once, on other engines' footage, and only its scale is fitted.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv

from playlens.base.types import Array
from playlens.detectors.normal.grid import TICK
from playlens.detectors.normal.settings import NormalSettings
from playlens.detectors.normal.signals.catalogue import JOINT
from playlens.detectors.normal.signals.learned import NEW_LEVEL
from playlens.detectors.normal.signals.signal import LEAST_MEASURED, Signal
from playlens.detectors.normal.thresholds import WINDOWS, Thresholds, fit_joint, offsets_of

PRIOR_ALARMS = 0.5
CONFIDENCE = 0.95
PROMISED = 2  # times the budget: the highest end of the interval at which the rate is promised


@dataclass(frozen=True)
class FalseAlarms:
    """`counted` in `hours` of held-out footage, by thresholds set for `budget` an hour."""

    counted: int
    hours: float
    budget: float | None = None

    @property
    def per_hour(self) -> float:
        """Seeing none is no proof of none, so this is the mean under Jeffreys' prior."""
        return (self.counted + PRIOR_ALARMS * (self.budget is not None)) / self.hours

    @property
    def interval(self) -> tuple[float, float]:
        """Garwood's."""
        tail = (1 - CONFIDENCE) / 2
        low = gammaincinv(self.counted, tail) / self.hours if self.counted else 0
        return float(low), float(gammaincinv(self.counted + 1, 1 - tail) / self.hours)

    @property
    def hours_short(self) -> float:
        """The further footage that, with no alarm in it, would let the budget be promised."""
        if self.budget is None:
            return 0
        return max(0, self.hours * (self.interval[1] / (PROMISED * self.budget) - 1))


def calibrate(
    values: Array, signals: Sequence[Signal], settings: NormalSettings, per_hour: float
) -> Thresholds:
    """From (ticks, signals) of held-out footage, for `per_hour` false alarms."""
    measured = [column[~np.isnan(column)] for column in values.T]
    usual = np.array([np.median(own) if len(own) else 0 for own in measured], np.float32)
    usual[[signal.absolute for signal in signals]] = 0
    limits = np.full((len(signals), 2, len(WINDOWS)), np.inf, np.float32)
    whitening, mixed = fit_joint(values, usual, signals, settings.folds)
    all_series = list(offsets_of(values, usual, WINDOWS, signals))
    if whitening.size:
        all_series.append((len(signals) - 1, len(WINDOWS) - 1, mixed))
    for column, window, offsets in all_series:
        signal = signals[column]
        if signal is JOINT or len(measured[column]) > LEAST_MEASURED * len(values):
            for side, (sign, reason) in enumerate(((1, signal.high), (-1, signal.low))):
                if reason:
                    limits[column, side, window] = _limit(
                        sign * offsets, signal, window, settings, per_hour
                    )
                    if signal is NEW_LEVEL:
                        limits[column, side] = np.maximum(
                            limits[column, side], settings.least_new_level - usual[column]
                        )
    return Thresholds(usual, limits, np.array(WINDOWS), whitening)


def _limit(
    series: Array, signal: Signal, window: int, settings: NormalSettings, per_hour: float
) -> float:
    from scipy.stats import genpareto

    wanted = np.clip(len(series) // settings.ticks_a_peak, *settings.peak_counts)
    gap = settings.peak_gap_ticks
    *peaks, base = _peaks(series, min(wanted, max(1, len(series) // (2 * gap))) + 1, gap)
    if signal is NEW_LEVEL:  # good footage has only a few levels, so they make no tail
        return peaks[0] + signal.floor
    excesses = np.subtract(peaks, base)
    faults = min(
        1 + round(settings.faulty_share * len(series) / settings.ticks_a_fault), len(peaks) // 2
    )
    scale = np.minimum(excesses, settings.outlier_cap * excesses[faults]).mean()
    scale = max(scale, max(signal.floor, signal.peak_margin * base) / settings.scales_a_margin)
    fit = (
        settings.paired
        if signal.paired
        else settings.trained
        if signal.trained
        else settings.one_class
    )
    allowed = per_hour * fit.budget_share / fit.independent * len(series) * TICK / 3600
    limit = base + genpareto.isf(min(allowed / len(peaks), 0.5), fit.shapes[window], scale=scale)
    limit = max(limit, signal.least)
    rare = [] if allowed > 0.5 else [peak for peak in peaks if peak < fit.rare_peak * limit]
    # A freeze or a lost HUD is no such rare view, and a lax budget has room for them.
    room = fit.room[window] if signal.rank > 0 else 1
    room = min(room, room ** min(1, settings.false_alarms_per_hour / per_hour))
    return float(room * max(limit, max(rare, default=0) + scale))


def _peaks(series: Array, count: int, gap: int) -> list[float]:
    """The highest of separate occurrences, highest first."""
    series, peaks = series.copy(), []
    for _ in range(count):
        top = int(series.argmax())
        peaks.append(max(float(series[top]), 0))
        series[max(0, top - gap) : top + gap] = 0
    return peaks
