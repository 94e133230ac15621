"""The one way for a frame, whether it comes from a file, a capture or a caller."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from playlens.base.arrays import Arrays
from playlens.base.types import Region
from playlens.footage.frames import LATE, Frame, Source


class Stage(Protocol):
    """Extracts arrays from frames. They are judged later, so that they can be cached."""

    def push(self, frame: Frame) -> None: ...

    def finish(self) -> Arrays: ...


@dataclass(frozen=True)
class StageSpec:
    """How to make a stage.

    Attributes:
        settings: All that its arrays depend on, besides the frames.
        needed_rate: The frames a second that it must see; 0 if any sample of them will do.
        join: Makes one recording's arrays from those of its parts, given the seconds at which
            each part starts, and those from which it was read. None if it can't be split.
        heavy: It takes as long as all the rest, and looks at the small picture alone.
    """

    settings: object
    open: Callable[[Source], Stage]
    needed_rate: float = 0
    join: Callable[[Sequence[Arrays], Sequence[float], Sequence[float]], Arrays] | None = None
    heavy: bool = False


@dataclass(frozen=True)
class Coverage:
    """What a pipeline was given of its source.

    Attributes:
        duration: The time at which the last frame ends, in seconds.
        area: The part of the frame that was used.
        damage: Why some of the source could not be read; empty if all was.
        skipped, longest_skip: Seconds of live frames that a stage needed and didn't get.
    """

    duration: float
    rate: float
    area: Region
    damage: list[str]
    frames: int
    skipped: float
    longest_skip: float


class Pipeline:
    def __init__(self, source: Source, specs: Mapping[str, StageSpec]) -> None:
        self.source = source
        self.stages = {name: spec.open(source) for name, spec in specs.items()}
        self.end = 0.0
        self._needed_rate = min(source.rate, max(spec.needed_rate for spec in specs.values()))
        self._time = source.options.start
        self._frames = 0
        self._skipped = self._longest_skip = 0.0

    def push(self, frame: Frame) -> None:
        if frame.after_drop:
            gap = frame.time - self._time
            if gap * self._needed_rate > LATE:
                self._skipped += (lost := gap - 1 / self._needed_rate)
                self._longest_skip = max(self._longest_skip, lost)
            else:  # no stage would have taken the frames between
                frame = replace(frame, after_drop=False)
        for stage in self.stages.values():
            stage.push(frame)
        self._time, self.end = frame.time, frame.time + 1 / self.source.rate
        self._frames += 1

    def finish(
        self, damage: list[str], duration: float | None = None
    ) -> tuple[Coverage, dict[str, Arrays]]:
        """`duration` is the source's own, where it knows how long its last frame lasts."""
        coverage = Coverage(
            duration or self.end, self.source.rate, self.source.area, damage,
            self._frames, self._skipped, self._longest_skip,
        )  # fmt: skip
        stages = self.stages if self._frames else {}
        return coverage, {name: stage.finish() for name, stage in stages.items()}
