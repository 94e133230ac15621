"""What turns a baseline's pictures into a recording's: framing, tone and sharpness."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from playlens.base.types import Array, Picture
from playlens.detectors.tone import MISREADINGS, PictureChange, Tone, change_by, fit_tone

SAMPLE_GRID = 32, 18  # cells of a picture; their means don't depend on noise or a little motion
BAND, CELLS_A_BAND = 32, 400  # levels; or a dark game's few bright cells would have no say
NOISE = 0.15  # levels that a less simple tone must gain
NOTICEABLE = 0.5  # levels; a smaller correction is left out
LEAST_SHIFT, MOST_SHIFT = 0.2, 3.0  # pixels, at a corner; trimming bars leaves no more than that
FRAMING_SAMPLES = 7
EDGE_LEVELS = 4  # more detail than noise gives
LEAST_SHARPENED = 0.6  # of the detail; a recording with less is matched by a wider blur
BLURS = np.geomspace(0.5, 6, 16)  # pixels, a Gaussian's deviation
LEAST_SHARPER = 0.04  # a share that is lost in the thresholds


@dataclass(frozen=True)
class Correction:
    """What turns a baseline's pictures into a recording's.

    Attributes:
        sharpness: The recording's finest detail over the baseline's.
        blur: In pixels, where so much detail is lost that it takes a blur to match.
        scenery: Some of the baseline's colours.
    """

    tone: Tone | None = None
    framing: Array | None = None
    sharpness: float = 1.0
    blur: float = 0.0
    scenery: Picture | None = None

    @staticmethod
    def fit(moments: Sequence[tuple[Picture, Picture]]) -> "Correction":
        """From pictures of the same moments, in the recording and in the baseline."""
        if not moments:
            return Correction()
        ours, theirs = zip(*moments, strict=True)
        capture = Correction(None, _fit_framing(ours, theirs))._with_tone(ours, theirs)
        matched = [capture.apply(picture) for picture in theirs]
        if (sharpness := _fit_sharpness(ours, matched)) >= LEAST_SHARPENED:
            return replace(capture, sharpness=sharpness)

        def error(blur: float) -> float:
            pairs = zip(ours, matched, strict=True)
            return sum(cv2.norm(own, _blurred(other, blur), cv2.NORM_L1) for own, other in pairs)

        # A blur evens out the cells too, which would pass for a loss of contrast.
        return Correction(None, capture.framing, sharpness, min(BLURS, key=error))._with_tone(
            ours, theirs
        )

    def _with_tone(self, ours: Sequence[Picture], theirs: Sequence[Picture]) -> "Correction":
        wanted, given = _cells(ours), _cells([self.apply(picture) for picture in theirs])
        some = _from_each_band(given)
        tone = fit_tone(given[some][None], wanted[some][None], NOISE)
        noticeable = np.percentile(abs(tone.exactly(given) - given), 99.5) > NOTICEABLE
        return replace(self, tone=tone if noticeable else None, scenery=given)

    @property
    def resamples(self) -> bool:
        return self.framing is not None or self.sharpness != 1

    @property
    def resampled(self) -> float:
        """The share by which the baseline's detail is strengthened or softened."""
        return min(abs(self.sharpness - 1), 1)

    def apply(self, picture: Picture) -> Picture:
        """A baseline's picture as the recording's capture would have it."""
        picture = _blurred(_framed(picture, self.framing), self.blur)
        if self.tone:
            picture = self.tone.apply(picture)
        if self.sharpness != 1 and not self.blur:
            sharpness = min(self.sharpness, 2)
            picture = cv2.addWeighted(picture, sharpness, _soft(picture), 1 - sharpness, 0)
        return picture

    def forgiving(self, ours: Picture, theirs: Picture, toned: Picture) -> Picture:
        """Ours, less what lies between a baseline's picture and its `toned` form.

        A curve acts on fine print before that is averaged away, and so changes it by less. A
        dimmer sun leaves the sky, the shadows and the HUD as they were.
        """
        plain = _blurred(_framed(theirs, self.framing), self.blur)
        within = cv2.min(cv2.max(ours, cv2.min(plain, toned)), cv2.max(plain, toned))
        return cv2.add(toned, cv2.subtract(ours, within, dtype=cv2.CV_16S), dtype=cv2.CV_8U)

    def shows_tone(self, ours: Picture, theirs: Picture) -> int:
        """1 if this moment has the tone, -1 if it plainly lacks it, and 0 if it can't tell."""
        wanted, given = _cells([ours]), _cells([theirs])
        tones = self.tone or Tone(), Tone()
        toned, plain = (float(abs(own.exactly(given) - wanted).mean()) for own in tones)
        return int(plain > toned + NOTICEABLE) - int(toned > 2 * plain + 2 * NOTICEABLE)

    def tone_change(self, throughout: bool) -> PictureChange | None:
        """A video that is misread is so from its first frame to its last."""
        if self.tone is None or self.scenery is None:
            return None
        return change_by(self.tone, self.scenery, MISREADINGS if throughout else [Tone()])


def _blurred(picture: Picture, blur: float) -> Picture:
    return cv2.GaussianBlur(picture, (0, 0), blur) if blur else picture


def _soft(picture: Picture) -> Picture:
    return cv2.GaussianBlur(picture, (3, 3), 0)


def _fit_sharpness(ours: Sequence[Picture], theirs: Sequence[Picture]) -> float:
    """By the median edge, so that a missing object doesn't count."""
    own, other = (np.array([cv2.absdiff(p, _soft(p)) for p in side]) for side in (ours, theirs))
    edges = np.maximum(own, other) > EDGE_LEVELS
    if not edges.any():
        return 1
    sharpness = float(np.median((own[edges] + 0.5) / (other[edges] + 0.5)))
    return sharpness if abs(sharpness - 1) > LEAST_SHARPER else 1


def _cells(pictures: Sequence[Picture]) -> Picture:
    return np.vstack([cv2.resize(p, SAMPLE_GRID, interpolation=cv2.INTER_AREA) for p in pictures])


def _from_each_band(cells: Picture) -> Array:
    bands, chosen = cells.max(axis=2) // BAND, np.zeros(cells.shape[:2], bool)
    for band in np.unique(bands):
        own = np.random.default_rng(0).permutation(np.flatnonzero(bands == band))
        chosen.flat[own[:CELLS_A_BAND]] = True
    return chosen


def _framed(picture: Picture, framing: Array | None) -> Picture:
    if framing is None:
        return picture
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, framing, picture.shape[1::-1], None, flags, cv2.BORDER_REPLICATE)


def _fit_framing(ours: Sequence[Picture], theirs: Sequence[Picture]) -> Array | None:
    """A shift and scale on which all moments agree; a moving camera gives each its own."""
    fits, same = [], np.eye(2, 3, dtype=np.float32)
    stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 1e-3
    for pair in list(zip(ours, theirs, strict=True))[:: max(1, len(ours) // FRAMING_SAMPLES)]:
        own, other = (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in pair)
        with contextlib.suppress(cv2.error):  # a blank picture has no framing
            fits.append(cv2.findTransformECC(own, other, same.copy(), cv2.MOTION_AFFINE, stop)[1])
    if not fits:
        return None
    height, width = ours[0].shape[:2]
    corners = np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])
    framing = np.median(fits, axis=0)
    shift = abs((framing - same) @ corners).max()
    scatter = np.median(abs((np.array(fits) - framing) @ corners).max(axis=(1, 2)))
    return framing if max(LEAST_SHIFT, 2 * scatter) < shift < MOST_SHIFT else None
