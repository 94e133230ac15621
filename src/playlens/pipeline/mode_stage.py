"""The stage that shows some of the frames to the mode model."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Literal

import numpy as np

from playlens.base.arrays import Arrays, pack_json, unpack_json
from playlens.base.types import SMALL_PIXELS, Picture
from playlens.footage.frames import Frame, Source
from playlens.footage.reader import Reader
from playlens.modes.pictures import Pictures
from playlens.modes.play_area import PlayArea, find_play_area
from playlens.modes.sampling import Sample, Sampler
from playlens.modes.stuck import stuck_stretches
from playlens.pipeline.cascade import Cascade
from playlens.pipeline.interpreter import Interpreter, Percept
from playlens.results.result import Stretch

BATCH = 8  # pictures
FIRST_BATCHES = (2, 4, 8)  # these end early, so that the model starts early
PLAY_AREA_SAMPLES = 20
BATCHES_AHEAD = 2  # with two at work, no core waits for the end of one
# The arrays with a row for each picture, and their fields of a percept.
PICTURED = {
    "vectors": "vector",
    "layouts": "layout",
    "sketches": "sketch",
    "estimated": "estimated",
}

# When the model answers: in batches beside the decoder, before `push` returns, or as soon as it
# can without holding up the frames, of which none is sampled in the meantime.
Timing = Literal["batched", "at once", "background"]


def play_area_of(source: Source) -> PlayArea | None:
    if not isinstance(source, Reader) or source.options.crop:
        return None
    return find_play_area(source.key_pictures(PLAY_AREA_SAMPLES, SMALL_PIXELS))


class ModeStage:
    def __init__(
        self,
        interpreter: Interpreter,
        rate: float,
        timing: Timing,
        cascade: Cascade | None,
        area: PlayArea | None,
    ) -> None:
        self.samples: list[Sample] = []
        self.percepts: list[Percept] = []  # of the samples' pictures, as far as they are answered
        self._interpreter, self._timing = interpreter, timing
        self._sampler = Sampler(rate)
        self._waiting: list[tuple[Picture, bool]] = []  # and whether it follows a cut
        self._cascade, self._area = cascade, area
        self._threads = ThreadPoolExecutor(1 if cascade else BATCHES_AHEAD)
        self._asked: deque[Future[list[Percept]]] = deque()

    def push(self, frame: Frame) -> None:
        while self._asked and self._asked[0].done():
            self.percepts += self._asked.popleft().result()
        # So that the modes are the same whether or not the reader is sparse.
        if (frame.optional and self.samples) or not self._sampler.wants(frame.time):
            return
        known, busy = self._sampler.pictures, self._timing == "background" and bool(self._asked)
        if sample := self._sampler.push(frame.time, frame.picture(SMALL_PIXELS), busy):
            self.samples.append(sample)
            if sample.picture == known:
                picture = frame.picture(self._interpreter.pixels)
                self._waiting.append(
                    (self._area.of(picture) if self._area else picture, sample.cut)
                )
            full = len(self._waiting) == BATCH or self._sampler.pictures in FIRST_BATCHES
            if full or self._timing != "batched":
                self._perceive(BATCHES_AHEAD)

    def _perceive(self, ahead: int) -> None:
        batch, self._waiting = self._waiting, []
        # Other routes take seconds a frame, and a thread with a batch would hold up Ctrl-C.
        quick = self._timing == "batched" and self._interpreter.method.route == "picture"
        if batch and (quick or self._timing == "background"):
            self._asked.append(self._threads.submit(self._answer, batch))
        elif batch:
            self.percepts += self._answer(batch)
        while len(self._asked) > ahead:
            self.percepts += self._asked.popleft().result()

    def _answer(self, batch: list[tuple[Picture, bool]]) -> list[Percept]:
        pictures, after_cuts = zip(*batch, strict=True)
        if self._cascade:
            return self._cascade.perceive(pictures, after_cuts)
        # A cascade may later ask about the same pictures.
        return self._interpreter.perceive(pictures, remember=self._timing == "batched")

    def finish(self) -> Arrays:
        self._perceive(0)
        times, cuts, rows = map(np.array, zip(*self.samples, strict=True))
        arrays = {"times": times, "cuts": cuts, "rows": rows, "course": self._sampler.course()}
        if self.percepts[0].vector is not None:
            for name, field in PICTURED.items():
                arrays[name] = np.array([getattr(percept, field) for percept in self.percepts])
        return arrays | {"texts": pack_json([percept.read for percept in self.percepts])}


def join_modes(parts: Sequence[Arrays], *_: Sequence[float]) -> Arrays:
    texts: list[str] = []
    shifted: list[Arrays] = []
    for own in parts:
        samples = sum(len(earlier["times"]) for earlier in shifted)
        shifted.append(
            own | {"rows": own["rows"] + len(texts), "course": own["course"] + (0, samples)}
        )
        texts += unpack_json(own["texts"])
    whole = {name: np.concatenate([own[name] for own in shifted]) for name in parts[0]}
    return whole | {"texts": pack_json(texts)}


def stuck_in(seen: Arrays) -> list[Stretch]:
    """From a `ModeStage`'s arrays. A route that makes no vectors finds none."""
    if "layouts" not in seen:
        return []
    # Estimates are more alike than their pictures, and would pass for the same views.
    pictures = Pictures(seen["sketches" if seen["estimated"].any() else "vectors"], seen["layouts"])
    return [
        Stretch(start=round(start, 3), end=round(end, 3))
        for start, end in stuck_stretches(pictures, seen["rows"], seen["times"])
    ]


def percepts_of(seen: Arrays) -> list[Percept]:
    """From a `ModeStage`'s arrays."""
    stored = {field: seen[name] for name, field in PICTURED.items() if name in seen}
    return [
        Percept(read=text, **{field: rows[number] for field, rows in stored.items()})
        for number, text in enumerate(unpack_json(seen["texts"]))
    ]
