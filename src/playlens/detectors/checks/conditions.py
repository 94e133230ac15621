"""What the checks look for in a frame: hangs, empty pictures, magenta, strobing and dialogs."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import cv2
import numpy as np

from playlens.base.stillness import OVERLAY, SAME_LEVELS, Still, cells_of, largest_difference
from playlens.base.streams import Pacer
from playlens.base.types import Array, Picture, Region

Hsv = tuple[int, int, int]  # as OpenCV has it, whose hue is half the angle


@dataclass(frozen=True)
class CheckSettings:
    """Shares are of the picture, and levels of 255, unless said otherwise."""

    frozen_seconds: float = 10.0  # longer than a loading hitch or a glance at a menu
    cut_surprise: float = 2.5  # a cut changes this many times as much as recent steps...
    cut_levels: float = 2  # ...and this much more

    blank_seconds: float = 5.0  # longer than a fade between scenes
    black_levels: int = 20  # limited-range black is 16 where it is read as full range
    flat_levels: int = 4  # a dark scene has shapes in it, and a black screen only a codec's noise
    lit_share: float = 0.01  # enough for a cursor, a spinner or a frame counter
    hud_share: float = 0.3  # the most that a HUD covers of an empty world
    middle: Region = Region(0.15, 0.15, 0.85, 0.62)  # noqa: RUF009  # above any weapon
    crosshair_share: float = 0.015  # of that middle

    magenta_percent: float = 0.5
    least_magenta_share: float = 0.001  # sparks and icons are smaller
    # Within 8 degrees of magenta, nearly without green, and as dark as lighting can leave it.
    # Artists' pinks and purples are paler, or of another hue.
    magenta: tuple[Hsv, Hsv] = (146, 205, 70), (154, 255, 255)
    nearly_magenta: tuple[Hsv, Hsv] = (138, 120, 70), (162, 255, 255)
    patch_gap: float = 0.15  # of the height, from which two patches are two things
    glow_share: float = 0.4  # of a patch's surroundings; with more, it is the core of a gradient

    strobe_seconds: float = 1.5  # a burst of gunfire or lightning is over sooner
    swings_a_second: int = 7  # WCAG's rule is more than three flashes in a second...
    strobe_share: float = 0.25  # ...over a quarter of the view
    swing_levels: int = 25  # a tenth of the range
    opposed: float = 0.1  # motion darkens as many cells as it brightens, and a flash this share
    longest_swing: float = 0.25  # seconds between two swings of one strobe

    dialog_share: float = 0.03
    dialog_fill: float = 0.75  # of its own box
    moving_share: float = 0.15  # what must go on changing around a dialog

    same_still: float = 0.75  # the share of a still that another check saw too, if it is the same
    longest_drop: float = 0.5  # seconds of skipped frames over which nothing is known to go on


@dataclass(frozen=True)
class SmallFrame:
    """One frame, with the smaller forms of it that the checks share."""

    time: float
    picture: Picture

    @cached_property
    def cells(self) -> Array:
        return cells_of(self.picture)

    @cached_property
    def grey(self) -> Array:
        return cv2.cvtColor(self.cells, cv2.COLOR_RGB2GRAY)


class Holding(NamedTuple):
    """A condition holds in this frame, and has held `since` a time in seconds.

    Attributes:
        amount: How bad it is in this frame. None if only its length counts.
        in_place: Play stopped where it was, and did not give way to a screen of its own.
        patches: The amount and the box of each separate part.
    """

    since: float
    amount: float | None = None
    region: Region | None = None
    in_place: bool = False
    patches: Sequence[tuple[float, Region]] = ()


class Condition(ABC):
    """There is one instance for each recording.

    Attributes:
        kind, reason: For a finding; the latter with `{amount}` in it.
        shortest: Seconds; a briefer episode is not kept.
        limit: The amount, or the seconds, beyond which it is a fault in any game.
    """

    kind: ClassVar[str]
    reason: ClassVar[str]
    shortest: ClassVar[float]
    limit: float

    def __init__(self, settings: CheckSettings) -> None:
        self.settings = settings
        self._since: float | None = None

    @abstractmethod
    def see(self, frame: SmallFrame) -> Holding | None: ...

    def _held(self, holds: bool, time: float) -> float | None:
        self._since = (time if self._since is None else self._since) if holds else None
        return self._since


class Black(Condition):
    kind, reason, shortest = "black", "picture is black for {amount:.1f} s", 0.0

    def __init__(self, settings: CheckSettings) -> None:
        super().__init__(settings)
        self.limit = settings.blank_seconds

    def see(self, frame: SmallFrame) -> Holding | None:
        lit = min(self.settings.black_levels, int(frame.grey.min()) + self.settings.flat_levels)
        since = self._held(bool((frame.grey > lit).mean() <= self.settings.lit_share), frame.time)
        return None if since is None else Holding(since)


class Blank(Black):
    """One colour where the world should be. Whatever crosses a plain backdrop soon ends it."""

    kind, shortest = "blank", 1.0
    reason = "there is no world for {amount:.1f} s: one flat colour, under a HUD at most"
    _drawn: Array | bool = False  # the cells that have shown anything since it began

    def see(self, frame: SmallFrame) -> Holding | None:
        settings, middle = self.settings, self.settings.middle.pixels(*frame.grey.shape[::-1])
        drawn = np.ones_like(frame.grey, bool)
        if self._may_hold(frame.grey, frame.grey[middle]):
            colour = np.median(frame.cells[middle], axis=(0, 1)).astype(np.uint8)
            drawn = largest_difference(frame.cells, np.full_like(frame.cells, colour))
            drawn = self._drawn | (drawn > settings.flat_levels + 1)
        holds = (
            drawn.mean() <= settings.hud_share and drawn[middle].mean() <= settings.crosshair_share
        )
        self._drawn = drawn if holds else False
        since = self._held(bool(holds), frame.time)
        return None if since is None else Holding(since)

    def _may_hold(self, grey: Array, middle: Array) -> bool:
        """A quick test that spares nearly every frame of play the medians."""
        edges = cv2.absdiff(middle[1:], middle[:-1]) > 2 * self.settings.flat_levels + 2
        return bool(edges.mean() <= 2 * self.settings.crosshair_share)


class BlackWorld(Blank):
    kind, reason = "black", "the world is black for {amount:.1f} s, under its HUD"

    def _may_hold(self, grey: Array, middle: Array) -> bool:
        return bool((grey > self.settings.black_levels).mean() <= self.settings.hud_share)


class Freeze(Condition):
    """A picture that stays, whether its frame is repeated or no frame comes."""

    kind, reason, shortest = "frozen", "picture stopped changing for {amount:.1f} s", 0.25
    overlay: ClassVar[float] = 0

    def __init__(self, settings: CheckSettings) -> None:
        super().__init__(settings)
        self.limit, self._in_place = settings.frozen_seconds, False
        self._still: Still | None = None
        self._steps: deque[float] = deque(maxlen=8)

    def see(self, frame: SmallFrame) -> Holding:
        if not (self._still and self._still.goes_on(frame.cells)):
            if self._still:
                step = cv2.norm(frame.cells, self._still.cells, cv2.NORM_L1) / frame.cells.size
                cut = self.settings.cut_surprise * max(self._steps, default=0)
                self._in_place = step < cut + self.settings.cut_levels
                self._steps.append(step)
            self._still = Still(frame.time, frame.cells, self.overlay)
        return Holding(self._still.start, in_place=self._in_place)


class Stall(Freeze):
    """A hang under something that goes on by itself: a counter, a clock, a spinner, film grain."""

    reason = "picture stood still for {amount:.1f} s, but for grain or something small"
    shortest = 5.0  # any game rests for less, and good footage need not vouch for that
    overlay = OVERLAY


class Magenta(Condition):
    """What engines draw in place of a missing texture or shader."""

    kind, shortest = "missing_texture", 0.3  # a flash or a shot is gone sooner
    reason = "placeholder magenta covers {amount:.1f}% of the picture: a missing texture or shader"

    def __init__(self, settings: CheckSettings) -> None:
        super().__init__(settings)
        self.limit = settings.magenta_percent

    def see(self, frame: SmallFrame) -> Holding | None:
        # Every other pixel. OpenCV picks them several times as fast as a slice is copied.
        size = [-(-side // 2) for side in frame.picture.shape[1::-1]]
        some = cv2.resize(frame.picture, size, interpolation=cv2.INTER_NEAREST)
        hsv = cv2.cvtColor(some, cv2.COLOR_RGB2HSV)
        magenta = cv2.inRange(hsv, *np.array(self.settings.magenta))
        least = self.settings.least_magenta_share * magenta.size
        if cv2.countNonZero(magenta) >= least:
            magenta = self._surfaces(magenta, hsv)
        if (since := self._held(cv2.countNonZero(magenta) >= least, frame.time)) is None:
            return None
        apart = np.ones((round(self.settings.patch_gap * len(magenta)) | 1,) * 2, np.uint8)
        count, numbers = cv2.connectedComponents(cv2.dilate(magenta, apart))
        parts = [(magenta > 0) & (numbers == own) for own in range(1, count)]
        patches = [(100 * float(own.mean()), Region.around(own)) for own in parts]
        return Holding(
            since, sum(own for own, _ in patches), Region.around(magenta), False, patches
        )

    def _surfaces(self, magenta: Array, hsv: Array) -> Array:
        """Without art's: lettering and bars are thin, and a glow fades into its neighbours."""
        small, large = np.ones((3, 3), np.uint8), np.ones((7, 7), np.uint8)
        nearly = cv2.inRange(hsv, *np.array(self.settings.nearly_magenta))
        squares = np.logical_or(nearly, hsv[..., 2] < self.settings.magenta[0][2])
        chequered = np.logical_and(cv2.morphologyEx(magenta, cv2.MORPH_CLOSE, small), squares)
        # Letters on black close up too, but only here and there.
        solid = cv2.morphologyEx(chequered.astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5)))
        solid = cv2.max(solid, cv2.morphologyEx(magenta // 255, cv2.MORPH_OPEN, small))
        count, patches = cv2.connectedComponents(solid := cv2.dilate(solid, small))
        around = np.where(solid, 0, cv2.dilate(patches.astype(np.uint16), large)).ravel()
        fading, all_around = (np.bincount(around, own, count) for own in (nearly.ravel() > 0, None))
        sharp = fading <= self.settings.glow_share * all_around
        return np.asarray(magenta * solid * sharp[patches.astype(int)], np.uint8)


class Strobing(Condition):
    """Brightness that swings up and down, fast, over much of the picture."""

    kind, reason, shortest = "strobing", "brightness strobes for {amount:.1f} s", 1.0

    def __init__(self, settings: CheckSettings) -> None:
        super().__init__(settings)
        self.limit, self._first = settings.strobe_seconds, 0.0
        self._extreme: SmallFrame | None = None  # the brightest or darkest since the last swing
        self._rising: bool | None = None
        self._swings: deque[float] = deque(maxlen=settings.swings_a_second)

    def see(self, frame: SmallFrame) -> Holding | None:
        settings, swings = self.settings, self._swings
        if swings and frame.time - swings[-1] > settings.longest_swing:
            swings.clear()
            self._extreme = self._rising = None
        self._extreme = self._extreme or frame
        change = frame.grey.astype(np.int16) - self._extreme.grey
        up, down = ((sign * change > settings.swing_levels).mean() for sign in (1, -1))
        swung = max(up, down) > max(settings.strobe_share, min(up, down) / settings.opposed)
        if swung and (up > down) != self._rising:
            self._first = self._first if swings else frame.time
            swings.append(frame.time)
            self._extreme, self._rising = frame, bool(up > down)
        elif self._rising is None or (change.sum() > 0) == self._rising:
            self._extreme = frame
        fast = len(swings) == swings.maxlen and swings[-1] - swings[0] <= 1
        return Holding(self._first) if fast else None


class Dialog(Condition):
    """A box that comes at once, and stays put while the game goes on around it.

    Games have their own, so it is no fault by itself, and only names what a normal model finds.
    """

    kind, reason, shortest = "dialog", "a dialog or window covers the game for {amount:.1f} s", 1.0
    limit = math.inf

    def __init__(self, settings: CheckSettings) -> None:
        super().__init__(settings)
        self._pacer = Pacer(5)
        self._cells: Array = np.zeros(0, np.uint8)  # as each was when it last changed
        self._changed: Array = np.zeros(0)  # and when that was
        self._seen: Holding | None = None

    def see(self, frame: SmallFrame) -> Holding | None:
        if self._pacer.admits(frame.time):
            if not self._cells.size:
                self._cells, self._changed = frame.cells.copy(), np.full(frame.grey.shape, np.nan)
            changed = largest_difference(frame.cells, self._cells) > SAME_LEVELS
            self._cells[changed], self._changed[changed] = frame.cells[changed], frame.time
            self._seen = self._box(frame.time)
        return self._seen

    def _box(self, now: float) -> Holding | None:
        changed, least = self._changed, self.settings.dialog_share * self._changed.size
        times, counts = np.unique(changed[changed < now - self.shortest], return_counts=True)
        if counts.max(initial=0) <= least:
            return None
        came = float(times[counts.argmax()])
        _, patches, boxes, _ = cv2.connectedComponentsWithStats((changed == came).astype(np.uint8))
        *_, width, height, cells = boxes[largest := 1 + boxes[1:, -1].argmax()]
        solid = cells > max(least, self.settings.dialog_fill * width * height)
        if solid and (changed > came).mean() > self.settings.moving_share:
            return Holding(came, region=Region.around(patches == largest))
        return None


# By the names that normal models store. Of two that see the same still, the earlier one says more.
CONDITIONS: dict[str, type[Condition]] = {
    "black": Black,
    "black_world": BlackWorld,
    "blank": Blank,
    "frozen": Freeze,
    "stalled": Stall,
    "missing_texture": Magenta,
    "strobing": Strobing,
    "dialog": Dialog,
}
STILLS = ("black", "blank", "frozen")  # the kinds that loading screens and pauses are made of
