"""`analyze --baseline` beside FFmpeg's SSIM. Needs `ffmpeg` on the PATH.

    python -m benchmarks.replay SOURCE... -o WORK [--rounds N]

A source is a folder with baseline_1, baseline_2, same and changed_N (.mp4, and .csv for the last),
or one clip of good play, from which such runs are imitated. Each round captures each source's
unchanged run in another way; the first ones also do so with small faults painted in.
"""

import argparse
import re
import subprocess
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import av
import numpy as np
from scipy.ndimage import median_filter

from benchmarks import replay_variants as variants
from benchmarks.common import print_table, remembered
from benchmarks.replay_variants import CAPTURES, Fault
from playlens.base.threads import single_threaded
from playlens.base.types import Picture
from playlens.detectors.baseline.comparison import ReplayComparison
from playlens.detectors.baseline.store import FrameStore
from playlens.detectors.measures import is_found
from playlens.detectors.protocol import Finding
from playlens.footage.options import ReadOptions
from playlens.footage.reader import Reader
from playlens.labels.tables import read_table

CLIP_SECONDS, LONGEST_REPLAY = 30, 120  # their frames are held in memory
SLACK = 0.5  # seconds around a fault in which a finding is not false


def stored(path: Path, stack: ExitStack, size: tuple[int, int] | None = None) -> FrameStore:
    store = stack.enter_context(FrameStore(size, reader := Reader(path, ReadOptions())))
    for frame in reader.frames("Reading"):
        store.add(frame, 1 / reader.rate)
    return store


class Source:
    def __init__(self, path: Path, work: Path, stack: ExitStack) -> None:
        self.path, self._stack = path, stack
        self.work = work / "-".join(path.resolve().with_suffix("").parts[-3:])
        self.work.mkdir(parents=True, exist_ok=True)

    @cached_property
    def _play(self) -> tuple[list[Picture], float]:
        if self.path.is_dir():
            return variants.read_pictures(self.path / "same.mp4", LONGEST_REPLAY)
        return variants.read_pictures(self.path, CLIP_SECONDS)

    def _run(self, seed: int) -> list[Picture]:
        if self.path.is_dir():
            return [picture.copy() for picture in self._play[0]]
        return variants.another_run(*self._play, seed)

    @cached_property
    def baseline_files(self) -> list[Path]:
        folder = self.path if self.path.is_dir() else self.work
        files = [folder / f"baseline_{number}.mp4" for number in (1, 2)]
        for seed, file in enumerate(files, start=1000):
            if not self.path.is_dir() and not file.exists():
                part = self.work / "part.mp4"
                variants.capture(self._run(seed), self._play[1], "-crf 23", part).rename(file)
        return files

    @cached_property
    def baselines(self) -> list[FrameStore]:
        return [stored(file, self._stack) for file in self.baseline_files]

    def recorded(self, file: Path) -> dict[str, Any]:
        rows = read_table(file.with_suffix(".csv"), ("start", "end"))
        return self._judge(file, [Fault(*row.span(row["kind"])) for row in rows])

    def captured(self, capture: str, seed: int, faulty: bool) -> dict[str, Any]:
        pictures, rate = self._run(2 * seed + faulty), self._play[1]
        faults = variants.paint_faults(pictures, rate, seed) if faulty else []
        file = variants.capture(pictures, rate, CAPTURES[capture], self.work / "run.mp4")
        return self._judge(file, faults, "gamma" in capture) | {"capture": capture}

    def _judge(
        self, file: Path, faults: Sequence[Fault], other_capture: bool = False
    ) -> dict[str, Any]:
        with ExitStack() as stack:
            recording = stored(file, stack, self.baselines[0].size)
            done = ReplayComparison(recording, self.baselines)
            findings, alignment = done.findings(), done.all_pairs[0].alignment
        findings = [own for own in findings if not (other_capture and own.throughout)]
        offset = float(np.median(alignment.positions - alignment.times))
        false = [own for own in findings if not any(_points_at(own, fault) for fault in faults)]
        return {
            "seconds": recording.end,
            "found": [(fault.kind, _is_found(fault, findings)) for fault in faults],
            "false": [(f.kind, f.start, f.end, f.score) for f in false] + done.unrelated,
            "ssim": ssim_finds(file, self.baseline_files[0], offset, faults) if faults else 0,
        }


def _points_at(finding: Finding, fault: Fault) -> bool:
    if finding.region and fault.region:
        corners = np.array([finding.region, fault.region])
        if (corners[:, :2].max(axis=0) > corners[:, 2:].min(axis=0)).any():
            return False
    return finding.start < fault.end + SLACK and fault.start - SLACK < finding.end


def _is_found(fault: Fault, findings: Sequence[Finding]) -> bool:
    alarms = [(own.start, own.end) for own in findings if _points_at(own, fault)]
    return bool(is_found((fault.start, fault.end), alarms))


def ssim_finds(file: Path, baseline: Path, offset: float, faults: Sequence[Fault]) -> int:
    """At its best: aligned by playlens, with the highest threshold that gives no false alarm."""
    reader = Reader(file, ReadOptions())
    left, top, right, bottom = reader.area
    crop = f"crop=iw*{right - left}:ih*{bottom - top}:iw*{left}:ih*{top}"
    alike, start = "fps=10,scale=640:360,setsar=1", max(0, -offset)
    graph = (
        f"[0]trim=start={start:.3f},setpts=PTS-STARTPTS,{crop},{alike}[a];"
        f"[1]trim=start={max(0, offset - 0.017):.3f},setpts=PTS-STARTPTS,{alike}[b];"
        "[a][b]ssim=stats_file=-:shortest=1"
    )
    command = [
        "ffmpeg",
        "-v",
        "error",
        "-threads",
        "1",
        "-i",
        file,
        "-threads",
        "1",
        "-i",
        baseline,
    ]
    command += ["-filter_complex_threads", "1", "-lavfi", graph, "-f", "null", "-"]
    log = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    scores = median_filter([float(value) for value in re.findall(r"All:([-\d.]+)", log)], 5)
    times = start + np.arange(len(scores)) / 10
    near = np.any([(f.start - SLACK < times) & (times < f.end + SLACK) for f in faults], axis=0)
    low = scores < scores[~near].min()
    return sum(int(low[(f.start <= times) & (times < f.end)].mean() >= 1 / 3) for f in faults)


def cost(recording: Path, baseline: Path) -> dict[str, float]:
    """CPU-seconds to decode both, to read both as RGB, and to read and compare them."""
    marks = [time.process_time()]
    for rgb in (False, True):
        for path in (recording, baseline):
            with av.open(path) as container:
                for frame in container.decode(video=0):
                    if rgb:
                        frame.to_ndarray(format="rgb24")
        marks.append(time.process_time())
    with ExitStack() as stack:
        ReplayComparison(stored(recording, stack), [stored(baseline, stack)]).findings()
    marks.append(time.process_time())
    return dict(zip(("decode", "rgb", "compare"), np.diff(marks).tolist(), strict=True))


def report(title: str, groups: dict[str, list[dict[str, Any]]]) -> None:
    rows = []
    for name, runs in (groups | {"all": [r for own in groups.values() for r in own]}).items():
        found = [hit for run in runs for _, hit in run["found"]]
        unchanged = [run for run in runs if not run["found"]]
        rows.append((
            name, f"{sum(found)} of {len(found)}", sum(run["ssim"] for run in runs),
            sum(len(run["false"]) for run in runs if run["found"]),
            f"{sum(run['seconds'] for run in unchanged) / 60:.1f}",
            sum(len(run["false"]) for run in unchanged),
        ))  # fmt: skip
    print_table((title, "Found", "By SSIM", "False", "Unchanged minutes", "False there"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path)
    parser.add_argument("-o", "--work", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=len(CAPTURES))
    parser.add_argument("--faulty-rounds", type=int, default=2)
    given = parser.parse_args()
    by_source, by_capture, costs = defaultdict(list), defaultdict(list), []
    for number, path in enumerate(given.sources):
        with ExitStack() as stack, single_threaded():
            source, steps = Source(path, given.work, stack), {}
            if path.is_dir():
                files = [path / "same.mp4", *sorted(path.glob("changed_*.mp4"))]
                steps = {file.stem: partial(source.recorded, file) for file in files}
                timed = partial(cost, files[0], source.baseline_files[0])
                costs.append((path, remembered(source.work / "cost.json", timed)))
            for turn in range(given.rounds):
                capture = list(CAPTURES)[(given.faulty_rounds * number + turn) % len(CAPTURES)]
                for faulty in {False, turn < given.faulty_rounds}:
                    step = partial(source.captured, capture, 100 * number + turn, faulty)
                    steps[f"{turn}-{faulty}"] = step
            for name, step in steps.items():
                run = remembered(source.work / f"{name}.json", step)
                by_source[str(path)].append(run)
                by_capture[run.get("capture", "as recorded")].append(run)
    report("Source", by_source)
    report("Capture", by_capture)
    kinds = Counter(tuple(pair) for own in by_source.values() for r in own for pair in r["found"])
    names = sorted({kind for kind, _ in kinds})
    print_table(("Fault", "Found", "Missed"), [(k, kinds[k, True], kinds[k, False]) for k in names])
    print_table(
        ("Source", "Times decoding", "Times decoding to RGB"),
        [(p, c["compare"] / c["decode"], c["compare"] / c["rgb"]) for p, c in costs],
    )


if __name__ == "__main__":
    main()
