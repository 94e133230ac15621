"""Thresholds that share one budget of false alarms, from held-out scores of good footage alone.

Each channel's highest peaks are fitted with a generalised Pareto tail. A few minutes can't show a
tail's shape, so that was measured once, on other engines' footage, and only its scale is fitted.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from playlens.base.types import Array
from playlens.detectors.alarms import blend
from playlens.detectors.alarms.thresholds import WINDOWS, Thresholds, offsets_of
from playlens.detectors.grid import TICK
from playlens.detectors.signals.catalogue import BLEND
from playlens.detectors.signals.faults import NEW_PLACE
from playlens.detectors.signals.signal import Signal

FALSE_ALARMS = 3.0  # an hour, unless another budget is given
EPISODE = 40  # ticks; peaks nearer than this are one occurrence
TICKS_A_PEAK, FEWEST_PEAKS, MOST_PEAKS = 200, 4, 30  # a tail is fitted to so many of the highest
POLLUTION = 0.01  # the share of training footage that may be faulty
TICKS_A_FAULT = 15  # a typical fault's length, which turns that share into a count of peaks
OUTLIER = 1.5  # a peak that may be a fault counts up to this many times the next one that can't be
LEAST_LEAN = 0.35  # of NEW_PLACE; another encoder can bring a plain game nearly this far
SCALES_A_MARGIN = 9  # a signal's margin is this many of the smallest scale that it may get


class Share(NamedTuple):
    """A group of channels' part of the budget.

    Attributes:
        chances: As how many independent channels they act; most of them rise together.
        shapes: Of the tail, for each window.
        rare_sight: A peak of up to so many thresholds is the game's own, and lifts its threshold.
        room: Times the fitted threshold, for each window. Fresh footage brings sights that are
            not in the tail at all, such as a camera inside a bush, and most are brief.
    """

    part: float
    chances: float
    shapes: tuple[float, float, float]
    rare_sight: float
    room: tuple[float, float, float] = (1, 1, 1)


TRAINED = Share(0.4, 2.5, (0, 0, 0), 1.5, (1.4, 1.4, 0.9))
PAIRED = Share(0.3, 1, (-0.2, -0.2, -0.2), 1.5)  # two surprises at once have a shorter tail
ONE_CLASS = Share(0.3, 40, (0.03, 0.07, 0.02), 2, (1.15, 1.15, 1.15))


def calibrate(
    values: Array, signals: Sequence[Signal], per_hour: float = FALSE_ALARMS
) -> Thresholds:
    """From (ticks, signals) of held-out footage."""
    measured = [column[~np.isnan(column)] for column in values.T]
    usual = np.array([np.median(own) if len(own) else 0 for own in measured], np.float32)
    usual[[signal.absolute for signal in signals]] = 0
    reach = np.full((len(signals), 2, len(WINDOWS)), np.inf, np.float32)
    whitening, mixed = blend.fit(values, usual, signals)
    courses = list(offsets_of(values, usual, WINDOWS, signals))
    if whitening.size:
        courses.append((len(signals) - 1, len(WINDOWS) - 1, mixed))
    for column, window, offsets in courses:
        signal = signals[column]
        # What was hardly ever measurable in training has no known range.
        if signal is BLEND or len(measured[column]) > len(values) / 10:
            for side, (sign, reason) in enumerate(((1, signal.high), (-1, signal.low))):
                if reason:
                    reach[column, side, window] = _reach(sign * offsets, signal, window, per_hour)
                    if signal is NEW_PLACE:
                        reach[column, side] = np.maximum(
                            reach[column, side], LEAST_LEAN - usual[column]
                        )
    return Thresholds(usual, reach, np.array(WINDOWS), whitening)


def _reach(course: Array, signal: Signal, window: int, per_hour: float) -> float:
    from scipy.stats import genpareto

    wanted = np.clip(len(course) // TICKS_A_PEAK, FEWEST_PEAKS, MOST_PEAKS)
    *peaks, base = _peaks(course, min(wanted, max(1, len(course) // (2 * EPISODE))) + 1)
    if signal is NEW_PLACE:  # good footage has only a few places, so they make no tail
        return peaks[0] + signal.floor
    excesses = np.subtract(peaks, base)
    faults = min(1 + round(POLLUTION * len(course) / TICKS_A_FAULT), len(peaks) // 2)
    scale = np.minimum(excesses, OUTLIER * excesses[faults]).mean()
    scale = max(scale, max(signal.floor, signal.caution * base) / SCALES_A_MARGIN)
    share = PAIRED if signal.bridges else TRAINED if signal.trained else ONE_CLASS
    allowed = per_hour * share.part / share.chances * len(course) * TICK / 3600
    reach = base + genpareto.isf(min(allowed / len(peaks), 0.5), share.shapes[window], scale=scale)
    reach = max(reach, signal.least)
    sights = [] if allowed > 0.5 else [peak for peak in peaks if peak < share.rare_sight * reach]
    # A freeze or a lost HUD is no such sight, and a lax budget has room for them.
    room = share.room[window] if signal.rank > 0 else 1
    room = min(room, room ** min(1, FALSE_ALARMS / per_hour))
    return float(room * max(reach, max(sights, default=0) + scale))


def _peaks(course: Array, count: int) -> list[float]:
    """The highest of separate episodes, highest first."""
    course, peaks = course.copy(), []
    for _ in range(count):
        top = int(course.argmax())
        peaks.append(max(float(course[top]), 0))
        course[max(0, top - EPISODE) : top + EPISODE] = 0
    return peaks
