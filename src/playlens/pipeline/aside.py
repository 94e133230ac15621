"""A heavy stage in a thread of its own, beside the reading and the light stages."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from playlens.base.arrays import Arrays
from playlens.base.threads import cores
from playlens.base.types import SMALL_PIXELS
from playlens.footage.frames import Frame
from playlens.pipeline.core import Stage, StageSpec

BATCH, BATCHES_AHEAD = 16, 4  # frames; handing over each alone would cost more than it saves


def beside_reader(spec: StageSpec) -> StageSpec:
    if not spec.heavy or cores() == 1:
        return spec
    return replace(spec, open=lambda source: _Aside(spec.open(source)))


class _Aside:
    def __init__(self, stage: Stage) -> None:
        self._stage, self._thread = stage, ThreadPoolExecutor(1)
        self._waiting: list[Frame] = []
        self._handed: deque[Future[None]] = deque()

    def push(self, frame: Frame) -> None:
        picture = frame.picture(SMALL_PIXELS)  # here, since a converter serves one thread
        self._waiting.append(replace(frame, picture=lambda _: picture))
        if len(self._waiting) == BATCH:
            self._hand_over(BATCHES_AHEAD)

    def _hand_over(self, ahead: int) -> None:
        frames, self._waiting = self._waiting, []
        self._handed.append(self._thread.submit(self._push_all, frames))
        while len(self._handed) > ahead:
            self._handed.popleft().result()

    def _push_all(self, frames: list[Frame]) -> None:
        for frame in frames:
            self._stage.push(frame)

    def finish(self) -> Arrays:
        self._hand_over(0)
        return self._stage.finish()
