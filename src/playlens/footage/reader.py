"""The one streaming reader of recordings."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import av
from av.video.frame import PictureType

from playlens.base import progress
from playlens.base.errors import PlaylensError, first_line
from playlens.base.times import clock
from playlens.base.types import LARGE_PIXELS, Picture
from playlens.footage.contents import has_changed, state_of
from playlens.footage.filters import Timed
from playlens.footage.frame_folder import FrameFolder, is_screenshot
from playlens.footage.frames import Frame, framed, picture_area
from playlens.footage.options import LONGEST_RECORDING, ReadOptions, Shortcuts
from playlens.footage.pieces import PiecedVideo, manifest_of
from playlens.footage.video import Video

BAR_SAMPLES = 12  # frames; enough that a dark scene is not taken for bars
LEAST_SPARSE_RATE = 23  # frames a second; below film's rate, too few would be left to sample
KEY_FRAME_GAP = 4  # seconds; over a shorter step, decoding on costs less than seeking
LEAST_HOLD = 0.5  # seconds; a shorter wait for the end is a sparse reading's, or rounding


def _source(path: Path, options: ReadOptions) -> Video | PiecedVideo | FrameFolder:
    if manifest := manifest_of(path):
        return PiecedVideo(path, manifest)
    return FrameFolder(path, options.fps) if path.is_dir() or is_screenshot(path) else Video(path)


class Reader:
    """Any one recording. `duration` and `warnings` are known after `frames`."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path = path
        self.options = options
        self._state = state_of(path)
        self._source = _source(path, options)
        # Matroska's length counts from the zero of its clock, which may be long before the start.
        origin = self._source.origin if isinstance(self._source, Video) else 0
        if min(self._source.header_seconds - origin, options.stop) > LONGEST_RECORDING:
            raise PlaylensError(
                f"{path}: its header says {clock(self._source.header_seconds)}, which is over the "
                f"limit of {LONGEST_RECORDING // 3600} hours; split it, or give an --end"
            )
        self.rate = self._source.rate
        self.seekable = self._source.seekable
        with self._converting():
            self.area = options.crop_region or picture_area(
                self._source.samples(BAR_SAMPLES, LARGE_PIXELS)
            )
        if options.hides(self.area):
            raise PlaylensError(
                f"{path}: the ignored regions leave nothing but its black bars; ignore less"
            )
        promised = min(self._source.header_seconds, options.stop, LONGEST_RECORDING) - options.start
        self.expected_seconds = promised if promised > 0 else None
        self.duration = 0.0
        self.warnings: list[str] = []

    def samples(self, count: int, pixels: int) -> list[Picture]:
        """Whole frames from even steps across the part that is read; none if it can't seek."""
        if not (self.seekable and self.expected_seconds):
            return []
        start, step, pictures = self.options.start, self.expected_seconds / count, []
        frames: Iterator[Timed] | None = None
        for index in range(count):
            if frames is None or step > KEY_FRAME_GAP:
                # A key frame within the step costs no further decoding.
                frames = self._source.frames(start + (index + 0.9) * step, Shortcuts(True, True))
            within = (own for time, own in frames if time >= start + index * step)
            pictures += [self._convert(own, pixels) for own in itertools.islice(within, 1)]
        return pictures

    def whole_key_pictures(self, count: int, pixels: int) -> list[Picture]:
        with self._converting():
            return list({p.tobytes(): p for p in self._source.samples(count, pixels)}.values())

    def key_pictures(self, count: int, pixels: int) -> list[Picture]:
        """Framed pictures from across the whole file, each at the cost of one key frame."""
        wholes = self.whole_key_pictures(count, pixels)
        return [framed(lambda _, own=own: own, self.area, self.options)(0) for own in wholes]  # type: ignore[misc]

    def frames(self, doing: str, sparse: bool = False) -> Iterator[Frame]:
        """The pass that analyses. If it is `sparse`, optional frames may be left out."""
        shortcuts = Shortcuts(sparse and self.rate >= LEAST_SPARSE_RATE, rough=True)
        start, stop, frame = self.options.start, self.options.stop, None
        with progress.stage(f"{doing} {self.path.name}", self.expected_seconds) as done:
            for frame in self.between(start, stop, shortcuts):
                done(frame.time - start)
                yield frame
        self.duration = min(self._source.reached, stop)
        problems = list(self._source.problems)
        if has_changed(self.path, self._state, self._source.finalised):
            problems.append("it was still being written")
        if frame is None:
            raise PlaylensError(f"{self.path}: ends before {clock(start)}; give an earlier --start")
        if problems:
            promised = self._source.header_seconds
            of = f" of {promised:.1f} s" if promised > self.duration + 0.1 else ""
            self.warnings = [f"read only in part, {self.duration:.1f} s{of}: {'; '.join(problems)}"]

    def between(
        self, start: float, stop: float, shortcuts: Shortcuts | None = None
    ) -> Iterator[Frame]:
        """Frames of any stretch. The one on screen at `start` comes first.

        A picture that is held until the end comes once more just before it, so that a hang
        shows as a gap between two frames wherever it lies.
        """
        last = None
        for last in self._shown(start, stop, shortcuts or Shortcuts()):
            yield last
        end = min(self._source.reached, stop)
        if last and end - last.time > max(LEAST_HOLD, 2 / self.rate):
            yield Frame(end - 1 / self.rate, last.picture)

    def _shown(self, start: float, stop: float, shortcuts: Shortcuts) -> Iterator[Frame]:
        held = None
        for time, decoded in self._source.frames(start, shortcuts):
            picture = framed(partial(self._convert, decoded), self.area, self.options)
            if time < start - 1e-6:
                held = Frame(start, picture)
                continue
            if held and (time > start + 1 / self.rate or time >= stop):
                yield held
            held = None
            if time >= stop:
                return
            optional = decoded.pict_type == PictureType.B and self.rate >= LEAST_SPARSE_RATE
            yield Frame(time, picture, optional)
        if held and self._source.reached > start:
            yield held

    def _convert(self, decoded: av.VideoFrame, pixels: float) -> Picture:
        with self._converting():
            return self._source.converter.convert(decoded, pixels)

    @contextmanager
    def _converting(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            raise PlaylensError(
                f"{self.path}: its frames can't be converted to RGB ({first_line(error)}); "
                "export it again as H.264"
            ) from error
