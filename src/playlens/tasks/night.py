"""A run's recordings judged together, a few at a time, from what each left in its folder."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from playlens.base.files import write_file
from playlens.base.threads import single_threaded
from playlens.base.types import Array
from playlens.detectors.normal.detector import Normal
from playlens.detectors.normal.night import Judged, Night, Run
from playlens.places.atlas import Atlas, batches
from playlens.results.patches import Patches, Places, Unvisited
from playlens.results.stored import UNVISITED_FILE, VIEWS_FILE

SHEET = 6, 4  # columns and rows of unvisited places that are shown


@dataclass(frozen=True)
class Batch:
    folders: tuple[Path, ...]
    witnesses: tuple[Path, ...]


def has_views(folder: Path) -> bool:
    with contextlib.suppress(OSError, SafetensorError), safe_open(folder / VIEWS_FILE, "numpy"):
        return True
    return False


def batches_of(folders: Sequence[Path], atlas: Atlas) -> list[Batch]:
    visited = {}
    for folder in folders:
        with safe_open(folder / VIEWS_FILE, "numpy") as file:
            if "anchors" in file.keys():  # noqa: SIM118  # too brief a recording has none
                visited[folder] = atlas.places[file.get_tensor("anchors")]
    names = list(visited)
    found = batches(list(visited.values()), len(atlas.keyframes)) if visited else []
    return [Batch(*(tuple(names[n] for n in part) for part in own)) for own in found]


def judge_batch(detector: Callable[[], Normal | None], batch: Batch) -> list[Judged]:
    normal, files = detector(), [own / VIEWS_FILE for own in batch.folders + batch.witnesses]
    assert normal and normal.places
    runs = [Run.from_arrays(safetensors.numpy.load_file(own)) for own in files]
    with single_threaded():
        night = Night(runs, normal.places, normal.request.sensitivity, normal.settings)
        return night.judged()[: len(batch.folders)]


def coverage_of(judged: Sequence[Judged], atlas: Atlas, output: Path) -> Places:
    """It also writes the picture of the places that no run visited."""
    seconds = max(sum(own.seconds for own in judged), 1e-9)
    visited = set(atlas.places[[view for own in judged for view in own.right]].tolist())
    unvisited = [own for own in atlas.leaders.tolist() if own not in visited]
    right: dict[int, Array] = {}
    for view, mask in (pair for own in judged for pair in own.right.items()):
        right[int(atlas.ids[view])] = right.get(int(atlas.ids[view]), False) | mask
    (output / UNVISITED_FILE).unlink(missing_ok=True)
    if unvisited:
        write_file(output / UNVISITED_FILE, _sheet(atlas, unvisited[: SHEET[0] * SHEET[1]]))
    return Places(
        compared=round(sum(own.compared for own in judged) / seconds, 3),
        witnessed=round(sum(own.witnessed for own in judged) / seconds, 3),
        visited=[int(atlas.ids[own]) for own in atlas.leaders if own in visited],
        unvisited=[
            Unvisited(source=atlas.source(own), time=round(float(atlas.keyframes.times[own]), 1))
            for own in unvisited
        ],
        right=Patches.of(right, atlas.keyframes.grid),
    )


def _sheet(atlas: Atlas, views: Sequence[int]) -> bytes:
    pictures = [atlas.decoded(own)[..., ::-1] for own in views]
    pictures += [np.zeros_like(pictures[0])] * (-len(pictures) % SHEET[0])
    rows = [np.hstack(pictures[n : n + SHEET[0]]) for n in range(0, len(pictures), SHEET[0])]
    return cv2.imencode(".jpg", np.vstack(rows), [cv2.IMWRITE_JPEG_QUALITY, 70])[1].tobytes()
