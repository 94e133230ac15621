"""One long recording as parts that separate processes read, and their arrays joined again."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from playlens.base.arrays import Arrays
from playlens.detectors.protocol import Stage
from playlens.footage.frames import Frame, Source
from playlens.footage.options import ReadOptions
from playlens.footage.reader import Reader
from playlens.pipeline.core import Extracted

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

    def narrowed(self, stages: Sequence[Stage]) -> list[Stage]:
        """A stage that takes any sample of the frames needs no run-up."""
        return [own if own.needed_rate else _Within(own, self) for own in stages]


class _Within(Stage):
    def __init__(self, stage: Stage, part: Part) -> None:
        self.name, self.key, self._stage, self._part = stage.name, (stage.key, part), stage, part
        self._before: Frame | None = None

    def start(self, source: Source) -> None:
        self._stage.start(source)

    def finish(self) -> Arrays:
        return self._stage.finish()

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


def joined(read: Mapping[Part, Extracted], stages: Sequence[Stage]) -> Extracted:
    coverages, arrays = zip(*read.values(), strict=True)
    starts, origins = [own.start for own in read], [own.read_from for own in read]
    coverage = replace(coverages[-1], start=starts[0], frames=sum(own.frames for own in coverages))
    return coverage, {
        stage.name: stage.join([own[stage.name] for own in arrays], starts, origins)
        for stage in stages
    }
