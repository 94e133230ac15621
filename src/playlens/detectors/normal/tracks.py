"""Where in the picture an alarm is, tick by tick, and whether an event is two faults."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from playlens.base.types import Array, Region
from playlens.detectors.normal.settings import NormalSettings
from playlens.detectors.normal.signals.catalogue import JOINT
from playlens.detectors.normal.signals.signal import Signal
from playlens.detectors.normal.thresholds import Channel

Track = Sequence[tuple[int, Region]]  # ticks in order, and the box at each


class Alarm(NamedTuple):
    """A stretch in which one channel is high."""

    first: int  # ticks
    last: int  # exclusive
    peak: int
    height: float
    channel: Channel


class _Fault(NamedTuple):
    ticks: slice
    box: Array
    kind: str


class Tracker:
    """`values` and `boxes` are a recording's, as `find_events` takes them."""

    def __init__(
        self,
        values: Array,
        boxes: Array | None,
        usual: Array,
        signals: Mapping[str, Signal],
        settings: NormalSettings,
    ) -> None:
        self._values, self._boxes, self._usual, self._settings = values, boxes, usual, settings
        self._meanings = list(signals.values())
        sources = [name.partition("/")[0] for name in signals]
        self._sources = [list(dict.fromkeys(sources)).index(source) for source in sources]

    def follow(self, channel: Channel, peak: int, ticks: slice) -> tuple[int, Region | None, Track]:
        """The tick at which a channel shows its fault best, the box then, and its track."""
        column = channel.signal
        values = self._values[:, column]
        if self._meanings[column].transform:  # it has a box only where it was measured
            peak = ticks.start + int(np.nan_to_num(values[ticks]).argmax())
        if self._boxes is None:
            return peak, None, ()
        boxes = self._boxes[:, self._sources[column]]
        if np.isnan(boxes[peak]).any():
            return peak, None, ()
        sign, usual = (1, -1)[channel.side], self._usual[column]
        least = self._settings.track_share * sign * (values[peak] - usual)
        plain = (sign * (values[ticks] - usual) >= least) & ~np.isnan(boxes[ticks]).any(axis=1)
        seen = np.union1d(ticks.start + np.flatnonzero(plain), [peak])
        # A box that stays is told only where it comes and where it goes.
        moves = (boxes[seen[1:]] != boxes[seen[:-1]]).any(axis=1)
        kept = seen[np.append(True, moves) | np.append(moves, True) | (seen == peak)]
        track = [(tick, Region(*boxes[tick].tolist())) for tick in kept.tolist()]
        return peak, Region(*boxes[peak].tolist()), track

    def separate(self, alarms: Sequence[Alarm], event: slice) -> list[tuple[slice, list[Alarm]]]:
        """The ticks and alarms of each of several faults in view at once; none if there is one.

        One fault sets off many signals, in many places. So a second one needs a specific signal of
        another kind, in another part of the picture, that comes or goes at another time.
        """
        settings, faults, located = self._settings, list[_Fault](), list[tuple[Alarm, Array]]()
        for alarm in sorted((a for a in alarms if a.height > 1), key=lambda a: -a.height):
            meaning = self._meanings[alarm.channel.signal]
            ticks = slice(max(event.start, alarm.first), min(event.stop, alarm.last))
            # A paired signal's box is that of one switch, which may be either fault's.
            if meaning.paired or meaning is JOINT:
                continue
            if (box := self._place(alarm, ticks)) is None:
                if meaning.rank <= 1 and alarm.height > settings.plain_height:
                    return []  # a plain fault of the whole picture may be the cause of all the rest
                continue
            located.append((alarm, box))
            fault = _Fault(ticks, box, meaning.kind)
            specific = meaning.rank <= settings.separate_rank
            if specific and all(self._are_apart(fault, other) for other in faults):
                faults.append(fault)
        if len(faults) < 2:
            return []
        # Between them they keep the whole event, whose fainter signals may have seen more of it.
        first, last = min(f.ticks.start for f in faults), max(f.ticks.stop for f in faults)
        edges = {first: event.start, last: event.stop}
        return [
            (
                slice(edges.get(ticks.start, ticks.start), edges.get(ticks.stop, ticks.stop)),
                [
                    alarm
                    for alarm, own in located
                    if ticks.start <= alarm.peak < ticks.stop
                    and _overlap(box, own) > settings.separate_overlap
                ],
            )
            for ticks, box, _ in faults
        ]

    def _place(self, alarm: Alarm, ticks: slice) -> Array | None:
        """Its median box, unless it has none or that is most of the picture."""
        if not (track := self.follow(alarm.channel, alarm.peak, ticks)[2]):
            return None
        box = np.median([region for _, region in track], axis=0)
        return box if 0 < (box[2:] - box[:2]).prod() <= self._settings.separate_area else None

    def _are_apart(self, one: _Fault, other: _Fault) -> bool:
        starts, stops = (one.ticks.start, other.ticks.start), (one.ticks.stop, other.ticks.stop)
        at_once, out_of_step = min(stops) - max(starts), max(np.ptp(starts), np.ptp(stops))
        return (
            one.kind != other.kind
            and min(at_once, int(out_of_step)) >= self._settings.separate_ticks
            and _overlap(one.box, other.box) <= self._settings.separate_overlap
        )


def _overlap(one: Array, other: Array) -> float:
    """The share of the smaller of two boxes that lies in the larger."""
    boxes = np.array([one, other])
    shared = (boxes[:, 2:].min(axis=0) - boxes[:, :2].max(axis=0)).clip(0).prod()
    return float(shared / (boxes[:, 2:] - boxes[:, :2]).prod(axis=1).min())
