"""Where a finding is in a baseline's replay and what became of it there, small enough to store."""

import base64
import zlib
from typing import Literal, Self

import cv2
import numpy as np
from pydantic import Field, model_validator

from playlens.base.pictures import GREYS, HUES, tints
from playlens.base.types import Array, Picture, unit
from playlens.results.patches import Spot
from playlens.results.stored import Frozen

How = Literal[
    "missing",
    "new",
    "moved",
    "colour",
    "texture",
    "untextured",
    "light",
    "label",
    "panel",
    "picture",
    "run",
    "place",
]
OBJECTS, SURFACES = ("missing", "new", "moved"), ("colour", "texture", "untextured")
VIEW = 8, 5  # cells: enough to tell that two baselines show the same moment
LABEL_GRID = 640, 360  # a label's cells, whatever the recording's size
LEVELS_A_STEP, OUTSIDE = 2, -128  # of a stored change, and the mark of a cell that is no part of it
SAME_LIGHT, SAME_HUE = 0.85, 0.75  # a cosine; logarithms, by which sun and shade tint one surface
ALIKE = 0.3  # the share of a surface that may have other tints, as from another side


def view_of(picture: Picture) -> str:
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey, VIEW, interpolation=cv2.INTER_AREA).tobytes().hex()


class Paint(Frozen):
    """A thing's tints in hexadecimal, and its mean colours: before, and after."""

    before: str = Field(pattern=f"^[0-9a-f]{{{2 * (HUES + GREYS)}}}$")
    after: str = Field(pattern=f"^[0-9a-f]{{{2 * (HUES + GREYS)}}}$")
    colours: tuple[tuple[int, int, int], tuple[int, int, int]]

    @staticmethod
    def of(before: Array, after: Array) -> "Paint":
        """From its pixels, (count, 3)."""
        shares = [255 * tints(own) / len(own) for own in (before, after)]
        hexes = [own.round().astype(np.uint8).tobytes().hex() for own in shares]
        means = [own.mean(axis=0).round().astype(int).tolist() for own in (before, after)]
        return Paint(before=hexes[0], after=hexes[1], colours=(means[0], means[1]))

    def tints(self) -> Array:
        return np.frombuffer(bytes.fromhex(self.before + self.after), np.uint8).reshape(2, -1) / 255

    @property
    def gains(self) -> Array:
        """Logarithms, of red, green and blue."""
        before, after = np.log(np.abs(self.colours) + 8)
        return np.asarray(after - before)

    @property
    def brighter(self) -> float:
        return max(sum(self.colours[1]), 1) / max(sum(self.colours[0]), 1)

    def is_relit(self) -> bool:
        """Light, even a coloured lamp's, moves no channel against the others."""
        gains = self.gains * np.sign(self.gains.sum())
        return bool(gains.min() > -0.1 * gains.max() and np.ptp(gains) < 0.4)

    def is_like(self, other: "Paint", how: How) -> bool:
        """What shows behind a missing thing, or under a light, is no part of its look."""
        if how in OBJECTS:
            apart = abs(self.tints() - other.tints())[int(how == "new")].sum() / 2
            side = int(how == "new")
            lights = [sum(own.colours[side]) + 30 for own in (self, other)]
            return bool(apart < 1.5 * ALIKE and max(lights) < 1.5 * min(lights))
        if how == "light":  # it fades with distance, and keeps its colour
            return bool(unit(self.gains) @ unit(other.gains) > SAME_LIGHT)
        sizes = [np.linalg.norm(own) for own in (self.gains, other.gains)]
        hues = [np.log(np.abs(own.colours[0]) + 8) for own in (self, other)]
        same_change = np.linalg.norm(self.gains - other.gains) < ALIKE * sum(sizes) / 1.5
        return bool(same_change and (how == "picture" or np.ptp(hues[0] - hues[1]) < SAME_HUE))

    def turns_into(self, other: "Paint") -> bool:
        """Whether what was here is what is now there."""
        return bool(abs(self.tints()[0] - other.tints()[1]).sum() / 2 < ALIKE)


class Moment(Frozen):
    """How each of a finding's cells changed, at one second of the baseline.

    Attributes:
        view: That moment's picture, in hexadecimal.
        grid, box: The picture's columns and rows; the cells' left, top, width and height.
        change: Signed bytes of red, green and blue, row by row, in zlib and base64.
        exact: The recording had this very frame, and not only one near it.
    """

    position: float
    view: str = Field(pattern=f"^([0-9a-f]{{{2 * VIEW[0] * VIEW[1]}}})?$")
    grid: tuple[int, int]
    box: tuple[int, int, int, int]
    change: str
    exact: bool = True

    @staticmethod
    def of(position: float, view: str, change: Array, mask: Array, exact: bool = True) -> "Moment":
        left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
        steps = np.where(mask[..., None], (change / LEVELS_A_STEP).round().clip(-127, 127), OUTSIDE)
        packed = zlib.compress(
            steps[top : top + height, left : left + width].astype(np.int8).tobytes()
        )
        return Moment(
            position=position, view=view, grid=mask.shape[::-1], box=(left, top, width, height),
            change=base64.b64encode(packed).decode(), exact=exact,
        )  # fmt: skip

    @model_validator(mode="after")
    def _fits(self) -> Self:
        (left, top, width, height), (columns, rows) = self.box, self.grid
        if not (
            0 <= left < left + width <= columns <= 2048 and 0 <= top < top + height <= rows <= 2048
        ):
            raise ValueError("its box lies outside its grid")
        try:
            self._steps()
        except zlib.error as error:
            raise ValueError("its change is damaged") from error
        return self

    def _steps(self) -> Array:
        width, height = self.box[2:]
        packed = zlib.decompressobj().decompress(base64.b64decode(self.change), 3 * width * height)
        return np.frombuffer(packed, np.int8).reshape(height, width, 3)

    def cells(self, around: "Moment", margin: int) -> Array:
        """Levels in and around another's box, (rows, columns, 3); NaN where this one is not."""
        steps, (left, top, width, height) = self._steps(), around.box
        levels = np.where(steps == OUTSIDE, np.nan, LEVELS_A_STEP * steps.astype(np.float32))
        shift = np.array(
            [[1, 0, self.box[0] - left + margin], [0, 1, self.box[1] - top + margin]], float
        )
        size, nowhere = (width + 2 * margin, height + 2 * margin), (np.nan,) * 3
        return cv2.warpAffine(levels, shift, size, None, cv2.INTER_NEAREST, borderValue=nowhere)


class Footprint(Frozen):
    """A label or a panel has one moment, which holds for any replay: its place is on the screen.

    Attributes:
        replay: The baseline's path and SHA-256.
        thing: Findings of one recording with the same number were followed from one to the next.
        amount: Of a change of the whole run, which has no moments: its score.
        step: Seconds of the baseline. At a multiple that has no moment, it was not in view.
        spot: Of a lasting fault in any play, in place of moments.
    """

    how: How
    replay: tuple[str, str] = "", ""
    paint: Paint | None = None
    thing: int = -1
    amount: float = 0
    step: float = Field(default=1, gt=0)
    moments: tuple[Moment, ...] = ()
    spot: Spot | None = None

    @property
    def exact(self) -> bool:
        return all(own.exact for own in self.moments)
