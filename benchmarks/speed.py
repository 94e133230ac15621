"""Speed and memory beside a peer: `python -m benchmarks.speed DATA WORK [PART...]`.

Every figure is a whole process with an empty cache. Run nothing else meanwhile, but for `memory`.
A rerun resumes.
"""

import argparse
import itertools
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import av
import numpy as np

import playlens
from benchmarks import peers
from benchmarks.common import print_table, remembered, taught_on, true_spans
from benchmarks.engines.tally import Finding, tally_clip
from benchmarks.engines.truth import Event
from benchmarks.sampling import SIZE_360P
from playlens.base.files import DATA
from playlens.base.threads import cores
from playlens.base.types import unit
from playlens.footage.encoding import VideoWriter

Row = list[object]

HD = 1920, 1080
HD_SECONDS, GOOD_HD_SECONDS = 210, 70  # all the clips twice; the good ones, which come first
DOOM_FPS = 35
RUNS = 3
NIGHT, BRIEF_FRAMES = 20, 101
BUSY_SECONDS = 40  # of footage
# A child's peak memory starts at its parent's, so the parent must be small.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Bench:
    def __init__(self, data: Path, work: Path, minutes: float) -> None:
        self.work, self.minutes = work, minutes
        self.labelled = sorted(data.glob("doom-modes/test/*.mp4"))
        self.glitches = sorted(data.glob("doom-glitches/test/*.mp4"))
        self.good = sorted(data.glob("doom-glitches/normal/*.mp4"))

    def run(self, *command: object, cache: Path | None = None) -> tuple[float, float]:
        """Seconds, and peak gigabytes."""
        with tempfile.TemporaryDirectory() as scratch:
            words = [str(word).replace("{}", scratch) for word in command]
            began = time.monotonic()
            kilobytes = subprocess.check_output(
                [sys.executable, "-c", LAUNCHER, sys.executable, "-m", *words],
                env=os.environ | {"PLAYLENS_CACHE": str(cache or Path(scratch, "cache"))},
            )
            return time.monotonic() - began, int(kilobytes) / 2**20

    def analyze(
        self, videos: Sequence[Path], *options: object, cache: Path | None = None
    ) -> tuple[float, float]:
        return self.run("playlens", "analyze", *videos, "-o", "{}/out", *options, cache=cache)

    def prepare(self) -> None:
        if not self.normal.exists():
            playlens.learn(self.good, self.normal)

    @property
    def normal(self) -> Path:
        return self.work / "doom-glitches-default.normal"

    def joined(self, seconds: float, size: tuple[int, int], fps: int) -> Path:
        """The Doom clips end to end, scaled and retimed. Encoding is slow, so a part repeats."""
        once, path = (self.work / f"{size[1]}p-{end}.mp4" for end in ("once", f"{seconds:.0f}"))
        partial = self.work / "partial.mp4"
        if not once.exists():
            sources = [*self.good[:2], self.glitches[0]]
            frames = (frame for source in sources for frame in av.open(source).decode(video=0))
            with av.open(partial, "w") as output:
                stream = output.add_stream(
                    "libx264", fps, {"preset": "veryfast"}, width=size[0], height=size[1]
                )
                for number, frame in enumerate(frames):
                    frame = frame.reformat(*size)
                    frame.pts, frame.time_base, frame.pict_type = number, 1 / stream.average_rate, 0
                    output.mux(stream.encode(frame))
                output.mux(stream.encode())
            partial.replace(once)
        if not path.exists():
            _repeat(once, partial, round(seconds * fps))
            partial.replace(path)
        return path

    def modes(self) -> list[Row]:
        videos, vectors = self.labelled + self.glitches, self.work / "peer.npz"
        peer, _ = self.run("benchmarks.peers", "siglip", vectors, *videos)
        untaught, again = self._twice(videos)
        taught, _ = self.analyze(videos, "--modes", taught_on(self.labelled[0], self.work))
        script = "one frame a second"
        return [
            ["modes, untaught", untaught, script, peer, ""],
            ["modes, taught", taught, script, peer, ""],
            ["the untaught run with a new phrase", again, "the first run", untaught, ""],
        ]

    def _twice(self, videos: Sequence[Path]) -> tuple[float, float]:
        """Seconds of a first run, and of a second whose modes have a phrase that is new."""
        with tempfile.TemporaryDirectory() as scratch:
            cache, edited = Path(scratch), Path(scratch, "edited.toml")
            built_in = (DATA / "modes.toml").read_text()
            edited.write_text(built_in.replace("a boss fight", "a final battle"))
            first, _ = self.analyze(videos, cache=cache)
            return first, self.analyze(videos, "--modes", edited, cache=cache)[0]

    def anomalies(self) -> list[Row]:
        bank = self.work / "bank.npy"  # what it holds has no effect on the time
        np.save(
            bank, unit(np.random.default_rng(0).normal(size=(peers.DINO_BANK, 384))).astype("f4")
        )
        peer, _ = self.run("benchmarks.peers", "dino", bank, *self.glitches)
        ours, _ = self.analyze(self.glitches, "--no-modes", "--normal", self.normal)
        return [["anomalies alone", ours, "DINOv2 patch neighbours", peer, ""]]

    def hd(self) -> list[Row]:
        video = self.joined(HD_SECONDS, HD, 60)
        if not (normal := self.work / "1080p.normal").exists():  # so that every frame is watched
            playlens.learn(video, normal, reading=playlens.ReadOptions(end=GOOD_HD_SECONDS))
        peer, _ = self.run("benchmarks.peers", "decode", video)
        modes = {
            "the gate on 1080p60": ["--no-modes"],
            "with taught modes too": ["--modes", taught_on(self.labelled[0], self.work)],
        }
        rows: list[Row] = []
        for name, own in modes.items():
            seconds, found = self._findings(video, "--normal", normal, "--checks", *own)
            tally = tally_clip(self._hd_faults(), found, HD_SECONDS, new_level=False)
            note = f"{len(tally.hits)}/{len(tally.verdicts)} faults, {tally.false_alarms} false"
            rows.append([name, seconds, "decoding", peer, note])
        return rows

    def _hd_faults(self) -> list[Event]:
        return [
            Event(*(offset + time * DOOM_FPS / 60 for time in span[:2]), span.label)
            for offset in (GOOD_HD_SECONDS, GOOD_HD_SECONDS + HD_SECONDS / 2)
            for span in true_spans(self.glitches[0])
        ]

    def _findings(self, video: Path, *options: object) -> tuple[float, list[Finding]]:
        with tempfile.TemporaryDirectory() as output:
            seconds, _ = self.run("playlens", "analyze", video, "-o", output, *options)
            found = playlens.load_result(Path(output, video.stem)).anomalies or []
        return seconds, [Finding(own.start, own.end, own.kind) for own in found]

    def replay(self) -> list[Row]:
        """An unchanged play, against the same with a second more."""
        video, baseline = (self.joined(GOOD_HD_SECONDS + more, HD, 60) for more in (0, 1))
        peer, _ = self.run("benchmarks.peers", "decode", video, baseline)
        ours, found = self._findings(video, "--baseline", baseline)
        return [["`--baseline` on 1080p60", ours, "decoding both", peer, f"{len(found)} false"]]

    def gate(self) -> list[Row]:
        videos, options = [self.good[0], *self.glitches], ("--no-modes", "--normal", self.normal)
        alone, _ = self.analyze(videos, *options, "--jobs", 1)
        return [["a night at 360p", self.analyze(videos, *options)[0], "`--jobs 1`", alone, ""]]

    def night(self) -> list[Row]:
        """Brief runs, so that what a night costs besides reading them shows."""
        (folder := self.work / "night").mkdir(exist_ok=True)
        videos = [folder / f"{number:03}.mp4" for number in range(10 * NIGHT)]
        if not videos[-1].exists():
            frames = (own for path in self.good * 4 for own in av.open(path).decode(video=0))
            for video in videos:
                writer = VideoWriter(DOOM_FPS, 25)
                for number, frame in enumerate(itertools.islice(frames, BRIEF_FRAMES)):
                    writer.write(number / DOOM_FPS, frame.to_ndarray(format="rgb24"))
                video.write_bytes(writer.finish())
        few, many = (
            self.analyze(own, "--no-modes", "--normal", self.normal, "--jobs", 2)[0]
            for own in (videos[::10], videos)
        )
        return [[f"a night of {len(videos)} runs", many, f"one of {NIGHT}", few, ""]]

    def _both(self, video: Path) -> dict[str, tuple[float, float]]:
        return {
            "`analyze`": self.analyze([video], "--normal", self.normal),
            "`learn`": self.run("playlens", "learn", video, "-o", "{}/model"),
        }

    def busy(self) -> list[Row]:
        quiet = self._both(video := self.joined(BUSY_SECONDS, SIZE_360P, DOOM_FPS))
        others = [subprocess.Popen([sys.executable, "-c", "while 1: pass"]) for _ in range(cores())]
        try:
            busy = self._both(video)
        finally:
            for process in others:
                process.kill()
                process.wait()
        return [
            [f"{n}, every core busy", busy[n][0], "a quiet machine", quiet[n][0], ""] for n in busy
        ]

    def memory(self) -> list[Row]:
        """In megabytes."""
        short, long = (
            self._both(self.joined(60 * self.minutes * n, SIZE_360P, DOOM_FPS)) for n in (1, 10)
        )
        return [
            [
                f"memory of {n}, {10 * self.minutes:g} min",
                1024 * long[n][1],
                "a tenth",
                1024 * short[n][1],
                "",
            ]
            for n in long
        ]


def _repeat(source: Path, target: Path, frames: int) -> None:
    with av.open(target, "w") as output, av.open(source) as template:
        original = template.streams.video[0]
        stream = output.add_stream_from_template(original)
        for turn in range(math.ceil(frames / original.frames)):
            with av.open(source) as container:
                packets = filter(lambda packet: packet.size, container.demux(video=0))
                for packet in itertools.islice(packets, frames - turn * original.frames):
                    packet.pts += turn * original.duration
                    packet.dts += turn * original.duration
                    packet.stream = stream
                    output.mux(packet)


def main() -> None:
    parts = ("modes", "anomalies", "hd", "replay", "gate", "night", "busy", "memory")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*", default=parts, help=", ".join(parts))
    parser.add_argument("--minutes", type=float, default=2, help="of the shorter video for memory")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(arguments.data, arguments.work, arguments.minutes)
    bench.prepare()
    table = []
    for part in arguments.parts:
        runs = [
            remembered(bench.work / f"speed-{part}-{number}.json", getattr(bench, part))
            for number in range(1 if part in ("memory", "night") else RUNS)
        ]
        for rows in zip(*runs, strict=True):
            ranked = sorted(rows, key=lambda row: row[1] / row[3])
            work, ours, beside, peer, note = ranked[len(ranked) // 2]
            ratios = " ".join(f"{row[1] / row[3]:.3f}" for row in ranked)
            table.append((work, f"{ours:.1f}", beside, f"{peer:.1f}", ours / peer, ratios, note))
    print_table(("Work", "Seconds or MB", "Beside", "Its", "Median ratio", "All runs", ""), table)


if __name__ == "__main__":
    main()
