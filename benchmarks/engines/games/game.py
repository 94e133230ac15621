"""What the recorder must know about a game."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

# SDL2's key codes.
RETURN, SPACE, CONTROL = 13, 32, 0x400000E0
RIGHT, LEFT, DOWN, UP = range(0x4000004F, 0x40000053)

WIDTH, HEIGHT = 640, 360
DATA = Path("/usr/share/games")
TAP = 0.1  # seconds


class Press(NamedTuple):
    """Seconds from the game's first frame."""

    start: float
    seconds: float
    key: int


@dataclass(frozen=True)
class Play:
    """`seed` decides what happens; `effects_seed` only how particles and the like look."""

    level: str
    seed: int
    effects_seed: int


def no_keys(play: Play, rng: np.random.Generator, seconds: float) -> Iterator[Press]:
    return iter(())


def click(x: int, y: int) -> int:
    """What stands for a key, to click at a pixel."""
    return -(x + WIDTH * y)


def taps(start: float, keys: Sequence[int]) -> Iterator[Press]:
    """One key after the other, as in a menu."""
    return (Press(start + 2 * TAP * n, TAP, key) for n, key in enumerate(keys))


def now_and_then(
    rng: np.random.Generator,
    keys: Sequence[int],
    during: tuple[float, float],
    held: tuple[float, float],
    pause: tuple[float, float],
) -> Iterator[Press]:
    """Any of the keys, one at a time; `held` and `pause` are the least and most seconds."""
    time, end = during
    while (time := time + rng.uniform(*pause)) < end:
        press = Press(time, rng.uniform(*held), int(rng.choice(keys)))
        yield press
        time += press.seconds


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@dataclass(frozen=True)
class Game:
    """
    Attributes:
        levels: Those of the good footage and the tests; none for a game that only gives pairs.
        other_levels: Those that only pairs show.
        launch: Writes the game's settings under a home folder and returns its command line.
        lead_in: Seconds of menus and loading, which are not recorded.
        reach: A long way for a vertex, in the game's units.
        keys: What the player presses in the given number of seconds.
        effects_library: A part of the name of the file whose `rand` calls don't affect the play.
        flat: A 2D game, whose overlay can't be told from its scene by the projection.
        lacks: Kinds of fault that its renderer can't show.
        needs_run_up: A tick looks right only if the one before it was drawn too.
    """

    name: str
    levels: tuple[str, ...]
    new_level: str
    other_levels: tuple[str, ...]
    launch: Callable[[Play, Path], list[str]]
    lead_in: float
    reach: float
    keys: Callable[[Play, np.random.Generator, float], Iterator[Press]] = no_keys
    effects_library: str = ""
    flat: bool = False
    lacks: tuple[str, ...] = ()
    needs_run_up: bool = False
