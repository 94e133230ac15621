"""`history` and `decide`: list a history's faults, and say what they are."""

from collections.abc import Iterable
from pathlib import Path
from typing import get_args
from urllib.parse import urlsplit

from playlens.base.errors import PlaylensError
from playlens.base.types import PathLike
from playlens.faults.history import Ledger, changing
from playlens.results.history import FaultRecord, Ruling
from playlens.results.review import load_reviews

LONGEST_NOTE = 10_000  # characters


def history(folder: PathLike) -> list[FaultRecord]:
    """Every fault that a build has shown, oldest first."""
    return [own for own in Ledger(Path(folder)).records().values() if own.first_seen is not None]


def decide(
    history: PathLike,
    ids: PathLike | Iterable[PathLike],
    as_: str | None = None,
    *,
    note: str | None = None,
    ticket: str | None = None,
) -> list[FaultRecord]:
    """Mark faults, and give them as they then stand. If any can't be marked, none is.

    Args:
        ids: Faults' ids, or saved reviews: a confirmed finding is a bug, a dismissed one intended.
        as_: "bug", "intended" or "undecided", for the ids.
        note, ticket: They replace the earlier ones; an empty one deletes it.
    """
    names = [str(ids)] if isinstance(ids, str | Path) else [str(own) for own in ids]  # type: ignore[union-attr]
    reviews = [own for own in names if own.lower().endswith(".json")]
    if names != reviews and as_ not in get_args(Ruling):
        raise PlaylensError("say what they are, with --as bug, --as intended or --as undecided")
    if not names:
        raise PlaylensError("no fault was given; `playlens history` lists their ids")
    if max(len(note or ""), len(ticket or "")) > LONGEST_NOTE:
        raise PlaylensError(f"a note or a ticket has at most {LONGEST_NOTE} characters")
    if ticket and urlsplit(ticket).scheme not in ("http", "https", ""):
        raise PlaylensError(f"{ticket}: is no ticket; give its http or https address, or its key")
    decided = [own for path in reviews for own in load_reviews(Path(path))]
    rulings: dict[str, Ruling] = {d.group: "intended" for own in decided for d in own.dismissed}
    rulings |= {d.group: "bug" for own in decided for d in own.confirmed}
    rulings |= {own: as_ for own in names if own not in reviews}  # type: ignore[misc]
    with changing(Path(history)) as ledger:
        if unknown := [own or "without an id" for own in rulings if own not in ledger.faults]:
            raise PlaylensError(
                f"{history}: has no fault {', '.join(unknown)}; `playlens history` lists those "
                "that `analyze --history` has filed"
            )
        for name, ruling in rulings.items():
            ledger.decide(name, ruling, note, ticket)
        return [own for name, own in ledger.records().items() if name in rulings]
