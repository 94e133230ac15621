"""Commands about anomalies, and the world to try them in."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import playlens
from playlens.base.files import DATA
from playlens.base.times import clock
from playlens.cli import options as o
from playlens.cli.console import finish, say, say_json, say_table


def learn(
    recordings: o.Recordings,
    output: o.File = Path("game.normal"),
    detector: Annotated[
        str, typer.Option(metavar="NAME", help="default, vae or vae-paper.")
    ] = "default",
    extend: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Add the footage, or saved reviews, to this normal model."
        ),
    ] = None,
    seed: o.Seed = 0,
    decay: Annotated[
        float | None, typer.Option(help="VAE: seconds over which frames are averaged.")
    ] = None,
    threshold: Annotated[
        str | None, typer.Option(metavar="NAME", help="VAE: quantile or surrogate.")
    ] = None,
    false_alarms: Annotated[
        float | None,
        typer.Option(metavar="PER_HOUR", help="Set the thresholds for this rate (default 3)."),
    ] = None,
    search: Annotated[
        int | None, typer.Option(metavar="N", help="VAE: try N networks, and keep the best.")
    ] = None,
    crop: o.Crop = None,
    ignore: o.Ignore = None,
    start: o.Start = "0",
    end: o.End = None,
    fps: o.Fps = 30,
) -> None:
    """Learn from good footage, and write a normal model for --normal."""
    done = playlens.learn(
        recordings, output, detector=detector, extend=extend, seed=seed, decay=decay,
        threshold=threshold, false_alarms=false_alarms, search=search,
        reading=o.reading(crop, ignore, start, end, fps),
    )  # fmt: skip
    say(f"Learned from {clock(done.seconds)} of footage")
    ends = done.false_alarm_interval
    interval = f" (95% interval {ends[0]:g} to {ends[1]:g})" if ends else ""
    say(f"False alarms on held-out footage: {done.false_alarms_per_hour:g} an hour{interval}")
    if found := done.search:
        say("Search: " + ", ".join(f"{name} {value:.3g}" for name, value in found.items()))
    if done.dismissed:
        say(f"Dismissed alarms added: {done.dismissed}")
    say(f"Normal model: {done.path}")
    finish(done.warnings, done.failures)


def evaluate(
    labelled: Annotated[
        list[Path],
        typer.Argument(
            metavar="LABELLED", help="Videos with NAME.csv (start,end,kind), or folders of them."
        ),
    ],
    normal: o.Normal = None,
    checks: o.Checks = False,
    sensitivity: o.Sensitivity = 1.0,
    as_json: o.Json = False,
    crop: o.Crop = None,
    ignore: o.Ignore = None,
    start: o.Start = "0",
    end: o.End = None,
    fps: o.Fps = 30,
) -> None:
    """Score a normal model, or the checks, on labelled anomalies."""
    reading = o.reading(crop, ignore, start, end, fps)
    done = playlens.evaluate(
        "anomalies",
        labelled,
        normal=normal,
        checks=checks,
        sensitivity=sensitivity,
        reading=reading,
    )
    if as_json:
        say_json(asdict(done))
    else:
        say(f"Events found: {done.found} of {len(done.events)}")
        say(
            f"False alarms: {done.false_alarms} in {clock(done.seconds)}, "
            f"{done.false_alarms_per_hour:.1f} an hour"
        )
        for name, value in (
            ("Precision", done.precision),
            ("Recall", done.recall),
            ("AUROC", done.auroc),
        ):
            say(f"{name}: {'nothing to count' if value is None else f'{value:.3f}'}")
        if missed := [event for event in done.events if not event.found]:
            say_table(("missed", "at", "in"), [(e.kind, clock(e.start), e.source) for e in missed])
    finish(done.warnings, done.failures)


def simulate(
    output: o.Folder = Path("playlens-world"),
    runs: Annotated[int, typer.Option(metavar="N", help="How many runs.")] = 1,
    seed: o.Seed = 0,
    steps: Annotated[
        int, typer.Option(metavar="N", help="Steps a run; 30 make a second of video.")
    ] = 3000,
    random_share: Annotated[
        float, typer.Option(metavar="P", help="The chance that a rabbit moves at random.")
    ] = 0.0,
    parameters: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The world's parameters, in TOML.")
    ] = None,
    print_parameters: Annotated[
        bool,
        typer.Option("--print-parameters", help="Print the default parameters, to copy and edit."),
    ] = False,
) -> None:
    """Record an evolving world of rabbits and wolves, with its true states."""
    if print_parameters:
        print((DATA / "world.toml").read_text(), end="")
        return
    done = playlens.simulate(
        output, runs=runs, seed=seed, steps=steps, random_share=random_share, parameters=parameters
    )
    for run in done:
        seconds = Counter[str]()
        for span in run.states:
            seconds.update({span.label: span.end - span.start})
        say(
            f"{run.video}: {run.steps} steps"
            + "".join(f", {state} {time:.0f} s" for state, time in seconds.items())
        )
    finish(
        f"{run.video}: the {run.extinct} died out at step {run.steps}"
        for run in done
        if run.extinct
    )
