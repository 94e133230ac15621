"""Labelled clips: a video, and beside it a table of what is true in it."""

import csv
import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.recorder import doom, flock
from benchmarks.recorder.render_faults import FAULTS, Event, Picture

Labelled = Iterator[tuple[Picture, str]]  # each frame with its label, or ""
Plan = Sequence[tuple[str, float]]  # faults to inject, in order, with their seconds

SHORTEST_EVENT = 0.3  # seconds
CALM_SECONDS = 6  # between faults, so that each is judged alone
VISIBLE_SHARE = 0.015  # a fault counts while it changes this much of the picture
THREAT_SHARE = 800 / (640 * 360)


def doom_faults(views: Iterable[doom.View], plan: Plan, seed: int) -> Labelled:
    """Start each fault once it would show, and end it early if it goes out of sight."""
    rng = np.random.default_rng(seed)
    waiting = deque(plan)
    history: deque[Picture] = deque(maxlen=3)
    event, calm, unseen, shown = None, 0, 0, np.zeros(0, np.uint8)
    for view in views:
        picture, label = view.picture, ""
        calm += 1
        if waiting and calm > CALM_SECONDS * doom.FPS:
            kind, seconds = waiting[0]
            event = event or Event(rng, rng.random(8), shown, history[0])
            event.shown, event.earlier = shown, history[0]
            faulty = picture.copy()
            FAULTS[kind](event, view, faulty)
            visible = (cv2.absdiff(faulty, picture).max(axis=2) > 20).mean() > VISIBLE_SHARE
            unseen = 0 if visible else unseen + 1
            if visible or event.age:
                picture, label = faulty, kind
                event.age += 1
                if event.age >= seconds * doom.FPS or unseen > SHORTEST_EVENT * doom.FPS:
                    event, calm = None, 0
                    waiting.popleft()
        elif plan and not waiting and calm > CALM_SECONDS * doom.FPS:
            return
        history.append(view.picture)
        shown = picture
        yield picture, label


def doom_modes(views: Iterable[doom.View]) -> Labelled:
    """Threat while a live monster is large enough to see; explore after 2 s without one."""
    calm = 0
    for view in views:
        covered = view.surface(*view.monsters).mean()
        calm = 0 if covered > THREAT_SHARE / 4 else calm + 1
        peaceful = "explore" if calm > 2 * doom.FPS else ""
        yield view.picture, "threat" if covered >= THREAT_SHARE else peaceful


def flock_faults(plan: Plan, seconds: float, seed: int, moving_camera: bool) -> Labelled:
    world = flock.Flock(seed, moving_camera)
    stretches = [part for fault in plan for part in (("", CALM_SECONDS + 2), fault)]
    for kind, length in [*stretches, ("", CALM_SECONDS if plan else seconds)]:
        world.set_fault(kind or None)
        for _ in range(round(length * flock.FPS)):
            world.step()
            yield world.draw(), kind


def write_clip(
    path: Path,
    frames: Labelled,
    fps: int,
    column: str = "kind",
    crf: int = 23,
    preset: str = "veryfast",
) -> None:
    """Write the video and its table. The table comes last, so it marks a finished clip."""
    path.parent.mkdir(parents=True, exist_ok=True)
    labels = []
    with av.open(path, "w") as container:
        options = {"crf": str(crf), "preset": preset, "threads": "1"}
        stream = container.add_stream("libx264", fps, options)
        assert isinstance(stream, av.VideoStream)
        for picture, label in frames:
            if not labels:
                stream.height, stream.width = picture.shape[:2]
            labels.append(label)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())
    with path.with_suffix(".csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["start", "end", column])
        start = 0
        for label, run in itertools.groupby(labels):
            end = start + len(list(run))
            if label:
                table.writerow([f"{start / fps:.3f}", f"{end / fps:.3f}", label])
            start = end
