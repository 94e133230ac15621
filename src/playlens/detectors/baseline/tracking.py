"""From the cells that differ at each tick to the things that differ, each followed on its own.

Cells are joined by what they changed from and to, and are moved along with the baseline's optical
flow. So two things stay two while they touch, and only what is never seen apart, and
has a colour in common, is one.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce

import cv2
import numpy as np

from playlens.base.types import Array, Region
from playlens.detectors.baseline.local_error import View, halved, lengths, moved_back
from playlens.detectors.baseline.settings import ReplaySettings

HUES = 6
SHADES = HUES + 2  # what a colour or a change of colour is nearest to: a hue, lighter or darker
SPECK = 3  # cells
LOOKS = (SHADES,) * 3  # from one shade, by another, to a third


@dataclass(eq=False)
class Track:
    """One thing that differs.

    Attributes:
        grid: The picture's columns and rows of cells.
        seen: By tick: its box in cells (left, top, right, bottom), its count of cells and their
            summed scores.
        cells: By tick, at key moments and at its first ones.
        shades: How many of its cells had each shade: before, and after.
        touching: For each other track, the ticks at which it did.
        evidence: Sums that tell it from a flicker which both recordings have.
        over: The ticks at which it is over the threshold, and not just suspect.
    """

    grid: tuple[int, int]
    seen: dict[int, Array] = field(default_factory=dict)
    cells: dict[int, Array] = field(default_factory=dict)
    shades: Array = field(default_factory=lambda: np.zeros((2, SHADES)))
    touching: dict["Track", set[int]] = field(default_factory=dict)
    evidence: Array = field(default_factory=lambda: np.zeros(8))
    over: set[int] = field(default_factory=set)
    score: float = 0
    glaring: int = 0  # ticks

    @property
    def weight(self) -> float:
        return float(sum(own[5] for own in self.seen.values()))

    def kinship(self, other: "Track") -> float:
        """The share of its cells that have, before or after, a shade common in the other."""
        ours, theirs = (own.shades / own.shades[0].sum() for own in (self, other))
        return float((ours * (theirs > 0.15)).sum(axis=1).max())

    def box(self, tick: int) -> Region:
        return Region(*self.seen[tick][:4].tolist())

    def absorb(self, other: "Track") -> None:
        for tick, theirs in other.seen.items():
            own = self.seen.get(tick, theirs * (1, 1, 1, 1, 0, 0))
            corners = np.minimum(own[:2], theirs[:2]), np.maximum(own[2:4], theirs[2:4])
            self.seen[tick] = np.concatenate([*corners, own[4:] + theirs[4:]])
        for tick, cells in other.cells.items():
            self.cells[tick] = np.union1d(self.cells.get(tick, cells), cells)
        for neighbour, ticks in other.touching.items():
            neighbour.touching.pop(other)
            if neighbour is not self:
                shared = self.touching.get(neighbour, set()) | ticks
                self.touching[neighbour] = neighbour.touching[self] = shared
        self.over |= other.over
        self.shades += other.shades
        self.score, self.glaring = max(self.score, other.score), max(self.glaring, other.glaring)


class Tracker:
    """`camera` has, for each tick, how far the picture has moved in cells, while that was known."""

    def __init__(self, settings: ReplaySettings) -> None:
        self.settings = settings
        self.camera: dict[int, Array] = {}
        self._tracks: list[Track] = []  # those that have ended
        self._looks: dict[Track, Array] = {}  # how often its cells had each of the LOOKS, lately
        self._live: dict[Track, Array] = {}  # and where each is expected
        self._before: tuple[int, View, Array] | None = None  # a tick, its baseline, its difference
        self._last_seen = -(10**9)

    def wants(self, tick: int, scores: Array) -> bool:
        """Most ticks of most runs have nothing in view, and nothing that could come back."""
        return (
            tick - self._last_seen < self.settings.out_of_sight_ticks
            or scores.max() > self.settings.suspect
        )

    def push(self, tick: int, scores: Array, ours: View, theirs: View, is_key: bool) -> None:
        difference = ours.colours - theirs.colours
        evidence = self._follow(tick, theirs, difference)
        self._end(tick - self.settings.blink_ticks - 1)
        changed = self._tightened(scores, ours, theirs)
        if not changed.any():
            return
        inside = cv2.blur(halved(difference) * changed[..., None], (3, 3))
        before, after = (_shades(halved(own.colours), grey=True) for own in (theirs, ours))
        looks = np.ravel_multi_index((before, _shades(inside, grey=False), after), LOOKS)
        if changed.mean() > self.settings.all_over:
            looks[:] = np.bincount(looks[changed]).argmax()
        found = self._assigned(changed, looks)
        for track, cells in found.items():
            self._record(track, tick, cells, scores, evidence, is_key)
            lately = self.settings.look_memory * self._looks.get(track, 0)
            self._looks[track] = lately + (
                now := np.bincount(looks[cells], minlength=SHADES**3).reshape(LOOKS)
            )
            track.shades += now.sum(axis=(1, 2)), now.sum(axis=(0, 1))
        self._note_touching(found, tick)
        self._live |= found
        if any(len(track.over) >= self.settings.lasting_ticks for track in found):
            self._last_seen = tick

    def _end(self, before: float) -> None:
        """The tracks that were last seen before a tick. Rain makes too many to keep them all."""
        for track in [own for own in self._live if next(reversed(own.seen)) < before]:
            del self._live[track], self._looks[track]
            speck = len(track.seen) == 1 and track.shades[0].sum() < SPECK
            if not (speck or self._flickers(track)):
                self._tracks.append(track)
                continue
            for neighbour in track.touching:
                del neighbour.touching[track]

    def _note_touching(self, found: dict[Track, Array], tick: int) -> None:
        tracks, cells = list(found), np.array([*found.values()])
        numbers = np.where(cells.any(axis=0), cells.argmax(axis=0), -1)
        for track, own in found.items():
            for other in set(numbers[_grown(own, self.settings.touching_cells)].tolist()) - {-1}:
                if tracks[other] is not track:
                    track.touching.setdefault(tracks[other], set()).add(tick)

    def _follow(self, tick: int, theirs: View, difference: Array) -> Array:
        """Move each track on. Gives maps of how the difference and the baseline have changed."""
        before, self._before = self._before, (tick, theirs, difference)
        if not before or tick - before[0] > self.settings.blink_ticks:
            self._end(np.inf)
            self.camera[tick] = np.zeros(2)
            before = tick, theirs, 0 * difference
        flow = theirs.flow_to(before[1])
        shifts = halved(flow) / 2
        self.camera[tick] = self.camera[before[0]] - np.median(shifts[::4, ::4], axis=(0, 1))
        for track, cells in self._live.items():  # and where it was, since a HUD stays put
            moved = moved_back(cells.astype(np.uint8), shifts, cv2.INTER_NEAREST) > 0
            self._live[track] = moved | (cells & (tick - next(reversed(track.seen)) == 1))
        earlier = before[2], moved_back(before[2], flow, cv2.INTER_LINEAR)
        passing = difference - np.clip(
            earlier[1], np.minimum(difference, 0), np.maximum(difference, 0)
        )
        restless = np.minimum(theirs.error(before[1]), theirs.error(before[1].moved_back(flow)))
        products = [
            cv2.transform(difference * own, np.ones((1, 3))) for own in (difference, *earlier)
        ]
        maps = halved(cv2.merge([*products, lengths(passing)]))
        return np.dstack([maps, halved(passing), restless])

    def _tightened(self, scores: Array, ours: View, theirs: View) -> Array:
        """Scores are pooled, so they spread beyond a strong change and miss a faint rim."""
        sizes = halved(lengths(ours.colours - theirs.colours))
        near, far = (cv2.dilate(sizes, np.ones((side, side), np.uint8)) for side in (5, 11))
        share = self.settings.edge_share
        least = np.maximum(np.maximum(share * near, share**2 * far), self.settings.unchanged_levels)
        changed = (scores > self.settings.faint) & (sizes >= least)
        count, patches = cv2.connectedComponents(changed.astype(np.uint8))
        sure = np.bincount(patches[changed & (scores > self.settings.suspect)], minlength=count) > 0
        return np.asarray(sure[patches])

    def _assigned(self, changed: Array, looks: Array) -> dict[Track, Array]:
        """Each patch of one look goes to the track that was there and looked so, or a new one."""
        patches, sizes, own_looks = _patches(changed, looks)
        before, change, after = np.unravel_index(own_looks, LOOKS)
        fits = [np.full(len(sizes), self.settings.least_fit)]
        for track, expected in self._live.items():
            on, beside = (
                np.bincount(patches[cells], minlength=len(sizes)) / sizes
                for cells in (expected, _grown(expected, self.settings.travel_cells))
            )
            usual = self._looks[track] / self._looks[track].sum()
            sides = usual.sum((1, 2))[before], usual.sum((0, 2))[change], usual.sum((0, 1))[after]
            on[0] = beside[0] = 0
            fits.append(
                (on + beside) * usual.flat[own_looks] + on * (on > 0.5) * np.max(sides, 0) / 2
            )
        best, live = np.argmax(fits, axis=0), list(self._live)
        found = [(Track(changed.shape[::-1]), patches == n) for n in np.flatnonzero(best == 0)[1:]]
        for number in set(best[1:].tolist()) - {0}:
            found += self._parted(live[number - 1], changed & (best[patches] == number))
        return dict(found)

    def _parted(self, track: Track, cells: Array) -> list[tuple[Track, Array]]:
        """What drifts away from a track is a thing of its own."""
        count, parts = cv2.connectedComponents(
            _grown(cells, self.settings.travel_cells).astype(np.uint8)
        )
        largest = np.argsort(-np.bincount(parts[cells], minlength=count))[: count - 1]
        return [
            (Track(track.grid) if n else track, cells & (parts == own))
            for n, own in enumerate(largest)
        ]

    def _record(
        self, track: Track, tick: int, cells: Array, scores: Array, evidence: Array, is_key: bool
    ) -> None:
        settings, inside = self.settings, scores[cells]
        if track.seen:  # its first tick has nothing to persist from
            around = _grown(cells, settings.flicker_cells)
            track.evidence[:3] += evidence[cells, :3].sum(axis=0)
            track.evidence[3:] += evidence[around, 3:].sum(axis=0)
        left, top, width, height = cv2.boundingRect(cells.astype(np.uint8))
        track.seen[tick] = np.array(
            [left, top, left + width, top + height, len(inside), inside.sum()]
        )
        if is_key or len(track.seen) <= 2:
            # Sparks in front of it would be other ones in every run.
            lasting = cells & (
                evidence[..., 1:3].max(axis=2) > settings.persistence * evidence[..., 0]
            )
            kept = lasting if 2 * lasting.sum() > len(inside) else cells
            track.cells[tick] = np.flatnonzero(kept).astype(np.uint16)
        track.over |= {tick} if inside.max() > 1 else set()
        track.score = max(track.score, float(inside.max()))
        glaring = (scores > settings.glaring_score).mean() >= settings.glaring_share
        track.glaring += int(glaring and inside.max() > settings.glaring_score)

    def finish(self) -> tuple[list[Track], list[Track]]:
        """With their parts joined: those that last, and those that last as suspects."""
        settings = self.settings
        self._end(np.inf)
        tracks = sorted(self._tracks, key=lambda own: own.weight)
        kept = dict.fromkeys(tracks)
        for track in tracks:  # the slightest first, so that it joins the thing that it is part of
            boxes = np.array([*track.seen.values()])
            length = (boxes[:, 2:4] - boxes[:, :2]).max(axis=1).mean()
            fringe = boxes[:, 4].mean() < max(settings.fringe_cells, settings.fringe_width * length)
            together = Counter({
                other: len(ticks)
                for other, ticks in track.touching.items()
                if other in kept and (fringe or track.kinship(other) > settings.kinship)
            })  # fmt: skip
            for other, ticks in together.most_common(1):
                if ticks >= settings.together * len(track.seen):
                    other.absorb(track)
                    del kept[track]
        self._join_all_over(kept)
        ends: dict[Track, int] = {}
        for track in sorted(kept, key=lambda own: min(own.seen)):  # it may change its look at once
            first = min(track.seen)
            ends = {own: last for own, last in ends.items() if last >= first - settings.blink_ticks}
            whole, here = track, track.box(first)
            for earlier, last in ends.items():
                there = earlier.box(last)
                if last - first <= 2 and min(here.overlap(there), there.overlap(here)) > 0.3:
                    (whole := earlier).absorb(track)
                    del kept[track]
                    break
            ends[whole] = max(ends.get(whole, 0), *track.seen)
        sure = [t for t in kept if self._lasts(t.over) or t.glaring >= settings.glaring_ticks]
        rest = (own for own in reversed(kept) if own not in sure and self._lasts(own.seen))
        return sure, [own for own in rest if len(own.seen) >= settings.lasting_window]

    def _join_all_over(self, kept: dict[Track, None]) -> None:
        """Where the whole picture changes at a stroke, each of its colours would be a thing."""
        for whole in sorted(kept, key=lambda own: -own.weight)[: self.settings.most_suspects]:
            first, last = min(whole.seen), max(whole.seen)
            if whole not in kept or first == min(self.camera) == 0:
                continue
            parts = [
                own
                for own in kept
                if own is not whole and abs(min(own.seen) - first) <= 1 and max(own.seen) <= last
            ]
            boxes = (own.box(tick) for own in (whole, *parts) for tick in own.seen)
            covered = reduce(Region.around_both, boxes).area / np.prod(whole.grid)
            if len(parts) >= self.settings.crowd and covered > self.settings.all_over:
                for own in parts:
                    whole.absorb(own)
                    del kept[own]

    def _flickers(self, track: Track) -> bool:
        """As unseeded sparks do: never twice the same, as much more as less, in both recordings."""
        energy, *kept, passing = track.evidence[:4]
        balance, restless = np.linalg.norm(track.evidence[4:7]), track.evidence[7]
        settings = self.settings
        # A few distant sparks move too little, and are too few, to show the first two.
        slight = (
            track.score < settings.slight_score and len(track.seen) < 2 * settings.lasting_ticks
        )
        cancels = (
            max(kept) < settings.persistence * energy and balance < settings.imbalance * passing
        )
        return bool((cancels or slight) and restless > settings.restlessness * passing)

    def _lasts(self, ticks: Iterable[int]) -> bool:
        ordered, count = sorted(ticks), self.settings.lasting_ticks
        pairs = zip(ordered, ordered[count - 1 :], strict=False)
        return len(ordered) >= 2 * count or any(
            last - first < self.settings.lasting_window for first, last in pairs
        )


def _patches(changed: Array, looks: Array) -> tuple[Array, Array, Array]:
    """Numbers from 1 for the connected cells of one look; and each number's size and look."""
    patches, own_looks = np.zeros(changed.shape, np.uint16), [0]
    for look in np.unique(looks[changed]):
        count, own = cv2.connectedComponents((changed & (looks == look)).astype(np.uint8))
        patches[own > 0] = own[own > 0] + len(own_looks) - 1
        own_looks += [look] * (count - 1)
    # Where two colours blend there are specks of every look, and they go with a neighbour.
    specks = changed & (np.bincount(patches.ravel()) < SPECK)[patches]
    beside = cv2.dilate(patches * ~specks, np.ones((3, 3), np.uint8))
    kept, numbers = np.unique(
        np.append(0, np.where(specks & (beside > 0), beside, patches)), return_inverse=True
    )
    return numbers[1:].reshape(changed.shape), np.bincount(numbers), np.array(own_looks)[kept]


def _shades(colours: Array, grey: bool) -> Array:
    """From opponent colours. With `grey`, light and dark are one shade, as light makes them."""
    luma, red, blue = np.moveaxis(colours, 2, 0)
    hue = np.round(np.arctan2(blue, red) * HUES / (2 * np.pi)).astype(int) % HUES
    coloured = np.hypot(red, blue) > (0.12 * luma + 3 if grey else 0.4 * abs(luma))
    return np.where(coloured, hue, HUES + (luma < 0))


def _grown(cells: Array, by: int) -> Array:
    return np.asarray(cv2.dilate(cells.astype(np.uint8), np.ones((2 * by + 1,) * 2, np.uint8)) > 0)
