"""The quarter of the default image model that sees pictures, fetched without the rest.

The other three quarters read phrases, and those of the built-in modes come already read.
"""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

from playlens.base import progress
from playlens.base.files import atomically
from playlens.perception.model_files import REVISIONS, WEIGHTS_FILE, at_hand, weight_files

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
    from huggingface_hub import cached_assets_path

    if not is_fetched_in_part(name):
        return weight_files(name)
    path = cached_assets_path("playlens", "picture-towers") / f"{REVISIONS[name]}.safetensors"
    try:
        if not path.exists():
            _fetch(path)
    except _NoRanges:
        return weight_files(name)
    return [path]


def _fetch(path: Path) -> None:
    length = int.from_bytes(b"".join(_bytes(0, LENGTH_BYTES)), "little")
    listed = json.loads(b"".join(_bytes(LENGTH_BYTES, length)))
    own = {name: entry for name, entry in listed.items() if name.startswith(PREFIX)}
    first, last = (pick(pick(e["data_offsets"]) for e in own.values()) for pick in (min, max))
    for entry in own.values():
        entry["data_offsets"] = [offset - first for offset in entry["data_offsets"]]
    header, digest = json.dumps(own).encode(), hashlib.sha256()
    with atomically(path) as file, progress.stage("Fetching the image model", last - first) as done:
        start = file.write(len(header).to_bytes(LENGTH_BYTES, "little") + header)
        for chunk in _bytes(LENGTH_BYTES + length + first, last - first):
            file.write(chunk)
            digest.update(chunk)
            done(file.tell() - start)
        if digest.hexdigest() != DIGEST:
            raise ValueError("the download is damaged")


def _bytes(start: int, count: int) -> Iterator[bytes]:
    from huggingface_hub import constants, get_session, hf_hub_url
    from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

    url = hf_hub_url(DEFAULT, WEIGHTS_FILE, revision=REVISIONS[DEFAULT])
    headers = build_hf_headers() | {"Range": f"bytes={start}-{start + count - 1}"}
    patience = constants.HF_HUB_DOWNLOAD_TIMEOUT
    with get_session().stream(
        "GET", url, headers=headers, follow_redirects=True, timeout=patience
    ) as response:
        hf_raise_for_status(response)
        if response.status_code != 206:
            raise _NoRanges
        yield from response.iter_bytes(2**20)
