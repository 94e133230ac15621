"""Findings against a baseline, compared by where they are and by what became of that place."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

import cv2
import numpy as np

from playlens.base.types import Array
from playlens.results.footprint import Footprint, Moment

Owner = TypeVar("Owner", bound=Hashable)

SAME_VIEW = 5  # grey levels between two baselines' pictures of one moment
STRAY = 5  # cells a side, within which another run's frame may show the same spot
NOISE_LEVELS, NOISE_SHARE = 6, 0.2  # by which two runs of one build change a cell differently
# A moment shows something else from so many cells, 0.08% of the picture, and such a share of its own.
FEWEST_CELLS, LEAST_SHARE = 3, {"label": 0.2, "picture": 0.01}
USUAL_SHARE = 0.015
MOSTLY = 0.5
SAME_AMOUNT = 1.25  # times the score of a change of the whole run


class Match(NamedTuple, Generic[Owner]):
    """How a footprint lies on others.

    Attributes:
        explained: They account for all of it, so nothing new can hide in it.
        shares: By owner: the share of its cells that are there, and that have also changed alike.
    """

    explained: bool
    shares: dict[Owner, tuple[float, float]]


class FootprintIndex(Generic[Owner]):
    """By the baseline's moment, so that a finding is compared only with those that could be it."""

    def __init__(self) -> None:
        self._moments = defaultdict[Hashable, list[tuple[Owner, float, Moment]]](list)
        self._views = defaultdict[Hashable, bytearray](bytearray)

    def add(self, owner: Owner, footprint: Footprint) -> None:
        for moment in footprint.moments:
            self._moments[key := _key(footprint, moment)].append((owner, footprint.step, moment))
            self._views[key] += bytes.fromhex(moment.view)

    def _at(self, footprint: Footprint, moment: Moment) -> Iterator[tuple[Owner, float, Moment]]:
        entries = self._moments.get(key := _key(footprint, moment), [])
        rows: Sequence[int] = range(len(entries))
        if entries and (view := np.frombuffer(bytes.fromhex(moment.view), np.uint8)).size:
            views = np.array(self._views[key], np.int16).reshape(len(entries), -1)
            rows = np.flatnonzero(abs(views - view).mean(axis=1) < SAME_VIEW).tolist()
        return (entries[row] for row in rows if _are_near(moment, entries[row][2]))

    def match(self, footprint: Footprint) -> Match[Owner]:
        near = [list(self._at(footprint, moment)) for moment in footprint.moments]
        # A long finding keeps only some of its moments, and says nothing of those between.
        step = max((own for found in near for _, own, _ in found), default=footprint.step)
        counts, total, unlike, compared = defaultdict[Owner, Array](lambda: np.zeros(2)), 0, 0, 0
        for moment, found in zip(footprint.moments, near, strict=True):
            if moment.position % step:
                continue
            change = moment.cells()
            inside = ~np.isnan(change[..., 0])
            left = inside & (abs(change).max(axis=2) > 2 * NOISE_LEVELS)
            if footprint.how == "picture":
                left = inside.copy()
            for owner, _, other in found:
                there, alike = _compared(change, other.cells(), footprint)
                counts[owner] += (there & inside).sum(), (there & alike & inside).sum()
                left &= ~alike
            cells = int(inside.sum())
            most = max(FEWEST_CELLS, LEAST_SHARE.get(footprint.how, USUAL_SHARE) * cells)
            total, unlike, compared = total + cells, unlike + int(left.sum() >= most), compared + 1
        shares = {owner: (own[0] / total, own[1] / total) for owner, own in counts.items()}
        covered = sum(alike for _, alike in shares.values()) > MOSTLY
        return Match(covered and unlike < min(2, (compared + 1) // 2), shares)


def _key(footprint: Footprint, moment: Moment) -> Hashable:
    family = footprint.how if footprint.how in ("label", "picture") else ""
    return family, moment.position, moment.grid, len(moment.view)


def _are_near(one: Moment, other: Moment) -> bool:
    corners = np.array([one.box, other.box])
    starts, ends = corners[:, :2], corners[:, :2] + corners[:, 2:]
    return bool((starts.max(axis=0) - ends.min(axis=0) < STRAY // 2).all())


def _compared(change: Array, other: Array, footprint: Footprint) -> tuple[Array, Array]:
    """The cells that the other has too, and those that changed within the range of its own."""
    around = np.ones((1 if footprint.how == "label" else STRAY,) * 2, np.uint8)
    present = (~np.isnan(other[..., 0])).astype(np.uint8)
    there, other = cv2.dilate(present, around) > 0, np.nan_to_num(other)
    if footprint.how == "label":
        return cv2.dilate(present, np.ones((5, 5), np.uint8)) > 0, (change * other)[..., 0] > 0
    slack = NOISE_LEVELS + NOISE_SHARE * abs(change)
    alike = (
        (cv2.erode(other, around) - slack <= change) & (change <= cv2.dilate(other, around) + slack)
    ).all(axis=2)
    if footprint.how == "picture":  # it lacks the cells of that night's other findings
        return there, alike | (cv2.erode(present, around) == 0)
    return there, alike & there


def same_amount(one: Footprint, other: Footprint) -> bool:
    """Of two changes of the whole run, of one kind."""
    return max(one.amount, other.amount) <= SAME_AMOUNT * min(one.amount, other.amount)
