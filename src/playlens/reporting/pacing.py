"""Where the time goes: each mode's share and episodes, and the moves between modes."""

import bisect
import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from playlens.results.result import ModeSpan, Result

HANDOVER = 0.5  # seconds by which a mode may begin before the one that it follows has ended


@dataclass(frozen=True)
class Pacing:
    """Modes may overlap, so shares can sum to more than 1."""

    seconds: dict[str, float]
    shares: dict[str, float]
    idle_share: float  # with no mode
    longest: dict[str, ModeSpan]
    transitions: Counter[tuple[str, str]]


def pacing(result: Result) -> Pacing:
    seconds = dict.fromkeys(result.mode_names, 0.0)
    longest: dict[str, ModeSpan] = {}
    transitions: Counter[tuple[str, str]] = Counter()
    spans = sorted(result.modes, key=lambda span: span.start)
    starts = [span.start for span in spans]
    busy = reached = 0.0
    for index, span in enumerate(spans):
        seconds[span.mode] += span.end - span.start
        longest[span.mode] = max(longest.get(span.mode, span), span, key=lambda s: s.end - s.start)
        busy += max(0, span.end - max(span.start, reached))
        reached = max(reached, span.end)
        following = max(index + 1, bisect.bisect_left(starts, span.end - HANDOVER))
        if following < len(spans) and spans[following].mode != span.mode:
            transitions[span.mode, spans[following].mode] += 1
    shares = {mode: time / result.seconds for mode, time in seconds.items()}
    return Pacing(seconds, shares, max(0, 1 - busy / result.seconds), longest, transitions)


MOST_MODES = 3  # with more, arrows cross, so they get a table
ELLIPSE = 150, 85  # radii, in the picture's units
BEND = 26  # units; it parts an arrow from the one that comes back


@dataclass(frozen=True)
class Node:
    mode: str
    x: int
    y: int
    radius: int


@dataclass(frozen=True)
class Arrow:
    title: str
    count: int
    path: str
    width: float
    label: tuple[int, ...]


def transition_map(paced: Pacing) -> tuple[list[Node], list[Arrow]] | None:
    """Modes on an ellipse, sized by their share of the time, and a curved arrow for each move."""
    modes = [mode for mode, share in paced.shares.items() if share]
    if len(modes) > MOST_MODES:
        return None
    nodes = {}
    for index, mode in enumerate(modes):
        angle = math.pi + index * 2 * math.pi / len(modes)
        x, y = round(math.cos(angle) * ELLIPSE[0]), round(math.sin(angle) * ELLIPSE[1])
        nodes[mode] = Node(mode, x, y, round(10 + 22 * math.sqrt(paced.shares[mode])))
    most = max(paced.transitions.values(), default=1)
    arrows = [
        _arrow(nodes[origin], nodes[target], count, 1 + 3 * count / most)
        for (origin, target), count in paced.transitions.items()
        if origin in nodes and target in nodes
    ]
    return list(nodes.values()), arrows


def _arrow(origin: Node, target: Node, count: int, width: float) -> Arrow:
    first, last = np.array([(origin.x, origin.y), (target.x, target.y)], float)
    along = (last - first) / np.linalg.norm(last - first)
    aside = np.array([along[1], -along[0]])
    start = first + (along + aside / 3) * origin.radius
    end = last + (aside / 3 - along) * (target.radius + 6)
    bend = (start + end) / 2 + BEND * aside
    path = "M{:.0f} {:.0f}Q{:.0f} {:.0f} {:.0f} {:.0f}".format(*start, *bend, *end)
    label = tuple(round(side) for side in bend - 2 * aside)
    return Arrow(f"{origin.mode} → {target.mode}", count, path, round(width, 1), label)
