"""Lasting faults of any play, compared by the cells of good views that they lie on."""

from collections.abc import Collection
from functools import lru_cache

from playlens.base.types import Array
from playlens.results.patches import Patches, Spot

SAME_CHANGE = 0.75  # a cosine; two faults of one surface reach 0.65
FEWEST_CELLS = 12  # that two nights must both have seen, to say anything of each other
ELSEWHERE = 0.2  # the share of a fault's cells that may have been right on a known one's night
SEEN, STILL_THERE = 0.25, 0.25  # shares of a fault's cells: that were right, and that were wrong


@lru_cache(maxsize=256)
def _masks(patches: Patches) -> dict[int, Array]:
    return patches.masks()


def _shared(one: Patches, other: Patches) -> int:
    ours, theirs = _masks(one), _masks(other)
    if (one.rows, one.columns) != (other.rows, other.columns):
        return 0
    return sum(int((ours[view] & theirs[view]).sum()) for view in ours.keys() & theirs.keys())


def is_within(spot: Spot, known: Spot) -> bool:
    """The same change of the same cells. Its like, where that night saw none, is another."""
    if len(spot.change) != len(known.change) or spot.direction @ known.direction < SAME_CHANGE:
        return False
    on, off = _shared(spot.wrong, known.wrong), _shared(spot.wrong, known.right)
    return on >= FEWEST_CELLS and off <= ELSEWHERE * (on + off)


def is_mended(spot: Spot, right: Patches, tonight: Collection[Spot]) -> bool:
    """`right` is what tonight's visits showed to be so."""
    mended, wrong = _shared(spot.wrong, right), sum(_shared(spot.wrong, o.wrong) for o in tonight)
    seen = mended >= max(FEWEST_CELLS, SEEN * _shared(spot.wrong, spot.wrong))
    return seen and wrong < STILL_THERE * (mended + wrong)
