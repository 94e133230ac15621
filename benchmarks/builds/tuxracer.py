"""Builds of a real game: Extreme Tux Racer, with renderer faults in every frame."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.builds.masks import MASK_RATE, differences, save_mask
from benchmarks.builds.plan import MAIN_SECONDS, Clip, Scene
from benchmarks.engines import plan
from benchmarks.engines.faults import Fault
from benchmarks.engines.games.game import Play
from benchmarks.engines.games.tuxracer import GAME
from benchmarks.engines.rig import GameError, Rig, open_rig
from benchmarks.engines.video import video_writer

LEVEL, SEED = "keep_country_tidy/cloudy", 7
# OpenGL's names for the textures on that level, in version 0.8.2. `Run.survey` lists them.
FISH_ICON, JUMP_BAR, ROCK, FLAG, FIR, HERRING, SHRUB, BARE_TREE = (
    6,
    23,
    114,
    120,
    121,
    122,
    123,
    124,
)
FAULTS = {
    "norocktex": Fault("texture_missing", 0, (ROCK,)),
    "wrongshrubs": Fault("texture_wrong", FIR, (SHRUB,)),
    "blurredtrees": Fault("texture_low_mip", 16, (BARE_TREE,)),
    "noflags": Fault("geometry_missing", 0, (FLAG,)),
    "blackherring": Fault("texture_black", 0, (HERRING,)),
    "nobar": Fault("hud_missing", 0, (JUMP_BAR,)),
    "noicon": Fault("hud_missing", 0, (FISH_ICON,)),
}
SCENE = Scene(
    GAME.name,
    list(FAULTS),
    whole_picture=[],
    scattered=[],
    combinations=[
        ["noflags", "nobar"],
        ["norocktex", "blurredtrees", "noicon"],
        ["noflags", "nobar", "wrongshrubs", "blackherring"],
    ],
)
# Seconds of play before a clip. Builds share theirs with the masks, and baselines begin earlier.
START, BASELINE_STARTS, BASELINE_SECONDS = 2, (1.4, 1.75), MAIN_SECONDS + 1
REPLAYS = 2


def record(work: Path) -> None:
    """Whatever is already in the folder is skipped."""
    replays = [clip for clip in SCENE.unchanged() if clip.route == 0][:REPLAYS]
    with open_rig() as rig:
        for clip, start in zip(SCENE.baselines(), BASELINE_STARTS, strict=True):
            record_clip(rig, clip, work, start, BASELINE_SECONDS)
        for clip in [*SCENE.builds(), *replays]:
            record_clip(rig, clip, work, START, clip.seconds)
        record_masks(rig, work)


def record_clip(rig: Rig, clip: Clip, work: Path, start: float, seconds: float) -> None:
    if (video := clip.video(work)).exists():
        return
    video.parent.mkdir(parents=True, exist_ok=True)
    unfinished = video.with_suffix(".part.mp4")
    # The build's number seeds its frame times, so no two clips show quite the same moments.
    played = replay(clip.number, start, seconds)
    with rig.run(GAME, played) as run, video_writer(unfinished) as write:
        for frame in range(played.frames):
            write(run.draw(frame, *(FAULTS[change] for change in clip.changes)))
    unfinished.replace(video)
    print(video, flush=True)


def record_masks(rig: Rig, work: Path) -> None:
    """From plays with the same frame times and no compression: only the change differs."""
    missing = [change for change in SCENE.changes if not SCENE.mask_file(work, change).exists()]
    if not missing:
        return
    good = mask_frames(rig, [])
    if differences(good, mask_frames(rig, [])).any():
        raise GameError("two plays with no change differ")
    for change in missing:
        mask = differences(good, mask_frames(rig, [FAULTS[change]]))
        if not mask.any():
            raise GameError(f"'{change}' changes nothing in view")
        path = SCENE.mask_file(work, change)
        path.parent.mkdir(parents=True, exist_ok=True)
        save_mask(path, mask)
        print(path, flush=True)


def mask_frames(rig: Rig, faults: Sequence[Fault]) -> np.ndarray:
    played = replay(SEED, START, MAIN_SECONDS)
    frames = range(0, played.frames, round(plan.FPS / MASK_RATE))
    with rig.run(GAME, played) as run:
        return np.stack([run.draw(frame, *faults) for frame in frames])


def replay(timing_seed: int, start: float, seconds: float) -> plan.Clip:
    play = Play(LEVEL, SEED, timing_seed)
    return plan.Clip("replay", play, start, seconds, tick_rate=plan.REPLAY_TICK_RATE)
