"""Decoding one video file into frames with times."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.video.frame import PictureType

from playlens.base.errors import PlaylensError, first_line
from playlens.base.files import reading
from playlens.base.threads import cores
from playlens.base.times import clock
from playlens.base.types import LARGE_PIXELS, Picture
from playlens.footage import hardware
from playlens.footage.filters import Converter, Timed, deinterlaced
from playlens.footage.options import LONGEST_RECORDING, SLOWEST_RATE, Shortcuts, check_size
from playlens.footage.packets import (
    CUT_SHORT,
    DAMAGED,
    LONGEST_GAP,
    LONGEST_STREAM_GAP,
    SOUND_SLACK,
    STEP_BACK,
    Packets,
    Timeline,
    open_container,
)
from playlens.footage.packets import main_stream as main_stream

RUN_UP = 0.5  # seconds before a start from which every frame is decoded; covers any reordering
MOST_THREADS = 16  # FFmpeg's own limit; like it, we give it one more than there are cores
SEEK_TRIES = 3  # a second try passes a hole, and a third a key frame right before it
LEAST_STEP = 1e-4  # seconds between two frames with one timestamp, so that times always rise
# In other containers a frame's time may follow from a count, so no frame may be skipped.
FULLY_TIMED = {"mov", "matroska", "flv"}
# These decoders can be told to skip packet by packet. AV1's takes the setting once, for good.
SKIPPING_CODECS = {"h264", "hevc", "mpeg2video", "mpeg4"}


class Video:
    """`problems` and `reached` describe the latest pass of `frames`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.problems: list[str] = []
        self.reached = 0.0
        with self._open() as container:
            stream = main_stream(container, path)
            self.rate = max(SLOWEST_RATE, float(stream.guessed_rate or stream.average_rate or 30))
            self.header_seconds = (container.duration or 0) / av.time_base
            if container.format.name == "avi":  # FFmpeg shortens a cut AVI's duration to fit
                self.header_seconds = float(stream.frames * (stream.time_base or 0))
            # A recorder fills in the length when it closes the file.
            self.finalised = bool(
                container.duration if "matroska" in container.format.name else stream.frames
            )
            # Where the clock may restart, only reading from the top gives true times.
            self.seekable = av.format.Flags.ts_discont not in av.format.Flags(
                container.format.flags
            )
            first = next(self._decoded(Packets(container, stream), stream), None)
            if first is None:
                raise PlaylensError(f"{path}: no frame can be decoded; export the recording again")
            self.seekable &= first.pts is not None
            self._codec = stream.codec_context.name
            self._is_large = first.width * first.height >= LARGE_PIXELS
            self.origin = _seconds(first.best_effort_timestamp, stream) or 0.0
            self.converter = Converter(first, float(stream.sample_aspect_ratio or 1))

    def _content(self) -> Path | BinaryIO:
        return self.path

    def _open(self, decoder: HWAccel | None = None) -> InputContainer:
        content = self._content()
        try:
            return open_container(content, decoder)
        except av.FFmpegError as error:
            raise self._unreadable(error) from error

    def _unreadable(self, error: av.FFmpegError) -> PlaylensError:
        content = self._content()
        with reading(self.path), content.open("rb") if isinstance(content, Path) else content as f:
            head = f.read(12)
        if not head:
            return PlaylensError(f"{self.path}: the file is empty; record or copy it again")
        if head[4:8] == b"ftyp":
            return PlaylensError(
                f"{self.path}: the recording was never finalised or is cut short (no moov "
                "index); repair it with a tool such as untrunc, and record to MKV in future"
            )
        return PlaylensError(
            f"{self.path}: is not a readable video ({first_line(error)}); export it again"
        )

    def samples(self, count: int, pixels: int) -> Iterator[Picture]:
        """Frames from across the file, at one key frame each."""
        with self._open() as container:
            stream = main_stream(container, self.path)
            for index in range(count):
                if index:
                    time = (self.header_seconds or 60) * index / count
                    _seek(container, stream, self.origin + time)
                frame = next(self._decoded(Packets(container, stream), stream), None)
                if frame is not None:
                    yield self.converter.convert(frame, pixels, tone_map=False)

    def frames(self, start: float, shortcuts: Shortcuts) -> Iterator[Timed]:
        """From the frame that is on screen at `start`, or from somewhat before it."""
        latest = -math.inf
        worthwhile = shortcuts.rough and self._is_large and self.seekable
        if worthwhile and (decoder := hardware.decoder_for(self._codec)):
            with contextlib.suppress(PlaylensError, av.FFmpegError):
                for time, frame in self._frames(start, shortcuts, decoder):
                    if self.problems:
                        break
                    yield (latest := time), frame
                if not self.problems:
                    return
        # Only the processor can tell a damaged file from a device that gave up.
        frames = self._frames(max(start, latest), shortcuts, None)
        yield from (timed for timed in frames if timed[0] > latest)

    def _frames(
        self, start: float, shortcuts: Shortcuts, decoder: HWAccel | None
    ) -> Iterator[Timed]:
        target = self._seek_target(self.origin + start) if start and self.seekable else None
        with self._open(decoder) as container:
            stream = main_stream(container, self.path)
            stream.codec_context.thread_type = "AUTO"
            stream.codec_context.thread_count = 1 if decoder else min(cores() + 1, MOST_THREADS)
            if shortcuts.rough and self._is_large:
                stream.codec_context.options = {"skip_loop_filter": "noref"}
            if target is not None:
                _seek(container, stream, target)
            skips = (
                self.seekable
                and container.format.name.partition(",")[0] in FULLY_TIMED
                and stream.codec_context.name in SKIPPING_CODECS
            )
            whole_from = math.inf if shortcuts.sparse else self.origin + start - RUN_UP
            yield from deinterlaced(
                self._timed(container, stream, whole_from if skips else -math.inf)
            )

    def _seek_target(self, wanted: float) -> float | None:
        """None if the top is the place. Indexes go by decoding time, and the key frame after a
        hole is decoded before the hole, so a plain seek into a hole lands past it."""
        target = wanted
        with self._open() as container:
            stream = main_stream(container, self.path)
            for _ in range(SEEK_TRIES):
                _seek(container, stream, target)
                packet = next(iter(Packets(container, stream)))
                if packet is None or (shown := _seconds(packet.pts, stream)) is None:
                    return None if packet is None else target
                if shown <= wanted:
                    return target
                target = min(target, _seconds(packet.dts, stream) or target) - RUN_UP
        return None

    def _timed(
        self, container: InputContainer, stream: av.VideoStream, skip_before: float
    ) -> Iterator[Timed]:
        longest_gap = LONGEST_GAP if self.seekable else LONGEST_STREAM_GAP
        picture = Timeline(self.origin, longest_gap)
        sounds = {own.index: Timeline(self.origin, longest_gap) for own in container.streams.audio}
        packets, step = Packets(container, stream, sounds), 1 / self.rate
        time, stamp, length = -LEAST_STEP, None, 0.0
        self.problems, self.reached = [], 0.0
        for frame in self._decoded(packets, stream, skip_before):
            check_size(self.path, frame.width, frame.height)
            stamp = _seconds(frame.best_effort_timestamp, stream)
            length = _seconds(frame.duration, stream) or step
            usual = length if 0 < length < longest_gap else step
            time = max(picture.place(stamp, usual, sounds.values()), time + LEAST_STEP)
            self._note(picture.problem, packets.damaged and DAMAGED)
            if time > LONGEST_RECORDING:
                self._note(f"it goes on past the limit of {LONGEST_RECORDING // 3600} hours")
                return
            self.reached = time + min(usual, step)
            yield time, frame
        cut = packets.cut_short(self.header_seconds, self.seekable)
        # A Matroska block need not say how long it lasts, so only the header may know of a hang.
        held = cut and not packets.damaged and packets.ends_in_index(self._content())
        self._note(packets.damaged and DAMAGED, cut and not held and CUT_SHORT)
        if time < 0:
            return
        if self.seekable and stamp is not None and not picture.restarts:
            # With B-frames, a long duration may sit on a neighbour of the frame that it is for.
            length = max(length, packets.video_end - stamp)
            length = min(length, max(step, (self.header_seconds or math.inf) - time))
        self.run_on(self.header_seconds - self.origin if held else time + length)
        heard = max((sound.reached for sound in sounds.values()), default=0)
        if heard > self.reached + SOUND_SLACK:
            self.run_on(heard)

    def run_on(self, end: float) -> None:
        """The last picture stays on screen until `end`."""
        if end - self.reached > LONGEST_GAP:
            self._note(f"its last frame claims to last {clock(end - self.reached)}")
        else:
            self.reached = max(self.reached, end)

    @staticmethod
    def _decoded(
        packets: Packets, stream: av.VideoStream, skip_before: float = -math.inf
    ) -> Iterator[av.VideoFrame]:
        """Before the timestamp `skip_before`, B-frames that no other frame needs are left out.

        Only a frame that is shown before one decoded earlier counts as a B-frame. Quick Sync marks
        all its inter frames as B, which would leave nothing but key frames to rely on.
        """
        newest, reordered = -math.inf, set()
        for packet in packets:
            if packet and (shown := _seconds(packet.pts, stream)) is not None:
                if behind := newest - STEP_BACK < shown < newest:
                    reordered.add(packet.pts)
                else:
                    newest = shown
                skip = behind and shown < skip_before
                stream.codec_context.skip_frame = "NONREF" if skip else "DEFAULT"
            try:
                frames = stream.decode(packet)
            except av.FFmpegError:
                if stream.codec_context.is_hwaccel:  # the processor takes over
                    raise
                frames, packets.damaged = [], True
            packets.damaged |= bool(packet and packet.is_corrupt)
            for frame in frames:
                packets.damaged |= frame.is_corrupt
                if frame.pict_type == PictureType.B and frame.pts not in reordered:
                    frame.pict_type = PictureType.P
                reordered = {pts for pts in reordered if (pts or 0) > (frame.pts or 0)}
                yield frame

    def _note(self, *problems: str | bool | None) -> None:
        self.problems += [p for p in problems if isinstance(p, str) and p not in self.problems]


def _seconds(ticks: int | None, stream: av.VideoStream) -> float | None:
    return None if ticks is None else float(ticks * (stream.time_base or 0))


def _seek(container: InputContainer, stream: av.VideoStream, stamp: float) -> None:
    # Reading on from here is slower, but right.
    with contextlib.suppress(av.FFmpegError, OverflowError):
        container.seek(int(stamp / (stream.time_base or 1)), stream=stream)
