"""The one exception for failures that a user can mend."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from pydantic import ValidationError


class PlaylensError(Exception):
    """An expected failure. The message is one line: the file, the cause and the remedy."""


@contextmanager
def collecting(failures: list[str]) -> Iterator[None]:
    """Note an expected failure and carry on, so that one bad input doesn't stop the others."""
    try:
        yield
    except PlaylensError as error:
        failures.append(str(error))


def first_line(error: BaseException) -> str:
    text = getattr(error, "strerror", None) or str(error)
    return text.strip().partition("\n")[0].rstrip(".") or type(error).__name__


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = ".".join(str(part) for part in problem["loc"])
    message = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise PlaylensError(
            f"this needs the '{extra}' extra ({first_line(error)}); "
            f'in the playlens folder, run: pip install ".[{extra}]"'
        ) from error
