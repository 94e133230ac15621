"""Stretches that show a new place or a screen between play, and what can be judged there."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import binary_dilation, percentile_filter

from playlens.base.types import Array, merged_runs
from playlens.detectors.alarms.thresholds import EDGE, Thresholds
from playlens.detectors.signals.learned import HUD
from playlens.detectors.signals.signal import Signal

# What is left of a score in a new place: nearly all for a fault that looks alike in any game.
TRAINED_GAIN, ONE_CLASS_GAIN = 0.8, 0.35
OWN_STYLE = 1.2  # thresholds of a trained signal that a place may show throughout, as soft art does
SCREEN_GAIN = 0.5  # likewise for a one-class signal, on a title card or a menu
GONE = 0.8  # the share of the HUD that is missing there

# For models of format 1, which have no measure of a place but their signals of novelty.
UNFAMILIAR_TICKS = 300  # several times the length of a fault
UNFAMILIAR_LEVEL = 0.7  # thresholds; known levels stay under this most of the time
MANY_ALARMS = 5  # in a stretch that is strange but under its threshold


def in_new_places(ratio: Array, signal: Signal, places: list[tuple[int, int]]) -> Array:
    """There a signal is judged against the place's own usual level, and more leniently."""
    if signal.rank <= 0 or not places:  # a freeze or a black screen is one anywhere
        return ratio
    ratio = ratio.copy()
    for first, last in places:
        own = ratio[first:last]
        own -= np.clip(np.median(own), 0, OWN_STYLE if signal.trained else None)
        own *= TRAINED_GAIN if signal.trained else ONE_CLASS_GAIN
    return ratio


def screens(values: Array, thresholds: Thresholds, signals: Sequence[Signal]) -> Array:
    """The ticks without a HUD, if the good footage has such too; it never shows all of a game's."""
    for column, signal in enumerate(signals):
        limit = thresholds.usual[column] + thresholds.reach[column, 0].min()
        if signal is HUD["hud"] and GONE < limit < np.inf:
            return np.asarray(binary_dilation(values[:, column] > GONE, iterations=EDGE))
    return np.zeros(len(values), bool)


def on_screens(ratio: Array, signal: Signal, shown: Array) -> Array:
    return (
        ratio if signal.rank <= 0 or signal.trained else np.where(shown, SCREEN_GAIN * ratio, ratio)
    )


def strange_between_alarms(novelty: Array, flagged: Array, gap: int) -> Array:
    """Stretches that stay strange between their alarms, as no run of separate faults does."""
    unfamiliar = np.zeros(len(novelty), bool)
    window = min(UNFAMILIAR_TICKS, len(novelty))
    if window < UNFAMILIAR_TICKS / 6:
        return unfamiliar
    background = percentile_filter(novelty, 30, window, mode="reflect")
    for first, last in merged_runs(background > UNFAMILIAR_LEVEL, UNFAMILIAR_TICKS):
        near = slice(max(0, first - window // 2), last + window // 2)
        alarms = merged_runs(flagged[near], gap)
        # Another encoder alone can bring a signal near its threshold, and must not hide a fault.
        if len(alarms) >= (1 if background[first:last].max() > 1 else MANY_ALARMS):
            unfamiliar[near][alarms[0][0] : alarms[-1][1]] = True
    return unfamiliar
