"""The verdict of the last run into an output folder."""

from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Literal

from playlens.base.files import VERSION
from playlens.results.history import FaultRecord
from playlens.results.look import Sighting
from playlens.results.migrations import entries_from_junit
from playlens.results.patches import Places
from playlens.results.result import Result
from playlens.results.stored import (
    JUNIT_FILE,
    LAST_SUMMARY_FILE,
    RESULT_FILE,
    SUMMARY_FILE,
    Frozen,
    load,
)

Status = Literal["clean", "findings", "partial", "failed", "unchecked"]


def date_text(timestamp: float | None = None) -> str:
    """ISO 8601, with the zone; by default of now."""
    moment = datetime.now() if timestamp is None else datetime.fromtimestamp(timestamp)
    return moment.astimezone().isoformat(timespec="seconds")


class Entry(Frozen):
    """One input. `result` is relative to the summary; a failed input has an `error` instead."""

    source: str
    status: Status
    result: str | None = None
    error: str | None = None

    @staticmethod
    def done(folder: str, result: Result) -> "Entry":
        checked: Status = "findings" if result.anomalies else "clean"
        whole: Status = "unchecked" if result.anomalies is None else checked
        status: Status = whole if result.complete else "partial"
        return Entry(source=result.source, status=status, result=f"{folder}/{RESULT_FILE}")

    @staticmethod
    def failed(error: str) -> "Entry":
        """An error's line begins with its file."""
        return Entry(source=error.partition(": ")[0], status="failed", error=error)

    @property
    def folder(self) -> str | None:
        return self.result and self.result.removesuffix(f"/{RESULT_FILE}")


class EarlierEntry(Entry):
    date: str


class Fault(Frozen):
    """One bug, and the sightings by which it is recognised."""

    id: str
    kind: str
    reason: str = ""
    sightings: list[Sighting] = []
    record: FaultRecord | None = None  # if the run had a history
    verdict: Literal["confirmed", "dismissed"] | None = None  # if a review made it known


class Occurrence(Frozen):
    """`id` is that of an anomaly in the result of `source`."""

    source: str
    id: str
    start: float
    end: float


class Group(Fault):
    """The findings of a run that show one fault, worst first. A `known` one passes the gate."""

    known: bool
    findings: list[Occurrence]


class Summary(Frozen):
    """Of the known faults that did not occur, `gone` are those whose place was seen to be right.

    The others are `unseen`. `earlier` is what other runs left. `history` is a path from the
    summary's folder.
    """

    format: Literal[1] = 1
    playlens: str = VERSION
    date: str = ""
    build: str | None = None
    history: str | None = None
    recordings: list[Entry]
    places: Places | None = None
    groups: list[Group] = []
    gone: list[Fault] = []
    unseen: list[Fault] = []
    earlier: list[EarlierEntry] = []

    @property
    def saw_everything(self) -> bool:
        return bool(self.recordings) and all(
            entry.status in ("clean", "findings") for entry in self.recordings
        )

    @property
    def passed(self) -> bool:
        return self.saw_everything and all(group.known for group in self.groups)

    @property
    def faults(self) -> list[Fault]:
        """What the next run is to know. One that is gone for sure is news if it comes back."""
        return [
            *map(_as_fault, self.groups),
            *self.unseen,
            *([] if self.saw_everything else self.gone),
        ]

    @property
    def known(self) -> list[Fault]:
        """What this run knew, or filed in its history."""
        return [
            *(_as_fault(group) for group in self.groups if group.known or group.record),
            *self.gone,
            *self.unseen,
        ]

    def groups_in(self, source: str) -> dict[str, Group]:
        """By the ids of that recording's findings."""
        return self._groups.get(source, {})

    @cached_property
    def _groups(self) -> dict[str, dict[str, Group]]:
        groups: dict[str, dict[str, Group]] = {}
        for group in self.groups:
            for finding in group.findings:
                groups.setdefault(finding.source, {})[finding.id] = group
        return groups


def _as_fault(group: Group) -> Fault:
    return Fault(**{name: getattr(group, name) for name in Fault.model_fields})


def summary_file(output: Path) -> Path:
    current, last = output / SUMMARY_FILE, output / LAST_SUMMARY_FILE
    return last if last.exists() and not current.exists() else current


def last_run(output: Path, results: dict[str, Result]) -> Summary:
    """`results` are those in `output`, by folder name. With no record, one run made them all."""
    if summary_file(output).exists():
        return load(summary_file(output), Summary)
    if (listed := entries_from_junit(output / JUNIT_FILE)) is None:
        return Summary(recordings=[Entry.done(name, result) for name, result in results.items()])
    date = date_text((output / JUNIT_FILE).stat().st_mtime)
    return Summary(recordings=[Entry(**entry) for entry in listed], date=date)
