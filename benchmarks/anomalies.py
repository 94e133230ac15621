"""Anomaly detection: `python -m benchmarks.anomalies WORK [--footage DIR] [--data DIR]`.

--footage is what `benchmarks.recorder` wrote. --data is the evaluation data, on which other
detectors are run too. A rerun resumes.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.covariance import EmpiricalCovariance

import playlens
from benchmarks import peers
from benchmarks.common import print_table, remembered, true_spans
from playlens.base.types import Array, runs
from playlens.detectors import measures

Outcome = dict[str, Any]  # "events", "false_alarms", "seconds" and "cpu"

GAMES = ("doom", "flock", "herd")
DATA_SETS = ("doom-glitches", "npc-behaviour")


def with_playlens(
    normal: Sequence[Path], test: Path, model: Path, detector: str = "default"
) -> Outcome:
    model.parent.mkdir(parents=True, exist_ok=True)
    if not model.exists():
        playlens.learn(normal, model, detector=detector)
    began = time.process_time()
    scored = playlens.evaluate("anomalies", test, normal=model)
    return asdict(scored) | {"cpu": time.process_time() - began}


def with_peer(
    normal: Path,
    test: Path,
    features: Callable[[Path], Array],
    fit: Callable[[Array], Callable[[Array], Array]],
    rate: float,
) -> Outcome:
    """The threshold is the highest leave-one-recording-out score."""
    known = [features(video) for video in sorted(normal.glob("*.mp4"))]
    limit = max(
        fit(np.concatenate(known[:n] + known[n + 1 :]))(own).max() for n, own in enumerate(known)
    )
    score, began = fit(np.concatenate(known)), time.process_time()
    outcome: Outcome = {"events": [], "false_alarms": 0, "seconds": 0.0}
    for video in sorted(test.glob("*.mp4")):
        scores = score(features(video))
        alarms = [(first / rate, last / rate) for first, last in runs(scores > limit)]
        true = [span[:2] for span in true_spans(video)]
        outcome["events"] += [{"found": measures.is_found(event, alarms)} for event in true]
        outcome["false_alarms"] += sum(measures.false_alarms(alarm, true) for alarm in alarms)
        outcome["seconds"] += len(scores) / rate
    return outcome | {"cpu": time.process_time() - began}


def mean_colour(normal: Path, test: Path) -> Outcome:
    def colours(video: Path) -> Array:
        return np.concatenate([np.mean(b, axis=(1, 2)) for b in peers.sampled(video, 10, (64, 64))])

    return with_peer(
        normal, test, colours, lambda known: EmpiricalCovariance().fit(known).mahalanobis, 10
    )


def dino(normal: Path, test: Path) -> Outcome:
    patches = peers.dino_patches()

    def fit(known: Array) -> Callable[[Array], Array]:
        rows = known.reshape(-1, known.shape[-1])
        bank = rows[np.random.default_rng(0).choice(len(rows), peers.DINO_BANK)]
        return lambda frames: np.array([peers.dino_score(own, bank) for own in frames])

    return with_peer(
        normal, test, lambda video: np.array(list(patches(video))), fit, peers.DINO_RATE
    )


def found(events: Sequence[dict[str, Any]]) -> str:
    hits = sum(event["found"] for event in events)
    return f"{hits}/{len(events)}" + (f" ({hits / len(events):.0%})" if len(events) > 20 else "")


def on_footage(footage: Path, work: Path, games: Sequence[str], split: str) -> None:
    from benchmarks.recorder.kinds import GROUPS, SET_ASIDE

    rows, clean_events = [], []
    for training, folders in (("clean", ["normal"]), ("polluted", ["normal", "pollution"])):
        outcomes = {
            game: remembered(
                work / f"{game}-{training}-{split}.json",
                partial(
                    with_playlens,
                    [footage / game / f for f in folders],
                    footage / game / split,
                    work / f"{game}-{training}.normal",
                ),
            )
            for game in games
        }
        totals = {
            key: sum((o[key] for o in outcomes.values()), start)
            for key, start in (("events", []), ("false_alarms", 0), ("seconds", 0))
        }
        for game, outcome in (outcomes | {"all": totals}).items():
            tuned, aside = (
                [e for e in outcome["events"] if (e["kind"] in SET_ASIDE) == side]
                for side in (False, True)
            )
            alarms, minutes = outcome["false_alarms"], outcome["seconds"] / 60
            rows.append(
                (
                    training,
                    game,
                    found(tuned),
                    found(aside),
                    f"{alarms} in {minutes:.0f} min",
                    f"{alarms / minutes * 60:.1f}",
                )
            )
        clean_events = clean_events or totals["events"]
    print_table(
        ("Training", "Game", "Tuned kinds", "Set-aside kinds", "False alarms", "An hour"), rows
    )

    def by_kind(kinds: list[str], aside: bool) -> str:
        own = {
            kind: [e for e in clean_events if e["kind"] == kind]
            for kind in kinds
            if (kind in SET_ASIDE) == aside
        }
        return ", ".join(
            f"{kind.replace('_', ' ')} {found(events)}" for kind, events in own.items()
        )

    print_table(
        ("Group", "Tuned kinds", "Set-aside kinds"),
        [(g, by_kind(k, False), by_kind(k, True)) for g, k in GROUPS.items()],
    )
    lengths = [(0, 1), (1, 3), (3, 11)]
    print_table(
        ("Seconds", "Found"),
        [
            (f"{a} to {b}", found([e for e in clean_events if a <= e["end"] - e["start"] < b]))
            for a, b in lengths
        ],
    )


def on_data(data: Path, work: Path, detectors: Sequence[str]) -> None:
    rows = []
    for detector in detectors:
        outcomes = []
        for name in DATA_SETS:
            normal, test = data / name / "normal", data / name / "test"
            peer = {"dino": dino, "colour": mean_colour}.get(detector)
            ours = partial(
                with_playlens, [normal], test, work / f"{name}-{detector}.normal", detector
            )
            outcomes.append(
                remembered(
                    work / f"{name}-{detector}.json", partial(peer, normal, test) if peer else ours
                )
            )
        cost = 60 * sum(o["cpu"] for o in outcomes) / sum(o["seconds"] for o in outcomes)
        rows.append(
            (
                detector,
                *(f"{found(o['events'])}; {o['false_alarms']}" for o in outcomes),
                f"{cost:.0f}",
            )
        )
    print_table(("Detector", *DATA_SETS, "CPU-seconds a minute"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--footage", type=Path)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--games", nargs="+", choices=GAMES, default=GAMES)
    parser.add_argument("--split", choices=("tune", "test"), default="test")
    parser.add_argument(
        "--detectors", nargs="+", default=("default", "vae", "vae-paper", "dino", "colour")
    )
    arguments = parser.parse_args()
    if arguments.data:
        on_data(arguments.data, arguments.work, arguments.detectors)
    if arguments.footage:
        on_footage(arguments.footage, arguments.work, arguments.games, arguments.split)


if __name__ == "__main__":
    main()
