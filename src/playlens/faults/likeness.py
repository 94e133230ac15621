"""How unlike two sightings are. Under 1, they are taken for the same fault."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.spatial import KDTree

from playlens.base.types import WHOLE_FRAME, Array
from playlens.results.look import NO_CHANGE, Look, Sighting

# Each limit is the difference at which two sightings stop being alike in that respect. They were
# set on faults made in four engines, each seen again a few frames later and with a shifted box.
VIEW_LIMIT, PATCH_LIMIT = 0.4, 0.7  # root mean square, in shares of their own contrast
DETAIL_LIMIT = 0.22  # the logarithm of a ratio, averaged over the view
CHANGE_LIMIT = 0.35  # in shares of the changes' own size
SYMPTOM_LIMIT = 0.9  # the same, between two places; two unrelated large changes give 1.4
# The detector gives these words to many different faults, so they join only what changed alike.
CATCH_ALL_KINDS, CATCH_ALL_LIMIT = ("hall_of_mirrors", "lighting", "misdrawn", "unusual"), 0.35
REGION_LIMIT = 0.6  # 1 - intersection over union
STAIN_LIMIT = 0.25  # the share of the stain that has another colour
PATTERN_LIMIT = 0.25  # a fine chequerboard is 0.5 from a flat fill
PLACE_LIMIT = 0.25  # Hellinger distance; two levels are usually twice as far apart
STILL_LIMIT = 0.5  # share of the time
HANG_LIMIT = 0.8  # the same, between two places: only a hang is so much stiller than a slow scene
STRAY_LIMIT = 40  # levels of a root: a new colour on 2.5% of the picture

# Shares of a region with new pure colours, which scenery seldom brings. A finding with the larger
# joins no other whose colours differ.
VIVID, PLAINLY_VIVID = 0.04, 0.15
OWN_COLOUR = 0.05  # share of a stain
SAME_CAMERA = 0.1  # the median difference of two views, in shares of their contrast
LONGER, SLACK = 2.0, 1.0  # times and seconds by which a known fault may outlast its sightings
LONGEST = 32.0  # seconds; the look of a longer finding may miss a second fault, unless it is a hang
LARGER = 4.0  # times the area: as from half the distance
LEAST_CONTRAST, LEAST_DETAIL, LEAST_CHANGE = 8, 4, 20  # levels; less is a codec's noise

SHORTLIST = 16  # of the nearest, in each respect
_BYTES = ("view", "patch", "place", "stain", "strays", "change")
_NUMBERS = ("vivid", "pattern", "still", "passes")


class Likenesses:
    """Sightings' looks, of which only the few nearest are compared with another in full."""

    def __init__(self, sightings: Sequence[Sighting]) -> None:
        self.table = table_of([own for own in sightings if own.look])
        self._trees = [KDTree(own) for own in _keys(self.table)] if len(self.table) else []

    def shortlist(self, sighting: Sighting) -> list[int]:
        """The rows that are nearest in view, in stain, or in what changed."""
        count = min(SHORTLIST, len(self.table))
        keys = _keys(table_of([sighting])) if sighting.look and count else []
        found = (
            tree.query(own, [*range(1, count + 1)])[1]
            for tree, own in zip(self._trees, keys, strict=False)
        )
        return sorted(
            {int(row) for rows in found for row in rows[0]} | {*range(count * bool(keys))}
        )

    def nearest(
        self, sighting: Sighting, measure: Callable[[Array, Array], Array]
    ) -> tuple[list[int], Array]:
        if not (rows := self.shortlist(sighting)):
            return [], np.zeros(0)
        return rows, measure(table_of([sighting])[0], self.table[rows])


def _keys(table: Array) -> list[Array]:
    view = (
        table["view"]
        .reshape(len(table), 5, 4, 2, 4)[..., :3]
        .mean(axis=(3, 4))
        .reshape(len(table), -1)
    )
    pattern, still = 255 * table["pattern"], 255 * table["still"]
    return [
        np.column_stack([view, 255 * table["region"]]),
        np.column_stack([table["stain"], pattern, table["place"] / 2]),
        np.column_stack([table["change"], still, table["stain"] * table["vivid"][:, None]]),
    ]


def table_of(sightings: Sequence[Sighting]) -> Array:
    """A record for each. They must have looks."""
    rows = [_row(sighting, sighting.look) for sighting in sightings if sighting.look]
    if not rows:
        return np.zeros(0)
    columns = [(name, np.float32, np.shape(value)) for name, value in rows[0].items()]
    records = [(s.kind, *row.values()) for s, row in zip(sightings, rows, strict=True)]
    return np.array(records, [("kind", object), *columns])


def _row(sighting: Sighting, look: Look) -> dict[str, Array]:
    row = {name: np.frombuffer(bytes.fromhex(getattr(look, name)), np.uint8) for name in _BYTES}
    row |= {name: np.array(getattr(look, name)) for name in _NUMBERS}
    return row | {
        "seconds": np.array(sighting.end - sighting.start),
        "region": np.array(sighting.region or WHOLE_FRAME),
    }


def as_a_group(one: Array, others: Array) -> Array:
    """For showing together: one symptom, wherever it was seen."""
    stain, vivid = _stain(one, others), np.minimum(one["vivid"], others["vivid"])
    placeholder = (vivid >= VIVID) | (np.maximum(one["vivid"], others["vivid"]) >= PLAINLY_VIVID)
    limit = CATCH_ALL_LIMIT if one["kind"] in CATCH_ALL_KINDS else SYMPTOM_LIMIT
    symptom = np.where(placeholder, stain, _change(one, others) / limit)
    # The word for a fault can vary between its sightings; it then takes a closer look to join them.
    any_kind = np.minimum(_replayed(one, others), np.where(vivid >= VIVID, 2 * stain, np.inf))
    look = np.where(one["kind"] == others["kind"], np.minimum(symptom, any_kind), any_kind)
    return np.maximum(look, np.abs(one["still"] - others["still"]) / HANG_LIMIT)


def as_known(one: Array, known: Array) -> Array:
    """For passing the gate: the same thing, in the same place, and nothing more with it."""
    same_kind = (one["kind"] == known["kind"]) | (known["kind"] == "")
    replayed = _replayed(one, known)
    # What has no region, such as a leap or a hang, is nothing but its kind.
    other_kind = 2 * replayed if _area(one["region"]) < 1 else np.inf
    look = np.where(same_kind, np.minimum(replayed, _placeholder(one, known)), other_kind)
    # More of its own colours is the same fault from nearer.
    own_colours = (known["stain"] > 255 * OWN_COLOUR) & (known["vivid"] >= VIVID)[:, None]
    guards = (
        np.linalg.norm(one["place"] - known["place"], axis=-1) / (255 * 2**0.5) / PLACE_LIMIT,
        np.where(own_colours, 0, one["strays"] - known["strays"]).max(axis=-1) / STRAY_LIMIT,
        np.abs(one["still"] - known["still"]) / STILL_LIMIT,
        2 * one["still"] * (known["passes"] > one["passes"]),  # a hitch excuses no hang for good
        one["seconds"] / (LONGER * known["seconds"] + SLACK),
        np.full(len(known), 0 if one["still"] == 1 else one["seconds"] / LONGEST),
    )
    return np.max([look, *guards], axis=0)


def _replayed(one: Array, others: Array) -> Array:
    """The same view, with the same thing wrong in the same part of it."""
    view, patch = (
        np.sqrt(np.mean(_cells(one, others, p) ** 2, axis=-1)) for p in ("view", "patch")
    )
    detail = (one["view"][3::4] + LEAST_DETAIL) / (others["view"][:, 3::4] + LEAST_DETAIL)
    parts = (
        view / VIEW_LIMIT,
        patch / PATCH_LIMIT,
        np.abs(np.log(detail)).mean(axis=-1) / DETAIL_LIMIT,
        _change(one, others) / CHANGE_LIMIT,
        (1 - overlap(one["region"], others["region"])) / REGION_LIMIT,
    )
    return np.max(parts, axis=0)


def _placeholder(one: Array, known: Array) -> Array:
    """The same pure colour and pattern, from any side. Other faults are too alike for this."""
    own, theirs = (_area(side["region"]) * side["vivid"] for side in (one, known))
    apart = np.maximum(_stain(one, known), own / LARGER / np.maximum(theirs, 1e-9))
    # From where the camera stood before, a stain elsewhere in the picture is on another surface.
    same_camera = np.median(np.abs(_cells(one, known, "view")), axis=-1) < SAME_CAMERA
    elsewhere = 1 - overlap(one["region"], known["region"]) >= REGION_LIMIT
    located = known["kind"] != ""  # release 0.1's reviews have neither kinds nor regions
    vivid = np.minimum(one["vivid"], known["vivid"]) >= VIVID
    return np.where(vivid & ~(same_camera & elsewhere & located), apart, np.inf)


def _cells(one: Array, others: Array, part: str) -> Array:
    """The differences, in shares of the contrast."""
    pictures = one[part].reshape(1, -1, 4), others[part].reshape(len(others), -1, 4)
    own, theirs = (np.abs(p - p.mean(axis=1, keepdims=True)).mean(axis=(1, 2)) for p in pictures)
    return (one[part] - others[part]) / ((own + theirs) / 2 + LEAST_CONTRAST)[:, None]


def _change(one: Array, others: Array) -> Array:
    own, theirs = (np.linalg.norm(side["change"] - NO_CHANGE, axis=-1) for side in (one, others))
    apart = np.linalg.norm(one["change"] - others["change"], axis=-1)
    return apart / (LEAST_CHANGE + (own + theirs) / 2)


def _stain(one: Array, others: Array) -> Array:
    colour = np.abs(one["stain"] - others["stain"]).sum(axis=-1) / (2 * 255)
    pattern = np.abs(one["pattern"] - others["pattern"])
    return np.maximum(colour / STAIN_LIMIT, pattern / PATTERN_LIMIT)


def _area(regions: Array) -> Array:
    return np.maximum(regions[..., 2:] - regions[..., :2], 0).prod(axis=-1)


def overlap(one: Array, others: Array) -> Array:
    """Of regions: intersection over union."""
    corners = np.maximum(one[:2], others[..., :2]), np.minimum(one[2:], others[..., 2:])
    shared = _area(np.concatenate(corners, axis=-1))
    return shared / np.maximum(_area(one) + _area(others) - shared, 1e-9)
