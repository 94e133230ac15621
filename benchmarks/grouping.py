"""How well findings are grouped, and whether a new fault can hide as a known one.

python -m benchmarks.grouping analysed OUT...   what `analyze` wrote; a folder for each game
python -m benchmarks.grouping true GAME...      the true faults in a game's footage, as findings
python -m benchmarks.grouping scaling OUT...    the time of `--known` for 100 and for 1,000 findings

The truth is NAME.csv (start,end,kind) beside each recording. Two findings show the same fault if
their true kinds are the same; a false alarm shows no other's.
"""

import argparse
import csv
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, cycle
from pathlib import Path

import numpy as np

from benchmarks.common import print_table
from benchmarks.network.disguises import recoded
from playlens.base.types import SMALL_PIXELS, Picture, Region
from playlens.faults.footprints import FootprintIndex
from playlens.faults.groups import Recogniser, RunFinding, clusters, findings_of, triage
from playlens.faults.looks import AROUND, MOMENTS, look_of, shrunk
from playlens.footage.options import ReadOptions
from playlens.footage.reader import Reader
from playlens.pipeline.evidence import Footage
from playlens.results.look import Sighting
from playlens.results.result import require_results
from playlens.results.summary import Fault
from playlens.tasks.result_files import stored_looks

SIDES = "left", "top", "right", "bottom"
LATER = 0.15  # seconds by which the second sighting of a true fault begins later
BOX_SHIFT = 0.06  # of its size, each side's standard deviation
JPEG_QUALITY = 70  # of the second sighting's frames
MISNAMED = 0.15  # share of the findings that get a random word


@dataclass(frozen=True)
class Seen:
    """`truth` is the true kind, `event` the true stretch, and `again` another sighting of it."""

    sighting: Sighting
    truth: str
    event: str
    again: Sighting | None = None


def true_rows(video: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(video.with_suffix(".csv").read_text().splitlines()))


def stored_findings(output: Path) -> list[RunFinding]:
    return [
        finding
        for folder, result in require_results(output).items()
        for finding in findings_of(folder.name, result, stored_looks(folder, result))
    ]


def scaling(findings: Sequence[RunFinding], count: int) -> tuple[float, float]:
    """CPU-seconds to group so many copies, each as of other footage, and to know them again."""

    def night(name: str) -> list[RunFinding]:
        copies = []
        for number, own in zip(range(count), cycle(findings)):
            source = f"{name} {number // len(findings)} {own.folder}"
            settings = own.result.settings | {"input": {"sha256": source}}
            result = own.result.model_copy(update={"source": source, "settings": settings})
            anomaly = own.anomaly.model_copy(update={"id": f"{name}{number}"})
            copies.append(replace(own, result=result, anomaly=anomaly))
        return copies

    first, second, start = night("a"), night("b"), time.process_time()
    known, grouped = triage(first, []).groups, time.process_time()
    triage(second, known)
    return grouped - start, time.process_time() - grouped


def analysed(output: Path) -> list[Seen]:
    """Worst first, as `analyze` takes them."""
    findings = stored_findings(output)
    seen = []
    for own in sorted(findings, key=lambda finding: (-finding.anomaly.score, finding.anomaly.id)):
        shared = {
            (row["kind"], f"{own.folder} {row['start']}"): min(float(row["end"]), own.anomaly.end)
            - max(float(row["start"]), own.anomaly.start)
            for row in true_rows(Path(own.result.location))
        }
        hits = sorted((key for key in shared if shared[key] > 0), key=shared.get, reverse=True)
        seen.append(Seen(own.sighting, *(hits[0] if hits else [own.anomaly.id] * 2)))
    return seen


def pictures(video: Path, times: Sequence[float]) -> dict[float, Picture]:
    reader = Reader(video, ReadOptions(crop=(0, 0, 1, 1)))
    frames = Footage(reader, reader.area).frames_at(times, "Reading")
    return {at: shrunk(frame.picture(SMALL_PIXELS)) for at, frame in frames}


def true_faults(video: Path, rng: np.random.Generator) -> Iterator[Seen]:
    """A clip with a good twin is cut from many takes, so the twin shows what is around a fault."""
    twin, plans = video.with_suffix(".good.mp4"), []
    for row in true_rows(video):
        for later in (0, LATER):
            start, end = float(row["start"]), float(row["end"])
            around = [t + later for gap in AROUND for t in (start - gap, end + gap) if t > 0]
            if twin.exists():
                around = [start - 0.19, start - 0.1, end - 0.06]
            start, end = start + later, end + later * (not twin.exists())
            during = [start + (n + 0.5) * (end - start) / MOMENTS for n in range(MOMENTS)]
            plans.append((row, start, end, during, around))
    inside, outside = ([at for plan in plans for at in plan[n]] for n in (3, 4))
    faulty = pictures(video, inside if twin.exists() else inside + outside)
    good = pictures(twin, outside) if twin.exists() else faulty
    for first, second in zip(plans[::2], plans[1::2], strict=True):
        sightings = []
        for row, start, end, during, around in (first, second):
            frames = [[faulty[t] for t in during], [good[t] for t in around if t in good]]
            box = np.array([float(row[side]) for side in SIDES]) if "left" in row else None
            if sightings:
                frames = [[recoded(frame, JPEG_QUALITY) for frame in part] for part in frames]
            if sightings and box is not None:
                box = (box + rng.normal(0, BOX_SHIFT, 4) * np.tile(box[2:] - box[:2], 2)).clip(0, 1)
            region = None if box is None else Region(*box.tolist())
            look, name = look_of(*frames, region), f"{video} {start}"
            sightings.append(
                Sighting(start=start, end=end, id=name, kind=row["kind"], region=region, look=look)
            )
        yield Seen(sightings[0], row["kind"], sightings[0].id, sightings[1])


def renamed(seen: Sequence[Seen], share: float, words: Sequence[str]) -> list[Seen]:
    rng = np.random.default_rng(0)

    def named(sighting: Sighting) -> Sighting:
        kind = str(rng.choice(words)) if rng.random() < share else sighting.kind
        return sighting.model_copy(update={"kind": kind})

    return [replace(own, sighting=named(own.sighting), again=named(own.again)) for own in seen]


def is_known(sighting: Sighting, known: Sequence[Seen]) -> bool:
    """By its look alone, as if the footage were another night's."""
    fault = Fault(id="known", kind="", sightings=[own.sighting for own in known])
    recogniser = Recogniser([fault], FootprintIndex())
    return bool(recogniser.fault_of(sighting.model_copy(update={"sha256": ""})))


def counts(seen: Sequence[Seen]) -> Counter[str]:
    """A finding is hidden if it passes when every finding of another true kind is known."""
    groups = clusters([own.sighting for own in seen])
    joined = [seen[a].truth == seen[b].truth for group in groups for a, b in combinations(group, 2)]
    total = Counter(
        findings=len(seen), groups=len(groups), joined=len(joined), rightly=sum(joined),
        pairs=sum(a.truth == b.truth for a, b in combinations(seen, 2)),
    )  # fmt: skip
    for own in seen:
        if own.truth != own.sighting.id:  # no false alarm
            others = [other for other in seen if other.truth != own.truth]
            total.update(true=1, hidden=is_known(own.sighting, others))
        if own.again:
            total.update(again=1, recognised=is_known(own.again, [own]))
    return total


def row(name: str, total: Counter[str]) -> list[object]:
    def share(part: str, whole: str) -> str:
        return f"{total[part] / total[whole]:.2f} of {total[whole]}" if total[whole] else ""

    return [
        name, total["findings"], total["groups"], share("rightly", "joined"),
        share("rightly", "pairs"), f"{total['hidden']} of {total['true']}",
        share("recognised", "again"),
    ]  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("findings", choices=("analysed", "true", "scaling"))
    parser.add_argument("folders", type=Path, nargs="+")
    arguments = parser.parse_args()
    if arguments.findings == "scaling":
        for folder in arguments.folders:
            rows = [(n, *scaling(stored_findings(folder), n)) for n in (100, 1000)]
            print_table((folder.name, "Seconds to group", "To know again"), rows)
        return
    if arguments.findings == "analysed":
        totals = {str(folder): counts(analysed(folder)) for folder in arguments.folders}
        totals["all"] = sum(totals.values(), Counter())
    else:
        rng, games = np.random.default_rng(0), []
        for folder in arguments.folders:
            videos = [table.with_suffix(".mp4") for table in sorted(folder.rglob("*.csv"))]
            games.append([own for v in videos if true_rows(v) for own in true_faults(v, rng)])
        kinds = sorted({own.truth for game in games for own in game})
        namings = {
            "true kinds": (0, kinds),
            f"{MISNAMED:.0%} given a random kind": (MISNAMED, kinds),
            "one kind for all": (1, ["fault"]),
        }
        totals = {
            name: sum((counts(renamed(game, *how)) for game in games), Counter())
            for name, how in namings.items()
        }
    header = "", "findings", "groups", "precision", "recall", "hidden as known", "known again"
    print_table(header, [row(name, total) for name, total in totals.items()])


if __name__ == "__main__":
    main()
