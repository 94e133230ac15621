"""`record`: a game's picture, its output and how it ended."""

import math
import shlex
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np

from playlens.base.errors import PlaylensError
from playlens.base.files import head, locked, prepare_file, writing
from playlens.base.types import PathLike
from playlens.footage.desktop import GRACE, Desktop, started
from playlens.footage.encoding import VideoWriter
from playlens.footage.logs import RECORD_HEADER, Ending, log_path, stamped
from playlens.footage.options import LONGEST_RECORDING, check_size

LONGEST_START = 120  # seconds without a window, after which a game with a time limit is stopped
QUALITY = 18
MARK = "playlens record"


@dataclass(frozen=True)
class Recording:
    """`status` is the game's exit status: negative for a signal, and None if it was stopped."""

    video: Path
    log: Path
    seconds: float
    status: int | None
    warnings: list[str]


class _Journal:
    """The log. Its times count from the first picture, and what comes sooner is at 0."""

    def __init__(self, file: IO[str]) -> None:
        self.began, self._file, self._lock = math.inf, file, threading.Lock()

    def now(self) -> float:
        return max(0, time.perf_counter() - self.began)

    def write(self, text: str) -> None:
        with self._lock:
            if not self._file.closed:
                self._file.write(text)
                self._file.flush()

    def follow(self, output: IO[bytes]) -> None:
        with output:
            for chunk in iter(partial(output.readline, 2**16), b""):
                for line in chunk.decode(errors="replace").splitlines():
                    self.write(stamped(self.now(), line))


def record(
    command: Sequence[str],
    output: PathLike = "recording.mp4",
    *,
    seconds: float | None = None,
    fps: float = 30,
    screen: tuple[int, int] = (1920, 1080),
) -> Recording:
    """Start a game, and capture it until it exits or `seconds` have passed. There is no sound.

    Args:
        command: The program and its arguments.
        output: An MP4. The log goes beside it.
        screen: The width and height of the virtual display, where Linux has no other.
    """
    video, words = Path(output), [str(own) for own in command]
    if isinstance(command, str) or not words:
        raise PlaylensError("give the game's program and its arguments, each by itself, after --")
    if video.suffix.lower() != ".mp4":
        raise PlaylensError(f"{video}: a recording is an MP4; give -o a name that ends in .mp4")
    if seconds is not None and not 0 < seconds <= LONGEST_RECORDING:
        raise PlaylensError(f"seconds is {seconds}; give over 0, and at most {LONGEST_RECORDING}")
    if not 1 <= fps <= 120:
        raise PlaylensError(f"fps is {fps}; give 1 to 120")
    check_size("--screen", *screen)
    log = log_path(video)
    prepare_file(video, "a recording", lambda path: MARK.encode() in head(path))
    prepare_file(log, "a log", lambda path: head(path).startswith(RECORD_HEADER.encode()))
    with locked(video), ExitStack() as stack, writing(video):
        desktop = Desktop(stack, screen)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with started(words, env=desktop.environment, **pipes) as game:
            journal = _Journal(
                stack.enter_context(log.open("w", encoding="utf-8", errors="replace"))
            )
            journal.write(f"{RECORD_HEADER}{' '.join(shlex.join(words).splitlines())}\n")
            follower = threading.Thread(target=journal.follow, args=[game.stdout], daemon=True)
            follower.start()
            # Opened here, so that a kill can't leave the last recording beside this log.
            writer = VideoWriter(
                fps, QUALITY, file=stack.enter_context(video.open("wb", 0)), mark=MARK
            )
            stack.callback(writer.close)
            shown = _capture(desktop, game, journal, writer, seconds, fps)
            status, length = game.poll(), journal.now()
        follower.join(GRACE)
        too_soon = status == 0 and (not shown or length < (seconds or 0))
        journal.write(Ending(length, status, too_soon).line())
    problems = (
        (not shown, "the game opened no window, so the recording is black"),
        (status, f"the game ended with status {status}"),
    )
    return Recording(video, log, length, status, [f"{video}: {why}" for it, why in problems if it])


def _capture(
    desktop: Desktop,
    game: "subprocess.Popen[bytes]",
    journal: _Journal,
    writer: VideoWriter,
    seconds: float | None,
    fps: float,
) -> bool:
    """Whether there was a picture. Without one, a black frame stands for the run."""
    patience = time.perf_counter() + (LONGEST_START if seconds else math.inf)
    shown = False
    while game.poll() is None and journal.now() < (seconds or LONGEST_RECORDING):
        # A window is black until its first frame is drawn, and loading that takes any time.
        if (picture := desktop.picture()) is not None and (shown or picture[..., :3].any()):
            journal.began, shown = min(journal.began, time.perf_counter()), True
            writer.write(journal.now(), picture, "bgra")
        elif not shown and time.perf_counter() > patience:
            break
        time.sleep(-journal.now() % (1 / fps) or 1 / fps)
    if not shown:
        writer.write(0, np.zeros((360, 640, 3), np.uint8))
    return shown
