"""The screen that a game is recorded from: the user's, or on Linux a virtual one."""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

import mss
import numpy as np

from playlens.base.errors import PlaylensError, first_line
from playlens.base.types import Array

GRACE = 3  # seconds between asking a process to end and killing it
LEAST_SIDE = 64  # pixels; toolkits open smaller windows for their own use
PR_SET_PDEATHSIG = 1


@contextmanager
def started(command: Sequence[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """A process that is ended afterwards, with all that it started in turn."""
    if sys.platform == "linux":  # then even a killed recorder takes it along
        prctl = ctypes.CDLL(None).prctl
        options["preexec_fn"] = lambda: prctl(PR_SET_PDEATHSIG, int(signal.SIGTERM))
    try:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, start_new_session=True, **options
        )
    except OSError as error:
        raise PlaylensError(
            f"{command[0]}: can't be started ({first_line(error)}); check the command after --"
        ) from error
    try:
        yield process
    finally:
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        else:
            for number in (signal.SIGTERM, signal.SIGKILL):
                with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, number)
                    process.wait(GRACE)
        process.wait()


@contextmanager
def _virtual_display(size: tuple[int, int]) -> Iterator[str]:
    if not shutil.which("Xvfb"):
        raise PlaylensError("there is no display, and no Xvfb to make one; install xvfb")
    screen = ["-screen", "0", f"{size[0]}x{size[1]}x24", "-nolisten", "tcp", "-noreset"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with started(["Xvfb", "-displayfd", "1", *screen], **pipes) as server:
        assert server.stdout
        with server.stdout:
            number = server.stdout.readline().decode().strip()
        if not number:
            raise PlaylensError("Xvfb did not start; check that /tmp can be written")
        yield f":{number}"


class Desktop:
    """On Linux the picture is the largest window that has opened since; elsewhere, the screen."""

    def __init__(self, stack: ExitStack, size: tuple[int, int]) -> None:
        self.environment, self._root, options = dict(os.environ), None, dict[str, Any]()
        if sys.platform == "linux":
            name = os.environ.get("DISPLAY") or stack.enter_context(_virtual_display(size))
            self.environment["DISPLAY"] = options["display"] = name
            self.environment.pop("WAYLAND_DISPLAY", None)  # such a window can't be captured
            self._connect(stack, name)
        try:
            self._screen = stack.enter_context(mss.MSS(**options))
        except mss.ScreenShotError as error:
            raise PlaylensError(
                f"the screen can't be captured ({first_line(error)}); check this program's "
                "permission to record it"
            ) from error

    def _connect(self, stack: ExitStack, name: str) -> None:
        from Xlib import display, error

        try:
            connection = stack.enter_context(closing(display.Display(name)))
        except error.DisplayError as cause:
            raise PlaylensError(
                f"the display {name} can't be opened; unset DISPLAY to record on a virtual one"
            ) from cause
        self._root, self._closed = connection.screen().root, error.XError
        self._managed = connection.intern_atom("_NET_CLIENT_LIST")
        self._earlier = {own.id for own in self._windows()}

    def _windows(self) -> list[Any]:
        """A window manager lists them without their frames."""
        assert self._root
        if listed := self._root.get_full_property(self._managed, 0):
            return [type(self._root)(self._root.display, own) for own in listed.value]
        return list(self._root.query_tree().children)

    def _box(self) -> dict[str, int] | None:
        whole = self._screen.monitors[0 if self._root else 1]
        if not self._root:
            return dict(whole)
        boxes = []
        for window in (own for own in self._windows() if own.id not in self._earlier):
            with suppress(self._closed):
                if window.get_attributes().map_state == 2:  # viewable
                    size, at = window.get_geometry(), self._root.translate_coords(window, 0, 0)
                    left, top = max(0, at.x), max(0, at.y)
                    width = min(at.x + size.width, whole["width"]) - left
                    height = min(at.y + size.height, whole["height"]) - top
                    boxes.append({"left": left, "top": top, "width": width, "height": height})
        boxes = [own for own in boxes if min(own["width"], own["height"]) >= LEAST_SIDE]
        return max(boxes, key=lambda own: own["width"] * own["height"], default=None)

    def picture(self) -> Array | None:
        """BGRA. None while the game has no window."""
        if not (box := self._box()):
            return None
        picture = np.asarray(self._screen.grab(box))
        return picture if self._box() == box else None  # it may have closed meanwhile
