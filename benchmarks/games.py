"""Modes of whole games: `python -m benchmarks.games GAMES WORK [NAME...]`. A rerun resumes.

GAMES has a folder for each game, with labelled recordings in `teach/` and in `test/`.
"""

import argparse
import csv
from functools import partial
from pathlib import Path

import numpy as np

import playlens
from benchmarks.common import print_table, remembered, true_spans
from playlens.labels.tables import read_table
from playlens.labels.timetables import MOMENT_COLUMNS, UNANSWERED
from playlens.modes.segments import STEP
from playlens.modes.teaching import modes_at
from playlens.modes.validation import score_answers


def scored(videos: Path, modes: Path | None, work: Path) -> list[float]:
    """Macro-F1, and the share of the time with no mode that was given one."""
    truth, said = [], []
    for result in playlens.analyze(videos, work / "results", modes=modes).results:
        spans, names = true_spans(Path(result.location)), result.mode_names
        found = [playlens.Span(span.start, span.end, span.mode) for span in result.modes]
        for time in np.arange(STEP / 2, result.duration, STEP).tolist():
            if (labelled := modes_at(spans, time)) is not None:
                truth.append(np.isin(names, labelled))
                said.append(np.isin(names, modes_at(found, time) or []))
    menus = np.array(said)[~np.any(truth, axis=1)]
    given = float(menus.any(axis=1).mean()) if len(menus) else float("nan")
    return [score_answers(np.array(truth), np.array(said), names).macro_f1, given]


def answers(game: Path, work: Path, seed: int = 0) -> Path:
    """`label`'s questions, answered from the labels. A moment between two stretches gets none."""
    rows = read_table(
        playlens.label(game / "teach", work / "ask", seed=seed).moments, MOMENT_COLUMNS
    )
    with (table := work / "moments.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(MOMENT_COLUMNS)
        for row in rows:
            modes = modes_at(true_spans(Path(row["source"])), row.time("moment"))
            answer = UNANSWERED if modes is None else ";".join(modes)
            writer.writerow([row["source"], row["moment"], answer])
    return table


TEACHERS = {
    "untaught": None,
    **{f"40 moments, seed {seed}": partial(answers, seed=seed) for seed in range(5)},
    "labelled recording": lambda game, _: game / "teach",
}


def measure(game: Path, way: str, work: Path) -> list[float]:
    work.mkdir(parents=True, exist_ok=True)
    teacher = TEACHERS[way]
    modes = playlens.teach(teacher(game, work), work / f"{way}.modes").path if teacher else None
    return scored(game / "test", modes, work)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("names", nargs="*")
    arguments = parser.parse_args()
    names = arguments.names or sorted(path.parent.name for path in arguments.games.glob("*/test"))
    table = []
    for name in names:
        game, work = arguments.games / name, arguments.work / name
        for way in TEACHERS:
            f1, menus = remembered(work / f"{way}.json", partial(measure, game, way, work))
            table.append((name, way, f1, f"{menus:.0%}"))
    print_table(("Game", "Taught with", "Macro-F1", "Menus given a mode"), table)


if __name__ == "__main__":
    main()
