"""Reading a recording so that it looks as the good footage does, whatever captured it."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from playlens.anomalies.capture import Shape, inside_border, scenery_of, shape_change, tones_of
from playlens.anomalies.normal.model import NormalModel
from playlens.anomalies.tone import MISREADINGS, Tone, change_by
from playlens.base.errors import PlaylensError
from playlens.base.types import LARGE_PIXELS, WHOLE_FRAME, Picture, Region
from playlens.footage.frames import framed
from playlens.footage.options import ReadOptions
from playlens.footage.reader import Reader

SAMPLES = 8  # across the recording; each may cost the decoding of a few seconds
FEWEST_SAMPLES = 4  # that differ


@dataclass(frozen=True)
class Registration:
    """`tone` brings the pictures back to the good footage's, for the normal model's signals.

    `notes` say what the capture did, and `changes` what the game may have done, throughout.
    """

    options: ReadOptions
    tone: Tone | None = None
    notes: Sequence[str] = ()
    changes: Sequence[tuple[str, str, float]] = ()  # kind, reason, score
    baselines: Mapping[Path, ReadOptions] = field(default_factory=dict)  # how to read each


class Samples:
    """A few whole frames from across a recording, and the part of them that shows the game."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        reader = Reader(path, options)
        self.options, self._area, self.notes = options, reader.area, list[str]()
        self.fill = fill_of(reader)
        wholes = reader.samples(SAMPLES, LARGE_PIXELS)
        self.enough = len(wholes) >= FEWEST_SAMPLES
        wholes = wholes or reader.whole_key_pictures(1, LARGE_PIXELS)
        [(shape, _)] = Counter(whole.shape for whole in wholes).most_common(1) or [((), 0)]
        self._wholes = [whole for whole in wholes if whole.shape == shape]

    def pictures(self, options: ReadOptions | None = None) -> list[Picture]:
        options = options or self.options
        return [framed(lambda _, own=own: own, self._area, options)(0) for own in self._wholes]  # type: ignore[misc]

    def shapes(self) -> list[Shape]:
        return [Shape(own.shape[1] / own.shape[0], self.fill) for own in self.pictures()[:1]]

    def cut_border(self, good: Sequence[Picture], learned: Sequence[Region] = ()) -> None:
        """`learned` are ignored regions that are of the game's picture, and not of this frame."""
        if self.options.crop or not (self.enough and good):
            return
        if (inner := inside_border(self.pictures(ReadOptions()), good)) != WHOLE_FRAME:
            self._area = area = inner.within(self._area)
            ignore = [Region(*r).within(area) if r in learned else r for r in self.options.ignore]
            self.options = replace(self.options, crop=area, ignore=ignore)
            sides = ",".join(f"{side:.3g}" for side in area)
            self.notes.append(
                f"it has a title bar or border that the good footage lacks; only {sides} was used"
            )


def fill_of(reader: Reader) -> float:
    """The share of the frame between its bars, in the direction in which that is larger."""
    area = WHOLE_FRAME if reader.options.crop else reader.area
    return max(area.right - area.left, area.bottom - area.top)


def register(
    path: Path, options: ReadOptions, model: NormalModel | None, baselines: Sequence[Path] = ()
) -> Registration:
    if not (model or baselines):
        return Registration(options)
    ours, tones, changes, shapes = Samples(path, options), None, [], list[Shape]()
    if model:
        ours.cut_border(good := model.gallery.pictures(), model.header.ignore)
        aspects = {own.shape[1] / own.shape[0] for own in good}
        shapes = [Shape(*own) for own in itertools.product(aspects, model.header.fills)]
        tones = tones_of(ours.pictures(), good) if ours.enough else None
        # Baselines show it more exactly.
        if tones and (change := change_by(tones[0], scenery_of(good))) and not baselines:
            changes.append((change.kind, f"the picture is {change.words}", change.score))
        elif tones and not change:
            cause = MISREADINGS.get(tones[0], "slightly other levels")
            ours.notes.append(
                f"it was captured unlike the good footage ({cause}), which was allowed for"
            )
    framings = {}
    for baseline in baselines:
        with contextlib.suppress(PlaylensError):  # comparing with it says why
            theirs = Samples(baseline, replace(options, start=0.0, end=None))
            ours.cut_border(theirs.pictures())
            theirs.cut_border(ours.pictures())
            shapes, framings[baseline] = shapes + theirs.shapes(), theirs.options
    for shape in ours.shapes() if shapes else ():
        if other := shape_change(shape, shapes):
            changes.append(("shape", f"the picture is {other[0]}", other[1]))
    return Registration(ours.options, tones and tones[1], ours.notes, changes, framings)
