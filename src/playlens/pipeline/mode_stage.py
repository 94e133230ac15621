"""The stage that shows some of the frames to the mode model."""

import math
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from playlens.base.arrays import Arrays, pack_json, unpack_json
from playlens.base.threads import in_parallel
from playlens.base.types import SMALL_PIXELS, Picture, Span
from playlens.detectors.protocol import Coverage, Stage
from playlens.footage.frames import Frame, Source
from playlens.footage.reader import Reader
from playlens.modes import segments
from playlens.modes.decider import fuse
from playlens.modes.estimator import VectorEstimator
from playlens.modes.modeset import Taught
from playlens.modes.play_area import PlayArea, find_play_area
from playlens.modes.sampling import SampledFrame, Sampler
from playlens.pipeline.mode_model import Encoding, ModeModel
from playlens.results.result import ModeSpan

SPOT_CHECK = 16  # every so many pictures, one is asked about regardless
FEWEST_EXAMPLES = 30  # with fewer, it would be sure of too much

# Samples a second.
SAMPLE_RATE = 0.5
SLOW_ROUTE_RATES = {"caption": 0.2, "ocr": 0.5}  # these cost seconds a frame
LIVE_SAMPLE_RATE = 2.0  # an agent can't wait for hindsight
# A short clip is sampled more densely: that takes little longer than loading the model.
FEWEST_SAMPLES, DENSEST_RATE = 16, 2
BATCH = 8  # pictures
FIRST_BATCHES = (2, 4, 8)  # these end early, so that the model starts early
PLAY_AREA_SAMPLES = 20
BATCHES_AHEAD = 2  # with two at work, no core waits for the end of one
# The arrays with a row for each picture, and their fields of an encoding.
PICTURED = {
    "vectors": "vector",
    "layouts": "layout",
    "sketches": "sketch",
    "estimated": "estimated",
}

# When the model answers: in batches beside the decoder, before `push` returns, or as soon as it
# can without holding up the frames, of which none is sampled in the meantime.
Timing = Literal["batched", "at once", "background"]


def can_estimate(mode_model: ModeModel) -> Taught | None:
    """The taught pictures, if they are enough to estimate from."""
    taught, method = mode_model.mode_set.taught, mode_model.method
    if not taught or taught.vector_only.any() or (method.route, method.rule) != ("picture", "soft"):
        return None
    enough = taught.details.radii.count(0) >= FEWEST_EXAMPLES
    return taught if enough and taught.details.recipe.generalise else None


class Cascade:
    """In a taught game, the image model is asked only where a small network is in doubt.

    It follows one recording, a batch at a time and in order.
    """

    def __init__(self, mode_model: ModeModel, taught: Taught) -> None:
        self._mode_model, self._seen = mode_model, 0
        corrections = np.array(taught.details.radii) > 0
        self._estimator = VectorEstimator(taught.details.sketches(), taught.vectors(), corrections)

    def encode(self, pictures: Sequence[Picture], after_cuts: Sequence[bool]) -> list[Encoding]:
        encodings = list(in_parallel(self._mode_model.cheap_encoding, pictures))
        sketches = np.array([encoding.sketch for encoding in encodings])
        due = (self._seen + np.arange(len(pictures))) % SPOT_CHECK == 0
        self._seen += len(pictures)

        def ask(rows: list[int]) -> None:
            if rows:
                vectors = self._mode_model.vectors([pictures[row] for row in rows], remember=True)
                self._estimator.learn(sketches[rows], vectors)
                for row, vector in zip(rows, vectors, strict=True):
                    encodings[row] = replace(encodings[row], vector=vector, estimated=False)

        # These first, since they teach it the screens and places of the rest.
        unknown = np.isinf(self._estimator.margins_needed(sketches))
        ask(np.flatnonzero(due | (unknown & after_cuts)).tolist())
        if rest := [row for row, encoding in enumerate(encodings) if encoding.vector is None]:
            estimates = self._estimator.estimate(sketches[rest]).astype(np.float16)
            for row, vector in zip(rest, estimates, strict=True):
                encodings[row] = replace(encodings[row], vector=vector, estimated=True)
            margins = self._mode_model.margins([encodings[row] for row in rest])
            sure = np.abs(margins).min(axis=1) > self._estimator.margins_needed(sketches[rest])
            ask(np.compress(~sure, rest).tolist())
        return encodings


def play_area_of(source: Source) -> PlayArea | None:
    if not isinstance(source, Reader) or source.options.crop:
        return None
    return find_play_area(source.key_pictures(PLAY_AREA_SAMPLES, SMALL_PIXELS))


class ModeStage(Stage):
    """With `whole_frames`, untaught modes too see the panels around the play area."""

    name = "modes"

    def __init__(
        self, model: ModeModel, sample_rate: float | None, timing: Timing, whole_frames: bool
    ) -> None:
        self.model, self._timing = model, timing
        route, examples = model.method.route, model.mode_set.taught
        usual = SLOW_ROUTE_RATES.get(route) if timing == "batched" else LIVE_SAMPLE_RATE
        rate = sample_rate or usual
        self._perception = model.perception_settings() | {
            "sample_rate": rate or SAMPLE_RATE,
            "fewest_samples": 0 if rate else FEWEST_SAMPLES,
        }
        self._taught = can_estimate(model) if timing == "batched" else None
        by_phrases = route == "picture" and (not examples or examples.only_corrections)
        self._finds_area = by_phrases and not whole_frames
        self._reads = bool(model.screen_words) and timing == "batched"
        definition = (self._taught or self._reads) and model.mode_set.definition()
        kept = model.detailed, model.reads_spots, self._reads
        self.key = self._perception, definition, self._finds_area, kept

    def describe(self, with_text: bool) -> dict[str, Any]:
        timing = {"threshold": 0.5, "smoothing": segments.SMOOTHING, "shortest": segments.SHORTEST}
        return self._perception | self.model.decision_settings(with_text) | timing

    def start(self, source: Source) -> None:
        enough = self._perception["fewest_samples"] / (source.expected_seconds or math.inf)
        self._sampler = Sampler(max(self._perception["sample_rate"], min(enough, DENSEST_RATE)))
        self.samples: list[SampledFrame] = []
        self.encodings: list[Encoding] = []  # of the samples' pictures, as far as they are answered
        self._waiting: list[tuple[Picture, bool]] = []  # and whether it follows a cut
        self._cascade = Cascade(self.model, self._taught) if self._taught else None
        self._area = play_area_of(source) if self._finds_area else None
        self._threads = ThreadPoolExecutor(1 if self._cascade or self._reads else BATCHES_AHEAD)
        self._asked: deque[Future[list[Encoding]]] = deque()

    def push(self, frame: Frame) -> None:
        while self._asked and self._asked[0].done():
            self.encodings += self._asked.popleft().result()
        # So that the modes are the same whether or not the reader is sparse.
        if (frame.optional and self.samples) or not self._sampler.wants(frame.time):
            return
        known, busy = self._sampler.pictures, self._timing == "background" and bool(self._asked)
        if sample := self._sampler.push(frame.time, frame.picture(SMALL_PIXELS), busy):
            self.samples.append(sample)
            if sample.picture == known:
                picture = frame.picture(self.model.pixels)
                self._waiting.append(
                    (self._area.of(picture) if self._area else picture, sample.cut)
                )
            full = len(self._waiting) == BATCH or self._sampler.pictures in FIRST_BATCHES
            if full or self._timing != "batched":
                self._encode(BATCHES_AHEAD)

    def _encode(self, ahead: int) -> None:
        batch, self._waiting = self._waiting, []
        # Other routes take seconds a frame, and a thread with a batch would hold up Ctrl-C.
        quick = self._timing == "batched" and self.model.method.route == "picture"
        if batch and (quick or self._timing == "background"):
            self._asked.append(self._threads.submit(self._answer, batch))
        elif batch:
            self.encodings += self._answer(batch)
        while len(self._asked) > ahead:
            self.encodings += self._asked.popleft().result()

    def _answer(self, batch: list[tuple[Picture, bool]]) -> list[Encoding]:
        pictures, after_cuts = zip(*batch, strict=True)
        if self._cascade:
            seen = self._cascade.encode(pictures, after_cuts)
        else:  # a cascade may later ask about the same pictures
            seen = self.model.encode(pictures, remember=self._timing == "batched")
        return self.model.read_if_in_doubt(pictures, seen) if self._reads else seen

    def finish(self) -> Arrays:
        self._encode(0)
        times, cuts, rows = map(np.array, zip(*self.samples, strict=True))
        arrays = {
            "times": times,
            "cuts": cuts,
            "rows": rows,
            "positions": self._sampler.positions(),
        }
        for name, field in PICTURED.items() if self.encodings[0].vector is not None else ():
            if getattr(self.encodings[0], field) is not None:
                arrays[name] = np.array([getattr(encoding, field) for encoding in self.encodings])
        return arrays | {"texts": pack_json([(own.read, own.words) for own in self.encodings])}

    def join(self, parts: Sequence[Arrays], starts: Sequence[float], _: Sequence[float]) -> Arrays:
        texts: list[list[str]] = []
        shifted: list[Arrays] = []
        for own in parts:
            samples = sum(len(earlier["times"]) for earlier in shifted)
            shifted.append(
                own
                | {"rows": own["rows"] + len(texts), "positions": own["positions"] + (0, samples)}
            )
            texts += unpack_json(own["texts"])
        whole = {name: np.concatenate([own[name] for own in shifted]) for name in parts[0]}
        return whole | {"texts": pack_json(texts)}

    def spans(self, seen: Arrays, cues: Sequence[Span], coverage: Coverage) -> list[ModeSpan]:
        start, end = coverage.start, coverage.duration
        margins = self.model.margins(encodings_of(seen))
        curves = segments.curves(
            seen["positions"], margins[seen["rows"]], seen["times"][seen["cuts"]], start, end
        )
        for cue, said in zip(
            cues, self.model.text_margins([cue.label for cue in cues]), strict=True
        ):
            during = slice(*(max(0, round((time - start) / segments.STEP)) for time in cue[:2]))
            curves[during] = (
                said if self.model.method.route == "supplied" else fuse(curves[during], said)
            )
        names = self.model.modes
        return [
            ModeSpan(
                mode=names[mode], start=round(first, 3), end=round(last, 3), score=round(score, 3)
            )
            for mode, first, last, score in segments.segments(curves, start, end)
        ]


def encodings_of(seen: Arrays) -> list[Encoding]:
    """From a `ModeStage`'s arrays."""
    stored = {field: seen[name] for name, field in PICTURED.items() if name in seen}
    return [
        Encoding(read=read, words=words, **{field: rows[number] for field, rows in stored.items()})
        for number, (read, words) in enumerate(unpack_json(seen["texts"]))
    ]
