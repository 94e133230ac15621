"""Which baselines belong to which recording."""

import itertools
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from playlens.base.errors import PlaylensError
from playlens.footage.discovery import find_recordings

Name = tuple[str, ...]


@dataclass(frozen=True)
class Match:
    """Paths are absolute. `problems` are with the baselines' folders."""

    recording: Path
    baselines: tuple[Path, ...] = ()
    named_itself: bool = False
    problems: tuple[str, ...] = ()


def match_baselines(
    recordings: Iterable[Path], given: Sequence[Path], screenshots: bool = True
) -> tuple[Match, ...]:
    """A folder gives each recording the one of its name, and a single recording is for all.

    A single one that is named like some of the recordings is for those alone.
    """
    names = {path.absolute(): _name(path.absolute()) for path in recordings}
    chosen: dict[Path, dict[Path, Path]] = {path: {} for path in names}
    problems: list[str] = []
    for place in given:
        found = _recordings_in(place, problems, screenshots)
        if found == [place]:
            namesakes = [
                path
                for path, name in names.items()
                if name[-1] == _name(place)[-1] and path.resolve() != place.resolve()
            ]
            belonging = {path: [place] for path in namesakes or names}
        else:
            by_name = _by_name(found, place)
            belonging = {path: _namesakes(path, name, by_name) for path, name in names.items()}
        for path, baselines in belonging.items():
            chosen[path] |= {baseline.resolve(): baseline for baseline in baselines}
    matches = []
    for path, own in chosen.items():
        others = tuple(
            baseline for baseline in own.values() if not (path.exists() and baseline.samefile(path))
        )
        matches.append(Match(path, others, len(others) < len(own), tuple(problems)))
        problems = []  # what concerns the whole run is said once
    return tuple(matches)


def absent_recordings(
    inputs: Sequence[Path], recordings: Collection[Path], given: Sequence[Path], screenshots: bool
) -> dict[Path, Path]:
    """Where each input folder lacks a recording that the baselines have, and one such baseline."""
    absent: dict[Name, tuple[Path, Path]] = {}
    names = [_name(path.absolute()) for path in recordings]
    for place, folder in itertools.product(given, inputs):
        found = _recordings_in(place, [], screenshots)
        if found == [place] or folder.absolute() in recordings or not folder.is_dir():
            continue
        by_name, top = _by_name(found, place), _name(folder.absolute())
        # A folder such as tonight/map2 answers for the baselines' map2 alone.
        endings = (top[at:] for at in range(len(top) + 1))
        within = next(end for end in endings if any(own[: len(end)] == end for own in by_name))
        used = {name[at:] for name in names for at in range(len(name))}
        for name, [baseline, *_] in by_name.items():
            if name[: len(within)] == within and name not in used:
                expected = folder.joinpath(*baseline.relative_to(place).parts[len(within) :])
                absent.setdefault(name, (expected, baseline))
    return dict(absent.values())


def _by_name(baselines: Sequence[Path], place: Path) -> dict[Name, list[Path]]:
    by_name: dict[Name, list[Path]] = {}
    for path in baselines:
        by_name.setdefault(_name(path)[len(place.parts) :], []).append(path)
    return by_name


def _recordings_in(place: Path, problems: list[str], screenshots: bool) -> list[Path]:
    failures: list[str] = []
    if not (found := find_recordings(place, failures, screenshots)):
        raise PlaylensError(f"--baseline {failures[0]}")
    problems += failures
    return found


def _name(path: Path) -> Name:
    """Its folders and stem, as file systems that ignore case and the spelling of accents see it."""
    parts = (path if path.is_dir() else path.with_suffix("")).parts
    return tuple(unicodedata.normalize("NFC", part).casefold() for part in parts)


def _namesakes(recording: Path, name: Name, by_name: dict[Name, list[Path]]) -> list[Path]:
    """Those whose path within their folder is the longest ending of the recording's."""
    found = next((by_name[name[at:]] for at in range(len(name)) if name[at:] in by_name), [])
    return [path for path in found if path.name == recording.name] or found
