"""Reading with clear errors, and writing that never leaves half a file."""

import tomllib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

from playlens.base.errors import PlaylensError, first_line

VERSION = version("playlens")
DATA = Path(__file__).parent.parent / "data"
MAX_TEXT_BYTES = 200 * 2**20
NOT_UTF8 = (
    "is not UTF-8 text (PowerShell's > and Excel's Unicode Text write UTF-16); "
    "save it again as UTF-8"
)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PlaylensError(
            f"{path}: can't be read ({first_line(error)}); check the path"
        ) from error


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        # Windows refuses to replace a file that a player or a spreadsheet has open.
        first = "close whatever has it open, or " if isinstance(error, PermissionError) else ""
        raise PlaylensError(
            f"{path}: can't be written ({first_line(error)}); {first}choose another place with -o"
        ) from error


def read_text(path: Path) -> str:
    with reading(path):
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise PlaylensError(f"{path}: over the {MAX_TEXT_BYTES >> 20} MB limit; split it")
        try:
            text = path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError as error:
            raise PlaylensError(f"{path}: {NOT_UTF8}") from error
    if "\0" in text:
        raise PlaylensError(f"{path}: {NOT_UTF8}")
    return text


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except RecursionError as error:
        raise PlaylensError(
            f"{path}: is nested too deeply; check that it is the right file"
        ) from error
    except ValueError as error:
        raise PlaylensError(f"{path}: is not valid TOML ({error}); correct that line") from error


def check_format(path: Path, found: object, newest: int) -> None:
    if isinstance(found, int) and found > newest:
        raise PlaylensError(
            f"{path}: has format {found}, and this playlens reads up to {newest}; upgrade playlens"
        )


def prepare_folder(folder: Path) -> None:
    """Fail before the long work, not after it."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        probe = folder / f".{uuid.uuid4().hex}.partial"
        probe.touch()
        probe.unlink()


@contextmanager
def atomically(path: Path) -> Iterator[BinaryIO]:
    """A file to write, which gets its name only if all goes well."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    with writing(path), atomically(path) as file:
        # A file name that is not valid Unicode must not cost the user a result.
        file.write(content.encode(errors="replace") if isinstance(content, str) else content)
