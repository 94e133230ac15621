"""Does a history slow down with age? `analyze` and `history` after a year, against a week.

    python -m benchmarks.history RECORDING BASELINE WORK

The recording must have a fault against its baseline. Every other night files a copy of that
fault, on other seconds of the replay, and it is fixed ten nights later.
"""

import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import playlens
from playlens.faults.groups import Triage
from playlens.faults.history import changing

NIGHTS, NIGHTS_OPEN, TIMINGS = (7, 365), 10, 3


def elsewhere(group: playlens.Group, number: int) -> playlens.Group:
    copy = group.model_dump()
    for sighting in copy["sightings"]:
        for moment in sighting["look"]["footprint"]["moments"]:
            moment["position"] += 60 * number
        sighting["id"] = f"{number}-{sighting['id']}"
    return playlens.Group.model_validate(copy | {"id": f"{number:08x}"})


def simulate(folder: Path, nights: int, done: playlens.Analyzed) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    faults = {night: elsewhere(done.groups[0], night + 1) for night in range(0, nights, 2)}
    with changing(folder, create=True) as ledger:
        for night in range(nights):
            found = [own for first, own in faults.items() if first <= night < first + NIGHTS_OPEN]
            gone = [own for first, own in faults.items() if first + NIGHTS_OPEN == night]
            ledger.add_run(ledger.build(str(night)), Triage(found, gone, []), done.results, None)


def seconds(*arguments: object) -> float:
    began = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "playlens", *map(str, arguments)], capture_output=True, check=True
    )
    return time.perf_counter() - began


def main(recording: Path, baseline: Path, work: Path) -> None:
    done, taken = playlens.analyze(recording, work / "first", baseline=baseline), {}
    for _ in range(TIMINGS):
        for nights in NIGHTS:
            simulate(history := work / "history", nights, done)
            shutil.rmtree(work / "out", ignore_errors=True)
            analyze = recording, "--baseline", baseline, "--history", history, "-o", work / "out"
            for command, *arguments in (("analyze", *analyze), ("history", history)):
                taken.setdefault(command, {}).setdefault(nights, []).append(
                    seconds(command, *arguments)
                )
    for command, times in taken.items():
        week, year = (statistics.median(times[nights]) for nights in NIGHTS)
        print(f"{command}: {week:.2f} s for a week, {year:.2f} s for a year: {year / week:.2f}x")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
