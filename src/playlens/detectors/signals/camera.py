"""How the whole picture moves."""

import numpy as np

from playlens.detectors.grid import Size
from playlens.detectors.signals.signal import (
    STEADY,
    USUAL,
    Family,
    Measurement,
    Signal,
    Window,
    blended,
)


class Camera(Family):
    """Logs of pixels a frame. What is added inside a log keeps flow's own error from counting."""

    signals = blended(
        STEADY,
        {
            "camera_speed": Signal(
                "camera", 0.5, 1.0, 5, "camera moves far faster than usual", least=2.5
            ),
            "camera_jerk": Signal("camera", 0.5, USUAL, 2, "camera shakes", least=1.5),
        },
    )

    def __init__(self, size: Size) -> None:
        pass

    def measure(self, window: Window) -> Measurement:
        if window.camera is None:
            return Measurement()
        back, on = window.camera
        speed, jerk = np.linalg.norm(on - back) / 2, np.linalg.norm(on + back)
        return Measurement({"camera_speed": np.log(speed + 1), "camera_jerk": np.log(jerk + 0.5)})
