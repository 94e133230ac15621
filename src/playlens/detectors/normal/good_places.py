"""What a normal model knows of places: the good views, and how far clean nights stray from them."""

import math
from collections import deque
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
from playlens.detectors.normal.signals.learned import NETWORK_STRIDE
from playlens.places.atlas import FULL, Atlas, batches
from playlens.places.contrast import PlaceSettings, contrast
from playlens.places.differences import Comparison
from playlens.places.keyframes import Collector, quantised
from playlens.places.matching import LAPS

MOST_VIEWS = 4000  # about 70 MB
LAP_SECONDS = 30  # of a good recording, which stand for a run
MOST_NIGHTS = 8  # that are held out
JPEG_QUALITY = 60
_CROWD_COLUMNS = [list(MEASURES).index(name) for name in crowds.SIGNALS]


@dataclass(frozen=True)
class GoodPlaces:
    """
    Attributes:
        clean_nights: The highest contrast of each few runs, when they were held out.
        sure_shares: Of their frames, that surely showed a place which the other runs did.
        unrests: Their typical contrasts.
        crowd: The agents' signals at each keyframe.
    """

    atlas: Atlas
    clean_nights: Array
    sure_shares: Array
    unrests: Array
    crowd: Array

    @property
    def sure_share(self) -> float:
        return float(np.median(self.sure_shares)) if len(self.sure_shares) else 1

    def threshold(self, settings: PlaceSettings, unrest: float = -math.inf) -> float:
        """The highest night but one: good footage may hide a fault, or a level that one run saw."""
        usual = np.sort(self.clean_nights)[:-1].max(initial=0)
        unrest -= settings.unrest_slack + (np.median(self.unrests) if len(self.unrests) else 0)
        least = max(settings.least_threshold, settings.room * float(usual))
        return least + settings.unrest_gain * max(0, float(unrest))

    def false_alarms(self, settings: PlaceSettings) -> int:
        """The held-out nights that would have had a finding."""
        return int((self.clean_nights > self.threshold(settings)).sum())

    def arrays(self) -> Arrays:
        return self.atlas.arrays() | {k: v for k, v in vars(self).items() if k != "atlas"}

    @staticmethod
    def from_arrays(arrays: Mapping[str, Array]) -> "GoodPlaces":
        own = (arrays[name] for name in ("clean_nights", "sure_shares", "unrests", "crowd"))
        return GoodPlaces(Atlas.from_arrays(arrays), *own)


class PlaceLearner:
    def __init__(self, earlier: GoodPlaces | None, settings: PlaceSettings) -> None:
        self._settings, self._views = settings, Collector[tuple[bytes, Array]](MOST_VIEWS)
        self._sources = list(earlier.atlas.sources) if earlier else []
        self._agents = deque[Array](maxlen=NETWORK_STRIDE)
        if earlier:
            known = zip(*earlier.atlas.keyframes.arrays().values(), earlier.crowd, strict=True)
            for number, (cells, time, run, crowd) in enumerate(known):
                self._views.add(cells, time, run, (earlier.atlas.picture(number), crowd))

    def begin_recording(self, name: str) -> None:
        self._sources.append(PurePath(name).name)
        self._agents.clear()

    def add(self, time: float, tick: Features, picture: Picture) -> None:
        run = (len(self._sources) - 1) * LAPS + int(time // LAP_SECONDS) % LAPS
        self._agents.append(tick.measures[0, _CROWD_COLUMNS])
        for view in tick.views:
            quality = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY]
            jpeg = cv2.imencode(".jpg", picture[..., ::-1], quality)[1].tobytes()
            crowd = crowds.mean(np.array(self._agents), axis=0).astype(np.float16)
            self._views.add(quantised(view), time, run, (jpeg, crowd))

    def finish(self) -> GoodPlaces | None:
        if not (collected := self._views.finish()):
            return None
        pictures, crowd = zip(*collected[1], strict=True)
        atlas = Atlas.of(collected[0], pictures, self._sources)
        highest, shares, unrests = self._held_out(atlas)
        return GoodPlaces(atlas, highest, shares, unrests, np.array(crowd))

    def _held_out(self, atlas: Atlas) -> Array:
        """The nights' highest contrasts, their shares of sure fits, and their unrests."""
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
            found.append(
                (comparison.highest(settings.least_threshold / 2), share, comparison.unrest)
            )
        return np.array(found, np.float32).reshape(-1, 3).T
