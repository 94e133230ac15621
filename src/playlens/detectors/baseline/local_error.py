"""How much two pictures of one moment differ, place by place, in thresholds.

As in NVIDIA's FLIP, the difference is taken in opponent colours after the eye's blur. As in
Unreal's screenshot comparison, it is judged in small patches, so that a small object counts.
"""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from playlens.base.types import Array, Picture
from playlens.detectors.baseline.settings import ReplaySettings

# RGB to luma and two colour differences, which encoders keep less well.
OPPONENT = np.array([[0.299, 0.587, 0.114], [0.5, -0.419, -0.081], [-0.169, -0.331, 0.5]])
PATCH = 2.0  # pixels, a Gaussian's deviation: about the size of the smallest fault
WIDE = 9  # cells a side, over which a faint change of light or colour is averaged

TEXTURED = 3.0  # levels of contrast from which a patch says how the error grows with contrast

MOVING = 6.0  # levels by which a patch differs from the next frame, to say which of the two fits
BETWEEN = 0.25  # the share of that difference from which a picture lies between the two frames
AROUND, SPREAD = 15, 1.5  # cells a side, and times their mean disagreement
FLOW_SLACK = 0.3  # pixels; the optical flow's own error


class View:
    """A picture, with the forms of it that comparisons share. Maps have half its size.

    `resampled` is the share by which its detail was strengthened or softened to match the other's.
    """

    def __init__(self, picture: Picture, resampled: float = 0) -> None:
        self.picture, self.resampled = picture, resampled
        self.colours = cv2.GaussianBlur(
            cv2.transform(picture.astype(np.float32), OPPONENT), (3, 3), 0.6
        )

    @cached_property
    def grey(self) -> Array:
        return cv2.cvtColor(self.picture, cv2.COLOR_RGB2GRAY)

    @cached_property
    def contrast(self) -> Array:
        return _patches(self.colours - cv2.blur(self.colours, (5, 5)))

    def error(self, other: "View") -> Array:
        return _patches(self.colours - other.colours)

    def flow_to(self, other: "View") -> Array:
        finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        finder.setFinestScale(1)
        return finder.calc(self.grey, other.grey, None)  # type: ignore[call-overload]

    def moved_back(self, flow: Array) -> "View":
        return View(moved_back(self.picture, flow, cv2.INTER_LINEAR), self.resampled)


def moved_back(values: Array, flow: Array, interpolation: int) -> Array:
    flags = interpolation | cv2.WARP_RELATIVE_MAP
    return np.asarray(cv2.remap(values, flow, None, flags, None, cv2.BORDER_REPLICATE))


def halved(values: Array) -> Array:
    return cv2.resize(values, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def lengths(vectors: Array) -> Array:
    return np.sqrt(cv2.transform(vectors * vectors, np.ones((1, vectors.shape[2]))))


def _patches(differences: Array) -> Array:
    return cv2.GaussianBlur(halved(lengths(differences)), (5, 5), PATCH / 2)


def _middle(values: Array) -> float:
    """The median, without `np.median`'s checks, which take longer than the sorting."""
    return float(np.partition(values, values.size // 2, axis=None)[values.size // 2])


def _thresholds(error: Array, ours: View, theirs: View, settings: ReplaySettings) -> Array:
    # An edge that only one of them has is a difference, and no reason to expect noise.
    contrast = np.minimum(ours.contrast, theirs.contrast)
    textured = contrast > TEXTURED
    share = _middle(error[textured] / contrast[textured]) if textured.any() else 0
    levels = _middle(error - share * contrast / 2)
    return (
        min(max(settings.noise_room * levels, settings.least_levels), settings.most_levels)
        + min(max(settings.noise_room * share / 2, settings.least_share), settings.most_share)
        * contrast
        + theirs.resampled * contrast
    )


def _wide_scores(ours: View, theirs: View, settings: ReplaySettings) -> Array:
    """An encoder keeps the mean of a wide area, so there a fainter change counts."""
    difference = halved(ours.colours - theirs.colours).clip(
        -2 * settings.wide_levels, 2 * settings.wide_levels
    )
    return lengths(cv2.blur(difference, (WIDE, WIDE))) / settings.wide_levels


def _detail_scores(ours: View, theirs: View, cells: int, settings: ReplaySettings) -> Array:
    """A blur over the whole picture would otherwise pass for the pair's noise."""
    own, other = (cv2.blur(view.contrast, (cells, cells)) for view in (ours, theirs))
    return abs(own - other) / (
        settings.detail_levels + settings.detail_share * np.minimum(own, other)
    )


def scores_in_place(ours: View, theirs: View, settings: ReplaySettings) -> Array:
    error = ours.error(theirs)
    # Noise hardly changes a patch's contrast, so a texture that is lost shows there sooner.
    lesser = np.minimum(ours.contrast, theirs.contrast)
    allowed = settings.texture_levels + (settings.texture_share + theirs.resampled) * lesser
    texture = abs(ours.contrast - theirs.contrast) / allowed
    patches = np.maximum(error / _thresholds(error, ours, theirs, settings), texture)
    return np.max(
        [
            patches,
            _wide_scores(ours, theirs, settings),
            _detail_scores(ours, theirs, WIDE, settings),
        ],
        axis=0,
    )


def lies_between(ours: View, theirs: View, neighbour: View) -> bool:
    """Whether `ours` may have been drawn between the two: it is off wherever they differ."""
    motion = theirs.error(neighbour)
    moving = motion > MOVING
    return bool(moving.any()) and _middle(ours.error(theirs)[moving] / motion[moving]) > BETWEEN


def scores_between(
    ours: View, theirs: View, neighbours: Sequence[View], settings: ReplaySettings
) -> Array:
    """For a moment that the baseline has no frame of: its frames around it, moved to fit.

    Where those still disagree, as on a timer or a flash, they can't say what lay between.
    """
    views = theirs, *neighbours
    flows = [ours.flow_to(view) for view in views]
    # No further than the baseline itself moves in a frame, or a wrong camera would be put right.
    pace = max(_middle(lengths(flow - flows[0])) for flow in flows[1:])
    if _middle(lengths(flows[0])) > pace + FLOW_SLACK:
        return scores_in_place(ours, theirs, settings)
    nearest, *others = moved = [v.moved_back(flow) for v, flow in zip(views, flows, strict=True)]
    errors = [ours.error(view) for view in (theirs, *moved)]
    error = np.min(errors, axis=0)
    disagreement = np.max([nearest.error(other) for other in others], axis=0)
    # Where the flow has failed, it has failed all around, and by chance the frames may agree.
    unsure = np.maximum(
        cv2.dilate(disagreement, np.ones((3, 3), np.uint8)),
        SPREAD * cv2.blur(disagreement, (AROUND, AROUND)),
    )
    thresholds = _thresholds(error, ours, nearest, settings)
    wide = np.min([_wide_scores(ours, view, settings) for view in moved], axis=0)
    detail = np.min([_detail_scores(ours, view, 3 * WIDE, settings) for view in views], axis=0)
    return np.max(
        [error / (thresholds + unsure), wide / (1 + unsure / settings.wide_levels), detail], axis=0
    )
