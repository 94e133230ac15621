"""The one way for a frame, whether it comes from a file, a capture or a caller."""

import json
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, replace
from pathlib import Path

import safetensors.numpy

from playlens.base import cache
from playlens.base.arrays import Arrays, pack_json, unpack_json
from playlens.base.threads import cores, single_threaded
from playlens.base.types import SMALL_PIXELS, Region
from playlens.detectors.protocol import Coverage, Stage
from playlens.footage.frames import LATE, Frame, Source
from playlens.footage.options import ReadOptions
from playlens.footage.reader import Reader

BATCH, BATCHES_AHEAD = 16, 4  # frames; handing over each alone would cost more than it saves

Extracted = tuple[Coverage, dict[str, Arrays]]  # the arrays are by the stages' names


class Pipeline:
    """With `threaded`, heavy stages work in a thread of their own, a few batches behind."""

    def __init__(self, source: Source, stages: Sequence[Stage], threaded: bool = False) -> None:
        self.source, self._stages = source, stages
        for stage in stages:
            stage.start(source)
        self._heavy = [stage for stage in stages if stage.heavy and threaded]
        self._thread, self._batch = ThreadPoolExecutor(1), list[Frame]()
        self._handed: deque[Future[None]] = deque()
        self._needed_rate = min(source.rate, max(stage.needed_rate for stage in stages))
        self._time, self._end, self._frames = source.options.start, 0.0, 0
        self._skipped = self._longest_skip = 0.0

    def push(self, frame: Frame) -> None:
        if frame.after_drop:
            gap = frame.time - self._time
            if gap * self._needed_rate > LATE:
                self._skipped += (lost := gap - 1 / self._needed_rate)
                self._longest_skip = max(self._longest_skip, lost)
            else:  # no stage would have taken the frames between
                frame = replace(frame, after_drop=False)
        for stage in self._stages:
            if stage not in self._heavy:
                stage.push(frame)
        if self._heavy:
            picture = frame.picture(SMALL_PIXELS)  # here, since a converter serves one thread
            self._batch.append(replace(frame, picture=lambda _: picture))
            if len(self._batch) == BATCH:
                self._hand_over(BATCHES_AHEAD)
        self._time, self._end = frame.time, frame.time + 1 / self.source.rate
        self._frames += 1

    def _hand_over(self, ahead: int) -> None:
        def push_all(frames: list[Frame]) -> None:
            for stage in self._heavy:
                for frame in frames:
                    stage.push(frame)

        self._handed.append(self._thread.submit(push_all, self._batch))
        self._batch = []
        while len(self._handed) > ahead:
            self._handed.popleft().result()

    def coverage(self, damage: Sequence[str] = (), duration: float | None = None) -> Coverage:
        """`duration` is the source's own, where it knows how long its last frame lasts."""
        return Coverage(
            self.source.options.start, duration or self._end, self.source.rate, self.source.area,
            list(damage), self._frames, self._skipped, self._longest_skip,
        )  # fmt: skip

    def finish(self, damage: list[str], duration: float | None = None) -> Extracted:
        if self._heavy:
            self._hand_over(0)
        stages = self._stages if self._frames else ()
        return self.coverage(damage, duration), {stage.name: stage.finish() for stage in stages}


def read_through(
    path: Path, digest: str, options: ReadOptions, stages: Sequence[Stage]
) -> Extracted:
    """A file through the pipeline, for those stages whose arrays are not in the cache."""
    keys = {
        stage.name: cache.key(digest, json.dumps(asdict(options)), stage.name, stage.key)
        for stage in stages
        if stage.key is not None
    }
    found = {name: safetensors.numpy.load(own) for name in keys if (own := cache.get(keys[name]))}
    if missing := [stage for stage in stages if stage.name not in found]:
        reader = Reader(path, options)
        pipeline = Pipeline(reader, missing, threaded=cores() > 1)
        with single_threaded():
            for frame in reader.frames("Analysing", not any(own.needed_rate for own in missing)):
                pipeline.push(frame)
        coverage, extracted = pipeline.finish(reader.warnings, reader.duration)
        if coverage.damage:  # it may be whole next time, as a file that is being copied is
            return coverage, found | extracted
        for name, arrays in extracted.items():
            found[name] = arrays | {"coverage": pack_json(asdict(coverage))}
            if name in keys:
                cache.put(keys[name], safetensors.numpy.save(found[name]))
    fullest = max(stages, key=lambda stage: stage.needed_rate)  # it counted every frame
    stored = unpack_json(found[fullest.name]["coverage"])
    return Coverage(**stored | {"area": Region(*stored["area"])}), found
