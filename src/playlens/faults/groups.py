"""A run's findings as faults: those that were known, and new ones."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from playlens.faults.likeness import REGION_LIMIT, as_a_group, as_known, overlap, table_of
from playlens.results.look import Look, Sighting
from playlens.results.result import Anomaly, Result
from playlens.results.summary import Fault, Group, Occurrence

SPOKESMEN = 20  # of a group, its worst, that a finding is compared with; more only cost time
UNLIKE = 2.0  # one spokesman, however far, counts no more than this against joining
SAME_STRETCH = 0.5  # intersection over union; another detector or sensitivity moves the ends


@dataclass(frozen=True)
class RunFinding:
    """An anomaly of a run. `folder` is its recording's, in the output folder."""

    folder: str
    result: Result
    anomaly: Anomaly
    look: Look | None

    @property
    def sighting(self) -> Sighting:
        facts = self.anomaly.model_dump(include={"start", "end", "id", "kind", "region"})
        return Sighting(**facts, sha256=self.result.sha256, look=self.look)


def findings_of(folder: str, result: Result, looks: Mapping[str, Look]) -> list[RunFinding]:
    return [RunFinding(folder, result, own, looks.get(own.id)) for own in result.anomalies or []]


def triage(
    findings: Sequence[RunFinding], known: Sequence[Fault]
) -> tuple[list[Group], list[Fault]]:
    """The groups, new ones first and then the worst; and the known faults that did not occur."""
    recogniser = Recogniser(known)
    new: list[RunFinding] = []
    again: dict[str, list[RunFinding]] = defaultdict(list)
    for finding in sorted(findings, key=lambda f: (-f.anomaly.score, f.anomaly.id, f.folder)):
        # What was not read may have shown it to be another fault, or may be its cause.
        fault = recogniser.fault_of(finding.sighting) if finding.result.complete else None
        (again[fault.id] if fault else new).append(finding)
    faults = {fault.id: fault for fault in known}
    taken, groups = set(faults), []
    for indexes in clusters([finding.sighting for finding in new]):
        members = [new[index] for index in indexes]
        groups.append(_group(_new_fault(members, taken), members, known=False))
        taken.add(groups[-1].id)
    # A known fault keeps its first sightings, so that it can't drift into another night by night.
    groups += [_group(faults[name], members, known=True) for name, members in again.items()]
    return groups, [fault for fault in known if fault.id not in again]


def clusters(sightings: Sequence[Sighting]) -> list[list[int]]:
    """Indexes. In the order given, each joins the group that it is likest on average, if any."""
    with_looks = [index for index, own in enumerate(sightings) if own.look]
    table = table_of([sightings[index] for index in with_looks])
    rows = {index: row for row, index in enumerate(with_looks)}
    spoken_for = np.full(len(table), -1)  # the group of each spokesman
    groups: list[list[int]] = []
    by_id: dict[str, int] = {}  # copies of one recording have the same findings
    for index, sighting in enumerate(sightings):
        group = by_id.get(sighting.id, len(groups))
        if group == len(groups) and index in rows and (spokesmen := spoken_for >= 0).any():
            apart = np.minimum(as_a_group(table[rows[index]], table[spokesmen]), UNLIKE)
            sizes = np.bincount(spoken_for[spokesmen])
            totals = np.bincount(spoken_for[spokesmen], apart)
            means = np.where(sizes > 0, totals / np.maximum(sizes, 1), np.inf)
            group = int(means.argmin()) if means.min() < 1 else group
        if group == len(groups):
            groups.append([])
        groups[group].append(index)
        by_id[sighting.id] = group
        if index in rows and len(groups[group]) <= SPOKESMEN:
            spoken_for[rows[index]] = group
    return groups


class Recogniser:
    def __init__(self, known: Sequence[Fault]) -> None:
        seen = [(sighting, fault) for fault in known for sighting in fault.sightings]
        self._by_footage = defaultdict(list)
        for sighting, fault in seen:
            self._by_footage[sighting.sha256].append((sighting, fault))
        self._owners = [fault for sighting, fault in seen if sighting.look]
        self._table = table_of([sighting for sighting, _ in seen if sighting.look])

    def fault_of(self, sighting: Sighting) -> Fault | None:
        same_footage = self._by_footage[sighting.sha256] if sighting.sha256 else []
        for earlier, fault in sorted(same_footage, key=lambda pair: pair[0].id != sighting.id):
            if earlier.id == sighting.id or _same_moment(sighting, earlier):
                return fault
        if not (sighting.look and self._owners):
            return None
        apart = as_known(table_of([sighting])[0], self._table)
        return self._owners[apart.argmin()] if apart.min() < 1 else None


def _same_moment(one: Sighting, earlier: Sighting) -> bool:
    shared = min(one.end, earlier.end) - max(one.start, earlier.start)
    whole = max(one.end, earlier.end) - min(one.start, earlier.start)
    if shared < SAME_STRETCH * whole:
        return False
    if one.region and earlier.region:  # two faults may show at once, and a word may change
        return bool(1 - overlap(np.array(one.region), np.array(earlier.region)) < REGION_LIMIT)
    return earlier.kind in ("", one.kind)


def _new_fault(members: Sequence[RunFinding], taken: set[str]) -> Fault:
    name = members[0].anomaly.id
    while (name := hashlib.sha256(name.encode()).hexdigest()[:8]) in taken:
        pass
    [(kind, _)] = Counter(own.anomaly.kind for own in members).most_common(1)
    reason = next(own.anomaly.reason for own in members if own.anomaly.kind == kind)
    sightings = {own.anomaly.id: own.sighting for own in members}
    return Fault(id=name, kind=kind, reason=reason, sightings=list(sightings.values()))


def _group(fault: Fault, members: Sequence[RunFinding], known: bool) -> Group:
    worst = members[0].anomaly
    occurrences = [
        Occurrence(source=own.result.source, id=a.id, start=a.start, end=a.end)
        for own in members
        for a in [own.anomaly]
    ]
    return Group(
        id=fault.id, kind=fault.kind or worst.kind, reason=fault.reason or worst.reason,
        sightings=fault.sightings, known=known, findings=occurrences,
    )  # fmt: skip
