"""The normal model: a detector and what it was learned from."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict

from playlens.base.types import Region
from playlens.detectors.normal.allowances import Allowances
from playlens.detectors.normal.dismissals import Dismissals
from playlens.detectors.normal.gallery import Gallery
from playlens.detectors.protocols import Detector

SIGNALS_NAMED = 5


class Header(BaseModel):
    model_config = ConfigDict(frozen=True)

    detector: Literal["default", "vae", "vae-paper"]
    rate: float  # frames a second
    seconds: float
    seed: int
    false_alarms_per_hour: float
    crop: Region | None
    ignore: list[Region]
    false_alarm_interval: tuple[float, float] | None = None
    budget: float | None = None  # false alarms an hour
    search: dict[str, float] | None = None  # as `Learned` has it
    fills: list[float] = [1]  # of the good recordings' frames, as `Shape` has it
    lacks: list[str] = []  # signals that came after it was learned


@dataclass(frozen=True)
class NormalModel:
    """`checksum` is that of the file that it came from."""

    header: Header
    detector: Detector
    gallery: Gallery
    dismissals: Dismissals
    allowances: Allowances
    checksum: str = ""

    def warnings(self) -> list[str]:
        if not (lacks := list(dict.fromkeys(name.split("/")[0] for name in self.header.lacks))):
            return []
        more = f" and {len(lacks) - SIGNALS_NAMED} more" if len(lacks) > SIGNALS_NAMED else ""
        return [
            f"the normal model is older than these signals, which were not checked: "
            f"{', '.join(lacks[:SIGNALS_NAMED])}{more}; learning it again would do better"
        ]
