"""Each fault across builds. Only what was seen and decided is stored; its state follows."""

import hashlib
import re
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path, PurePath

from pydantic import BaseModel

from playlens.base.errors import PlaylensError
from playlens.base.files import locked, reading, write_file, writing
from playlens.faults.groups import Triage, replays_of
from playlens.results.history import (
    HISTORY_FILE,
    Build,
    Decided,
    FaultRecord,
    Filed,
    History,
    Outcome,
    Ruling,
    Sightings,
    State,
)
from playlens.results.look import Sighting
from playlens.results.patches import Places
from playlens.results.result import Result
from playlens.results.stored import Damaged, Stored, as_json, load
from playlens.results.summary import Fault, Group

ROW = 30  # builds that a fault's row shows
LONGEST_NAME = 200
_RECORDING, _PLACE = "recording ", "place "


@contextmanager
def changing(folder: Path, create: bool = False) -> Iterator["Ledger"]:
    """One playlens at a time, and each file at one stroke, so that a kill spoils nothing."""
    if create and not (folder / HISTORY_FILE).exists():
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
        write_file(folder / HISTORY_FILE, as_json(History(playlens="history")))
    _check(folder)
    with locked(folder / HISTORY_FILE):
        yield Ledger(folder)


def _check(folder: Path) -> None:
    with reading(folder):
        if not (folder / HISTORY_FILE).is_file():
            raise PlaylensError(f"{folder}: is no history; give the folder of `analyze --history`")
    _read(folder / HISTORY_FILE, History)


def _read(path: Path, kind: type[Stored]) -> Stored:
    try:
        return load(path, kind)
    except Damaged as error:
        raise PlaylensError(
            f"{path}: is damaged, or has a merge conflict; mend it, or restore it"
        ) from error


class Ledger:
    """A history's folder, as it is now."""

    def __init__(self, folder: Path) -> None:
        _check(folder)
        self.folder = folder
        self.faults, self._decided = self._all("faults", Filed), self._all("decisions", Decided)
        self._builds = {own.name: own for own in self._all("builds", Build).values()}

    def _all(self, part: str, kind: type[Stored]) -> dict[str, Stored]:
        return {p.stem: _read(p, kind) for p in sorted(self.folder.glob(f"{part}/[!.]*.json"))}

    def _put(self, part: str, name: str, content: BaseModel) -> None:
        with writing(self.folder):
            (self.folder / part).mkdir(exist_ok=True)
        write_file(self.folder / part / f"{name}.json", as_json(content))

    @property
    def builds(self) -> list[Build]:
        return sorted(self._builds.values(), key=lambda build: (build.order, build.name))

    def build(self, name: str, before: str | None = None) -> Build:
        """The stored one, or a new one. It is the latest, unless it comes `before` another."""
        if not (name.strip() and name.isprintable() and len(name) <= LONGEST_NAME):
            raise PlaylensError(f"a build's name is one line of 1 to {LONGEST_NAME} characters")
        orders = [own.order for own in self.builds if own.name != name]
        build = self._builds.get(name) or Build(
            name=name, order=max([time.time(), *(own + 1 for own in orders)])
        )
        if before is None:
            return build
        if before == name or before not in self._builds:
            raise PlaylensError(f"{self.folder}: has no other build {before}; check --before")
        later = self._builds[before].order
        earlier = max((own for own in orders if own < later), default=later - 2)
        return build.model_copy(update={"order": (earlier + later) / 2})

    def recognisable(self, build: Build, fixed: bool) -> list[Fault]:
        """The faults that were fixed before that build, or else the others."""
        return [
            Fault(
                id=own.id, kind=own.kind, reason=own.reason, record=own,
                sightings=self._sightings(own.id),
            )
            for own in self.records(build.order).values()
            if fixed == (own.state == "fixed" and own.fixed_in != build.name)
        ]  # fmt: skip

    def add_run(
        self, build: Build, run: Triage, results: Sequence[Result], places: Places | None
    ) -> None:
        """Runs of one build add up, and a fault that any of them found is in it."""
        for group in run.groups:
            if group.id not in self.faults:
                self._put("sightings", group.id, Sightings(sightings=group.sightings))
                filed = Filed(kind=group.kind, reason=group.reason, where=_where(group))
                self._put("faults", group.id, self.faults.setdefault(group.id, filed))
        whole = [own for own in results if own.complete and not own.is_excerpt]
        names = {_named(own.source) for own in whole if own.anomalies is not None}
        # Where recordings keep their names, one is no witness for another's hang or crash.
        named = any(names.intersection(own.covered) for own in self._builds.values())

        def was_seen(fault: Fault) -> bool:
            where = self.faults[fault.id].where
            return not named or not where[0].startswith(_RECORDING) or bool(names & set(where))

        right = {own.id for own in run.gone if was_seen(own)}
        found = {*build.found, *(own.id for own in run.groups)}
        covered = {*build.covered, *names, *replays_of(whole)}
        covered |= {f"{_PLACE}{own:x}" for own in (places.visited if places else ())}
        lists = {"found": found, "right": {*build.right, *right} - found, "covered": covered}
        self._put_build(build.model_copy(update={k: sorted(v) for k, v in lists.items()}))

    def split(self, name: str, sighting: Sighting, reason: str, build: str | None) -> None:
        """One finding of a fault becomes a fault of its own, under the finding's id."""
        own = self.faults[name].model_copy(update={"kind": sighting.kind, "reason": reason})
        self._put("sightings", sighting.id, Sightings(sightings=[sighting]))
        self._put("faults", sighting.id, self.faults.setdefault(sighting.id, own))
        rest = [own for own in self._sightings(name) if own.id != sighting.id]
        if rest:
            self._put("sightings", name, Sightings(sightings=rest))
        stored = self.build(build or "")
        self._put_build(stored.model_copy(update={"found": sorted({*stored.found, sighting.id})}))

    def _sightings(self, name: str) -> list[Sighting]:
        return _read(self.folder / "sightings" / f"{name}.json", Sightings).sightings

    def _put_build(self, build: Build) -> None:
        mark = hashlib.sha256(build.name.encode()).hexdigest()[:8]  # a file system may ignore case
        self._put("builds", f"{re.sub('[^0-9A-Za-z]+', '-', build.name)[:40]}-{mark}", build)
        self._builds[build.name] = build

    def decide(self, name: str, ruling: Ruling, note: str | None, ticket: str | None) -> None:
        """A note or a ticket that is None stays as it was."""
        last = self._decided.get(name, Decided())
        self._decided[name] = Decided(
            ruling=ruling,
            order=max((own.order for own in self._builds.values()), default=0),
            note=last.note if note is None else note,
            ticket=last.ticket if ticket is None else ticket or None,
        )
        self._put("decisions", name, self._decided[name])

    def records(
        self, until: float = float("inf"), rows: Collection[str] = ()
    ) -> dict[str, FaultRecord]:
        """By id, oldest first, as of the build with that order. Those in `rows` get `builds`."""
        builds = [own for own in self.builds if own.order <= until]
        seen = defaultdict[str, dict[int, bool]](dict)
        for number, build in enumerate(builds):
            for name in build.right:
                seen[name][number] = False
            for name in build.found:
                seen[name][number] = True
        # One that a killed run filed, or that only later builds have, is in none of these.
        names = [*(own for own in seen if own in self.faults), *self.faults]
        return {
            name: self._record(name, builds, seen[name], name in rows)
            for name in dict.fromkeys(names)
        }

    def _record(
        self, name: str, builds: Sequence[Build], seen: dict[int, bool], row: bool
    ) -> FaultRecord:
        """`seen` says, by a build's number, whether the fault was found there or was right."""
        filed, decided = self.faults[name], self._decided.get(name, Decided())
        found = [number for number in seen if seen[number]]
        first = min(found, default=len(builds))
        turns = [b for a, b in pairwise(own for own in seen if own >= first) if seen[a] != seen[b]]
        fixed_in, back_in = (max(turns[side::2], default=None) for side in (0, 1))
        state: State = "new" if decided.ruling == "undecided" else decided.ruling
        if state != "intended" and len(turns) % 2:
            state = "fixed"
        elif state != "intended" and back_in:
            state = (
                "bug" if state == "bug" and decided.order >= builds[back_in].order else "regressed"
            )

        def outcome(number: int) -> Outcome:
            if number in seen:
                return "found" if seen[number] else "right"
            # No list names a fault before it was filed, or after its fix.
            absent = number < first or sum(own < number for own in turns) % 2
            covered = not set(filed.where).isdisjoint(builds[number].covered)
            return "right" if absent and covered else "unseen"

        last_good = next((n for n in reversed(range(first)) if outcome(n) == "right"), None)
        numbers = {
            "last_good": last_good, "first_seen": min(found, default=None),
            "last_seen": max(found, default=None), "fixed_in": fixed_in, "back_in": back_in,
        }  # fmt: skip
        return FaultRecord(
            id=name, state=state, kind=filed.kind, reason=filed.reason, note=decided.note,
            ticket=decided.ticket,
            builds=[(builds[n].name, outcome(n)) for n in range(len(builds))[-ROW:] if row],
            **{key: None if n is None else builds[n].name for key, n in numbers.items()},
        )  # fmt: skip


def _named(source: str) -> str:
    return _RECORDING + PurePath(source).stem


def _where(group: Group) -> list[str]:
    """Its baselines' digests or its places; or, for a passing fault, its recordings' names."""
    replays = {own.footprint.replay[1] for own in group.sightings if own.footprint} - {""}
    places = {f"{_PLACE}{n:x}" for own in group.sightings if own.spot for n in own.spot.places}
    return sorted(replays or places or {_named(own.source) for own in group.findings})
