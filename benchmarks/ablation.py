"""What each part of the default detector adds: `python -m benchmarks.ablation WORK GAME...`.

Each GAME is a folder with `normal/`, and with labelled recordings in `test/` and any `new_level/`.
They are read once, and each row then calibrates again without its part. A rerun resumes.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import playlens
from benchmarks.common import print_table, remembered_arrays, true_spans
from benchmarks.engines.tally import Finding, Tally, pooled, tally_clip
from benchmarks.engines.truth import Event
from playlens.base.arrays import Arrays, prefixed, under
from playlens.detectors.checks.detector import Checks, episodes_in
from playlens.detectors.normal.calibration import calibrate
from playlens.detectors.normal.detector import Normal, detect
from playlens.detectors.normal.grid import TICK
from playlens.detectors.normal.model import NormalModel, load_normal
from playlens.detectors.normal.settings import NormalSettings
from playlens.detectors.normal.signals import catalogue, flow, learned
from playlens.pipeline.analyser import Analyser, Plan

USUAL = NormalSettings()
FAMILIES = {
    **{group.__name__: list(group.signals) for group in catalogue.GROUPS},
    **{f"map: {name}": [name] for name in catalogue.MAPS},
    **{f"patches: {name}": [name] for name in catalogue.PATCHES},
    "all flow maps": list(flow.FLOW_MAPS),
    "HUD": list(learned.HUD),
    "fault network": list(learned.FAULTS),
    "change network": list(learned.CHANGES),
    "joint": ["blend"],
    "memory": ["colour", "texture", "place"],
    "both networks": [*learned.FAULTS, *learned.CHANGES],
    "both networks, and memory": [*learned.FAULTS, *learned.CHANGES, "colour", "texture", "place"],
}
RULES = {
    "hysteresis": {"release_height": 1},
    "merging": {"merge_ticks": 0},
    "cutting tails": {"longest_tail_ticks": 10**6},
    "cutting leads": {"longest_lead_ticks": 10**6},
    "switches yield": {"blip_ticks": 10**6},
    "leniency in new levels": {"trained_gain": 1, "one_class_gain": 1},
    "leniency on menus": {"screen_gain": 1},
    "capping outliers": {"outlier_cap": 1e6},
    "least scale": {"scales_a_margin": 1e6},
    "rare peaks": {n: getattr(USUAL, n)._replace(rare_peak=0) for n in ("trained", "one_class")},
    "room": {n: getattr(USUAL, n)._replace(room=(1, 1, 1)) for n in ("trained", "one_class")},
}


def read(video: Path, model: Path) -> Arrays:
    analyser = Analyser(Plan.of(normal=model, no_modes=True))
    arrays = analyser.run(video, analyser.settings(video)).arrays
    signals = {name: arrays[Normal.name][name] for name in ("start", "values", "boxes", "matches")}
    both = prefixed("signals", signals) | prefixed("checks", arrays[Checks.name])
    return {name: np.ascontiguousarray(own) for name, own in both.items()}


def scorer(game: Path, work: Path) -> Callable[[list[str], NormalSettings], Tally]:
    if not (path := work / "game.normal").exists():
        playlens.learn(game / "normal", path)
    clips = {
        video: remembered_arrays(
            work / f"{video.parent.name}-{video.stem}.safetensors", partial(read, video, path)
        )
        for video in sorted([*game.glob("test/*.mp4"), *game.glob("new_level/*.mp4")])
        if video.with_suffix(".csv").exists()
    }
    whole = load_normal(path)
    return lambda without, settings: pooled(
        tallies(_without(whole, without, settings), clips, settings)
    )


def _without(model: NormalModel, names: list[str], settings: NormalSettings) -> NormalModel:
    signals, held_out = catalogue.SIGNALS, model.archive["held_out"].copy()
    gone = np.array([bool(set(own.split("/")) & set(names)) for own in signals])
    held_out[:, gone] = np.nan
    kept = [
        s._replace(joint_noise=0) if g and s.joint_noise else s
        for s, g in zip(signals.values(), gone, strict=True)
    ]
    thresholds = calibrate(held_out, kept, settings, settings.false_alarms_per_hour)
    thresholds.limits[gone] = np.inf
    return replace(model, thresholds=thresholds)


def tallies(
    model: NormalModel, clips: dict[Path, Arrays], settings: NormalSettings
) -> Iterator[Tally]:
    for video, arrays in clips.items():
        signals, episodes = under("signals", arrays), episodes_in(under("checks", arrays))
        found, _ = detect(model, signals, episodes, 1, settings)
        yield tally_clip(
            [Event(*span) for span in true_spans(video)],
            [Finding(own.start, own.end, own.kind) for own in found],
            len(signals["values"]) * TICK,
            video.parent.name == "new_level",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("games", type=Path, nargs="+")
    arguments = parser.parse_args()
    scorers = [scorer(game, arguments.work / game.name) for game in arguments.games]
    rows = {"nothing": ([], USUAL)} | {name: (own, USUAL) for name, own in FAMILIES.items()}
    rows |= {name: ([], replace(USUAL, **own)) for name, own in RULES.items()}
    table = []
    for name, ablation in rows.items():
        each = [score(*ablation) for score in scorers]
        cells = [
            f"{len(t.hits)}/{len(t.verdicts)}, {t.false_alarms}" for t in [pooled(each), *each]
        ]
        table.append((name, *cells))
    print_table(("Without", "Found, false alarms", *(own.name for own in arguments.games)), table)


if __name__ == "__main__":
    main()
