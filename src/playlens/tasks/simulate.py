"""`simulate`: footage of an evolving predator-prey world, with its true states."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from playlens.alife.parameters import load_parameters
from playlens.alife.picture import FPS, draw
from playlens.base import progress
from playlens.base.errors import PlaylensError, import_extra
from playlens.base.files import head, prepare_file, write_file
from playlens.base.types import PathLike, Span
from playlens.base.types import runs as true_runs
from playlens.footage.encoding import VideoWriter

MAX_STEPS = 200_000
CHUNK = 250  # steps that are held at once


@dataclass(frozen=True)
class Run:
    """`steps` is fewer than was asked for if `extinct` names a species. `states` are in seconds."""

    video: Path
    steps: int
    extinct: str | None
    states: list[Span]


def world_writer() -> VideoWriter:
    return VideoWriter(FPS, quality=16, preset="veryfast")


def _is_simulated(path: Path) -> bool:
    """A run's plot is written first, and vouches for the files of its name."""
    plot = path.with_suffix(".png")
    return plot.is_file() and b"Matplotlib" in head(plot)


def simulate(
    output: PathLike = "playlens-world",
    *,
    runs: int = 1,
    seed: int = 0,
    steps: int = 3000,
    random_share: float = 0.0,
    parameters: PathLike | None = None,
) -> list[Run]:
    """Write NAME.mp4, NAME.csv (start,end,kind) and NAME.png for each run. Needs the `alife` extra.

    Args:
        seed: That of the first run; the others count up from it.
        random_share: The chance that a rabbit, at the start or at birth, moves at random.
        parameters: A TOML file like the one that `playlens simulate --print-parameters` prints.
    """
    limits = {
        "runs": (runs, 1, 100_000),
        "seed": (seed, 0, 2**63),
        "steps": (steps, 1, MAX_STEPS),
        "random-share": (random_share, 0, 1),
    }
    for name, (value, least, most) in limits.items():
        if not least <= value <= most:
            raise PlaylensError(f"{name} is {value}; give {least} to {most}")
    laws, output = load_parameters(parameters), Path(output)
    import_extra("numba", "alife")
    import_extra("matplotlib", "alife")
    from playlens.alife.plot import plot_run
    from playlens.alife.world import STATES, World, states

    finished = []
    for own_seed in progress.track(range(seed, seed + runs), "Runs"):
        video = output / f"{'random' if random_share else 'run'}_{own_seed:04}.mp4"
        for suffix in (".csv", ".png", ".mp4"):
            prepare_file(video.with_suffix(suffix), "a simulated run", _is_simulated)
        world, writer = World(laws, own_seed, random_share), world_writer()
        counts, done = [], 0
        with progress.stage("Simulating", steps) as update:
            while done < steps and not world.extinct:
                scenes, census = world.advance(min(CHUNK, steps - done))
                counts.append(census)
                for scene in scenes:
                    writer.write(done / FPS, draw(scene))
                    done += 1
                update(done)
        census = np.concatenate(counts)
        labels = states(census)
        spans = sorted(
            Span(a / FPS, b / FPS, state) for state in STATES for a, b in true_runs(labels == state)
        )
        write_file(video.with_suffix(".png"), plot_run(census, labels))
        rows = "".join(f"{span.start:.3f},{span.end:.3f},{span.label}\n" for span in spans)
        write_file(video.with_suffix(".csv"), f"start,end,kind\n{rows}")
        write_file(video, writer.finish())
        finished.append(Run(video, done, world.extinct, spans))
    return finished
