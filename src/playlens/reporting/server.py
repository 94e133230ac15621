"""A folder's pages for one person on this machine, who may then write decisions into it."""

import html
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route

from playlens.base.errors import PlaylensError, first_problem
from playlens.reporting.pages import is_our_page

LOOPBACK = "127.0.0.1"
MOST_BYTES = 2**24  # of one request
HEADERS = {
    "Referrer-Policy": "same-origin",  # the address holds the token
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cache-Control": "no-cache",
}


class Desk(Protocol):
    """What is decided in a folder, under the keys that the pages' scripts use."""

    page: str

    def decisions(self) -> dict[str, Any]: ...

    def save(self, changes: Mapping[str, Any]) -> None:
        """A value of None takes that decision back."""

    def recording(self, sha256: str) -> tuple[Path, bool] | None:
        """One that the folder names, and whether it is still the one that was analysed."""


def application(folder: Path, desk: Desk, token: str, port: int) -> Starlette:
    hosts, root = {f"{name}:{port}" for name in (LOOPBACK, "localhost")}, folder.resolve()

    async def guard(request: Request, call_next: RequestResponseEndpoint) -> Response:
        host, given = request.headers.get("host"), f"{request.scope['path']}/".split("/")[1]
        # Browsers leave the origin out of plain loads, and never out of a write.
        origin = request.headers.get(
            "origin", None if request.method == "POST" else f"http://{host}"
        )
        if host not in hosts or origin != f"http://{host}":
            return Response("Only playlens's own pages may ask this server.", 403)
        if not secrets.compare_digest(given.encode(errors="replace"), token.encode()):
            return Response("Open the whole address that `playlens open` printed.", 403)
        try:
            response = await call_next(request)
        except ValidationError as error:
            response = Response(first_problem(error), 400)
        except PlaylensError as error:
            response = Response(str(error).encode(errors="replace"), 409)
        response.headers.update(HEADERS)
        return response

    async def decisions(request: Request) -> Response:
        if request.method == "POST":
            if not 0 < int(request.headers.get("content-length", 0)) <= MOST_BYTES:
                raise HTTPException(413)
            try:
                changes = dict(await request.json())
            except (TypeError, ValueError, RecursionError) as error:
                raise HTTPException(400) from error
            await run_in_threadpool(desk.save, changes)
            return Response(status_code=204)
        return JSONResponse(await run_in_threadpool(desk.decisions))

    def recording(request: Request) -> Response:
        if not (found := desk.recording(request.path_params["sha256"])):
            raise HTTPException(404)
        return FileResponse(found[0], headers={"Playlens-Same": str(found[1]).lower()})

    def file(request: Request) -> Response:
        try:
            path = (root / (request.path_params["name"] or desk.page)).resolve()
            hidden = any(part.startswith(".") for part in path.relative_to(root).parts)
            found = path.is_file() and not hidden
        except (OSError, ValueError) as error:  # it lies outside, or is no path at all
            raise HTTPException(404) from error
        if not found:
            raise HTTPException(404)
        if path.suffix == ".html" and is_our_page(path):
            mark = f'<head><meta name="playlens-server" content="/{html.escape(token)}/.api/">'
            return HTMLResponse(path.read_bytes().replace(b"<head>", mark.encode(), 1))
        # Any other page in the folder must not be able to act as one of ours.
        is_media = path.suffix in (".mp4", ".jpg")
        return FileResponse(
            path, headers={} if is_media else {"Content-Security-Policy": "sandbox"}
        )

    routes = [
        Route("/.api/decisions", decisions, methods=["GET", "POST"]),
        Route("/.api/recordings/{sha256}", recording),
        Route("/{name:path}", file),
    ]
    middleware = [Middleware(BaseHTTPMiddleware, dispatch=guard)]
    return Starlette(routes=[Mount(f"/{token}", routes=routes)], middleware=middleware)
