"""A bounded store of costly answers, keyed by content, settings and the code that made them.

Processes can share it. It only saves time: if it can't be read or written, the work is done again.
"""

import contextlib
import hashlib
import logging
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import diskcache
import platformdirs
from diskcache.core import MODE_PICKLE
from filelock import FileLock

from playlens.base.errors import PlaylensError, first_line

Item = TypeVar("Item")

DEFAULT_MEGABYTES = 2000
SOURCE = Path(__file__).parent.parent
PATIENCE = 60  # seconds to wait for another process, as diskcache does
# SQLite's failures that lie with the disk. Any other lies with what the index holds.
DISK_FAULTS = {
    sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM, sqlite3.SQLITE_READONLY,
}  # fmt: skip


class _BytesOnly(diskcache.Disk):  # type: ignore[misc]
    """Unpickling would run the code of anyone who can write to a shared cache."""

    def fetch(self, mode: int, filename: str, value: Any, read: bool) -> Any:
        return None if mode == MODE_PICKLE else super().fetch(mode, filename, value, read)


def folder() -> Path:
    root = os.environ.get("PLAYLENS_CACHE") or platformdirs.user_cache_dir("playlens")
    root = os.path.expandvars(os.path.expanduser(root))  # noqa: PTH111  # just as diskcache does
    return Path(root) / "entries"  # a folder of our own, since `clear` deletes it


@cache
def code_digest() -> str:
    """Of the package's source. Other code may compute another answer, whatever its version."""
    digest = hashlib.sha256()
    for path in sorted(SOURCE.rglob("*.py"), key=Path.as_posix):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def key(*parts: object) -> str:
    digest = hashlib.sha256(code_digest().encode())
    for part in parts:
        raw = part if isinstance(part, bytes) else ascii(part).encode()
        digest.update(hashlib.sha256(raw).digest())
    return digest.hexdigest()


def get(name: str) -> bytes | None:
    return _get([name]).get(name)


def put(name: str, content: bytes) -> None:
    _put({name: content})


def each(
    items: Sequence[Item], names: Sequence[str], compute: Callable[[list[Item]], list[bytes]]
) -> list[bytes]:
    """The entry for each item; those that are missing are computed together."""
    found = _get(names)
    if missing := {n: item for n, item in zip(names, items, strict=True) if n not in found}:
        _put(computed := dict(zip(missing, compute(list(missing.values())), strict=True)))
        found |= computed
    return [found[name] for name in names]


def size() -> int:
    return sum(path.stat().st_size for path in folder().rglob("*") if path.is_file())


def clear() -> None:
    shutil.rmtree(folder(), ignore_errors=True)


def _get(names: Sequence[str]) -> dict[str, bytes]:
    found = {}
    with _optional(), _opened() as store:
        for name in names:
            entry = store.get(name)
            if isinstance(entry, bytes) and hashlib.sha256(entry[32:]).digest() == entry[:32]:
                found[name] = entry[32:]
    return found


def _put(entries: dict[str, bytes]) -> None:
    with _optional(), _opened() as store:
        for name, content in entries.items():
            store.set(name, hashlib.sha256(content).digest() + content)
        store.cull()


@contextlib.contextmanager
def _optional() -> Iterator[None]:
    try:
        yield
    except PlaylensError:
        raise
    except Exception as error:  # a damaged index gives errors of many unrelated types
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # less its detail
        if isinstance(error, OSError | diskcache.Timeout) or code in DISK_FAULTS:
            _warn_once(
                f"{folder()}: the cache can't be used ({first_line(error)}), which costs time; "
                "run playlens cache --clear, or set PLAYLENS_CACHE to another folder"
            )
        else:
            clear()
            _warn_once(f"{folder()}: the cache was corrupt, so it is started again")


@cache
def _warn_once(message: str) -> None:
    logging.getLogger("playlens").warning(message)


@contextlib.contextmanager
def _opened() -> Iterator[diskcache.Cache]:
    megabytes = os.environ.get("PLAYLENS_CACHE_MB", str(DEFAULT_MEGABYTES))
    if not megabytes.isdecimal():
        raise PlaylensError(f"PLAYLENS_CACHE_MB is {megabytes!r}; set it to a whole number")
    # Without a write-ahead log, diskcache fails to open an index that another process is writing.
    turn = FileLock(folder() / "lock", PATIENCE, poll_interval=0.01)
    with (
        turn,
        diskcache.Cache(
            folder(),
            disk=_BytesOnly,
            size_limit=min(int(megabytes) * 10**6, 2**62),
            eviction_policy="least-recently-used",
            # The default, a write-ahead log, needs shared memory, which a network share lacks.
            sqlite_journal_mode="truncate",
            sqlite_mmap_size=0,
            sqlite_synchronous=0,  # what a power cut spoils is noticed, and computed again
        ) as store,
    ):
        yield store
