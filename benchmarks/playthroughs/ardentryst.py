"""A bot for Debian's Ardentryst: `/usr/bin/python3 ardentryst.py teach|test OUT.mp4`.

It runs inside the game, on a clock of its own, and takes the labels from the game's state.
"""

import collections
import itertools
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

GAME = "/usr/share/games/ardentryst"
RATE, SWORD = 12, "Bronze gladius"
FIGHTING, IN_SIGHT = 160, 60  # pixels from the player, and beyond the screen's edge
# Worlds and places on their maps. The two routes share no level and no shop.
ROUTES = {
    "teach": [(1, 3), (1, 8), (1, 5), (2, 2), (2, 5), (1, 6)],
    "test": [(3, 1), (3, 2), (2, 6), (3, 4), (3, 6), (2, 4)],
}


class LeaveError(Exception):
    """Takes the player back to the world's map."""


class Player:
    """Stands between the game and its screen, clock and keys."""

    def __init__(self, route: str, video: Path, pygame: Any, game: Any, level: Any) -> None:
        self.pygame, self.game, self.level, self.video = pygame, game, level, video
        self.now = self.due = 0.0
        self.label: str | None = None
        self.labels: list[str | None] = []
        self.filming = False
        self.held = collections.defaultdict[int, bool](bool)
        self.script = self.play(ROUTES[route])
        command = f"ffmpeg -v error -y -f rawvideo -pix_fmt rgb24 -s 640x480 -r {RATE} -i -"
        encoding = "-threads 1 -preset veryfast -crf 28 -pix_fmt yuv420p"
        self.encoder = subprocess.Popen(
            [*command.split(), *encoding.split(), video], stdin=subprocess.PIPE
        )

    def flip(self, *_: object) -> None:
        self.now += 1 / 40
        if self.now >= self.due:
            self.due = max(self.due + 1 / RATE, self.now)
            if self.filming and self.encoder.stdin:
                screen = self.pygame.display.get_surface()
                self.encoder.stdin.write(self.pygame.image.tostring(screen, "RGB"))
                self.labels.append(self.label)
        next(self.script)

    def press(self, control: str) -> None:
        key = self.game.p1c[control][0]
        event = self.pygame.event.Event(self.pygame.KEYDOWN, key=key, unicode="", mod=0)
        self.pygame.event.post(event)

    def wait(self, seconds: float, label: str | None = None, keys: str = "") -> Iterator[None]:
        """Films if there is a label, and presses the keys at even steps."""
        self.label, self.filming = label, label is not None
        for key in keys.split() or [""]:
            if key:
                self.press(key)
            yield from range(round(40 * seconds / (len(keys.split()) or 1)))  # type: ignore[misc]

    def inside(self, function: str) -> Any:
        frame: Any = sys._getframe()
        while frame and frame.f_code.co_name != function:
            frame = frame.f_back
        return frame

    def play(self, route: list[tuple[int, int]]) -> Iterator[None]:
        self.done = 0
        yield from self.wait(4, "", "Down Down Up Up")
        for number, (world, place) in enumerate(route):
            yield from self.wait(3)
            yield from self.wait(2, "")
            yield from self.wait(3, None, "B-1")
            if self.game.mapdata[world][place]["type"] == "SHOP":
                yield from self.wait(12, "barter", "B-1 Right Right B-1 Up B-2 Right Left B-2")
            else:
                yield from self.run_level(26)
                self.held.clear()
                yield from self.wait(0.5, None, "B-9")
                yield from self.wait(3, "", "Down " * (number + 1) + "B-1")
            self.filming, self.done = False, number + 1
            yield
        self.finish()

    def run_level(self, seconds: float) -> Iterator[None]:
        level, fought = self.level, -10.0
        for tick in range(round(40 * seconds)):
            while any(map(self.inside, ("level_intro", "message_box", "Level_Up_Screen"))):
                yield from self.wait(0.3, None, "B-1")
            player = level.PLAYER
            player.hp[0] = max(player.hp[0], player.hp[1] // 2)
            if tick == 0:  # a quiet stretch first, in the same scenery
                monsters, level.Monsters[:] = level.Monsters[:], []
            elif tick == 16 * seconds:
                level.Monsters[:] = [own for own in monsters if own.x > player.x - 200]
            alive = [own for own in level.Monsters if not own.isdead and not own.ghost]
            seen = [own for own in alive if -IN_SIGHT < own.x - level.CAMERA_X < 640 + IN_SIGHT]
            near = [own for own in seen if abs(own.x - player.x) < FIGHTING]
            fought = self.now if any(abs(own.x - player.x) < 70 for own in near) else fought
            calm = not seen and self.now > fought + 3
            self.label = "threat" if self.now < fought + 1.2 else "explore" if calm else None
            if self.inside("Level_Score") or not self.inside("playlevel"):  # it is won, or lost
                self.label = ""
            self.filming = True
            foe = min(near, key=lambda own: abs(own.x - player.x), default=None)
            ahead = foe.x - player.x if foe else FIGHTING
            self.held[self.game.p1c["Right"][0]] = ahead > 45
            self.held[self.game.p1c["Left"][0]] = ahead < -45
            if abs(ahead) < 70 and tick % 12 == 0:
                self.press("B-1")
                foe.hp -= foe.maxhp / 8  # a new hero would take minutes
            elif tick % 35 == 0:
                self.press("Up")
            if player.y > 470:  # out of a pit
                player.x, player.y = player.x + 80, 100
            yield

    def finish(self) -> None:
        rows, start = ["start,end,mode"], 0.0
        for label, frames in itertools.groupby(self.labels):
            end = start + len(list(frames)) / RATE
            if label is not None and end - start >= 1.5:
                rows.append(f"{start + 0.25:.2f},{end - 0.25:.2f},{label}")
            start = end
        self.video.with_suffix(".csv").write_text("\n".join(rows) + "\n")
        self.encoder.communicate()
        os._exit(0)


def main(route: str, video: Path) -> None:
    video.parent.mkdir(parents=True, exist_ok=True)
    os.environ.update(HOME=tempfile.mkdtemp(), SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")
    os.chdir(GAME)
    sys.path[0], sys.argv[1:] = GAME, []
    random.seed(0)
    pygame, game, level = map(__import__, ("pygame", "ardentryst", "play_level"))
    player = Player(route, video, pygame, game, level)
    level.uploadscore = level.csleep = game.csleep = time.sleep = pygame.time.wait = lambda *_: None
    pygame.time.get_ticks = lambda: int(1000 * player.now)
    pygame.key.get_pressed = lambda: player.held
    shown = 0

    def flip(*_: object) -> None:
        nonlocal shown
        if "menu_select" not in player.inside("main").f_locals:  # still loading
            player.now += 1 / 40
            return
        player.flip()
        if player.done > shown or (len(player.labels) >= 4 * RATE and not player.inside("tour")):
            shown = player.done
            raise LeaveError if player.inside("tour") else tour()

    def tour() -> Exception:
        quest, loaded = game.Game_Object(), False
        quest.savefilename, quest.ACC, quest.hc = "bot", False, False
        game.choose_character, game.design_character = lambda _: "Pyralis", lambda *_: SWORD
        for place in ROUTES[route] * 2:
            quest.location = list(place)
            quest.Accessible = [[1, 2, 3], *[list(range(1, 13))] * 3]
            try:
                game.handle_game(quest, loaded)
            except LeaveError:
                loaded = True
        return RuntimeError("the route did not end")

    pygame.display.flip = pygame.display.update = flip
    game.main()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).resolve())
