"""The page of a map: places on a grid, so that none covers another, with their neighbours near."""

import itertools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import quadratic_assignment
from scipy.spatial.distance import cdist

from playlens.base.types import Array
from playlens.reporting.rendering import colours_of, data_url, render, url
from playlens.results.game_map import Place, Visit
from playlens.results.result import Result
from playlens.results.stored import PREVIEW_FILE

MOST_DRAWN, MOST_LISTED = 48, 300  # places
SLOT, CARD = (200, 168), (148, 118)  # in the picture's units
SPARE, WIDE = 1.15, 1.3  # slots for each place, and columns for each row
TRIES = 30  # each from another arrangement
MAIN_ROADS = 2  # of each place; its others show when it is pointed at
BEND = 0.22  # of a long road's length, so that it doesn't hide under the places between


class Road(NamedTuple):
    ends: tuple[int, int]
    path: str
    width: float
    main: bool
    moves: tuple[int, int]  # there, and back


def map_page(
    places: Sequence[Place],
    pictures: Sequence[bytes],
    results: Mapping[str, Result],
    visits: Mapping[str, Sequence[Visit]],
) -> str:
    """The mappings are by the recordings' folders."""
    count, moves = min(len(places), MOST_DRAWN), Counter[tuple[int, int]]()
    for own in visits.values():
        drawn = [visit.place - 1 for visit in own if visit.place <= count]
        moves.update((origin, to) for origin, to in itertools.pairwise(drawn) if origin != to)
    flows = np.zeros((count, count), int)
    for pair, times in moves.items():
        flows[pair] = times
    centres, size = _arranged(flows + flows.T)
    sessions = [
        {
            "source": results[name].source,
            "start": results[name].start,
            "video": f"./{url(name)}/{PREVIEW_FILE}",
            "visits": [visit[1:] for visit in own if visit.place <= MOST_LISTED],
        }
        for name, own in visits.items()
    ]
    return render(
        "map.html",
        places=places,
        pictures=[data_url("image/jpeg", own) for own in pictures],
        corners=(centres - np.divide(CARD, 2)).tolist(),
        size=size,
        card=CARD,
        roads=_roads(flows, centres),
        colours=colours_of(list(dict.fromkeys(m for r in results.values() for m in r.mode_names))),
        data=sessions,
    )


def _arranged(flows: Array) -> tuple[Array, list[int]]:
    """Each place's centre, and the size of the whole."""
    columns = math.ceil(math.sqrt(SPARE * WIDE * len(flows))) or 1
    rows = math.ceil(SPARE * len(flows) / columns) or 1
    slots = np.indices((columns, rows)).reshape(2, -1).T
    # The faint pull between all of them keeps together those that no road joins.
    pulls = np.pad(np.sqrt(flows) + 0.01, (0, len(slots) - len(flows)))
    lengths, rng = cdist(slots, slots) ** 1.5, np.random.default_rng(0)
    options = {"P0": "randomized", "rng": rng}
    tries = (quadratic_assignment(pulls, lengths, options=options) for _ in range(TRIES))
    chosen = slots[min(tries, key=lambda own: own.fun).col_ind[: len(flows)]]
    chosen -= chosen.min(axis=0, initial=len(slots))
    return (chosen + 0.5) * SLOT, ((chosen.max(axis=0, initial=0) + 1) * SLOT).tolist()


def _roads(flows: Array, centres: Array) -> list[Road]:
    both, roads = flows + flows.T, []
    nearness = 1 / (2 + cdist(centres, centres))  # parts ties
    ranks = np.argsort(np.argsort(-both - nearness, axis=1), axis=1)
    main = (ranks < MAIN_ROADS) | (ranks.T < MAIN_ROADS)
    for one, other in np.argwhere(np.triu(both)).tolist():
        first, last = centres[one], centres[other]
        along = last - first
        bend = (first + last) / 2 + BEND * (abs(along) > SLOT).any() * along[::-1] * (1, -1)
        path = "M{:.0f} {:.0f}Q{:.0f} {:.0f} {:.0f} {:.0f}".format(*first, *bend, *last)
        width = round(1 + 9 * both[one, other] / max(both.max(), 5), 1)
        moves = int(flows[one, other]), int(flows[other, one])
        roads.append(Road((one + 1, other + 1), path, width, bool(main[one, other]), moves))
    return roads
