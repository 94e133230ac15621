"""Commands that turn recordings into reports, and those that work on the reports."""

import signal
import threading
import webbrowser
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import playlens
from playlens.base.times import clock
from playlens.cli import options as o
from playlens.cli.console import finish, say, say_json, say_table
from playlens.modes.methods import DEFAULT_METHOD
from playlens.perception.loading import Models

if TYPE_CHECKING:
    from playlens.tasks.analyze import Analyzed

ANOMALIES_SHOWN = 10


def demo(
    output: o.Folder = Path("playlens-demo"), image_model: o.ImageModel = o.DEFAULT.image
) -> None:
    """Learn from Freedoom footage that comes with playlens, and judge a broken build."""
    _summarise(playlens.demo(output, models=Models(image_model)), fail_on_anomaly=False)


def analyze(
    recordings: o.Recordings,
    output: o.Folder = Path("playlens-out"),
    modes: o.Modes = None,
    no_modes: o.NoModes = False,
    normal: o.Normal = None,
    checks: o.Checks = False,
    baseline: o.Baseline = None,
    other_capture: o.OtherCapture = False,
    known: o.Known = None,
    history: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Follow each fault across builds, in this folder."),
    ] = None,
    build: Annotated[
        str | None, typer.Option(metavar="NAME", help="This build's name in the history.")
    ] = None,
    before: Annotated[
        str | None, typer.Option(metavar="NAME", help="This build is older than that one.")
    ] = None,
    method: o.Method = DEFAULT_METHOD,
    sensitivity: o.Sensitivity = 1.0,
    fail_on_anomaly: o.FailOnAnomaly = False,
    sample_rate: Annotated[
        float | None, typer.Option(help="Frames a second shown to the mode model (default 0.5).")
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(metavar="N", help="Recordings to work on at once; by default what suits."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask cluster.")
    ] = None,
    crop: o.Crop = None,
    ignore: o.Ignore = None,
    start: o.Start = "0",
    end: o.End = None,
    fps: o.Fps = 30,
    image_model: o.ImageModel = o.DEFAULT.image,
    text_model: o.TextModel = o.DEFAULT.text,
    caption_model: o.CaptionModel = o.DEFAULT.caption,
) -> None:
    """Find the modes and the anomalies of recordings, and write their reports."""
    reading = o.reading(crop, ignore, start, end, fps)
    done = playlens.analyze(
        recordings, output, modes=modes, no_modes=no_modes, normal=normal, method=method,
        sensitivity=sensitivity, sample_rate=sample_rate, jobs=jobs, scheduler=scheduler,
        checks=checks or fail_on_anomaly, baseline=baseline, known=known or (), reading=reading,
        other_capture=other_capture, models=Models(image_model, text_model, caption_model),
        history=history, build=build, before=before,
    )  # fmt: skip
    _summarise(done, fail_on_anomaly)


def report(folder: o.Analysed = Path("playlens-out")) -> None:
    """Write the pages again, from the stored results alone."""
    done = playlens.report(folder)
    say(f"Report: {done.index}")
    finish(failures=done.failures)


def draw_map(folder: o.Analysed = Path("playlens-out")) -> None:
    """Draw the places that players went through, and what they faced at each."""
    done = playlens.map(folder)
    say(f"Places: {len(done.places)}; visits: {len(done.visits)}, in {done.table}")
    say(f"Map: {done.page}")
    finish(failures=done.failures)


def open_folder(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="What `analyze` or `label` wrote.")
    ] = Path("playlens-out"),
    port: Annotated[int, typer.Option(metavar="N", help="By default, any that is free.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the address in the browser.")] = True,
) -> None:
    """Show a folder in the browser, and save each decision and answer into it. Ctrl-C ends it."""
    from playlens.tasks.serve import listening

    with listening(folder, port) as (address, server, listener), suppress(KeyboardInterrupt):
        say(address)
        if browser:  # a text browser would not return
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run([listener])


def _summarise(done: "Analyzed", fail_on_anomaly: bool) -> None:
    from playlens.reporting.pacing import pacing
    from playlens.reporting.rendering import counted

    known = {(f.source, f.id) for group in done.groups if group.known for f in group.findings}
    for result in done.results:
        parts = [f"{mode} {share:.0%}" for mode, share in pacing(result).shares.items() if share]
        if result.anomalies is not None:
            parts.append(counted(len(result.anomalies), "anomaly"))
        say(f"{result.source} ({clock(result.duration)}): {', '.join(parts) or 'no mode'}")
        for anomaly in (result.anomalies or [])[:ANOMALIES_SHOWN]:
            say(
                f"  {clock(anomaly.start)}-{clock(anomaly.end)}  "
                f"{anomaly.score:5.1f}  {anomaly.reason}"
                + " (known)"
                * ((result.source, anomaly.id) in known)
            )
        for line in [*(own for a in result.anomalies or [] for own in a.log), *result.log][:5]:
            say(f"  log: {line}")
    for group in done.groups:
        if group.record:
            say(f"{group.id}  {group.record.state:9}  {group.reason}")
    if done.groups:
        new = sum(not group.known for group in done.groups)
        say(f"Faults: {new} new, {len(done.groups) - new} known")
    if places := done.places:
        say(f"Places: {places.in_words()}")
    if done.results:
        alone = len(done.results) == 1 and not done.failures
        say(f"Report: {done.reports[0] if alone else done.index}")
    _conclude(done, fail_on_anomaly)


def _conclude(done: "Analyzed", fail_on_anomaly: bool) -> None:
    warnings = [
        f"{result.source}: {warning}" for result in done.results for warning in result.warnings
    ]
    finish(done.warnings + warnings, done.failures, fail_on_anomaly and not done.passed)


def watch(
    source: Annotated[
        str, typer.Argument(help="screen, screen:N, a capture device, a stream URL, or a file.")
    ],
    output: o.Folder = Path("playlens-out"),
    modes: o.Modes = None,
    no_modes: o.NoModes = False,
    normal: o.Normal = None,
    checks: o.Checks = False,
    method: o.Method = DEFAULT_METHOD,
    sensitivity: o.Sensitivity = 1.0,
    fail_on_anomaly: o.FailOnAnomaly = False,
    crop: o.Crop = None,
    ignore: o.Ignore = None,
    end: o.End = None,
    fps: o.Fps = 30,
    image_model: o.ImageModel = o.DEFAULT.image,
    text_model: o.TextModel = o.DEFAULT.text,
    caption_model: o.CaptionModel = o.DEFAULT.caption,
) -> None:
    """Print mode changes and anomalies as JSON lines as a game runs. Ctrl-C ends it."""
    reading = o.reading(crop, ignore, "0", end, fps)
    stop = threading.Event()

    def stop_gently(number: int, frame: object) -> None:
        stop.set()
        signal.signal(number, signal.SIG_DFL)  # a second one stops at once

    handlers = {
        number: signal.signal(number, stop_gently) for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        done = playlens.watch(
            source, output, on_update=lambda update: say_json(asdict(update)), stop=stop,
            modes=modes, no_modes=no_modes, normal=normal, method=method, sensitivity=sensitivity,
            checks=checks or fail_on_anomaly, reading=reading,
            models=Models(image_model, text_model, caption_model),
        )  # fmt: skip
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    typer.echo(f"Report: {done.reports[0]}", err=True)
    _conclude(done, fail_on_anomaly)


def compare(
    old: Annotated[Path, typer.Argument(help="What `analyze` wrote for one build or group.")],
    new: Annotated[Path, typer.Argument(help="The same for the other.")],
    output: o.File = Path("comparison.html"),
    as_json: o.Json = False,
) -> None:
    """Show how mode shares, transitions and anomaly rates moved."""
    from playlens.reporting.comparison import columns

    done = playlens.compare(old, new, output)
    if as_json:
        say_json(asdict(done))
    else:
        rows = [(c.measure, c.unit, *columns(c).values(), c.verdict) for c in done.changes]
        say_table(("measure", "unit", *columns(done.changes[0]), "verdict"), rows)
        say(f"Page: {done.page}")
    finish(done.warnings)
