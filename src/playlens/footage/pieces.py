"""A recording that lies in pieces, such as a Steam clip, read as one video."""

import contextlib
import io
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any, BinaryIO

import av

from playlens.base.errors import PlaylensError
from playlens.base.files import reading
from playlens.footage.filters import Timed
from playlens.footage.listing import files_in
from playlens.footage.manifests import MANIFEST_SUFFIXES, read_manifest
from playlens.footage.options import Shortcuts
from playlens.footage.packets import HEADER_SLACK, LONGEST_STREAM_GAP, SOUND_SLACK, open_container
from playlens.footage.video import Video


def manifests_in(folder: Path) -> list[Path]:
    """Those that name others come first. A music player's .m3u8 is no manifest."""
    texts = {}
    for path in files_in(folder, MANIFEST_SUFFIXES):
        with reading(path):
            texts[path] = path.read_bytes()
    found = [p for p, text in texts.items() if p.suffix.lower() == ".mpd" or b"#EXT-X-" in text]
    return sorted(found, key=lambda p: (p.suffix.lower() != ".mpd", b"STREAM-INF" not in texts[p]))


def steam_session(folder: Path) -> Path | None:
    """The manifest of a Steam clip, if `folder` is one and has just one."""
    with reading(folder):
        sessions = list(folder.glob("video/[fb]g_*/session.mpd"))
    return sessions[0] if len(sessions) == 1 else None


def manifest_of(path: Path) -> Path | None:
    """If the recording at `path` lies in pieces."""
    if not path.is_dir():
        return path if path.suffix.lower() in MANIFEST_SUFFIXES else None
    return next(iter(manifests_in(path)), None) or steam_session(path)


class Joined(io.RawIOBase):
    """Files end to end. FFmpeg's concat protocol would hold thousands of them open at once."""

    def __init__(self, files: list[Path]) -> None:
        self._files = files
        self._starts = [0, *accumulate(file.stat().st_size for file in files)]
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, (0, self._position, self._starts[-1])[whence] + offset)
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._starts[-1]:
            return 0
        index = bisect_right(self._starts, self._position) - 1
        with reading(self._files[index]), self._files[index].open("rb") as file:
            file.seek(self._position - self._starts[index])
            count = file.readinto(memoryview(buffer)[: self._starts[index + 1] - self._position])
        self._position += count
        return count


class Section(Video):
    def __init__(self, path: Path, files: list[Path]) -> None:
        self._files = files
        super().__init__(path)

    def _content(self) -> Path | BinaryIO:
        with reading(self.path):
            return io.BufferedReader(Joined(self._files))


class PiecedVideo:
    """Offers what `Video` does."""

    finalised = True  # or else the manifest says so

    def __init__(self, path: Path, manifest: Path) -> None:
        self._pieces = read_manifest(manifest)
        with reading(path):
            if empty := [file for file in self._pieces.video if not file.stat().st_size]:
                self._pieces.problems.append(f"{empty[0].name} is empty")
        self._sections: list[Section] = []
        failures: list[str] = []
        for files in filter(None, self._pieces.sections):
            try:
                self._sections.append(Section(path, files))
            except PlaylensError as error:
                failures.append(str(error))
                self._pieces.problems.append(f"the section from {files[0].name} on can't be read")
        if not self._sections:
            raise PlaylensError(failures[0])
        first = self._sections[0]
        self.rate, self.converter, self.samples = first.rate, first.converter, first.samples
        self.header_seconds = first.header_seconds + sum(
            max(0, later.header_seconds - later.origin) for later in self._sections[1:]
        )
        # Where a later section begins is known only once those before it are read.
        self.seekable = first.seekable and len(self._sections) == 1
        self.problems: list[str] = []
        self.reached = 0.0

    def frames(self, start: float, shortcuts: Shortcuts) -> Iterator[Timed]:
        self.problems, self.reached = list(self._pieces.problems), 0.0
        begins, origin = 0.0, self._sections[0].origin
        for section in self._sections:
            jump = section.origin - origin  # a hole keeps its length, and a new clock has none
            begins = max(self.reached, begins + jump * (jump <= LONGEST_STREAM_GAP))
            origin = section.origin
            for time, frame in section.frames(start if self.seekable else 0, shortcuts):
                self._follow(section, begins)
                yield begins + time, frame
            self._follow(section, begins)
        if self.problems:  # what is missing is not known to be a hang
            return
        if (heard := self._sound_end() - origin) > section.reached + SOUND_SLACK:
            section.run_on(heard)
            self._follow(section, begins)
        if self.reached < self._pieces.seconds - HEADER_SLACK:
            self.problems.append(f"pieces are missing (it should last {self._pieces.seconds:g} s)")

    def _follow(self, section: Section, begins: float) -> None:
        self.reached = begins + section.reached
        self.problems += [p for p in section.problems if p not in self.problems]

    def _sound_end(self) -> float:
        """The header and the last piece are enough to tell."""
        end, files = 0.0, list(dict.fromkeys(self._pieces.sound[:1] + self._pieces.sound[-1:]))
        with (
            contextlib.suppress(av.FFmpegError, OSError, PlaylensError),
            open_container(io.BufferedReader(Joined(files))) as container,
        ):
            for packet in container.demux():
                if packet.pts is not None:
                    end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        return end
