"""Signals and thresholds to a short list of events, each with a reason and a region."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from playlens.base.types import Array, Region, merged_runs, runs
from playlens.detectors.alarms.places import (
    in_new_places,
    on_screens,
    screens,
    strange_between_alarms,
)
from playlens.detectors.alarms.thresholds import PLAIN, Channel, Thresholds
from playlens.detectors.signals.catalogue import BLEND
from playlens.detectors.signals.faults import NEW_PLACE, STAY
from playlens.detectors.signals.signal import VAGUE, Signal

RELEASE = 0.75  # an alarm lasts for as long as its signal stays above this share of the threshold
LONGEST_TAIL = 25  # ticks under the threshold; the longest window explains no more
LONGEST_LEAD = 4  # ticks by which a finding may begin before a threshold is crossed...
ROOM_TO_WATCH = 20  # ...unless that leaves it shorter than this
MERGE_GAP = 10  # ticks; a viewer takes alarms this close for one
RIVAL = 0.4  # a signal with this share of the strongest one's height may give the reason
BLIP = 5  # ticks; alarms this brief may be the edges of a fault that only its switches show
UNTIMED = 0.35  # the share of a bridge up to which other signals saw only a part of its fault
HINT = 0.65  # thresholds; from here a trained signal may name a fault that others found
PLACE_GAP = 300  # ticks; a new place has corners that look like the old ones

Alarm = tuple[int, float, Channel]  # the tick and the height of a peak


@dataclass(frozen=True)
class Event:
    first: int  # ticks
    last: int  # exclusive
    peak: int  # where the reason and the region are plainest
    score: float
    kind: str
    reason: str
    region: Region | None


def find_events(
    values: Array,
    boxes: Array | None,
    thresholds: Thresholds,
    signals: Mapping[str, Signal],
    gain: Array | float = 1.0,
) -> tuple[list[Event], Array]:
    """The events in order of time, and the score of every tick; above 1 is an alarm.

    Args:
        values: (ticks, signals).
        boxes: (ticks, sources, 4). Signals named "source/..." share a source.
        gain: Multiplies the scores; a number, or an array like `values`.
    """
    meanings, gains = list(signals.values()), np.broadcast_to(gain, values.shape)
    strangeness = [
        ratio * gains[:, column]
        for column in np.flatnonzero([meaning is NEW_PLACE for meaning in meanings]).tolist()
        for _, ratio in thresholds.of_one(column).ratios(values[:, [column]], [NEW_PLACE])
    ]
    notes = [note for ratio in strangeness for note in _new_places(ratio)]
    places = [(note.first, note.last) for note in notes]
    between_play = screens(values, thresholds, meanings)
    seen = _Alarms(len(values))
    for channel, ratio in thresholds.ratios(values, meanings):
        if (meaning := meanings[channel.signal]) is not NEW_PLACE:
            ratio = in_new_places(ratio * gains[:, channel.signal], meaning, places)
            window = thresholds.windows[channel.window]
            seen.add(channel, meaning, window, on_screens(ratio, meaning, between_play))
    flagged, score, events = seen.flagged(), seen.score, notes
    unfamiliar = (
        flagged & False if strangeness else strange_between_alarms(seen.novelty, flagged, MERGE_GAP)
    )
    for first, last in merged_runs(flagged | unfamiliar, MERGE_GAP):
        if strangeness and seen.crossed[first:last].any():  # format 1 keeps the times that it gave
            sure = first + int(seen.crossed[first:last].argmax())
            first = max(first, min(sure - LONGEST_LEAD, last - ROOM_TO_WATCH))
        if own := [alarm for alarm in seen.peaks if first <= alarm[0] < last]:
            peak, channel, kind, reason = _explain(own, seen.nearest, meanings)
            peak, region = _locate(channel.signal, peak, slice(first, last), values, boxes, signals)
            if unfamiliar[first:last].any():
                kind, reason, region = NEW_PLACE.kind, f"{NEW_PLACE.high}; {reason}", None
            height = float(score[first:last].max())
            events.append(Event(first, last, peak, height, kind, reason, region))
    return sorted(events, key=lambda event: event.first), score


class _Alarms:
    """What all channels raise, tick by tick.

    Attributes:
        crossed: A threshold is, by a signal that doesn't smear as the blend does.
        nearest: The single channel that is nearest to an alarm.
    """

    def __init__(self, ticks: int) -> None:
        self.score, self.novelty = np.zeros((2, ticks), np.float32)
        self.crossed, self.nearest = np.zeros(ticks, bool), np.zeros((ticks, 3), np.int16)
        self.peaks: list[Alarm] = []
        self._stretches: list[tuple[int, float, int, int]] = []
        self._bridges: list[tuple[int, int]] = []

    def add(self, channel: Channel, meaning: Signal, window: int, ratio: Array) -> None:
        if meaning is not BLEND:
            self.nearest[ratio > self.score] = channel
            self.crossed |= ratio > 1
        np.maximum(self.score, ratio, out=self.score)
        if meaning.novelty:
            np.maximum(self.novelty, ratio, out=self.novelty)
        least = HINT if meaning.trained and not meaning.bridges else 1
        for first, last in runs(ratio > min(RELEASE, least)) if ratio.max() > least else ():
            if (height := float(ratio[first:last].max())) <= least:
                continue
            if height > PLAIN:
                first, last = _without_tails(ratio, first, last)
            # A running median is flat on top, and the middle of that is surest to be inside.
            top = np.flatnonzero(ratio[first:last] >= 0.95 * height)
            self.peaks.append((first + int(top[len(top) // 2]), height, channel))
            if height > 1 and meaning.bridges:
                self._bridges.append((first + int(top[0]), first + int(top[-1]) + 1))
            elif height > 1:
                self._stretches.append((window, height, first, last))

    def flagged(self) -> Array:
        """A bridge counts unless it begins or ends at a fault that other signals have timed."""
        flagged = _flagged(self._stretches, len(self.score))
        for first, last in self._bridges:
            inside = flagged[first:last].sum()
            beside = flagged[max(0, first - MERGE_GAP) : last + MERGE_GAP].sum() - inside
            if beside <= BLIP and inside <= max(BLIP, UNTIMED * (last - first)):
                flagged[first:last] = True
        return flagged


def _new_places(ratio: Array) -> Iterator[Event]:
    for first, last in merged_runs(ratio > RELEASE, PLACE_GAP):
        if (height := float(ratio[first:last].max())) > 1:
            peak = first + int(ratio[first:last].argmax())
            first, last = max(0, first - STAY // 2), min(len(ratio), last + STAY // 2)
            yield Event(first, last, peak, height, NEW_PLACE.kind, str(NEW_PLACE.high), None)


def _without_tails(ratio: Array, first: int, last: int) -> tuple[int, int]:
    """A signal that idles just under its threshold must not stretch a plain fault."""
    over = first + np.flatnonzero(ratio[first:last] > 1)
    idles = max(over[0] - first, last - over[-1]) > LONGEST_TAIL
    return (int(over[0]), int(over[-1]) + 1) if idles else (first, last)


def _flagged(stretches: list[tuple[int, float, int, int]], ticks: int) -> Array:
    """From each alarm's window, height, first and last tick.

    A plain fault tips a long window too, for up to half that window on each side. Such an echo
    may join the pieces that shorter windows saw, but must not blur the fault's times.
    """
    flagged, plain = np.zeros((2, ticks), bool)
    for window, height, first, last in sorted(stretches):
        seen = first + np.flatnonzero(plain[first:last])
        could_tip = len(seen) and seen[-1] - seen[0] >= window // 4  # a mere blip can't
        if could_tip and max(seen[0] - first, last - 1 - seen[-1]) <= window // 2:
            first, last = seen[0], seen[-1] + 1
        flagged[first:last] = True
        plain[first:last] |= height > PLAIN
    return flagged


def _explain(
    alarms: list[Alarm], nearest: Array, meanings: list[Signal]
) -> tuple[int, Channel, str, str]:
    """A fault sets off many signals; of the strong ones, the most specific says the most."""

    def order(alarm: Alarm) -> tuple[int, bool, float]:
        return (own := meanings[alarm[2].signal]).rank, not own.trained, -alarm[1]

    strongest = max((a[1] for a in alarms if meanings[a[2].signal].rank < VAGUE), default=0)
    trained = [a for a in alarms if meanings[a[2].signal].trained and a[1] > 1]
    # A wrong colour or lost transparency also hides the HUD, or seems to still the picture.
    plainest = max((a[1] for a in trained if a[1] > PLAIN and order(a)[0] <= 1), default=0)
    basic = [a for a in alarms if order(a)[0] <= 0 and a[1] > plainest]
    rivals = [a for a in alarms if order(a)[0] > 0 and a[1] >= RIVAL * strongest]
    tick, _, channel = min(basic + trained + rivals, key=order)
    kind, reason = meanings[channel.signal].kind, ""
    if meanings[channel.signal] is BLEND:
        reason, channel = f"{BLEND.high}, the largest: ", Channel(*nearest[tick].tolist())
    meaning = meanings[channel.signal]
    return tick, channel, kind, reason + str((meaning.high, meaning.low)[channel.side])


def _locate(
    column: int,
    tick: int,
    event: slice,
    values: Array,
    boxes: Array | None,
    signals: Mapping[str, Signal],
) -> tuple[int, Region | None]:
    """The tick at which a signal shows its fault best, and where."""
    names = list(signals)
    if signals[names[column]].course:  # it has a box only at the ticks that it was measured at
        tick = event.start + int(np.nan_to_num(values[event, column]).argmax())
    if boxes is None:
        return tick, None
    sources = list(dict.fromkeys(name.partition("/")[0] for name in names))
    box = boxes[tick, sources.index(names[column].partition("/")[0])]
    return tick, None if np.isnan(box).any() else Region(*box.tolist())
