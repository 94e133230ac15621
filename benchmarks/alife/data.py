"""The runs, and each trial's split of them into balanced sets of moments."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree
from sklearn.covariance import EmpiricalCovariance

from playlens.alife.parameters import load_parameters
from playlens.alife.picture import FPS, draw
from playlens.alife.rules import CENSUS
from playlens.alife.world import World, states
from playlens.anomalies.vae import Averager
from playlens.base import progress
from playlens.base.types import Array
from playlens.tasks.learn import DECAY

Moment = tuple[int, int]  # a run, and a step of it

RANDOM_SHARE = 0.5
SPLIT = {"train": 281, "validation": 94, "threshold": 100, "test": 125}
AVERAGED_STEPS = 25  # older frames weigh under 0.4% in all
# Matched moments differ by no more than this in each.
MATCHED_ON = {"rabbits": 2, "wolves": 1, "grass": 0.004}
CANDIDATES = 3  # for each matched pair that is kept
MATCHED_APART = 15  # steps, so that a matched set is not one moment many times


@dataclass(frozen=True)
class Size:
    runs: int
    random_runs: int
    steps: int
    trials: int
    training_images: int
    test_moments: int  # of each class
    training_clips: int  # for the default detector, of CLIP_STEPS each


FULL = Size(600, 10, 3000, 4, 3000, 100, 60)
QUICK = Size(24, 2, 1500, 1, 200, 8, 4)
CLIP_STEPS = 5 * FPS


class Runs:
    """Only the counts are kept. A run's scenes are simulated again when they are needed."""

    def __init__(self, size: Size, folder: Path) -> None:
        self.size = size
        self._parameters = load_parameters()
        path = folder / "census.npy"
        if not path.exists():
            census = np.zeros((size.runs + size.random_runs, size.steps, len(CENSUS)), np.float32)
            for run in progress.track(range(len(census)), "Simulating"):
                counts = self._world(run).advance(size.steps)[1]
                census[run, : len(counts)] = counts
            folder.mkdir(parents=True, exist_ok=True)
            np.save(folder / "partial.npy", census)
            (folder / "partial.npy").replace(path)
        self.census = np.load(path)
        self.states = np.stack([states(counts) for counts in self.census])

    def _world(self, run: int) -> World:
        return World(self._parameters, run, RANDOM_SHARE if run >= self.size.runs else 0)

    def moments(self, runs: Sequence[int] | Array, state: str, lasting: int = 1) -> Array:
        """Rows of run and step from which the state holds for `lasting` steps."""
        holds = np.lib.stride_tricks.sliding_window_view(self.states[runs] == state, lasting, 1)
        which, steps = np.nonzero(holds.all(axis=2))
        return np.column_stack([np.asarray(runs)[which], steps])

    def scenes(self, moments: Array, before: int, after: int) -> Iterator[tuple[int, Array]]:
        """For each row of `moments`, its index and the scenes around it."""
        for run, indices in groupby(np.argsort(moments[:, 0]), lambda index: moments[index, 0]):
            own = list(indices)
            scenes, _ = self._world(int(run)).advance(int(moments[own, 1].max()) + after + 1)
            for index in own:
                yield index, scenes[moments[index, 1] - before : moments[index, 1] + after + 1]

    def images(self, moments: Array) -> Array:
        """Exponentially averaged frames, as the VAE detector makes them."""
        images = np.zeros((len(moments), 64, 64, 3), np.uint8)
        for index, scenes in self.scenes(moments, AVERAGED_STEPS, 0):
            averager = Averager(DECAY)
            for step, scene in enumerate(scenes):
                averager.push(step / FPS, draw(scene))
            images[index] = averager.image()
        return images


def draw_sets(runs: Runs, trial: int) -> dict[str, Array]:
    """Moments by set: "train L", "test F", "matched R" and its partner "matched-R L", and so on."""
    size, rng = runs.size, np.random.default_rng(trial)
    edges = np.cumsum(list(SPLIT.values()))[:-1] * size.runs // sum(SPLIT.values())
    # Dealt at random, but so that each part has its share of the few runs that reach F.
    order = rng.permutation(size.runs)
    has_followers = (runs.states[order] == "followers").any(axis=1)
    ranks = np.where(
        has_followers,
        has_followers.cumsum() / has_followers.sum(),
        (~has_followers).cumsum() / (~has_followers).sum(),
    )
    parts = dict(zip(SPLIT, np.split(order[np.argsort(ranks)], edges), strict=True))
    random_runs = np.arange(size.random_runs) + size.runs

    def some(moments: Array, count: int) -> Array:
        return moments[rng.choice(len(moments), min(count, len(moments)), replace=False)]

    counts = {
        "train": size.training_images,
        "validation": size.training_images // 6,
        "threshold": size.training_images // 6,
        "test": size.test_moments,
    }
    sets = {}
    for part, own in parts.items():
        sets[f"{part} L"] = some(runs.moments(own, "leaders"), counts[part])
        if part != "threshold":
            sets[f"{part} F"] = some(runs.moments(own, "followers"), counts[part])
    sets["test R"] = some(runs.moments(random_runs, "random"), size.test_moments)
    sets["clips L"] = some(runs.moments(parts["train"], "leaders", CLIP_STEPS), size.training_clips)
    sets["clips F"] = some(runs.moments(parts["train"], "followers", CLIP_STEPS), 1)
    normal = runs.moments(parts["test"], "leaders")
    for name, own, state in (("F", parts["test"], "followers"), ("R", random_runs, "random")):
        pairs = _matched(runs, normal, rng.permutation(runs.moments(own, state)), size.test_moments)
        sets[f"matched-{name} L"], sets[f"matched {name}"] = pairs
    return sets


def _matched(runs: Runs, normal: Array, abnormal: Array, count: int) -> tuple[Array, Array]:
    """Pairs with the same counts of animals and the same grass, so colour can't tell them apart."""

    def traits(moments: Array) -> Array:
        rows = runs.census[moments[:, 0], moments[:, 1]]
        return np.column_stack(
            [rows[:, CENSUS.index(name)] / step for name, step in MATCHED_ON.items()]
        )

    distances, nearest = KDTree(traits(normal)).query(
        traits(abnormal), 8, p=np.inf, distance_upper_bound=1.001
    )
    pairs, taken = [], set[Moment]()
    for row, rank in zip(*np.nonzero(np.isfinite(distances)), strict=True):
        pair = normal[nearest[row, rank]], abnormal[row]
        places = {(int(run), int(step) // MATCHED_APART) for run, step in pair}
        if len(pairs) < CANDIDATES * count and not places & taken:
            pairs.append(pair)
            taken |= places
    both = np.array(pairs, int).reshape(-1, 2, 2)
    # Equal counts still leave a trace in the colour, as when a wolf hides a rabbit.
    colours = runs.images(both.reshape(-1, 2)).mean(axis=(1, 2)).reshape(-1, 2, 3)
    if len(both) > count:
        spread = EmpiricalCovariance().fit(colours[:, 0])
        gaps = spread.mahalanobis(colours[:, 1] - colours[:, 0] + spread.location_)
        both = both[np.argsort(gaps)[:count]]
    return both[:, 0], both[:, 1]
