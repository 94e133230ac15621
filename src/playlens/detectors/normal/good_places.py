"""What a normal model knows of places: the good views, and how far clean nights stray from them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath

import cv2
import numpy as np

from playlens.base import progress
from playlens.base.arrays import Arrays
from playlens.base.types import Array, Picture
from playlens.detectors.normal import crowds
from playlens.detectors.normal.features import Features
from playlens.detectors.normal.signals.catalogue import MEASURES
from playlens.places.atlas import FULL, Atlas, batches
from playlens.places.contrast import PlaceSettings, contrast
from playlens.places.differences import Comparison
from playlens.places.keyframes import Collector, quantised
from playlens.places.matching import LAPS

MOST_VIEWS = 4000  # about 70 MB
LAP_SECONDS = 30  # of a good recording, which stand for a run
LEAST_LAP = 50  # ticks
MOST_NIGHTS = 8  # that are held out
JPEG_QUALITY = 60
_CROWD_COLUMNS = [list(MEASURES).index(name) for name in crowds.SIGNALS]


@dataclass(frozen=True)
class GoodPlaces:
    """
    Attributes:
        clean_nights: The highest contrast of each few runs, when they were held out.
        sure_shares: Of their frames, that surely showed a place which the other runs did.
        crowds, crowd_runs: The means of the agents' signals in each run, and its number.
    """

    atlas: Atlas
    clean_nights: Array
    sure_shares: Array
    crowds: Array
    crowd_runs: Array

    @property
    def sure_share(self) -> float:
        return float(np.median(self.sure_shares)) if len(self.sure_shares) else 1

    def threshold(self, settings: PlaceSettings) -> float:
        """The highest night but one: good footage may hide a fault, or a level that one run saw."""
        usual = np.sort(self.clean_nights)[:-1].max(initial=0)
        return max(settings.least_threshold, settings.room * float(usual))

    def arrays(self) -> Arrays:
        return self.atlas.arrays() | {k: v for k, v in vars(self).items() if k != "atlas"}

    @staticmethod
    def from_arrays(arrays: Mapping[str, Array]) -> "GoodPlaces":
        own = (arrays[name] for name in ("clean_nights", "sure_shares", "crowds", "crowd_runs"))
        return GoodPlaces(Atlas.from_arrays(arrays), *own)


class PlaceLearner:
    def __init__(self, earlier: GoodPlaces | None, settings: PlaceSettings) -> None:
        self._earlier, self._settings, self._views = earlier, settings, Collector(MOST_VIEWS)
        self._sources = list(earlier.atlas.sources) if earlier else []
        self._agents = defaultdict[int, list[Array]](list)
        for number in range(len(earlier.atlas.keyframes) if earlier else 0):
            assert earlier
            own = earlier.atlas.keyframes
            picture = earlier.atlas.picture(number)
            self._views.add(own.cells[number], own.times[number], own.runs[number], picture)

    def begin_recording(self, name: str) -> None:
        self._sources.append(PurePath(name).name)

    def add(self, time: float, tick: Features, picture: Picture) -> None:
        run = (len(self._sources) - 1) * LAPS + int(time // LAP_SECONDS) % LAPS
        self._agents[run].append(tick.measures[0, _CROWD_COLUMNS].astype(np.float16))
        for view in tick.views:
            _, jpeg = cv2.imencode(
                ".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY]
            )
            self._views.add(quantised(view), time, run, jpeg.tobytes())

    def finish(self) -> GoodPlaces | None:
        if not (collected := self._views.finish()):
            return None
        atlas, earlier = Atlas.of(*collected, self._sources), self._earlier
        means = (
            dict(zip(earlier.crowd_runs.tolist(), earlier.crowds, strict=True)) if earlier else {}
        )
        means |= {
            run: crowds.means(np.array(own))
            for run, own in self._agents.items()
            if len(own) >= LEAST_LAP
        }
        table = np.array(list(means.values())).reshape(-1, len(crowds.SIGNALS))
        highest, shares = self._held_out(atlas)
        return GoodPlaces(atlas, highest, shares, table, np.array(list(means), int))

    def _held_out(self, atlas: Atlas) -> Array:
        """The nights' highest contrasts, and their shares of sure fits."""
        views, settings = atlas.keyframes, self._settings
        runs = np.unique(views.runs)
        alike = batches([atlas.places[views.runs == run] for run in runs], len(views), FULL)
        nights = [runs[own] for own, _ in alike if 1 < len(own) < len(runs)]
        found = []
        for night in progress.track(
            nights[:: 1 + len(nights) // (MOST_NIGHTS + 1)], "Comparing places"
        ):
            ours, rest = views[np.isin(views.runs, night)], views[~np.isin(views.runs, night)]
            comparison = Comparison(ours, rest, contrast(ours, rest, settings), settings)
            share = comparison.contrast.sure.any(axis=1).mean()
            found.append((comparison.highest(settings.least_threshold / 2), share))
        return np.array(found, np.float32).reshape(-1, 2).T
