"""Record the benchmark footage: `python -m benchmarks.recorder DIR`. A rerun resumes.

For each game DIR gets `normal` (to learn from), `pollution` (faults to mix into that), `tune`
(for development: no set-aside kind appears in it) and `test`. `modes` holds further Freedoom
levels with the engine's interaction modes.
"""

import argparse
import zlib
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from benchmarks.recorder import clips, doom, flock
from benchmarks.recorder.kinds import NPC_KINDS, RENDER_KINDS, SET_ASIDE

GAMES = ("doom", "flock", "herd")  # a herd is a flock under a moving camera
LEVELS = ("map01", "map02", "map03", "map05")
MODE_LEVELS = ("e1m1", "e1m3", "map04", "map11")
NORMAL_MINUTES = {"doom": 8, "flock": 4, "herd": 4}
CLEAN_MINUTES = {
    "tune": {"doom": 10, "flock": 4, "herd": 4},
    "test": {"doom": 16, "flock": 7, "herd": 7},
}
EVENTS_A_KIND = 4
EVENTS_A_CLIP = 6


def record(path: Path, game: str, plan: clips.Plan = ()) -> None:
    if path.with_suffix(".csv").exists():
        return
    seed = zlib.crc32("/".join(path.parts[-3:]).encode())
    if game == "doom":
        # Numbered clips walk through the levels in turn, so that each is seen equally often.
        first = int(path.stem.rpartition("_")[2]) * 2
        levels = [LEVELS[(first + step) % len(LEVELS)] for step in range(12 if plan else 2)]
        frames = clips.doom_faults(doom.play(levels, 30, seed, width=512), plan, seed)
        clips.write_clip(path, frames, doom.FPS)
    else:
        clips.write_clip(path, clips.flock_faults(plan, 60, seed, game == "herd"), flock.FPS)
    print(path, flush=True)


def plan_faults(kinds: Sequence[str], rng: np.random.Generator) -> list[clips.Plan]:
    """Lengths are log-uniform from 0.3 s to 10 s; behaviour needs at least 1 s to show."""
    faults = []
    for kind in kinds:
        shortest = 1 if kind in NPC_KINDS else clips.SHORTEST_EVENT
        spread = (np.arange(EVENTS_A_KIND) + rng.random(EVENTS_A_KIND)) / EVENTS_A_KIND
        faults += [(kind, float(shortest * (10 / shortest) ** share)) for share in spread]
    faults = [faults[index] for index in rng.permutation(len(faults))]
    return [faults[first : first + EVENTS_A_CLIP] for first in range(0, len(faults), EVENTS_A_CLIP)]


def record_split(root: Path, game: str, split: str) -> None:
    kinds = RENDER_KINDS if game == "doom" else NPC_KINDS
    kinds = [kind for kind in kinds if split == "test" or kind not in SET_ASIDE]
    rng = np.random.default_rng(zlib.crc32(f"{game}/{split}".encode()))
    folder = root / game / split
    if split == "normal":
        for number in range(NORMAL_MINUTES[game]):
            record(folder / f"normal_{number}.mp4", game)
    elif split == "pollution":
        # One clean minute or so that holds faults worth 1% of all the training footage.
        chosen = rng.choice(kinds, 3, replace=False)
        seconds = 0.01 * 60 * (NORMAL_MINUTES[game] + 0.5) / len(chosen)
        record(folder / "polluted_0.mp4", game, [(str(kind), seconds) for kind in chosen])
    else:
        for number in range(CLEAN_MINUTES[split][game]):
            record(folder / f"clean_{number}.mp4", game)
        for number, plan in enumerate(plan_faults(kinds, rng)):
            record(folder / f"faulty_{number}.mp4", game, plan)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    root = parser.parse_args().folder
    cv2.setNumThreads(1)
    for seed, level in enumerate(MODE_LEVELS):
        path = root / "modes" / f"{level}.mp4"
        if not path.with_suffix(".csv").exists():
            frames = clips.doom_modes(doom.play([level], 90, seed, width=640))
            clips.write_clip(path, frames, doom.FPS, column="mode")
    for split in ("normal", "tune", "pollution", "test"):
        for game in GAMES:
            record_split(root, game, split)


if __name__ == "__main__":
    main()
