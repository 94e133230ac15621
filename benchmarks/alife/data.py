"""The runs, and each trial's split of them into balanced sets of moments."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.common import remembered_arrays
from playlens.alife.parameters import load_parameters
from playlens.alife.picture import FPS, draw
from playlens.alife.rules import CENSUS
from playlens.alife.world import World, states
from playlens.base.types import Array
from playlens.detectors.vae.detector import Averager
from playlens.tasks.learn import DECAY

RANDOM_SHARE = 0.5
SPLIT = {"train": 281, "validation": 94, "threshold": 100, "test": 125}
LAGS = 6  # steps
AVERAGED_STEPS = 25  # older frames weigh under 0.4% in all


@dataclass(frozen=True)
class Size:
    runs: int
    random_runs: int  # half test, and half teach the supervised model of motion
    steps: int
    trials: int
    training_images: int
    test_moments: int  # of each class
    training_clips: int  # for the default detector, of CLIP_STEPS each
    watched_moments: int  # the test moments of each class that the default detector is run on
    tries: int  # of the search for a VAE
    mutation: float | None = None  # in place of the world's


FULL = Size(600, 20, 3000, 4, 3000, 100, 60, 30, 8)
QUICK = Size(24, 2, 1500, 1, 100, 6, 4, 3, 2, mutation=0.3)  # or so few runs would have no F
CLIP_STEPS = 5 * FPS


class Runs:
    """Only the counts are kept. A run's scenes are simulated again when they are needed."""

    def __init__(self, size: Size, folder: Path) -> None:
        self.size = size
        changes = {"mutation": size.mutation} if size.mutation else {}
        self._parameters = load_parameters().model_copy(update=changes)
        self.census = remembered_arrays(folder / "census.safetensors", self._count)["census"]
        self.states = np.stack([states(counts) for counts in self.census])

    def _count(self) -> dict[str, Array]:
        shape = self.size.runs + self.size.random_runs, self.size.steps
        census = np.zeros((*shape, len(CENSUS)), np.float32)
        for run in range(len(census)):
            _, counts = self._world(run).advance(self.size.steps)
            census[run, : len(counts)] = counts
        return {"census": census}

    def _world(self, run: int) -> World:
        return World(self._parameters, run, RANDOM_SHARE if run >= self.size.runs else 0)

    def moments(self, runs: Sequence[int] | Array, state: str, lasting: int = 1) -> Array:
        """Rows of run and step from which the state holds for `lasting` steps."""
        holds = np.lib.stride_tricks.sliding_window_view(self.states[runs] == state, lasting, 1)
        which, steps = np.nonzero(holds.all(axis=2))
        return np.column_stack([np.asarray(runs)[which], steps])

    def _replayed(
        self, moments: Array, after: int, rabbits_only: bool
    ) -> Iterator[tuple[Array, Array, Array]]:
        """For each run in `moments`: its rows and their steps in order of time, and its scenes."""
        for run in np.unique(moments[:, 0]):
            rows = np.flatnonzero(moments[:, 0] == run)
            rows = rows[np.argsort(moments[rows, 1])]
            scenes, _ = self._world(int(run)).advance(int(moments[rows[-1], 1]) + after + 1)
            if rabbits_only:
                scenes[..., 0], scenes[..., 2] = 255, 0
            yield rows, moments[rows, 1], scenes

    def scenes(
        self, moments: Array, before: int, after: int, rabbits_only: bool
    ) -> Iterator[tuple[int, Array]]:
        """For each row of `moments`, its index and the scenes around it."""
        for rows, steps, scenes in self._replayed(moments, after, rabbits_only):
            for row, step in zip(rows, steps, strict=True):
                yield row, scenes[step - before : step + after + 1]

    def stretches(
        self, moments: Array, around: int, rabbits_only: bool
    ) -> Iterator[tuple[Array, Array, Array]]:
        """Moments that lie close together: their rows, their places in the scenes, the scenes."""
        for rows, steps, scenes in self._replayed(moments, around, rabbits_only):
            gaps = np.flatnonzero(np.diff(steps) > 2 * around) + 1
            for own, times in zip(np.split(rows, gaps), np.split(steps, gaps), strict=True):
                first = times[0] - around
                yield own, times - first, scenes[first : times[-1] + around + 1]

    def seen(self, moments: Array, rabbits_only: bool) -> tuple[Array, Array]:
        """Exponentially averaged frames, as the VAE detector makes them; and `_motion`."""
        images = np.zeros((len(moments), 64, 64, 3), np.uint8)
        motions = np.zeros((len(moments), LAGS), np.float32)
        for index, scenes in self.scenes(moments, AVERAGED_STEPS, 0, rabbits_only):
            averager = Averager(DECAY)
            for step, scene in enumerate(scenes):
                averager.push(step / FPS, draw(scene))
            images[index], motions[index] = averager.image(), _motion(scenes)
        return images, motions


def _motion(scenes: Array) -> Array:
    """The share of rabbits that stand where one stood a step ago, two steps ago, and so on."""
    rabbits = scenes[..., 1] > scenes[..., 2]  # a wolf hides the rabbit under it
    return np.array([rabbits[:-lag][rabbits[lag:]].mean() for lag in range(1, LAGS + 1)])


def draw_sets(runs: Runs, trial: int) -> dict[str, Array]:
    """Moments by set: "train L", "test F", and so on. A moment is a run and a step."""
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
    random_runs = np.split(np.arange(size.random_runs) + size.runs, 2)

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
    for part, own in zip(("test", "train"), random_runs, strict=True):
        sets[f"{part} R"] = some(runs.moments(own, "random"), size.test_moments)
    sets["clips L"] = some(runs.moments(parts["train"], "leaders", CLIP_STEPS), size.training_clips)
    sets["clips F"] = some(runs.moments(parts["train"], "followers", CLIP_STEPS), 1)
    return {name: np.ascontiguousarray(own) for name, own in sets.items()}
