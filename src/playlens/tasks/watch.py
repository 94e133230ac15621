"""`watch`: modes and anomalies of a game while it runs."""

import contextlib
import threading
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import numpy as np

from playlens.base.errors import PlaylensError, collecting
from playlens.base.files import unused
from playlens.base.threads import single_threaded
from playlens.base.types import SMALL_PIXELS, PathLike
from playlens.footage.live import LiveSource
from playlens.footage.options import ReadOptions
from playlens.modes.methods import DEFAULT_METHOD
from playlens.perception.loading import Models
from playlens.pipeline.analyser import Analyser, Plan
from playlens.pipeline.live import LivePipeline, Update
from playlens.results.stored import INDEX_FILE, REPORT_FILE
from playlens.results.summary import Entry
from playlens.tasks.analyze import Analyzed
from playlens.tasks.overview import begin_run, finish_run, owning
from playlens.tasks.result_files import write_analysis


def watch(
    source: PathLike,
    output: PathLike = "playlens-out",
    *,
    on_update: Callable[[Update], None] = print,
    stop: threading.Event | None = None,
    modes: PathLike | None = None,
    no_modes: bool = False,
    normal: PathLike | None = None,
    checks: bool = False,
    method: str = DEFAULT_METHOD,
    sensitivity: float = 1.0,
    reading: ReadOptions | None = None,
    models: Models | None = None,
) -> Analyzed:
    """Watch until the source ends, `stop` is set or Ctrl-C is pressed, then write a report.

    Args:
        source: "screen" or "screen:2" (the `screen` extra); a device as "/dev/video0",
            "dshow:video=NAME" or "avfoundation:0"; a stream's URL; or a file, at its own pace.
        on_update: Called with each change of modes and each new anomaly.
        reading: Its `fps` is the rate at which the screen is captured; `end` stops the watch.
    """
    output, name = Path(output), str(source)
    with owning(output):  # and not while it watches, which may be all night
        begin_run(output, [name])
    plan = Plan.of(
        modes=modes, no_modes=no_modes, normal=normal, checks=checks, method=method,
        sensitivity=sensitivity, reading=reading, models=models,
    )  # fmt: skip
    analyser = Analyser(plan, "background", preview=True)
    if (
        mode_model := analyser.modes and analyser.modes.model
    ):  # load the models before the clock starts
        mode_model.margins(mode_model.encode([np.zeros((64, 64, 3), np.uint8)]))
    feed = LiveSource(name, analyser.options, mode_model.pixels if mode_model else SMALL_PIXELS)
    live = LivePipeline(analyser, feed)
    with collecting(feed.problems), contextlib.suppress(KeyboardInterrupt), single_threaded():
        for frame in feed.frames(stop or threading.Event()):
            for update in live.push(frame):
                on_update(update)
    if not live.pipeline.coverage().frames:
        raise PlaylensError(next(iter(feed.problems), f"{name}: stopped before its first frame"))
    analysis = live.finish(name, feed.problems)
    result = analysis.result
    if feed.dropped:
        result.warnings.append(f"{feed.dropped} frames were dropped to keep up")
    with owning(output):
        folder = output / f"watch-{datetime.now():%Y%m%d-%H%M%S}"
        folder = unused(folder, "again") if folder.exists() else folder
        write_analysis(analysis, folder, None)
        summary = finish_run(output, [name], [Entry.done(folder.name, result)])
    reports, index = [folder / REPORT_FILE], output / INDEX_FILE
    return Analyzed([result], reports, [], index, summary.groups, passed=summary.passed)
