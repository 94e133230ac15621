"""What is kept of each anomaly: a still, a clip and its look."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2

from playlens.base import progress
from playlens.base.files import write_file
from playlens.base.types import MEDIUM_PIXELS, SMALL_PIXELS, WHOLE_FRAME, Picture, Region
from playlens.footage.encoding import VideoWriter
from playlens.footage.frames import Frame
from playlens.footage.options import ReadOptions
from playlens.footage.reader import Reader
from playlens.results.layout import evidence_files
from playlens.results.look import Look
from playlens.results.result import Anomaly, Result
from playlens.triage.looks import look_of, moments, shrunk

MAX_CLIPS = 50  # the worst anomalies; the rest play from the recording or its preview
LEAD = 0.7  # seconds of context on each side
LONGEST_CLIP = 5.0  # seconds, around the peak
WORTH_A_SEEK = 5.0  # seconds; a seek goes back to a key frame, and they are about this far apart
MARK = (255, 214, 0)

NearestNormal = Callable[[Picture], bytes]


@dataclass(frozen=True)
class Footage:
    """A recording, or the preview that stands in for it.

    Attributes:
        area: The part of the recording's frame that it shows.
        start: The recording's time at its first frame.
    """

    reader: Reader
    area: Region
    start: float = 0.0

    @staticmethod
    def of_preview(path: Path, area: Region, start: float) -> "Footage":
        return Footage(Reader(path, ReadOptions(crop=WHOLE_FRAME)), area, start)

    def frames_at(self, times: Iterable[float], doing: str) -> Iterator[tuple[float, Frame]]:
        """The frame that is on screen at each time, in order."""
        passes: list[list[float]] = []
        for time in sorted(set(times)):
            if not passes or (self.reader.seekable and time - passes[-1][-1] > WORTH_A_SEEK):
                passes.append([])
            passes[-1].append(time)
        for wanted in progress.track(passes, doing):
            first, last = (max(0, time - self.start) for time in (wanted[0], wanted[-1]))
            waiting, shown = wanted[::-1], None
            for frame in self.reader.between(first, last + 1 / self.reader.rate):
                # A result's times are rounded to a millisecond.
                while shown and waiting and waiting[-1] - self.start < frame.time - 1e-3:
                    yield waiting.pop(), shown
                shown = frame
            while shown and waiting:
                yield waiting.pop(), shown


def looks_in(
    footage: Footage, result: Result, at_peak: Callable[[int, Frame], None] | None = None
) -> dict[str, Look]:
    """By the anomalies' ids. `at_peak` is given each one's rank and its plainest frame."""
    anomalies = dict(enumerate(result.anomalies or [], start=1))
    plans = {rank: moments(anomaly, result) for rank, anomaly in anomalies.items()}
    times = {rank: {*plans[rank][0], *plans[rank][1], anomalies[rank].peak} for rank in plans}
    users = defaultdict(list)
    for rank, own in times.items():
        for time in own:
            users[time].append(rank)
    looks, seen = {}, defaultdict[int, dict[float, Picture]](dict)
    for time, frame in footage.frames_at(users, "Keeping evidence"):
        for rank in users[time]:
            anomaly = anomalies[rank]
            if at_peak and time == anomaly.peak:
                at_peak(rank, frame)
            seen[rank][time] = shrunk(frame.picture(SMALL_PIXELS))
            if len(seen[rank]) == len(times[rank]):
                pictures = seen.pop(rank)
                during, around = ([pictures[time] for time in part] for part in plans[rank])
                region = anomaly.region and anomaly.region.relative_to(footage.area)
                looks[anomaly.id] = look_of(during, around, region)
    return looks


def write_stills(
    footage: Footage, result: Result, nearest_normal: NearestNormal | None, folder: Path
) -> dict[str, Look]:
    """Those that `folder` lacks. The same pass gives the looks."""

    def write(rank: int, frame: Frame) -> None:
        names, region = evidence_files(rank), (result.anomalies or [])[rank - 1].region
        if not (folder / names["still"]).exists():
            picture = frame.picture(MEDIUM_PIXELS)
            write_file(folder / names["still"], _marked(picture, region, footage.area))
            if nearest_normal:
                write_file(folder / names["normal"], nearest_normal(picture))

    return looks_in(footage, result, write)


@dataclass
class _Clip:
    rank: int
    start: float
    end: float
    writer: VideoWriter | None = None

    def add(self, frame: Frame, rate: float) -> None:
        self.writer = self.writer or VideoWriter(min(rate, 60), quality=27)
        self.writer.write(frame.time - self.start, frame.picture(MEDIUM_PIXELS))


def write_clips(reader: Reader, anomalies: Sequence[Anomaly], folder: Path) -> None:
    clips = []
    for rank, anomaly in enumerate(anomalies[:MAX_CLIPS], start=1):
        start = max(0, anomaly.start - LEAD, anomaly.peak + LEAD - LONGEST_CLIP)
        clips.append(_Clip(rank, start, min(anomaly.end + LEAD, start + LONGEST_CLIP)))
    passes = [[clip] for clip in clips] if reader.seekable else [clips]
    for waiting in progress.track(passes, "Cutting clips"):
        held = None
        for frame in reader.between(min(c.start for c in waiting), max(c.end for c in waiting)):
            for clip in waiting:
                if frame.time >= clip.start and (frame.time < clip.end or not clip.writer):
                    if not clip.writer and held:  # the frame that was on screen at the start
                        clip.add(Frame(clip.start, held.picture), reader.rate)
                    clip.add(frame, reader.rate)
            held = frame
        for clip in waiting:
            if clip.writer:
                (folder / evidence_files(clip.rank)["clip"]).write_bytes(clip.writer.finish())


def _marked(picture: Picture, region: Region | None, area: Region) -> bytes:
    picture = picture.copy()
    if region:
        rows, columns = region.relative_to(area).pixels(*picture.shape[1::-1])
        first, last = (columns.start, rows.start), (columns.stop - 1, rows.stop - 1)
        cv2.rectangle(picture, first, last, (0, 0, 0), 5)  # so that it shows on any colour
        cv2.rectangle(picture, first, last, MARK, 2)
    return cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes()
