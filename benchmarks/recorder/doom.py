"""A bot that plays Freedoom in ViZDoom and yields what the engine drew."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import vizdoom
from numpy.typing import NDArray

FPS = 35
WALL, FLOOR = 0, 1  # values in the engine's label buffer
NOT_SPRITES = {"DoomPlayer", "BulletPuff", "Blood"}  # the last two are gone in a few frames
VIEW_SHARE = 0.84  # the status bar takes the rest of the height


@dataclass(frozen=True)
class View:
    """One frame, with the engine's knowledge of each pixel."""

    picture: NDArray[np.uint8]
    depth: NDArray[np.uint8]
    labels: NDArray[np.uint8]
    monsters: list[int]  # label values of the live monsters
    sprites: list[int]  # label values of monsters, items and scenery
    position: tuple[float, float] = (0, 0)

    @property
    def view_height(self) -> int:
        return round(len(self.picture) * VIEW_SHARE)

    def surface(self, *values: int) -> NDArray[np.bool_]:
        wanted = np.zeros(256, bool)
        wanted[list(values)] = True
        mask = wanted[self.labels]
        mask[self.view_height :] = False
        return mask


class Bot:
    """Shoots at the monsters that it sees, and otherwise walks towards open space."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.turn = 0.0
        self.escape_tics = 0
        self.escape_turn = 0.0
        self.trail: list[NDArray[np.float64]] = []

    def act(self, view: View, position: NDArray[np.float64]) -> list[float]:
        width = view.labels.shape[1]
        monster_columns = view.surface(*view.monsters).sum(axis=0)
        horizon = view.depth[view.view_height // 2 - 4 : view.view_height // 2 + 12].min(axis=0)
        room = np.minimum(horizon[: width // 8 * 8].reshape(8, -1).mean(axis=1), 60)
        self.trail = [*self.trail[-20:], position]
        stuck = len(self.trail) > 20 and np.linalg.norm(position - self.trail[0]) < 20
        forward, attack = True, False
        if monster_columns.sum() > view.labels.size / 400:
            offset = monster_columns.argmax() / width - 0.5
            wish, attack = 9 * offset, abs(offset) < 0.08
            forward = monster_columns.sum() < view.labels.size / 60
            self.trail.clear()
        elif self.escape_tics:
            self.escape_tics -= 1
            wish = self.escape_turn
            self.trail.clear()
        elif stuck or room[3:5].mean() < 5:
            self.escape_tics = int(self.rng.integers(12, 36))
            wish = self.escape_turn = float(self.rng.choice([-4.5, 4.5]))
        else:
            wish = 0.7 * float(room**2 @ np.arange(-3.5, 4) / (room**2).sum())
            wish += self.rng.normal(0, 1.5)
        self.turn += 0.3 * (wish - self.turn)
        return [float(forward), self.turn, float(attack), float(self.rng.random() < 0.1)]


def play(
    levels: Sequence[str],
    seconds_each: float,
    seed: int,
    width: int,
    patch: Path | None = None,
    player: type[Bot] = Bot,
) -> Iterator[View]:
    """Play each level ("map01" of Freedoom 2, "e1m1" of Freedoom 1) from its start.

    `patch` is a WAD that changes the game.
    """
    rng = np.random.default_rng(seed)
    for level in levels:
        with tempfile.TemporaryDirectory() as scratch:
            game = _start(level, int(rng.integers(2**31)), width, Path(scratch), patch)
            try:
                bot = player(rng)
                for tic in range(round(seconds_each * FPS)):
                    if game.is_episode_finished():
                        game.new_episode()
                        game.send_game_command("god")
                    if tic % (10 * FPS) == 0:
                        game.send_game_command("give clip 20")
                    state = game.get_state()
                    view = _view(state)
                    yield view
                    game.make_action(bot.act(view, state.game_variables))
            finally:
                game.close()


def _start(level: str, seed: int, width: int, scratch: Path, patch: Path | None) -> Any:
    game = vizdoom.DoomGame()
    wad = "freedoom2.wad" if level.startswith("map") else "freedoom1.wad"
    game.set_doom_game_path(str(Path(vizdoom.__file__).parent / wad))
    game.set_doom_config_path(str(scratch / "vizdoom.ini"))
    if patch:
        game.set_doom_scenario_path(str(patch))
    game.set_doom_map(level)
    game.set_seed(seed)
    game.set_window_visible(False)
    game.set_screen_resolution(getattr(vizdoom.ScreenResolution, f"RES_{width}X{width * 9 // 16}"))
    game.set_screen_format(vizdoom.ScreenFormat.RGB24)
    game.set_depth_buffer_enabled(True)
    game.set_labels_buffer_enabled(True)
    game.set_render_hud(True)
    game.set_episode_start_time(15)  # the weapon is still rising before that
    buttons = ("MOVE_FORWARD", "TURN_LEFT_RIGHT_DELTA", "ATTACK", "USE")
    game.set_available_buttons([getattr(vizdoom.Button, name) for name in buttons])
    game.set_available_game_variables(
        [vizdoom.GameVariable.POSITION_X, vizdoom.GameVariable.POSITION_Y]
    )
    game.init()
    game.send_game_command("god")
    return game


def _view(state: Any) -> View:
    sprites = [label for label in state.labels if label.object_name not in NOT_SPRITES]
    return View(
        state.screen_buffer,
        state.depth_buffer,
        state.labels_buffer,
        monsters=[label.value for label in sprites if label.object_category == "Monster"],
        position=tuple(state.game_variables),
        sprites=[label.value for label in sprites],
    )
