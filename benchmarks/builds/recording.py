"""Run Godot for the clips of the plan. Whatever is already in the folder is skipped."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.builds.masks import STRIDE, differences, save_mask
from benchmarks.builds.plan import FPS, HEIGHT, PROJECT, WIDTH, Clip, Scene


def record(work: Path, scenes: Sequence[Scene]) -> None:
    for scene in scenes:
        record_clips(work, [*scene.baselines(), *scene.builds()])
        record_masks(work, scene)
    for turn in zip(*(scene.unchanged() for scene in scenes), strict=True):
        for scene, clip in zip(scenes, turn, strict=True):
            record_clips(work, [*scene.baselines(clip.route), clip])


def record_clips(work: Path, clips: Sequence[Clip]) -> None:
    for clip in clips:
        if (video := clip.video(work)).exists():
            continue
        video.parent.mkdir(parents=True, exist_ok=True)
        with played(clip, video.with_suffix(".log")) as raw:
            encode(raw, video)
        # By number, since the names would give away the held-out scene's changes.
        print(time.strftime("%X"), clip.scene, clip.folder, clip.number, flush=True)


def record_masks(work: Path, scene: Scene) -> None:
    """From plays without effects, compression or another build number: only the change differs."""
    missing = [change for change in scene.changes if not scene.mask_file(work, change).exists()]
    if not missing:
        return
    good = scene.baselines()[0]
    folder = scene.mask_file(work, missing[0]).parent
    folder.mkdir(parents=True, exist_ok=True)
    with played(good, folder / "good.log", STRIDE, effects=False) as before:
        for change in missing:
            path = scene.mask_file(work, change)
            clip = replace(good, changes=(change,))
            with played(clip, path.with_suffix(".log"), STRIDE, effects=False) as after:
                mask = differences(raw_frames(before), raw_frames(after))
            if not mask.any():
                raise RuntimeError(f"{scene.name}: '{change}' changes nothing in view")
            save_mask(path, mask)
    print(time.strftime("%X"), scene.name, "masks", flush=True)


@contextmanager
def played(clip: Clip, log: Path, stride: int = 1, effects: bool = True) -> Iterator[Path]:
    """A temporary file of the clip's RGB frames, upside down as OpenGL has them."""
    with tempfile.TemporaryDirectory() as folder:
        raw = Path(folder) / "frames"
        settings = {
            "RAW": raw, "BUILD": clip.number, "CHANGES": ",".join(clip.changes),
            "SECS": clip.seconds, "ROUTE": clip.route, "STRIDE": stride,
            "NO_EFFECTS": "" if effects else "1", "LP_NUM_THREADS": 1, "XDG_DATA_HOME": folder,
        }  # fmt: skip
        command = [
            "unshare", "--map-root-user", "--net",
            "xvfb-run", "-a", "-s", f"-screen 0 {WIDTH}x{HEIGHT}x24 -nolisten tcp",
            "timeout", "3600", "godot3-runner", "--path", str(PROJECT), f"res://{clip.scene}.tscn",
            "--video-driver", "GLES2", "--audio-driver", "Dummy", "--fixed-fps", str(FPS),
        ]  # fmt: skip
        environment = os.environ | {name: str(value) for name, value in settings.items()}
        with log.open("w") as output:
            subprocess.run(command, env=environment, stdout=output, stderr=output, check=True)
        # Godot plays on after an error in a script, and exits with 0.
        if "SCRIPT ERROR" in log.read_text() or len(raw_frames(raw)) * stride != clip.seconds * FPS:
            raise RuntimeError(f"the play went wrong: see {log}")
        yield raw


def raw_frames(raw: Path) -> np.ndarray:
    return np.memmap(raw, np.uint8, "r").reshape(-1, HEIGHT, WIDTH, 3)[:, ::-1]


def encode(raw: Path, video: Path) -> None:
    unfinished = video.with_suffix(".part")
    command = [
        "ffmpeg", "-v", "error", "-nostdin", "-y", "-f", "rawvideo", "-pix_fmt", "rgb24",
        "-s", f"{WIDTH}x{HEIGHT}", "-r", str(FPS), "-i", str(raw), "-vf", "vflip", "-threads", "1",
        "-c:v", "libx264", "-preset", "veryfast", "-crf", "20", "-pix_fmt", "yuv420p",
        "-f", "mp4", str(unfinished),
    ]  # fmt: skip
    subprocess.run(command, check=True)
    unfinished.replace(video)
