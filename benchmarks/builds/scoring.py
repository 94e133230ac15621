"""What groups and known faults got wrong, given the changes that each finding shows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from benchmarks.builds.attribution import Build


@dataclass(frozen=True)
class Group:
    """Each of `findings` is a build's name and a finding's id."""

    id: str
    findings: Sequence[tuple[str, str]]
    known: bool = False

    def changes(self, builds: Mapping[str, Build]) -> set[str]:
        return {change for name, id_ in self.findings for change in builds[name].shown[id_]}


@dataclass(frozen=True)
class Verdict:
    """One run's groups, and the ids of the known faults that it calls gone."""

    groups: Sequence[Group]
    gone: Sequence[str] = ()


@dataclass(frozen=True)
class Pair:
    """`verdict` is on the second build, knowing the faults that `earlier` found in the first."""

    first: Build
    earlier: Verdict
    second: Build
    verdict: Verdict

    @property
    def name(self) -> str:
        return f"{self.second.name} knowing {self.first.name}"

    @property
    def added(self) -> set[str]:
        return self.second.found - set(self.first.changes)

    @property
    def kept(self) -> set[str]:
        """A change that was missed in the first build is rightly new in the second."""
        return self.second.found & self.first.found

    @property
    def hidden(self) -> set[str]:
        return self.added - self._reported_as_new

    @property
    def has_new_change(self) -> bool:
        return bool(set(self.second.changes) - set(self.first.changes))

    @property
    def wrongly_passes(self) -> bool:
        """A change that a known one's finding swallows is missed, so `hidden` leaves it out."""
        groups = self.verdict.groups
        return self.has_new_change and bool(groups) and all(group.known for group in groups)

    @property
    def new_again(self) -> set[str]:
        return self.kept & self._reported_as_new

    @property
    def lasting_faults(self) -> dict[str, set[str]]:
        """The known faults, by id, with those of their changes that are still there."""
        first = {self.first.name: self.first}
        return {
            group.id: lasting
            for group in self.earlier.groups
            if (lasting := group.changes(first) & set(self.second.changes))
        }

    @property
    def wrongly_gone(self) -> list[set[str]]:
        return [each for id_, each in self.lasting_faults.items() if id_ in self.verdict.gone]

    @property
    def _reported_as_new(self) -> set[str]:
        second = {self.second.name: self.second}
        return set().union(*(g.changes(second) for g in self.verdict.groups if not g.known))


def mixed_groups(verdict: Verdict, builds: Mapping[str, Build]) -> list[set[str]]:
    return [changes for group in verdict.groups if len(changes := group.changes(builds)) > 1]


def groups_per_change(verdict: Verdict, builds: Mapping[str, Build]) -> Counter[str]:
    return Counter(change for group in verdict.groups for change in group.changes(builds))
