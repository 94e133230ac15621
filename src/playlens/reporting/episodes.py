"""Each episode of each mode: how many, how long, how soon, and what came next."""

import bisect
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from playlens.reporting.pacing import HANDOVER
from playlens.reporting.writers import table
from playlens.results.result import Result


class EpisodeRow(NamedTuple):
    """A row of the table. `kind` is "mode" or "stuck", and `episode` counts each from 1."""

    source: str
    kind: str
    mode: str
    episode: int
    start: float
    end: float
    seconds: float
    seconds_in: float  # from where the analysis began
    next_mode: str


@dataclass(frozen=True)
class ModeEpisodes:
    """One mode over some sessions. `first` is the median time to it, in the sessions with it."""

    mode: str
    count: int
    sessions: int
    median: float
    longest: float
    first: float
    followers: list[tuple[str, int]]


def episodes_of(result: Result) -> list[EpisodeRow]:
    spans = sorted(result.modes, key=lambda span: span.start)
    starts, counts, episodes = [span.start for span in spans], Counter[str](), []

    def add(kind: str, mode: str, start: float, end: float, following: str) -> None:
        counts[mode] += 1
        times = start, end, round(end - start, 3), round(start - result.start, 3)
        episodes.append(EpisodeRow(result.source, kind, mode, counts[mode], *times, following))

    for index, span in enumerate(spans):
        after = max(index + 1, bisect.bisect_left(starts, span.end - HANDOVER))
        add(
            "mode", span.mode, span.start, span.end, spans[after].mode if after < len(spans) else ""
        )
    for stretch in result.stuck:
        add("stuck", "", stretch.start, stretch.end, "")
    return episodes


def episodes_by_mode(results: Sequence[Result]) -> list[ModeEpisodes]:
    episodes = [episode for result in results for episode in episodes_of(result)]
    found = []
    for mode in dict.fromkeys(mode for result in results for mode in result.mode_names):
        if own := [episode for episode in episodes if episode.mode == mode]:
            lengths = [episode.seconds for episode in own]
            firsts = [episode.seconds_in for episode in own if episode.episode == 1]
            followers = Counter(episode.next_mode for episode in own if episode.next_mode)
            measures = median(lengths), max(lengths), median(firsts)
            found.append(
                ModeEpisodes(mode, len(own), len(firsts), *measures, followers.most_common())
            )
    return found


def episodes_csv(results: Iterable[Result]) -> str:
    return table(EpisodeRow._fields, (row for result in results for row in episodes_of(result)))
