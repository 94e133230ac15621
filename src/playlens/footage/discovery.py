"""From what the user typed to the recordings that it means."""

import re
from pathlib import Path

from playlens.base.errors import PlaylensError, collecting
from playlens.base.files import reading
from playlens.base.types import Paths, as_paths
from playlens.footage.contents import content_digest as content_digest
from playlens.footage.listing import IMAGE_SUFFIXES, VIDEO_SUFFIXES, children
from playlens.footage.listing import files_in as files_in
from playlens.footage.manifests import read_manifest
from playlens.footage.pieces import manifests_in, steam_session
from playlens.footage.sequences import SURE_LENGTH, are_screenshots, find_sequences

_OUR_MEDIA = re.compile(r"preview\.mp4|anomaly-\d+(-[a-z]+)?\.(mp4|jpg)")
_OUR_PAGES = ("result.json", "report.html")
# What recorders and copying tools add to a name until the file is whole.
_UNFINISHED = {
    ".crdownload",
    ".download",
    ".filepart",
    ".incomplete",
    ".inprogress",
    ".part",
    ".partial",
    ".temp",
    ".tmp",
}
_STILLS_FOLDER = re.compile(r"screenshots?|thumb(nail)?s?", re.IGNORECASE)


def find_recordings(inputs: Paths, failures: list[str], screenshots: bool = False) -> list[Path]:
    """Videos, folders of frames and folders of pieces, each once, at any depth.

    With `screenshots`, a folder of separate pictures gives each one as a recording of its own.
    """
    found: dict[Path, Path] = {}
    for path in as_paths(inputs):
        with collecting(failures):
            for recording in _recordings_at(path, failures, screenshots):
                found.setdefault(recording.resolve(), recording)
    return list(found.values())


def _recordings_at(path: Path, failures: list[str], screenshots: bool) -> list[Path]:
    with reading(path):
        path.stat()
    if not path.is_dir():
        return [path]
    search = _Search()
    found = search.below(path)
    failures += search.failures
    if screenshots:
        folders = {own: files_in(own, IMAGE_SUFFIXES) for own in search.images if own in found}
        separate = {own: files for own, files in folders.items() if are_screenshots(files)}
        if len(separate) == len(found):  # no recording, beside which images would be thumbnails
            separate = {own: files_in(own, IMAGE_SUFFIXES) for own in search.images}
            found = list(separate)
        found = [file for own in found for file in separate.get(own, [own])]
    if found or search.failures:
        return found
    if not search.stills:
        raise PlaylensError(
            f"{path}: holds no videos and no frames; give the folder that holds them"
        )
    return [path] if path in search.stills else search.stills


class _Search:
    def __init__(self) -> None:
        self.failures: list[str] = []
        self.stills: list[Path] = []  # folders of images that count only if nothing else is found
        self.images: list[Path] = []  # those, and folders that may hold frames
        self._seen: set[Path] = set()  # folders, and the files that a manifest accounts for

    def below(self, folder: Path) -> list[Path]:
        self._seen.add(here := folder.resolve())
        found = self._pieced(folder)
        files, folders = self._entries(folder)
        videos = [file for file in files if file.suffix.lower() in VIDEO_SUFFIXES]
        if any(file.suffix.lower() == ".m4s" for file in files) and not manifests_in(folder):
            self.failures.append(f"{folder}: holds .m4s pieces but no .mpd or .m3u8; copy that too")
            videos = [video for video in videos if video.stem != "init"]  # the pieces' header
        found += videos
        self.failures += [
            f"{file}: was never finished; let its recorder end, or delete it"
            for file in files
            if file.suffix.lower() in _UNFINISHED
            and Path(file.stem).suffix.lower() in VIDEO_SUFFIXES | IMAGE_SUFFIXES
        ]
        for child in folders:
            # A link that leads back up would bring in all that lies beside the given folder.
            if child.resolve() not in self._seen and not here.is_relative_to(child.resolve()):
                with collecting(self.failures):
                    found += self.below(child)
        if (session := steam_session(folder)) and session.parent in found:
            found[found.index(session.parent)] = folder
        covers = {video.stem for video in videos}
        images = [f for f in files if f.suffix.lower() in IMAGE_SUFFIXES and f.stem not in covers]
        if images and folder not in found:
            self.images.append(folder)
            if _are_frames(images, alone=not found) and not _STILLS_FOLDER.fullmatch(folder.name):
                return [folder, *found]
            self.stills.append(folder)
        return found

    def _entries(self, folder: Path) -> tuple[list[Path], list[Path]]:
        """Its files, less our own output and a manifest's pieces, and its folders."""
        files, folders = [], []
        for child in children(folder):
            with collecting(self.failures), reading(child):
                if child.is_symlink() and not child.exists():
                    raise PlaylensError(
                        f"{child}: is a link to {child.readlink()}, which is not there; "
                        "mend or delete the link"
                    )
                if child.is_dir():
                    folders.append(child)
                elif child.is_file() and child.resolve() not in self._seen:
                    files.append(child)
        ours = [file for file in files if _OUR_MEDIA.fullmatch(file.name)]
        if ours and any(_is_ours(file) for file in files if file.name in _OUR_PAGES):
            files = [file for file in files if file not in ours]
        return files, folders

    def _pieced(self, folder: Path) -> list[Path]:
        """The folder itself if it holds one recording in pieces, or else their manifests."""
        found, manifests = [], manifests_in(folder)
        for manifest in manifests:
            if manifest.resolve() in self._seen:
                continue
            with collecting(self.failures):
                pieces = read_manifest(manifest)
                if pieces.video[-1].resolve() not in self._seen:  # DASH and HLS may share pieces
                    found.append(manifest)
                self._seen |= {f.resolve() for f in [*pieces.video, *pieces.sound, *pieces.others]}
        return [folder] if found and found == manifests[:1] else found


def _is_ours(page: Path) -> bool:
    """Test harnesses write files of these names too."""
    with reading(page):
        return b"playlens" in page.read_bytes()


def _are_frames(images: list[Path], alone: bool) -> bool:
    """Beside other recordings, images are more often screenshots, so it takes more."""
    longest = find_sequences(images)[0]
    signs = bool(longest.numbers), len(longest.files) >= SURE_LENGTH
    return any(signs) if alone else all(signs)
