"""Which part of a recording to read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from playlens.base.errors import PlaylensError
from playlens.base.types import Region

MAX_SIDE = 8192
MAX_PIXELS = 8192 * 4320  # 8K


@dataclass(frozen=True)
class ReadOptions:
    """Regions are left, top, right, bottom as shares of the upright frame.

    Attributes:
        crop: Use only this region. Without it, constant black bars are trimmed.
        ignore: Regions to blank, such as a webcam or a clock.
        start, end: Seconds from the first frame. Reported times still count from that frame.
        fps: The frame rate of a folder of numbered frames.
    """

    crop: Sequence[float] | None = None
    ignore: Sequence[Sequence[float]] = ()
    start: float = 0.0
    end: float | None = None
    fps: float = 30.0

    def __post_init__(self) -> None:
        for region in [*self.ignore, *([] if self.crop is None else [self.crop])]:
            if len(region) != 4 or not all(0 <= region[i] < region[i + 2] <= 1 for i in (0, 1)):
                raise PlaylensError(
                    f"{','.join(f'{side:g}' for side in region)} is not a region; give "
                    "left,top,right,bottom as shares of the frame, such as 0.8,0,1,0.25"
                )
        if not 0 <= self.start < self.stop:
            raise PlaylensError(
                f"start is {self.start} and end is {self.end}; need 0 <= start < end"
            )
        if not 0.001 <= self.fps <= 1000:
            raise PlaylensError(f"fps is {self.fps}; give a rate from 0.001 to 1000")
        # One spelling of equal options, so that they hash alike and find each other in the cache.
        plain = {
            "crop": self.crop and Region(*map(float, self.crop)),
            "ignore": tuple(Region(*map(float, region)) for region in self.ignore),
            "start": float(self.start),
            "end": None if self.stop == math.inf else float(self.stop),
            "fps": float(self.fps),
        }
        for name, value in plain.items():
            object.__setattr__(self, name, value)

    @property
    def stop(self) -> float:
        return math.inf if self.end is None else self.end

    @property
    def crop_region(self) -> Region | None:
        return None if self.crop is None else Region(*self.crop)


def check_size(source: object, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise PlaylensError(
            f"{source}: a frame of {width}x{height} is over the 8K limit (8192x4320); scale it down"
        )


@dataclass(frozen=True)
class Shortcuts:
    """What the decoder may leave out. No other frame depends on it, so no error builds up."""

    sparse: bool = False  # whole B-frames, which halves the time
    rough: bool = False  # their deblocking, which can't be seen once a large frame is scaled down
