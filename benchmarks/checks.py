"""False alarms of `--checks`: `python -m benchmarks.checks FOLDER...`.

It takes every video under the folders but those with faults listed in a table beside them.
"""

import argparse
from pathlib import Path

from benchmarks.common import print_table
from playlens.base.errors import collecting
from playlens.base.times import clock
from playlens.labels.tables import read_table
from playlens.pipeline.analyser import Analyser, Plan


def is_clean(video: Path) -> bool:
    table = video.with_suffix(".csv")
    return not (table.exists() and any("kind" in row for row in read_table(table, ["start"])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    analyser, rows = Analyser(Plan(no_modes=True, checks=True)), []
    unreadable: list[str] = []
    for folder in parser.parse_args().folders:
        results = []
        for video in filter(is_clean, sorted(folder.rglob("*.mp4"))):
            with collecting(unreadable):
                results.append(analyser.run(video, analyser.settings(video)).result)
        alarms = [
            f"{Path(result.source).name} at {clock(anomaly.start)}: {anomaly.reason}"
            for result in results
            for anomaly in result.anomalies or []
        ]
        minutes = sum(result.seconds for result in results) / 60
        rows.append((folder.name, f"{minutes:.1f}", len(alarms), "; ".join(alarms)))
    print_table(("Footage", "Minutes", "False alarms", "Which"), rows)
    print(*unreadable, sep="\n")


if __name__ == "__main__":
    main()
