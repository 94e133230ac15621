"""Which clips the benchmark has, and where they lie in its working folder."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).with_name("godot")
SCENES = ("depot", "village")
WIDTH, HEIGHT, FPS = 640, 360, 30
# The first build number of each route. Later numbers change digits that the baselines share,
# and on one route they grow by a digit.
FIRST_NUMBERS = (100, 208, 347, 996, 1480)
# With these, each scene has 15 minutes of unchanged replays.
MAIN_SECONDS, MAIN_REPLAYS = 12, 5
OTHER_SECONDS, OTHER_REPLAYS = 30, 7


@dataclass(frozen=True)
class Clip:
    scene: str
    folder: str
    name: str
    number: int
    changes: tuple[str, ...] = ()
    route: int = 0

    @property
    def seconds(self) -> int:
        return OTHER_SECONDS if self.route else MAIN_SECONDS

    def video(self, work: Path) -> Path:
        return work / self.scene / self.folder / f"{self.name}.mp4"


@dataclass(frozen=True)
class Scene:
    """A `whole_picture` change is one of all the light; a `scattered` one, of many places."""

    name: str
    changes: list[str]
    whole_picture: list[str]
    scattered: list[str]
    combinations: list[list[str]]

    @staticmethod
    def named(name: str) -> "Scene":
        return Scene(name, **tomllib.loads((PROJECT / f"{name}.toml").read_text("utf-8")))

    def baselines(self, route: int = 0) -> list[Clip]:
        return [
            Clip(self.name, f"route_{route}", f"good_{n + 1}", FIRST_NUMBERS[route] + n, (), route)
            for n in range(2)
        ]

    def builds(self) -> list[Clip]:
        sets = [*([change] for change in self.changes), *self.combinations]
        return [
            Clip(self.name, "builds", "+".join(changes), number, tuple(changes))
            for number, changes in enumerate(sets, FIRST_NUMBERS[0] + 2 + MAIN_REPLAYS)
        ]

    def unchanged(self) -> list[Clip]:
        """The routes take turns, so that the first few minutes are varied too."""
        return [
            Clip(self.name, f"route_{route}", f"same_{n + 1}", first + 2 + n, (), route)
            for n in range(OTHER_REPLAYS)
            for route, first in enumerate(FIRST_NUMBERS)
            if route or n < MAIN_REPLAYS
        ]

    def mask_file(self, work: Path, change: str) -> Path:
        return work / self.name / "masks" / f"{change}.npz"

    def is_recorded(self, work: Path) -> bool:
        """Apart from the unchanged replays."""
        videos = [clip.video(work) for clip in [*self.baselines(), *self.builds()]]
        masks = [self.mask_file(work, change) for change in self.changes]
        return all(path.exists() for path in [*videos, *masks])
