"""What the rest of playlens asks of a detector."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from playlens.anomalies.calibration import Thresholds
from playlens.anomalies.catalogue import Meaning
from playlens.anomalies.sensor import Sensor
from playlens.base.types import Array, Picture, Region, Span


class Detector(Protocol):
    @property
    def signals(self) -> Mapping[str, Meaning]: ...

    @property
    def thresholds(self) -> Thresholds: ...

    def sensor(self, rate: float, hidden: Sequence[Region] = ()) -> Sensor[Any]:
        """No alarm should come from the `hidden` parts of the picture."""

    def arrays(self) -> dict[str, Array]: ...


@dataclass(frozen=True)
class Learned:
    """`suspects` are stretches of the training footage, labelled with their recording's name."""

    detector: Detector
    held_out_seconds: float
    false_alarms: int
    suspects: list[Span] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class Learner(Protocol):
    def add(self, name: str, frames: Iterable[tuple[float, Picture]], rate: float) -> None: ...

    def finish(self) -> Learned: ...
