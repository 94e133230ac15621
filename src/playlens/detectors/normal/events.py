"""Signals and thresholds to a short list of events, each with a reason and a region."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import binary_dilation

from playlens.base.types import Array, Region, merged_runs, runs
from playlens.detectors.normal.settings import NormalSettings
from playlens.detectors.normal.signals.catalogue import JOINT
from playlens.detectors.normal.signals.learned import HUD, LEVEL_TICKS, NEW_LEVEL
from playlens.detectors.normal.signals.signal import VAGUE, Signal
from playlens.detectors.normal.thresholds import Channel, Thresholds
from playlens.detectors.normal.tracks import Alarm, Track, Tracker


@dataclass(frozen=True)
class Event:
    first: int  # ticks
    last: int  # exclusive
    peak: int  # where the reason and the region are plainest
    score: float
    kind: str
    reason: str
    region: Region | None
    track: Track = ()


def find_events(
    values: Array,
    boxes: Array | None,
    thresholds: Thresholds,
    signals: Mapping[str, Signal],
    settings: NormalSettings,
    gain: Array | float = 1.0,
) -> tuple[list[Event], Array]:
    """The events in order of time, and the score of every tick; above 1 is an alarm.

    Args:
        values: (ticks, signals).
        boxes: (ticks, sources, 4). Signals named "source/..." share a source.
        gain: Multiplies the scores; a number, or an array like `values`.
    """
    meanings, gains = list(signals.values()), np.broadcast_to(gain, values.shape)
    notes = [
        note
        for column in np.flatnonzero([meaning is NEW_LEVEL for meaning in meanings]).tolist()
        for _, ratio in thresholds.of_one(column).ratios(values[:, [column]], [NEW_LEVEL], settings)
        for note in _new_levels(ratio * gains[:, column], settings)
    ]
    between_play = _screens(values, thresholds, meanings, settings)
    seen = _Alarms(len(values), settings)
    for channel, ratio in thresholds.ratios(values, meanings, settings):
        if (meaning := meanings[channel.signal]) is not NEW_LEVEL:
            ratio = _in_new_levels(ratio * gains[:, channel.signal], meaning, notes, settings)
            if meaning.rank > 0 and not meaning.trained:
                ratio = np.where(between_play, settings.screen_gain * ratio, ratio)
            seen.add(channel, meaning, thresholds.windows[channel.window], ratio)
    events, tracker = list(notes), Tracker(values, boxes, thresholds.usual, signals, settings)
    for first, last in merged_runs(seen.flagged(), settings.merge_ticks):
        # Among many signals, one that idles near its threshold would start the event early.
        if len(meanings) > 1 and seen.crossed[first:last].any():
            sure = first + int(seen.crossed[first:last].argmax())
            first = max(
                first, min(sure - settings.longest_lead_ticks, last - settings.watchable_ticks)
            )
        if not (own := [alarm for alarm in seen.peaks if first <= alarm.peak < last]):
            continue
        faults = tracker.separate(own, slice(first, last))
        for ticks, alarms in faults or [(slice(first, last), own)]:
            peak, channel, kind, reason = _explain(alarms, seen.nearest, meanings, settings)
            peak, region, track = tracker.follow(channel, peak, ticks)
            height = max(a.height for a in alarms) if faults else float(seen.score[ticks].max())
            events.append(Event(ticks.start, ticks.stop, peak, height, kind, reason, region, track))
    return sorted(events, key=lambda event: event.first), seen.score


class _Alarms:
    """What all channels raise, tick by tick.

    Attributes:
        crossed: A threshold is, by a signal that doesn't smear as the joint one does.
        nearest: The single channel that is nearest to an alarm.
    """

    def __init__(self, ticks: int, settings: NormalSettings) -> None:
        self._settings, self.score = settings, np.zeros(ticks, np.float32)
        self.crossed, self.nearest = np.zeros(ticks, bool), np.zeros((ticks, 3), np.int16)
        self.peaks: list[Alarm] = []
        self._stretches: list[tuple[int, float, int, int]] = []
        self._paired: list[tuple[int, int]] = []

    def add(self, channel: Channel, meaning: Signal, window: int, ratio: Array) -> None:
        if meaning is not JOINT:
            self.nearest[ratio > self.score] = channel
            self.crossed |= ratio > 1
        np.maximum(self.score, ratio, out=self.score)
        settings = self._settings
        least = settings.hint_height if meaning.trained and not meaning.paired else 1
        for first, last in (
            runs(ratio > min(settings.release_height, least)) if ratio.max() > least else ()
        ):
            if (height := float(ratio[first:last].max())) <= least:
                continue
            if height > settings.plain_height:
                first, last = _without_tails(ratio, first, last, settings.longest_tail_ticks)
            # A running median is flat on top, and the middle of that is surest to be inside.
            top = np.flatnonzero(ratio[first:last] >= 0.95 * height)
            self.peaks.append(Alarm(first, last, first + int(top[len(top) // 2]), height, channel))
            if height > 1 and meaning.paired:
                self._paired.append((first + int(top[0]), first + int(top[-1]) + 1))
            elif height > 1:
                self._stretches.append((window, height, first, last))

    def flagged(self) -> Array:
        """A paired alarm counts unless it begins or ends at a fault that others have timed."""
        settings = self._settings
        flagged = _flagged(self._stretches, len(self.score), settings.plain_height)
        gap, blip = settings.merge_ticks, settings.blip_ticks
        for first, last in self._paired:
            inside = flagged[first:last].sum()
            beside = flagged[max(0, first - gap) : last + gap].sum() - inside
            if beside <= blip and inside <= max(blip, settings.untimed_share * (last - first)):
                flagged[first:last] = True
        return flagged


def _new_levels(ratio: Array, settings: NormalSettings) -> Iterator[Event]:
    for first, last in merged_runs(ratio > settings.release_height, settings.new_level_gap_ticks):
        if (height := float(ratio[first:last].max())) > 1:
            peak = first + int(ratio[first:last].argmax())
            first, last = max(0, first - LEVEL_TICKS // 2), min(len(ratio), last + LEVEL_TICKS // 2)
            yield Event(first, last, peak, height, NEW_LEVEL.kind, str(NEW_LEVEL.high), None)


def _without_tails(ratio: Array, first: int, last: int, longest: int) -> tuple[int, int]:
    """A signal that idles just under its threshold must not stretch a plain fault."""
    over = first + np.flatnonzero(ratio[first:last] > 1)
    idles = max(over[0] - first, last - over[-1]) > longest
    return (int(over[0]), int(over[-1]) + 1) if idles else (first, last)


def _flagged(
    stretches: list[tuple[int, float, int, int]], ticks: int, plain_height: float
) -> Array:
    """From each alarm's window, height, first and last tick.

    A plain fault tips a long window too, for up to half that window on each side. Such a smear
    may join the pieces that shorter windows saw, but must not blur the fault's times.
    """
    flagged, plain = np.zeros((2, ticks), bool)
    for window, height, first, last in sorted(stretches):
        seen = first + np.flatnonzero(plain[first:last])
        could_tip = len(seen) and seen[-1] - seen[0] >= window // 4  # a mere blip can't
        if could_tip and max(seen[0] - first, last - 1 - seen[-1]) <= window // 2:
            first, last = seen[0], seen[-1] + 1
        flagged[first:last] = True
        plain[first:last] |= height > plain_height
    return flagged


def _explain(
    alarms: list[Alarm], nearest: Array, meanings: list[Signal], settings: NormalSettings
) -> tuple[int, Channel, str, str]:
    """A fault sets off many signals; of the strong ones, the most specific says the most."""

    def order(alarm: Alarm) -> tuple[int, bool, float]:
        return (own := meanings[alarm.channel.signal]).rank, not own.trained, -alarm.height

    strongest = max(
        (a.height for a in alarms if meanings[a.channel.signal].rank < VAGUE), default=0
    )
    trained = [a for a in alarms if meanings[a.channel.signal].trained and a.height > 1]
    # A wrong colour or lost transparency also hides the HUD, or seems to still the picture.
    plainest = max(
        (a.height for a in trained if a.height > settings.plain_height and order(a)[0] <= 1),
        default=0,
    )
    basic = [a for a in alarms if order(a)[0] <= 0 and a.height > plainest]
    strong = [
        a for a in alarms if order(a)[0] > 0 and a.height >= settings.reason_share * strongest
    ]
    _, _, tick, _, channel = min(basic + trained + strong, key=order)
    kind, reason = meanings[channel.signal].kind, ""
    if meanings[channel.signal] is JOINT:
        reason, channel = f"{JOINT.high}, the largest: ", Channel(*nearest[tick].tolist())
    meaning = meanings[channel.signal]
    return tick, channel, kind, reason + str((meaning.high, meaning.low)[channel.side])


def _in_new_levels(
    ratio: Array, signal: Signal, levels: list[Event], settings: NormalSettings
) -> Array:
    """There a signal is judged against the level's own median, and more leniently."""
    if signal.rank <= 0 or not levels:  # a freeze or a black screen is one anywhere
        return ratio
    ratio = ratio.copy()
    for level in levels:
        own = ratio[level.first : level.last]
        own -= np.clip(np.median(own), 0, settings.own_style_height if signal.trained else None)
        own *= settings.trained_gain if signal.trained else settings.one_class_gain
    return ratio


def _screens(
    values: Array, thresholds: Thresholds, signals: Sequence[Signal], settings: NormalSettings
) -> Array:
    """The ticks without a HUD, if the good footage has such too; it never shows all of a game's."""
    for column, signal in enumerate(signals):
        limit = thresholds.usual[column] + thresholds.limits[column, 0].min()
        if signal is HUD["hud"] and settings.hud_gone_share < limit < np.inf:
            return np.asarray(
                binary_dilation(
                    values[:, column] > settings.hud_gone_share, iterations=settings.edge_ticks
                )
            )
    return np.zeros(len(values), bool)
