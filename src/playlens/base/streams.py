"""Taking a bounded part of an endless stream."""

import numpy as np


class Pacer:
    """Lets through at most `rate` frames a second, evenly."""

    def __init__(self, rate: float) -> None:
        self._step = 1 / rate
        self._due = float("-inf")

    def admits(self, time: float) -> bool:
        if time < self._due - 0.3 * self._step:  # containers round their timestamps
            return False
        on_time = time - self._due < 0.9 * self._step
        self._due = (self._due if on_time else time) + self._step
        return True


class Reservoir:
    """An even sample of a stream of unknown length: says which slot each item takes, if any."""

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self._size, self._rng = size, rng
        self._seen = 0

    def slot(self) -> int | None:
        self._seen += 1
        slot = self._seen - 1 if self._seen <= self._size else int(self._rng.integers(self._seen))
        return slot if slot < self._size else None
