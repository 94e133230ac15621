"""From what the user typed to the recordings and images that it means."""

import hashlib
from collections.abc import Collection
from pathlib import Path

from natsort import natsorted, ns

from playlens.base.errors import PlaylensError, collecting
from playlens.base.files import reading
from playlens.base.types import Paths, as_paths

VIDEO_SUFFIXES = frozenset({
    ".3gp", ".asf", ".avi", ".f4v", ".flv", ".gif", ".h264", ".h265", ".hevc", ".ivf", ".m2ts",
    ".m2v", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".nut", ".ogv", ".ts",
    ".vob", ".webm", ".wmv", ".y4m",
})  # fmt: skip
IMAGE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".jpeg", ".jpg", ".png", ".ppm", ".tga", ".tif", ".tiff", ".webp"}
)


def children(folder: Path) -> list[Path]:
    """In natural order, without hidden files such as the "._" twins that macOS writes."""
    with reading(folder):
        visible = [path for path in folder.iterdir() if not path.name.startswith(".")]
    return natsorted(visible, key=lambda path: path.name, alg=ns.PATH | ns.IGNORECASE)


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    return [path for path in children(folder) if path.suffix.lower() in suffixes and path.is_file()]


def find_recordings(inputs: Paths, failures: list[str]) -> list[Path]:
    """Videos and folders of frames, each once. A folder is not searched below its top level."""
    found: dict[Path, Path] = {}
    for path in as_paths(inputs):
        with collecting(failures):
            for recording in _recordings_at(path):
                found.setdefault(recording.resolve(), recording)
    return list(found.values())


def _recordings_at(path: Path) -> list[Path]:
    with reading(path):
        path.stat()
    if not path.is_dir():
        return [path]
    if videos := files_in(path, VIDEO_SUFFIXES):
        return videos
    if files_in(path, IMAGE_SUFFIXES):
        return [path]
    if folders := [c for c in children(path) if c.is_dir() and files_in(c, IMAGE_SUFFIXES)]:
        return folders
    raise PlaylensError(f"{path}: holds no videos and no frames; give the folder that holds them")


def content_digest(path: Path) -> str:
    """Of a file, or of a folder of frames."""
    digest = hashlib.sha256()
    for part in files_in(path, IMAGE_SUFFIXES) if path.is_dir() else [path]:
        with reading(part), part.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
