"""What a check is given and gives."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, Protocol

import cv2

from playlens.base.stillness import cells_of
from playlens.base.types import Array, Picture, Region


@dataclass(frozen=True)
class View:
    """One frame, with the smaller forms of it that checks share."""

    time: float
    picture: Picture

    @cached_property
    def cells(self) -> Array:
        return cells_of(self.picture)

    @cached_property
    def grey(self) -> Array:
        return cv2.cvtColor(self.cells, cv2.COLOR_RGB2GRAY)


class Sighting(NamedTuple):
    """A check's condition holds in this frame, and has held `since` a time in seconds.

    Attributes:
        amount: How bad it is in this frame. None if only its length counts.
        in_place: Play stopped where it was, and did not give way to a screen of its own.
    """

    since: float
    amount: float | None = None
    region: Region | None = None
    in_place: bool = False


class Check(Protocol):
    """There is one instance for each recording.

    Attributes:
        kind: Of its findings.
        limit: The amount, or the seconds, beyond which it is a fault in any game.
        shortest: Seconds; a briefer episode is not kept.
        reason: For a finding, with `{amount}` in it.
    """

    kind: ClassVar[str]
    limit: ClassVar[float]
    shortest: ClassVar[float]
    reason: ClassVar[str]

    def see(self, view: View) -> Sighting | None: ...
