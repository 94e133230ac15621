"""NPCs that misbehave in a whole build: a night's agents against the good runs', as two samples."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from playlens.base.types import Array
from playlens.detectors.normal.settings import NormalSettings
from playlens.detectors.normal.signals.agents import Agents, Spawns

# Normal models hold a column for each.
SIGNALS = Agents.signals | {name: Spawns.signals[name] for name in ("teleporting", "retracing")}
FEWEST_RUNS = 4  # good ones; fewer say nothing of how runs differ
MEASURED = 0.5  # the share of a run in which a signal must have been


def means(values: Array) -> Array:
    """Of (ticks, SIGNALS)."""
    counts = np.isfinite(values).sum(axis=0)
    total = np.nansum(values, axis=0, dtype=float)
    return np.where(counts > MEASURED * len(values), total / counts.clip(min=1), np.nan)


def shift(night: Sequence[Array], good: Array, settings: NormalSettings) -> tuple[float, str]:
    """The signal in which tonight's runs differ most: in thresholds, and in words.

    Both sides are runs' means. A run's seconds depend on each other, so the run is the unit.
    """
    found = [(0.0, "")]
    for ours, theirs, signal in zip(np.transpose(night), good.T, SIGNALS.values(), strict=True):
        ours, theirs = ours[np.isfinite(ours)], theirs[np.isfinite(theirs)]
        if len(ours) < 2 or len(theirs) < FEWEST_RUNS:
            continue
        freedom = len(ours) + len(theirs) - 2
        variance = (len(ours) * ours.var() + len(theirs) * theirs.var()) / freedom
        error = np.sqrt(variance * (1 / len(ours) + 1 / len(theirs)))
        limit = stdtrit(freedom, 1 - settings.crowd_chance) * error
        difference = (ours.mean() - theirs.mean()) / np.hypot(
            limit, settings.crowd_floor * signal.floor
        )
        if reason := signal.high if difference > 0 else signal.low:
            found.append((abs(float(difference)), reason))
    return max(found)
