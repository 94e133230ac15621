"""Scoring a recording's ticks in blocks, which is several times faster than one by one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

from playlens.base.types import Array, Picture, Region

Tick = TypeVar("Tick")

BLOCK = 50  # ticks that are scored, or stored, together


class SignalExtractor(ABC, Generic[Tick]):
    """Turns one recording's frames into a row of signals a tick."""

    def __init__(self) -> None:
        self.hidden: Sequence[Region] = ()  # parts of the picture that must raise no alarm
        self._waiting: list[Tick] = []
        self._ready: list[tuple[Array, Array]] = []

    @abstractmethod
    def _extract(self, time: float, picture: Picture, after_drop: bool) -> list[Tick]:
        """The ticks that ended before this frame."""

    @abstractmethod
    def _last(self) -> list[Tick]:
        """Those that the end of the recording ends."""

    @abstractmethod
    def _score(self, ticks: list[Tick]) -> tuple[Array, Array]: ...

    def push(self, time: float, picture: Picture, after_drop: bool) -> None:
        for tick in self._extract(time, picture, after_drop):
            self._waiting.append(tick)
            if len(self._waiting) == BLOCK:
                self._flush()

    def read(self, final: bool) -> list[tuple[Array, Array]]:
        """Values and boxes of the ticks since the last call."""
        self._waiting += self._last() if final else []
        self._flush()
        ready, self._ready = self._ready, []
        return ready

    def _flush(self) -> None:
        if self._waiting:
            self._ready.append(self._score(self._waiting))
            self._waiting = []
