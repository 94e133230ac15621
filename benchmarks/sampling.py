"""The accuracy that goes with the speed: `python -m benchmarks.sampling DATA FOOTAGE WORK`.

playlens beside the plain script, on the Freedoom levels of DATA and of the recorder.
A rerun resumes.
"""

import argparse
import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import playlens
from benchmarks import peers
from benchmarks.common import print_table, remembered, taught_on, true_spans
from playlens.base.types import unit
from playlens.modes.modeset import load_modes
from playlens.modes.segments import STEP
from playlens.modes.teaching import modes_at
from playlens.modes.validation import score_answers
from playlens.pipeline.mode_model import Encoding, ModeModel

SIZE_360P = 640, 360


def script_accuracy(video: Path, encodings: Sequence[Encoding], modes: Path | None) -> float:
    """Its vectors get playlens's own decision rule, and each holds for its second."""
    threat = ModeModel(load_modes(modes), "picture", None).margins(encodings)[:, 0] > 0
    spans = true_spans(video)
    pairs = np.array([
        ("threat" in true, threat[min(round(time), len(threat) - 1)])
        for time in np.arange(STEP / 2, len(threat), STEP)
        if (true := modes_at(spans, time)) is not None
    ])  # fmt: skip
    return score_answers(pairs[:, :1], pairs[:, 1:], ["threat"]).modes["threat"].balanced_accuracy


def measure(video: Path, teachers: Sequence[Path], work: Path) -> list[float]:
    """playlens's and the script's balanced accuracy of threat: untaught, and then taught."""
    peers.siglip(str(file := work / "script.npz"), str(video))
    pictures = itertools.chain.from_iterable(peers.sampled(video, 1, SIZE_360P))
    cheap = ModeModel(load_modes(None), "picture", None, teaching=True).cheap_encoding
    encodings = [
        replace(cheap(picture), vector=vector)
        for vector, picture in zip(unit(np.load(file)[video.stem]), pictures, strict=True)
    ]

    def both(modes: Path | None) -> list[float]:
        ours = playlens.evaluate("modes", video, modes=modes).scores.modes["threat"]
        return [ours.balanced_accuracy, script_accuracy(video, encodings, modes)]

    taught = [both(taught_on(other, work)) for other in teachers if other != video]
    return [*both(None), *np.mean(taught, axis=0).tolist()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "footage", "work"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    (work := arguments.work).mkdir(parents=True, exist_ok=True)
    teachers = sorted(arguments.data.glob("doom-modes/test/*.mp4"))
    levels = {
        video.stem: remembered(
            work / f"sampling-{video.stem}.json", partial(measure, video, teachers, work)
        )
        for video in [*teachers, *sorted(arguments.footage.glob("modes/*.mp4"))]
    }
    levels["mean"] = np.mean(list(levels.values()), axis=0).tolist()
    header = "Level", "Untaught", "The script", "Taught", "The script"
    print_table(header, [(name, *scores) for name, scores in levels.items()])


if __name__ == "__main__":
    main()
