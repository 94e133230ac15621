"""Frames as they happen: the screen, a capture device, a stream, or a file at its own pace."""

import re
import threading
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from playlens.base.errors import PlaylensError, first_line, import_extra
from playlens.base.types import SMALL_PIXELS, WHOLE_FRAME, Picture
from playlens.footage.filters import Converter
from playlens.footage.images import shrink
from playlens.footage.options import ReadOptions, check_size
from playlens.footage.reader import Frame, Reader, framed
from playlens.footage.video import main_stream

MAX_LAG = 0.7  # seconds of frames that may wait; beyond that they are dropped
LATE = 1.8  # frame lengths; a capture this long after the last one has missed a frame
TIMEOUT = 10.0  # seconds that a stream may be silent
DEVICE_FORMATS = ("v4l2", "dshow", "avfoundation")


def still_frame(time: float, picture: Picture, options: ReadOptions) -> Frame:
    area = options.crop_region or WHOLE_FRAME
    return Frame(time, framed(lambda pixels: shrink(picture, round(pixels)), area, options))


class LiveSource:
    """Captures in its own thread, so that a slow consumer loses frames and never time."""

    def __init__(self, name: str, options: ReadOptions, pixels: int) -> None:
        self.rate = options.fps
        self.area = options.crop_region or WHOLE_FRAME
        self.problems: list[str] = []
        self.dropped = 0
        self._name, self._options, self._pixels = name, options, pixels
        self._waiting: deque[tuple[Frame, bool]] = deque()
        self._arrival = threading.Condition()
        self._stopping = threading.Event()
        self._error: Exception | None = None
        device, _, address = name.partition(":")
        if match := re.fullmatch(r"screen(?::(\d+))?", name):
            self._frames = self._screen(int(match[1] or 1))
        elif name.startswith("/dev/video"):
            self._frames = self._stream(name, "v4l2")
        elif device in DEVICE_FORMATS:
            self._frames = self._stream(address, device)
        elif "://" in name:
            self._frames = self._stream(name, None)
        else:
            self._frames = self._file(Reader(Path(name), options))

    def frames(self, stop: threading.Event) -> Iterator[tuple[Frame, bool]]:
        """Each frame, and whether any were dropped just before it."""
        thread = threading.Thread(target=self._capture, daemon=True)
        thread.start()
        try:
            while not stop.is_set() and (thread.is_alive() or self._waiting):
                with self._arrival:
                    ready = self._arrival.wait_for(lambda: self._waiting, 0.1)
                    entry = self._waiting.popleft() if ready else None
                if entry:
                    yield entry
        finally:
            self._stopping.set()
            thread.join(1)
        if self._error:
            raise self._error

    def _capture(self) -> None:
        try:
            for frame, missed in self._frames:
                if self._stopping.is_set() or frame.time >= self._options.stop:
                    return
                frame.picture(SMALL_PIXELS)  # FFmpeg's filters must stay in this thread
                frame.picture(self._pixels)
                with self._arrival:
                    if self._waiting and frame.time - self._waiting[0][0].time > MAX_LAG:
                        self.dropped += len(self._waiting)
                        self._waiting.clear()
                        missed = True
                    self._waiting.append((frame, missed))
                    self._arrival.notify()
        except Exception as error:  # raised again in the consumer's thread
            self._error = error

    def _file(self, reader: Reader) -> Iterator[tuple[Frame, bool]]:
        self.rate, self.area = reader.rate, reader.area

        def paced() -> Iterator[tuple[Frame, bool]]:
            began, missed = time.monotonic() - self._options.start, False
            for frame in reader.frames("Playing"):
                early = frame.time - (time.monotonic() - began)
                self._stopping.wait(max(0, early))
                if early > -MAX_LAG or frame.time == self._options.start:
                    yield frame, missed
                missed = early <= -MAX_LAG
                self.dropped += missed
            self.problems += reader.warnings

        return paced()

    def _screen(self, monitor: int) -> Iterator[tuple[Frame, bool]]:
        mss = import_extra("mss", "screen")
        try:
            with mss.MSS() as screen:
                if monitor >= len(screen.monitors):
                    raise PlaylensError(
                        f"{self._name}: no such monitor; give 1 to {len(screen.monitors) - 1}"
                    )
                began, previous = time.monotonic(), 0.0
                while True:
                    now = time.monotonic() - began
                    picture = cv2.cvtColor(
                        np.asarray(screen.grab(screen.monitors[monitor])), cv2.COLOR_BGRA2RGB
                    )
                    yield (
                        still_frame(now, picture, self._options),
                        now - previous > LATE / self.rate,
                    )
                    previous = now
                    self._stopping.wait(-(time.monotonic() - began) % (1 / self.rate))
        except mss.ScreenShotError as error:
            raise PlaylensError(
                f"{self._name}: can't be captured ({first_line(error)}); check the display and "
                "this program's permission to record it"
            ) from error

    def _stream(self, address: str, device: str | None) -> Iterator[tuple[Frame, bool]]:
        try:
            container = av.open(address, format=device, timeout=TIMEOUT, metadata_errors="ignore")
        except (av.FFmpegError, ValueError) as error:
            raise PlaylensError(
                f"{self._name}: can't be opened ({first_line(error)}); check the address"
            ) from error
        stream = main_stream(container, self._name)
        self.rate = float(stream.guessed_rate or self.rate)

        def decoded() -> Iterator[tuple[Frame, bool]]:
            converter, stamp, now, began = None, None, 0.0, time.monotonic()
            try:
                for packet in container.demux(stream):
                    try:
                        frames = packet.decode()
                    except av.InvalidDataError:  # joining mid-stream, or a lost packet
                        continue
                    for frame in frames:
                        check_size(self._name, frame.width, frame.height)
                        converter = converter or Converter(
                            frame, float(stream.sample_aspect_ratio or 1)
                        )
                        step = (
                            frame.time - stamp
                            if stamp is not None and frame.time is not None
                            else 0
                        )
                        now, stamp = (
                            now + (step if 0 <= step < TIMEOUT else 1 / self.rate),
                            frame.time,
                        )
                        self._stopping.wait(max(0, now - (time.monotonic() - began)))
                        convert = lambda pixels, f=frame, c=converter: c.convert(f, pixels)  # noqa: E731
                        # A gap in a stream is the network's doing as often as the game's.
                        yield (
                            Frame(now, framed(convert, self.area, self._options)),
                            step > LATE / self.rate,
                        )
                        now += 0 if stamp is not None else 1 / self.rate
            except av.FFmpegError as error:
                self.problems.append(f"the stream broke off ({first_line(error)})")
            finally:
                container.close()

        return decoded()
