"""What the rest of playlens asks of a detector."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Protocol

from playlens.base.types import Array, Picture, Span
from playlens.detectors.alarms.budget import FalseAlarms
from playlens.detectors.alarms.thresholds import Thresholds
from playlens.detectors.extractor import SignalExtractor
from playlens.detectors.signals.signal import Signal


class Detector(Protocol):
    signals: ClassVar[Mapping[str, Signal]]

    @property
    def thresholds(self) -> Thresholds: ...

    def extractor(self, rate: float) -> SignalExtractor[Any]: ...

    def arrays(self) -> dict[str, Array]:
        """What the normal model stores of it, less its thresholds."""

    @staticmethod
    def from_arrays(
        arrays: Mapping[str, Array], thresholds: Thresholds, columns: Array
    ) -> "Detector":
        """`columns` says where each of today's signals is among the stored ones, or -1."""


@dataclass(frozen=True)
class Learned:
    """`suspects` are stretches of the training footage, labelled with their recording's name."""

    detector: Detector
    false_alarms: FalseAlarms
    suspects: list[Span] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    search: dict[str, float] | None = None  # the winner's settings and score, if there was one


class Interruption(NamedTuple):
    """Seconds of a training recording that show a loading screen or a pause, and not play."""

    recording: str
    start: float
    end: float
    blank: bool  # there is nothing in its picture to remember


class Learner(Protocol):
    def add(self, name: str, frames: Iterable[tuple[float, Picture]], rate: float) -> None: ...

    def finish(self, interruptions: Sequence[Interruption] = ()) -> Learned: ...
