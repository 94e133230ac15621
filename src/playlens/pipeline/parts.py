"""One long recording as parts that separate processes read, and their arrays joined again."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from playlens.base.arrays import Arrays
from playlens.footage.frames import Frame
from playlens.footage.options import ReadOptions
from playlens.footage.reader import Reader
from playlens.pipeline.core import Coverage, Stage, StageSpec

# Seconds. They are whole multiples of the step between the fault network's pictures.
STEP = 2
SHORTEST = 60  # a shorter part would spend its time on loading models and on its run-up
RUN_UP = 6  # read before a part, so that tracks and averages have settled
RUN_ON = 2  # read after it, so that what begins at its very end is seen to go on


@dataclass(frozen=True)
class Part:
    """It answers for the seconds from `start` to `end`, and is read from `read_from` on."""

    start: float
    end: float
    read_from: float

    def options(self, whole: ReadOptions) -> ReadOptions:
        return replace(whole, start=self.read_from, end=min(self.end + RUN_ON, whole.stop))

    def specs(self, whole: Mapping[str, StageSpec]) -> dict[str, StageSpec]:
        """A stage that takes any sample of the frames needs no run-up."""

        def narrowed(spec: StageSpec) -> StageSpec:
            opener = lambda source: _Within(spec.open(source), self)  # noqa: E731
            return replace(spec, settings=(spec.settings, self), open=opener)

        return {name: own if own.needed_rate else narrowed(own) for name, own in whole.items()}


class _Within:
    def __init__(self, stage: Stage, part: Part) -> None:
        self._stage, self._part, self.finish = stage, part, stage.finish
        self._before: Frame | None = None

    def push(self, frame: Frame) -> None:
        if frame.time < self._part.start:
            self._before = frame
            return
        if self._before and frame.time > self._part.start:  # it may be all that a hang shows
            self._stage.push(Frame(self._part.start, self._before.picture))
        self._before = None
        if frame.time < self._part.end:
            self._stage.push(frame)


def parts_of(reader: Reader, most: int) -> list[Part]:
    """None if it is too short, or can only be read from the top."""
    seconds, first = reader.expected_seconds or 0, reader.options.start
    if not reader.seekable or (count := min(most, int(seconds // SHORTEST))) < 2:
        return []
    starts = [first + STEP * round(seconds * number / count / STEP) for number in range(count)]
    return [
        Part(start, end, max(first, start - RUN_UP))
        for start, end in itertools.pairwise([*starts, math.inf])
    ]


def joined(
    parts: Sequence[Part],
    read: Sequence[tuple[Coverage, dict[str, Arrays]]],
    specs: Mapping[str, StageSpec],
) -> tuple[Coverage, dict[str, Arrays]]:
    coverages, arrays = zip(*read, strict=True)
    starts, origins = [own.start for own in parts], [own.read_from for own in parts]
    coverage = replace(coverages[-1], frames=sum(own.frames for own in coverages))
    return coverage, {
        name: spec.join([own[name] for own in arrays], starts, origins)
        for name, spec in specs.items()
        if spec.join
    }
