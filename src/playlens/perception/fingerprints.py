"""Telling one model's weights from another's, wherever they lie."""

import functools
import hashlib
import re
from pathlib import Path

from safetensors import safe_open

from playlens.base import cache
from playlens.perception.model_files import explained, weight_files
from playlens.perception.picture_part import is_fetched_in_part, picture_files

DIGITS = 32  # hexadecimal; twice the first release's, which tells the two kinds apart

# The first release sampled a megabyte at three places, all in the default model's text tower.
SAMPLED_DIGITS, SAMPLED_BYTES = 16, 2**20
SAMPLED_DEFAULT = "google/siglip2-base-patch16-224", "1d8262c1fdbe23b1"
ITS_FINGERPRINT = "612923381c76ec5a9bed335d1c48827e"


def fingerprint(name: str) -> str:
    """Of every byte of the weights. Downloads what every run needs, but loads nothing."""
    with explained(name):
        if is_fetched_in_part(name):
            picture_files(name)
            return ITS_FINGERPRINT
        digests = [_sha256(path, not Path(name).is_dir()) for path in weight_files(name)]
    whole = hashlib.sha256("".join(digests).encode()).hexdigest() if digests[1:] else digests[0]
    return whole[:DIGITS]


def _sha256(path: Path, downloaded: bool) -> str:
    safe_open(path, "numpy")  # refuses a cut or damaged file
    path, status = path.resolve(), path.stat()
    if downloaded and re.fullmatch("[0-9a-f]{64}", path.name):  # the hub's cache names it so
        return path.name
    return _read_once(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@functools.cache
def _read_once(path: Path, *state: int) -> str:
    """It takes seconds, so the answer is kept until the file changes."""

    def read(_: object) -> list[bytes]:
        with path.open("rb") as file:
            return [hashlib.file_digest(file, "sha256").digest()]

    return cache.each([path], [cache.key("sha256", str(path), state)], read)[0].hex()


def matches_sampled(name: str, stored_name: str, stored: str) -> bool:
    """Whether a fingerprint that the first release stored can mean the weights of `name`."""
    if len(stored) != SAMPLED_DIGITS:
        return False
    if (stored_name, stored) == SAMPLED_DEFAULT:  # a retrained vision tower has the same samples
        return fingerprint(name) == ITS_FINGERPRINT
    digest = hashlib.sha256()
    with explained(name):
        for path in weight_files(name):
            size = path.stat().st_size
            with path.open("rb") as file:
                for offset in (size // 4, size // 2, size * 3 // 4):
                    file.seek(offset)
                    digest.update(file.read(SAMPLED_BYTES))
    return digest.hexdigest().startswith(stored)
