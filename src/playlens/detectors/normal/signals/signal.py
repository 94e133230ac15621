"""What a signal is, and what a group of them is given and gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from playlens.base.types import Array, Picture
from playlens.detectors.normal.grid import Size

# Margins, as shares of a signal's highest peak in good footage. A few minutes show a game's motion
# many times over, but only a few of its scenes. So signals that follow the scenery get the widest
# margin, and those that saturate get the narrowest.
TIGHT, USUAL, SCENIC = 0.3, 0.7, 1.3
VAGUE = 5  # the rank of reasons that say little
# A signal's noise in the joint signal, as a share of its floor. That one is keen enough to notice
# another encoder or size, so it gives little say to how much pixels change from frame to frame.
STEADY, NOISY = 0.02, 0.2
LEAST_MEASURED = 0.1  # of the good ticks; a signal that is measured in fewer has no known range


class Signal(NamedTuple):
    """An alarm starts where good footage would rarely go, and beyond two least margins.

    Floors and margins were chosen on the tuning split of `benchmarks.recorder`.

    Attributes:
        kind: The word that a finding gets from it. Users' scripts rely on these.
        floor: A margin in the signal's own units: less is no fault, however steady the game.
        peak_margin: A margin as a share of the height of good footage's peaks.
        rank: Of several signals, the one with the lowest rank explains the event. Up to 0, it
            does so however weak it is beside the others.
        high, low: The reason given for each side; None leaves a side unwatched.
        novelty: Whether it measures unlikeness to the training footage.
        least: The nearest that the threshold may be to the usual value, whatever the peak.
        joint_noise: The share of its floor that the joint signal takes for noise, however steady
            the game; 0 leaves it out of that signal.
        transform: Turns its values in a recording into what is judged, if that takes hindsight.
        windows: The running medians that it is watched through, by number; by default all.
        trained: Whether it was taught what its kind of fault looks like, in other games.
        absolute: Whether it is measured from 0, and not from its usual value.
        paired: It pairs a start with an end. It may take the calm between two faults for one, so
            it yields to those.
    """

    kind: str
    floor: float
    peak_margin: float
    rank: int
    high: str | None
    low: str | None = None
    novelty: bool = False
    least: float = 0
    joint_noise: float = 0
    transform: Callable[[Array], Array] | None = None
    windows: tuple[int, ...] | None = None
    trained: bool = False
    absolute: bool = False
    paired: bool = False


def in_joint(noise: float, signals: Mapping[str, Signal]) -> dict[str, Signal]:
    return {name: signal._replace(joint_noise=noise) for name, signal in signals.items()}


@dataclass(frozen=True)
class Window:
    """The latest frames, at the end of a tick.

    Attributes:
        picture, grey: The frame that the tick describes.
        greys: The latest consecutive frames, oldest first.
        stride: How many of them make about a thirtieth of a second.
        steps: A row of `measure_step` for each frame of the tick, after one from before.
        consecutive: Whether no frame was skipped in those steps.
        camera: Its shift in pixels towards the frame before and the frame after; None while
            there are too few consecutive frames to tell.
    """

    picture: Picture
    grey: Array
    greys: list[Array]
    stride: int
    steps: Array
    consecutive: bool
    camera: Array | None


@dataclass(frozen=True)
class Measurement:
    """By signal, leaving out what can't be measured. A box is where its signal stands out."""

    values: dict[str, float] = field(default_factory=dict)
    boxes: dict[str, Array] = field(default_factory=dict)


class SignalGroup(ABC):
    """Signals that are measured together. There is one instance for each recording."""

    signals: ClassVar[dict[str, Signal]]

    def __init__(self, size: Size) -> None:
        self._size = size

    @abstractmethod
    def measure(self, window: Window) -> Measurement: ...
