"""Results to stdout; progress, warnings and failures to stderr; the exit status."""

import json
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table

from playlens.base.progress import Update

LOG_INTERVAL = 10  # seconds between progress lines where there is no terminal


def plain(text: str) -> str:
    """One line, and no control character for a terminal to obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def say(text: str) -> None:
    print(plain(text), flush=True)


def say_json(value: Any) -> None:
    print(json.dumps(value, default=str), flush=True)


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*header, box=None, pad_edge=False)
    for row in rows:
        table.add_row(
            *(f"{cell:.3f}" if isinstance(cell, float) else plain(str(cell)) for cell in row)
        )
    Console(
        markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 300
    ).print(table)


def finish(
    warnings: Iterable[str] = (), failures: Sequence[str] = (), alarmed: bool = False
) -> None:
    for kind, lines in (("warning", warnings), ("error", failures)):
        for line in lines:
            print(f"{kind}: {plain(line)}", file=sys.stderr)
    if failures or alarmed:
        raise typer.Exit(2 if failures else 1)


class Bars:
    """Bars on a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        self._progress = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._logged = time.monotonic()

    @contextmanager
    def __call__(self, description: str, total: float | None) -> Iterator[Update]:
        bars = self._progress
        task = bars.add_task(plain(description), total=total)

        def update(done: float) -> None:
            bars.update(task, completed=done)
            if not bars.console.is_terminal and time.monotonic() - self._logged > LOG_INTERVAL:
                self._logged = time.monotonic()
                own = next(own for own in bars.tasks if own.id == task)
                left = (
                    f"{own.percentage:.0f}%, {own.time_remaining:.0f} s left"
                    if own.time_remaining
                    else "working"
                )
                print(f"{own.description}: {left}", file=sys.stderr)

        if bars.console.is_terminal:
            bars.start()
        try:
            yield update
        finally:
            bars.remove_task(task)
            if not bars.tasks and bars.console.is_terminal:
                bars.stop()
