"""Interaction modes: `python -m benchmarks.modes DATA WORK [--footage DIR]`. A rerun resumes.

DATA is the evaluation data; --footage is what `benchmarks.recorder` wrote.
"""

import argparse
import csv
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from sklearn.model_selection import GroupKFold

import playlens
from benchmarks.common import print_table, remembered, taught_on, true_spans
from playlens.base.types import MEDIUM_PIXELS, Array
from playlens.footage.encoding import VideoWriter
from playlens.footage.reader import Reader
from playlens.labels.labelled import Item
from playlens.labels.tables import TableRow, read_table
from playlens.modes.decider import picture_decider
from playlens.modes.methods import RULES
from playlens.modes.modeset import Mode, ModeSet, load_modes, split_modes
from playlens.modes.validation import score_answers
from playlens.perception.image_encoders import image_encoder
from playlens.pipeline.mode_model import Encoding, ModeModel
from playlens.tasks.classify import encode_items

BUILT_IN = load_modes(None)
NAMES = list(BUILT_IN.modes)
ROUTES = {
    "picture": 1,
    "tags": 1,
    "ocr": 1,
    "caption": 4,
}  # every nth screenshot; captions are slow
SMALL_TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
OTHER_LEVELS = ("e1m3", "map11")  # nothing was tuned on these
MEASURES = ("Pair accuracy", "Exact match", "Macro-F1")


def scored(rows: Sequence[TableRow], margins: Array) -> list[float]:
    truth = np.array([[name in split_modes(row["modes"]) for name in NAMES] for row in rows])
    scores = score_answers(truth, margins > 0, NAMES)
    return [scores.pair_accuracy, scores.exact_match, scores.macro_f1]


def ten_sentences() -> ModeSet:
    def cut(mode: Mode) -> Mode:
        return Mode(looks=mode.looks[:10], examples=mode.examples[:10])

    return ModeSet(
        modes={name: cut(mode) for name, mode in BUILT_IN.modes.items()}, none=cut(BUILT_IN.none)
    )


def seconds_each(work: Callable[[Sequence[TableRow]], object], rows: Sequence[TableRow]) -> float:
    """CPU time on a few rows, with the models loaded and an empty cache."""
    with tempfile.TemporaryDirectory() as empty, mock.patch.dict(os.environ, PLAYLENS_CACHE=empty):
        work(rows[-1:])
        began = time.process_time()
        work(rows[:-1])
        return (time.process_time() - began) / (len(rows) - 1)


def encode_screenshots(folder: Path, rows: Sequence[TableRow], route: str) -> dict[str, Any]:
    mode_model = ModeModel(BUILT_IN, route, None)

    def look(rows: Sequence[TableRow]) -> list[Encoding]:
        items = [Item("", image=folder / row["file"]) for row in rows]
        return encode_items(mode_model, items, [])[1]

    seen = [(None if p.vector is None else p.vector.tolist(), p.read) for p in look(rows)]
    return {"encodings": seen, "seconds": seconds_each(look, rows[:: len(rows) // 5])}


def screenshots(folder: Path, work: Path, routes: Sequence[str]) -> None:
    every, table = read_table(folder / "labels.csv", ("file", "modes")), []
    for route in routes:
        rows = every[:: ROUTES[route]]
        seen = remembered(
            work / f"screenshots-{route}.json", partial(encode_screenshots, folder, rows, route)
        )
        encodings = [
            Encoding(vector and np.array(vector), read) for vector, read in seen["encodings"]
        ]

        def add(
            name: str,
            margins: Array,
            rows: Sequence[TableRow] = rows,
            seconds: float = seen["seconds"],
        ) -> None:
            table.append((name, len(rows), *scored(rows, margins), f"{seconds:.1f}"))

        for rule in RULES:
            if rule != ("constant" if route in ("tags", "caption") else "keywords") and (
                route != "ocr" or rule == "soft"
            ):
                add(
                    f"`{route}+{rule}`",
                    ModeModel(BUILT_IN, f"{route}+{rule}", None).margins(encodings),
                )
        if route == "picture":
            add(
                "default, ten sentences a mode",
                ModeModel(ten_sentences(), route, None).margins(encodings),
            )
            # The shipped typical frame is the mean of these screenshots, so leave games out.
            vectors, margins = (
                np.array([p.vector for p in encodings]),
                np.zeros((len(rows), len(NAMES))),
            )
            encode = image_encoder(playlens.Models().image).encode_texts
            for others, own in GroupKFold(5).split(vectors, groups=[row["game"] for row in rows]):
                decider = picture_decider(BUILT_IN, "soft", encode, vectors[others].mean(axis=0))
                margins[own] = decider.margins(vectors[own])
            add("default, centred on other games", margins)
    print_table(("Screenshots", "Items", *MEASURES, "CPU-seconds an item"), table)


def texts(folder: Path, work: Path) -> None:
    rows = read_table(folder / "labelled.csv", ("text", "modes"))
    captions = read_table(folder / "paper-captions.csv", ("text", "modes"))
    paper = read_table(folder / "paper-examples.csv", ("text", "modes"))
    papers_modes = ModeSet(
        modes={n: Mode(examples=[r["text"] for r in paper if r["modes"] == n]) for n in NAMES}
    )

    def measure(modes: ModeSet, rule: str, model: str = playlens.Models().text) -> list[object]:
        mode_model = ModeModel(modes, rule, playlens.Models(text=model))
        on_captions = mode_model.text_margins([row["text"] for row in captions])
        held = sum(
            own[NAMES.index(row["modes"])] > 0
            for row, own in zip(captions, on_captions, strict=True)
        )

        def judge(rows: Sequence[TableRow]) -> Array:
            return mode_model.text_margins([row["text"] for row in rows])

        return [
            *scored(rows, judge(rows)),
            f"{held}/{len(captions)}",
            seconds_each(judge, rows[::20]),
        ]

    def from_actions() -> list[object]:
        playlens.teach(folder / "actions.csv", work / "actions.modes")
        return measure(load_modes(work / "actions.modes"), "soft", SMALL_TEXT_MODEL)

    def adapted() -> list[object]:
        encoder = work / "adapted"
        small = playlens.Models(text=SMALL_TEXT_MODEL)
        done = remembered(
            work / "adapt.json",
            lambda: asdict(
                replace(playlens.adapt(folder / "actions.csv", encoder, models=small), path=None)
            ),
        )
        print(
            "adapt: next-sentence accuracy {:.3f} before, {:.3f} after\n".format(
                *done["neighbour_accuracy"]
            )
        )
        return measure(BUILT_IN, "soft", str(encoder))

    jobs = {f"`{rule}`": partial(measure, BUILT_IN, rule) for rule in RULES} | {
        "`aegim`, the paper's 40 examples": partial(measure, papers_modes, "aegim"),
        "`keywords`, the paper's 40 examples": partial(measure, papers_modes, "keywords"),
        "default, ten sentences a mode": partial(measure, ten_sentences(), "soft"),
        "default with MiniLM": partial(measure, BUILT_IN, "soft", SMALL_TEXT_MODEL),
        "default with MiniLM, taught from the action log": from_actions,
        "default with MiniLM after `adapt`": adapted,
    }
    table = [
        (name, *remembered(work / f"text-{number}.json", job))
        for number, (name, job) in enumerate(jobs.items())
    ]
    print_table(("Texts", *MEASURES, "Paper's captions", "CPU-seconds an item"), table)


def only(video: Path, mode: str, work: Path) -> Path:
    """A recording of nothing but the stretches with that label."""
    path, reader = work / f"{video.stem}-only-{mode}.mp4", Reader(video, playlens.ReadOptions())
    if not path.exists():
        spans = [span for span in true_spans(video) if span.label == mode]
        frames = (frame for span in spans for frame in reader.between(span.start, span.end))
        writer = VideoWriter(reader.rate, quality=18)
        for number, frame in enumerate(frames):
            writer.write(number / reader.rate, frame.picture(MEDIUM_PIXELS))
        path.write_bytes(writer.finish())
    return path


def timelines(videos: Sequence[Path], work: Path) -> None:
    """The first two videos teach each other, and the first teaches the rest."""

    def measure(video: Path, teacher: Path) -> list[object]:
        taught = taught_on(teacher, work)
        row: list[object] = [video.stem, teacher.stem]
        row += [
            playlens.evaluate("modes", video, modes=m).scores.modes["threat"].balanced_accuracy
            for m in (None, taught)
        ]
        for mode in ("explore", "threat"):
            clip = only(video, mode, work)
            results = [
                playlens.analyze(clip, work / "out", modes=m).results[0] for m in (None, taught)
            ]
            shares = [
                sum(s.end - s.start for s in r.modes if s.mode == "threat") / r.duration
                for r in results
            ]
            row.append(" / ".join(f"{share:.0%}" for share in shares))
        return row

    table = [
        remembered(
            work / f"timeline-{video.stem}.json", partial(measure, video, videos[int(number == 0)])
        )
        for number, video in enumerate(videos)
    ]
    print_table(
        (
            "Level",
            "Taught on",
            "Untaught",
            "Taught",
            "Threat when only exploring",
            "When only fighting",
        ),
        table,
    )


def video_forms(data: Path, work: Path) -> None:
    folder, taught = data / "video-forms", taught_on(data / "doom-modes" / "test", work)
    done = playlens.analyze(folder, work / "forms", modes=taught)
    results, right = {Path(result.source).name: result for result in done.results}, []
    with (folder / "expected.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if (result := results.get(row["file"])) is None:
                outcome = "error"
            elif not result.complete:
                outcome = "partial"
            else:
                same = [span.mode for span in result.modes] == ["explore", "threat"]
                on_time = (
                    same
                    and abs(result.modes[1].start - 6) <= 1
                    and abs(result.duration - 12) <= 0.3
                )
                outcome = "same" if on_time else f"different: {result.modes}"
            right.append(outcome == row["expect"])
            if not right[-1]:
                print(row["file"], outcome)
    print(f"video forms as expected: {sum(right)} of {len(right)}\n")


def search(data: Path, work: Path) -> None:
    folder = data / "doom-modes" / "test"
    playlens.analyze(folder, work / "search")
    shown = 0
    for hit in playlens.search("a monster attacking the player", work / "search", top=5):
        spans = true_spans(Path(hit.source))
        shown += any(span.start <= hit.time < span.end and span.label == "threat" for span in spans)
    print(f"search: {shown} of the top 5 show a monster\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--footage", type=Path)
    parser.add_argument("--routes", nargs="+", choices=ROUTES, default=list(ROUTES))
    parser.add_argument(
        "--parts", nargs="+", default=("screenshots", "texts", "timelines", "forms", "search")
    )
    arguments = parser.parse_args()
    data, work = arguments.data, arguments.work
    videos = sorted(data.glob("doom-modes/test/*.mp4"))
    videos += (
        [arguments.footage / "modes" / f"{level}.mp4" for level in OTHER_LEVELS]
        if arguments.footage
        else []
    )
    parts = {
        "screenshots": partial(screenshots, data / "screenshots", work, arguments.routes),
        "texts": partial(texts, data / "text", work),
        "timelines": partial(timelines, videos, work),
        "forms": partial(video_forms, data, work),
        "search": partial(search, data, work),
    }
    work.mkdir(parents=True, exist_ok=True)
    for name in arguments.parts:
        parts[name]()


if __name__ == "__main__":
    main()
