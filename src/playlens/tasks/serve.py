"""`open`: an output or a labelling folder in the browser, with each decision saved at once."""

import contextlib
import secrets
import socket
from collections.abc import Iterator
from pathlib import Path

import uvicorn

from playlens.base.errors import PlaylensError, first_line
from playlens.reporting import pages
from playlens.reporting.server import LOOPBACK, Desk, application
from playlens.results.stored import RESULT_FILE, SUMMARY_FILE
from playlens.tasks.desks import AnswerDesk, ReviewDesk
from playlens.tasks.label import PAGE_FILE
from playlens.tasks.report import report

CLOSING_SECONDS = 2  # that a video's connection may hold up the end


def _desk(folder: Path) -> Desk:
    if (folder / PAGE_FILE).is_file() and not (folder / SUMMARY_FILE).exists():
        if not pages.label_moments(folder / PAGE_FILE):
            raise PlaylensError(
                f"{folder}: its page asks nothing, or can't save here; run `playlens label` again"
            )
        return AnswerDesk(folder)
    if (folder / RESULT_FILE).exists():
        raise PlaylensError(f"{folder}: is one recording's; open the folder that holds it")
    report(folder)  # an earlier release's pages don't know of the server
    return ReviewDesk(folder)


@contextlib.contextmanager
def listening(folder: Path, port: int = 0) -> Iterator[tuple[str, uvicorn.Server, socket.socket]]:
    """The address to open, and a server to run on the socket. That takes connections already."""
    desk, token = _desk(folder), secrets.token_urlsafe(24)
    desk.decisions()  # a damaged file is said here, and is not written over
    try:
        listener = socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise PlaylensError(
            f"port {port} can't be used ({first_line(error)}); give another, or none"
        ) from error
    with listener:
        port = listener.getsockname()[1]
        config = uvicorn.Config(
            application(folder, desk, token, port), log_level="error", lifespan="off", ws="none",
            proxy_headers=False, timeout_graceful_shutdown=CLOSING_SECONDS,
        )  # fmt: skip
        yield f"http://{LOOPBACK}:{port}/{token}/{desk.page}", uvicorn.Server(config), listener
