"""Long stages report here. The library is silent until the command line plugs in a display."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Update = Callable[[float], None]
Display = Callable[[str, float | None], AbstractContextManager[Update]]


@contextmanager
def _silent(description: str, total: float | None) -> Iterator[Update]:
    yield lambda done: None


display: ContextVar[Display] = ContextVar("display", default=_silent)


def stage(description: str, total: float | None) -> AbstractContextManager[Update]:
    return display.get()(description, total)


def track(items: Sequence[Item], description: str) -> Iterator[Item]:
    # One item is over too soon for a bar, and an agent asks for one at a time.
    with (stage if len(items) > 1 else _silent)(description, len(items)) as update:
        for done, item in enumerate(items, start=1):
            yield item
            update(done)
