"""Writing H.264 that any browser plays."""

import io
from collections.abc import Sequence
from fractions import Fraction
from typing import BinaryIO

import av

from playlens.base.types import Picture

TIME_BASE = Fraction(1, 90_000)  # seconds; MPEG's clock, which the usual frame rates divide
BT601 = 6  # H.273's number for the matrix that PyAV converts with


class VideoWriter:
    """Every picture is scaled to the size of the first.

    A `file` is written a second at a time, and plays however its writer ends. It holds the `mark`.
    """

    def __init__(
        self,
        rate: float,
        quality: int,
        preset: str = "ultrafast",
        file: BinaryIO | None = None,
        mark: str = "",
    ) -> None:
        self._buffer = io.BytesIO()
        pieces = {"movflags": "empty_moov+default_base_moof", "frag_duration": "1000000"}
        pieces |= {"flush_packets": "1"}
        self._container = av.open(file or self._buffer, "w", "mp4", pieces if file else {})
        self._container.metadata.update({"comment": mark} if mark else {})
        options = {
            "crf": str(quality),
            "preset": preset,
            "g": str(max(1, round(3 * rate))),
            "threads": "1",
        }
        stream = self._container.add_stream(
            "libx264", Fraction(rate).limit_denominator(1001), options
        )
        assert isinstance(stream, av.VideoStream)
        self._stream = stream
        stream.codec_context.time_base = TIME_BASE
        stream.codec_context.colorspace = BT601  # untagged, HD would be played as BT.709
        self._last = -1

    def write(self, time: float, picture: Picture, layout: str = "rgb24") -> None:
        if self._last < 0:
            encoder = self._stream.codec_context
            encoder.height, encoder.width = (side + side % 2 for side in picture.shape[:2])
        frame = av.VideoFrame.from_ndarray(picture, format=layout)
        self._last = max(round(time / TIME_BASE), self._last + 1)
        frame.pts, frame.time_base = self._last, TIME_BASE
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        self._container.mux(self._stream.encode())
        self._container.close()

    def finish(self) -> bytes:
        self.close()
        return self._buffer.getvalue()


def concatenated(videos: Sequence[bytes], offsets: Sequence[float]) -> bytes:
    """Videos from like writers, one after the other, each with its times moved on by seconds."""
    buffer, stream, last = io.BytesIO(), None, -1
    with av.open(buffer, "w", "mp4") as output:
        for video, offset in zip(videos, offsets, strict=True):
            with av.open(io.BytesIO(video), "r") as source:
                stream = stream or output.add_stream_from_template(source.streams.video[0])
                for packet in (own for own in source.demux() if own.pts is not None):
                    shown = (packet.pts or 0) + round(offset / (packet.time_base or 1))
                    packet.pts = packet.dts = last = max(shown, last + 1)  # there are no B-frames
                    packet.stream = stream
                    output.mux(packet)
    return buffer.getvalue()
