"""What each part of the default detector adds: `python -m benchmarks.ablation WORK GAME...`.

Each GAME is a folder with `normal/`, and with labelled recordings in `test/` and any `new_level/`,
or with the nights that `benchmarks.nights` records.
They are read once, and each row then calibrates again without its part. A rerun resumes.
"""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest.mock import Mock, patch

import numpy as np

import playlens
from benchmarks.common import print_table, remembered_arrays, true_spans
from benchmarks.engines.tally import Finding, pooled, tally_clip
from benchmarks.engines.truth import Event
from benchmarks.nights import plan
from benchmarks.nights.scoring import counts, is_on_fault
from playlens.base.arrays import Arrays, prefixed, under
from playlens.detectors.checks.detector import Checks, episodes_in
from playlens.detectors.normal.calibration import calibrate
from playlens.detectors.normal.detector import Normal, detect
from playlens.detectors.normal.grid import TICK
from playlens.detectors.normal.model import NormalModel, load_normal
from playlens.detectors.normal.night import Night, Run
from playlens.detectors.normal.settings import NormalSettings
from playlens.detectors.normal.signals import catalogue, flow, learned
from playlens.detectors.protocol import Finding as Found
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
# What stands in for each of a night's own rules.
NIGHT_RULES = {
    "contrast by place": ("_differences", []),
    "a night's light": ("_light", Mock(return_value=None)),
    "a night's crowd": ("_crowd", Mock(return_value=None)),
    "contradiction": ("_is_contradicted", Mock(return_value=False)),
}


class Ablation(NamedTuple):
    signals: Sequence[str] = ()
    settings: NormalSettings = USUAL
    night_rule: str | None = None


def read(video: Path, model: Path) -> Arrays:
    analyser = Analyser(Plan.of(normal=model, no_modes=True))
    analysis = analyser.run(video, analyser.settings(video))
    arrays = analysis.arrays
    signals = {name: arrays[Normal.name][name] for name in ("start", "values", "boxes", "matches")}
    kept = prefixed("signals", signals) | prefixed("checks", arrays[Checks.name])
    kept |= prefixed("run", analysis.verdict.kept or {})
    return {name: np.ascontiguousarray(own) for name, own in kept.items()}


class Game:
    def __init__(self, folder: Path, work: Path) -> None:
        if not (path := work / "game.normal").exists():
            playlens.learn(folder / "normal", path)
        self._model = load_normal(path)

        def arrays(video: Path) -> Arrays:
            kept = work / f"{video.parent.name}-{video.stem}.safetensors"
            return remembered_arrays(kept, partial(read, video, path))

        videos = sorted([*folder.glob("test/*.mp4"), *folder.glob("new_level/*.mp4")])
        self._clips = {own: arrays(own) for own in videos if own.with_suffix(".csv").exists()}
        self._nights = []
        for night in [*plan.broken_nights(folder.name), *plan.clean_nights(folder.name)]:
            videos = night.videos(folder.parent)
            if videos[-1].exists() and (not night.kind or counts(night, folder.parent)):
                clips = {video: arrays(video) for video in videos}
                runs = [Run.from_arrays(under("run", own)) for own in clips.values()]
                judge = Night(runs, self._model.places, 1, USUAL)
                self._nights.append((night.kind, clips, runs, judge))

    def score(self, ablation: Ablation) -> list[int]:
        """Faults that switch: found, all and false alarms. Then the same of lasting faults."""
        model = _without(self._model, ablation.signals, ablation.settings)
        tally = pooled(
            tally_clip(
                [Event(*span) for span in true_spans(video)],
                [Finding(f.start, f.end, f.kind) for f in _found(model, own, ablation.settings)],
                len(own["signals.values"]) * TICK,
                video.parent.name == "new_level",
            )
            for video, own in self._clips.items()
        )
        lasting = sum(self._judged(model, ablation), np.zeros(3, int))
        return [len(tally.hits), len(tally.verdicts), tally.false_alarms, *lasting]

    def _judged(self, model: NormalModel, ablation: Ablation) -> Iterator[tuple[int, int, int]]:
        for kind, clips, runs, judge in self._nights:
            for run, arrays in zip(runs, clips.values(), strict=True):
                run.findings[:] = _found(model, arrays, ablation.settings)  # the judge holds these
            with ExitStack() as stack:
                if ablation.night_rule:
                    stack.enter_context(patch.object(judge, *NIGHT_RULES[ablation.night_rule]))
                found = [
                    (finding, video)
                    for video, run, own in zip(clips, runs, judge.judged(), strict=True)
                    for finding in own.revision.applied(run.findings)
                ]
            yield (any(is_on_fault(*own) for own in found), 1, 0) if kind else (0, 0, len(found))


def _found(model: NormalModel, arrays: Arrays, settings: NormalSettings) -> list[Found]:
    episodes = episodes_in(under("checks", arrays))
    return detect(model, under("signals", arrays), episodes, 1, settings)[0]


def _without(model: NormalModel, names: Sequence[str], settings: NormalSettings) -> NormalModel:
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("games", type=Path, nargs="+")
    arguments = parser.parse_args()
    games = [Game(folder, arguments.work / folder.name) for folder in arguments.games]
    rows = {"nothing": Ablation()} | {name: Ablation(own) for name, own in FAMILIES.items()}
    rows |= {name: Ablation(settings=replace(USUAL, **own)) for name, own in RULES.items()}
    rows |= {name: Ablation(night_rule=name) for name in NIGHT_RULES}
    table = []
    for name, ablation in rows.items():
        each = [game.score(ablation) for game in games]
        cells = ["{}/{}, {}; {}/{}, {}".format(*own) for own in [np.sum(each, axis=0), *each]]
        table.append((name, *cells))
    total = "Switching found, false alarms; lasting"
    print_table(("Without", total, *(own.name for own in arguments.games)), table)


if __name__ == "__main__":
    main()
