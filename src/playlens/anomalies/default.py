"""The default detector: many signals, each against its own threshold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from playlens.anomalies.calibration import Thresholds
from playlens.anomalies.catalogue import SIGNALS, Meaning
from playlens.anomalies.critic import Critic
from playlens.anomalies.grid import CELL, Size
from playlens.anomalies.memory import Memory
from playlens.anomalies.observer import Observer, Ticks
from playlens.anomalies.sensor import Sensor
from playlens.anomalies.signals import read_signals
from playlens.base.types import Array, Picture, Region


@dataclass(frozen=True)
class Archive:
    """What `learn --extend` needs of footage that is no longer at hand."""

    good_cells: Array
    faulty_cells: Array
    held_out: Array


@dataclass(frozen=True)
class DefaultDetector:
    memory: Memory
    critics: list[Critic]
    thresholds: Thresholds
    archive: Archive
    signals: ClassVar[Mapping[str, Meaning]] = SIGNALS

    @property
    def size(self) -> Size:
        rows, columns = self.memory.pinned.shape
        return columns * CELL, rows * CELL

    def sensor(self, rate: float, hidden: Sequence[Region] = ()) -> "DefaultSensor":
        return DefaultSensor(self, rate, hidden)

    def arrays(self) -> dict[str, Array]:
        arrays = {f"memory.{name}": getattr(self.memory, name) for name in Memory.__annotations__}
        arrays |= {f"archive.{name}": array for name, array in vars(self.archive).items()}
        for number, critic in enumerate(self.critics):
            arrays |= {
                f"critic.{number}.{depth}": layer for depth, layer in enumerate(critic.layers)
            }
        return arrays

    @staticmethod
    def from_arrays(arrays: Mapping[str, Array], thresholds: Thresholds) -> "DefaultDetector":
        layers: dict[str, list[Array]] = {}
        for name in sorted(name for name in arrays if name.startswith("critic.")):
            layers.setdefault(name.split(".")[1], []).append(arrays[name])
        return DefaultDetector(
            Memory(*(arrays[f"memory.{name}"] for name in Memory.__annotations__)),
            [Critic(critic) for critic in layers.values()],
            thresholds,
            Archive(*(arrays[f"archive.{name}"] for name in Archive.__annotations__)),
        )


class DefaultSensor(Sensor[Ticks]):
    def __init__(self, detector: DefaultDetector, rate: float, hidden: Sequence[Region]) -> None:
        super().__init__()
        self._detector = detector
        height, width = detector.memory.pinned.shape
        self._hidden = np.zeros((height, width), bool)
        for region in hidden:  # and the cells around, which see its edge
            self._hidden[region.pixels(width, height, margin=1)] = True
        self._observer = Observer(detector.size, rate)

    def _observe(self, time: float, picture: Picture, after_drop: bool) -> list[Ticks]:
        return self._observer.push(time, picture, after_drop)

    def _last(self) -> list[Ticks]:
        return self._observer.finish()

    def _score(self, ticks: list[Ticks]) -> tuple[Array, Array]:
        detector = self._detector
        return read_signals(Ticks.join(ticks), detector.memory, detector.critics, self._hidden)
