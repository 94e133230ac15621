"""The places of a map, and what happened at each."""

import bisect
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from playlens.results.result import Anomaly, Result
from playlens.results.summary import Summary


class Visit(NamedTuple):
    """A row of `places.csv`. Places are numbered from 1, the one with the most time first."""

    source: str
    start: float
    end: float
    place: int


@dataclass
class Place:
    """What began in a menu, a shop or a death's screen counts for the place before it.

    Attributes:
        players: The sessions that came.
        mode_seconds, episodes: By mode.
        endings: The sessions that ended here.
        stuck: The stretches of "perhaps stuck" whose middle is here.
        faults: By the fault's id: its worst finding here, and that recording's folder.
        moves: How often each other place came next.
    """

    number: int
    players: int = 0
    visits: int = 0
    seconds: float = 0.0
    mode_seconds: dict[str, float] = field(default_factory=dict)
    episodes: Counter[str] = field(default_factory=Counter)
    endings: int = 0
    stuck: int = 0
    faults: dict[str, tuple[Anomaly, str]] = field(default_factory=dict)
    moves: Counter[int] = field(default_factory=Counter)


def tallied(
    results: Mapping[str, Result], visits: Mapping[str, Sequence[Visit]], summary: Summary
) -> list[Place]:
    """In order of their numbers. Both mappings are by the recordings' folders."""
    count = max((visit.place for own in visits.values() for visit in own), default=0)
    places = [Place(number + 1) for number in range(count)]
    for folder, own in visits.items():
        if own:
            _add_session(places, folder, results[folder], own, summary)
    return places


def _add_session(
    places: list[Place], folder: str, result: Result, visits: Sequence[Visit], summary: Summary
) -> None:
    starts = [visit.start for visit in visits]

    def latest(time: float) -> int:
        return max(0, bisect.bisect_right(starts, time) - 1)

    def at(time: float) -> Place:
        return places[visits[latest(time)].place - 1]

    for number in {visit.place for visit in visits}:
        places[number - 1].players += 1
    for visit, following in zip(visits, [*visits[1:], visits[-1]], strict=True):
        place = places[visit.place - 1]
        place.visits += 1
        place.seconds += visit.end - visit.start
        place.moves.update({following.place} - {visit.place})
    for span in result.modes:
        at(span.start).episodes[span.mode] += 1
        for visit in visits[latest(span.start) : latest(span.end) + 1]:
            shared = max(0, min(visit.end, span.end) - max(visit.start, span.start))
            seconds = places[visit.place - 1].mode_seconds
            seconds[span.mode] = seconds.get(span.mode, 0) + shared
    for stretch in result.stuck:
        at((stretch.start + stretch.end) / 2).stuck += 1
    groups = summary.groups_in(result.source)
    for anomaly in result.anomalies or []:
        faults, fault = at(anomaly.peak).faults, groups.get(anomaly.id, anomaly).id
        if fault not in faults or anomaly.score > faults[fault][0].score:
            faults[fault] = anomaly, folder
    at(result.duration).endings += 1
