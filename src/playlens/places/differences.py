"""Contrasts to differences: what stands out in the same way on most visits, and where it shows."""

from dataclasses import dataclass, field

import numpy as np
from scipy import ndimage

from playlens.base.types import Array, unit
from playlens.places.contrast import Contrast, Look, PlaceSettings, seeds_of, shared_looks
from playlens.places.keyframes import DIMENSIONS, LEVELS, Keyframes
from playlens.places.matching import LAPS

ROUNDS = 4  # a plain difference takes all the seeds of one
_WITHIN_A_FRAME = np.pad(np.ones((1, 3, 3), bool), ((1, 1), (0, 0), (0, 0)))


@dataclass
class Difference:
    """
    Attributes:
        score: In thresholds.
        lost: It is plainest as something that the good visits show.
        heights: (frames, rows, columns), in thresholds; 0 where it doesn't show.
        change: The mean of tonight's cells there, less the good ones'.
    """

    score: float
    lost: bool
    blobs: set[int]
    heights: Array = field(default_factory=lambda: np.zeros(0))
    change: Array = field(default_factory=lambda: np.zeros(DIMENSIONS))


class Comparison:
    """A night's frames against the good ones. `heights` are both contrasts, on tonight's cells."""

    def __init__(
        self, night: Keyframes, good: Keyframes, contrast: Contrast, settings: PlaceSettings
    ) -> None:
        self.night, self.good, self.contrast, self._settings = night, good, contrast, settings
        anchors = Keyframes(good.cells[contrast.good[:, 0]], night.times, night.runs)
        cells = np.arange(contrast.new.size).reshape(contrast.new.shape)
        shown = cells[:, :1] + contrast.shown
        self._sides = (contrast.new, night, cells), (contrast.lost, anchors, shown)
        self._nearest_pinned: dict[tuple[int, int, int], float] = {}
        self.heights = contrast.new.copy()
        np.fmax.at(self.heights.reshape(-1), shown.ravel(), contrast.lost.ravel())

    def _looks(self, least: float, taken: Array) -> list[tuple[float, int, Look]]:
        """Each with its contrast and its side. One recording's own visits count for less."""
        looks = []
        for side, (contrasts, seen, shown) in enumerate(self._sides):
            free = np.where(taken.flat[shown], np.minimum(contrasts, 0), contrasts)
            if len(seeds := seeds_of(free, faint := self._settings.faint * least)):
                for look in shared_looks(free, seen, seeds, faint, self._settings):
                    alone = self._settings.alone if len({*look.runs // LAPS}) == 1 else 1
                    contrast = look.contrast - (0 if side else self._shown_elsewhere(look))
                    looks.append(((contrast + self._other_side(look, side)) / alone, side, look))
        return sorted((own for own in looks if own[0] > least), key=lambda own: -own[0])

    def _other_side(self, look: Look, side: int) -> float:
        """A change takes one thing away and puts another there. A new view takes nothing away."""
        done, (frames, cells) = self.contrast, np.divmod(look.cells, self.heights.shape[1])
        if side:
            others = done.new[frames, done.shown[frames, cells]]
        else:
            places = done.places[frames, 0, cells]
            others = np.where(places >= 0, done.lost[frames, places], np.nan)
        mean = float(np.nan_to_num(others, nan=self._settings.unknown_side).mean())
        return mean * (self._settings.agreement if mean > 0 else 1)

    def _shown_elsewhere(self, look: Look) -> float:
        """How much nearer the good footage has it at other places, if it is pinned to the screen.

        The player brings a weapon or a score along, so it doesn't belong to the place.
        """
        frames, cells = np.divmod(look.cells, self.heights.shape[1])
        spots = np.column_stack(np.divmod(cells, self.night.grid[1]))
        is_near = abs(spots - np.median(spots, axis=0)).max(axis=1) <= self._settings.pinned_cells
        if is_near.mean() < 0.5:
            return 0
        for frame, (row, column) in zip(frames, spots, strict=True):
            if (frame, row, column) not in self._nearest_pinned:
                offsets = self.good.cells[:, row, column] - self.night.cells[
                    frame, row, column
                ].astype("f")
                self._nearest_pinned[frame, row, column] = (
                    np.linalg.norm(offsets, axis=1).min() / LEVELS
                )
        nearest = np.array(
            [self._nearest_pinned[key] for key in zip(frames, *spots.T, strict=True)]
        )
        return max(
            0, float(np.mean(self.contrast.unlike[frames, cells] - nearest / self._settings.unit))
        )

    @property
    def unrest(self) -> float:
        """The typical cell's contrast. Another encoder raises it; a fault of one thing doesn't."""
        known = self.contrast.lost[np.isfinite(self.contrast.lost)]
        return float(np.median(known)) if len(known) else 0

    def offset(self, frames: Array, onto: Array) -> Array | None:
        """How the typical cell of those frames differs from its good view's, projected."""
        done, medians = self.contrast, []
        for frame in frames[done.sure[frames, 0]]:
            places = done.places[frame, 0]
            offsets = self.night.vectors(frame) - self.good.vectors(done.good[frame, 0])[places]
            medians.append(np.median(offsets[places >= 0] @ onto, axis=0))
        return np.median(medians, axis=0) if medians else None

    def highest(self, least: float) -> float:
        looks = self._looks(least, np.zeros(self.heights.shape, bool))
        return looks[0][0] if looks else least

    def differences(self, threshold: float) -> list[Difference]:
        """The plainest first."""
        settings, shape = self._settings, self.night.cells.shape[:3]
        heights = np.nan_to_num(self.heights).reshape(shape) / threshold
        labels, _ = ndimage.label(heights > settings.faint, _WITHIN_A_FRAME)
        found, taken = list[Difference](), np.zeros(shape, bool)
        for _ in range(ROUNDS):
            if not (looks := self._looks(threshold, taken)):
                break
            for contrast, side, look in looks:
                if taken.flat[self._sides[side][2].flat[look.cells]].all():
                    continue
                blobs = set(labels.flat[self._like(look, side, threshold)].tolist()) - {0}
                same = max(found, key=lambda own: len(own.blobs & blobs), default=None)
                free = blobs.difference(*(own.blobs for own in found))
                if same and len(same.blobs & blobs) >= settings.shared_blobs * len(blobs):
                    same.blobs |= free
                elif free:
                    found.append(Difference(contrast / threshold, bool(side), free))
                taken = np.isin(labels, [blob for own in found for blob in own.blobs])
        for own in found:
            own.heights = np.where(np.isin(labels, list(own.blobs)), heights, 0)
            own.change = self._change(own.heights)
        return self._joined(found)

    def _like(self, look: Look, side: int, threshold: float) -> Array:
        """Tonight's cells that stand out, and look like those that bore it out."""
        contrasts, seen, shown = self._sides[side]
        cells = np.flatnonzero(contrasts > self._settings.faint * threshold)
        vectors, members = (seen.cells.reshape(-1, DIMENSIONS)[own] for own in (cells, look.cells))
        centre = members.mean(axis=0, dtype=np.float32)
        reach = self._settings.reach * np.median(np.linalg.norm(members - centre, axis=1))
        alike = cells[np.linalg.norm(vectors - centre, axis=1) <= reach]
        return shown.flat[np.union1d(alike, look.cells)]

    def _change(self, heights: Array) -> Array:
        weights = heights.reshape(len(heights), -1) * (self.contrast.places[:, 0] >= 0)
        frames, cells = np.nonzero(weights)
        ours, theirs = (
            own.cells.reshape(len(own), -1, DIMENSIONS) for own in (self.night, self.good)
        )
        before = theirs[self.contrast.good[frames, 0], self.contrast.places[frames, 0, cells]]
        return unit(weights[frames, cells] @ (ours[frames, cells] - before.astype(np.float32)))

    def _joined(self, found: list[Difference]) -> list[Difference]:
        """A surface looks another way from afar, and changes in the same way."""
        joined = list[Difference]()
        for own in found:
            if alike := [o for o in joined if o.change @ own.change > self._settings.same_change]:
                alike[0].heights = np.maximum(alike[0].heights, own.heights)
            else:
                joined.append(own)
        return joined

    def on_good_views(self, marked: Array, frames: Array) -> dict[int, Array]:
        """For each good keyframe that those frames show, the share of them that mark each cell.

        A cell that none of them shows is NaN.
        """
        contrast, counts = self.contrast, dict[int, Array]()
        for frame in frames:
            views = contrast.good[frame][contrast.good[frame] >= 0]
            apart = np.linalg.norm(self.good.outlines[views] - self.night.outlines[frame], axis=1)
            close = apart <= self._settings.close_view * apart.min(initial=np.inf)
            for rank in np.flatnonzero(close & contrast.sure[frame, : len(views)]):
                places = contrast.places[frame, rank]
                own = counts.setdefault(int(views[rank]), np.zeros((2, len(places))))
                seen = (places >= 0) & np.isfinite(self.heights[frame])
                own[0, places[seen & marked[frame].ravel()]] += 1
                own[1, places[seen]] += 1
        with np.errstate(invalid="ignore"):
            return {view: (own[0] / own[1]).reshape(self.good.grid) for view, own in counts.items()}
