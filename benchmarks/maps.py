"""The map, and "perhaps stuck", against the engines' own positions.

`python -m benchmarks.maps WORK [--record-only] [NAME...]`. A rerun resumes.
"""

import argparse
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist, pdist

import playlens
from benchmarks.builds import plan as godot_plan
from benchmarks.builds.recording import played, raw_frames
from benchmarks.common import print_table
from benchmarks.recorder import doom
from playlens.base.files import write_file
from playlens.base.types import Array, Picture
from playlens.footage.encoding import VideoWriter
from playlens.results.result import require_results

SESSIONS, SECONDS, STRIDE = 6, 60, 3
LEVELS = "map01", "e1m2", "map08", "e2m1", "e1m5", "map15"
VILLAGE, CROWD = "village", "map01-50"  # the latter is one level, with that many sessions
# In each engine's units: a room's side, or about a second of running; a tenth of the lap.
NEAR = {"doom": 300, VILLAGE: 4}
STUCK_SECONDS, STUCK_WITHIN, ROAMING = 30, 500, 1000  # how far apart a window's positions are


class Circling(doom.Bot):
    """Plays for a while, and then orbits a point that it can't reach."""

    FREE_TICS = 15 * doom.FPS
    tics = 0

    def act(self, view: doom.View, position: Array) -> list[float]:
        self.tics += 1
        return super().act(view, position) if self.tics < self.FREE_TICS else self.failing()

    def failing(self) -> list[float]:
        return [1, 4 + self.rng.normal(0, 1), 0, 0]


class Pacing(Circling):
    def failing(self) -> list[float]:
        turning = self.tics % 60 < 30
        return [float(not turning), turning * (6 + self.rng.normal(0, 1)), 0, 0]


class Cornered(Circling):
    """Pushes on into whatever is ahead, turning a little to each side."""

    def failing(self) -> list[float]:
        return [1, 1.5 * np.sin(self.tics / 9) + self.rng.normal(0, 0.3), 0, 0]


STUCK = {"circling": Circling, "pacing": Pacing, "cornered": Cornered}


def record(name: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for seed in range(int(name.partition("-")[2] or SESSIONS)):
        if (video := folder / f"{seed}.mp4").exists():
            continue
        if name == VILLAGE:
            clip = godot_plan.Clip(VILLAGE, "", "", 1, (), seed)
            with played(clip, log := video.with_suffix(".txt"), 2 * STRIDE) as raw:
                logged = re.findall(r"t=(\S+) .*pos=\((.*), .*, (.*)\)", log.read_text())
                frames = np.ascontiguousarray(raw_frames(raw))
                _write(video, frames, godot_plan.FPS / 2 / STRIDE, np.array(logged, float))
        else:
            level, bot = (
                (LEVELS[seed], STUCK[name]) if name in STUCK else (name.split("-")[0], doom.Bot)
            )
            views = doom.play([level], SECONDS, seed, 640, player=bot)
            kept = [
                (v.picture, n / doom.FPS, *v.position)
                for n, v in enumerate(views)
                if not n % STRIDE
            ]
            track = np.array([own[1:] for own in kept])
            _write(video, (own[0] for own in kept), doom.FPS / STRIDE, track)


def _write(video: Path, pictures: Iterable[Picture], rate: float, track: Array) -> None:
    """`track` has rows of a time and two coordinates."""
    writer = VideoWriter(rate, 23, "veryfast")
    for number, picture in enumerate(pictures):
        writer.write(number / rate, picture)
    np.save(video.with_suffix(".npy"), track)
    write_file(video, writer.finish())


def positions(video: Path, times: Array) -> Array:
    clock, *axes = np.load(video.with_suffix(".npy")).T
    return np.column_stack([np.interp(times, clock, own) for own in axes])


def near_share(visits: Iterable[tuple[object, Array]], near: float) -> float:
    """Of places with several visits: those whose middle is near that of the most central one."""
    by_place: dict[object, list[Array]] = {}
    for place, middle in visits:
        by_place.setdefault(place, []).append(middle)
    counts = [
        ((cdist(own, own) < near).sum(axis=1).max() - 1, len(own) - 1) for own in by_place.values()
    ]
    together, all_others = np.sum(counts, axis=0)
    return float(together / all_others)


def stuck_counts(result: playlens.Result) -> list[int]:
    """Seconds that were stuck, and of those flagged; then the same of seconds spent roaming."""
    times = np.arange(0.5, result.duration)
    track = positions(Path(result.location), times)
    stuck, slow, flagged = np.zeros((3, len(times)), bool)
    for first in range(len(times) - STUCK_SECONDS + 1):
        width = pdist(track[window := slice(first, first + STUCK_SECONDS)]).max()
        stuck[window] |= width < STUCK_WITHIN
        slow[window] |= width < ROAMING
    for own in result.stuck:
        flagged |= (times >= own.start) & (times <= own.end)
    return [int(own.sum()) for own in (stuck, stuck & flagged, ~slow, ~slow & flagged)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("names", nargs="*", default=[*LEVELS, CROWD, VILLAGE, *STUCK])
    parser.add_argument("--record-only", action="store_true")
    arguments = parser.parse_intermixed_args()
    table = []
    for name in arguments.names:
        record(name, footage := arguments.work / name / "footage")
        if arguments.record_only:
            continue
        if not (out := arguments.work / name / "out").joinpath("episodes.csv").exists():
            playlens.analyze(footage, out)
        results = list(require_results(out).values())
        visits = playlens.map(out).visits
        middles = [
            (
                own.place,
                positions(footage / Path(own.source).name, np.linspace(own.start, own.end, 9)).mean(
                    axis=0
                ),
            )
            for own in visits
        ]
        near = NEAR.get(name, NEAR["doom"])
        shuffled = np.random.default_rng(0).permutation([place for place, _ in middles])
        chance = near_share(zip(shuffled, (middle for _, middle in middles), strict=True), near)
        covered = sum(own.end - own.start for own in visits) / sum(own.duration for own in results)
        stuck, found, roaming, wrong = np.sum([stuck_counts(own) for own in results], axis=0)
        flags = ("-", "-") if name == VILLAGE else (f"{found} of {stuck}", f"{wrong} of {roaming}")
        table.append(
            (
                name,
                len(set(shuffled)),
                len(visits),
                covered,
                near_share(middles, near),
                chance,
                *flags,
            )
        )
    header = "Level", "Places", "Visits", "Time in places", "Near", "By chance"
    print_table((*header, "Stuck s flagged", "Roaming s flagged"), table)


if __name__ == "__main__":
    main()
