"""A bounded store of costly answers, keyed by content and settings.

Entries appear by atomic rename, so processes can share it. It only saves time: if it can't be
read or written, the work is done again.
"""

import contextlib
import hashlib
import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import platformdirs

from playlens.base.errors import PlaylensError
from playlens.base.files import VERSION, write_file

Item = TypeVar("Item")

DEFAULT_MEGABYTES = 2000
_unchecked_bytes: int | None = None  # written since this process last measured the cache


def folder() -> Path:
    root = os.environ.get("PLAYLENS_CACHE") or platformdirs.user_cache_dir("playlens")
    return Path(root) / "entries"  # a folder of our own, since `clear` deletes it


def key(*parts: object) -> str:
    digest = hashlib.sha256(VERSION.encode())  # another release may compute another answer
    for part in parts:
        raw = part if isinstance(part, bytes) else ascii(part).encode()
        digest.update(hashlib.sha256(raw).digest())
    return digest.hexdigest()


def get(name: str) -> bytes | None:
    with contextlib.suppress(OSError):
        entry = (folder() / name).read_bytes()
        os.utime(folder() / name)
        if hashlib.sha256(entry[32:]).digest() == entry[:32]:
            return entry[32:]
    return None


def put(name: str, content: bytes) -> None:
    global _unchecked_bytes
    limit = _limit()
    with contextlib.suppress(OSError, PlaylensError):
        folder().mkdir(parents=True, exist_ok=True)
        write_file(folder() / name, hashlib.sha256(content).digest() + content)
        # Listing the cache costs more than a small entry does, so trim with room to spare.
        if _unchecked_bytes is None or _unchecked_bytes + len(content) > limit / 20:
            _trim(limit * 0.9)
            _unchecked_bytes = 0
        else:
            _unchecked_bytes += len(content)


def each(
    items: Sequence[Item], names: Sequence[str], compute: Callable[[list[Item]], list[bytes]]
) -> list[bytes]:
    """The entry for each item; those that are missing are computed together."""
    found = {name: entry for name in names if (entry := get(name)) is not None}
    missing = {name: item for name, item in zip(names, items, strict=True) if name not in found}
    if missing:
        for name, entry in zip(missing, compute(list(missing.values())), strict=True):
            put(name, entry)
            found[name] = entry
    return [found[name] for name in names]


def size() -> int:
    return sum(path.stat().st_size for path in folder().glob("*"))


def clear() -> None:
    shutil.rmtree(folder(), ignore_errors=True)


def _limit() -> float:
    megabytes = os.environ.get("PLAYLENS_CACHE_MB", str(DEFAULT_MEGABYTES))
    if not megabytes.isdecimal():
        raise PlaylensError(f"PLAYLENS_CACHE_MB is {megabytes!r}; set it to a whole number")
    return int(megabytes) * 1e6


def _trim(limit: float) -> None:
    entries = [(path.stat(), path) for path in folder().iterdir()]
    kept = 0
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        kept += status.st_size
        if kept > limit:
            path.unlink(missing_ok=True)
