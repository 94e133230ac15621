"""What a report shows of a recording: its preview, and each anomaly's still, clip and look."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice
from pathlib import Path

import av
import cv2
import numpy as np

from playlens.base import progress
from playlens.base.arrays import Arrays
from playlens.base.files import write_file
from playlens.base.streams import Pacer
from playlens.base.types import MEDIUM_PIXELS, SMALL_PIXELS, WHOLE_FRAME, Picture, Region
from playlens.detectors.protocol import Stage
from playlens.faults.looks import look_of, moments, shrunk
from playlens.footage.encoding import VideoWriter, concatenated
from playlens.footage.frames import Frame, Source
from playlens.footage.images import jpeg_of
from playlens.footage.options import ReadOptions
from playlens.footage.packets import open_container
from playlens.footage.reader import Reader
from playlens.footage.sound import with_sound
from playlens.results.look import Look
from playlens.results.playback import Fingerprint
from playlens.results.result import Anomaly, Result
from playlens.results.stored import evidence_files

PREVIEW_RATE = 10  # frames a second
MAX_CLIPS = 50  # the worst anomalies; the rest play from the recording or its preview
LEAD = 0.7  # seconds of context on each side
LONGEST_CLIP = 5.0  # seconds, around the peak
WORTH_A_SEEK = 5.0  # seconds; a seek goes back to a key frame, and they are about this far apart
MARK = (255, 214, 0)

NearestNormal = Callable[[float, Picture], bytes]


class Preview(Stage):
    """The report's small video. It uses frames that are already scaled, so it costs little."""

    name = "preview"

    def start(self, source: Source) -> None:
        self._start, self._pacer = source.options.start, Pacer(PREVIEW_RATE)
        self._writer = VideoWriter(PREVIEW_RATE, quality=31)

    def push(self, frame: Frame) -> None:
        if self._pacer.admits(frame.time):
            self._writer.write(frame.time - self._start, frame.picture(SMALL_PIXELS))

    def finish(self) -> Arrays:
        return {"video": np.frombuffer(self._writer.finish(), np.uint8)}

    def join(self, parts: Sequence[Arrays], _: Sequence[float], origins: Sequence[float]) -> Arrays:
        offsets = np.subtract(origins, origins[0]).tolist()
        video = concatenated([own["video"].tobytes() for own in parts], offsets)
        return {"video": np.frombuffer(video, np.uint8)}


class Clip:
    """Some seconds around an anomaly, which are written to `path` once they have gone by."""

    def __init__(self, anomaly: Anomaly, path: Path, rate: float) -> None:
        self.start = max(0, anomaly.start - LEAD, anomaly.peak + LEAD - LONGEST_CLIP)
        self.end = min(anomaly.end + LEAD, self.start + LONGEST_CLIP)
        self.path, self._rate, self._done = path, min(rate, 60), False
        self._writer: VideoWriter | None = None

    def offer(self, frame: Frame, before: Frame | None) -> None:
        if self._done or frame.time < self.start:
            return
        if not self._writer:
            self._writer = VideoWriter(self._rate, quality=27)
            if frame.time > self.start:  # the one that was on screen then
                self._writer.write(0, (before or frame).picture(MEDIUM_PIXELS))
        elif frame.time >= self.end:
            self.finish()
            return
        self._writer.write(frame.time - self.start, frame.picture(MEDIUM_PIXELS))

    def finish(self) -> None:
        if self._writer:
            self.path.write_bytes(self._writer.finish())
        self._writer, self._done = None, True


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

    def frames_at(
        self, times: Iterable[float], doing: str, clips: Sequence[Clip] = ()
    ) -> Iterator[tuple[float, Frame]]:
        """The frame that is on screen at each time, in order. The same pass cuts the `clips`."""
        waiting = sorted(set(times), reverse=True)
        passes: list[list[float]] = []
        for first, last in sorted([*((t, t) for t in waiting), *((c.start, c.end) for c in clips)]):
            if not passes or (self.reader.seekable and first - passes[-1][1] > WORTH_A_SEEK):
                passes.append([first, last])
            passes[-1][1] = max(passes[-1][1], last)
        for first, last in progress.track(passes, doing):
            own, shown = [clip for clip in clips if first <= clip.start <= last], None
            begin, end = (max(0, time - self.start) for time in (first, last))
            for frame in self.reader.between(begin, end + 1 / self.reader.rate):
                # A result's times are rounded to a millisecond.
                due = min(last, self.start + frame.time - 1e-3)
                while shown and waiting and waiting[-1] < due:
                    yield waiting.pop(), shown
                for clip in own:
                    clip.offer(frame, shown)
                shown = frame
            for clip in own:
                clip.finish()
            while waiting and waiting[-1] <= last:
                time = waiting.pop()
                if shown:
                    yield time, shown


def looks_in(
    footage: Footage,
    result: Result,
    at_peak: Callable[[int, Frame], None] | None = None,
    clips: Sequence[Clip] = (),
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
    for time, frame in footage.frames_at(users, "Keeping evidence", clips):
        for rank in users[time]:
            anomaly = anomalies[rank]
            if at_peak and time == anomaly.peak:
                at_peak(rank, frame)
            seen[rank][time] = shrunk(frame.picture(SMALL_PIXELS))
            if len(seen[rank]) == len(times[rank]):
                pictures = seen.pop(rank)
                during, around = ([pictures[time] for time in part] for part in plans[rank])
                region = anomaly.region and anomaly.region.relative_to(footage.area)
                looks[anomaly.id] = look_of(
                    during, around, region, anomaly.end < result.duration - LEAD
                )
    return looks


def write_evidence(
    footage: Footage, result: Result, nearest_normal: NearestNormal | None, folder: Path, cut: bool
) -> dict[str, Look]:
    """The stills that `folder` lacks, and with `cut` the clips. The same pass gives the looks."""

    def write(rank: int, frame: Frame) -> None:
        names, region = evidence_files(rank), (result.anomalies or [])[rank - 1].region
        if not (folder / names["still"]).exists():
            picture = frame.picture(MEDIUM_PIXELS)
            write_file(folder / names["still"], _marked(picture, region, footage.area))
            if nearest_normal:
                write_file(folder / names["normal"], nearest_normal(frame.time, picture))

    clips = [
        Clip(anomaly, folder / evidence_files(rank)["clip"], footage.reader.rate)
        for rank, anomaly in enumerate((result.anomalies or [])[: MAX_CLIPS * cut], start=1)
    ]
    looks = looks_in(footage, result, write, clips)
    for clip in (own for own in clips if own.path.exists()):
        heard = with_sound(clip.path.read_bytes(), footage.reader.path, clip.start, clip.end)
        clip.path.write_bytes(heard)
    return looks


def _marked(picture: Picture, region: Region | None, area: Region) -> bytes:
    picture = picture.copy()
    if region:
        rows, columns = region.relative_to(area).pixels(*picture.shape[1::-1])
        first, last = (columns.start, rows.start), (columns.stop - 1, rows.stop - 1)
        cv2.rectangle(picture, first, last, (0, 0, 0), 5)  # so that it shows on any colour
        cv2.rectangle(picture, first, last, MARK, 2)
    return jpeg_of(picture)


READ_AHEAD = 24  # packets; a browser decodes about 8 beyond the frame that it shows


def fingerprint(path: Path, time: float) -> Fingerprint | None:
    with contextlib.suppress(av.FFmpegError, OSError), open_container(path) as container:
        stream = container.streams.best("video")
        if stream is None or not stream.time_base:
            return None
        opening = list(accumulate(p.size for p in islice(container.demux(stream), READ_AHEAD)))
        target = round(time / stream.time_base)
        container.seek(target, stream=stream)
        total, later = 0, list[int]()
        for packet in container.demux(stream):
            shown_by_then = packet.pts is not None and packet.pts <= target
            if packet.is_keyframe and shown_by_then:
                total, later = 0, []
            total += packet.size
            if later or not shown_by_then:
                later.append(total)
            if len(later) == READ_AHEAD:
                break
        return Fingerprint(time=time, opening=opening, later=later or [total])
    return None
