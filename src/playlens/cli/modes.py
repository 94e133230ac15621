"""Commands about interaction modes."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import playlens
from playlens.base.files import DATA
from playlens.base.times import clock
from playlens.cli import options as o
from playlens.cli.console import finish, say, say_json, say_table
from playlens.modes.methods import DEFAULT_METHOD
from playlens.perception.loading import Models

LabelFps = Annotated[
    float | None,
    typer.Option(metavar="N", help="The frames a second that labels count, if not the video's."),
]


def classify(
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(metavar="INPUT", help="Images, folders of them, .txt, .csv or .jsonl."),
    ] = None,
    text: Annotated[list[str] | None, typer.Option(help="A text to judge. Repeatable.")] = None,
    modes: o.Modes = None,
    method: o.Method = DEFAULT_METHOD,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show scores, closest examples and actions.")
    ] = False,
    as_json: o.Json = False,
    image_model: o.ImageModel = o.DEFAULT.image,
    text_model: o.TextModel = o.DEFAULT.text,
    caption_model: o.CaptionModel = o.DEFAULT.caption,
) -> None:
    """Say which modes still images and texts are in."""
    models = Models(image_model, text_model, caption_model)
    done = playlens.classify(
        inputs or (), text=text or (), modes=modes, method=method, models=models
    )
    for answer in done.answers:
        if as_json:
            say_json(asdict(answer))
            continue
        say(f"{answer.source}: {', '.join(answer.modes) or 'no mode'}")
        details = [
            ("scores", ", ".join(f"{mode} {score:.2f}" for mode, score in answer.scores.items())),
            ("read", answer.text),
            *(("like", f"{example.text} ({example.mode})") for example in answer.closest),
            ("actions", ", ".join(answer.actions)),
        ]
        for name, detail in details:
            if explain and detail:
                say(f"  {name}: {detail}")
    finish(failures=done.failures)


def label(
    recordings: o.Recordings,
    output: o.Folder = Path("playlens-labels"),
    count: Annotated[int, typer.Option(metavar="N", help="How many moments to ask about.")] = 40,
    modes: o.Modes = None,
    crop: o.Crop = None,
    ignore: o.Ignore = None,
    start: o.Start = "0",
    end: o.End = None,
    fps: o.Fps = 30,
    seed: o.Seed = 0,
    image_model: o.ImageModel = o.DEFAULT.image,
) -> None:
    """Pick the moments worth labelling, and write a page that asks you their modes."""
    reading = o.reading(crop, ignore, start, end, fps)
    done = playlens.label(
        recordings,
        output,
        count=count,
        modes=modes,
        reading=reading,
        seed=seed,
        models=Models(image_model),
    )
    if done.count:
        say(
            f"Moments: {done.count}" + ("; the rest would teach nothing new" * (done.count < count))
        )
        say(f"Answer them in {done.page}, or correct {done.moments} in a spreadsheet.")
        say(f"Then run: {done.command}")
    else:
        say("Moments: 0; nothing is doubtful or new")
    finish(done.warnings, done.failures)


def teach(
    labelled: o.Labelled,
    output: o.File = Path("game.modes"),
    modes: o.Modes = None,
    crop: o.Crop = None,
    ignore: o.Ignore = None,
    start: o.Start = "0",
    end: o.End = None,
    fps: o.Fps = 30,
    label_fps: LabelFps = None,
    spot: Annotated[
        list[str] | None,
        typer.Option(metavar="MODE=L,T,R,B", help="Where a mode's sign is. Repeatable."),
    ] = None,
    sheet: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write an HTML page of where each mode is read from."),
    ] = None,
    image_model: o.ImageModel = o.DEFAULT.image,
) -> None:
    """Add labelled examples to the modes, and write a mode set for --modes."""
    reading = o.reading(crop, ignore, start, end, fps)
    done = playlens.teach(
        labelled,
        output,
        modes=modes,
        reading=reading,
        models=Models(image_model),
        label_fps=label_fps,
        spot={text.rpartition("=")[0]: o.region(text.rpartition("=")[2]) for text in spot or ()},
        sheet=sheet,
    )
    say("Examples: " + ", ".join(f"{mode} {count}" for mode, count in done.examples.items()))
    held_out = done.held_out
    if held_out.f1:
        say_table(
            ("mode", "stretches", "held-out F1", "untaught F1"),
            [
                (mode, count, held_out.f1.get(mode, "-"), held_out.untaught_f1.get(mode, "-"))
                for mode, count in held_out.stretches.items()
            ],
        )
    elif held_out.stretches:
        say("Held out: no scores, which need two stretches each of two modes")
    for labelled_as, answered, share in held_out.confusions:
        say(f"Confused: {share:.0%} of {labelled_as} was taken for {answered}")
    for mode, regions in done.spots.items():
        boxes = " and ".join(",".join(f"{side:.2g}" for side in own) for own in regions[:3])
        say(f"Read from: {mode}, {boxes or 'the whole picture'}")
    if done.spots:
        say(
            f"Spots: {sheet}"
            if sheet
            else "To see those spots, or mark one, add --sheet spots.html"
        )
    for advice in held_out.advice:
        say(f"Label next: {advice}")
    say(f"Mode set: {done.path}")
    finish(done.warnings, done.failures)


def search(
    query: Annotated[str, typer.Argument(help="Words, or the path of an example image.")],
    results: Annotated[Path, typer.Argument(metavar="DIR", help="What `analyze` wrote.")] = Path(
        "playlens-out"
    ),
    top: Annotated[int, typer.Option(metavar="N", help="How many moments to list.")] = 10,
    words: Annotated[
        bool, typer.Option("--words", help="Find the words written on the screen (extra: ocr).")
    ] = False,
    weak: Annotated[
        bool, typer.Option("--weak", help="With --words, also list the nearest spellings.")
    ] = False,
    sheet: Annotated[
        Path | None,
        typer.Option(
            "--sheet", "-o", metavar="FILE", help="Write an HTML page of the hits' stills."
        ),
    ] = None,
    as_json: o.Json = False,
    image_model: o.ImageModel = o.DEFAULT.image,
) -> None:
    """Find moments in analysed recordings."""
    models = None if image_model == o.DEFAULT.image else Models(image_model)
    hits = playlens.search(
        query, results, top=top, words=words, weak=weak, sheet=sheet, models=models
    )
    if as_json:
        for hit in hits:
            say_json(asdict(hit))
    elif hits:
        say_table(
            ("score", "time", "stretch", "recording", ""),
            [
                (
                    h.score,
                    clock(h.time),
                    f"{clock(h.start)}-{clock(h.end)}",
                    h.source,
                    "doubtful" * h.doubtful,
                )
                for h in hits
            ],
        )
        say(f"Contact sheet: {sheet}" if sheet else "To see them, add --sheet hits.html")
    else:
        say("Nothing matches. --weak lists the nearest spellings.")


def print_modes() -> None:
    """Print the built-in mode set, to copy and edit."""
    print((DATA / "modes.toml").read_text(), end="")


def adapt(
    corpus: Annotated[
        list[Path],
        typer.Argument(
            metavar="CORPUS", help="Manuals and dialogue: text, subtitles, tables or folders."
        ),
    ],
    output: o.Folder = Path("adapted-encoder"),
    labelled: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A table of text,modes to score before and after."),
    ] = None,
    modes: o.Modes = None,
    steps: Annotated[
        int | None, typer.Option(help="Batches to train on; by default one pass.")
    ] = None,
    seed: o.Seed = 0,
    text_model: o.TextModel = o.DEFAULT.text,
) -> None:
    """Fine-tune the sentence encoder on a game's own words, and measure the effect."""
    done = playlens.adapt(
        corpus,
        output,
        labelled=labelled or (),
        modes=modes,
        steps=steps,
        seed=seed,
        models=Models(text=text_model),
    )
    rows = [("finds the next sentence (held out)", *done.neighbour_accuracy)]
    rows += [("macro-F1 of the modes", *done.macro_f1)] if done.macro_f1 else []
    say_table(("measure", "before", "after"), rows)
    say(f"Encoder, for --text-model: {done.path}")


def evaluate(
    labelled: o.Labelled,
    modes: o.Modes = None,
    method: o.Method = DEFAULT_METHOD,
    as_json: o.Json = False,
    crop: o.Crop = None,
    ignore: o.Ignore = None,
    start: o.Start = "0",
    end: o.End = None,
    fps: o.Fps = 30,
    label_fps: LabelFps = None,
    image_model: o.ImageModel = o.DEFAULT.image,
    text_model: o.TextModel = o.DEFAULT.text,
    caption_model: o.CaptionModel = o.DEFAULT.caption,
) -> None:
    """Score a method on labelled modes, beside the keyword and constant baselines."""
    done = playlens.evaluate(
        "modes", labelled, modes=modes, method=method, label_fps=label_fps,
        reading=o.reading(crop, ignore, start, end, fps),
        models=Models(image_model, text_model, caption_model),
    )  # fmt: skip
    if as_json:
        say_json(asdict(done))
    else:
        overall = {done.method: done.scores, **done.baselines}
        say_table(
            (f"{done.items} items", "pair accuracy", "exact match", "macro-F1"),
            [(name, s.pair_accuracy, s.exact_match, s.macro_f1) for name, s in overall.items()],
        )
        say("")
        say_table(
            ("mode", "examples", "precision", "recall", "F1", "balanced accuracy"),
            [(name, *vars(score).values()) for name, score in done.scores.modes.items()],
        )
        if done.mistakes:
            say("")
            say_table(
                ("worst mistakes", "labelled", "answered", "text"),
                [
                    (m.source, ";".join(m.labelled), ";".join(m.answered), m.text[:70])
                    for m in done.mistakes
                ],
            )
    finish(done.warnings, done.failures)
