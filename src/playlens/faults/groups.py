"""A run's findings as faults: those that were known, and new ones."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from playlens.faults.footprints import MOSTLY, FootprintIndex, passes_near, same_amount
from playlens.faults.likeness import REGION_LIMIT, Likenesses, as_a_group, as_known, overlap
from playlens.faults.spots import is_mended, is_within
from playlens.results.footprint import OBJECTS, SURFACES, Footprint, How
from playlens.results.look import Look, Sighting
from playlens.results.patches import Patches, Spot
from playlens.results.result import Anomaly, Result
from playlens.results.summary import Fault, Group, Occurrence

COMPARED = 20  # of a group, its worst, that a finding is compared with; more only cost time
LEADERS = 50  # the latest groups of a sort that a finding is compared with by its paint
UNLIKE = 2.0  # one of those, however far, counts no more than this against joining
SAME_STRETCH = 0.5  # intersection over union; another detector or sensitivity moves the ends
FAINT_SCORE = 2.5  # thresholds
STILL_THERE = 0.3  # the share of a fault's place that some finding covers, if it isn't right yet


@dataclass(frozen=True, eq=False)
class RunFinding:
    """An anomaly of a run. `folder` is its recording's, in the output folder."""

    folder: str
    result: Result
    anomaly: Anomaly
    look: Look | None

    @cached_property
    def sighting(self) -> Sighting:
        facts = self.anomaly.model_dump(include={"start", "end", "id", "kind", "region"})
        return Sighting(**facts, sha256=self.result.sha256, look=self.look)


class Triage(NamedTuple):
    """`groups` has the new ones first, and then the worst. The rest are the other known faults."""

    groups: list[Group]
    gone: list[Fault]
    unseen: list[Fault]


def findings_of(folder: str, result: Result, looks: Mapping[str, Look]) -> list[RunFinding]:
    return [RunFinding(folder, result, own, looks.get(own.id)) for own in result.anomalies or []]


def triage(
    findings: Sequence[RunFinding],
    known: Sequence[Fault],
    seen: Sequence[Result] = (),
    whole: bool = True,
    right: Patches | None = None,
) -> Triage:
    """`seen` are the run's results, and `whole` says that it has one, complete, for every input.

    `right` is what they showed to be so of a normal model's places.
    """
    tonight = FootprintIndex((0, own) for _, own in _footprints(f.sighting for f in findings))
    recogniser = Recogniser(known, tonight)
    new: list[RunFinding] = []
    again: dict[str, list[RunFinding]] = defaultdict(list)
    for finding in sorted(findings, key=lambda f: (-f.anomaly.score, f.anomaly.id, f.folder)):
        name = recogniser.fault_of(finding.sighting)
        (again[name] if name else new).append(finding)
    faults = {fault.id: fault for fault in known}
    for finding, name in _glimpses(new, again):
        new.remove(finding)
        again[name].append(finding)
    taken, groups = set(faults), []
    for indexes in clusters([finding.sighting for finding in new]):
        members = [new[index] for index in indexes]
        groups.append(_group(_new_fault(members, taken), members, known=False))
        taken.add(groups[-1].id)
    # A known fault keeps its first sightings, so that it can't drift into another night by night.
    # What was not read may have shown a finding to be another fault, or may be its cause.
    groups += [
        _group(faults[name], members, known=all(own.result.complete for own in members))
        for name, members in again.items()
    ]
    groups.sort(key=lambda group: group.known)
    absent = [fault for fault in known if fault.id not in again]
    gone = _gone(
        absent,
        [own.sighting for own in findings],
        {own.anomaly.id for own in new},
        tonight,
        seen,
        whole,
        right,
    )
    return Triage(groups, *([f for f in absent if (f.id in gone) == own] for own in (True, False)))


def _glimpses(
    new: Sequence[RunFinding], again: Mapping[str, Sequence[RunFinding]]
) -> Iterator[tuple[RunFinding, str]]:
    """Faint or brief sightings of a known fault that the same recording plainly shows.

    Where frames fall at other times in each run, one run catches them and the next doesn't.
    """
    plain = defaultdict[str, list[tuple[Footprint, str]]](list)
    for name, members in again.items():
        for own in members:
            if own.sighting.footprint:
                plain[own.folder].append((own.sighting.footprint, name))
    for finding in list(new):
        if (footprint := finding.sighting.footprint) and finding.result.complete:
            slight = finding.anomaly.score < FAINT_SCORE or len(footprint.moments) <= 2
            by_chance = slight and not footprint.exact
            for other, name in plain[finding.folder] if by_chance else ():
                if _same_paint(footprint, other):
                    yield finding, name
                    break


def _same_paint(one: Footprint, other: Footprint) -> bool:
    """Of two surfaces or two lights. Objects can be alike and still be two."""
    sorts = {"colour" if own.how in SURFACES else own.how for own in (one, other)}
    if sorts not in ({"colour"}, {"light"}) or not one.paint or not other.paint:
        return False
    return one.paint.is_like(other.paint, one.how)


def _gone(
    faults: Sequence[Fault],
    tonight: Sequence[Sighting],
    unexplained: Collection[str],
    index: FootprintIndex[int],
    results: Sequence[Result],
    whole: bool,
    right: Patches | None,
) -> set[str]:
    """Those whose every place was seen, and was right.

    Of a passing fault, which has no place, the whole run must have shown nothing like it.
    """
    if not faults:
        return set()
    checked = [own for own in results if own.complete and not own.is_excerpt]
    replays = replays_of(checked) | replays_of(checked, "path")
    looks, placed = Likenesses(tonight), _footprints(tonight)
    painted = [own for _, own in placed[:LEADERS]]
    whole_runs = {tonight[number].kind for number, own in placed if own.how == "run"}

    by_replay = defaultdict[str, list[Sighting]](list)
    for number, footprint in placed:
        if tonight[number].id in unexplained:
            by_replay[footprint.replay[1]].append(tonight[number])

    def is_disturbed(sighting: Sighting, footprint: Footprint) -> bool:
        """Where cells can't be compared one by one, a new finding nearby may be the fault."""
        if footprint.how in ("label", "panel") and (place := sighting.region):
            others = chain(*by_replay.values())
            return any(own.region and own.region.overlap(place) > MOSTLY for own in others)
        return not footprint.exact and any(
            own.footprint and passes_near(own.footprint, footprint)
            for own in by_replay[footprint.replay[1]]
        )

    spots = {own.spot for own in tonight if own.spot}

    def is_right(sighting: Sighting) -> bool:
        if sighting.spot:
            return bool(right and is_mended(sighting.spot, right, spots))
        if not (footprint := sighting.footprint):
            _, apart = looks.nearest(sighting, as_a_group)
            return whole and len(checked) == len(results) and bool((apart >= 1).all())
        covered = index.match(footprint).there.get(0, 0)
        was_seen = bool(replays & set(footprint.replay)) or (whole and not any(footprint.replay))
        elsewhere = any(_same_paint(footprint, own) for own in painted)
        doubtful = elsewhere or sighting.kind in whole_runs or is_disturbed(sighting, footprint)
        return was_seen and covered < STILL_THERE and not doubtful

    return {fault.id for fault in faults if all(map(is_right, fault.sightings))}


def replays_of(results: Iterable[Result], by: str = "sha256") -> set[str]:
    """The baselines that they were compared with."""
    return {f[by] for own in results for f in own.settings.get("baseline", {}).get("files", [])}


def _footprints(sightings: Iterable[Sighting]) -> list[tuple[int, Footprint]]:
    return [(number, own.footprint) for number, own in enumerate(sightings) if own.footprint]


def clusters(sightings: Sequence[Sighting]) -> list[list[int]]:
    """Indexes, in the order given. When in doubt, two are kept apart."""
    joined = DisjointSet(range(len(sightings)))
    firsts: dict[object, int] = {}
    for number, own in enumerate(sightings):  # copies of one recording have the same findings
        joined.merge(number, firsts.setdefault(own.id, number))
        if own.footprint and own.footprint.thing >= 0:
            joined.merge(number, firsts.setdefault((own.sha256, own.footprint.thing), number))
    recordings = defaultdict[str, list[int]](list)
    for number, _ in _footprints(sightings):
        recordings[sightings[number].sha256].append(number)
    for numbers in recordings.values():
        _join_by_paint(sightings, numbers, joined, across_replays=False)
    _join_by_place(sightings, joined)
    _join_by_paint(sightings, sorted(chain(*recordings.values())), joined, across_replays=True)
    _join_by_look(sightings, joined)
    spots: dict[Spot, int] = {}
    for number, spot in ((n, own.spot) for n, own in enumerate(sightings) if own.spot):
        if spot not in spots:  # a long night's runs are judged a few at a time
            same = (spots[o] for o in spots if is_within(spot, o) and is_within(o, spot))
            spots[spot] = next(same, number)
        joined.merge(number, spots[spot])
    return sorted(map(sorted, joined.subsets()))


def _join_by_place(sightings: Sequence[Sighting], joined: DisjointSet) -> None:
    """Other recordings of one replay show the same change of the same spots, taken as a whole."""
    parts = defaultdict[int, list[Footprint]](list)
    for number, footprint in _footprints(sightings):
        parts[joined[number]].append(footprint)
    index = FootprintIndex[int]()
    for first, footprints in parts.items():
        own = FootprintIndex((first, footprint) for footprint in footprints)
        for other, share in sorted(index.match(*footprints).alike.items(), key=lambda o: -o[1]):
            if share > MOSTLY and own.has(first, parts[other]) and index.has(other, footprints):
                joined.merge(first, other)
                break
        else:
            for footprint in footprints:
                index.add(first, footprint)


def _join_by_paint(
    sightings: Sequence[Sighting], numbers: Sequence[int], joined: DisjointSet, across_replays: bool
) -> None:
    """One material is on many surfaces, and one light falls on many.

    Two missing crates look alike too, so objects are joined only across replays, and only where
    there is no second candidate. Within one replay, other recordings are joined by place alone.
    """
    footprints = {number: own for number in numbers if (own := sightings[number].footprint)}
    replays = defaultdict[int, set[str]](set)
    for number, footprint in footprints.items():
        replays[joined[number]].add(footprint.replay[1])
    leaders = defaultdict[object, list[int]](list)

    def alike(number: int, family: object, how: How) -> list[int]:
        own, mine = footprints[number], replays[joined[number]]
        return [
            other
            for other in leaders[family][-LEADERS:]
            if (how == "run" and same_amount(own, footprints[other]))
            or (own.paint and (paint := footprints[other].paint) and own.paint.is_like(paint, how))
            if how == "run" or not (across_replays and mine & replays[joined[other]])
        ]

    for number, footprint in sorted(footprints.items(), key=lambda pair: pair[1].how in OBJECTS):
        how = "colour" if footprint.how in SURFACES else footprint.how
        family = how, how in ("run", "picture") and sightings[number].kind
        found = alike(number, family, how)
        if how in OBJECTS:  # a surface that takes on the look of what is behind it seems gone
            sure = across_replays and len({joined[own] for own in found}) == 1
            found = found if sure else alike(number, ("colour", False), "colour")
        if found:
            both = replays[joined[number]] | replays[joined[found[0]]]
            joined.merge(number, found[0])
            replays[joined[number]] = both
        else:
            leaders[family].append(number)


def _join_by_look(sightings: Sequence[Sighting], joined: DisjointSet) -> None:
    """Without a baseline: each joins the group that it is likest on average, if any."""
    numbers = [n for n, own in enumerate(sightings) if own.look and not own.footprint]
    looks = Likenesses([sightings[number] for number in numbers])
    members = defaultdict[int, list[int]](list)  # rows, by the group's first
    firsts: dict[int, int] = {}
    for row, number in enumerate(numbers):
        earlier = [firsts[own] for own in looks.shortlist(sightings[number]) if own < row]
        groups, first = list(dict.fromkeys(earlier)), row
        if groups:
            rows = [members[group][:COMPARED] for group in groups]
            apart = as_a_group(looks.table[row], looks.table[np.concatenate(rows)]).clip(max=UNLIKE)
            means = [own.mean() for own in np.split(apart, np.cumsum(list(map(len, rows)))[:-1])]
            first = groups[int(np.argmin(means))] if min(means) < 1 else row
        firsts[row] = first
        members[first].append(row)
        joined.merge(number, numbers[first])


class Recogniser:
    """A fault explains findings by their place only if most of what it was is there `tonight`."""

    def __init__(self, known: Sequence[Fault], tonight: FootprintIndex[int]) -> None:
        seen = [(sighting, fault.id) for fault in known for sighting in fault.sightings]
        self._by_footage = defaultdict[str, list[tuple[Sighting, str]]](list)
        self._by_id = {(own.sha256, own.id): name for own, name in reversed(seen) if own.sha256}
        self._spots = {own.spot: name for own, name in reversed(seen) if own.spot}
        self._whole_runs, places = [], defaultdict[tuple[str, str], list[Footprint]](list)
        for sighting, name in seen:
            if not sighting.footprint:
                self._by_footage[sighting.sha256].append((sighting, name))
            elif sighting.spot:
                continue
            elif sighting.footprint.how == "run":
                self._whole_runs.append((sighting.kind, sighting.footprint, name))
            else:
                places[name, sighting.footprint.replay[1]].append(sighting.footprint)
        self._footprints = FootprintIndex(
            (name, footprint)
            for (name, _), footprints in places.items()
            if tonight.has(0, footprints)
            for footprint in footprints
        )
        unplaced = [(own, name) for own, name in seen if own.look and not own.footprint]
        self._looks, self._names = (
            Likenesses([own for own, _ in unplaced]),
            [n for _, n in unplaced],
        )

    def fault_of(self, sighting: Sighting) -> str | None:
        """The id of the known fault that it shows, if it shows nothing else."""
        if name := self._by_id.get((sighting.sha256, sighting.id)):
            return name
        if spot := sighting.spot:
            return next(
                (n for own, n in reversed(self._spots.items()) if is_within(spot, own)), None
            )
        if footprint := sighting.footprint:
            for kind, other, name in self._whole_runs if footprint.how == "run" else ():
                if kind == sighting.kind and same_amount(footprint, other):
                    return name
            if (match := self._footprints.match(footprint)).explained:
                return max(match.alike, key=match.alike.__getitem__)
        for earlier, name in self._by_footage[sighting.sha256] if sighting.sha256 else ():
            if _same_moment(sighting, earlier):
                return name
        rows, apart = self._looks.nearest(sighting, as_known)
        return self._names[rows[apart.argmin()]] if apart.min(initial=1) < 1 else None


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
    sightings, places = (
        dict[object, Sighting](),
        defaultdict[str, FootprintIndex[int]](FootprintIndex),
    )
    for own in members:  # fifty recordings of one replay add nothing to the first
        if footprint := own.sighting.footprint:
            if (index := places[footprint.replay[1]]).match(footprint).explained:
                continue
            index.add(0, footprint)
        sightings.setdefault(own.sighting.spot or own.anomaly.id, own.sighting)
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
        sightings=fault.sightings, record=fault.record, verdict=fault.verdict,
        known=known, findings=occurrences,
    )  # fmt: skip
