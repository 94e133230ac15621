"""What the training footage looked like, in bounded space, and how far a frame is from it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter

from playlens.base.types import Array, squared_distances
from playlens.detectors.normal.cells import (
    COLOUR_LEVELS,
    COLOUR_STEP,
    nearest_distances,
    spread_out,
)
from playlens.detectors.normal.features import Features
from playlens.detectors.normal.grid import CELL
from playlens.detectors.normal.signals.flow import FLOW_CHANNELS, FLOW_MAPS

MAX_TEXTURES = 3000  # cells; each is compared with every cell of every tick
MAX_SCENES = 160  # frames, at 25 kB each
TEXTURE_RADIUS = 1.2  # descriptor units; a cell this near to a kept one adds nothing
PINNED = FLOW_CHANNELS.index("pinned")


@dataclass(frozen=True)
class Memory:
    colours: Array  # counts of each colour bin
    textures: Array  # (count, features): cells from anywhere in the frame
    scenes: Array  # (count, rows, columns, features): whole frames, for what belongs where
    pinned: Array  # (rows, columns): how firmly each cell normally stays put, as a HUD does

    @staticmethod
    def of(blocks: Iterable[Features]) -> "Memory":
        memory = None
        for block in blocks:
            cells = block.cells.astype(np.float32)
            textures = cells[::2].reshape(-1, cells.shape[-1])
            if memory is not None:
                known = nearest_distances(textures, memory.textures) < TEXTURE_RADIUS
                textures = np.concatenate([textures[:1], textures[~known]])
            part = Memory(
                np.bincount(block.colours.ravel(), minlength=COLOUR_LEVELS**3),
                textures[spread_out(textures, MAX_TEXTURES // 10, TEXTURE_RADIUS)],
                cells[::10],
                np.quantile(np.nan_to_num(block.maps[:, PINNED].astype(np.float32)), 0.9, axis=0),
            )
            memory = part if memory is None else Memory.merge([memory, part], slack=2)
        assert memory is not None
        return Memory.merge([memory])

    @staticmethod
    def merge(parts: Sequence["Memory"], slack: float = 1) -> "Memory":
        """`slack` lets the banks overfill by that factor, so that they are thinned less often."""
        textures = np.concatenate([part.textures for part in parts])
        if len(textures) > MAX_TEXTURES * slack:
            textures = textures[spread_out(textures, MAX_TEXTURES)]
        scenes = np.concatenate([part.scenes for part in parts])
        if len(scenes) > MAX_SCENES * slack:
            scenes = scenes[spread_out(scenes.reshape(len(scenes), -1), MAX_SCENES)]
        colours = np.sum([part.colours for part in parts], axis=0)
        return Memory(colours, textures, scenes, np.max([part.pinned for part in parts], axis=0))

    @cached_property
    def _surprise(self) -> Array:
        """For each colour bin. The wide blur tells a near miss from a wholly foreign colour."""
        shares = (self.colours / self.colours.sum()).reshape([COLOUR_LEVELS] * 3)
        density = gaussian_filter(shares, 0.7) + 0.003 * gaussian_filter(shares, 2.5)
        return np.asarray(-np.log(density + 1e-11), np.float32).ravel()

    @cached_property
    def _places(self) -> tuple[Array, Array]:
        """The scenes cell by cell, and how much each cell varies between them."""
        places = self.scenes.reshape(len(self.scenes), -1, self.scenes.shape[-1]).swapaxes(0, 1)
        places = np.ascontiguousarray(places)
        rank = min(len(self.scenes) - 1, 4)
        near = [np.sort(squared_distances(place, place))[:, rank].copy() for place in places]
        usual = np.quantile(near, 0.75, axis=1)
        return places, np.sqrt(np.maximum(usual, 0))

    def maps(self, ticks: Features) -> dict[str, Array]:
        """The flow maps less what is usual, and the novelty maps: (ticks, rows, columns) each."""
        count, rows, columns, features = ticks.cells.shape
        cells = ticks.cells.astype(np.float32).reshape(count, -1, features)
        side = CELL // COLOUR_STEP
        colour = self._surprise[ticks.colours].reshape(count, rows, side, columns, side)
        texture = nearest_distances(cells.reshape(-1, features), self.textures)
        places, variation = self._places
        place = np.sqrt(np.maximum(squared_distances(cells.swapaxes(0, 1), places).min(axis=2), 0))
        flow = {name: ticks.maps[:, FLOW_CHANNELS.index(name)] for name in FLOW_MAPS}
        return flow | {
            "pinned": np.maximum(flow["pinned"].astype(np.float32) - self.pinned, 0),
            "colour": colour.mean(axis=(2, 4)),
            "texture": texture.reshape(count, rows, columns),
            "place": (place.T / (variation + 1)).reshape(count, rows, columns),
        }
