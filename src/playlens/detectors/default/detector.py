"""The default detector: many signals, each against its own threshold."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from playlens.base.arrays import prefixed, under
from playlens.base.types import Array, Picture
from playlens.detectors.alarms.thresholds import Thresholds, pick
from playlens.detectors.default.critic import Critic
from playlens.detectors.default.extraction import FeatureExtractor
from playlens.detectors.default.features import Features
from playlens.detectors.default.hud import Hud
from playlens.detectors.default.memory import Memory
from playlens.detectors.default.scoring import Knowledge
from playlens.detectors.extractor import SignalExtractor
from playlens.detectors.grid import CELL, Size
from playlens.detectors.network.faults import FaultNetwork
from playlens.detectors.signals.catalogue import FAMILIES, SIGNALS
from playlens.detectors.signals.signal import Signal

# Their names in a model's file.
MEMORY_ARRAYS = ("colours", "textures", "scenes", "pinned")
ARCHIVE_ARRAYS = ("good_cells", "faulty_cells", "held_out")


@dataclass(frozen=True)
class Archive:
    """What `learn --extend` needs of footage that is no longer at hand."""

    good_cells: Array
    faulty_cells: Array
    held_out: Array


@dataclass(frozen=True)
class DefaultDetector:
    knowledge: Knowledge
    thresholds: Thresholds
    archive: Archive
    signals: ClassVar[Mapping[str, Signal]] = SIGNALS

    @property
    def size(self) -> Size:
        rows, columns = self.knowledge.memory.pinned.shape
        return columns * CELL, rows * CELL

    def extractor(self, rate: float) -> "DefaultExtractor":
        return DefaultExtractor(self, rate)

    def arrays(self) -> dict[str, Array]:
        known = self.knowledge
        arrays = {f"memory.{name}": getattr(known.memory, name) for name in MEMORY_ARRAYS}
        arrays |= {f"archive.{name}": getattr(self.archive, name) for name in ARCHIVE_ARRAYS}
        for number, critic in enumerate(known.critics):
            arrays |= {f"critic.{number}.{n}": layer for n, layer in enumerate(critic.layers)}
        if known.hud:
            arrays |= {"hud.layouts": known.hud.layouts, "hud.least": known.hud.least}
        if known.network and known.reference is not None:
            arrays |= prefixed("network", known.network.weights) | {"reference": known.reference}
        return arrays

    @staticmethod
    def from_arrays(
        arrays: Mapping[str, Array], thresholds: Thresholds, columns: Array
    ) -> "DefaultDetector":
        layers: dict[str, list[Array]] = {}
        for name in sorted(name for name in arrays if name.startswith("critic.")):
            layers.setdefault(name.split(".")[1], []).append(arrays[name])
        knowledge = Knowledge(
            Memory(**{name: arrays[f"memory.{name}"] for name in MEMORY_ARRAYS}),
            [Critic(critic) for critic in layers.values()],
        )
        if "reference" in arrays:
            hud = Hud(arrays["hud.layouts"], arrays["hud.least"])
            network = FaultNetwork(under("network", arrays))
            knowledge = replace(knowledge, hud=hud, network=network, reference=arrays["reference"])
        archive = {name: arrays[f"archive.{name}"] for name in ARCHIVE_ARRAYS}
        archive["held_out"] = pick(archive["held_out"], columns, np.nan, axis=1)
        return DefaultDetector(knowledge, thresholds, Archive(**archive))


class DefaultExtractor(SignalExtractor[Features]):
    def __init__(self, detector: DefaultDetector, rate: float) -> None:
        super().__init__()
        self._knowledge = detector.knowledge
        limits = detector.thresholds  # what a model lacks is not worth measuring
        used = np.isfinite(limits.reach).any(axis=(1, 2)) | limits.whitening.any(axis=1)
        names = set(itertools.compress(SIGNALS, np.ravel(used)))
        families = [family for family in FAMILIES if names & family.signals.keys()]
        self._extractor = FeatureExtractor(detector.size, rate, self._knowledge.network, families)

    def _extract(self, time: float, picture: Picture, after_drop: bool) -> list[Features]:
        return self._extractor.push(time, picture, after_drop)

    def _last(self) -> list[Features]:
        return self._extractor.finish()

    def _score(self, ticks: list[Features]) -> tuple[Array, Array]:
        rows, columns = self._knowledge.memory.pinned.shape
        hidden = np.zeros((rows, columns), bool)
        for region in self.hidden:  # and the cells around, which see its edge
            hidden[region.pixels(columns, rows, margin=1)] = True
        return self._knowledge.signals(Features.join(ticks), hidden)
