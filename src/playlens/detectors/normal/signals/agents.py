"""Signals of the things on screen: how they move apart from the camera, appear and vanish."""

from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.spatial.distance import cdist

from playlens.base.types import Array
from playlens.detectors.normal.grid import Size, quantile
from playlens.detectors.normal.signals.signal import (
    LEAST_MEASURED,
    SCENIC,
    STEADY,
    TIGHT,
    USUAL,
    Measurement,
    Signal,
    SignalGroup,
    Window,
    in_joint,
)

MAX_POINTS = 120  # bounds the cost, which grows with their square
MIN_POINTS = 4  # fewer give no usable quantile
MOVING = 0.3  # pixels a step; less is the tracker's own error
GOOD_MATCH = 0.25  # the most that a tracked patch may differ, as a share of its contrast
LEAST_CONTRAST = 8  # grey levels; a codec's noise makes fainter spots
PEER_CONTRAST = 0.55  # of the ten strongest spots; fainter ones are scenery beside them
NEAR = 20  # pixels, about two agents' widths, within which they count as a pile
MARGIN = 5  # pixels around marked points: half a tracked patch
CAMERA_MOVE = 1.5  # pixels over two steps, from which scenery can't stay unchanged
OVERLAY_MOVES, OVERLAY_SHARE = 20, 0.7  # a HUD stays put in this share of so many recent moves
# In floors. Where agents fill the spots, their speed steps by under 1 from tick to tick, and their
# count spreads by under 1. Where scenery does, both are 2 or more.
NOISE = 1.5

Motion = tuple[dict[str, float], dict[str, Array]]


class Agents(SignalGroup):
    """Follows the strongest small features of a frame one step back and one step on.

    Counts are square roots, which evens their noise. The rest are logs of pixels, or of radians.
    """

    signals = in_joint(
        STEADY,
        {
            "crowd": Signal(
                "npc", 0.5, 1.0, 3, "more agents or objects than usual", "agents have vanished"
            ),
            "movers": Signal(
                "npc", 0.5, SCENIC, 5, "more agents move than usual", "fewer agents move"
            ),
            "idlers": Signal("npc", 2.6, USUAL, 2, "agents stand still"),
            "jumping": Signal("npc", 0.37, USUAL, 3, "agents jump about or blink"),
            "spacing": Signal(
                "npc", 0.33, SCENIC, 3, "agents keep far apart", "agents bunch together"
            ),
            "crowding": Signal("npc", 0.5, SCENIC, 3, "agents pile up"),
            "slow_speed": Signal(
                "npc", 0.45, USUAL, 3, None, "some agents move far slower than usual"
            ),
            "speed": Signal(
                "npc", 0.15, USUAL, 3, "agents move far too fast", "agents move far too slowly"
            ),
            "fast_speed": Signal("npc", 0.15, 0.5, 3, "some agents move far faster than usual"),
            "turning": Signal("npc", 0.25, 0.4, 2, "agents turn far more than usual"),
            "acceleration": Signal("npc", 0.28, 0.4, 3, "agents move jerkily"),
            "discord": Signal(
                "npc", 1.0, USUAL, 5, "agents break from their group", "agents move in lockstep"
            ),
        },
    )

    def __init__(self, size: Size) -> None:
        width, height = self._size = size
        across, down = np.meshgrid(np.linspace(12, width - 12, 8), np.linspace(12, height - 12, 5))
        self._landmarks = np.column_stack([across.ravel(), down.ravel()]).astype(np.float32)
        # How often each pixel has stayed put while the camera moved: a HUD is no agent.
        self._overlay = np.zeros((height, width), np.float32)
        self._camera_moves = 0

    @classmethod
    def are_noise(cls, good: Mapping[str, Array]) -> bool:
        """From each signal's series: the spots are scenery that drifts by, and no agents."""
        speed, crowd = (
            good[own].astype("f") / cls.signals[own].floor for own in ("speed", "crowd")
        )
        steps = np.abs(np.diff(speed))
        if np.isfinite(speed).mean() < LEAST_MEASURED or not np.isfinite(steps).any():
            return False
        return bool(min(np.nanmean(steps), np.nanstd(crowd)) > NOISE)

    def measure(self, window: Window) -> Measurement:
        if window.camera is None:
            return Measurement()
        after, now, before = window.greys[:: -window.stride][:3]
        values, places = self._track(before, now, after, window.camera * window.stride)
        boxes = {
            name: np.divide(
                [own.min(axis=0) - MARGIN, own.max(axis=0) + MARGIN], self._size
            ).ravel()
            for name, own in places.items()
            if len(own)
        }
        return Measurement(values, boxes)

    def _track(self, before: Array, now: Array, after: Array, camera: Array) -> Motion:
        """The measures, and for some of them the points that stand out."""
        if camera.any():  # dense flow is too coarse to judge an agent's speed against
            camera = camera + [
                quantile(_follow(now, other, self._landmarks, shift)[0], 0.5)
                for other, shift in zip((before, after), camera, strict=True)
            ]
        if np.linalg.norm(camera[1] - camera[0]) > CAMERA_MOVE:
            self._camera_moves += 1
            unchanged = cv2.blur(cv2.absdiff(before, after), (5, 5)) < 3
            self._overlay += (unchanged - self._overlay) / min(self._camera_moves, OVERLAY_MOVES)
        return _measure_agents(before, now, after, camera, self._overlay > OVERLAY_SHARE)


def _measure_agents(
    before: Array, now: Array, after: Array, camera: Array, overlay: Array
) -> Motion:
    points, contrast = _find_points(now, overlay)
    measures = {"crowd": np.sqrt(len(points))}
    if len(points) < MIN_POINTS:
        return measures, {}
    back, back_error = _follow(now, before, points, camera[0])
    on, on_error = _follow(now, after, points, camera[1])
    followed = np.maximum(back_error, on_error) < GOOD_MATCH * contrast
    measures["jumping"] = np.sqrt(1 - followed.mean())
    gaps = cdist(points, points)
    np.fill_diagonal(gaps, np.inf)
    nearest = gaps.min(axis=1)
    measures["spacing"] = np.log(np.sort(nearest)[: len(points) // 2].mean())
    measures["crowding"] = np.log(quantile((gaps < NEAR).sum(axis=1), 0.9) + 1)
    places = {"jumping": points[~followed], "spacing": points[nearest <= quantile(nearest, 0.5)]}
    if followed.sum() < MIN_POINTS:
        return measures, places
    points, arriving, leaving = points[followed], -back[followed], on[followed]
    speeds = np.linalg.norm(arriving, axis=1), np.linalg.norm(leaving, axis=1)
    speed = (speeds[0] + speeds[1]) / 2
    moving = np.minimum(*speeds) > MOVING
    measures["movers"] = np.sqrt(moving.sum())
    measures["idlers"] = np.sqrt((~moving).sum())
    places["idlers"] = points[~moving]
    if moving.sum() < MIN_POINTS:
        return measures, places
    points, speed = points[moving], speed[moving]
    headings = arriving[moving] / speeds[0][moving, None], leaving[moving] / speeds[1][moving, None]
    turn = np.linalg.norm(headings[1] - headings[0], axis=1)
    push = np.linalg.norm(leaving - arriving, axis=1)[moving]
    movers = np.flatnonzero(followed)[moving]
    neighbours = gaps[movers][:, movers].argmin(axis=1)
    discord = np.linalg.norm(headings[1] - headings[1][neighbours], axis=1)
    slow, usual, fast = (np.log(quantile(speed, share)) for share in (0.15, 0.5, 0.85))
    measures |= {"slow_speed": slow, "speed": usual, "fast_speed": fast}
    places |= {
        "slow_speed": points[speed <= np.exp(slow)],
        "fast_speed": points[speed >= np.exp(fast)],
    }
    for name, values in (("turning", turn), ("acceleration", push), ("discord", discord)):
        high = quantile(values, 0.8)
        measures[name] = np.log(high + 0.2)
        places[name] = points[values >= high]
    return measures, places


def _find_points(grey: Array, overlay: Array) -> tuple[Array, Array]:
    """Spots that stand out from their surroundings, and by how much."""
    image = grey.astype(np.float32)
    response = np.abs(cv2.GaussianBlur(image, (5, 5), 1.3) - cv2.blur(image, (13, 13)))
    peaks = (response >= cv2.dilate(response, np.ones((5, 5), np.uint8))) & (
        response > LEAST_CONTRAST
    )
    peaks &= ~overlay
    peaks[:4] = peaks[-4:] = peaks[:, :4] = peaks[:, -4:] = False
    rows, columns = np.divmod(np.flatnonzero(peaks), peaks.shape[1])
    strength = response[rows, columns]
    order = np.argsort(-strength, kind="stable")[:MAX_POINTS]
    if len(order):
        order = order[strength[order] > PEER_CONTRAST * strength[order[:10]].mean()]
    return np.column_stack([columns, rows])[order].astype(np.float32), strength[order]


def _follow(now: Array, other: Array, points: Array, camera: Array) -> tuple[Array, Array]:
    """Each point's shift less the camera's, and how badly its patch matches there."""
    guess = (points + camera).astype(np.float32)
    found, status, error = cv2.calcOpticalFlowPyrLK(
        now, other, points, guess.copy(), winSize=(9, 9), maxLevel=1,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )  # fmt: skip
    return found - guess, np.where(status.ravel() == 1, error.ravel(), np.inf)


LONGEST_STEP = 4  # pixels that an agent may move in a step, beyond the camera's shift
BORDER = 8  # pixels, within which agents may walk into view and out of it
GONE, THERE = 0.3, 0.6  # shares of an agent's contrast that are left in a place
FEW = 8  # agents; a share of fewer says little, so it counts for less
LONGEST_ABSENCE = 120  # ticks
LEAST_SHARE = 0.06  # of the agents; fewer come and go behind any scenery
QUIET_TICKS = (
    5  # ticks on each side of a loss in which there must be no other, as there is in a storm
)


def absences(losses: Array) -> Array:
    """From a loss of many agents at once to their return: the smaller of the two shares."""
    losses = np.nan_to_num(losses)
    sizes, series = np.abs(losses), np.zeros_like(losses)
    beside = np.pad(maximum_filter1d(sizes, QUIET_TICKS, mode="constant"), QUIET_TICKS)
    gap = QUIET_TICKS // 2 + 2  # a step may show in two ticks
    sizes = sizes - np.maximum(
        *(np.roll(beside, by)[QUIET_TICKS:-QUIET_TICKS] for by in (-gap, gap))
    )
    left = None
    for tick in np.flatnonzero(sizes > LEAST_SHARE):
        if losses[tick] > 0:
            left = tick
        elif left is not None and tick - left <= LONGEST_ABSENCE:
            series[left:tick], left = min(sizes[left], sizes[tick]), None
    return series


class _Spots(NamedTuple):
    response: Array  # how far each pixel stands out from its surroundings, either way
    points: Array  # (spots, 2): across and down
    contrast: Array


class Spawns(SignalGroup):
    """Agents that come from nowhere, go without a trace, or come back to where they just were.

    It needs no track of any agent, so it also serves crowds, and agents that move in jumps.
    """

    signals = {
        "teleporting": Signal(
            "npc", 0.7, USUAL, 2, "agents vanish in one place and appear in another", windows=(1, 2)
        ),
        "absence": Signal(
            "npc", 0.07, USUAL, 2, "agents vanish at once, and come back", least=0.07,
            transform=absences, windows=(1,), absolute=True,
        ),
        "retracing": Signal(
            "npc", 0.02, TIGHT, 2, "agents wander in circles", windows=(2,), least=0.035
        ),
    }  # fmt: skip

    def __init__(self, size: Size) -> None:
        self._sides = np.array(size)
        self._known: list[tuple[Array, _Spots]] = []  # the last window's frames

    def measure(self, window: Window) -> Measurement:
        if window.camera is None:
            return Measurement()
        self._known = [(grey, self._spots(grey)) for grey in window.greys[:: -window.stride]]
        frames = [spots for _, spots in self._known]  # the newest first
        back = (window.camera[0] - window.camera[1]) / 2 * window.stride
        steps = max(1, min(-(-(len(window.steps) - 1) // window.stride), len(frames) - 1))
        come = [self._lone(frames[n], frames[n + 1], back) for n in range(steps)]
        gone = [self._lone(frames[n + 1], frames[n], -back) for n in range(steps)]
        counts = np.array([[len(points) for points in own] for own in (gone, come)])
        losses = (counts[0] - counts[1]) / (FEW + max(len(own.points) for own in frames))
        values = {
            "teleporting": np.sqrt(counts.mean(axis=1).min()),
            "absence": losses[np.abs(losses).argmax()],
            "retracing": self._retracing(frames, back),
        }
        if not len(points := np.concatenate(come + gone)):
            return Measurement(values)
        box = np.divide([points.min(axis=0) - MARGIN, points.max(axis=0) + MARGIN], self._sides)
        return Measurement(values, dict.fromkeys(("teleporting", "absence"), box.ravel()))

    def _spots(self, grey: Array) -> _Spots:
        for known, spots in self._known:
            if known is grey:
                return spots
        near, far = cv2.GaussianBlur(grey, (5, 5), 1.3), cv2.blur(grey, (13, 13))
        response, size = cv2.subtract(near, far, dtype=cv2.CV_16S), cv2.absdiff(near, far)
        peaks = (size >= cv2.dilate(size, np.ones((5, 5), np.uint8))) & (size > LEAST_CONTRAST)
        places = np.flatnonzero(peaks)
        places = places[np.argsort(255 - size.flat[places], kind="stable")[:MAX_POINTS]]
        strength = size.flat[places]
        places = places[strength > PEER_CONTRAST * strength[:10].mean()] if len(places) else places
        points = np.column_stack(np.divmod(places, grey.shape[1])[::-1])
        return _Spots(response, points, response.flat[places].astype(np.float32))

    def _left(self, spots: _Spots, other: _Spots, shift: Array, radius: int) -> Array:
        """The share of each spot's contrast that another frame has near its place there."""
        across, down = (spots.points + shift.round().astype(int)).T
        around = np.arange(-radius, radius + 1)
        rows = (down[:, None] + around).clip(0, self._sides[1] - 1)[:, :, None]
        columns = (across[:, None] + around).clip(0, self._sides[0] - 1)[:, None]
        return (other.response[rows, columns] / spots.contrast[:, None, None]).max(axis=(1, 2))

    def _lone(self, spots: _Spots, other: _Spots, shift: Array) -> Array:
        """The points that have nothing like them nearby in another frame."""
        edge = BORDER + np.abs(shift)
        inside = ((spots.points >= edge) & (spots.points < self._sides - edge)).all(axis=1)
        # An overlay stays put whatever the camera does.
        pinned = self._left(spots, other, np.zeros(2), 0)
        left = np.maximum(self._left(spots, other, shift, LONGEST_STEP), pinned)
        return spots.points[inside & (left < GONE)]

    def _retracing(self, frames: list[_Spots], back: Array) -> float:
        """The share of agents that are where one was three or four steps ago, and none since.

        A step there and straight back is left out: agents that jostle in a huddle do that.
        """
        now, *earlier = frames
        if len(earlier) < 3:
            return np.nan
        left = np.array([self._left(now, own, back * n, 0) for n, own in enumerate(earlier, 1)])
        returned = (left[:2] < GONE).all(axis=0) & (left[2:] > THERE).any(axis=0)
        return float(returned.sum() / (len(now.points) + FEW))
