"""Which images of a folder are the frames of one recording, and where in it each belongs."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from statistics import median_low

import numpy as np

from playlens.base.errors import PlaylensError
from playlens.base.pictures import grey_thumbnail, layouts, paired_distances
from playlens.footage.images import read_image

SURE_LENGTH = 12  # files; more than the few screenshots or thumbnails that lie about in folders
STRAY_SHARE = 0.1  # of the longest sequence; a few numbered files under this are no second pass

_NUMBER = re.compile(r"-?[0-9]+")
# 2024-05-01 12-30-59, 20240501123059 or 1714566659.25: these order files, but don't count them.
_TIME_OF_DAY = re.compile(
    r"20\d\d[-_.]?[01]\d[-_.]?[0-3]\d\D{0,4}\d\d[-_.:]?\d\d[-_.:]?\d\d|\d{10}\.\d+"
)


@dataclass(frozen=True)
class FrameSequence:
    """`numbers` rise, one for each file. Files that only have an order get none."""

    name: str
    files: list[Path]
    numbers: list[int]

    def places(self) -> list[int]:
        """In frames from the first. The usual step, such as every tenth number, is one frame."""
        steps = [after - before for before, after in pairwise(self.numbers)]
        if not steps:
            return list(range(len(self.files)))
        least = min(steps)
        # Numbers that are milliseconds step by 33, 33, 34.
        usual = median_low(steps) if any(step % least for step in steps) else least
        return [0, *accumulate(max(1, round(step / usual)) for step in steps)]

    def holes(self) -> list[str]:
        """Each run of missing numbers, such as "50 to 99"."""
        holes = []
        for (a, first), (b, second) in pairwise(zip(self.numbers, self.places(), strict=False)):
            if second - first > 1:
                step = (b - a) // (second - first)
                holes.append(f"{a + step} to {b - step}" if second - first > 2 else str(a + step))
        return holes


def find_sequences(images: Sequence[Path]) -> list[FrameSequence]:
    """Longest first, without stray images. `images` are in natural order."""
    in_order = [FrameSequence("*", list(images), [])] if images else []
    times = {match[0] for image in images if (match := _TIME_OF_DAY.search(image.stem))}
    if len(times) > SURE_LENGTH or (times and len(times) == len(images)):
        return in_order
    by_prefix = defaultdict(list)
    for image in images:
        if first := _NUMBER.search(image.stem):
            by_prefix[image.stem[: first.start()]].append(image)
    found = [sequence for group in by_prefix.values() for sequence in _split(group)]
    found.sort(key=lambda sequence: -len(sequence.files))
    longest = len(found[0].files) if found else 0
    if longest < 2 and len(images) > longest:
        return in_order
    least = min(SURE_LENGTH, max(2, STRAY_SHARE * longest), longest)
    found = [sequence for sequence in found if len(sequence.files) >= least]
    # Names such as hashes fall into small groups by chance.
    return found if 2 * sum(len(sequence.files) for sequence in found) >= len(images) else in_order


def has_time_of_day(image: Path) -> bool:
    return bool(_TIME_OF_DAY.search(image.stem))


def _split(images: list[Path]) -> list[FrameSequence]:
    """The frame number is the number that varies most: not the camera's, the take's or the size."""
    columns = zip(*(_NUMBER.finditer(image.stem) for image in images), strict=False)
    matches = max(columns, key=lambda column: len({match[0] for match in column}))
    # The hyphen of shot-0001 only separates; that of shot.-001 beside shot.0001 is a sign.
    signed = not all(m[0][0] == "-" and m.string[: m.start()][-1:].isalnum() for m in matches)
    by_head = defaultdict(list)
    for image, match in zip(images, matches, strict=True):
        number = int(match[0]) if signed else abs(int(match[0]))
        head = image.name[: match.start()] + ("" if signed else "-")
        by_head[head].append((number, image.name[match.end() :], len(match[0]), image))
    named = defaultdict(list)
    for head, entries in by_head.items():
        # While the numbers are unique, what follows them is a remark and not a second pass.
        unique = len({entry[0] for entry in entries}) == len(entries)
        unique_by_tail = len({entry[:2] for entry in entries}) == len(entries)
        for number, tail, digits, image in entries:
            marks = "#" * (1 if unique_by_tail else digits)
            named[head + marks + (entries[0][1] if unique else tail)].append((number, image))
    return [
        FrameSequence(name, [image for _, image in sorted(own)], sorted(n for n, _ in own))
        for name, own in named.items()
    ]


SAMPLES, LATER = 12, 4  # places in the folder, and the frames after which motion has added up
# Distances of layouts: a repeated frame's, and the most that one step of a fast turn gives.
REPEATED, ONE_STEP = 0.02, 0.4
NEARER = 0.75  # of the distance to the later frame
CONTINUOUS = 0.4  # of the samples; the rest may be cuts and quick turns
MOST_SCREENSHOTS = 500  # more numbered images than this are frames, whatever they show


def are_screenshots(images: list[Path]) -> bool:
    """Frames have an order in their names, and each leads on to the next."""
    sequence = find_sequences(images)[0]
    files = sequence.files
    if not (sequence.numbers or has_time_of_day(files[0])) or len(files) < 2:
        return True
    if len(files) > MOST_SCREENSHOTS:
        return False
    continuous = []
    for first in np.unique(np.linspace(0, max(0, len(files) - 1 - LATER), SAMPLES).astype(int)):
        with contextlib.suppress(PlaylensError):  # reading the recording reports it
            three = files[first], files[first + 1], files[min(first + LATER, len(files) - 1)]
            seen = layouts(np.array([grey_thumbnail(read_image(file)) for file in three]))
            step, later = paired_distances(seen[1:], seen[[0, 0]])
            continuous.append(step < max(REPEATED, min(ONE_STEP, NEARER * later)))
    return sum(continuous) < CONTINUOUS * len(continuous)
