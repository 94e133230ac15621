"""Lugaru: a camera follows a rabbit who runs, jumps and fights at random."""

import math
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.engines.games.game import (
    SPACE,
    TAP,
    Game,
    Play,
    Press,
    click,
    now_and_then,
    write,
)

# A level is its place in the menu's list of challenges.
START, CHALLENGES = click(50, 127), click(50, 172)
FORWARD = ord("w")
SETTINGS = {
    "Screenwidth": 640, "Screenheight": 360, "Fullscreen": 0, "Mouse sensitivity": 1,
    "Overall Detail": 1, "Blur": 0, "Velocity blur": 0, "Trilinear": 0,
}  # fmt: skip
# One player on the easiest setting, who has no name or scores and has opened every challenge.
PLAYERS = struct.pack(">6i", 1, 0, 0, 14, 0, 0) + bytes(4 + 50 * 8 + 60 + 4)
NEVER = 1000  # seconds until the button goes down, so that the pointer only moves


def launch(play: Play, home: Path) -> list[str]:
    config = "".join(f"{name}:\n{value}\n" for name, value in SETTINGS.items())
    write(home / ".config/lugaru/config.txt", config)
    (folder := home / ".local/share/lugaru").mkdir(parents=True)
    (folder / "users").write_bytes(PLAYERS)
    return ["lugaru", "--nosound", "--nomousegrab"]


def keys(play: Play, rng: np.random.Generator, seconds: float) -> Iterator[Press]:
    row = 52 + round(18.75 * int(play.level))
    for step, place in enumerate([START, CHALLENGES, click(50, row)]):
        yield Press(2 + 0.5 * step, TAP, place)
    fight = (6, seconds)
    yield from now_and_then(rng, [FORWARD], fight, held=(1.5, 5), pause=(0.1, 0.8))
    yield from now_and_then(rng, [SPACE], fight, held=(0.2, 0.5), pause=(2, 6))
    periods = rng.uniform((9, 4), (20, 8))
    for time in np.arange(*fight, TAP / 2):  # the mouse swings the camera round
        slow, quick = (1 - math.cos(2 * math.pi * (time - fight[0]) / own) for own in periods)
        yield Press(time, NEVER, click(round(50 + 230 * slow + 50 * quick), row))


GAME = Game(
    name="lugaru",
    levels=("0", "3", "6", "9"),
    new_level="12",
    other_levels=("1", "2", "4", "5", "7", "8", "10", "11", "13"),
    launch=launch,
    lead_in=7,
    reach=4,
    keys=keys,
    needs_run_up=True,
)
