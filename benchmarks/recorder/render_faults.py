"""Rendering faults painted over the engine's frames.

Each takes the event so far and the current view, and edits `picture` in place.
"""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from benchmarks.recorder.doom import FLOOR, WALL, View

Picture = NDArray[np.uint8]


@dataclass
class Event:
    """What a fault may draw on besides the current view."""

    rng: np.random.Generator
    traits: NDArray[np.float64]  # uniform draws that stay fixed, so no two events look alike
    shown: Picture  # the previous frame as it was delivered
    earlier: Picture  # the true picture of three frames ago
    age: int = 0  # frames since the event began

    def colour(self, offset: int = 0) -> NDArray[np.uint8]:
        return (self.traits[offset : offset + 3] * 255).astype(np.uint8)


Fault = Callable[[Event, View, Picture], None]


def _wall_panel(event: Event, view: View) -> NDArray[np.bool_]:
    mask = view.surface(WALL)
    width = mask.shape[1]
    left = int(event.traits[5] * 0.55 * width)
    mask[:, :left] = mask[:, left + int((0.25 + 0.3 * event.traits[6]) * width) :] = False
    return mask


def _checker(view: View, size: float) -> NDArray[np.bool_]:
    """Squares that shrink with distance, as a texture on the walls would."""
    rows, columns = np.indices(view.depth.shape)
    scale = (cv2.blur(view.depth.astype(np.float32), (31, 1)) + 4) / (size * 24)
    along = np.cumsum(scale[view.view_height // 2])[columns]
    squares: NDArray[np.bool_] = (along // 1 + (rows - view.view_height / 2) * scale // 1) % 2 == 0
    return squares


def stretched_polygon(event: Event, view: View, picture: Picture) -> None:
    height, width = view.view_height, picture.shape[1]
    spikes = np.zeros(picture.shape[:2], np.uint8)
    root = (0.3 + 0.4 * event.traits[:2]) * (width, height)
    for angle in event.traits[2:7] * 2 * np.pi + event.rng.normal(0, 0.03, 5):
        along = np.array([np.cos(angle), np.sin(angle)])
        across = along[::-1] * (1, -1) * width * 0.045
        corners = np.array([root + across, root - across, root + along * width])
        cv2.fillPoly(spikes, [corners.astype(np.int32)], (1,))
    spikes[height:] = 0
    smeared = cv2.resize(picture[height // 3 : height // 2, ::64], picture.shape[1::-1])
    picture[spikes > 0] = cv2.convertScaleAbs(smeared, alpha=1.5, beta=15)[spikes > 0]


def hall_of_mirrors(event: Event, view: View, picture: Picture) -> None:
    mask = view.surface(FLOOR)
    picture[mask] = event.shown[mask]


def z_fighting(event: Event, view: View, picture: Picture) -> None:
    rows, columns = np.indices(view.depth.shape)
    slope, period = event.traits[0] - 0.5, 3 + 6 * event.traits[1]
    stripes = (rows + slope * columns + event.rng.uniform(0, 20)) // period % 2 == 0
    mask = _wall_panel(event, view) & stripes
    picture[mask] = picture[mask] // 3 + event.colour(2) // 3 + 30


def hole_in_world(event: Event, view: View, picture: Picture) -> None:
    void = [(0, 0, 0), (135, 180, 235), (128, 128, 128)][int(event.traits[0] * 3)]
    picture[view.surface(FLOOR)] = void


def camera_shake(event: Event, view: View, picture: Picture) -> None:
    shift = event.rng.normal(0, (0.008 + 0.015 * event.traits[0]) * picture.shape[1], 2)
    world = picture[: view.view_height]
    world[:] = np.roll(world, shift.astype(int).tolist(), axis=(0, 1))


def missing_texture(event: Event, view: View, picture: Picture) -> None:
    mask = _wall_panel(event, view)
    picture[mask] = _checker(view, 14 + 20 * event.traits[0])[mask, None] * np.uint8([230, 0, 230])


def placeholder_texture(event: Event, view: View, picture: Picture) -> None:
    mask = _wall_panel(event, view)
    squares = _checker(view, 14 + 20 * event.traits[0])[mask, None]
    picture[mask] = 70 + 60 * event.traits[1] + squares * (60 + 60 * event.traits[2])


def low_detail_texture(event: Event, view: View, picture: Picture) -> None:
    mask = view.surface(WALL, FLOOR)
    picture[mask] = cv2.GaussianBlur(picture, (0, 0), 3 + 4 * event.traits[0])[mask]


def corrupt_texture(event: Event, view: View, picture: Picture) -> None:
    side = int(40 + 120 * event.traits[0])
    garbage = np.random.default_rng(side).integers(0, 200, (side, side, 3), np.uint8)
    mask = _wall_panel(event, view)
    picture[mask] = cv2.resize(garbage, picture.shape[1::-1], interpolation=cv2.INTER_NEAREST)[mask]


def blown_out_light(event: Event, view: View, picture: Picture) -> None:
    world = picture[: view.view_height]
    world[:] = cv2.convertScaleAbs(world, alpha=2.5 + 2 * event.traits[0])


def swapped_channels(event: Event, view: View, picture: Picture) -> None:
    order = [[2, 1, 0], [1, 0, 2], [1, 2, 0]][int(event.traits[0] * 3)]
    picture[: view.view_height] = picture[: view.view_height, :, order]


def untextured_sprite(event: Event, view: View, picture: Picture) -> None:
    picture[view.surface(*view.sprites)] = event.colour()


def sprite_without_alpha(event: Event, view: View, picture: Picture) -> None:
    backing = [(0, 255, 255), (255, 255, 255), (0, 0, 0)][int(event.traits[0] * 3)]
    for sprite in view.sprites:
        mask = view.surface(sprite)
        left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
        box = np.s_[top : top + height, left : left + width]
        picture[box][~mask[box]] = backing


def flickering_sprite(event: Event, view: View, picture: Picture) -> None:
    if event.age // (1 + int(2 * event.traits[0])) % 2 == 0:
        mask = view.surface(*view.sprites)
        picture[mask] = np.roll(picture, picture.shape[1] // 6, axis=1)[mask]


def frozen(event: Event, view: View, picture: Picture) -> None:
    picture[:] = event.shown


def black_screen(event: Event, view: View, picture: Picture) -> None:
    picture[: view.view_height if event.traits[0] < 0.5 else None] = 0


def stutter(event: Event, view: View, picture: Picture) -> None:
    if (event.age + 1) % (3 + int(5 * event.traits[0])):
        picture[:] = event.shown


def tearing(event: Event, view: View, picture: Picture) -> None:
    row = int(view.view_height * (0.2 + 0.6 * ((event.traits[0] + event.age / 50) % 1)))
    picture[row:] = event.earlier[row:]


def light_flicker(event: Event, view: View, picture: Picture) -> None:
    if event.age == 0 or event.rng.random() < 0.5:
        world = picture[: view.view_height]
        world[:] = cv2.convertScaleAbs(world, alpha=0.2 + 0.4 * event.traits[0])


def corrupt_blocks(event: Event, view: View, picture: Picture) -> None:
    side = int(12 + 20 * event.traits[0])
    limits = np.array(picture.shape[:2] * 2) - side
    for top, left, from_top, from_left in event.rng.integers(0, limits, (25, 4)):
        block = view.picture[from_top : from_top + side, from_left : from_left + side]
        picture[top : top + side, left : left + side] = block


def hud_missing(event: Event, view: View, picture: Picture) -> None:
    world = view.picture[: view.view_height]
    picture[:] = cv2.resize(world, picture.shape[1::-1])


def hud_misplaced(event: Event, view: View, picture: Picture) -> None:
    shift = int(picture.shape[1] * (0.04 + 0.2 * event.traits[0]))
    picture[view.view_height :] = np.roll(view.picture[view.view_height :], shift, axis=1)


def debug_text(event: Event, view: View, picture: Picture) -> None:
    left, top = (event.traits[:2] * (0.4, 0.5) * picture.shape[1::-1]).astype(int)
    for line in range(2 + int(4 * event.traits[2])):
        text = f"ERR actor[{line * 37}] ref=0x{int(event.traits[line] * 2**24):06x}"
        origin = (int(left), int(top) + 16 * (line + 1))
        cv2.putText(picture, text, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.45, (235, 235, 235))


def stuck_dialog(event: Event, view: View, picture: Picture) -> None:
    left, top = (int(value) for value in event.traits[:2] * 0.5 * picture.shape[1::-1])
    panel = picture[top : top + picture.shape[0] // 4, left : left + picture.shape[1] // 3]
    panel[:] = 40 + 180 * event.traits[2]
    cv2.putText(panel, "%ITEM_NAME%", (10, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0))


GROUPS: dict[str, list[Fault]] = {
    "geometry": [stretched_polygon, hall_of_mirrors, z_fighting, hole_in_world, camera_shake],
    "textures": [
        missing_texture,
        placeholder_texture,
        low_detail_texture,
        corrupt_texture,
        blown_out_light,
        swapped_channels,
    ],
    "sprites": [untextured_sprite, sprite_without_alpha, flickering_sprite],
    "frame delivery": [frozen, black_screen, stutter, tearing, light_flicker, corrupt_blocks],
    "interface": [hud_missing, hud_misplaced, debug_text, stuck_dialog],
}
FAULTS = {fault.__name__: fault for group in GROUPS.values() for fault in group}
