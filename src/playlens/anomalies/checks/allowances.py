"""What a game's good footage says of its own loading screens, pauses, flashes and magenta."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from playlens.anomalies.checks.episodes import CHECKS, STILLS, Episode
from playlens.anomalies.findings import Finding
from playlens.base.arrays import pack_json, unpack_json
from playlens.base.pictures import THUMBNAIL_VALUES, alike
from playlens.base.types import Array

ROOM = 2.0  # times the amount that was seen: loading takes longer on a busy machine
PAUSE = 1.0  # seconds; a briefer still is part of play, and the detector learns it
COMMON = 0.25  # the share of the time from which a game is still by nature, as turn-based ones are
MOST_LOOKS = 200  # of a kind; the largest are kept
SAME_STILL = 0.75  # the share of a still that another check has seen too, if it is the same one
EDGE = 0.3  # seconds on each side of an interruption, in which the picture cuts to it and back


@dataclass(frozen=True)
class Allowance:
    """Episodes of this kind are fine up to `amount`, where they have this look.

    Attributes:
        anywhere: They are fine whatever they look like, if they begin in the same way.
        interrupts: The detector was calibrated without them, so it must not judge them.
    """

    kind: str
    amount: float
    in_place: bool
    anywhere: bool
    interrupts: bool
    look: Array


class Allowances:
    def __init__(self, allowances: Iterable[Allowance] = ()) -> None:
        self._all = list(allowances)
        self._looks = np.array([a.look for a in self._all], np.uint8).reshape(-1, THUMBNAIL_VALUES)

    def plus_footage(self, episodes: Sequence[Episode], seconds: float) -> "Allowances":
        """What good footage shows under two different looks, it may show under any.

        So one pause screen doesn't excuse a freeze in mid-fight.
        """
        lasting = [
            e for e in episodes if e.kind != "dialog" and (e.kind != "frozen" or e.amount >= PAUSE)
        ]
        common = sum(e.amount for e in lasting if e.kind == "frozen") > COMMON * seconds
        added: list[Allowance] = []
        for episode in sorted(lasting, key=lambda episode: -episode.amount):
            kind, in_place, look = episode.kind, episode.in_place, episode.look
            larger = [own.look for own in added if (own.kind, own.in_place) == (kind, in_place)]
            if len(larger) < MOST_LOOKS and not (larger and alike(np.array(larger), look).any()):
                # Games have many screens of their own, and each is known only by its look.
                anywhere = bool(larger) and (CHECKS[kind].kind != "frozen" or in_place or common)
                interrupts = kind == "black" or (kind == "frozen" and not common)
                amount = ROOM * episode.amount
                added.append(Allowance(kind, amount, in_place, anywhere, interrupts, look))
        return Allowances([*self._all, *added])

    def plus_dismissed(self, episodes: Iterable[Episode]) -> "Allowances":
        added = [
            Allowance(e.kind, ROOM * e.amount, e.in_place, False, False, e.look) for e in episodes
        ]
        return Allowances([*self._all, *added])

    def faults(
        self,
        episodes: Sequence[Episode],
        kinds: Collection[str],
        limit: float | None = None,
        shared: Callable[[Episode], bool] = lambda episode: False,
    ) -> list[Finding]:
        """`limit` is a screenshot's seconds, in place of the checks' own for blank screens."""
        told = [e for e in episodes if e.kind in STILLS and self._covering(e)]
        found = []
        for e in sorted(episodes, key=lambda own: list(CHECKS).index(own.kind)):
            check = CHECKS[e.kind]
            most = limit if limit and check.kind in ("black", "blank") else check.limit
            if e.kind not in kinds or e.amount <= most or self._covering(e) or shared(e):
                continue
            if e.kind in STILLS:
                if any(
                    min(e.end, o.end) - max(e.start, o.start) > SAME_STILL * e.amount for o in told
                ):
                    continue
                told.append(e)
            reason = check.reason.format(amount=e.amount)
            found.append(
                Finding(e.start, e.end, e.peak, e.amount / most, check.kind, reason, e.region)
            )
        return found

    def interruptions(self, episodes: Iterable[Episode]) -> list[Episode]:
        """The loading screens and pauses that are like those of the good footage, with edges."""
        return [
            replace(episode, start=episode.start - EDGE, end=episode.end + EDGE)
            for episode in episodes
            if episode.kind in STILLS and any(own.interrupts for own in self._covering(episode))
        ]

    def _covering(self, episode: Episode) -> list[Allowance]:
        return [
            own
            for own, same_look in zip(self._all, alike(self._looks, episode.look), strict=True)
            if own.kind == episode.kind and own.amount >= episode.amount
            if same_look or (own.anywhere and own.in_place == episode.in_place)
        ]

    def arrays(self) -> dict[str, Array]:
        facts = [{name: v for name, v in vars(own).items() if name != "look"} for own in self._all]
        return {"facts": pack_json(facts), "looks": self._looks}

    @staticmethod
    def from_arrays(arrays: Mapping[str, Array]) -> "Allowances":
        pairs = zip(unpack_json(arrays["facts"]), arrays["looks"], strict=True)
        return Allowances(Allowance(**facts, look=look) for facts, look in pairs)
