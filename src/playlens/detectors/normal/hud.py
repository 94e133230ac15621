"""What stays in one place on the screen in good footage, and how much of it a frame lacks."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage

from playlens.base.types import Array

STRONGEST = 16  # grey levels; an edge counts no more on a dark wall than on a bright one
STEADY = 1.0  # a pixel's mean relief over its deviation, from which it belongs to a layout
FAINTEST = 3  # grey levels of relief; less is a codec's pattern
FEWEST_PIXELS = 20  # of a layout, or of a part of one: about two digits
FEWEST_FRAMES = 6  # that show a layout
MOST_LAYOUTS = 3  # as for play, a scoreboard and a menu
SHOWN = 0.6  # the share of a layout that a frame with it has
GAP = 3  # pixels; marks this close belong to one part
RELIABLE = 0.01  # a part is expected to be as plain as in all but this share of good frames


def _relief(greys: Array) -> Array:
    """How each pixel stands out from those around it. In bytes, since `learn` has many frames."""
    reliefs = np.empty(greys.shape, np.int8)
    for grey, relief in zip(greys, reliefs, strict=True):
        relief[:] = (grey.astype(np.int16) - cv2.blur(grey, (5, 5))).clip(-STRONGEST, STRONGEST)
    return reliefs


def _shares(reliefs: Array, layout: Array) -> Array:
    return np.asarray(np.einsum("nij,ij->n", reliefs, layout, dtype=float) / (layout**2).sum())


def _parts(layout: Array) -> list[tuple[tuple[slice, slice], Array]]:
    """Where each lies, and its own pixels there."""
    labels, _ = ndimage.label(ndimage.maximum_filter(layout != 0, GAP))
    places = enumerate(ndimage.find_objects(labels), start=1)
    parts = [(place, layout[place] * (labels[place] == number)) for number, place in places]
    return [(place, own) for place, own in parts if np.count_nonzero(own) >= FEWEST_PIXELS]


@dataclass(frozen=True)
class Hud:
    """Both are (layouts, height, width). `least` is how plain each pixel's part should be."""

    layouts: Array
    least: Array

    @staticmethod
    def of(greys: Array) -> "Hud":
        """The commonest layout, then the commonest among the frames without it, and so on."""
        left, layouts, leasts = _relief(greys), list[Array](), []
        while len(left) >= FEWEST_FRAMES and len(layouts) < MOST_LAYOUTS:
            mean = left.mean(axis=0)
            # Unlike `std`, this makes no copy of the frames in floats.
            square = np.einsum("nij,nij->ij", left, left, dtype=float) / len(left)
            deviation = np.sqrt((square - mean**2).clip(0))
            layout = mean * (np.abs(mean) > np.maximum(STEADY * deviation, FAINTEST))
            if np.count_nonzero(layout) < FEWEST_PIXELS:
                break
            shown, least = _shares(left, layout) >= SHOWN, np.zeros_like(layout)
            for place, own in _parts(layout):
                least[place][own != 0] = np.quantile(_shares(left[:, *place][shown], own), RELIABLE)
            layouts.append(layout)
            leasts.append(least)
            left = left[~shown]
        return Hud(
            *(np.array(own, np.float32).reshape(-1, *greys.shape[1:]) for own in (layouts, leasts))
        )

    def plus(self, other: "Hud") -> "Hud":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Hud(*(np.concatenate(pair)[: 3 * MOST_LAYOUTS] for pair in pairs))

    @cached_property
    def _parts(self) -> list[list[tuple[tuple[slice, slice], Array]]]:
        return [_parts(layout) for layout in self.layouts]

    def lacking(self, greys: Array, hidden: Array) -> tuple[Array, Array]:
        """For each frame, what it lacks of its likeliest layout and of that one's worst part.

        Also a box for each of the two. Pixels of `hidden` cells count as present.
        """
        values, boxes = np.full((len(greys), 2), np.nan), np.full((len(greys), 2, 4), np.nan)
        if not len(self.layouts):
            return values, boxes
        height, width = greys.shape[1:]
        unseen = cv2.resize(
            hidden.astype(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST
        )
        reliefs = _relief(greys)
        shares = np.array([_shares(np.where(unseen, own, reliefs), own) for own in self.layouts])
        values[:, 0], likeliest = np.maximum(1 - shares.max(axis=0), 0), shares.argmax(axis=0)
        for number in np.unique(likeliest):
            if not (parts := self._parts[number]):
                continue
            frames = np.flatnonzero(likeliest == number)
            seen = np.where(unseen, self.layouts[number], reliefs[frames])
            lacks = np.array([
                self.least[number][place][own != 0][0] - _shares(seen[:, *place], own)
                for place, own in parts
            ]).clip(0, 1)  # fmt: skip
            corners = np.array([(x.start, y.start, x.stop, y.stop) for (y, x), _ in parts])
            corners = np.where(
                (lacks >= lacks.max(axis=0) / 2)[..., None], corners[:, None], np.nan
            )
            around = np.hstack([np.nanmin(corners[..., :2], 0), np.nanmax(corners[..., 2:], 0)])
            values[frames, 1], boxes[frames] = (
                lacks.max(axis=0),
                (around / ((width, height) * 2))[:, None],
            )
        return values, boxes
