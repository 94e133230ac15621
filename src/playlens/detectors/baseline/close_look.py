"""A second look at suspect places, in the very frames that were compared and at their own size."""

from collections.abc import Callable

import cv2
import numpy as np

from playlens.base.types import Array, Picture
from playlens.detectors.baseline.local_error import View, scores_in_place
from playlens.detectors.baseline.settings import ReplaySettings
from playlens.detectors.baseline.tracking import Track

LOOKS = 3  # at each suspect


def confirmed(
    suspect: Track,
    pictures_at: Callable[[int], tuple[Picture, Picture] | None],
    settings: ReplaySettings,
) -> float:
    """Its score there, in thresholds; 0 if the two have no such frames in common.

    Two encoders differ all over at that size, so it must also stand out from the rest of the frame.
    """
    ticks, scores = sorted(suspect.seen), []
    for tick in ticks[len(ticks) // (2 * LOOKS) :: max(1, len(ticks) // LOOKS)][:LOOKS]:
        if not (pictures := pictures_at(tick)):
            return 0
        size = min(own.shape[1::-1] for own in pictures)
        ours, theirs = (View(cv2.resize(p, size, interpolation=cv2.INTER_AREA)) for p in pictures)
        fine = scores_in_place(ours, theirs, settings)
        cells: Array = cv2.resize(fine, suspect.grid, interpolation=cv2.INTER_AREA)
        left, top, right, bottom = suspect.seen[tick][:4].astype(int)
        inside = np.quantile(cells[top:bottom, left:right], 0.75)
        cells[max(0, top - 2) : bottom + 2, max(0, left - 2) : right + 2] = 0
        scores.append(inside / max(1, settings.stands_out * np.quantile(cells, 0.95)))
        if scores[-1] <= 1:
            break
    return float(min(scores))
