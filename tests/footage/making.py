"""Recordings with odd timing, and reading them back."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image

from playlens import ReadOptions
from playlens.footage.reader import Reader
from tests.helpers import flat


def counting(count):
    """Each frame's grey level tells its number."""
    return [flat(20 + 4 * number) for number in range(count)]


def read_numbers(path, sparse=False, **options):
    reader = Reader(Path(path), ReadOptions(**options))
    frames = reader.frames("", sparse)
    return reader, [(round(f.time, 2), round((f.picture(10**4).mean() - 20) / 4)) for f in frames]


def record(path, times, sound=0, last_length=None, x264="", width=96, **container):
    """At 10 frames a second. `sound` and `last_length` are seconds."""
    with av.open(str(path), "w", **container) as output:
        settings = {"crf": "4", "x264-params": x264 or "keyint=10:scenecut=0:b-adapt=0"}
        video = output.add_stream("libx264", 10, settings, width=width, height=64)
        video.codec_context.time_base = Fraction(1, 1000)
        audio = output.add_stream("aac", 8000, layout="mono") if sound else None
        packets = []
        for time, picture in zip(times, counting(len(times)), strict=True):
            frame = av.VideoFrame.from_ndarray(picture)
            frame.pts, frame.time_base = round(time * 1000), Fraction(1, 1000)
            packets += video.encode(frame)
        packets += video.encode()
        for packet in packets:
            packet.duration = 100
        packets[-1].duration = round((last_length or 0.1) * 1000)
        if audio:
            quiet = av.AudioFrame.from_ndarray(
                np.zeros((1, int(8000 * sound)), np.float32), "fltp", "mono"
            )
            quiet.sample_rate, quiet.pts = 8000, 0
            packets += audio.encode(quiet) + audio.encode()
        output.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return Path(path)


def tenths(count, start=0):
    return [start + number / 10 for number in range(count)]


def save_frames(folder, names):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, picture in zip(names, counting(len(names)), strict=True):
        Image.fromarray(picture).save(Path(folder, name))
