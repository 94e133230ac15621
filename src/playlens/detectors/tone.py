"""A change of all of a picture's levels and colours: its fit, its undoing, and its words."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import cv2
import numpy as np

from playlens.base.types import Array, Picture
from playlens.detectors.protocol import Finding

LEVELS = np.arange(256) / 255
LUMA = np.array([0.299, 0.587, 0.114])
# What RGB gains when BT.601 video is read as BT.709, as an untagged file is once it is scaled up.
MISREAD = np.array([[0.086, -0.072, -0.014], [0.097, -0.155, 0.058], [-0.014, -0.028, 0.042]])
OUTLIER_LEVELS = 2.0  # a colour that is further off has less say: it may be the fault
SHORT_OF_IT = 0.25  # the say of one that changed less than the curve does: fine print, or the sky
RESTRAINT = 3.0  # levels that a whole unit of any setting must gain; settles what is left open
FITTED = 0.7  # the share of the colours that a tone must fit; the rest may be changed objects
# From these, a change is reported: levels of brightness, and a share of the colour or else levels.
VISIBLE_LEVELS, VISIBLE_COLOUR, LEAST_COLOUR_LEVELS = 3.0, 0.1, 1.2
ROUNDING_LEVELS = 1.5  # that conversions between RGB and video take off every pixel


class Tone(NamedTuple):
    """From one recording's colours to another's. It has too few settings to learn an object.

    Attributes:
        toe: The level of black under the power, as limited-range video has it.
        on_luma: From 0, where the curve acts on R, G and B as in a game, to 1, as in a filter.
        misread: 1 if BT.601 was read as BT.709, and -1 for the reverse.
        mix: What each channel gains of each, row by row: a tint, or swapped channels.
    """

    gamma: float = 1
    gain: float = 1
    lift: float = 0
    toe: float = 0
    on_luma: float = 0
    saturation: float = 1
    misread: float = 0
    mix: tuple[float, ...] = (0,) * 9

    def exactly(self, picture: Picture) -> Array:
        """In floats."""
        black = self.toe**self.gamma
        power = ((LEVELS + self.toe) ** self.gamma - black) / ((1 + self.toe) ** self.gamma - black)
        change = 255 * (self.gain * power + self.lift - LEVELS)
        curved = cv2.LUT(picture, (255 * LEVELS + (1 - self.on_luma) * change).astype(np.float32))
        if self.on_luma:
            grey = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
            curved = cv2.add(curved, cv2.LUT(grey, (self.on_luma * change).astype(np.float32)))
        matrix = self.saturation * np.eye(3) + (1 - self.saturation) * LUMA + self.misread * MISREAD
        return cv2.transform(curved, matrix + np.reshape(self.mix, (3, 3))).clip(0, 255)

    def apply(self, picture: Picture) -> Picture:
        return cv2.convertScaleAbs(self.exactly(picture))


# What a video's range and colour matrix do when they are misread. No game causes these.
RANGES = {
    "": Tone(),
    "limited range read as full": Tone(gain=219 / 255, lift=16 / 255),
    "full range read as limited": Tone(gain=255 / 219, lift=-16 / 219),
}
MISREADINGS = {
    own._replace(misread=misread): cause or "another colour matrix" * bool(misread)
    for misread in (0, 1, -1)
    for cause, own in RANGES.items()
}
# The settings that are fitted together, from the simplest cause to the least simple.
SIMPLE = ("gain",), ("gamma",), ("saturation",), ("gamma", "toe", "on_luma")
GENERAL, MIXED = (Tone._fields[:-1],), ("gamma", "mix")
FAR_BETTER = 0.8  # of the misfit
LOWEST = Tone(0.25, 0.1, -0.3, 0, 0, 0, -1.2, (-1.5,) * 9)
HIGHEST = Tone(4, 5, 0.5, 0.1, 1, 3, 1.2, (1.5,) * 9)


class PictureChange(NamedTuple):
    """Of the whole picture. `words` complete "the picture is", and `score` is in thresholds."""

    kind: str
    words: str
    score: float

    def finding(self, start: float, end: float, throughout: bool = True) -> Finding:
        facts = self.score, self.kind, f"the picture is {self.words}", None
        return Finding(start, end, (start + end) / 2, *facts, throughout, apart=True)


def _errors(tone: Tone, given: Picture, wanted: Picture) -> Array:
    toned = tone.exactly(given)
    within = wanted.clip(np.minimum(given, toned), np.maximum(given, toned))
    return np.asarray(within - wanted + SHORT_OF_IT * (toned - within))


def misfit(tone: Tone, given: Picture, wanted: Picture, share: float = FITTED) -> float:
    """In levels, over the share of the colours that fit best."""
    errors = np.sort(abs(_errors(tone, given, wanted)).mean(axis=2), axis=None)
    return float(errors[: max(1, round(share * len(errors)))].mean())


def fit_tone(given: Picture, wanted: Picture, noise: float, general: bool = True) -> Tone:
    """The simplest tone that fits within `noise` levels of the best.

    Args:
        given, wanted: The same things' colours in two recordings, (1, colours, 3).
        general: There are colours enough to fit many settings at once.
    """

    def simplest(tones: list[Tone], share: float) -> Tone:
        errors = np.array([misfit(own, given, wanted, share) for own in tones])
        return tones[int(np.argmax(errors <= errors.min() + noise / 2))]

    share = FITTED if general else 1  # of few colours, the rarest may be all that tells two apart
    misread = simplest([*MISREADINGS], share)
    if (misreading := misfit(misread, given, wanted, share)) <= noise:
        return misread
    tone = simplest([_fitted(names, given, wanted) for names in SIMPLE + GENERAL * general], 1)
    if general:  # a mix of channels fits much else by chance, so it must fit far better
        mixed = _fitted(MIXED, given, wanted)
        errors = [[misfit(own, given, wanted, s) for s in (FITTED, 1)] for own in (mixed, tone)]
        tone = mixed if np.all(errors[0] < FAR_BETTER * (np.array(errors[1]) - noise)) else tone
    return tone if misfit(tone, given, wanted, share) < misreading - noise else misread


def _fitted(names: tuple[str, ...], given: Picture, wanted: Picture) -> Tone:
    from scipy.optimize import approx_fprime, least_squares

    def settings_of(tone: Tone) -> Array:
        return np.hstack([getattr(tone, name) for name in names]).astype(float)

    def tone_of(settings: Array) -> Tone:
        values: Any = iter(settings.tolist())
        named: Any = {n: tuple(values) if n == "mix" else next(values) for n in names}
        return Tone(**named)

    def errors(settings: Array) -> Array:
        return np.append(_errors(tone_of(settings), given, wanted), RESTRAINT * (settings - start))

    start = settings_of(Tone(toe=0.02, on_luma=0.5))
    fitted = least_squares(
        errors, start, lambda settings: approx_fprime(settings, errors, 1e-3),  # shows in float32
        bounds=(settings_of(LOWEST), settings_of(HIGHEST)), loss="soft_l1", f_scale=OUTLIER_LEVELS,
        max_nfev=30, ftol=1e-4,
    )  # fmt: skip
    return tone_of(fitted.x)


def change_by(
    tone: Tone, scenery: Picture, harmless: Iterable[Tone] = MISREADINGS
) -> PictureChange | None:
    """What it does to a game's colours. None if that is slight, or like a `harmless` tone."""
    after = tone.exactly(scenery).reshape(-1, 3)

    def score(misreading: Tone) -> tuple[float, float]:
        before = misreading.exactly(scenery).reshape(-1, 3)
        colour = max(VISIBLE_COLOUR * _rms(_chroma(before)), LEAST_COLOUR_LEVELS)
        off = after - before
        if misreading.gain == 1:  # with this much room, a misread range would excuse a gamma
            off -= np.clip((off @ LUMA).mean(), -ROUNDING_LEVELS, ROUNDING_LEVELS)
        return _rms(off @ LUMA) / VISIBLE_LEVELS, _rms(_chroma(off)) / colour

    if min(max(score(own)) for own in harmless) <= 1:
        return None
    light, colour = score(Tone())
    before = scenery.reshape(-1, 3).astype(np.float32)
    brighter = (after @ LUMA).mean() / max((before @ LUMA).mean(), 1)
    contrast = (after @ LUMA).std() / max((before @ LUMA).std(), 1)
    colourful = _rms(_chroma(after)) / max(_rms(_chroma(before)), 1)
    faded = colour > light and abs(colourful - 1) > max(2 * abs(brighter - 1), VISIBLE_COLOUR)
    if colour > 1 and (mixed := _mixed(tone, faded)):
        return PictureChange("colour", f"in other colours: {mixed}", max(light, colour))
    if light <= 1 or faded:
        return PictureChange("colour", _by(colourful, "less colourful", "more colourful"), colour)
    if abs(brighter - 1) < abs(contrast - 1) / 3:
        return PictureChange(
            "lighting", _by(contrast, "lower in contrast", "higher in contrast"), light
        )
    curve = f", as with a gamma of {tone.gamma:.2f}" * (tone.gain == 1 != tone.gamma)
    return PictureChange("lighting", _by(brighter, "darker", "brighter") + curve, light)


def _chroma(colours: Array) -> Array:
    return np.asarray(colours - (colours @ LUMA)[:, None])


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def _by(ratio: float, less: str, more: str) -> str:
    return f"{abs(ratio - 1):.0%} {less if ratio < 1 else more}"


def _mixed(tone: Tone, faded: bool) -> str:
    names, matrix = ("red", "green", "blue"), np.eye(3) + np.reshape(tone.mix, (3, 3))
    if moved := [(own, n) for own, n in enumerate(matrix.argmax(axis=1)) if own != n]:
        return ", ".join(f"{names[source]} shows as {names[own]}" for own, source in moved)
    gains = matrix.sum(axis=1) / np.median(matrix.sum(axis=1))
    tints = np.flatnonzero(abs(gains - 1) > VISIBLE_COLOUR / (1 if faded else 2))
    return ", ".join(f"{_by(gains[own], 'less', 'more')} {names[own]}" for own in tints)
