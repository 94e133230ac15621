"""Every form of labelled data, and the inputs of `classify`, as lists of items."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from playlens.base.errors import PlaylensError, collecting
from playlens.base.files import read_text, reading
from playlens.footage.discovery import find_recordings
from playlens.footage.listing import IMAGE_SUFFIXES, VIDEO_SUFFIXES, children, files_in
from playlens.labels import timelines
from playlens.labels.subtitles import beside
from playlens.labels.tables import TABLE_SUFFIXES, has_columns, read_table
from playlens.labels.timelines import FrameRates, LabelledVideo, is_timeline, timeline_beside
from playlens.labels.timetables import MOMENTS_FILE, ModesOfAction, has_stretches, with_modes

_TEXT_LAYOUTS = ("text", "modes"), ("text", "action")
_IMAGE_LAYOUT = ("file", "modes")


@dataclass(frozen=True)
class Item:
    """A text, or an image with any caption that the user gave it. `modes` is `;`-joined."""

    source: str
    text: str = ""
    image: Path | None = None
    modes: str = ""


@dataclass
class Labelled:
    """`given` are all the inputs, so that a table and a video among them can find each other."""

    given: Sequence[Path] = ()
    rates: FrameRates = field(default_factory=FrameRates)
    items: list[Item] = field(default_factory=list)
    videos: list[LabelledVideo] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unclaimed: list[Path] = field(default_factory=list)  # videos that wait for a given table


def read_items(path: Path) -> list[Item]:
    """An image, a folder of them, a text a line, or a table with a `text` column."""
    suffix = path.suffix.lower()
    if path.is_dir():
        if images := files_in(path, IMAGE_SUFFIXES):
            return [_image_item(image) for image in images]
        raise PlaylensError(f"{path}: holds no images; give the folder that holds them")
    if suffix in TABLE_SUFFIXES:
        return [Item(row.place, row["text"]) for row in read_table(path, ["text"])]
    if suffix in (".txt", ".log"):
        lines = read_text(path).removesuffix("\n").split("\n")
        return [Item(f"{path}:{number}", line) for number, line in enumerate(lines, start=1)]
    if suffix in VIDEO_SUFFIXES - {".gif"}:
        raise PlaylensError(f"{path}: is a video; use `playlens analyze` for it")
    return [_image_item(path)]


def _image_item(path: Path, modes: str = "", caption: str = "") -> Item:
    if not caption and path.with_suffix(".txt").is_file():
        caption = read_text(path.with_suffix(".txt")).strip()
    return Item(str(path), caption, path, modes)


def read_labelled(
    path: Path, modes_of_action: ModesOfAction, into: Labelled, failures: list[str]
) -> None:
    with reading(path):  # also the files that it names, which may be no valid paths
        path.stat()
        _read_labelled(path, modes_of_action, into, failures)


def _read_labelled(
    path: Path, modes_of_action: ModesOfAction, into: Labelled, failures: list[str]
) -> None:
    if not path.is_dir() and is_timeline(path) and not _holds_items(path):
        _read_timeline(path, modes_of_action, into, failures)
    elif not path.is_dir() and path.suffix.lower() in TABLE_SUFFIXES:
        _read_table(path, modes_of_action, into)
    elif not path.is_dir():
        _read_video(path, modes_of_action, into)
    elif tables := [path / n for n in ("labels.csv", MOMENTS_FILE) if (path / n).is_file()]:
        _read_labelled(tables[0], modes_of_action, into, failures)
    elif videos := _videos_in(path, failures):
        labelled = [video for video in videos if timeline_beside(video)] or videos
        into.warnings += [f"{v}: skipped, as it has no labels" for v in videos if v not in labelled]
        for video in labelled:
            with collecting(failures):
                _read_video(video, modes_of_action, into)
    elif files_in(path, IMAGE_SUFFIXES) and timeline_beside(path):
        _read_video(path, modes_of_action, into)
    elif items := [
        _image_item(image, folder.name)
        for folder in children(path)
        if folder.is_dir()
        for image in files_in(folder, IMAGE_SUFFIXES)
    ]:
        into.items += items
    else:
        raise PlaylensError(
            f"{path}: holds nothing labelled; add labels.csv (file,modes), a subfolder of images "
            "for each mode, or videos with NAME.csv (start,end,mode)"
        )


def _videos_in(folder: Path, failures: list[str]) -> list[Path]:
    """At any depth. Folders of images with no table anywhere are one mode each, and not these."""
    unread: list[str] = []
    found = find_recordings(folder, unread)
    if files_in(folder, VIDEO_SUFFIXES) or any(map(timeline_beside, found)):
        failures += unread
        return found
    return []


def _read_table(path: Path, modes_of_action: ModesOfAction, into: Labelled) -> None:
    rows = read_table(path, *_TEXT_LAYOUTS, _IMAGE_LAYOUT)
    for row, modes in with_modes(rows, modes_of_action, into.warnings):
        if "file" in row and (
            "text" not in row or Path(row["file"]).suffix.lower() in IMAGE_SUFFIXES
        ):
            if "\0" in row["file"] or not Path(row["file"].replace("\\", "/")).name:
                raise row.error("names no file; fill it in, or delete the row")
            image = path.parent / row["file"].replace("\\", "/")
            into.items.append(_image_item(image, modes, row["caption"]))
        else:
            into.items.append(Item(row.place, row["text"], modes=modes))


def _holds_items(table: Path) -> bool:
    """Tables of texts and of images may have a column of times too."""
    images = has_columns(table, _IMAGE_LAYOUT) and not has_stretches(table)
    return images or has_columns(table, *_TEXT_LAYOUTS)


def _read_timeline(
    path: Path, modes_of_action: ModesOfAction, into: Labelled, failures: list[str]
) -> None:
    marks = timelines.read_marks(path, modes_of_action, into.warnings)
    given = [own for own in into.given if own.suffix.lower() in VIDEO_SUFFIXES]
    names = dict.fromkeys(mark.recording for mark in marks)
    for name in names:
        with collecting(failures):
            recording = timelines.recording_of(path, name, given, alone=len(names) == 1)
            own = [mark for mark in marks if mark.recording == name]
            _add(timelines.labelled_video(path, recording, own, into.rates, into.warnings), into)


def _read_video(path: Path, modes_of_action: ModesOfAction, into: Labelled) -> None:
    if path.suffix.lower() in timelines.SUFFIXES:
        raise PlaylensError(f"{path}: holds no labels that playlens knows; write start,end,mode")
    if not (table := timeline_beside(path)):
        if path.suffix.lower() in VIDEO_SUFFIXES and any(map(is_timeline, into.given)):
            into.unclaimed.append(path)
            return
        name = beside(path, ".csv").name
        raise PlaylensError(f"{path}: has no labels; put {name} (start,end,mode) beside it")
    marks = timelines.read_marks(table, modes_of_action, into.warnings)
    if len({mark.recording for mark in marks}) > 1:
        own = [mark for mark in marks if timelines.file_name(mark.recording) == path.name]
        own = own or [mark for mark in marks if timelines.is_named(path, mark.recording)]
        # A column that names no video at all, such as the `source` of each label, is not one.
        named = (Path(mark.recording).suffix.lower() in VIDEO_SUFFIXES for mark in marks)
        if not own and any(named):
            raise PlaylensError(f"{table}: labels several recordings, and {path.name} is not one")
        marks = own or marks
    _add(timelines.labelled_video(table, path, marks, into.rates, into.warnings), into)


def _add(video: LabelledVideo, into: Labelled) -> None:
    """Once, though both the video and its table were given."""
    if not any(own.spans == video.spans and own.path.samefile(video.path) for own in into.videos):
        into.videos.append(video)
