"""Runs playlens on one engine's footage."""

import os
import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import av

import playlens
from benchmarks.common import remembered
from benchmarks.engines.tally import Finding, Tally, pooled, tally_clip
from benchmarks.engines.truth import read_events

WEIGHTS_VARIABLE = "PLAYLENS_NETWORK"


class Setting(NamedTuple):
    minutes: float
    sensitivity: float = 1.0


@dataclass(frozen=True)
class Score:
    """CPU times are seconds a minute of footage, and small where the cache had the features."""

    engine: str
    setting: Setting
    test: Tally
    new_level: Tally
    promised_alarms: float
    learning_cpu: float
    analysis_cpu: float


def seconds_of(video: Path) -> float:
    with av.open(video) as container:
        return container.duration / av.time_base


def first_minutes(videos: Sequence[Path], minutes: float) -> list[Path]:
    """The fewest of the first videos that last that long; none if all together don't."""
    seconds = 0.0
    for n, video in enumerate(videos):
        seconds += seconds_of(video)
        if seconds >= 60 * minutes - 0.5:
            return list(videos[: n + 1])
    return []


def score_engine(
    footage: Path, work: Path, settings: Sequence[Setting], weights: Path | None
) -> list[Score]:
    """Leaves out the settings for which there is too little good footage.

    It sets variables that playlens may read only once, so it wants a process of its own.
    """
    if weights:
        os.environ[WEIGHTS_VARIABLE] = str(weights.absolute())
        work = work.with_name(f"{work.name}-{_digest([weights])}")
    os.environ["PLAYLENS_CACHE"] = str(work / "cache")  # so that the first run's time is honest
    normal = sorted(footage.glob("normal/*.mp4"))
    return [
        _score(footage, good, work / f"{setting.minutes:g}-minutes", setting)
        for setting in settings
        if (good := first_minutes(normal, setting.minutes))
    ]


def _digest(paths: Sequence[Path]) -> str:
    """Changes with the files, so that what was remembered of others is not used."""
    files = [f for path in paths for f in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    marks = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return f"{zlib.crc32(repr(marks).encode()):08x}"


def _score(footage: Path, good: Sequence[Path], work: Path, setting: Setting) -> Score:
    work = work.with_name(f"{work.name}-{_digest(good)}")
    model = work / "game.normal"
    learned = remembered(work / "learned.json", partial(_learn, good, model))
    tallies, cpu = {}, {}
    for folder in ("test", "new_level"):
        videos = sorted(footage.glob(f"{folder}/*.mp4"))
        output = work / f"{folder}-at-{setting.sensitivity:g}"
        analysed = remembered(
            output / f"{_digest(videos)}.json",
            partial(_analyze, videos, output, model, setting.sensitivity),
        )
        cpu[folder] = analysed["cpu"]
        tallies[folder] = pooled(
            tally_clip(
                read_events(video.with_suffix(".csv")),
                [Finding(*map(anomaly.get, Finding._fields)) for anomaly in result["anomalies"]],
                result["duration"],
                new_level=folder == "new_level",
            )
            for video, result in zip(videos, analysed["results"], strict=True)
        )
    return Score(
        footage.name,
        setting,
        tallies["test"],
        tallies["new_level"],
        learned["promised"],
        learned["cpu"],
        cpu["test"],
    )


def _learn(good: Sequence[Path], model: Path) -> dict[str, float]:
    began = time.process_time()
    learning = playlens.learn(good, model)
    if learning.failures:
        raise RuntimeError("\n".join(learning.failures))
    cpu = (time.process_time() - began) / (learning.seconds / 60)
    return {"promised": learning.false_alarms_per_hour, "cpu": cpu}


def _analyze(
    videos: Sequence[Path], output: Path, model: Path, sensitivity: float
) -> dict[str, Any]:
    if not videos:
        return {"results": [], "cpu": 0.0}
    began = time.process_time()
    results = []
    for video in videos:  # each alone; `benchmarks.nights` judges runs together
        done = playlens.analyze(video, output, no_modes=True, normal=model, sensitivity=sensitivity)
        if done.failures:
            raise RuntimeError("\n".join(done.failures))
        results.append(done.results[0].model_dump())
    cpu = time.process_time() - began
    return {"results": results, "cpu": cpu / (sum(r["duration"] for r in results) / 60)}
