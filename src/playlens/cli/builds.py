"""Commands that take a game to a gate, and a fault to its fix."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import playlens
from playlens.base.errors import PlaylensError
from playlens.base.times import clock
from playlens.cli import options as o
from playlens.cli.console import finish, say, say_json, say_table

if TYPE_CHECKING:
    from playlens.results.history import FaultRecord

HistoryFolder = Annotated[
    Path, typer.Argument(metavar="HISTORY", help="The folder of `analyze --history`.")
]
COLUMNS = ("id", "state", "last_good", "first_seen", "fixed_in", "reason", "note", "ticket")


def record(
    command: Annotated[list[str], typer.Argument(help="After --: the game and its arguments.")],
    output: o.File = Path("recording.mp4"),
    seconds: Annotated[
        float | None, typer.Option(metavar="N", help="Stop the game then; sooner is too soon.")
    ] = None,
    fps: Annotated[float, typer.Option(help="Frames a second.")] = 30,
    screen: Annotated[
        str, typer.Option(metavar="WxH", help="The virtual display, where Linux has no other.")
    ] = "1920x1080",
) -> None:
    """Start a game, and store its picture, its output and how it ended."""
    if not (size := re.fullmatch(r"([1-9]\d{1,4})x([1-9]\d{1,4})", screen)):
        raise PlaylensError(f"{screen} is not a size; give one such as 1280x720")
    done = playlens.record(
        command, output, seconds=seconds, fps=fps, screen=(int(size[1]), int(size[2]))
    )
    say(f"Recorded {clock(done.seconds)}: {done.video}, {done.log}")
    finish(done.warnings)


def history(folder: HistoryFolder, as_json: o.Json = False) -> None:
    """List the faults of all builds, with the build that brought each and the one that fixed it."""
    records = playlens.history(folder)
    if as_json:
        say_json([own.model_dump(exclude={"builds"}) for own in records])
    else:
        _list(records)


def decide(
    folder: HistoryFolder,
    ids: Annotated[list[str], typer.Argument(metavar="ID", help="Faults, or saved reviews.")],
    ruling: Annotated[
        str | None, typer.Option("--as", metavar="WHAT", help="bug, intended or undecided.")
    ] = None,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="Why.")] = None,
    ticket: Annotated[str | None, typer.Option(metavar="URL", help="Where it is filed.")] = None,
) -> None:
    """Mark faults as bugs or as intended, so that they no longer fail the gate."""
    _list(playlens.decide(folder, ids, ruling, note=note, ticket=ticket))


def _list(records: Sequence["FaultRecord"]) -> None:
    if records:
        rows = [[getattr(own, name) or "" for name in COLUMNS] for own in records]
        say_table([name.replace("_", " ") for name in COLUMNS], rows)
    else:
        say("No faults")


def export(
    folder: o.Analysed = Path("playlens-out"),
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Where colleagues find that folder.")
    ] = None,
) -> None:
    """Print the verdict and the faults as Markdown, for a pull request or a ticket."""
    for line in playlens.export(folder, base_url=base_url).splitlines():
        say(line)
