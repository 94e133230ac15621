"""The files of a history. Each is small and about one thing, so that branches merge."""

from typing import Literal

from playlens.results.look import Sighting
from playlens.results.stored import Frozen

HISTORY_FILE = "history.json"
Ruling = Literal["bug", "intended", "undecided"]
State = Literal["new", "bug", "intended", "fixed", "regressed"]
Outcome = Literal["found", "right", "unseen"]


class History(Frozen):
    """What marks the folder as one."""

    format: Literal[1] = 1
    playlens: Literal["history"]


class Build(Frozen):
    """
    Attributes:
        order: Builds are sorted by it. It is the time of the first analysis, unless one was told.
        found, right: Ids of faults that it has, and of open ones whose place is right in it.
        covered: What its runs saw whole, in the words of `Filed.where`.
    """

    format: Literal[1] = 1
    name: str
    order: float
    found: list[str] = []
    right: list[str] = []
    covered: list[str] = []


class Filed(Frozen):
    """A fault. A build that covered any of `where` would have shown it."""

    format: Literal[1] = 1
    kind: str
    reason: str
    where: list[str]


class Sightings(Frozen):
    format: Literal[1] = 1
    sightings: list[Sighting]


class Decided(Frozen):
    """`order` is that of the latest build then. It doesn't hold for a later return of the fault."""

    format: Literal[1] = 1
    ruling: Ruling = "undecided"
    order: float = 0
    note: str = ""
    ticket: str | None = None


class FaultRecord(Frozen):
    """A fault across builds, which are given by name.

    Attributes:
        last_good: The last before `first_seen` that saw its place.
        fixed_in, back_in: The first after its latest fix, and after its latest return.
        builds: The latest, oldest first, and what each showed.
    """

    id: str
    state: State
    kind: str
    reason: str
    last_good: str | None
    first_seen: str | None
    last_seen: str | None
    fixed_in: str | None
    back_in: str | None
    note: str
    ticket: str | None
    builds: list[tuple[str, Outcome]] = []

    @property
    def passes(self) -> bool:
        return self.state in ("bug", "intended")
