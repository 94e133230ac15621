"""Runs playlens on an engine's nights, and counts what it finds with places and without."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import safetensors.numpy

import playlens
from benchmarks.engines.tally import Finding, pooled, tally_clip
from benchmarks.engines.truth import CHANGED, read_events
from benchmarks.nights import plan
from benchmarks.nights.plan import FLOCK, GODOT, TRUTH_RATE, Night
from playlens.base.types import Region
from playlens.detectors.normal.night import Run
from playlens.faults.spots import is_mended, is_within
from playlens.results.patches import Spot
from playlens.results.stored import VIEWS_FILE

LEAST_SHARE, LEAST_SECONDS = 0.02, 2  # that a fault covers in each run, for its build to count
ON_IT = 0.1  # the share of a region that must have changed
NOTE = "unfamiliar"


@dataclass
class Counts:
    """Of one way to judge. `found` and `missed` are the builds' kinds of fault."""

    found: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)
    false_alarms: int = 0
    switching: tuple[int, int] = 0, 0


@dataclass
class Score:
    """`groups` has, for each build that was found, the groups on its fault and those beside it."""

    together: Counts = field(default_factory=Counts)
    alone: Counts = field(default_factory=Counts)
    groups: list[tuple[int, int]] = field(default_factory=list)
    clean_hours: float = 0
    compared: list[float] = field(default_factory=list)
    fixed: list[bool] = field(default_factory=list)  # of a fault and each clean night of its level
    hidden: list[bool] = field(default_factory=list)  # of two faults: the one passes as the other


def _changed(video: Path) -> np.ndarray:
    return np.load(video.with_suffix(".npz"))["difference"] >= CHANGED


def counts(night: Night, work: Path) -> bool:
    shares = (_changed(own).mean(axis=(1, 2)) for own in night.videos(work))
    enough = ((own >= LEAST_SHARE).sum() >= LEAST_SECONDS * TRUTH_RATE for own in shares)
    return night.engine == FLOCK or all(enough)


def is_on_fault(finding: playlens.Anomaly, video: Path) -> bool:
    if not video.with_suffix(".npz").exists():  # NPCs are all over the picture
        return finding.kind == "npc"
    if finding.kind == NOTE or not finding.region:
        return False
    first = int(finding.peak * TRUTH_RATE)
    around = _changed(video)[first : first + 2]
    cells = Region(*finding.region).pixels(*around.shape[:0:-1])
    return any(own[cells].mean() >= ON_IT for own in around)


def _analysed(videos: Sequence[Path], output: Path, model: Path) -> tuple[playlens.Analyzed, list]:
    """Also what each recording's own signals found, before the night was judged."""
    done = playlens.analyze(videos, output, no_modes=True, normal=model)
    if done.failures:
        raise RuntimeError("\n".join(done.failures))
    kept = (safetensors.numpy.load_file(own.with_name(VIEWS_FILE)) for own in done.reports)
    return done, [Run.from_arrays(own).findings for own in kept]


def score(work: Path, engine: str, minutes: float | None, output: Path) -> Score:
    good = plan.good_videos(work, engine)[: round(2 * minutes) if minutes else None]
    output, total = output / f"{engine}-{len(good)}", Score()
    if not (model := output / "game.normal").exists():
        playlens.learn(good, model)
    spots: list[tuple[int, Spot]] = []
    for night in [*plan.broken_nights(engine), *plan.clean_nights(engine)]:
        if not (videos := night.videos(work))[-1].exists() or (
            night.kind and not counts(night, work)
        ):
            continue
        done, alone = _analysed(videos, output / night.name, model)
        for tally, found in (
            (total.together, [r.anomalies for r in done.results]),
            (total.alone, alone),
        ):
            if night.kind:
                hit = any(
                    is_on_fault(f, v) for v, own in zip(videos, found, strict=True) for f in own
                )
                (tally.found if hit else tally.missed).append(night.kind)
            else:
                tally.false_alarms += sum(map(len, found))
        on = {
            (own.source, f.id) for own in done.results for f in own.anomalies
            if night.kind and is_on_fault(f, Path(own.source))
        }  # fmt: skip
        if on:
            hits = sum(any((f.source, f.id) in on for f in own.findings) for own in done.groups)
            total.groups.append((hits, len(done.groups) - hits))
        level = night.number % (1 if engine == GODOT else plan.LEVELS)
        if own := [group.sightings[0].spot for group in done.groups if group.sightings[0].spot]:
            others = [spot for where, spot in spots if where == level and night.kind]
            total.hidden += [is_within(own[0], spot) for spot in others]
            spots += [(level, own[0])] * bool(on)
        if not night.kind:
            total.fixed += [is_mended(s, done.places.right, own) for at, s in spots if at == level]
            total.clean_hours += sum(own.seconds for own in done.results) / 3600
            total.compared.append(done.places.compared)
    if videos := [own for own in plan.switching_videos(work, engine) if own.exists()]:
        # Each among clean runs of its level, which would contradict it.
        company = [
            v for night in plan.clean_nights(engine)[: plan.LEVELS] for v in night.videos(work)
        ]
        done, alone = _analysed(videos + company, output / "switching", model)
        for tally, found in (
            (total.together, [r.anomalies for r in done.results]),
            (total.alone, alone),
        ):
            clips = pooled(
                tally_clip(
                    read_events(video.with_suffix(".csv")),
                    [Finding(*(getattr(f, name) for name in Finding._fields)) for f in own],
                    result.duration,
                    new_level=False,
                )
                for video, own, result in zip(videos, found, done.results, strict=False)
            )
            tally.switching = len(clips.hits), len(clips.verdicts)
    return total
