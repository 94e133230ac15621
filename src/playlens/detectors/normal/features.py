"""Frames in, features out, ten times a second. Nothing here is learned from the game."""

from collections import deque
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace

import cv2
import numpy as np

from playlens.base.types import Array, Picture
from playlens.detectors.normal.cells import colour_samples, describe_cells
from playlens.detectors.normal.grid import TICK, Size, resized
from playlens.detectors.normal.network import (
    CHANNELS,
    RECENT_TICKS,
    FaultNetwork,
    Steps,
    motion_channels,
)
from playlens.detectors.normal.signals.catalogue import GROUPS, MEASURES
from playlens.detectors.normal.signals.flow import FLOW_CHANNELS, Flow
from playlens.detectors.normal.signals.learned import CHANGE_OUTPUTS, NETWORK_STRIDE
from playlens.detectors.normal.signals.signal import Window
from playlens.detectors.normal.signals.whole_frame import measure_step


@dataclass(frozen=True)
class Features:
    """A run of ticks; the first axis of every array is time."""

    measures: Array  # (ticks, MEASURES); NaN where there was nothing to measure
    boxes: Array  # (ticks, MEASURES, 4): where each measure stands out; NaN for nowhere special
    maps: Array  # (ticks, FLOW_CHANNELS, rows, columns)
    cells: Array  # (ticks, rows, columns, features)
    colours: Array  # (ticks, height, width) histogram bins
    greys: Array  # (ticks, height, width), at half the working size
    changes: Array  # (ticks, rows, columns, CHANGE_OUTPUTS), in log-odds; NaN where unseen
    viewed: Array  # (ticks,): whether the network saw it
    views: Array  # (viewed ticks, rows, columns, channels)

    def __len__(self) -> int:
        return len(self.measures)

    def __getitem__(self, index: slice | Array) -> "Features":
        *each_tick, views = vars(self).values()
        numbers = (np.cumsum(self.viewed) - 1)[index][self.viewed[index]]
        return Features(*[*(array[index] for array in each_tick), views[numbers]])

    @staticmethod
    def join(parts: Sequence["Features"]) -> "Features":
        return Features(*map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True)))


TRACKING_RATE = 30  # a second; motion is compared over such steps, whatever the frame rate
HISTORY = 5  # frames: two steps of two
# A frame that stays up for longer than both of these is a frozen picture.
LONGEST_FRAME_SECONDS, LONGEST_FRAME_STEPS = 0.25, 2.5
MOTION = ("measures", "maps", "changes")  # what can't be known of frames that were skipped
NOWHERE = np.full(4, np.nan)


def view_time(start: float, ticks: int, rate: float) -> float:
    """Of the frame that the last of so many ticks describes: the last but one before its end."""
    return max(start, start + ticks * TICK - 2 / rate)


class FeatureExtractor:
    """Follows one recording. Tick n covers the time from `start + n * TICK`."""

    def __init__(
        self, size: Size, rate: float, network: FaultNetwork, unwatched: Set[str] = frozenset()
    ) -> None:
        self.start: float | None = None
        self._flow = Flow(size)
        self.pictures: deque[Picture] = deque(maxlen=HISTORY)
        self._size, self._network = size, network
        self._stack = Steps(size)
        self._planes: list[Array] = []  # of the steps since the last tick
        self._frames = 0
        self._recent_maps: deque[Array] = deque(maxlen=RECENT_TICKS)
        self._view: Array | None = None  # of the latest tick
        self._longest_frame = max(LONGEST_FRAME_SECONDS, LONGEST_FRAME_STEPS / rate)
        self._stride = 2 if rate > 1.5 * TRACKING_RATE else 1
        self._groups = [group(size) for group in GROUPS if group.signals.keys() - unwatched]
        self._greys: deque[Array] = deque(maxlen=HISTORY)  # consecutive frames only
        self._steps: list[tuple[float, float, float]] = []
        self._steps_since_drop = np.inf
        self._latest: Features | None = None  # None once a newer frame has come
        self._ticks = 0
        self._time = -np.inf

    def push(self, time: float, picture: Picture, after_drop: bool = False) -> list[Features]:
        """The ticks that ended before this frame.

        `after_drop` says that the caller skipped frames, which is no fault of the game's.
        """
        if self.start is None:
            self.start = time
        ticks: list[Features] = []
        frozen = not after_drop and time - self._time > self._longest_frame
        while self._greys and time >= self.start + (self._ticks + 1) * TICK - 1e-4:
            if ticks and after_drop:
                unseen = {name: getattr(ticks[0], name) * np.nan for name in MOTION}
                ticks.append(self._viewed(replace(self._measure(), **unseen)))
            else:
                if frozen and len(ticks) in (1, 2):  # by the third, nothing moving is remembered
                    for _ in range(HISTORY):
                        self._add(self.pictures[-1], after_drop=False)
                ticks.append(self._viewed(self._measure()))
            self._ticks += 1
        self._add(resized(picture, self._size), after_drop)
        self._time = time
        return ticks

    def finish(self) -> list[Features]:
        return [self._measure()] if self._greys else []

    def _add(self, picture: Picture, after_drop: bool) -> None:
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        if self._greys:
            self._steps.append(measure_step(self._greys[-1], grey))
        if after_drop:
            self._greys.clear()
            self._stack.clear()
        self._frames += 1
        if self._frames % self._stride == 0:
            planes = self._stack.push(picture)
            self._planes += [] if planes is None else [planes]
        self._steps_since_drop = 0 if after_drop else self._steps_since_drop + 1
        self._greys.append(grey)
        self.pictures.append(picture)
        self._latest = self._view = None

    def _viewed(self, tick: Features) -> Features:
        if self._ticks % NETWORK_STRIDE != NETWORK_STRIDE - 1:
            return tick
        if self._view is None:
            picture = self.pictures[-min(len(self._greys), 2)]
            view = self._network.view(picture, tick.cells[0], motion_channels(self._recent_maps))
            self._view = view[None].astype(np.float16)
        return replace(tick, viewed=np.ones(1, bool), views=self._view)

    def _measure(self) -> Features:
        if self._latest is not None:
            return self._latest
        greys = list(self._greys)
        middle = -min(len(greys), 2)  # the frame that the flow maps describe
        picture, cells = self.pictures[middle], describe_cells(self.pictures[middle])
        maps, camera = np.full((len(FLOW_CHANNELS), *cells.shape[:2]), np.nan), None
        if len(greys) > 2 * self._stride:
            maps, camera = self._flow.measure(*greys[-3:])
        steps, consecutive = np.array(self._steps), self._steps_since_drop >= len(self._steps)
        self._recent_maps.append(maps)
        planes, self._planes, self._steps = self._planes, [], self._steps[-1:]
        changes = np.full((*cells.shape[:2], len(CHANGE_OUTPUTS)), np.nan)
        if planes:
            changes = self._network.changes(planes)
        grey = greys[middle]
        window = Window(picture, grey, greys, self._stride, steps, consecutive, camera)
        values: dict[str, float] = {}
        boxes: dict[str, Array] = {}
        for group in self._groups:
            measured = group.measure(window)
            values |= measured.values
            boxes |= measured.boxes
        channels = self._network.dimensions + CHANNELS
        self._latest = Features(
            np.array([[values.get(name, np.nan) for name in MEASURES]], np.float32),
            np.array([[boxes.get(name, NOWHERE) for name in MEASURES]], np.float16).clip(0, 1),
            maps[None].astype(np.float16),
            cells[None].astype(np.float16),
            colour_samples(picture)[None],
            cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)[None],
            changes[None].astype(np.float16),
            np.zeros(1, bool),
            np.zeros((0, *cells.shape[:2], channels), np.float16),
        )
        return self._latest
