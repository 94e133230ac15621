"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from playlens.base.errors import PlaylensError
from playlens.base.times import parse_time
from playlens.footage.options import ReadOptions
from playlens.modes.methods import ROUTES, RULES
from playlens.perception.loading import Models

_FOOTAGE, _MODELS = "Footage", "Models (a Hugging Face name or a folder)"

Recordings = Annotated[
    list[Path],
    typer.Argument(
        metavar="RECORDING", help="Videos, folders of videos, or folders of numbered frames."
    ),
]
Labelled = Annotated[
    list[Path],
    typer.Argument(
        metavar="LABELLED",
        help="Videos with NAME.csv, folders of images, tables of text, or saved reviews.",
    ),
]
Folder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")]
Analysed = Annotated[Path, typer.Argument(metavar="DIR", help="What `analyze` wrote.")]
File = Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")]
Modes = Annotated[
    Path | None, typer.Option("--modes", metavar="FILE", help="A mode set, edited or taught.")
]
NoModes = Annotated[bool, typer.Option("--no-modes", help="Look for anomalies only.")]
Normal = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A normal model from `learn`, to find anomalies with."),
]
Checks = Annotated[
    bool,
    typer.Option(
        "--checks", help="Find hangs, black screens, magenta and strobing. Needs no good footage."
    ),
]
Baseline = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="PATH",
        help="The same replay from a good build: a recording, or a folder matched by name. "
        "Repeatable. Modes are then left out, unless an option for them is given.",
    ),
]
OtherCapture = Annotated[
    bool,
    typer.Option(
        "--other-capture",
        help="The good footage was captured in another way: a change of tone, shape, sharpness "
        "or pace that holds throughout is only a warning.",
    ),
]
Known = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE",
        help="An earlier summary.json or review. Its faults don't fail the gate. Repeatable.",
    ),
]
Method = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help=f"A route ({', '.join(ROUTES)}), a rule ({', '.join(RULES)}), or ROUTE+RULE.",
    ),
]
Sensitivity = Annotated[
    float, typer.Option(help="Above 1 finds more anomalies, and more false alarms.")
]
FailOnAnomaly = Annotated[
    bool,
    typer.Option(
        "--fail-on-anomaly",
        help="Exit with 1 for a new anomaly or a partly checked recording. Implies --checks.",
    ),
]
Seed = Annotated[int, typer.Option(help="The same seed gives the same output.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]

Crop = Annotated[
    str | None,
    typer.Option(
        metavar="L,T,R,B",
        help="Use only this region, in shares of the frame.",
        rich_help_panel=_FOOTAGE,
    ),
]
Ignore = Annotated[
    list[str] | None,
    typer.Option(
        metavar="L,T,R,B",
        help="Blank this region, such as a webcam. Repeatable.",
        rich_help_panel=_FOOTAGE,
    ),
]
Start = Annotated[
    str,
    typer.Option(metavar="TIME", help="Begin here: seconds or mm:ss.", rich_help_panel=_FOOTAGE),
]
End = Annotated[
    str | None, typer.Option(metavar="TIME", help="Stop here.", rich_help_panel=_FOOTAGE)
]
Fps = Annotated[
    float,
    typer.Option(
        help="The rate of a folder of frames, or of screen capture.", rich_help_panel=_FOOTAGE
    ),
]

ImageModel = Annotated[
    str,
    typer.Option(
        envvar="PLAYLENS_IMAGE_MODEL",
        metavar="MODEL",
        help="A SigLIP model.",
        rich_help_panel=_MODELS,
    ),
]
TextModel = Annotated[
    str,
    typer.Option(
        envvar="PLAYLENS_TEXT_MODEL",
        metavar="MODEL",
        help="A sentence-transformers model.",
        rich_help_panel=_MODELS,
    ),
]
CaptionModel = Annotated[
    str,
    typer.Option(
        envvar="PLAYLENS_CAPTION_MODEL",
        metavar="MODEL",
        help="A SmolVLM model.",
        rich_help_panel=_MODELS,
    ),
]
DEFAULT = Models()


def reading(
    crop: str | None, ignore: list[str] | None, start: str, end: str | None, fps: float
) -> ReadOptions:
    regions = [region(text) for text in ignore or []]
    return ReadOptions(
        region(crop) if crop else None, regions, _time(start), _time(end) if end else None, fps
    )


def region(text: str) -> list[float]:
    try:
        return [float(side) for side in text.split(",")]
    except ValueError:
        raise PlaylensError(
            f"{text} is not a region; give four numbers, such as 0.8,0,1,0.25"
        ) from None


def _time(text: str) -> float:
    if (seconds := parse_time(text)) is None:
        raise PlaylensError(f"{text} is not a time; give seconds (12.5) or mm:ss (1:05)")
    return seconds
