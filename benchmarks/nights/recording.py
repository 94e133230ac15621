"""Records good footage and nights. Whatever is already in the folder is skipped."""

import itertools
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np

from benchmarks.builds import plan as godot_plan
from benchmarks.builds.recording import played, raw_frames
from benchmarks.engines.faults import KINDS, Aim, Fault, Layer, Sighting, kinds_of
from benchmarks.engines.games import GAMES
from benchmarks.engines.games.game import HEIGHT, WIDTH, Game, Play
from benchmarks.engines.plan import CLIP_SECONDS, FAULT_CLIP_SECONDS, FPS, Clip, seed_of
from benchmarks.engines.recording import record as record_clip
from benchmarks.engines.rig import GameError, Rig, open_rig
from benchmarks.engines.truth import difference
from benchmarks.engines.video import video_writer
from benchmarks.nights import plan
from benchmarks.nights.plan import FLOCK, GODOT, LEVELS, PLAYS, TRUTH_RATE, Night
from benchmarks.recorder import flock
from playlens.base.files import write_file
from playlens.footage.encoding import VideoWriter

TARGET_SHARE, TARGET_SECONDS = 0.03, 2  # that a texture covers in each play, to be aimed at
LATEST_START = 4  # seconds
TRIES = 4
FLOCK_SECONDS = 20
GODOT_STRIDE = 2  # the scene is drawn at 15 frames a second

Survey = Sequence[Sequence[Sighting]]


def record(work: Path, engine: str) -> None:
    if engine in (GODOT, FLOCK):
        videos = [(video, None) for video in plan.good_videos(work, engine)]
        for night in [*plan.clean_nights(engine), *plan.broken_nights(engine)]:
            videos += [(video, night.kind) for video in night.videos(work)]
        for play, (video, kind) in enumerate(videos, 1):
            if not video.exists():
                (_record_godot if engine == GODOT else _record_flock)(video, play, kind)
                print(video, flush=True)
        return
    game = GAMES[engine]
    with open_rig() as rig:

        def single(video: Path, level: int, seconds: float, kinds: Sequence[str] = ()) -> None:
            if not video.exists():
                name = str(video.relative_to(work / engine).with_suffix(""))
                record_clip(rig, game, _clip(game, name, level, seconds, kinds), work)
                print(video, flush=True)

        for n, video in enumerate(plan.good_videos(work, engine)):
            single(video, n, CLIP_SECONDS)
        for broken, clean in itertools.zip_longest(
            plan.broken_nights(engine), plan.clean_nights(engine)
        ):
            if broken and not broken.videos(work)[-1].exists():
                _record_broken(rig, game, broken, work)
            for video in clean.videos(work) if clean else ():
                single(video, clean.number, CLIP_SECONDS)
        for n, video in enumerate(plan.switching_videos(work, engine)):
            single(video, n, FAULT_CLIP_SECONDS, kinds_of(game)[3 * n : 3 * n + 3])


def _clip(game: Game, name: str, level: int, seconds: float, kinds: Sequence[str] = ()) -> Clip:
    seed = seed_of("nights", game.name, name)
    play = Play(game.levels[level % LEVELS], seed, seed)
    return Clip(name, play, seed % LATEST_START, seconds, tuple(kinds))


def _record_broken(rig: Rig, game: Game, night: Night, work: Path) -> None:
    """A bot may finish its level too soon, or the plays may share no surface to aim at."""
    for attempt in range(TRIES):
        names = [f"{night.name}/{n}/{attempt}" for n in range(PLAYS)]
        clips = [_clip(game, name, night.number, CLIP_SECONDS) for name in names]
        try:
            good, surveys = zip(*(_surveyed(rig, game, clip) for clip in clips), strict=True)
            fault = _aim(game, night, surveys)
            for clip, video, before in zip(clips, night.videos(work), good, strict=True):
                with rig.run(game, clip) as run:
                    frames = (run.draw(frame, fault) for frame in range(clip.frames))
                    _write(video, frames, FPS, before)
            print(night.videos(work)[0].parent, flush=True)
            return
        except GameError as error:
            print(f"{game.name}/{night.name} takes other plays: {error}", flush=True)


def _surveyed(rig: Rig, game: Game, clip: Clip) -> tuple[list[np.ndarray], Survey]:
    with rig.run(game, clip) as run:
        frames = range(0, clip.frames, FPS // TRUTH_RATE)
        seen = [(run.draw(frame, survey=True), run.survey) for frame in frames]
    return [picture for picture, _ in seen], [survey for _, survey in seen]


def _aim(game: Game, night: Night, surveys: Sequence[Survey]) -> Fault:
    """At one texture, drawn by chance from those that every play shows enough of."""
    rng = np.random.default_rng(seed_of(game.name, night.name))
    kind = night.kind if night.kind in kinds_of(game) else "texture_corrupt"
    amount = KINDS[kind].amount(rng, game)
    overlay = KINDS[kind].aim is Aim.OVERLAY
    suited = sorted(set.intersection(*(_in_view(survey, overlay) for survey in surveys)) - {0})
    if overlay and not suited:
        return Fault(kind, amount, ())
    if len(suited) < 1 + (kind == "texture_wrong"):
        raise GameError("no surface is in view in all its plays")
    target, *others = rng.permutation(suited).tolist()
    return Fault(kind, others[0] if kind == "texture_wrong" else amount, (target,))


def _in_view(survey: Survey, overlay: bool) -> set[int]:
    pixels: dict[int, np.ndarray] = {}
    for n, sightings in enumerate(survey):
        for seen in sightings:
            if (seen.layer == Layer.OVERLAY) == overlay:
                pixels.setdefault(seen.texture, np.zeros(len(survey)))[n] += seen.pixels
    enough = TARGET_SHARE * WIDTH * HEIGHT
    return {t for t, own in pixels.items() if (own >= enough).sum() >= TARGET_SECONDS * TRUTH_RATE}


def _write(
    video: Path, frames: Iterable[np.ndarray], fps: int, good: Sequence[np.ndarray] = ()
) -> None:
    """Beside the video goes its truth, if the `good` build's frames are given."""
    video.parent.mkdir(parents=True, exist_ok=True)
    unfinished, differences = video.with_suffix(".part.mp4"), []
    with video_writer(unfinished, fps) as write:
        for n, frame in enumerate(frames):
            write(frame)
            if len(differences) < len(good) and n == len(differences) * fps // TRUTH_RATE:
                differences.append(difference(good[len(differences)], frame))
    if good:
        np.savez_compressed(video.with_suffix(".npz"), difference=differences)
    unfinished.replace(video)


def _record_flock(video: Path, seed: int, kind: str | None) -> None:
    """Its fault is there from before the first frame."""
    world = flock.Flock(seed, moving_camera=True)
    world.set_fault(kind)
    writer = VideoWriter(flock.FPS, quality=23, preset="veryfast")
    for frame in range(-3 * flock.FPS, FLOCK_SECONDS * flock.FPS):
        world.step()
        if frame >= 0:
            writer.write(frame / flock.FPS, world.draw())
    video.parent.mkdir(parents=True, exist_ok=True)
    write_file(video, writer.finish())


def _record_godot(video: Path, route: int, change: str | None) -> None:
    video.parent.mkdir(parents=True, exist_ok=True)
    if change:  # the truth has frames of its own, without the unseeded sparks
        both = (_godot_frames(route, own, godot_plan.FPS // TRUTH_RATE) for own in (None, change))
        differences = [difference(*pair) for pair in zip(*both, strict=True)]
        np.savez_compressed(video.with_suffix(".npz"), difference=differences)
    _write(video, _godot_frames(route, change, GODOT_STRIDE), godot_plan.FPS // GODOT_STRIDE)


def _godot_frames(route: int, change: str | None, stride: int) -> list[np.ndarray]:
    clip = godot_plan.Clip(
        "depot", "", "", 100 + route // PLAYS, (change,) if change else (), route
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        played(clip, Path(folder, "log"), stride, effects=stride == GODOT_STRIDE) as raw,
    ):
        return [cv2.cvtColor(frame, cv2.COLOR_RGB2BGRA) for frame in raw_frames(raw)]
