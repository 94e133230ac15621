"""Findings against a baseline, compared by where they are and by what became of that place."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import product
from typing import Generic, NamedTuple, TypeVar

import cv2
import numpy as np
from scipy.ndimage import binary_opening

from playlens.base.types import Array, Region
from playlens.results.footprint import Footprint, Moment

Owner = TypeVar("Owner", bound=Hashable)

SAME_VIEW = 5  # grey levels between two baselines' pictures of one moment
STRAY = 2  # cells by which another run's frame may show the same spot elsewhere
NOISE_LEVELS, NOISE_SHARE = 6, 0.2  # by which two runs of one build change a cell differently
# A moment shows something else from 0.08% of the picture, and from these shares of its own cells.
FEWEST_CELLS, LEAST_SHARE, LEAST_OF_A_LABEL = 3, 0.015, 0.04
# Levels; a cell that changed by less may be over the threshold in one run and under it in the next.
FAINTEST = {"picture": 0, "label": 70}
LEAST_BETWEEN_FRAMES = 0.15  # where two runs have no frame in common
OVERHANG = 2  # moments
MOSTLY = 0.5
NEAR = 0.08  # of the picture
SAME_AMOUNT = 1.25  # times the score of a change of the whole run


class Match(NamedTuple, Generic[Owner]):
    """How footprints lie on others.

    Attributes:
        explained: The others account for all of them, so nothing new can hide there.
        there, alike: By owner: the share of the cells that it has too, and that changed alike.
    """

    explained: bool
    there: dict[Owner, float]
    alike: dict[Owner, float]


class FootprintIndex(Generic[Owner]):
    """By the baseline's moment, so that a finding is compared only with those that could be it."""

    def __init__(self, footprints: Iterable[tuple[Owner, Footprint]] = ()) -> None:
        self._entries = defaultdict[Hashable, list[tuple[Owner, Footprint, Moment]]](list)
        self._views = defaultdict[Hashable, bytearray](bytearray)
        for owner, footprint in footprints:
            self.add(owner, footprint)

    def add(self, owner: Owner, footprint: Footprint) -> None:
        for moment in footprint.moments:
            self._entries[key := _key(footprint, moment)].append((owner, footprint, moment))
            self._views[key] += bytes.fromhex(moment.view)

    def _at(
        self, footprint: Footprint, moment: Moment
    ) -> Iterator[tuple[Owner, Footprint, Moment]]:
        entries = self._entries.get(key := _key(footprint, moment), [])
        if entries and (view := np.frombuffer(bytes.fromhex(moment.view), np.uint8)).size:
            views = np.array(self._views[key], np.int16).reshape(len(entries), -1)
            entries = [entries[n] for n in np.flatnonzero(abs(views - view).mean(1) < SAME_VIEW)]
        return (own for own in entries if _are_near(moment, own[2]))

    def match(self, *footprints: Footprint) -> Match[Owner]:
        counts = defaultdict[Owner, Array](lambda: np.zeros(2))
        total, covered, beyond, explained = 0, 0, 0, True
        for footprint in footprints:
            near = [list(self._at(footprint, moment)) for moment in footprint.moments]
            # A long finding keeps only some of its moments, and says nothing of those between.
            step = max((own.step for found in near for _, own, _ in found), default=footprint.step)
            unlike, loose = [], 0
            goes_on = _goes_on(footprint, [bool(found) for found in near])
            for moment, found, excused in zip(footprint.moments, near, goes_on, strict=True):
                if moment.position % step:
                    continue
                change = moment.cells(around=moment, margin=STRAY)
                inside = ~np.isnan(change[..., 0])
                if excused:
                    total, beyond = total + int(inside.sum()), beyond + int(inside.sum())
                    continue
                by_owner = defaultdict[Owner, Array](lambda: np.zeros((2, *inside.shape), bool))  # noqa: B023
                for owner, theirs, other in found:
                    by_owner[owner] |= _compared(
                        change, other.cells(moment, STRAY), footprint, theirs
                    )
                for owner, maps in by_owner.items():
                    counts[owner] += (maps & inside).sum(axis=(1, 2))
                alike = np.any([own[1] for own in by_owner.values()], axis=0) & inside
                faintest = FAINTEST.get(footprint.how, 2 * NOISE_LEVELS)
                left = inside & ~alike & (abs(change).max(axis=2) >= faintest)
                least = LEAST_OF_A_LABEL if footprint.how == "label" else LEAST_SHARE
                if not all(own.exact for own in (moment, *(other for _, _, other in found))):
                    least, loose = max(least, LEAST_BETWEEN_FRAMES), loose + 1
                    # Its edges have moved a little, and take on the colours behind them.
                    left = binary_opening(left, np.ones((2, 2)))
                unlike.append(left.sum() >= max(FEWEST_CELLS, least * inside.sum()))
                total, covered = total + int(inside.sum()), covered + int(alike.sum())
            # At the edge of sight, one run may show a thing a moment sooner than another.
            explained &= bool(unlike) and sum(unlike) <= (len(unlike) > 3) + round(loose / 3)
        shares = ({owner: own[side] / total for owner, own in counts.items()} for side in (0, 1))
        return Match(explained and covered > MOSTLY * (total - beyond), *shares)

    def has(self, owner: Owner, footprints: Sequence[Footprint]) -> bool:
        """Most of them; or all, for a label, whose digits differ by a stroke."""
        match = self.match(*footprints)
        exact = match.explained or any(own.how != "label" for own in footprints)
        return exact and match.alike.get(owner, 0) > MOSTLY


def _goes_on(footprint: Footprint, met: Sequence[bool]) -> list[bool]:
    """For each moment: it shows the same change, just before or after those that are `met`.

    A capture at another pace catches more or less of a thing as it comes and goes.
    """
    if not any(met):
        return [False] * len(met)
    changes = [np.nanmedian(own.cells(own, 0), axis=(0, 1)) for own in footprint.moments]
    ends = np.flatnonzero(met)[[0, -1]]
    nearest = np.arange(len(met)).clip(*ends)
    return [
        0 < abs(number - end) <= OVERHANG
        and bool((abs(own - changes[end]) <= NOISE_LEVELS + NOISE_SHARE * abs(own).max()).all())
        for number, (own, end) in enumerate(zip(changes, nearest, strict=True))
    ]


def _key(footprint: Footprint, moment: Moment) -> Hashable:
    family = footprint.how if footprint.how in ("label", "panel", "picture") else ""
    return family, moment.position, moment.grid, len(moment.view)


def _are_near(one: Moment, other: Moment) -> bool:
    return all(
        max(one.box[n], other.box[n]) - min(own[n] + own[n + 2] for own in (one.box, other.box))
        < STRAY
        for n in (0, 1)
    )


def passes_near(one: Footprint, other: Footprint) -> bool:
    """At about the same moment of the baseline. Between two runs' frames, things move."""

    def box(moment: Moment) -> Region:
        left, top, width, height = moment.box
        corners = np.array([[left, top], [left + width, top + height]]) / moment.grid
        return Region(*(corners + [[-NEAR / 2], [NEAR / 2]]).ravel().tolist())  # noqa: RUF005

    return any(
        box(ours).overlap(box(theirs))
        for ours, theirs in product(one.moments, other.moments)
        if abs(ours.position - theirs.position) <= max(one.step, other.step)
    )


def _compared(change: Array, other: Array, ours: Footprint, theirs: Footprint) -> Array:
    """The cells that the other has too, and those that changed within the range of its own."""
    around = np.ones((2 * STRAY + 1,) * 2, np.uint8)
    present = (~np.isnan(other[..., 0])).astype(np.uint8)
    there, other = cv2.dilate(present, around) > 0, np.nan_to_num(other)
    if ours.how == "label":
        return np.array([there, (change * other)[..., 0] > 0])
    slack = NOISE_LEVELS + NOISE_SHARE * abs(change)
    low, high = cv2.erode(other, around) - slack, cv2.dilate(other, around) + slack
    alike = ((low <= change) & (change <= high)).all(axis=2)
    if ours.how == "picture":  # it lacks the cells of that night's other findings
        return np.array([there, alike | (cv2.erode(present, around) == 0)])
    # What shows behind a missing thing may have changed too.
    return np.array([there, there & (alike | (ours.how == theirs.how == "missing"))])


def same_amount(one: Footprint, other: Footprint) -> bool:
    """Of two changes of the whole run, of one kind."""
    return max(one.amount, other.amount) <= SAME_AMOUNT * min(one.amount, other.amount)
