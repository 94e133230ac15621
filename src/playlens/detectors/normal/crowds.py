"""NPCs that misbehave in a whole build: a night's agents against the good runs', as two samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from playlens.base.types import Array
from playlens.detectors.normal.grid import TICK
from playlens.detectors.normal.settings import NormalSettings
from playlens.detectors.normal.signals.agents import Agents, Spawns
from playlens.detectors.normal.signals.learned import NETWORK_STRIDE

# Normal models hold a column for each.
SIGNALS = Agents.signals | {name: Spawns.signals[name] for name in ("teleporting", "retracing")}
# These count spots that stand still too, so a change of the scenery moves them.
SCENIC = np.isin(list(SIGNALS), ("crowd", "idlers", "spacing", "crowding"))
FEWEST_RUNS = 4  # good ones; fewer say nothing of how runs differ
MEASURED = 0.3  # the share of a run in which a signal must have been


class Shift(NamedTuple):
    """`score` is in thresholds. `amount` is in the signal's floors, for any count of runs."""

    score: float
    amount: float
    reason: str


def at(times: Array, values: Array, start: float) -> Array:
    """For each keyframe, the mean over its ticks. `values` are (ticks, SIGNALS), from `start`."""
    ticks = ((times - start) / TICK).round().astype(int)[:, None] - np.arange(NETWORK_STRIDE)
    return mean(values[ticks.clip(0, len(values) - 1)], axis=1).astype(np.float16)


def mean(values: Array, axis: int, least: float = 0) -> Array:
    """Of what was measured; NaN unless that is over the `least` share."""
    counts = np.isfinite(values).sum(axis=axis)
    total = np.nansum(values, axis=axis, dtype=float)
    return np.where(counts > least * values.shape[axis], total / counts.clip(min=1), np.nan)


def excess(own: Array, good: Array, visits: Array) -> Array:
    """A run's mean, less that of good visits to the same places: scenery has spots like agents.

    `own` and `good` have a row for each keyframe, and `visits` are the good ones for each own.
    """
    usual = np.where((visits >= 0)[..., None], good[visits], np.nan).reshape(
        len(own), -1, len(SIGNALS)
    )
    return mean(own - mean(usual, axis=1), axis=0, least=MEASURED)


def shift(night: Sequence[Array], good: Sequence[Array], settings: NormalSettings) -> Shift:
    """In the signal in which tonight's runs differ most.

    Both sides are runs' excesses. A run's seconds depend on each other, so the run is the unit.
    """
    found = [Shift(0, 0, "")]
    for column, signal in enumerate(SIGNALS.values()):
        ours, theirs = (np.array([run[column] for run in side]) for side in (night, good))
        ours, theirs = ours[np.isfinite(ours)], theirs[np.isfinite(theirs)]
        if len(ours) < 2 or len(theirs) < FEWEST_RUNS:
            continue
        freedom = len(ours) + len(theirs) - 2
        variance = (len(ours) * ours.var() + len(theirs) * theirs.var()) / freedom
        error = np.sqrt(variance * (1 / len(ours) + 1 / len(theirs)))
        limit = stdtrit(freedom, 1 - settings.crowd_chance) * error
        difference = float(ours.mean() - theirs.mean())
        if reason := signal.high if difference > 0 else signal.low:
            score = abs(difference) / float(np.hypot(limit, settings.crowd_floor * signal.floor))
            found.append(Shift(score, abs(difference) / signal.floor, reason))
    return max(found)
