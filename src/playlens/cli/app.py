"""The `playlens` command."""

import io
import sys
from typing import Annotated

import typer

from playlens.base import cache, progress
from playlens.base.errors import PlaylensError
from playlens.base.files import VERSION
from playlens.cli import anomalies, modes, recordings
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
    recordings.search, recordings.compare, recordings.watch, modes.adapt, anomalies.simulate,
):  # fmt: skip
    app.command()(command)
app.command("modes")(modes.print_modes)
app.command("cache")(show_cache)
evaluate.command("modes")(modes.evaluate)
evaluate.command("anomalies")(anomalies.evaluate)
app.add_typer(evaluate, name="evaluate")


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal can't show is no error
        sys.stdout.reconfigure(errors="backslashreplace")
    progress.display.set(Bars())
    try:
        app(arguments, prog_name="playlens")
    except PlaylensError as error:
        for line in str(error).split("\n"):
            print(f"error: {plain(line)}", file=sys.stderr)
        sys.exit(2)
