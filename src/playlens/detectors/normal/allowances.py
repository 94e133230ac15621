"""What is no fault in this game: its own loading screens and pauses, and dismissed alarms."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from playlens.base.arrays import pack_json, unpack_json
from playlens.base.pictures import THUMBNAIL_VALUES, alike, thumbnail
from playlens.base.types import Array, Picture
from playlens.detectors.checks.conditions import STILLS
from playlens.detectors.checks.detector import Episode
from playlens.detectors.normal.settings import NormalSettings
from playlens.detectors.protocol import Finding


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

    def plus_footage(
        self, episodes: Sequence[Episode], seconds: float, settings: NormalSettings
    ) -> "Allowances":
        """What good footage shows under two different looks, it may show under any.

        So one pause screen doesn't excuse a freeze in mid-fight.
        """
        lasting = [
            e
            for e in episodes
            if e.condition != "dialog"
            and (e.condition != "frozen" or e.amount >= settings.pause_seconds)
        ]
        common = (
            sum(e.amount for e in lasting if e.condition == "frozen")
            > settings.still_by_nature * seconds
        )
        added: list[Allowance] = []
        for episode in sorted(lasting, key=lambda episode: -episode.amount):
            kind, in_place, look = episode.condition, episode.in_place, episode.look
            larger = [own.look for own in added if (own.kind, own.in_place) == (kind, in_place)]
            if len(larger) < settings.most_looks and not (
                larger and alike(np.array(larger), look).any()
            ):
                # Games have many screens of their own, and each is known only by its look.
                anywhere = bool(larger) and (episode.kind != "frozen" or in_place or common)
                interrupts = kind == "black" or (kind == "frozen" and not common)
                amount = settings.allowance_room * episode.amount
                added.append(Allowance(kind, amount, in_place, anywhere, interrupts, look))
        return Allowances([*self._all, *added])

    def plus_dismissed(self, episodes: Iterable[Episode], settings: NormalSettings) -> "Allowances":
        added = [
            Allowance(
                e.condition, settings.allowance_room * e.amount, e.in_place, False, False, e.look
            )
            for e in episodes
        ]
        return Allowances([*self._all, *added])

    def excuse(self, fault: Finding, episodes: Sequence[Episode], settings: NormalSettings) -> bool:
        """Any kind of loading screen also explains why the picture stands still."""
        least = settings.same_still * (fault.end - fault.start)
        return any(
            fault.shared_seconds(e.start, e.end) > least and self._covering(e)
            for e in episodes
            if e.kind == fault.kind or (fault.kind == "frozen" and e.kind in STILLS)
        )

    def interruptions(self, episodes: Iterable[Episode], settings: NormalSettings) -> list[Episode]:
        """The loading screens and pauses that are like those of the good footage, with edges."""
        return [
            replace(
                episode,
                start=episode.start - settings.cut_seconds,
                end=episode.end + settings.cut_seconds,
            )
            for episode in episodes
            if episode.kind in STILLS and any(own.interrupts for own in self._covering(episode))
        ]

    def _covering(self, episode: Episode) -> list[Allowance]:
        return [
            own
            for own, same_look in zip(self._all, alike(self._looks, episode.look), strict=True)
            if own.kind == episode.condition and own.amount >= episode.amount
            if same_look or (own.anywhere and own.in_place == episode.in_place)
        ]

    def arrays(self) -> dict[str, Array]:
        facts = [{name: v for name, v in vars(own).items() if name != "look"} for own in self._all]
        return {"facts": pack_json(facts), "looks": self._looks}

    @staticmethod
    def from_arrays(arrays: Mapping[str, Array]) -> "Allowances":
        pairs = zip(unpack_json(arrays["facts"]), arrays["looks"], strict=True)
        return Allowances(Allowance(**facts, look=look) for facts, look in pairs)


@dataclass(frozen=True)
class Dismissals:
    """Where the picture looks like a dismissed alarm, each signal may go as high as it did then.

    So dismissing a pause screen doesn't excuse a freeze in mid-fight.
    """

    thumbnails: Array
    owners: Array  # for each thumbnail, a row of `allowed`
    allowed: Array  # (alarms, signals), in thresholds

    @staticmethod
    def none(signals: int) -> "Dismissals":
        empty = np.zeros((0, THUMBNAIL_VALUES), np.uint8)
        return Dismissals(empty, np.zeros(0, np.int64), np.zeros((0, signals), np.float32))

    def plus(self, thumbnails: Array, allowed: Array) -> "Dismissals":
        return Dismissals(
            np.concatenate([self.thumbnails, thumbnails]),
            np.concatenate([self.owners, np.full(len(thumbnails), len(self.allowed))]),
            np.concatenate([self.allowed, allowed[None]], dtype=np.float32),
        )

    def matches(self, picture: Picture) -> list[int]:
        if not len(self.owners):
            return []
        return list(np.unique(self.owners[alike(self.thumbnails, thumbnail(picture))]).tolist())
