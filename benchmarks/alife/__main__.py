"""The experiment of Soares and Bulitko: `python -m benchmarks.alife WORK`. A rerun resumes."""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.alife import detectors
from benchmarks.alife.data import FULL, QUICK, Runs, draw_sets
from benchmarks.alife.detectors import Scores
from benchmarks.common import print_table, remembered
from playlens.alife.parameters import load_parameters
from playlens.alife.world import STATES, World
from playlens.base.types import Array

TESTS = {
    "(L, F)": ("test L", "test F"),
    "(L, R)": ("test L", "test R"),
    "matched (L, F)": ("matched-F L", "matched F"),
    "matched (L, R)": ("matched-R L", "matched R"),
}
ROWS = ("vae", "googlenet", "default", "colour")


def run_trial(
    runs: Runs, trial: int, work: Path, rows: list[str], python: str | None
) -> dict[str, Scores]:
    drawn = remembered(
        work / f"sets-{trial}.json",
        lambda: {name: own.tolist() for name, own in draw_sets(runs, trial).items()},
    )
    sets = {name: np.array(own, int).reshape(-1, 2) for name, own in drawn.items()}
    images_file = work / f"images-{trial}.npz"

    @cache
    def images() -> dict[str, Array]:
        if not images_file.exists():
            wanted = {name: own for name, own in sets.items() if not name.startswith("clips")}
            made = runs.images(np.concatenate(list(wanted.values())))
            parts = np.split(made, np.cumsum([len(own) for own in wanted.values()]))
            np.savez(work / f"partial-{trial}.npz", **dict(zip(wanted, parts, strict=False)))
            (work / f"partial-{trial}.npz").replace(images_file)
        return dict(np.load(images_file))

    def googlenet() -> Scores:
        images()
        with tempfile.TemporaryDirectory() as scratch:
            script, output = Path(__file__).with_name("googlenet.py"), Path(scratch, "scores")
            subprocess.run([str(python), script, images_file, output, str(trial)], check=True)
            return dict(json.loads(output.read_text()))

    jobs: dict[str, Callable[[], Scores]] = {"googlenet": googlenet} if python else {}
    for suffix, polluted in (("", False), (", polluted", True)):
        jobs[f"vae{suffix}"] = lambda p=polluted: detectors.paper_vae(images(), p, trial)
        jobs[f"default{suffix}"] = partial(detectors.default_detector, runs, sets, polluted, trial)
        jobs[f"colour{suffix}"] = lambda p=polluted: detectors.mean_colour(images(), p, trial)
    return {
        name: remembered(work / f"{name}-{trial}.json", job)
        for name, job in sorted(jobs.items())
        if name.partition(",")[0] in rows
    }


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
    trials = [
        run_trial(runs, trial, work, arguments.rows, arguments.googlenet_python)
        for trial in arguments.trials or range(size.trials)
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
    rows = []
    for test, (normal, abnormal) in TESTS.items():
        for name in trials[0]:
            own = [
                measures(t[name][normal], t[name][abnormal]) for t in trials if abnormal in t[name]
            ]
            if own:
                (accuracy, auroc, precision, recall, pairs), spread = (
                    np.mean(own, axis=0),
                    np.std(own, axis=0),
                )
                rows.append(
                    (
                        test,
                        name,
                        f"{100 * accuracy:.1f} ± {100 * spread[0]:.1f}",
                        auroc,
                        precision,
                        recall,
                        round(pairs),
                    )
                )
    print_table(("Test", "Detector", "Accuracy", "AUROC", "Precision", "Recall", "Pairs"), rows)


if __name__ == "__main__":
    main()
