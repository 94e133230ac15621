"""Small forms of a picture that tell whether two show the same scene."""

import cv2
import numpy as np

from playlens.base.types import Array, Picture, unit

THUMBNAIL = 16, 9  # pixels: a scene's colours, and none of its details. Normal models store these.
THUMBNAIL_VALUES = THUMBNAIL[0] * THUMBNAIL[1] * 3
# The same scene differs by a codec's noise, in levels, and by a share of its own contrast.
NOISE, CONTRAST_SHARE = 2, 0.2

GREY_THUMBNAIL = 32, 18  # pixels; enough to tell one frame from the next
SOFT_LEVELS = 4  # a slope of fewer grey levels counts for less, since noise could turn it
FLAT = 1.5  # a constant among the slopes, so that two blank screens are alike and not all noise
UNLIKE = 0.5  # a distance of layouts; two moments of one level are further apart, HUD and all

HUES, GREYS = 12, 3
GREY_CHROMA, FULL_CHROMA = 12, 48  # levels between which a grey becomes a colour


def thumbnail(picture: Picture) -> Array:
    return cv2.resize(picture, THUMBNAIL, interpolation=cv2.INTER_AREA).ravel()


def distances(thumbnails: Array, one: Array) -> Array:
    return np.asarray(np.abs(thumbnails.astype(np.int16) - one).mean(axis=1))


def alike(thumbnails: Array, one: Array) -> Array:
    return distances(thumbnails, one) < NOISE + CONTRAST_SHARE * one.std()


def grey_thumbnail(picture: Picture) -> Array:
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey, GREY_THUMBNAIL, interpolation=cv2.INTER_AREA)


def layouts(grey_thumbnails: Array) -> Array:
    """Which way brightness slopes, place by place, as one unit vector a frame.

    Gamma, size and encoder hardly change it, and a fault changes only its own part.
    """
    fine = grey_thumbnails.astype(np.float32)
    # Half the size still matches where the camera has moved between two frames.
    coarse = (fine[:, ::2, ::2] + fine[:, 1::2, ::2] + fine[:, ::2, 1::2] + fine[:, 1::2, 1::2]) / 4
    parts = [np.full((len(fine), 1), FLAT, np.float32)]
    for cells, weight in ((fine, 0.5), (coarse, 1)):
        for axis in (1, 2):
            slopes = np.diff(cells, axis=axis).reshape(len(cells), -1)
            parts.append(weight * slopes / (np.abs(slopes) + SOFT_LEVELS))
    return unit(np.concatenate(parts, axis=1))


def paired_distances(ours: Array, theirs: Array) -> Array:
    """Between layouts, row by row."""
    return np.maximum(1 - np.einsum("ij,ij->i", ours, theirs), 0)


def shared_out(positions: Array, count: int) -> Array:
    """(positions, bins), each split between its two nearest, so that no bin has a hard edge."""
    return np.maximum(0, 1 - np.abs(positions[:, None] - np.arange(count)))


def tints(pixels: Array) -> Array:
    """Pixels by hue, and by brightness if they have none. Lighting leaves a hue as it is."""
    if not len(pixels):
        return np.zeros(HUES + GREYS)
    colours = np.ascontiguousarray(pixels[None, :, :3])
    hue, saturation, value = cv2.cvtColor(colours, cv2.COLOR_RGB2HSV)[0].T
    coloured = np.interp(saturation * value, (GREY_CHROMA, FULL_CHROMA), (0, 1))
    hues = coloured @ shared_out(hue * HUES / 360, HUES + 1)
    hues[0] += hues[-1]  # red is at both ends
    return np.append(hues[:-1], (1 - coloured) @ shared_out(value * (GREYS - 1) / 255, GREYS))
