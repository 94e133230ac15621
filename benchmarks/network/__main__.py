"""Train the networks: `python -m benchmarks.network FOOTAGE WORK`. A rerun resumes.

FOOTAGE is what `benchmarks.engines record` wrote. WORK gets `faults.safetensors`, which is what
ships, and with --without networks that never saw some engines, or some kinds of fault.
"""

import argparse
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch

from benchmarks.common import remembered_arrays
from benchmarks.network import pretrained, training
from benchmarks.network.clips import Clip
from benchmarks.network.samples import NAMES, prepared, samples_of
from benchmarks.network.windows import windows_of
from playlens.base.arrays import Arrays, prefixed
from playlens.perception.trunk import trunk

PROJECTED = ("openarena", "supertux")  # their pictures, without labels, give the projection
PROJECTED_STEP = 20  # frames


def fixed_part(footage: Path) -> Arrays:
    weights = pretrained.trunk_weights()
    clips = [path for name in PROJECTED for path in sorted(footage.glob(f"{name}/pairs/??.mp4"))]
    pictures = [own for path in clips for own in Clip(path).pictures[::PROJECTED_STEP]]
    cells = pretrained.raw_cells(trunk(weights), pictures)
    return prefixed("trunk", weights) | {"projection": pretrained.fit_projection(cells)}


def kept(game: Path, path: Path, make: Callable[[Path, int], Arrays]) -> Arrays:
    return remembered_arrays(path, partial(make, game, zlib.crc32(game.name.encode())))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--without", nargs="+", default=[], metavar="ENGINE")
    parser.add_argument("--without-kinds", nargs="+", choices=NAMES, default=[], metavar="KIND")
    given = parser.parse_args()
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    from benchmarks.network.doom_pairs import record  # it needs the `bench` extra

    work, doom = given.work, given.work / "freedoom"
    record(doom / "pairs")
    games = [*(pairs.parent for pairs in sorted(given.footage.glob("*/pairs"))), doom]
    games = [game for game in games if game.name not in given.without]
    fixed = remembered_arrays(work / "fixed.safetensors", partial(fixed_part, given.footage))

    def cells(game: Path, seed: int) -> Arrays:
        return prepared(samples_of(game, seed), fixed)

    def head() -> Arrays:
        data = [kept(game, work / f"{game.name}.samples", cells) for game in games]
        return prefixed("head", training.train_head(data, given.without_kinds))

    def changes() -> Arrays:
        data = [kept(game, work / f"{game.name}.windows", windows_of) for game in games]
        return prefixed("changes", training.train_changes(data, given.without_kinds))

    left_out = [*given.without, *["kinds"] * bool(given.without_kinds)]
    name = "-".join(["without", *left_out]) if left_out else "faults"
    arrays = fixed.copy()
    for part in (changes, head):
        arrays |= remembered_arrays(work / f"{name}.{part.__name__}", part)
    path = work / f"{name}.safetensors"
    remembered_arrays(path, lambda: {key: np.ascontiguousarray(own) for key, own in arrays.items()})
    print(path)


if __name__ == "__main__":
    main()
