"""The networks that know what broken looks like, from other engines' faults, and their inputs."""

import os
from collections import deque
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import safetensors.numpy
from scipy.special import logsumexp

from playlens.base.arrays import under
from playlens.base.files import reading
from playlens.base.types import Array, Picture
from playlens.detectors.normal.cells import nearest_rows, spread_out
from playlens.detectors.normal.grid import Size, hot_boxes
from playlens.detectors.normal.signals.flow import FLOW_CHANNELS
from playlens.detectors.normal.signals.learned import HEADROOM
from playlens.perception.networks import WEIGHTS, Network, exported_network
from playlens.perception.trunk import trunk

AROUND = 2  # steps on each side, which show how well motion explains this scene otherwise
PLANES = 16
_FLOW_GAIN = np.array([[8.0, 8.0]])  # levels for each pixel across and down
_ROOT = (np.sqrt(np.arange(256) + 8) * 15).astype(np.uint8)  # evens dark scenes with bright ones
# Roots, by a byte's bits: a faint difference must count beside a plain one.
_SIGNED = np.arange(256).astype(np.int8).astype(float)
_SIGNED_ROOT = (np.sign(_SIGNED) * np.sqrt(np.abs(_SIGNED)) * 11).astype(np.int8)
_PLAIN_ROOT = (np.sqrt(np.arange(256)) * 20 - 50).clip(max=127).astype(np.int8)
_MEAN = np.array([[0.3, 0.3, 0.3, 0.1]])  # of red, green, blue and detail

RECENT_TICKS = 3  # one odd frame shows in one or two of them, and a flicker in all
UNEXPLAINED = 3  # the first flow channels: shimmer, popping and blinking
CHANNELS = len(FLOW_CHANNELS) + 2 * UNEXPLAINED
TYPICAL = 2  # a flow channel's usual height


class _Step(NamedTuple):
    look: Array  # colour and detail
    residual: Array  # what motion doesn't explain of those
    flow: Array
    error: Array  # the residual's size
    change: Array  # its size if nothing had moved


class Steps:
    """Follows consecutive frames, at half their size."""

    def __init__(self, size: Size) -> None:
        self._size = size[0] // 2, size[1] // 2
        self._estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._estimator.setFinestScale(1)
        self._estimator.setPatchStride(3)
        self._pixels = np.dstack(np.meshgrid(*map(np.arange, self._size))).astype(np.float32)
        self._previous: tuple[Array, Array] | None = None
        self._steps: deque[_Step] = deque(maxlen=2 * AROUND + 1)

    def clear(self) -> None:
        self._previous = None
        self._steps.clear()

    def push(self, picture: Picture) -> Array | None:
        """Bytes of the step AROUND frames ago, (height, width, PLANES), once there are enough."""
        whole = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        detail = cv2.convertScaleAbs(cv2.Laplacian(whole, cv2.CV_16S))
        colour, grey, detail = (
            cv2.resize(own, self._size, interpolation=cv2.INTER_AREA)
            for own in (picture, whole, detail)
        )
        look = cv2.LUT(cv2.merge([colour, detail]), _ROOT)
        if self._previous:
            self._steps.append(self._step(grey, look, *self._previous))
        self._previous = grey, look
        return self._planes() if len(self._steps) == self._steps.maxlen else None

    def _step(self, grey: Array, look: Array, grey_before: Array, before: Array) -> _Step:
        flow = self._estimator.calc(grey, grey_before, None)  # type: ignore[call-overload]
        places = flow + self._pixels
        # What comes into view has nothing to differ from.
        moved = cv2.remap(
            before, places, None, cv2.INTER_LINEAR, look.copy(), cv2.BORDER_TRANSPARENT
        )
        error, change = (cv2.transform(cv2.absdiff(look, own), _MEAN) for own in (moved, before))
        # An overlay stays put whatever the flow around it does.
        still = cv2.compare(cv2.blur(change, (3, 3)), cv2.blur(error, (3, 3)), cv2.CMP_LT)
        residual = cv2.subtract(look, cv2.copyTo(before, still, moved), dtype=cv2.CV_8S)
        return _Step(look, residual, flow, cv2.copyTo(change, still, error), change)

    def _planes(self) -> Array:
        first, before, step, after, last = self._steps
        # Flow goes astray on a surface that changes, and so explains some of the change away.
        astray = cv2.absdiff(step.flow, cv2.addWeighted(before.flow, 0.5, after.flow, 0.5, 0))
        sizes = [
            *(step.error, before.error, after.error, cv2.max(first.error, last.error)),
            *(step.change, after.change, cv2.convertScaleAbs(cv2.transform(astray, _FLOW_GAIN))),
        ]
        back = cv2.add(before.residual[..., 1], after.residual[..., 1])  # a blink undoes itself
        signed = cv2.LUT(cv2.merge([step.residual, back]).view(np.uint8), _SIGNED_ROOT)
        plain = [cv2.LUT(size, _PLAIN_ROOT) for size in sizes]
        return np.asarray(cv2.merge([(step.look - 128).view(np.int8), signed, *plain]))


def motion_channels(maps: Sequence[Array]) -> Array:
    """From the flow maps of the last ticks, oldest first: (rows, columns, channels)."""
    recent = np.nan_to_num(np.array(maps, np.float32))
    unexplained = recent[:, :UNEXPLAINED]
    channels = [recent[-1], unexplained.min(axis=0), unexplained.max(axis=0)]
    return np.concatenate(channels).transpose(1, 2, 0) / TYPICAL


CELLS_A_VOTE = 10  # a picture's odds are the sum of its cells', over a tenth of their number
RULED_OUT = -20  # log-odds, for a cell that must raise no alarm


def choose_reference(cells: Array, count: int, rng: np.random.Generator) -> Array:
    """Half at random, which covers common looks closely, and half far apart, for the rare ones."""
    rows = rng.permutation(cells).astype(np.float32)
    kept = np.union1d(spread_out(rows, count // 2), np.arange(min(len(rows), count // 2)))
    return rows[kept].astype(np.float16)


def pooled(log_odds: Array) -> Array:
    """For the whole picture, (count, kinds): more cells count for more, but a few are enough."""
    votes = log_odds[0, ..., 0].size / CELLS_A_VOTE
    return np.asarray(logsumexp(log_odds, axis=(1, 2)) - np.log(votes), np.float32)


class FaultNetwork:
    """A normal model holds its own copy of `weights`, since its thresholds fit no others."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.weights = dict(weights)
        self.dimensions = weights["projection"].shape[1]

    @staticmethod
    def shipped() -> "FaultNetwork":
        """Or the one that the benchmark trained without the engine that it scores."""
        with reading(path := Path(os.environ.get("PLAYLENS_NETWORK") or WEIGHTS)):
            return FaultNetwork(safetensors.numpy.load(path.read_bytes()))

    @cached_property
    def _trunk(self) -> Network:
        return trunk(under("trunk", self.weights))

    @cached_property
    def _head(self) -> Network:
        """From each cell's vector, its nearest good cell and its motion, to faults' log-odds."""
        return exported_network("head", under("head", self.weights))

    @cached_property
    def _changes(self) -> Network:
        """From steps, (count, height, width, PLANES), to each cell's log-odds."""
        return exported_network("changes", under("changes", self.weights))

    def changes(self, planes: Sequence[Array]) -> Array:
        """Each cell's highest log-odds in any of some steps: (rows, columns, CHANGE_OUTPUTS)."""
        return np.asarray(self._changes(np.array(planes)).max(axis=0))

    def view(self, picture: Picture, descriptors: Array, motion: Array) -> Array:
        """What doesn't depend on the game: (rows, columns, its dimensions and then the motion)."""
        cells = np.concatenate([self._trunk(picture[None])[0], descriptors], axis=2)
        projection = self.weights["projection"]
        return np.concatenate([cells @ projection[:-1] + projection[-1], motion], axis=2)

    def judge(self, views: Array, reference: Array, hidden: Array) -> tuple[Array, Array]:
        """For each view, the FAULTS and NEW_LEVEL, and a box for each of those."""
        cells, motion = np.split(views.astype(np.float32), [self.dimensions], axis=3)
        known = reference.astype(np.float32)
        nearest = known[nearest_rows(cells.reshape(-1, self.dimensions), known)].reshape(
            cells.shape
        )
        novelty = np.log(np.linalg.norm((cells - nearest).mean(axis=(1, 2)), axis=1) + 0.1)
        faults, boxes = self.values_and_boxes(self._head(cells, nearest, motion), hidden)
        nowhere = np.full_like(boxes[:, :1], np.nan)
        return np.column_stack([faults, novelty]), np.concatenate([boxes, nowhere], axis=1)

    @staticmethod
    def values_and_boxes(log_odds: Array, hidden: Array) -> tuple[Array, Array]:
        """From (count, rows, columns, kinds) to a value and a box for each count and kind."""
        seen = np.where(hidden[..., None], RULED_OUT, log_odds).astype(np.float32)
        values = np.logaddexp(0, pooled(seen) + HEADROOM)
        return values, hot_boxes(np.logaddexp(0, seen.transpose(0, 3, 1, 2) + HEADROOM))
