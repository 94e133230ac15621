"""Templates, the style sheet and the scripts, put together into pages that need no server."""

import base64
import os
import re
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2

from playlens.base.files import head
from playlens.base.times import clock
from playlens.reporting.episodes import episodes_by_mode
from playlens.results.stored import STYLE_FILE

# Okabe and Ito's colours, then Tol's, which colour-blind people can tell apart. Tracks are
# labelled as well.
PALETTE = (
    "#d55e00", "#009e73", "#e6b800", "#56b4e9", "#cc79a7", "#0072b2", "#999999",
    "#882255", "#999933", "#44aa99", "#7766cc", "#ee8866",
)  # fmt: skip
_PACKAGE = "playlens.reporting"
_IMPORT = re.compile(r'^import .* from "#([\w-]+)";$', re.MULTILINE)


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def style_sheet() -> str:
    return (files(_PACKAGE) / "templates" / "style.css").read_text("utf-8")


def is_our_style(path: Path) -> bool:
    return head(path).startswith(b"/* playlens")


def url(path: str) -> str:
    return quote(os.fsencode(path))


def data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def colours_of(modes: Sequence[str]) -> dict[str, str]:
    return {mode: PALETTE[index % len(PALETTE)] for index, mode in enumerate(modes)}


def counted(count: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{count} {noun if count == 1 else plural}"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(_PACKAGE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "clock": clock,
        "url": url,
        "counted": counted,
        "date": _date,
        "words": lambda kind: kind.replace("_", " "),
        "sentence": lambda text: text[:1].upper() + text[1:],
    }
    environment.globals |= {
        "modules": _modules,
        "style_file": STYLE_FILE,
        "episodes_by_mode": episodes_by_mode,
    }
    return environment


def _date(text: str) -> str:
    try:
        return f"{datetime.fromisoformat(text):%Y-%m-%d %H:%M}"
    except ValueError:
        return text


@cache
def _modules(name: str) -> dict[str, str]:
    """An import map of a script and all that it imports.

    Browsers refuse modules from files beside a page that was opened from disk, and take these.
    """
    code = (files(_PACKAGE) / "scripts" / f"{name}.js").read_text("utf-8")
    modules = {f"#{name}": data_url("text/javascript", code.encode())}
    for other in _IMPORT.findall(code):
        modules |= _modules(other)
    return modules
