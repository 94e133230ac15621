"""A build's recordings judged together: its fault is there on every visit, a surprise on one."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from playlens.base.arrays import Arrays, pack_json, unpack_json
from playlens.base.types import WHOLE_FRAME, Array, Region, merged_runs
from playlens.detectors.normal import crowds
from playlens.detectors.normal.good_places import GoodPlaces
from playlens.detectors.normal.settings import PASSING, NormalSettings
from playlens.detectors.normal.signals.learned import NEW_LEVEL
from playlens.detectors.protocol import Finding, Revision
from playlens.places.contrast import contrast
from playlens.places.differences import Comparison, Difference
from playlens.places.keyframes import Keyframes
from playlens.places.matching import APART_SECONDS, FRAMES, LAPS, distances, visits
from playlens.results.footprint import Footprint
from playlens.results.patches import Patches, Spot

FRAME_SECONDS = 0.4  # between two keyframes, where none was left out
MOST_SIGHTINGS = 20  # of one fault in one recording: the plainest
PLACES_NAMED = 5
MOST_OF_THE_PICTURE = 0.25  # a fault that is plain on so much of it moves the typical cell too
LEAST_RUN = 20  # keyframes, for a good run to be one of the sample
LOOSE_VIEW, FAINTEST_VIEW = 0.3, 0.03  # of the strength of a fault's plainest view


@dataclass(frozen=True)
class Run:
    """What the night needs of one recording.

    Attributes:
        anchors: The likest good keyframe to each of its own.
        hidden: The cells that were blanked.
        crowd: The agents' signals at each.
        findings: What its own signals found.
    """

    frames: Keyframes
    anchors: Array
    hidden: Array
    crowd: Array
    findings: Sequence[Finding]

    def arrays(self) -> Arrays:
        found = [vars(own) | {"track": ()} for own in self.findings]
        own = {name: getattr(self, name) for name in ("anchors", "hidden", "crowd")}
        return self.frames.arrays() | own | {"findings": pack_json(found)}

    @staticmethod
    def from_arrays(arrays: Mapping[str, Array]) -> "Run":
        listed = unpack_json(arrays["findings"])
        found = [Finding(**f | {"region": f["region"] and Region(*f["region"])}) for f in listed]
        own = {name: arrays[name] for name in ("anchors", "hidden", "crowd")}
        return Run(Keyframes.from_arrays(arrays), findings=found, **own)


class Judged(NamedTuple):
    """Of one run. Each time is in seconds; `right` has each good keyframe that it showed."""

    revision: Revision
    seconds: float
    compared: float
    witnessed: float
    right: dict[int, Array]


class Night:
    """A few runs through the same places."""

    def __init__(
        self, runs: Sequence[Run], good: GoodPlaces, sensitivity: float, settings: NormalSettings
    ) -> None:
        self._runs, self._good, self._settings = runs, good, settings
        self._sensitivity, views = sensitivity, good.atlas.keyframes
        self._frames = Keyframes.join(list(self._in_laps()))
        self._owners = np.repeat(np.arange(len(runs)), [len(own.frames) for own in runs])
        hidden = np.any([own.hidden for own in runs], axis=0)
        self._contrast = contrast(self._frames, views, settings.places, good.sure_share, hidden)
        self._comparison = Comparison(self._frames, views, self._contrast, settings.places)
        threshold = good.threshold(settings.places, self._comparison.unrest) / sensitivity
        self._differences = self._comparison.differences(threshold)
        self._calm = self._comparison.heights < settings.places.faint * threshold

    def _in_laps(self) -> Iterator[Keyframes]:
        """A recording that comes back to a place is a witness to itself. Its copy is no more."""
        settings, originals = self._settings, list[int]()
        for number, run in enumerate(self._runs):
            original = next((n for n in originals if self._is_copy(run, self._runs[n])), number)
            originals.append(original)
            times = run.frames.times - run.frames.times[0]
            laps = times[-1] / (APART_SECONDS if len(self._runs) == 1 else settings.lap_seconds)
            laps = int(np.clip(np.round(laps), 1, settings.most_laps))
            lap = (times * laps / (times[-1] + 1e-3)).astype(int) + number * settings.most_laps
            yield replace(run.frames, runs=original * LAPS + lap)

    def _is_copy(self, run: Run, other: Run) -> bool:
        """As a second run of a seeded bot is: it shares every surprise."""
        outlines, good = run.frames.outlines, self._good.atlas.keyframes.outlines[run.anchors]
        apart = np.median([own.min() for own in distances(outlines, other.frames)])
        return bool(
            apart < self._settings.copy_share * np.median(np.linalg.norm(outlines - good, axis=1))
        )

    def judged(self) -> list[Judged]:
        dropped = [set[int]() for _ in self._runs]
        added = [list[Finding]() for _ in self._runs]
        for difference in self._differences:
            kind, reason = self._words(difference, dropped)
            footprint = Footprint(how="place", spot=self._spot(difference))
            for number, findings in enumerate(added):
                findings += self._sightings(difference, number, kind, reason, footprint)
        changed = sum((own.heights > 1).mean() for own in self._differences)
        light = self._light(changed)
        crowd = self._crowd(relit=bool(light))
        for number, run in enumerate(self._runs):
            for index, finding in enumerate(run.findings):
                if self._is_contradicted(finding, number) or (crowd and finding.kind == "npc"):
                    dropped[number].add(index)
            for whole in filter(None, (crowd, light)):
                first, last = run.frames.times[[0, -1]].tolist()
                added[number].append(replace(whole, start=first, end=last, peak=(first + last) / 2))
        return [self._judged(n, Revision(added[n], sorted(dropped[n]))) for n in range(len(added))]

    def _judged(self, number: int, revision: Revision) -> Judged:
        frames = np.flatnonzero(self._owners == number)
        seconds = np.diff(times := self._frames.times[frames], append=times[-1] + FRAME_SECONDS)
        compared = self._contrast.sure[frames].any(axis=1)
        shares = self._comparison.on_good_views(self._calm, frames[compared])
        return Judged(
            revision,
            float(seconds.sum()),
            float(seconds[compared].sum()),
            float(seconds[compared & self._contrast.witnessed[frames]].sum()),
            {view: own > 0.5 for view, own in shares.items()},
        )

    def _during(self, finding: Finding, number: int) -> Array:
        times = self._frames.times
        within = (times > finding.start - FRAME_SECONDS / 2) & (
            times < finding.end + FRAME_SECONDS / 2
        )
        return np.flatnonzero(within & (self._owners == number))

    def _at_peak(self, finding: Finding, frames: Array) -> tuple[Array, slice, slice]:
        """The cells of a finding's region, in the frames around its peak."""
        nearest = frames[np.argsort(abs(self._frames.times[frames] - finding.peak))[:3]]
        region = finding.region or WHOLE_FRAME
        return nearest, *region.pixels(*self._frames.grid[::-1], margin=1)

    def _words(self, difference: Difference, dropped: list[set[int]]) -> tuple[str, str]:
        """It takes the place of the findings that only saw it, and their words if they agree."""
        on_it = [
            (number, index, finding)
            for number, run in enumerate(self._runs)
            for index, finding in enumerate(run.findings)
            if finding.kind not in (*PASSING, "camera", "npc")
            and difference.heights[self._at_peak(finding, self._during(finding, number))].any()
        ]
        runs = Counter(kind for _, kind in {(number, own.kind) for number, _, own in on_it})
        named = list[Finding]()
        for number, index, own in on_it:
            # A plain fault of another kind in one run is its own, or it would pass as known.
            shared = runs[own.kind] > 1 or len(self._runs) == 1
            if shared or own.kind == NEW_LEVEL.kind or own.score < self._settings.plain_alarm:
                dropped[number].add(index)
            named += [own] * (shared and own.kind not in (NEW_LEVEL.kind, "unusual", "misdrawn"))
        if plainest := max(named, key=lambda own: (runs[own.kind], own.score), default=None):
            return plainest.kind, f"{plainest.reason}, on every visit"
        if difference.lost:
            return "changed", "something that good visits show here is gone or changed"
        return "changed", "something here is unlike all good visits, and the same in tonight's"

    def _spot(self, difference: Difference) -> Spot:
        atlas, comparison = self._good.atlas, self._comparison
        frames = np.flatnonzero(self._contrast.good[:, 0] >= 0)
        plain = difference.heights > np.maximum(
            1, difference.heights.max(axis=(1, 2), keepdims=True) / 2
        )
        wrong = {v: own >= 0.5 for v, own in comparison.on_good_views(plain, frames).items()}
        near = np.ones((3, 3), bool)
        right = {
            view: (own > 0.5) & ~ndimage.binary_dilation(wrong[view], near)
            for view, own in comparison.on_good_views(self._calm, frames).items()
        }
        places = Counter[int]()
        for view, mask in wrong.items():
            places[int(atlas.ids[atlas.places[view]])] += int(mask.sum())
        wrong, right = (
            {int(atlas.ids[v]): m for v, m in own.items() if m.any()} for own in (wrong, right)
        )
        return Spot(
            wrong=Patches.of(wrong, self._frames.grid),
            right=Patches.of(right, self._frames.grid),
            change=(127 * difference.change).round().astype(np.int8).tobytes().hex(),
            places=tuple(place for place, _ in (+places).most_common(PLACES_NAMED)),
        )

    def _sightings(
        self, difference: Difference, number: int, kind: str, reason: str, footprint: Footprint
    ) -> list[Finding]:
        own, findings = self._owners == number, []
        heights, times = difference.heights[own], self._frames.times[own]
        # A view that surely shows the same place makes the better evidence.
        strengths = ((difference.heights - self._settings.places.faint).clip(min=0) ** 2).sum(
            axis=(1, 2)
        )
        strengths *= np.where(self._contrast.sure[:, 0], 1, LOOSE_VIEW)
        strengths = strengths[own] / max(strengths.max(), 1e-9)
        stays = merged_runs(strengths > FAINTEST_VIEW, self._settings.sighting_gap)
        stays.sort(key=lambda stay: -strengths[slice(*stay)].sum())
        # A glimpse beside plainer sightings is more likely something else that looks like it.
        stays = stays[:1] + [(a, b) for a, b in stays[1:MOST_SIGHTINGS] if b - a > 1]
        for first, last in stays:
            frames = first + np.flatnonzero(strengths[first:last] > FAINTEST_VIEW)
            boxes = {n: _box(heights[n]) for n in frames.tolist()}
            peak = max(boxes, key=strengths.__getitem__)
            findings.append(
                Finding(
                    max(0, float(times[first]) - FRAME_SECONDS / 2),
                    float(times[last - 1]) + FRAME_SECONDS / 2, float(times[peak]),
                    1 + (difference.score - 1) * float(strengths[peak]) ** 0.25,
                    kind, reason, boxes[peak],
                    track=tuple((float(times[n]), *box) for n, box in boxes.items()),
                    footprint=footprint,
                )
            )  # fmt: skip
        return findings

    def _light(self, changed: float) -> Finding | None:
        """A contrast leaves out what a whole frame shares. `changed` is what contrasts found."""
        offsets = (
            self._comparison.offset(
                np.flatnonzero(self._owners == number), self._good.atlas.colours
            )
            for number in range(len(self._runs))
        )
        if len(gains := np.array([own for own in offsets if own is not None])) < 2:
            return None
        shared = np.where(gains.min(axis=0) > 0, gains.min(axis=0), gains.max(axis=0).clip(max=0))
        amount = float(abs(shared).max()) / self._settings.places.least_light
        if changed > MOST_OF_THE_PICTURE or (score := amount * self._sensitivity) <= 1:
            return None
        kind, how = "lighting", "brighter" if shared.sum() > 0 else "darker"
        if np.ptp(shared) > abs(shared).max() * 0.7:
            kind, how = "colour", "of another tint"
        reason = f"the scenery is {how} than on good visits to the same places"
        footprint = Footprint(how="run", amount=amount)
        return Finding(
            0, 0, 0, score, kind, reason, WHOLE_FRAME, throughout=True, footprint=footprint
        )

    def _crowd(self, relit: bool) -> Finding | None:
        """Agents' signals follow the scenery too, so frames where that changed are left out."""
        if (self._contrast.good[:, 0] >= 0).mean() < 0.5:
            return None
        good, views, count = (
            self._good.crowd,
            self._good.atlas.keyframes,
            self._settings.places.visits,
        )
        usable = np.ones(len(self._frames), bool)
        for difference in self._differences:
            usable &= ~ndimage.binary_dilation(difference.heights.any(axis=(1, 2)), iterations=2)
        if changed_throughout := relit or usable.mean() < crowds.MEASURED:
            usable[:] = True
        ours = []
        for number in np.unique(self._frames.runs // LAPS):
            run, own = self._runs[number], usable[self._owners == number]
            if own.any():
                ours.append(
                    crowds.excess(run.crowd[own], good, visits(run.frames[own], views, count))
                )
        shown = np.unique(views.runs[np.concatenate([own.anchors for own in self._runs])])
        frames = np.flatnonzero(np.isin(views.runs, shown))
        # Of hours of footage each run keeps only a few keyframes, so neighbours are then joined.
        runs = np.array_split(frames, np.clip(len(frames) // LEAST_RUN, 1, len(shown)))
        theirs = [
            crowds.excess(good[own], good, visits(views[own], views, count, others=True))
            for own in runs
        ]
        if relit or self._differences:
            ours = [np.where(crowds.SCENIC, np.nan, own) for own in ours]
        score, amount, reason = crowds.shift(ours, theirs, self._settings)
        if changed_throughout:
            score /= self._settings.changed_scenery
        if (score := score * self._sensitivity) <= 1:
            return None
        footprint = Footprint(how="run", amount=amount)
        return Finding(
            0, 0, 0, score, "npc", f"{reason}, in all runs", None, apart=True, footprint=footprint
        )

    def _is_contradicted(self, finding: Finding, number: int) -> bool:
        """A weak alarm, at a place that other visits tonight went through without one."""
        frames = self._during(finding, number)
        weak = self._settings.is_weak(finding.kind, finding.score, finding.end - finding.start)
        if not weak or len(self._runs) < 2:
            return False
        places = self._good.atlas.places[self._contrast.good[:, ::FRAMES]]
        return bool(self._contrast.witnessed[frames].any()) and not any(
            np.isin(places[self._during(own, other), 0], places[frames]).any()
            for other, run in enumerate(self._runs)
            for own in run.findings
            if other != number and own.kind == finding.kind
        )


def _box(heights: Array) -> Region:
    """Around the plainest piece; a cell sees some way beyond itself."""
    labels, _ = ndimage.label(heights >= heights.max() / 2, np.ones((3, 3)))
    return Region.around(labels == 1 + np.bincount(labels.ravel(), heights.ravel())[1:].argmax())
