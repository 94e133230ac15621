"""Which recordings make up each engine's good footage and nights."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.recorder.flock import FAULTS, SET_ASIDE

GODOT, FLOCK = "godot", "flock"
HELD_OUT = "lugaru"
ENGINES = ("tuxracer", "openarena", "supertux", "triggerrally", GODOT, FLOCK, HELD_OUT)
LEVELS, PLAYS = 2, 3
TRUTH_RATE = 2  # frames a second that are drawn again without the fault

# The last four are for the held-out engine alone.
KINDS = (
    "geometry_missing", "texture_wrong", "texture_missing", "hud_missing",
    "texture_low_mip", "geometry_missing", "lighting_lost", "texture_black",
    "geometry_displaced", "colour_wrong", "texture_stretched", "texture_corrupt",
)  # fmt: skip
GODOT_CHANGES = ("notex", "wrongtex", "walltex", "art", "nopillar", "nocrate", "nobar", "dimsun")


@dataclass(frozen=True)
class Night:
    """Plays of one level in one build. `kind` is that of its fault, if it has one."""

    engine: str
    number: int
    kind: str | None = None

    @property
    def name(self) -> str:
        return f"broken_{self.number:02}" if self.kind else f"clean_{self.number:02}"

    def videos(self, work: Path) -> list[Path]:
        return [work / self.engine / self.name / f"{n}.mp4" for n in range(PLAYS)]


def good_videos(work: Path, engine: str) -> list[Path]:
    """Of 30 s each, or 20 s for the flock. The levels take turns."""
    count = {HELD_OUT: 20, GODOT: 6, FLOCK: 8}.get(engine, 12)
    return [work / engine / "normal" / f"{n:02}.mp4" for n in range(count)]


def clean_nights(engine: str) -> list[Night]:
    return [Night(engine, n) for n in range(20 if engine == HELD_OUT else 4)]


def broken_nights(engine: str) -> list[Night]:
    kinds = {GODOT: GODOT_CHANGES, FLOCK: FAULTS + SET_ASIDE, HELD_OUT: KINDS}.get(
        engine, KINDS[:8]
    )
    return [Night(engine, n, kind) for n, kind in enumerate(kinds)]


def switching_videos(work: Path, engine: str) -> list[Path]:
    """With up to three faults each, which come and go in view."""
    count = {HELD_OUT: 6, GODOT: 0, FLOCK: 0}.get(engine, 2)
    return [work / engine / "test" / f"faults_{n:02}.mp4" for n in range(count)]
