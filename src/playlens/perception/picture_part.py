"""The quarter of the default image model that sees pictures, fetched without the rest.

The other three quarters read phrases, and those of the built-in modes come already read.
"""

import hashlib
import json
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock
from safetensors import SafetensorError, safe_open

from playlens.perception.model_files import (
    REVISIONS,
    WEIGHTS_FILE,
    at_hand,
    hub_folder,
    weight_files,
)

DEFAULT = "google/siglip2-base-patch16-224"
PREFIX = "vision_model."
# SHA-256 of those weights' bytes, at the pinned revision.
DIGEST = "18961e504f32bb65c0c1bb0ae3d0b23b7b2d587c733644d3df1be655b4a52fb5"
LENGTH_BYTES = 8  # with which a safetensors file gives the length of its header


class _NoRanges(Exception):
    """The hub, or a mirror of it, only sends whole files."""


def is_fetched_in_part(name: str) -> bool:
    return name == DEFAULT and not at_hand(name, WEIGHTS_FILE)


def picture_files(name: str) -> list[Path]:
    """Files that hold at least the picture tower."""
    if not is_fetched_in_part(name):
        return weight_files(name)
    path = hub_folder(name) / f"picture-tower-{REVISIONS[name]}.safetensors"
    try:
        if not _is_whole(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):
                if not _is_whole(path):  # another process may have fetched it meanwhile
                    _fetch(path)
    except _NoRanges:
        return weight_files(name)
    return [path]


def _is_whole(path: Path) -> bool:
    try:
        safe_open(path, "numpy")
    except (FileNotFoundError, SafetensorError):
        return False
    return True


def _fetch(path: Path) -> None:
    length = int.from_bytes(_bytes(0, LENGTH_BYTES), "little")
    listed = json.loads(_bytes(LENGTH_BYTES, length))
    own = {name: entry for name, entry in listed.items() if name.startswith(PREFIX)}
    first, last = (pick(pick(e["data_offsets"]) for e in own.values()) for pick in (min, max))
    for entry in own.values():
        entry["data_offsets"] = [offset - first for offset in entry["data_offsets"]]
    header = json.dumps(own).encode()
    header = len(header).to_bytes(LENGTH_BYTES, "little") + header
    partial = path.with_suffix(".incomplete")  # it outlives a run, so that the next one resumes
    with partial.open("a+b") as file:
        file.write(header[file.tell() :])
        had = file.tell() - len(header)
        _download(LENGTH_BYTES + length + first + had, last - first - had, file)
        file.seek(0)
        sound = file.read(len(header)) == header
        sound &= hashlib.file_digest(file, "sha256").hexdigest() == DIGEST
    if not sound:
        partial.unlink()
        raise ValueError("the download is damaged")
    partial.replace(path)


def _bytes(start: int, count: int) -> bytes:
    """A few. The answer is not read if it is the whole file."""
    from huggingface_hub import constants
    from huggingface_hub.utils import hf_raise_for_status, http_stream_backoff  # type: ignore[attr-defined]

    url, headers = _request(start, count)
    patience = constants.HF_HUB_DOWNLOAD_TIMEOUT
    with http_stream_backoff("GET", url, headers=headers, timeout=patience) as response:
        hf_raise_for_status(response)
        if response.status_code != 206:
            raise _NoRanges
        return response.read()


def _download(start: int, count: int, file: BinaryIO) -> None:
    """With the hub's own retries and progress bar. `hf_hub_download` can't be given a range."""
    from huggingface_hub.file_download import http_get

    if count > 0:
        url, headers = _request(start, count)
        http_get(url, file, headers=headers, expected_size=count, displayed_filename="image model")


def _request(start: int, count: int) -> tuple[str, dict[str, str]]:
    from huggingface_hub import hf_hub_url
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

    url = hf_hub_url(DEFAULT, WEIGHTS_FILE, revision=REVISIONS[DEFAULT])
    return url, build_hf_headers() | {"Range": f"bytes={start}-{start + count - 1}"}
