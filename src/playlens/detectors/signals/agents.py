"""How the things on screen move, apart from the camera."""

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from playlens.base.types import Array
from playlens.detectors.grid import Size, quantile
from playlens.detectors.signals.signal import (
    SCENIC,
    STEADY,
    USUAL,
    Family,
    Measurement,
    Signal,
    Window,
    blended,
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

Motion = tuple[dict[str, float], dict[str, Array]]


class Agents(Family):
    """Follows the strongest small features of a frame one step back and one step on.

    Counts are square roots, which evens their noise. The rest are logs of pixels, or of radians.
    """

    signals = blended(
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
