"""The experiment of Soares and Bulitko: `python -m benchmarks.alife WORK`. A rerun resumes."""

import argparse
import itertools
import json
import subprocess
import time
from collections import defaultdict
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.alife import detectors
from benchmarks.alife.data import FULL, QUICK, Runs, draw_sets
from benchmarks.common import print_table, remembered, remembered_arrays
from playlens.alife.parameters import load_parameters
from playlens.alife.world import STATES, World
from playlens.base.types import Array

ROWS = ("vae-paper", "vae", "searched", "googlenet", "default", "colour", "motion")
VIEWS = ("whole", "rabbits")  # the second shows no wolves, and the grass always full
TRAININGS = ("", ", polluted")

Outcome = dict[str, detectors.Scores]  # by the name of a line of the table


class Trial:
    """One split of the runs, in one view."""

    def __init__(self, runs: Runs, number: int, view: str, work: Path) -> None:
        self._runs, self._number, self._rabbits_only = runs, number, view == "rabbits"
        self._sets = draw_sets(runs, number)
        self._files = {
            own: work / f"{own}-{view}-{number}.safetensors" for own in ("images", "motions")
        }

    @cached_property
    def _seen(self) -> list[dict[str, Array]]:
        wanted = {name: own for name, own in self._sets.items() if not name.startswith("clips")}
        made = cache(
            partial(self._runs.seen, np.concatenate([*wanted.values()]), self._rabbits_only)
        )
        edges = np.cumsum([len(own) for own in wanted.values()])[:-1]
        return [
            remembered_arrays(
                path, lambda n=n: dict(zip(wanted, np.split(made()[n], edges), strict=True))
            )
            for n, path in enumerate(self._files.values())
        ]

    def run(self, row: str, python: str | None) -> Outcome:
        seed, trainings = self._number, TRAININGS[: 1 if self._rabbits_only else 2]
        if row == "default":
            pollutions = list(map(bool, trainings))
            scores = detectors.default_detector(
                self._runs, self._sets, pollutions, seed, self._rabbits_only
            )
            return {row + training: own for training, own in zip(trainings, scores, strict=True)}
        images, motions = self._seen
        if row == "vae-paper":
            return {
                name + training: own
                for training in trainings
                for name, own in detectors.paper_vae(images, bool(training), seed).items()
            }
        if row == "googlenet":
            script = Path(__file__).with_name("googlenet.py")
            command = [str(python), script, self._files["images"], str(seed)]
            return {row: json.loads(subprocess.check_output(command))}
        if row == "colour":
            return {row: detectors.mean_colour(images)}
        if row == "motion":
            return {row: detectors.supervised_motion(motions)}
        return {
            row: detectors.working_vae(images, seed, self._runs.size.tries * (row == "searched"))
        }


def measures(normal: list[float], abnormal: list[float]) -> list[float]:
    """Accuracy, AUROC, precision, recall and rank power, on as many of each class.

    Rank power is 1 if the true ones come first among those that were flagged (Mehrotra et al.).
    """
    count = min(len(normal), len(abnormal))
    scores, truth = np.array(normal[:count] + abnormal[:count]), np.arange(2 * count) >= count
    said = scores > 0
    ranks = 1 + np.flatnonzero((truth & said)[np.argsort(-scores, kind="stable")])
    return [
        float((said == truth).mean()),
        roc_auc_score(truth, scores),
        len(ranks) / max(said.sum(), 1),
        len(ranks) / count,
        len(ranks) * (len(ranks) + 1) / max(2 * ranks.sum(), 1),
    ]


def steps_a_second() -> float:
    World(load_parameters(), 0).advance(1)
    began = time.process_time()
    steps = sum(len(World(load_parameters(), seed).advance(3000)[1]) for seed in range(10))
    return steps / (time.process_time() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--quick", action="store_true", help="a small size that only shows it runs")
    parser.add_argument("--googlenet-python", help="an interpreter with the googlenet extra")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument("--views", nargs="+", choices=VIEWS, default=VIEWS)
    parser.add_argument("--trials", nargs="+", type=int, help="to share the trials among processes")
    arguments = parser.parse_args()
    size = QUICK if arguments.quick else FULL
    work = arguments.work / ("quick" if arguments.quick else "full")
    runs = Runs(size, work)
    outcomes = []
    for number, view in itertools.product(arguments.trials or range(size.trials), arguments.views):
        trial, python = Trial(runs, number, view, work), arguments.googlenet_python
        for row in (row for row in arguments.rows if python or row != "googlenet"):
            path = work / f"{row}-{view}-{number}.json"
            outcomes.append((view, remembered(path, partial(trial.run, row, python))))
    followers = (runs.states[: size.runs] == "followers").any(axis=1).mean()
    alive = (runs.census[: size.runs, -1, :2] > 0).all(axis=1).mean()
    print(f"{steps_a_second():.0f} steps a CPU-second")
    print(f"F is reached in {followers:.0%} of runs; both species survive in {alive:.0%}\n")
    print_table(
        ("State", "Steps", "Rabbits", "Wolves", "Grass"),
        [
            (
                s,
                int((runs.states == s).sum()),
                *runs.census[runs.states == s][:, [0, 1, 5]].mean(axis=0, dtype=float),
            )
            for s in STATES
        ],
    )
    print_results(outcomes)


def print_results(outcomes: list[tuple[str, Outcome]]) -> None:
    figures = defaultdict(list)
    for wanted, state in itertools.product(VIEWS, "FR"):
        for outcome in (own for view, own in outcomes if view == wanted):
            for name, scores in outcome.items():
                own = measures(scores["test L"], scores[f"test {state}"])
                figures[wanted, f"(L, {state})", name].append(own)
    rows = []
    for names, trials in figures.items():
        (accuracy, *others), spread = np.mean(trials, axis=0), np.std(trials, axis=0)[0]
        accuracy = f"{100 * accuracy:.1f} ± {100 * spread:.1f}"
        rows.append((*names, accuracy, *(f"{figure:.2f}" for figure in others), len(trials)))
    measured = "Accuracy", "AUROC", "Precision", "Recall", "Rank power", "Trials"
    print_table(("View", "Test", "Detector", *measured), rows)


if __name__ == "__main__":
    main()
