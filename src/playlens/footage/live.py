"""Sources that give frames at the pace of the clock: the screen, a device, a stream or a file.

They are captured in a thread of their own, so that a slow consumer loses frames and never time.
The clock is `perf_counter`: on Windows, `monotonic` ticks only every 16 ms, which is half a frame.
"""

import re
import threading
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import av
import mss
import numpy as np

from playlens.base.errors import PlaylensError, first_line
from playlens.base.types import SMALL_PIXELS, Region
from playlens.footage.frames import LATE, Frame, LiveFraming
from playlens.footage.options import ReadOptions, check_size
from playlens.footage.packets import ANY_METADATA
from playlens.footage.reader import Reader
from playlens.footage.video import main_stream

MAX_LAG = 0.7  # seconds by which a frame may be late before it is dropped
TIMEOUT = 10.0  # seconds that a stream may be silent
DEVICE_FORMATS = ("v4l2", "dshow", "avfoundation")


class Capture(Protocol):
    @property
    def rate(self) -> float: ...

    @property
    def area(self) -> Region: ...

    def frames(self, problems: list[str]) -> Iterator[Frame]: ...


def open_capture(name: str, options: ReadOptions) -> Capture:
    device, _, address = name.partition(":")
    if match := re.fullmatch(r"screen(?::(\d+))?", name):
        return Screen(int(match[1] or 1), options)
    if name.startswith("/dev/video"):
        return Stream(name, "v4l2", options)
    if device in DEVICE_FORMATS:
        return Stream(address, device, options)
    return (
        Stream(name, None, options) if "://" in name else FileAtItsPace(Reader(Path(name), options))
    )


class FileAtItsPace:
    def __init__(self, reader: Reader) -> None:
        self.rate, self.area = reader.rate, reader.area
        self._reader = reader

    def frames(self, problems: list[str]) -> Iterator[Frame]:
        began, missed = None, False
        for frame in self._reader.frames("Playing"):
            began = began or time.perf_counter() - frame.time
            early = frame.time - (time.perf_counter() - began)
            if early > -MAX_LAG:
                time.sleep(max(0, early))
                yield replace(frame, after_drop=missed)
            missed = early <= -MAX_LAG
        problems += self._reader.warnings


class Screen(LiveFraming):
    def __init__(self, monitor: int, options: ReadOptions) -> None:
        super().__init__(options, options.fps)
        self._monitor = monitor

    def frames(self, problems: list[str]) -> Iterator[Frame]:
        try:
            with mss.MSS() as screen:
                if self._monitor > (count := len(screen.monitors) - 1):
                    raise PlaylensError(
                        f"screen:{self._monitor}: no such monitor; give 1 to {count}"
                    )
                began, previous = time.perf_counter(), 0.0
                while True:
                    now = time.perf_counter() - began
                    shot = np.asarray(screen.grab(screen.monitors[self._monitor]))
                    grabbed = av.VideoFrame.from_ndarray(shot, "bgra")
                    yield self.frame(now, grabbed, after_drop=now - previous > LATE / self.rate)
                    previous = now
                    time.sleep((began - time.perf_counter()) % (1 / self.rate))
        except mss.ScreenShotError as error:
            raise PlaylensError(
                f"screen: can't be captured ({first_line(error)}); check the display and "
                "this program's permission to record it"
            ) from error


class Stream(LiveFraming):
    """A URL, or a capture device with its FFmpeg format."""

    def __init__(self, address: str, device: str | None, options: ReadOptions) -> None:
        # It asks for 29.97 by default, which most cameras refuse, and reports no true rate.
        asked = {"framerate": f"{options.fps:g}"} if device == "avfoundation" else {}
        try:
            self._container = av.open(address, "r", device, asked, timeout=TIMEOUT, **ANY_METADATA)
        except (av.FFmpegError, ValueError) as error:
            raise PlaylensError(
                f"{address}: can't be opened ({first_line(error)}); check the address"
            ) from error
        self._address = address
        self._stream = main_stream(self._container, address)
        rate = options.fps if asked else float(self._stream.guessed_rate or options.fps)
        super().__init__(options, rate, float(self._stream.sample_aspect_ratio or 1))

    def frames(self, problems: list[str]) -> Iterator[Frame]:
        stamp, now, began = None, -1 / self.rate, time.perf_counter()
        for frame in self._decoded(problems):
            check_size(self._address, frame.width, frame.height)
            step = 0 if stamp is None or frame.time is None else frame.time - stamp
            now, stamp = now + (step if 0 < step < TIMEOUT else 1 / self.rate), frame.time
            time.sleep(max(0, now - (time.perf_counter() - began)))  # a served file comes at once
            # A gap in a stream is the network's doing as often as the game's.
            yield self.frame(now, frame, after_drop=step > LATE / self.rate)

    def _packets(self) -> "Iterator[av.Packet[av.VideoStream]]":
        """avfoundation doesn't wait for a frame: it says to try again."""
        heard = time.perf_counter()
        while True:
            try:
                for packet in self._container.demux(self._stream):
                    heard = time.perf_counter()
                    yield packet
                return
            except av.BlockingIOError:
                if time.perf_counter() - heard > TIMEOUT:
                    raise
                time.sleep(0.1 / self.rate)

    def _decoded(self, problems: list[str]) -> Iterator[av.VideoFrame]:
        try:
            for packet in self._packets():
                try:
                    yield from self._stream.decode(packet)
                except av.InvalidDataError:  # joining mid-stream, or a lost packet
                    continue
        except av.FFmpegError as error:
            problems.append(f"the stream broke off ({first_line(error)})")
        finally:
            self._container.close()


class LiveSource:
    """`pixels` is the largest size at which the consumer will ask for a frame."""

    def __init__(self, name: str, options: ReadOptions, pixels: int) -> None:
        self._source = open_capture(name, options)
        self.rate, self.options, self.expected_seconds = self._source.rate, options, None
        self.problems: list[str] = []
        self.dropped = 0
        self._end, self._pixels = options.stop, pixels
        self._waiting: deque[Frame] = deque()
        self._arrival = threading.Condition()
        self._stopping = False
        self._error: Exception | None = None

    @property
    def area(self) -> Region:
        return self._source.area

    def frames(self, stop: threading.Event) -> Iterator[Frame]:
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
            self._stopping = True
            thread.join(1)
        if self._error:
            raise self._error

    def _capture(self) -> None:
        try:
            for frame in self._source.frames(self.problems):
                if self._stopping or frame.time >= self._end:
                    return
                frame.picture(SMALL_PIXELS)  # FFmpeg's filters must stay in this thread
                frame.picture(self._pixels)
                with self._arrival:
                    # The whole backlog goes, so that what follows is consecutive again.
                    if self._waiting and frame.time - self._waiting[0].time > MAX_LAG:
                        self.dropped += len(self._waiting)
                        self._waiting.clear()
                        frame = replace(frame, after_drop=True)
                    self._waiting.append(frame)
                    self._arrival.notify()
        except Exception as error:  # raised again in the consumer's thread
            self._error = error
