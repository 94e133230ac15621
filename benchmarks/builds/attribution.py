"""Which of a build's changes each finding shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.builds.masks import Mask

# A box lies on a change that fills a tenth of it. Far less will do if it holds most of the
# change, since the box of a whole label is right for one changed digit.
FILLED, FILLED_IF_HELD, HELD = 0.1, 0.01, 0.5
MOST_OF_THE_PICTURE = 0.5


@dataclass(frozen=True)
class Finding:
    """`boxes` are time, left, top, right and bottom. With no region, that is the whole picture."""

    id: str
    boxes: Sequence[Sequence[float]]
    description: str = ""

    @property
    def wide(self) -> bool:
        areas = [(right - left) * (bottom - top) for _, left, top, right, bottom in self.boxes]
        return bool(np.mean(areas) > MOST_OF_THE_PICTURE)


@dataclass(frozen=True)
class Overlap:
    """Pixels, summed along a finding's track."""

    shared: int
    boxed: int
    masked: int

    @property
    def over_union(self) -> float:
        return self.shared / (self.boxed + self.masked - self.shared)

    @property
    def holds_most(self) -> bool:
        return self.shared > HELD * self.masked

    @property
    def lies_on(self) -> bool:
        return self.shared > (FILLED_IF_HELD if self.holds_most else FILLED) * self.boxed


@dataclass(frozen=True)
class Build:
    """`shown` has, for each finding's id, its changes: none if it is stray, two if it merges."""

    name: str
    changes: Sequence[str]
    findings: Sequence[Finding]
    shown: Mapping[str, set[str]]
    found: set[str]


def overlap(finding: Finding, mask: Mask) -> Overlap:
    shared = boxed = masked = 0
    for time, left, top, right, bottom in finding.boxes:
        frame = mask.frame(mask.index_at(time))
        height, width = frame.shape
        rows = slice(max(0, round(top * height)), round(bottom * height))
        inside = frame[rows, max(0, round(left * width)) : round(right * width)]
        shared += np.count_nonzero(inside)
        boxed += inside.size
        masked += np.count_nonzero(frame)
    return Overlap(shared, boxed, masked)


def attribute(name: str, findings: Sequence[Finding], masks: Mapping[str, Mask]) -> Build:
    """A finding goes to the change that it overlaps best, as masks overlap each other."""
    shown: dict[str, set[str]] = {}
    also_held: dict[str, set[str]] = {}
    for finding in findings:
        under = changes_under(finding, masks)
        best = max(under, key=lambda change: under[change].over_union, default=None)
        shown[finding.id] = {best} if best else set()
        also_held[finding.id] = {
            change
            for change in under
            if under[change].holds_most and masks[change].extent == "local"
        }
    # A change with no finding of its own is merged into those that hold it.
    covered = set().union(*shown.values())
    for finding in findings:
        shown[finding.id] |= also_held[finding.id] - covered
    found = {
        change
        for finding in findings
        for change in shown[finding.id]
        if finding.wide or masks[change].extent != "whole_picture"
    }
    return Build(name, list(masks), findings, shown, found)


def changes_under(finding: Finding, masks: Mapping[str, Mask]) -> dict[str, Overlap]:
    overlaps = {change: overlap(finding, mask) for change, mask in masks.items()}
    if not finding.wide:
        return {change: each for change, each in overlaps.items() if each.lies_on}
    # A box round everything points at no object, however surely it holds one.
    return {
        change: each
        for change, each in overlaps.items()
        if each.shared > (0 if masks[change].extent != "local" else HELD * each.boxed)
    }
