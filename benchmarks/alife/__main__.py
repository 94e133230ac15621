"""The experiment of Soares and Bulitko: `python -m benchmarks.alife WORK`. A rerun resumes."""

import argparse
import json
import os
import subprocess
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.alife import detectors
from benchmarks.alife.data import FULL, QUICK, Runs, draw_sets
from benchmarks.common import print_table, remembered, remembered_arrays
from playlens.alife.parameters import load_parameters
from playlens.alife.world import STATES, World
from playlens.base.types import Array

ROWS = ("vae", "googlenet", "default", "colour")
VIEWS = ("whole", "rabbits")  # the second shows no wolves, and the grass always full
TESTS = {
    "(L, F)": ("whole", "test L", "test F"),
    "(L, R)": ("whole", "test L", "test R"),
    "matched (L, F)": ("whole", "matched-F L", "matched F"),
    "matched (L, R)": ("whole", "matched-R L", "matched R"),
    "rabbits only (L, F)": ("rabbits", "test L", "test F"),
    "rabbits only (L, R)": ("rabbits", "test L", "test R"),
}

Outcome = dict[str, Any]  # of one row and view: scores when clean and when polluted, and CPU time


def run_trial(
    runs: Runs, trial: int, work: Path, rows: list[str], python: str | None
) -> list[Outcome]:
    drawn = remembered_arrays(work / f"sets-{trial}.safetensors", partial(draw_sets, runs, trial))

    def run(row: str, view: str) -> Outcome:
        began, rabbits_only = _cpu_seconds(), view == "rabbits"
        sets = {n: own for n, own in drawn.items() if not (rabbits_only and "matched" in n)}
        pollutions = [False] if rabbits_only or row == "googlenet" else [False, True]
        if row == "default":
            scores = detectors.default_detector(runs, sets, pollutions, trial, rabbits_only)
        else:
            path = work / f"images-{view}-{trial}.safetensors"
            images = remembered_arrays(path, partial(_images, runs, sets, rabbits_only))
            if row == "googlenet":
                command = [str(python), Path(__file__).with_name("googlenet.py"), path, str(trial)]
                scores = [json.loads(subprocess.check_output(command))]
            else:
                detector = detectors.paper_vae if row == "vae" else detectors.mean_colour
                scores = [detector(images, polluted, trial) for polluted in pollutions]
        return {"row": row, "view": view, "scores": scores, "seconds": _cpu_seconds() - began}

    return [
        remembered(work / f"{row}-{view}-{trial}.json", partial(run, row, view))
        for row in rows
        for view in VIEWS
        if row != "googlenet" or (python and view == "whole")
    ]


def _images(runs: Runs, sets: dict[str, Array], rabbits_only: bool) -> dict[str, Array]:
    wanted = {name: own for name, own in sets.items() if not name.startswith("clips")}
    made = runs.images(np.concatenate(list(wanted.values())), rabbits_only)
    parts = np.split(made, np.cumsum([len(own) for own in wanted.values()]))
    return dict(zip(wanted, parts, strict=False))


def _cpu_seconds() -> float:
    return sum(os.times()[:4])


def measures(normal: list[float], abnormal: list[float]) -> list[float]:
    count = min(len(normal), len(abnormal))
    scores, truth = np.array(normal[:count] + abnormal[:count]), np.arange(2 * count) >= count
    said, hits = scores > 0, int((scores[count:] > 0).sum())
    return [
        float((said == truth).mean()),
        roc_auc_score(truth, scores),
        hits / max(said.sum(), 1),
        hits / count,
        count,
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
    parser.add_argument("--trials", nargs="+", type=int, help="to share the trials among processes")
    arguments = parser.parse_args()
    size = QUICK if arguments.quick else FULL
    work = arguments.work / ("quick" if arguments.quick else "full")
    runs = Runs(size, work)
    outcomes = [
        outcome
        for trial in arguments.trials or range(size.trials)
        for outcome in run_trial(runs, trial, work, arguments.rows, arguments.googlenet_python)
    ]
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


def print_results(outcomes: list[Outcome]) -> None:
    figures = defaultdict(list)
    for test, (view, normal, abnormal) in TESTS.items():
        for outcome in outcomes:
            for training, scores in zip(("clean", "polluted"), outcome["scores"], strict=False):
                if outcome["view"] == view and abnormal in scores:
                    own = measures(scores[normal], scores[abnormal])
                    figures[test, outcome["row"], training].append(own)
    rows = []
    for names, trials in figures.items():
        (accuracy, *others, pairs), spread = np.mean(trials, axis=0), np.std(trials, axis=0)[0]
        accuracy = f"{100 * accuracy:.1f} ± {100 * spread:.1f}"
        rows.append((*names, accuracy, *(f"{figure:.2f}" for figure in others), round(pairs)))
    header = "Test", "Detector", "Training", "Accuracy", "AUROC", "Precision", "Recall", "Pairs"
    print_table(header, rows)
    print(f"The detectors took {sum(o['seconds'] for o in outcomes) / 60:.0f} CPU-minutes")


if __name__ == "__main__":
    main()
