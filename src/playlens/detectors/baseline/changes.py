"""From the places that differ at each tick to the changes that last."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from playlens.base.types import Array, Region
from playlens.detectors.baseline.alignment import TICK
from playlens.detectors.protocol import Finding

LASTING, WINDOW = 5, 9  # ticks, of so many in a row; a spark or a muzzle flash is briefer
GLARING_SHARE, GLARING_SCORE = 0.1, 2  # a share of the picture, at so many thresholds
GLARING_LASTING = 3  # ticks that suffice for that
LONGEST_BLINK = 3  # ticks for which a change may be out of sight and still be followed
TRAVEL = 4  # cells, 5% of the picture's width, that a change is sought from where it last was
SUDDEN = 2  # times the last tick's weight; more is a flash beside it, and not its peak
SAME_CHANGE = 1.0  # seconds between two changes that are told as one
BACKGROUND = 8.0  # seconds; a change so much longer than another is a fault of its own


@dataclass
class _Track:
    """`cells` are where it was last seen; the peak is where the most of it showed."""

    cells: Array
    ticks: list[int] = field(default_factory=list)
    glaring_ticks: int = 0
    lasts: bool = False
    score: float = 0
    weight: float = 0
    peak_weight: float = 0
    peak: int = 0
    peak_cells: Array | None = None

    def see(self, tick: int, cells: Array, scores: Array) -> None:
        self.cells, inside = cells, scores[cells]
        self.ticks = [*self.ticks[:1], *self.ticks[1:][-LASTING:], tick]
        self.glaring_ticks += int((inside > GLARING_SCORE).sum() >= GLARING_SHARE * cells.size)
        self.lasts |= self.glaring_ticks >= GLARING_LASTING or (
            len(self.ticks) >= LASTING and tick - self.ticks[-LASTING] < WINDOW
        )
        self.score = max(self.score, float(inside.max()))
        steady, self.weight = min(self.weight, inside.sum()), float(inside.sum())
        sudden = self.weight > SUDDEN * steady
        if self.peak_cells is None or (steady >= self.peak_weight and not sudden):
            self.peak_weight, self.peak, self.peak_cells = steady, tick, cells


class ChangeFinder:
    """Follows each place that differs as it moves over the screen. Tick 0 is at `start` seconds."""

    def __init__(self, start: float) -> None:
        self._start = start
        self._tracks: list[_Track] = []
        self._found: list[Finding] = []

    def push(self, tick: int, scores: Array) -> None:
        self._close([own for own in self._tracks if tick - own.ticks[-1] > LONGEST_BLINK + 1])
        over = scores > 1
        if not over.any():
            return
        reach = np.ones((2 * TRAVEL + 1,) * 2, np.uint8)
        unclaimed = over.copy()
        count, groups = cv2.connectedComponents(cv2.dilate(over.astype(np.uint8), reach))
        for track in self._tracks:  # the oldest first, so that it goes on where two meet
            cells = unclaimed & np.isin(groups, groups[track.cells])
            if cells.any():
                track.see(tick, cells, scores)
                unclaimed &= ~cells
        for group in range(1, count):
            if (cells := unclaimed & (groups == group)).any():
                self._tracks.append(_Track(cells))
                self._tracks[-1].see(tick, cells, scores)

    def finish(self) -> list[Finding]:
        self._close(self._tracks)
        return _joined(self._found)

    def _close(self, tracks: list[_Track]) -> None:
        self._found += [self._finding(track) for track in tracks if track.lasts]
        self._tracks = [own for own in self._tracks if all(own is not t for t in tracks)]

    def _finding(self, track: _Track) -> Finding:
        assert track.peak_cells is not None
        rows, columns = track.peak_cells.shape
        left, top, width, height = cv2.boundingRect(track.peak_cells.astype(np.uint8))
        region = Region(left / columns, top / rows, (left + width) / columns, (top + height) / rows)
        ticks = track.ticks[0], track.ticks[-1] + 1, track.peak
        start, end, peak = (self._start + TICK * tick for tick in ticks)
        share = max(track.peak_cells.mean(), 0.001)
        reason = f"{share:.{int(share < 0.1)}%} of the picture differs from the baseline"
        return Finding(start, end, peak, track.score, "changed", reason, region)


def _joined(changes: Iterable[Finding]) -> list[Finding]:
    """One wrong texture shows on many walls, and comes and goes as the camera turns."""
    joined: list[Finding] = []
    for change in sorted(changes, key=lambda change: change.start):
        for index, own in enumerate(joined):
            lengths = sorted(one.end - one.start for one in (own, change))
            overlap = min(own.end, change.end) - change.start
            beneath = overlap > SAME_CHANGE / 2 and lengths[1] - lengths[0] > BACKGROUND
            if overlap > -SAME_CHANGE and not (beneath and _apart(own, change)):
                worst = max(own, change, key=lambda one: one.score)
                joined[index] = replace(worst, start=own.start, end=max(own.end, change.end))
                break
        else:
            joined.append(change)
    return joined


def _apart(one: Finding, other: Finding) -> bool:
    assert one.region and other.region
    corners = np.array([one.region, other.region])
    return bool((corners[:, :2].max(axis=0) >= corners[:, 2:].min(axis=0)).any())
