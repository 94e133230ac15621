"""`label`: the moments that are most worth a designer's answer, and a page to answer them on."""

import math
import shlex
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np

from playlens.base import progress
from playlens.base.errors import PlaylensError, collecting
from playlens.base.files import locked, occupied, prepare_file, unused, write_file, writing
from playlens.base.streams import Pacer
from playlens.base.types import Array, PathLike, Paths
from playlens.footage.discovery import find_recordings
from playlens.footage.encoding import VideoWriter
from playlens.footage.options import ReadOptions
from playlens.labels.timetables import MOMENT_COLUMNS, MOMENTS_FILE, is_moments
from playlens.modes.active_learning import (
    contrasts,
    doubtful_or_new,
    representatives,
    screen_times,
    untaught_screens,
)
from playlens.modes.modeset import load_modes
from playlens.modes.pictures import SAME_PICTURE, Pictures, distance_to
from playlens.modes.sampling import THUMBNAIL_RATE
from playlens.perception.loading import Models
from playlens.pipeline.analyser import Plan
from playlens.pipeline.mode_model import Encoding, ModeModel
from playlens.reporting import pages
from playlens.reporting.pages import Question
from playlens.tasks.sampled import SampledRecording, sample_recording

PAGE_FILE = "label.html"
MOST_MOMENTS = 500  # an hour's answering, and a page that a browser still opens
AROUND = 0.8  # seconds of the loop on each side of its moment; a longer one spans two modes
# Enough to read a shop's prices, and no more, since the page holds every loop.
LOOP_PIXELS, LOOP_RATE, LOOP_QUALITY = 800 * 600, 15, 27  # frames a second; x264's CRF


@dataclass(frozen=True)
class Labelling:
    """`moments` is the table of `count` questions, and `command` teaches it once it is answered."""

    page: Path
    moments: Path
    count: int
    command: str
    warnings: list[str]
    failures: list[str]


def label(
    recordings: Paths,
    output: PathLike = "playlens-labels",
    *,
    count: int = 40,
    modes: PathLike | None = None,
    reading: ReadOptions | None = None,
    seed: int = 0,
    models: Models | None = None,
) -> Labelling:
    """Pick the `count` moments that best cover the footage, and write a page that asks their modes.

    With taught `modes`, only moments that are still doubtful, or new, are asked about: first
    the screens that were never taught, and taught places in another mode.
    """
    if not 1 <= count <= MOST_MOMENTS:
        raise PlaylensError(f"count is {count}; give 1 to {MOST_MOMENTS}")
    plan = Plan.of(modes=modes, reading=reading, models=models)
    page, table = Path(output) / PAGE_FILE, Path(output) / MOMENTS_FILE
    mode_model = ModeModel(load_modes(modes), plan.method, plan.models)
    failures: list[str] = []
    paths = find_recordings(recordings, failures)
    prepare_file(page, "a labelling page", pages.is_label_page)
    prepare_file(table, "a table of moments", is_moments)
    mode_model.perception_settings()  # a model that is missing is said once
    sampled = []
    for path in progress.track(paths, "Recordings"):
        with collecting(failures):
            sampled.append(sample_recording(path, plan, closely=True))
    if not sampled:
        raise PlaylensError("\n".join(failures) or "nothing to label; give some recordings")
    questions = []
    for seen, time, guess in progress.track(
        _choose(sampled, mode_model, count, seed), "Cutting loops"
    ):
        with collecting(failures):
            questions.append(_question(seen, time, guess))
    warnings = [warning for seen in sampled for warning in seen.warnings]
    csv = pages.moments_csv(MOMENT_COLUMNS, questions)
    command = _teach_command(table, modes, plan.reading)
    with locked(page), writing(table):
        if occupied(table) and not pages.is_unanswered(table, page):
            table.rename(backup := unused(table, "answered"))
            warnings.append(f"{table} held answers, which are kept as {backup}")
        write_file(page, pages.label_page(questions, mode_model.modes, csv, command))
        write_file(table, csv)
    return Labelling(page, table, len(questions), command, warnings, failures)


def _teach_command(table: Path, modes: PathLike | None, reading: ReadOptions) -> str:
    """The table has no place for the framing, so `teach` must be given it again."""
    words = ["playlens", "teach", str(table), *(["--modes", str(modes)] if modes else [])]
    regions = [("--crop", reading.crop), *(("--ignore", region) for region in reading.ignore)]
    for flag, region in regions:
        words += [flag, ",".join(f"{side:g}" for side in region)] if region else []
    for name in ("start", "end", "fps"):
        if (value := getattr(reading, name)) != getattr(ReadOptions, name):
            words += [f"--{name}", f"{value:g}"]
    return shlex.join([*words, "-o", "game.modes"])


def _choose(
    sampled: list[SampledRecording], mode_model: ModeModel, count: int, seed: int
) -> list[tuple[SampledRecording, float, list[str]]]:
    """Each moment's recording, its time and the present guess."""
    pictures = Pictures.joined([seen.pictures for seen in sampled])
    owners = [seen for seen in sampled for _ in range(len(seen.pictures))]
    shown = (screen_times(s.pictures, s.sample_times, s.sample_rows, s.end) for s in sampled)
    moments, seconds, change_rates = map(np.concatenate, zip(*shown, strict=True))
    pairs = zip(pictures.vectors, pictures.layouts, strict=True)
    margins = mode_model.margins([Encoding(vector, layout=layout) for vector, layout in pairs])

    def typical(among: Array, most: int) -> list[int]:
        rows = np.flatnonzero(among)
        picked = representatives(pictures[rows], seconds[rows], change_rates[rows], most, seed)
        return list(rows[picked])

    wanted, first = np.ones(len(pictures), bool), list[int]()
    if taught := mode_model.mode_set.taught:
        answered = ~np.array(taught.details.inferred)
        vectors, share = taught.vectors()[answered], math.ceil(count / 4)
        wanted = doubtful_or_new(pictures.vectors, margins, vectors)
        first = typical(wanted & untaught_screens(pictures.vectors, margins, vectors), share)
        holds = np.array([np.isin(mode_model.modes, own) for own in taught.labels])
        known = taught.details.sketches()[answered].astype(np.float32)
        doubts = np.where(wanted[:, None], margins, np.inf)
        first += contrasts(np.asarray(pictures.sketches), doubts, known, holds[answered], share)
        first = list(dict.fromkeys(first))[:count]
        if first:
            wanted &= distance_to(pictures.vectors[first], pictures.vectors) > SAME_PICTURE[0]
    return [
        (owners[row], float(moments[row]), list(compress(mode_model.modes, margins[row] > 0)))
        for row in sorted(first + typical(wanted, count - len(first)))
    ]


def _question(seen: SampledRecording, time: float, guess: list[str]) -> Question:
    """The loop stays inside one shot, and the moment away from that shot's edges."""
    edges = np.array([seen.reader.options.start, *seen.cuts, seen.end])
    shot = int(np.searchsorted(edges[1:-1], time, side="right"))
    first, last = edges[shot : shot + 2].tolist()
    moment = round(max(time, min(first + AROUND, (first + last) / 2)), 3)
    # A cut is noticed up to one glance after it happens.
    start, end = max(first, moment - AROUND), min(last - 1 / THUMBNAIL_RATE, moment + AROUND)
    writer, pacer = VideoWriter(LOOP_RATE, LOOP_QUALITY, "veryfast"), Pacer(LOOP_RATE)
    picture = None
    for frame in seen.reader.between(start, max(end, moment + 0.001)):
        if pacer.admits(frame.time):
            writer.write(frame.time - start, picture := frame.picture(LOOP_PIXELS))
    if picture is None:
        raise PlaylensError(f"{seen.path}: has no frame at {moment} s; is it still being written?")
    return Question(seen.path.resolve(), moment, guess, writer.finish(), round(moment - start, 3))
