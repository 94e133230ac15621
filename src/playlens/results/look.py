"""What a finding looks like, in few enough bytes to travel in a summary or a review."""

from typing import Annotated, Literal

from pydantic import Field

from playlens.base.pictures import GREYS, HUES
from playlens.base.types import Region
from playlens.results.footprint import VIEW, Footprint
from playlens.results.patches import Spot
from playlens.results.stored import Frozen

PATCH = 4, 4  # cells
PLACE_LEVELS = 4  # of red, green and blue
CHANGES = 4  # brightness, two axes of colour, detail
NO_CHANGE = 128


def _bytes(count: int) -> object:
    return Field(pattern=f"^[0-9a-f]{{{2 * count}}}$")


class Look(Frozen):
    """Each string is bytes in hexadecimal.

    Attributes:
        view, patch: The whole picture and the region, averaged over the finding, with their detail.
        place: The colours on screen just before and after it.
        stain: The colours that came with it, in its region. Placeholders and black screens do.
        vivid: The share of the region that the pure ones cover, for half the time or more.
        pattern: How full of gaps the stain is: 0 for a flat fill, 0.5 for a fine chequerboard.
        strays: The most of each colour that came at any moment, anywhere in the picture.
        change: How the region differs from before and after.
        still: The share of the time for which the picture doesn't move.
        passes: It ends before the recording does.
        footprint: Where it is and what became of it, if a baseline shows that.
    """

    view: Annotated[str, _bytes(VIEW[0] * VIEW[1] * 4)]
    patch: Annotated[str, _bytes(PATCH[0] * PATCH[1] * 4)]
    place: Annotated[str, _bytes(PLACE_LEVELS**3)]
    stain: Annotated[str, _bytes(HUES + GREYS)]
    strays: Annotated[str, _bytes(HUES + GREYS)]
    change: Annotated[str, _bytes(CHANGES)]
    vivid: float = Field(ge=0, le=1)
    pattern: float = Field(ge=0, le=1)
    still: float = Field(ge=0, le=1)
    passes: bool = True
    footprint: Footprint | None = None


class Looks(Frozen):
    """Those of one recording, by the findings' ids."""

    format: Literal[1] = 1
    looks: dict[str, Look]


class Sighting(Frozen):
    """A finding, with all that it takes to recognise its fault in other footage.

    `sha256` is the recording's. Release 0.1's reviews give no more than the times.
    """

    start: float = Field(ge=0)
    end: float
    id: str = ""
    kind: str = ""
    sha256: str = ""
    region: Region | None = None
    look: Look | None = None

    @property
    def footprint(self) -> Footprint | None:
        return self.look.footprint if self.look else None

    @property
    def spot(self) -> Spot | None:
        return self.footprint.spot if self.footprint else None
