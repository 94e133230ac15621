"""`teach`: labelled examples to a mode set."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import ValidationError

from playlens.base.errors import PlaylensError, collecting, first_problem
from playlens.base.files import locked, prepare_file, sparing, unused, write_file
from playlens.base.files import reading as reading_file
from playlens.base.threads import single_threaded
from playlens.base.types import PathLike, Paths, Region, as_paths
from playlens.footage.images import jpeg_of, read_image, shrink
from playlens.footage.options import ReadOptions
from playlens.labels.exports import is_label_studio
from playlens.labels.labelled import Labelled, read_labelled
from playlens.labels.timelines import FrameRates, within_recording
from playlens.labels.timetables import MOMENTS_FILE
from playlens.modes.head import TaughtClassifier
from playlens.modes.methods import DEFAULT_METHOD
from playlens.modes.modeset import (
    NONE,
    ModeSet,
    Signs,
    Taught,
    load_modes,
    misspellings,
    mode_name,
    split_modes,
    understood,
)
from playlens.modes.teaching import PictureExample, with_details, with_examples
from playlens.modes.validation import HeldOut, validate
from playlens.perception.describers import ScreenReader, can_read_screens
from playlens.perception.loading import Models
from playlens.pipeline.analyser import Plan
from playlens.pipeline.mode_model import ModeModel
from playlens.reporting.pages import is_unanswered
from playlens.results.stored import DECISIONS_FILE
from playlens.tasks.classify import encode_items
from playlens.tasks.examples import Examples
from playlens.tasks.known import corrected_videos
from playlens.tasks.label import PAGE_FILE
from playlens.tasks.taught_signs import is_spots_page, spots_page, words_by_mode

FEW_EXAMPLES = 10  # pictures or texts, as many as a mode needs sentences


@dataclass(frozen=True)
class Teaching:
    """`examples` counts what each mode was given, pictures and texts together.

    `spots` are where each taught mode is read from; none if it is from the whole picture.
    """

    path: Path
    examples: dict[str, int]
    warnings: list[str]
    failures: list[str]
    held_out: HeldOut = field(default_factory=HeldOut)
    spots: dict[str, list[Region]] = field(default_factory=dict)


def gather_labelled(
    inputs: Paths, mode_set: ModeSet, rates: FrameRates, failures: list[str]
) -> Labelled:
    labelled = Labelled(as_paths(inputs), rates)
    for path in labelled.given:
        with collecting(failures):
            if path.suffix.lower() == ".json" and not is_label_studio(path):
                labelled.videos += corrected_videos(path, failures)
            else:
                read_labelled(path, mode_set.mode_of_action, labelled, failures)
    return _checked(labelled, mode_set, failures)


def _checked(labelled: Labelled, mode_set: ModeSet, failures: list[str]) -> Labelled:
    """With each label parted into its modes, and each stretch inside its recording."""
    claimed = {video.path.resolve() for video in labelled.videos}
    failures += [
        f"{path}: has no labels; put {path.stem}.csv (start,end,mode) beside it"
        for path in labelled.unclaimed
        if path.resolve() not in claimed
    ]
    labels = [item.modes for item in labelled.items]
    labels += [span.label for video in labelled.videos for span in video.spans]
    meant, videos = understood(set(labels), mode_set.modes), []
    for video in labelled.videos:
        with collecting(failures):
            spans = within_recording(video, labelled.rates.folders, labelled.warnings)
            videos.append(replace(video, spans=[s._replace(label=meant[s.label]) for s in spans]))
    items = [replace(item, modes=meant[item.modes]) for item in labelled.items]
    return replace(labelled, items=items, videos=videos)


def teach(
    labelled: Paths,
    output: PathLike = "game.modes",
    *,
    modes: PathLike | None = None,
    reading: ReadOptions | None = None,
    models: Models | None = None,
    label_fps: float | None = None,
    spot: Mapping[str, Sequence[float]] = {},
    sheet: PathLike | None = None,
) -> Teaching:
    """Add labelled videos, images, texts, action logs, `label`'s moments or a review to a mode set.

    The examples join the sentences of `modes` (by default the built-in four), so modes that are
    not taught keep working, and a new name makes a new mode.

    Args:
        label_fps: The frames a second that labels count, if it is not their video's.
        spot: By mode, the left, top, right and bottom of its sign, as shares of the picture.
        sheet: Where to write a page that shows where each mode is read from.
    """
    output, reading = Path(output), reading or ReadOptions()
    rates = FrameRates(reading.fps, label_fps)
    in_place = modes is not None and Path(modes).resolve() == output.resolve()
    prepare_file(output, "a taught mode set", lambda path: in_place or _is_taught(path))
    if sheet:
        prepare_file(Path(sheet), "a page of spots", is_spots_page)
    try:
        marks = Signs.model_validate(
            {"marks": {mode_name(n): own for n, own in spot.items()}}
        ).marks
    except ValidationError as error:
        raise PlaylensError(f"--spot is not valid ({first_problem(error)})") from error
    with locked(output), single_threaded():
        return _teach(labelled, output, load_modes(modes), reading, rates, models, marks, sheet)


def _is_taught(path: Path) -> bool:
    try:
        mode_set = load_modes(path)
    except PlaylensError:
        return False
    return bool(mode_set.taught or any(mode.taught_texts for mode in mode_set.classes.values()))


def _answers_at(path: Path) -> Path:
    """An output folder stands for what `open` saved in it."""
    table = path / MOMENTS_FILE if os.path.isdir(path) else path  # noqa: PTH112  # takes any string
    with reading_file(path):
        if (
            table.name == MOMENTS_FILE
            and table.is_file()
            and is_unanswered(table, table.with_name(PAGE_FILE))
        ):
            raise PlaylensError(
                f"{table}: nobody has answered; it holds only playlens's guesses. Answer with "
                f"`playlens open {table.parent}`, or put the file that the page saved in its place"
            )
        return (
            path / DECISIONS_FILE if table != path and (path / DECISIONS_FILE).is_file() else path
        )


def _teach(
    labelled: Paths,
    output: Path,
    mode_set: ModeSet,
    reading: ReadOptions,
    rates: FrameRates,
    models: Models | None,
    marks: dict[str, Region],
    sheet: PathLike | None,
) -> Teaching:
    failures: list[str] = []
    paths = [_answers_at(path) for path in as_paths(labelled)]
    data = gather_labelled(paths, mode_set, rates, failures)
    mode_model = ModeModel(mode_set, DEFAULT_METHOD, models, teaching=True)
    if data.videos:
        mode_model.perception_settings()  # a model that is missing is said once
    pictures, texts = [], []
    for item, encoding in zip(*encode_items(mode_model, data.items, failures), strict=True):
        names = split_modes(item.modes)
        if item.image and encoding.vector is not None:
            jpeg = jpeg_of(shrink(read_image(item.image), mode_model.pixels)) if sheet else b""
            example = encoding.example(names, item.image.name, item.image)
            pictures.append(example._replace(jpeg=jpeg))
        elif item.text:
            texts.append((item.text, names))
    plan = Plan.of(reading=reading, models=models)
    pictures += Examples(mode_model, plan, data.warnings, failures).of(data.videos)
    given = [example.modes for example in pictures] + [names for _, names in texts]
    if not given:
        causes = failures or [*data.warnings, "the labels hold no examples; add some rows"]
        raise PlaylensError("\n".join(causes))
    counts = Counter(name for names in given for name in names or [NONE])
    warnings = data.warnings + misspellings(counts, mode_set.classes)
    model = mode_model.perception_settings()["image_model"] if pictures else {}
    taught = with_examples(mode_set, pictures, texts, model)
    if texts or not all(picture.radius for picture in pictures):  # a correction needs no company
        warnings += _shortcomings(taught, counts)
    held_out, spots = HeldOut(), dict[str, list[Region]]()
    taught = _with_signs(taught, pictures, marks, warnings)
    if (pictures or marks) and taught.taught:
        zero_shot = ModeModel(taught, DEFAULT_METHOD, models).zero_shot()
        recipe, held_out = validate(taught.taught, zero_shot)
        judge = TaughtClassifier(taught.taught, zero_shot)
        warnings += _conflicts(taught.taught, judge)
        spots = {
            name: judge.head.regions(number) if judge.head and recipe.layout else []
            for number, name in enumerate(taught.modes)
            if name in held_out.stretches
        }
        taught = with_details(taught, recipe=recipe)
    output = sparing(output, failures, warnings)
    if output.exists() and output.stat().st_size and not _is_taught(output):
        write_file(backup := unused(output, "untaught"), output.read_bytes())
        warnings.append(f"{output} as you wrote it, with any comments, is kept as {backup}")
    taught.save(output)
    if sheet:
        signs = (taught.taught and taught.taught.details.signs) or Signs()
        write_file(Path(sheet), spots_page(pictures, spots, signs.words))
    return Teaching(output, dict(counts), warnings, failures, held_out, spots)


def _with_signs(
    mode_set: ModeSet, pictures: list[PictureExample], marks: dict[str, Region], warnings: list[str]
) -> ModeSet:
    taught = mode_set.taught
    old = taught and taught.details.signs
    pictured = {name for own in taught.labels for name in own} if taught and old else set()
    if unknown := set(marks) - pictured:
        raise PlaylensError(
            f"--spot names {min(unknown)!r}, of which this release has been taught no picture; "
            "give its labels, without an older --modes"
        )
    if taught and not old and pictures:
        warnings.append(
            "the mode set has pictures from an earlier playlens, which kept less of each; teach "
            "its labels again without --modes for better modes"
        )
    if not old:
        return mode_set
    words = old.words | (words_by_mode(pictures, ScreenReader()) if can_read_screens() else {})
    return with_details(mode_set, signs=Signs(marks=old.marks | marks, words=words))


def _conflicts(taught: Taught, judge: TaughtClassifier) -> list[str]:
    """One for each corrected stretch."""

    def named(row: int) -> str:
        return f"{taught.sources[row]} ({';'.join(taught.labels[row]) or 'no mode'})"

    firsts = {taught.details.stretches[own[0]]: own for own in reversed(judge.conflicts)}
    return [
        f"the correction of {named(correction)} shows the same screen as the answer "
        f"{named(answer)}, which holds; if that answer is wrong, change it and teach it again"
        for correction, answer in sorted(firsts.values())
    ]


def _shortcomings(mode_set: ModeSet, names: Iterable[str]) -> list[str]:
    """Of these modes, with all that they were taught before."""
    labels = mode_set.taught.labels if mode_set.taught else []
    counts = Counter(name for own in labels for name in own or [NONE])
    counts.update({name: len(mode.taught_texts) for name, mode in mode_set.classes.items()})
    warnings = [
        f"mode {name!r} has only {counts[name]} examples; give it {FEW_EXAMPLES} or more"
        for name in names
        if counts[name] < FEW_EXAMPLES
    ]
    if len(set(map(tuple, labels))) == 1:
        warnings.append("all pictures have one label; add another mode, or none, to tell it from")
    return warnings
