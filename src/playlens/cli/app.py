"""The `playlens` command."""

import argparse
import io
import logging
import os
import signal
import sys
import traceback
from pathlib import Path
from typing import Annotated

import typer

from playlens.base import cache, progress
from playlens.base.errors import PlaylensError, first_line
from playlens.base.files import VERSION
from playlens.cli import anomalies, builds, modes, recordings
from playlens.cli.console import Bars, plain, say

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
evaluate = typer.Typer(no_args_is_help=True, help="Score playlens on your own labelled data.")


@app.callback(invoke_without_command=True)
def _root(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Watches gameplay, and reports what the player faces and what is abnormal."""
    if version:
        say(f"playlens {VERSION}")
        raise typer.Exit


def show_cache(clear: Annotated[bool, typer.Option("--clear", help="Empty it.")] = False) -> None:
    """Show where the cache of embeddings and captions is, and its size."""
    if clear:
        cache.clear()
    say(f"{cache.folder()}: {cache.size() / 1e6:.1f} MB")


for command in (
    recordings.demo, recordings.analyze, modes.classify, modes.teach, anomalies.learn,
    recordings.report, modes.search, recordings.compare, recordings.watch,
    modes.adapt, anomalies.simulate, builds.record, builds.decide, builds.history, builds.export,
):  # fmt: skip
    app.command()(command)
app.command()(modes.label)
app.command("map")(recordings.draw_map)
app.command("open")(recordings.open_folder)
app.command("modes")(modes.print_modes)
app.command("cache")(show_cache)
evaluate.command("modes")(modes.evaluate)
evaluate.command("anomalies")(anomalies.evaluate)
app.add_typer(evaluate, name="evaluate")


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal can't show is no error
        sys.stdout.reconfigure(errors="backslashreplace")
    progress.display.set(Bars())
    warnings = logging.StreamHandler()
    warnings.setFormatter(logging.Formatter("warning: %(message)s"))
    logging.getLogger("playlens").handlers = [warnings]
    stopped: list[int] = []

    def terminate(number: int, _: object) -> None:
        """As an exception, it lets each task clear away its scratch files."""
        stopped.append(128 + number)
        sys.exit(stopped[0])

    usual = signal.signal(signal.SIGTERM, terminate)
    try:
        app(arguments, prog_name="playlens")
    except SystemExit as stop:
        if stop.code == 2 and not isinstance(stop.__context__, typer.Exit):
            _void_verdict(arguments, "its options are wrong")
        raise
    except PlaylensError as error:
        _void_verdict(arguments, str(error))
        _fail(str(error).split("\n"))
    except Exception as error:  # Python's own exit status, 1, would read as an anomaly
        if os.environ.get("PLAYLENS_DEBUG"):
            traceback.print_exc()
        cause = f"{type(error).__name__}: {first_line(error)}"
        _fail([f"playlens failed unexpectedly ({cause}); PLAYLENS_DEBUG=1 shows where"])
    finally:
        signal.signal(signal.SIGTERM, usual)
        if stopped:  # a native module that is being imported turns the exit into another error
            sys.exit(stopped[0])


def _void_verdict(arguments: list[str] | None, cause: str) -> None:
    """A run that ends at its options must not leave the last run's verdict either."""
    # The command's own parser has given up on these arguments.
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--output", "-o", nargs="?")
    given, rest = parser.parse_known_args(arguments)
    if {"analyze", "analyse", "watch"} & set(rest) and rest[0] != "record":
        from playlens.tasks.overview import void_verdict

        void_verdict(Path(given.output or "playlens-out"), cause)


def _fail(lines: list[str]) -> None:
    for line in lines:
        print(f"error: {plain(line)}", file=sys.stderr)
    sys.exit(2)
