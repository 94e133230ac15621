"""For `teach`: the words that mark a mode's screens, and a page that shows where modes are read."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from playlens.base import progress
from playlens.base.files import head
from playlens.base.types import Region
from playlens.modes.pictures import LAYOUT_SIZE, SAME_GAME, distance_to
from playlens.modes.signs import FEWEST_WORDS, telling_words, words_in
from playlens.modes.teaching import PictureExample
from playlens.perception.protocols import Describer
from playlens.reporting.rendering import data_url, render

STILL_LEVELS, STILL_SHARE = 6, 0.75  # on a still screen, this share of a layout moves by less
SCREENS = 4  # that are read of a mode, and of those like it; each takes a second


def words_by_mode(examples: Sequence[PictureExample], reader: Describer) -> dict[str, list[str]]:
    """For each mode that is a still screen in two stretches or more, as a shop is."""

    def read(example: PictureExample) -> str:
        jpeg = np.frombuffer(example.jpeg, np.uint8)
        return reader.describe(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB)))

    found, general = {}, [own for own in examples if not own.radius]
    stretches: dict[object, list[PictureExample]] = {}
    for example in general:
        stretches.setdefault(example.stretch, []).append(example)
    middles = [
        (shown[len(shown) // 2], _is_still(own))
        for own in stretches.values()
        if (shown := [example for example in own if example.jpeg])
    ]
    for mode in progress.track(sorted({name for own in general for name in own.modes}), "Reading"):
        own = [example for example, still in middles if mode in example.modes and still]
        menus = [example for example, _ in middles if not example.modes]
        if len(own) < max(2, sum(mode in example.modes for example, _ in middles)) or not menus:
            continue
        distances = distance_to(*(np.array([e.vector for e in side], "f") for side in (own, menus)))
        if distances.min() < 2 * SAME_GAME and len(words_in(read(own[0]))) >= FEWEST_WORDS:
            screens = [read(example) for example in own[:: -(-len(own) // SCREENS)]]
            alike = [read(menus[row]) for row in np.argsort(distances)[:SCREENS]]
            found[mode] = telling_words(screens, alike)
    return {mode: words for mode, words in found.items() if words}


def _is_still(stretch: Sequence[PictureExample]) -> bool:
    steps = np.diff([own.layout[:LAYOUT_SIZE].astype(int) for own in stretch], axis=0)
    return not len(steps) or np.median((abs(steps) < STILL_LEVELS).mean(axis=1)) > STILL_SHARE


def is_spots_page(path: Path) -> bool:
    return "<title>Where the modes are read · playlens".encode() in head(path)


def spots_page(
    examples: Sequence[PictureExample],
    spots: Mapping[str, Sequence[Region]],
    words: Mapping[str, Sequence[str]],
) -> str:
    modes = {}
    for mode in spots:
        own = [example for example in examples if mode in example.modes and example.jpeg]
        chosen = [own[len(own) * part // 6] for part in (1, 3, 5)] if own else []
        modes[mode] = {e.source: data_url("image/jpeg", e.jpeg) for e in chosen}
    return render("spots.html", modes=modes, spots=spots, words=words, data={})
