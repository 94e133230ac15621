"""Telling a folder of separate screenshots from the frames of one recording."""

import contextlib
from pathlib import Path

import numpy as np

from playlens.base.errors import PlaylensError
from playlens.base.pictures import grey_thumbnail, layouts, paired_distances
from playlens.footage.images import read_image
from playlens.footage.sequences import find_sequences, has_time_of_day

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
