"""The stages that work on the small picture: a normal model's signals, the checks, the preview."""

import itertools
import sys
from collections.abc import Sequence

import numpy as np

from playlens.anomalies.checks import episodes
from playlens.anomalies.grid import TICK
from playlens.anomalies.normal.model import NormalModel
from playlens.anomalies.normal.scorer import Scorer
from playlens.anomalies.rates import MAX_RATE, pacing
from playlens.anomalies.tone import Tone
from playlens.base.arrays import Arrays
from playlens.base.streams import Pacer
from playlens.base.types import SMALL_PIXELS, Region
from playlens.footage.encoding import VideoWriter, concatenated
from playlens.footage.frames import Frame, Source
from playlens.pipeline.core import StageSpec

CHECK_RATE = 30  # frames a second; fewer could miss a strobe
PREVIEW_RATE = 10  # frames a second


class SignalStage:
    """`tone` undoes another capture's tones."""

    def __init__(self, model: NormalModel, source: Source, tone: Tone | None = None) -> None:
        self.scorer = Scorer(model, source.rate)
        self._source, self._tone = source, tone
        self._area: Region | None = None
        self._dropped = False

    def push(self, frame: Frame) -> None:
        self._dropped |= frame.after_drop
        if not self.scorer.wants(frame.time):
            return
        if self._area != self._source.area:
            self._area = self._source.area
            self.scorer.set_framing(self._source.options.ignore, self._area)
        picture = frame.picture(SMALL_PIXELS)
        picture = self._tone.apply(picture) if self._tone else picture
        self.scorer.push(frame.time, picture, self._dropped)
        self._dropped = False

    def finish(self) -> Arrays:
        return self.scorer.signals(final=True)


def join_signals(parts: Sequence[Arrays], starts: Sequence[float], _: Sequence[float]) -> Arrays:
    origin, pieces = parts[0]["start"], []
    edges = [0, *(round((start - origin[0]) / TICK) for start in starts[1:]), sys.maxsize]
    for own, (first, last) in zip(parts, itertools.pairwise(edges), strict=True):
        offset = round((own["start"][0] - origin[0]) / TICK)
        matches = own["matches"] + (offset, 0)
        pieces.append(
            {name: own[name][first - offset : last - offset] for name in ("values", "boxes")}
            | {"matches": matches[(first <= matches[:, 0]) & (matches[:, 0] < last)]}
        )
    return {name: np.concatenate([own[name] for own in pieces]) for name in pieces[0]} | {
        "start": origin
    }


class CheckStage:
    def __init__(self, source: Source) -> None:
        self.finder = episodes.EpisodeFinder()
        self._wants = pacing(source.rate, MAX_RATE)
        self._step, self._end = 1 / source.rate, 0.0

    def push(self, frame: Frame) -> None:
        self._end = frame.time + self._step
        if self._wants(frame.time) or frame.after_drop:
            self.finder.push(frame.time, frame.picture(SMALL_PIXELS), frame.after_drop)

    def episodes(self) -> list[episodes.Episode]:
        return self.finder.until(self._end)

    def finish(self) -> Arrays:
        return episodes.to_arrays(self.episodes())


def join_checks(parts: Sequence[Arrays], starts: Sequence[float], _: Sequence[float]) -> Arrays:
    return episodes.to_arrays(episodes.joined(list(map(episodes.from_arrays, parts)), starts))


class PreviewStage:
    """Uses the frames that the analysis has already scaled, so it costs next to nothing."""

    def __init__(self, source: Source) -> None:
        self._start = source.options.start
        self._pacer = Pacer(PREVIEW_RATE)
        self._writer = VideoWriter(PREVIEW_RATE, quality=31)

    def push(self, frame: Frame) -> None:
        if self._pacer.admits(frame.time):
            self._writer.write(frame.time - self._start, frame.picture(SMALL_PIXELS))

    def finish(self) -> Arrays:
        return {"video": np.frombuffer(self._writer.finish(), np.uint8)}


def join_previews(parts: Sequence[Arrays], _: Sequence[float], origins: Sequence[float]) -> Arrays:
    video = concatenated(
        [own["video"].tobytes() for own in parts], np.subtract(origins, origins[0]).tolist()
    )
    return {"video": np.frombuffer(video, np.uint8)}


CHECKS = StageSpec(None, CheckStage, CHECK_RATE, join_checks)
PREVIEW = StageSpec(None, PreviewStage, join=join_previews)
