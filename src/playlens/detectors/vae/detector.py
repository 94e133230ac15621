"""The paper's detector: a VAE's reconstruction error on exponentially averaged frames."""

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from playlens.base.arrays import prefixed, under
from playlens.base.streams import Reservoir
from playlens.base.types import Array, Picture, Region
from playlens.detectors.normal.calibration import FalseAlarms
from playlens.detectors.normal.events import find_events
from playlens.detectors.normal.grid import TICK, cell_means, hot_boxes
from playlens.detectors.normal.scorer import BLOCK, Interruption, Learned
from playlens.detectors.normal.settings import NormalSettings
from playlens.detectors.normal.signals.signal import Signal
from playlens.detectors.normal.thresholds import Thresholds
from playlens.detectors.vae import network as vae_network
from playlens.detectors.vae.network import SIDE, Network
from playlens.detectors.vae.search import best_network

MAX_BLOCKS = 120  # ten minutes of images; of longer footage, an even sample
SPLITS = (0.55, 0.7, 0.85)  # where training, validation and threshold footage end; the rest tests
QUANTILE = 0.995  # of held-out errors; the running median removes most of the rest
NEAR_CHANCE = 0.6  # an accuracy on surrogates, of which chance gives 0.5
SETTLING = 3  # decay times until the average no longer shows that it has just begun
SIGNALS = {"error": Signal("unusual", 0, 0, 0, "the VAE can't reconstruct this picture")}


class Averager:
    """`decay` is the time in seconds over which a frame's weight falls to 1/e."""

    def __init__(self, decay: float) -> None:
        self._decay = decay
        self._average = np.zeros((SIDE, SIDE, 3), np.float32)
        self._start: float | None = None
        self._time = -math.inf
        self._count = 0

    def push(self, time: float, picture: Picture, after_drop: bool = False) -> list[Array | None]:
        """An image for each tick that ended before this frame; None while it settles."""
        self._start = time if self._start is None else self._start
        images = []
        while time >= self._start + (self._count + 1) * TICK - 1e-4:
            self._count += 1
            images.append(self.image() if self._count * TICK >= SETTLING * self._decay else None)
        small = cv2.resize(picture, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        self._average += (1 - math.exp((self._time - time) / self._decay)) * (small - self._average)
        self._time = time
        return images

    def finish(self) -> list[None]:
        return [None]

    def image(self) -> Array:
        return self._average.round().astype(np.uint8)


@dataclass(frozen=True)
class VaeScorer:
    network: Network
    decay: float
    signals: ClassVar[Mapping[str, Signal]] = SIGNALS

    def extractor(self, rate: float, unwatched: Set[str] = frozenset()) -> Averager:
        return Averager(self.decay)

    def arrays(self) -> dict[str, Array]:
        return prefixed("vae", self.network.arrays()) | {"decay": np.array([self.decay])}

    @staticmethod
    def from_arrays(arrays: Mapping[str, Array]) -> "VaeScorer":
        return VaeScorer(Network.from_arrays(under("vae", arrays)), float(arrays["decay"][0]))

    def score(
        self, ticks: Sequence[Array | None], hidden: Sequence[Region] = ()
    ) -> tuple[Array, Array]:
        blank = np.zeros((SIDE, SIDE, 3), np.uint8)
        errors, _ = self.network.judge(np.stack([blank if i is None else i for i in ticks]))
        values = np.where([image is None for image in ticks], np.nan, errors.mean(axis=(1, 2)))
        maps = np.stack([cell_means(error, 4) for error in errors])
        return values[:, None], hot_boxes(maps[:, None])


class VaeLearner:
    """With `search`, that many networks and settings are tried, and the best is kept."""

    def __init__(
        self,
        seed: int,
        settings: NormalSettings,
        as_in_paper: bool,
        decay: float,
        threshold: str,
        search: int = 0,
    ) -> None:
        self._seed, self._decay, self._threshold, self._search = seed, decay, threshold, search
        self._settings = settings
        self._recipe = vae_network.PAPER if as_in_paper else vae_network.WORKING
        self._rng = np.random.default_rng(seed)
        self._reservoir = Reservoir(MAX_BLOCKS, self._rng)
        self._blocks: dict[int, Array] = {}

    def add(self, name: str, frames: Iterable[tuple[float, Picture]], rate: float) -> None:
        averager = Averager(self._decay)
        images: list[Array] = []
        for time, picture in frames:
            images += [image for image in averager.push(time, picture) if image is not None]
            if len(images) >= BLOCK:
                self._keep(images)
                images = []
        self._keep([*images, averager.image()])

    def _keep(self, images: list[Array]) -> None:
        if (slot := self._reservoir.slot()) is not None:
            self._blocks.pop(slot, None)  # so that the blocks stay in order of time
            self._blocks[slot] = np.stack(images[:BLOCK])

    def finish(self, interruptions: Sequence[Interruption] = ()) -> Learned:
        """As in the paper, it learns from every picture, the interruptions' too."""
        images = np.concatenate(list(self._blocks.values()))
        training, validation, held_out, test = np.split(
            images, [int(s * len(images)) for s in SPLITS]
        )
        if self._search:
            network, found = best_network(training, validation, self._search, self._seed)
        else:
            network, found = (
                vae_network.train(training, validation, self._recipe, self._seed)[0],
                None,
            )
        warnings = []
        if network.has_collapsed(validation):
            warnings.append("the VAE collapsed: it draws the same picture whatever it is shown")
        if self._threshold == "surrogate":
            limit, accuracy = vae_network.surrogate_threshold(
                network, training, held_out, self._rng
            )
            if accuracy < NEAR_CHANCE:
                warnings.append(
                    f"shuffled pictures are told from real ones near chance ({accuracy:.0%}), so "
                    "the threshold means little; use --threshold quantile"
                )
        else:
            limit = float(
                np.quantile(network.errors(np.concatenate([validation, held_out])), QUANTILE)
            )
        usual = min(float(np.median(network.errors(training))), limit * 0.99)
        thresholds = Thresholds(
            np.array([usual], np.float32),
            np.array([[[max(limit - usual, 1e-9)], [np.inf]]], np.float32),
            np.array([1 if self._recipe.as_in_paper else 9]),
        )
        alarms, _ = find_events(
            network.errors(test)[:, None], None, thresholds, SIGNALS, self._settings
        )
        return Learned(
            VaeScorer(network, self._decay),
            thresholds,
            FalseAlarms(len(alarms), len(test) * TICK / 3600),
            warnings=warnings,
            search=found,
        )
