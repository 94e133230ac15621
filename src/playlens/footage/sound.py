"""A video file's sound: how loud it is over time, and a stretch of it for a clip."""

import contextlib
import io
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from playlens.base.types import Array
from playlens.footage.options import LONGEST_RECORDING
from playlens.footage.packets import open_container

STEP = 0.1  # seconds
RATE = 44100
RUN_UP = 1  # seconds, since a seek may land late


def _samples(path: Path, start: float, end: float) -> Iterator[tuple[float, Array]]:
    """Blocks of stereo, (2, count), with their times from the first picture. Each track in turn."""
    with contextlib.suppress(av.FFmpegError, OSError), open_container(path) as container:
        if not (container.streams.video and container.streams.audio):
            return
        video = container.streams.video[0]
        origin = float((video.start_time or 0) * (video.time_base or 0))
        for stream in container.streams.audio:
            container.seek(round((origin + max(0, start - RUN_UP)) * av.time_base))
            for frame in container.decode(stream):
                if (time := (frame.time or 0) - origin) > end:
                    break
                # A resampler for each block, since a stream may change its layout.
                stereo = av.AudioResampler("fltp", "stereo", RATE)
                blocks = [own.to_ndarray() for f in (frame, None) for own in stereo.resample(f)]
                if blocks and time + frame.samples / frame.sample_rate > start:
                    yield time, np.hstack(blocks)


def loudness(path: Path, seconds: float) -> Array | None:
    """The highest amplitude in each STEP, from 0 to 1. None if the file has no sound track."""
    levels, heard = np.zeros(int(min(seconds, LONGEST_RECORDING) / STEP) + 1, np.float32), False
    for time, block in _samples(path, 0, seconds):
        first, last = (int(max(0, own) / STEP) for own in (time, time + block.shape[1] / RATE))
        np.maximum(own := levels[first : last + 1], np.ptp(block, axis=1).max() / 2, out=own)
        heard = True
    return levels if heard else None


def with_sound(clip: bytes, path: Path, start: float, end: float) -> bytes:
    """An MP4 of those seconds of the file, with the sound of all its tracks added."""
    mixed, heard = np.zeros((2, round((end - start) * RATE)), np.float32), False
    for time, block in _samples(path, start, end):
        first = round((time - start) * RATE)
        block = block[:, max(0, -first) : max(0, mixed.shape[1] - first)]
        mixed[:, max(0, first) : max(0, first) + block.shape[1]] += np.nan_to_num(block)
        heard = True
    if not (heard and mixed.size):
        return clip
    frame = av.AudioFrame.from_ndarray(mixed.clip(-1, 1), "fltp", "stereo")
    frame.sample_rate, frame.pts, frame.time_base = RATE, 0, Fraction(1, RATE)
    with av.open(io.BytesIO(clip), "r") as source, av.open(both := io.BytesIO(), "w", "mp4") as out:
        video = out.add_stream_from_template(source.streams.video[0])
        audio = out.add_stream("aac", RATE, layout="stereo")
        for packet in (own for own in source.demux() if own.size):
            packet.stream = video
            out.mux(packet)
        out.mux([*audio.encode(frame), *audio.encode()])
    return both.getvalue()
