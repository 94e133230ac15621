"""What became of each thing that differs, in words for a bug's title and as a footprint."""

import importlib.util
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from playlens.base.pictures import UNLIKE, grey_thumbnail, layouts, paired_distances
from playlens.base.stillness import GRID
from playlens.base.types import Array, Picture, Region
from playlens.detectors.baseline.alignment import KEY_STEP, TICK
from playlens.detectors.baseline.fine_print import Label
from playlens.detectors.baseline.local_error import OPPONENT, View, halved, moved_back
from playlens.detectors.baseline.settings import ReplaySettings
from playlens.detectors.baseline.tracking import Track
from playlens.detectors.protocol import Finding
from playlens.perception.describers import ScreenReader
from playlens.results.footprint import LABEL_GRID, Footprint, How, Moment, Paint, view_of

HUE_NAMES = (
    "red", "orange", "yellow", "green", "green", "green", "cyan", "blue", "blue", "purple",
    "magenta", "pink", "black", "grey", "white",
)  # fmt: skip
SAME_SHADOW = 0.35  # the share by which two shadows of one light differ
RECALLED = 50  # earlier things that a new one may be more of
MOST_MOMENTS, DESCRIBED = 32, 6  # of a footprint, and those that the words come from


class Shot(NamedTuple):
    """One tick's two pictures: as they are compared, and before any correction of their tone."""

    ours: Picture
    theirs: Picture
    recorded: Picture
    plain: Picture


@dataclass(frozen=True)
class _Measures:
    """Attributes:
    outlines, details: Levels along its edge and inside it: before, and after.
    same_pattern: The share of the plainer one's detail that the other has too.
    """

    paint: Paint
    outlines: Array
    details: Array
    same_pattern: float


class Describer:
    """Turns tracks and labels into findings.

    Args:
        shot: A tick's pictures.
        keys: The key moment that each of some ticks is near.
        key_frame: A key moment's picture in the first baseline, and whether a tick shows just that.
        start: The time of tick 0.
    """

    def __init__(
        self,
        shot: Callable[[int], Shot],
        keys: Mapping[int, int],
        key_frame: Callable[[int, int], tuple[Picture, bool]],
        start: float,
        settings: ReplaySettings,
    ) -> None:
        self._key_frame = key_frame
        self._shot, self._keys, self._start, self._settings = shot, keys, start, settings

    def things(self, tracks: Sequence[Track], camera: Mapping[int, Array]) -> list[Finding]:
        measures = {track: self._measure(track) for track in tracks}
        hows = {track: self._how(own) for track, own in measures.items()}
        # On a plain floor a lost shadow looks like a lost object, but for the other shadows.
        lights = [measures[own].paint.gains for own in tracks if hows[own] == "light"]
        for track, own in measures.items():
            if any(
                np.linalg.norm(own.paint.gains - g) < SAME_SHADOW * np.linalg.norm(g)
                for g in lights
            ):
                hows[track] = "light"
        for gone, come in itertools.product([t for t in tracks if hows[t] == "missing"], tracks):
            could = hows.get(gone) == "missing" and hows.get(come) in ("new", "texture")
            if could and self._has_moved(gone, come, measures):
                gone.absorb(come)
                hows[gone] = "moved"
                del hows[come]
        found, things = [], dict[Track, int]()
        for track in sorted(hows, key=lambda own: min(own.seen)):
            latest = list(itertools.islice(reversed(things), RECALLED))
            again = (
                things[own]
                for own in latest
                if (hows[own] == "light") == (hows[track] == "light")
                and measures[own].paint.is_like(measures[track].paint, hows[own])
                and self._is_back(own, track, camera)
            )
            at_once = (things[own] for own in latest if self._come_together(own, track))
            things[track] = next(itertools.chain(at_once, again), len(things))
            found.append(self._finding(track, hows[track], measures[track].paint, things[track]))
        return found

    def _measure(self, track: Track) -> _Measures:
        ticks = sorted(track.cells, key=lambda tick: -len(track.cells[tick]))[: 2 * DESCRIBED : 2]
        pixels, outlines, details = [], [], []
        for tick in ticks:
            shot = self._shot(tick)
            pictures = np.array([shot.theirs, shot.ours], np.float32)
            colours = pictures @ OPPONENT.T.astype(np.float32)
            mask = _pixels_of(track.cells[tick], colours)
            rim = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
            core = cv2.erode(mask, np.ones((3, 3), np.uint8)) > 0
            pixels.append(pictures[:, core if core.any() else mask > 0])
            outlines.append([_edges(own)[rim] for own in colours])
            light = np.log(colours[..., 0] + 8)
            details.append([100 * (own - cv2.blur(own, (3, 3)))[core] for own in light])
        before, after = np.concatenate(pixels, axis=1)
        fine = np.concatenate(details, axis=1)
        strengths = np.sqrt(np.square(fine).sum(axis=1) / max(fine.shape[1], 1))
        # A shadow adds an edge of its own to a pattern that stays.
        pattern = (fine[0] * fine[1]).sum() / max(fine.shape[1], 1) / max(strengths.min() ** 2, 1)
        along: Array = np.concatenate(outlines, axis=1)
        return _Measures(
            Paint.of(before, after),
            np.quantile(along, 0.4, axis=1) if along.size else np.ones(2),
            strengths,
            float(pattern),
        )

    def _how(self, own: _Measures) -> How:
        settings, (outline_before, outline_after) = self._settings, own.outlines + 1
        untextured = own.details[1] < own.details[0] / 2.5
        flat, patterned = (
            own.details.min() < settings.flat_detail,
            own.same_pattern > settings.same_pattern,
        )
        if own.paint.is_relit() and (
            own.details.max() < settings.flat_detail or (patterned and not flat)
        ):
            return "light"
        if outline_before > settings.lost_outline * outline_after:
            return "missing"
        if patterned and not flat:
            return "untextured" if untextured else "colour"
        if outline_after > settings.lost_outline * outline_before:
            return "new"
        if own.details.max() < settings.flat_detail:
            return "colour"
        return "untextured" if untextured else "texture"

    def _has_moved(self, gone: Track, come: Track, measures: Mapping[Track, _Measures]) -> bool:
        shared = gone.seen.keys() & come.seen.keys()
        if len(shared) < min(len(gone.seen), len(come.seen)) / 2:
            return False
        sizes = [sum(own.seen[tick][4] for tick in shared) for own in (gone, come)]
        return bool(max(sizes) < 3 * min(sizes)) and measures[gone].paint.turns_into(
            measures[come].paint
        )

    def _come_together(self, one: Track, other: Track) -> bool:
        """Both come at one stroke in mid-play, and go together or touch."""
        first = min(other.seen)
        if abs(first - min(one.seen)) > 1 or first - 2 < min(self._keys, default=0):
            return False
        if abs(max(one.seen) - max(other.seen)) > 2 and other not in one.touching:
            return False
        shots = [self._shot(tick).plain for tick in (first - 2, first)]
        before, after = layouts(np.array([grey_thumbnail(own) for own in shots]))[:, None]
        sizes = [[own.seen[tick][4] for tick in sorted(own.seen)[:5]] for own in (one, other)]
        sudden = all(own[0] > max(own) / 2 for own in sizes)
        return sudden and bool(
            paired_distances(before, after)[0] < UNLIKE
        )  # a cut brings all at once

    def _is_back(self, earlier: Track, track: Track, camera: Mapping[int, Array]) -> bool:
        """It comes into sight where the camera's turns would have left the earlier one."""
        left, back = max(earlier.seen), min(track.seen)
        if not -self._settings.blink_ticks <= back - left < self._settings.out_of_sight_ticks:
            return False
        travel = np.array(
            [camera[tick] for tick in range(min(left, back), back + 1) if tick in camera]
        )
        slack = self._settings.travel_cells + self._settings.drift * np.ptp(travel, axis=0).max()
        expected = earlier.seen[left][:4] + np.tile(camera[back] - camera[left], 2)
        box = track.seen[back][:4]
        return bool(
            (np.maximum(expected[:2], box[:2]) - np.minimum(expected[2:], box[2:])).max() < slack
        )

    def _finding(self, track: Track, how: How, paint: Paint, thing: int) -> Finding:
        ticks = sorted(track.seen)
        weights = np.array([track.seen[tick][5] for tick in ticks])
        # A flash beside it is not its peak.
        steady = np.minimum.reduce([np.roll(weights, by) for by in (-1, 0, 1)])
        peak = ticks[int(np.argmax(steady + 1e-3 * np.minimum(weights, 2 * steady)))]
        boxes = {
            tick: Region(*(track.seen[tick][:4] / (track.grid * 2)).tolist()) for tick in ticks
        }
        start, end = self._time(ticks[0]), self._time(ticks[-1] + 1)
        footprint = self.footprint(how, track.cells, paint, thing)
        return Finding(
            start, end, self._time(peak), track.score, "changed",
            _words(how, paint, boxes[peak]), boxes[peak],
            track=[(self._time(tick), *box) for tick, box in boxes.items()], footprint=footprint,
        )  # fmt: skip

    def _time(self, tick: int) -> float:
        return self._start + TICK * tick

    def footprint(
        self, how: How, cells: Mapping[int, Array], paint: Paint | None, thing: int
    ) -> Footprint:
        """Of a long one, every second key moment is left out until few enough remain."""
        keys, every = {key: tick for tick, key in self._keys.items() if tick in cells}, 1
        while sum(key % every == 0 for key in keys) > (MOST_MOMENTS if how != "picture" else 8):
            every *= 2
        moments = []
        for key, tick in sorted(own for own in keys.items() if own[0] % every == 0):
            shot, (reference, exact) = self._shot(tick), self._key_frame(key, tick)
            ours, theirs = shot[2:] if how == "picture" else shot[:2]
            change = halved(ours.astype(np.float32) - theirs)
            mask = np.zeros(change.shape[:2], np.uint8)
            mask.flat[cells[tick]] = 1
            if not exact:  # every run's cells must lie on the same frame
                flow = halved(View(reference).flow_to(View(shot.plain))) / 2
                change, mask = (moved_back(own, flow, cv2.INTER_NEAREST) for own in (change, mask))
            if mask.any():
                moments.append(
                    Moment.of(key * KEY_STEP, view_of(reference), change, mask > 0, exact)
                )
        return Footprint(
            how=how, paint=paint, thing=thing, step=every * KEY_STEP, moments=tuple(moments)
        )

    def labels(self, labels: Sequence[Label]) -> list[Finding]:
        moved = {
            gone: come
            for gone, come in itertools.permutations(labels, 2)
            if (gone.inked, come.inked) == ((False, True), (True, False)) and _same_ink(gone, come)
        }
        found = []
        for label in (own for own in labels if own not in moved.values()):
            region, gaps = label.region, label.gaps
            before, after = map(_read, label.pictures[::-1])
            named = f'the label "{before or after}"' if before or after else "a label or icon"
            words = f"{named} {'is missing' if label.inked[1] else 'is new'}"
            if label in moved:
                words = f"{named} has moved"
                region, gaps = region.around_both(moved[label].region), gaps + moved[label].gaps
            elif all(label.inked):
                quoted = before and after and before != after
                words = f'{named} now reads "{after}"' if quoted else f"{named} has changed"
            levels = cv2.resize(
                gaps.toarray().astype(np.float32), LABEL_GRID, interpolation=cv2.INTER_AREA
            )
            footprint = _on_the_screen("label", levels)
            if label not in moved and not all(label.inked):
                footprint = filling(region, label.inked[0])
            end = label.end + KEY_STEP
            found.append(Finding(
                label.start, end, label.peak, label.score, "changed",
                f"{words} {_where(region)}", region,
                track=[(time, *region) for time in (label.start, label.peak, label.end)],
                footprint=footprint,
            ))  # fmt: skip
        return found


def _on_the_screen(how: How, levels: Array) -> Footprint:
    moment = Moment.of(0, "", levels[..., None].repeat(3, axis=2), levels != 0)
    return Footprint(how=how, moments=(moment,))


def filling(region: Region, is_new: bool) -> Footprint:
    """Which pixels of a whole panel or label differ depends on what is behind it."""
    levels = np.zeros(GRID[::-1], np.float32)
    levels[region.pixels(*GRID)] = 100 if is_new else -100
    return _on_the_screen("panel", levels)


def reconciled(
    things: Sequence[Finding],
    labels: Sequence[Finding],
    camera: Mapping[float, Array],
    settings: ReplaySettings,
) -> list[Finding]:
    """One finding for a part of the HUD, with its place on the screen; and no label in scenery."""

    def rests(finding: Finding) -> bool:
        """Before a camera that rests, scenery holds as still as a HUD."""
        during = [own for time, own in camera.items() if finding.start <= time < finding.end]
        brief = finding.end - finding.start < settings.longest_rest or len(during) < 2
        return brief or bool(np.ptp(during, axis=0).max() < settings.resting_cells)

    def meets(thing: Finding, label: Finding, inside: bool) -> int:
        """The ticks at which it lies inside the label, or else touches it."""
        assert label.region
        around = _widened(label.region)
        boxes = (
            Region(*box) for time, *box in thing.track if label.start - 2 <= time <= label.end + 2
        )
        return sum(own.overlap(around) > 0.8 * inside for own in boxes)

    found, fixtures, left = [], [], list(labels)
    for thing in things:
        boxes = np.array(thing.track)[:, 1:]
        usual = Region(*np.median(boxes, axis=0).tolist())
        fixed = (abs(boxes - usual).max(axis=1) < 0.04).mean() > 0.7 and not rests(thing)
        if any(meets(thing, own, True) > 0.6 * len(boxes) for own in labels):
            continue
        if fixed and thing.footprint and (how := thing.footprint.how) in ("missing", "new"):
            left = [own for own in left if own.region and own.region.overlap(_widened(usual)) < 0.5]
            thing = replace(thing, footprint=filling(usual, how == "new"))
        found.append(thing)
        fixtures += [thing] if fixed else []

    def is_scenery(label: Finding) -> bool:
        half = (label.end - label.start) / 2 / TICK
        over = [own for own in found if rests(label) or own in fixtures]
        return any(meets(thing, label, False) > half for thing in over)

    return found + [own for own in left if not is_scenery(own)]


def _widened(region: Region) -> Region:
    return Region(*np.add(region, (-0.03, -0.05, 0.03, 0.05)))


def _pixels_of(cells: Array, colours: Array) -> Array:
    """The pixels in and around some cells that really differ, as bytes."""
    sizes = np.linalg.norm(colours[1] - colours[0], axis=2)
    mask = np.zeros((sizes.shape[0] // 2, sizes.shape[1] // 2), np.uint8)
    mask.flat[cells] = 1
    mask = cv2.resize(mask, sizes.shape[::-1], interpolation=cv2.INTER_NEAREST)
    plain = mask & (sizes >= 0.5 * np.median(sizes[mask > 0]))
    return np.asarray(cv2.morphologyEx(plain, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)))


def _edges(colours: Array) -> Array:
    steps = cv2.morphologyEx(
        cv2.blur(colours, (2, 2)), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)
    )
    return np.asarray(np.linalg.norm(steps * (1, 2, 2), axis=2))


def _same_ink(gone: Label, come: Label) -> bool:
    was, now = gone.pictures[1][4:-4, 4:-4], come.pictures[0]
    fits = now.shape[0] >= was.shape[0] and now.shape[1] >= was.shape[1]
    return bool(fits and was.size and cv2.matchTemplate(now, was, cv2.TM_CCOEFF_NORMED).max() > 0.7)


def _read(grey: Array) -> str:
    return reader.read_line(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)) if (reader := _reader()) else ""


@cache
def _reader() -> ScreenReader | None:
    return ScreenReader() if importlib.util.find_spec("rapidocr") else None


def _words(how: How, paint: Paint, region: Region) -> str:
    before, after = (HUE_NAMES[int(own.argmax())] for own in paint.tints())
    if region.area > 0.6 and how != "light":
        return f"most of the picture has changed, and is now mainly {after}"
    lit = "brighter" if paint.brighter > 1 else "darker"
    a_surface = f"a{'n' * (before == 'orange')} {before} surface"
    now = f"is now {after}" if after != before else "has another colour"
    return {
        "missing": f"something {before} is missing",
        "new": f"something {after} is new",
        "moved": f"something {before} has moved",
        "colour": f"{a_surface} {now}",
        "texture": f"{a_surface} has another texture" + f", and {now}" * (after != before),
        "untextured": f"{a_surface} has lost its texture" + f", and {now}" * (after != before),
        "light": f"an area is {abs(paint.brighter - 1):.0%} {lit}",
    }[how] + f" {_where(region)}"


def _where(region: Region) -> str:
    if region.area > 0.6:
        return "over most of the picture"
    across, down = (min(int(1.5 * (region[n] + region[n + 2])), 2) for n in (0, 1))
    place = f"{('top', '', 'bottom')[down]} {('left', '', 'right')[across]}".strip()
    return f"at the {place or 'centre'}"
