"""Which folder of the output each recording gets."""

import hashlib
import os
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from pathvalidate import sanitize_filename

from playlens.base.errors import PlaylensError
from playlens.base.files import head
from playlens.reporting.pages import is_our_page
from playlens.results.result import RESULT_START, load_result
from playlens.results.stored import (
    DECISIONS_FILE,
    INDEX_FILE,
    JUNIT_FILE,
    REPORT_FILE,
    RESULT_FILE,
    STYLE_FILE,
    SUMMARY_FILE,
    UNVISITED_FILE,
    Damaged,
)

LONGEST_NAME = 60  # characters; Windows allows a path 260
LONGEST_NAME_BYTES = 200  # a name may have 255, and its scratch folder's is longer


def result_folders(recordings: Sequence[Path], output: Path) -> dict[Path, Path]:
    """Named after the recording, with a digest of its path if another has or had that name."""
    stems = {
        path: (path.resolve().name if path.is_dir() else path.stem).strip(". ")[:LONGEST_NAME]
        for path in recordings
    }
    names = {path: _portable(stem) for path, stem in stems.items()}
    reserved = DECISIONS_FILE, UNVISITED_FILE, INDEX_FILE, JUNIT_FILE, STYLE_FILE, SUMMARY_FILE, ""
    uses = Counter(map(_folded, [*names.values(), *reserved]))
    folders: dict[Path, Path] = {}
    for path, name in names.items():
        mark = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:8]
        plain, marked = output / name, output / f"{name}-{mark}"
        # Release 0.1 used the stem as it was.
        earlier = [marked, plain, output / f"{stems[path]}-{mark}", output / stems[path]]
        own = [
            folder for folder in earlier if folder not in folders.values() and _holds(folder, path)
        ]
        unrivalled = uses[_folded(name)] == 1 and _is_spare(plain)
        folders[path] = own[0] if own else plain if unrivalled else marked
        if not (own or _is_spare(folders[path])):
            raise PlaylensError(
                f"{marked}: holds files that are not this recording's result; move it, or choose "
                "another place with -o"
            )
    return folders


def _portable(name: str) -> str:
    """A name that every system takes, since reports are zipped up and opened elsewhere."""
    whole = os.fsencode(name).decode(errors="replace")
    short = whole.encode()[:LONGEST_NAME_BYTES].decode(errors="ignore")
    return str(sanitize_filename(short, "_", "universal")).strip(". ")


def _folded(name: str) -> str:
    """As file systems that ignore case and the spelling of accents see it."""
    return unicodedata.normalize("NFC", name).casefold()


def _holds(folder: Path, recording: Path) -> bool:
    try:
        result = load_result(folder / RESULT_FILE)
    except PlaylensError:
        return False
    moved = result.source == str(recording) and not Path(result.location).exists()
    return moved or result.location == str(recording.resolve())


def _is_spare(folder: Path) -> bool:
    """Not there, empty, or ours with its result cut short or gone."""
    if not folder.is_dir() or not any(folder.iterdir()):
        return folder.is_dir() or not os.path.lexists(folder)
    stored, page = folder / RESULT_FILE, folder / REPORT_FILE
    if not stored.is_file():
        return page.is_file() and is_our_page(page)
    try:
        load_result(stored)
    except PlaylensError as error:
        # A machine that loses power leaves zeros. A newer playlens's result is not ours to replace.
        begins = head(stored).rstrip(b"\0")[: len(RESULT_START)]
        cut = isinstance(error, Damaged) or b"\0" in head(stored)
        return cut and (begins == RESULT_START or (page.is_file() and is_our_page(page)))
    return False
