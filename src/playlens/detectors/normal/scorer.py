"""What the normal detector asks of a method, the default one or a VAE: to learn, and to score."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Protocol

from playlens.base.arrays import Arrays
from playlens.base.types import Array, Picture, Region, Span
from playlens.detectors.normal.calibration import FalseAlarms
from playlens.detectors.normal.good_places import GoodPlaces
from playlens.detectors.normal.signals.signal import Signal
from playlens.detectors.normal.thresholds import Thresholds

BLOCK = 50  # ticks that are stored or scored together, several times faster than one by one


class Extractor(Protocol):
    """Follows one recording, and gives the features of each tick."""

    def push(self, time: float, picture: Picture, after_drop: bool = False) -> Sequence[Any]:
        """The ticks that ended before this frame."""

    def finish(self) -> Sequence[Any]:
        """Those that the end of the recording ends."""


class Scorer(Protocol):
    signals: ClassVar[Mapping[str, Signal]]

    def extractor(self, rate: float, unwatched: Set[str] = frozenset()) -> Extractor:
        """It need not measure the `unwatched` signals."""

    def score(self, ticks: Sequence[Any], hidden: Sequence[Region] = ()) -> tuple[Array, Array]:
        """(ticks, signals) values, and (ticks, their sources, 4) boxes around what stands out.

        `hidden` are parts of the picture that must raise no alarm.
        """

    def arrays(self) -> Arrays:
        """What the normal model stores of it."""

    @staticmethod
    def from_arrays(arrays: Mapping[str, Array]) -> "Scorer": ...


@dataclass(frozen=True)
class Learned:
    """`suspects` are stretches of the training footage, labelled with their recording's name."""

    scorer: Scorer
    thresholds: Thresholds
    false_alarms: FalseAlarms
    archive: Arrays = field(default_factory=dict)  # as `NormalModel` has it
    suspects: list[Span] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    places: GoodPlaces | None = None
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
