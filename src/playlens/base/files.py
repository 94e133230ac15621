"""Reading with clear errors; replacing only what playlens wrote, and never half of it."""

import contextlib
import hashlib
import os
import shutil
import tomllib
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

import filelock

from playlens.base import progress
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


HEAD_BYTES = 2**16  # every file of ours says what it is within these


def head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)


def occupied(path: Path) -> bool:
    """An empty file, as `mktemp` leaves one, holds no one's work."""
    return path.exists() and not (path.is_file() and path.stat().st_size == 0)


def prepare_file(path: Path, what: str, is_ours: Callable[[Path], bool]) -> None:
    """Fail before the long work if `path` can't be written, or holds anything but `what`."""
    with writing(path):
        if path.is_dir():
            raise PlaylensError(f"{path}: is a folder; give -o a file name")
        if occupied(path) and not (path.is_file() and is_ours(path)):
            raise PlaylensError(
                f"{path}: exists, and is not {what} that playlens wrote; move it, or choose "
                "another place with -o"
            )
    prepare_folder(path.parent)


def unused(path: Path, mark: str) -> Path:
    """A name beside `path` that nothing has: `game.partial.normal`, `game.partial-2.normal`."""
    number, other = 1, path.with_stem(f"{path.stem}.{mark}")
    while os.path.lexists(other):
        number += 1
        other = path.with_stem(f"{path.stem}.{mark}-{number}")
    return other


def digest_file(table: Path) -> Path:
    """What the last table was made from may be gone, so its digest is kept beside it."""
    return table.with_name(f".{table.stem}.sha256")


def write_keeping_edits(table: Path, text: str) -> None:
    def digest(content: bytes) -> bytes:
        return hashlib.sha256(content).hexdigest().encode()

    content, last = text.encode(errors="replace"), digest_file(table)
    with writing(table):
        ours = [digest(content), last.read_bytes() if last.is_file() else b""]
        if occupied(table) and not (table.is_file() and digest(table.read_bytes()) in ours):
            table.rename(unused(table, "edited"))
    write_file(table, content)
    write_file(last, digest(content))


def sparing(output: Path, failures: list[str], warnings: list[str]) -> Path:
    """Where to write. What was made from only some of its inputs replaces nothing."""
    if not (failures and occupied(output)):
        return output
    aside = unused(output, "partial")
    warnings.append(f"{output} is kept as it was, since some inputs failed; the rest made {aside}")
    return aside


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for any other playlens that is writing `path`. A killed one holds no lock."""
    with writing(path):
        name = hashlib.sha256(os.fsencode(path.name)).hexdigest()[:12]  # the name may be long
        lock = filelock.FileLock(path.with_name(f".{name}.lock"))
        with progress.stage(
            f"Waiting for another playlens to finish with {path.name}", None
        ) as tick:
            while not lock.is_locked:
                with contextlib.suppress(filelock.Timeout):
                    lock.acquire(timeout=1)
                if not lock.is_locked:
                    tick(0)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):  # a waiter notices this, and makes the file again
            Path(lock.lock_file).unlink()
        lock.release()


@contextlib.contextmanager
def staged(folder: Path, last: str) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` only if the block succeeds.

    The file named `last` moves last, so that it vouches for the others. The scratch folder is a
    plain one: on Windows, `tempfile`'s would pass on access for this user alone.
    """
    stage = folder.with_name(f".{folder.name}.{uuid.uuid4().hex[:8]}.partial")
    with writing(folder):
        stage.mkdir(parents=True)
        try:
            yield stage
            if not folder.exists():
                stage.replace(folder)
                return
            for path in sorted(stage.iterdir(), key=lambda path: path.name == last):
                with writing(folder / path.name):
                    path.replace(folder / path.name)
        finally:
            shutil.rmtree(stage, ignore_errors=True)


def clear_stages(parent: Path) -> None:
    """Those that killed runs left. Call it only under the lock that their writers take."""
    for stage in parent.glob(f".*.{'[0-9a-f]' * 8}.partial"):
        shutil.rmtree(stage, ignore_errors=True)
