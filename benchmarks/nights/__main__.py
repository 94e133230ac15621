"""Are broken builds found from free play? Nights of three plays, with one fault throughout.

    python -m benchmarks.nights record WORK [--engines NAME...]
    python -m benchmarks.nights score WORK [--engines NAME...] [--minutes N] [--output DIR]

Both resume. docs/engines.md says what the games need.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.nights.plan import ENGINES
from benchmarks.nights.recording import record
from benchmarks.nights.scoring import Score, score


def print_score(engine: str, total: Score) -> None:
    for name, own in (("together", total.together), ("each run alone", total.alone)):
        print(
            f"{engine}, {name}: {len(own.found)} of {len(own.found + own.missed)} builds found; "
            f"{own.false_alarms} false alarms in {60 * total.clean_hours:.0f} min; "
            f"{own.switching[0]} of {own.switching[1]} faults that switch; missed {own.missed}"
        )
    on, beside = np.mean(total.groups or [(0, 0)], axis=0)
    print(
        f"{engine}: {on:.2f} groups on a fault and {beside:.2f} beside it; "
        f"{np.mean(total.compared):.0%} of clean play had a good view; "
        f"{sum(total.fixed)} of {len(total.fixed)} fixes seen; "
        f"{sum(total.hidden)} of {len(total.hidden)} faults taken for another",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("command", choices=["record", "score"])
    parser.add_argument("work", type=Path)
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=ENGINES)
    parser.add_argument("--minutes", type=float, help="of good footage; by default all")
    parser.add_argument("--output", type=Path, help="give a new one after changing `learn`")
    options = parser.parse_args()
    work = options.work.resolve()
    for engine in options.engines:
        if options.command == "record":
            record(work, engine)
        else:
            output = options.output or work / "scores"
            print_score(engine, score(work, engine, options.minutes, output))


if __name__ == "__main__":
    main()
