"""Demuxing one video, with an honest account of damage."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.stream import Disposition

from playlens.base.errors import PlaylensError
from playlens.base.files import reading
from playlens.base.times import clock, parse_time
from playlens.footage.options import check_size

STEP_BACK = 1.0  # seconds; reordering goes back less, so more than this is a restarted clock
SOUND_SLACK = 2.0  # seconds; recorders stop the picture and the sound up to this far apart
# Seconds. A longer jump ahead is taken for a new clock where clocks may restart (MPEG-TS)...
LONGEST_STREAM_GAP = 3600
LONGEST_GAP = 12 * 3600  # ...and elsewhere for damage, once it outlasts an overnight run


class Timeline:
    """Gaps keep their length. Where the clock restarts, time goes on from where it was."""

    def __init__(self, origin: float, longest_gap: float) -> None:
        self.reached = 0.0
        self.restarts: list[float] = []  # the times at which they came
        self.problem: str | None = None
        self._origin, self._longest_gap = origin, longest_gap
        self._previous: float | None = None

    def place(self, stamp: float | None, length: float, sounds: Iterable["Timeline"] = ()) -> float:
        """The time of the next frame or packet. `sounds` tell how long a restart took."""
        time = self.reached if stamp is None else stamp - self._origin
        if self._previous is not None and stamp is not None:
            jump = time - self._previous
            if jump > self._longest_gap:
                self.problem = self.problem or (
                    f"its clock jumps by {clock(jump)} at {clock(max(0, self.reached))}, which is "
                    "left out of the times and may be a hang"
                )
            if not -STEP_BACK <= jump <= self._longest_gap:
                time = self.reached
                for sound in sounds:
                    heard = [*sound.restarts[len(self.restarts) :], sound.reached][0]
                    time = heard if heard > time + SOUND_SLACK else time
                self.restarts.append(time)
                self._origin = stamp - time
        self._previous, self.reached = time, time + length
        return time


DAMAGED, CUT_SHORT = "some frames are damaged", "the file is cut short"

HEADER_SLACK = 0.5  # seconds by which a whole file may fall short of its header
MATROSKA_OVERHEAD = 128  # bytes of framing between two packets, at most
MATROSKA_BLOCK_HEADER = 4  # bytes from a packet's position to its data
MATROSKA_GROUP_TAIL = 32  # bytes of framing around a block's alpha plane, at most
MATROSKA_INDEX = bytes.fromhex("1c53bb6b")  # the ID of Cues, which a writer adds as it closes
MAX_READ_ERRORS = 100  # a demuxer that fails this often is stuck, and would never end
TEXT_CODECS = {"ansi", "bintext", "xbin", "idf"}  # FFmpeg would play a text file as a video
# Python 3.11 gets no newer PyAV than 18, which fails on a title that is not UTF-8, and takes "%d"
# in a path for a sequence of images. Later ones do neither, and reject the settings against it.
PYAV_18 = av.__version__.startswith("18.")
ANY_METADATA: dict[str, Any] = {"metadata_errors": "ignore"} if PYAV_18 else {}
NO_PATTERNS = {"pattern_type": "none"} if PYAV_18 else {}


def open_container(content: Path | BinaryIO, decoder: HWAccel | None = None) -> InputContainer:
    # An absolute path can't be taken for a URL, and a playlist may name only files.
    options = {"protocol_whitelist": "file", **NO_PATTERNS}
    source = content.absolute() if isinstance(content, Path) else content
    return av.open(source, "r", container_options=options, hwaccel=decoder, **ANY_METADATA)


def main_stream(container: InputContainer, source: object) -> av.VideoStream:
    """The video proper: not cover art, a thumbnail track or a small preview."""
    stills = Disposition.attached_pic | Disposition.timed_thumbnails
    streams = [
        stream
        for stream in container.streams.video
        if not stream.disposition & stills
        and stream.codec_context is not None
        and stream.codec_context.name not in TEXT_CODECS
    ]
    if not streams:
        raise PlaylensError(f"{source}: has no video that can be decoded; give a screen recording")

    def rank(stream: av.VideoStream) -> tuple[bool, int]:
        seconds = float((stream.duration or 0) * (stream.time_base or 0))
        seconds = seconds or parse_time(stream.metadata.get("DURATION", "")) or 0  # Matroska's way
        is_still = stream.frames == 1 or 0 < seconds < (container.duration or 0) / av.time_base / 10
        return not is_still, stream.codec_context.width * stream.codec_context.height

    stream = max(streams, key=rank)
    check_size(source, stream.codec_context.width, stream.codec_context.height)
    return stream


class Packets:
    """One pass over a container. `sounds` follow the audio streams with those indexes."""

    def __init__(
        self, container: InputContainer, stream: av.VideoStream, sounds: Mapping[int, Timeline] = {}
    ) -> None:
        self.damaged = False
        self.video_end = 0.0  # the timestamp at which the stream's latest packet ends
        self._container, self._stream, self._sounds = container, stream, sounds
        self._matroska = "matroska" in container.format.name
        self._last_time, self._last_byte, self._tail = 0.0, 0, 0

    def __iter__(self) -> "Iterator[av.Packet[av.VideoStream] | None]":
        """The stream's packets, then None to drain the decoder."""
        for _ in range(MAX_READ_ERRORS):
            try:
                for packet in self._container.demux():
                    if packet.size:
                        self._account(packet)
                        if packet.stream.index == self._stream.index:
                            yield packet  # type: ignore[misc]
                break
            except av.FFmpegError:
                self.damaged = True
            except IndexError:  # PyAV's answer to a stream that appears mid-file
                break
        yield None

    def _account(self, packet: "av.Packet[av.stream.Stream]") -> None:
        ticks = packet.dts if packet.pts is None else packet.pts
        if ticks is not None:
            stamp, length = (float(n * packet.time_base) for n in (ticks, packet.duration or 0))
            # Every stream counts towards the header's duration: sound often outlasts picture.
            self._last_time = max(self._last_time, stamp + length)
            if packet.stream.index == self._stream.index:
                self.video_end = stamp + length
            elif sound := self._sounds.get(packet.stream.index):
                sound.place(stamp, length)
        if self._matroska and packet.pos:
            # This demuxer skips what it can't parse, and says so only in its log.
            self.damaged |= 0 < self._last_byte < packet.pos - MATROSKA_OVERHEAD
            alpha = packet.get_sidedata("matroska_block_additional").data_size
            self._last_byte = max(self._last_byte, packet.pos) + packet.size + alpha
            self._tail = MATROSKA_GROUP_TAIL if alpha else MATROSKA_BLOCK_HEADER

    def ends_in_index(self, content: Path | BinaryIO) -> bool:
        """Whether Matroska's index follows the last packet, which proves that none is missing."""
        if not self._last_byte or not isinstance(content, Path):
            return False
        with reading(content), content.open("rb") as file:
            file.seek(self._last_byte)
            return MATROSKA_INDEX in file.read(MATROSKA_OVERHEAD)

    def cut_short(self, header_seconds: float, seekable: bool) -> bool:
        """Known once all packets are read."""
        size = self._container.size or 0
        if self._container.format.name == "mpegts":
            return all(size % packet_size for packet_size in (188, 192, 204))
        if self._last_byte and not header_seconds:  # streamed Matroska is whole if a packet ends it
            return size - self._last_byte > self._tail
        return seekable and self._last_time < header_seconds - HEADER_SLACK
