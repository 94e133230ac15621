"""Reading with clear errors, and writing that never leaves half a file."""

import shutil
import tempfile
import tomllib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from playlens.base.errors import PlaylensError, first_line

VERSION = version("playlens")
DATA = Path(__file__).parent.parent / "data"
MAX_TEXT_BYTES = 200 * 2**20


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
        raise PlaylensError(
            f"{path}: can't be written ({first_line(error)}); choose another place with -o"
        ) from error


def read_text(path: Path) -> str:
    with reading(path):
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise PlaylensError(f"{path}: over the {MAX_TEXT_BYTES >> 20} MB limit; split it")
        try:
            text = path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError as error:
            raise PlaylensError(f"{path}: is not UTF-8 text; save it again as UTF-8") from error
    if "\0" in text:
        raise PlaylensError(f"{path}: is not UTF-8 text; save it again as UTF-8")
    return text


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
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
        tempfile.TemporaryFile(dir=folder).close()


def prepare_file(path: Path) -> None:
    if path.is_dir():
        raise PlaylensError(f"{path}: is a folder; give -o a file name")
    prepare_folder(path.parent)


def write_file(path: Path, content: str | bytes) -> None:
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    with writing(path):
        try:
            # A file name that is not valid Unicode must not cost the user a result.
            partial.write_bytes(
                content.encode(errors="replace") if isinstance(content, str) else content
            )
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def staged(folder: Path, last: str) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` only if the block succeeds.

    The file named `last` moves last, so that it vouches for the others.
    """
    stage = folder.with_name(f".{folder.name}.partial")
    with writing(folder):
        shutil.rmtree(stage, ignore_errors=True)  # left by a killed run
        stage.mkdir(parents=True)
        try:
            yield stage
            folder.mkdir(exist_ok=True)
            for path in sorted(stage.iterdir(), key=lambda path: path.name == last):
                path.replace(folder / path.name)
        finally:
            shutil.rmtree(stage, ignore_errors=True)
