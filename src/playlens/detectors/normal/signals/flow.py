"""The changes from frame to frame that motion doesn't explain, cell by cell."""

import cv2
import numpy as np

from playlens.base.types import Array
from playlens.detectors.normal.grid import CELL, Size, cell_means, quantile
from playlens.detectors.normal.signals.signal import NOISY, STEADY, USUAL, Signal

CAMERA_GAIN = 0.9  # a shift is the camera's if it leaves under this share of the difference
SCENERY = 0.6  # the share of textured cells from which their flow can be taken for the camera's
LARGEST_HOLD = 40  # grey levels, so that one strong edge can't make a cell seem pinned

# Square roots of grey levels, but for shaking, which is one of pixels.
FLOW_MAPS = {
    "shimmer": Signal(
        "flicker", 1.2, USUAL, 4, "a surface shimmers or flickers", joint_noise=NOISY
    ),
    "popping": Signal("flicker", 0.8, 1.2, 5, "something pops in and out", joint_noise=NOISY),
    "blinking": Signal(
        "flicker", 0.55, 0.6, 4, "something blinks from frame to frame", joint_noise=NOISY
    ),
    "shaking": Signal("motion", 0.25, 0.55, 5, "part of the picture shakes", joint_noise=STEADY),
    "pinned": Signal(
        "motion",
        0.7,
        USUAL,
        5,
        "part of the picture stays put while the rest moves",
        joint_noise=STEADY,
    ),
}
# A stored fault network reads these, in this order. The last four raise no alarm themselves.
FLOW_CHANNELS = (
    "shimmer", "popping", "blinking", "shaking", "pinned",
    "speed", "change_before", "change_after", "change_across",
)  # fmt: skip


def _is_camera(halved: list[Array], shifts: list[Array]) -> bool:
    """A crowd that fills the picture has a median flow too, but that lines up no frames."""
    before, now, after = halved
    moved = still = 0.0
    for other, (across, down) in zip((before, after), shifts, strict=True):
        centre = (now.shape[1] - 1 + across) / 2, (now.shape[0] - 1 + down) / 2
        moved += cv2.norm(now, cv2.getRectSubPix(other, now.shape[::-1], centre), cv2.NORM_L1)
        still += cv2.norm(now, other, cv2.NORM_L1)
    return moved < CAMERA_GAIN * still


class Flow:
    """Compares a frame with the ones before and after it, warped onto it by optical flow."""

    def __init__(self, size: Size) -> None:
        self._size = size
        self._estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._estimator.setFinestScale(1)
        self._estimator.setPatchStride(5)
        self._pixels = np.dstack(np.meshgrid(*map(np.arange, size))).astype(np.float32)

    def measure(self, before: Array, now: Array, after: Array) -> tuple[Array, Array]:
        """The FLOW_CHANNELS, and the camera's shift towards `before` and towards `after`."""
        small = [cv2.pyrDown(frame) for frame in (before, now, after)]
        textured = cell_means(np.abs(cv2.Laplacian(small[1], cv2.CV_16S)), CELL // 2) > 1
        errors, cell_flows, shifts = [], [], []
        for other, small_other in ((before, small[0]), (after, small[2])):
            flow = 2 * self._estimator.calc(small[1], small_other, None)  # type: ignore[call-overload]
            places = cv2.resize(flow, self._size) + self._pixels
            warped = cv2.remap(other, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
            # An overlay stays put whatever the flow around it does.
            errors.append(np.minimum(cv2.absdiff(now, warped), cv2.absdiff(now, other)))
            cell_flows.append(cell_means(flow, CELL // 2))
            # On a plain background only the agents have texture, and they are not the camera.
            scenery = textured.mean() > SCENERY
            shifts.append(quantile(cell_flows[-1][textured], 0.5) if scenery else np.zeros(2))
        if not _is_camera(small, shifts):
            shifts = [np.zeros(2)] * 2
        speed = np.linalg.norm(cell_flows[1] - cell_flows[0], axis=2) / 2
        allowance = 2 + cell_means(np.abs(cv2.Laplacian(now, cv2.CV_16S))) / 4 + speed / 2
        ahead = np.roll(after, np.round(-shifts[1][::-1]).astype(int).tolist(), axis=(0, 1))
        held = cv2.subtract(cv2.absdiff(now, ahead), cv2.multiply(cv2.absdiff(before, after), 4))
        there_and_back = cv2.subtract(
            np.minimum(cv2.absdiff(now, before), cv2.absdiff(now, after)),
            cv2.absdiff(before, after),
        )
        maps = {
            # What a moving edge covers or uncovers is wrong on one side only.
            "shimmer": cell_means(np.minimum(*errors)),
            "popping": cell_means(np.maximum(*errors)) / allowance,
            "blinking": cell_means(np.minimum(there_and_back, np.minimum(*errors))),
            "shaking": np.linalg.norm(cell_flows[0] + cell_flows[1], axis=2)
            / (2 + speed)
            * textured,
            "pinned": cell_means(np.minimum(held, LARGEST_HOLD)),
            "speed": speed,
            "change_before": cell_means(cv2.absdiff(now, before)),
            "change_after": cell_means(cv2.absdiff(now, after)),
            "change_across": cell_means(cv2.absdiff(before, after)),
        }
        return np.sqrt([maps[name] for name in FLOW_CHANNELS]), np.array(shifts)
