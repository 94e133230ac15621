"""Are a build's changes found, and told apart? On two Godot scenes, with a baseline.

    python -m benchmarks.builds record WORK
    python -m benchmarks.builds score WORK [--scene NAME] [--unchanged-minutes N] [--details]

A build has one to four changes from launch to exit. `depot` is the scene to tune on, and the
changes of `village` are held out. `record` resumes; it needs godot3-runner, Xvfb, ffmpeg, unshare
and the DejaVu fonts.
`score` needs a scene's builds and masks, and takes the unchanged replays that there are so far.
`--scene tuxracer` is a real game, and was tuned on; docs/engines.md says what it needs.
"""

import argparse
from pathlib import Path

from benchmarks.builds import tuxracer
from benchmarks.builds.plan import SCENES, Scene
from benchmarks.builds.recording import record
from benchmarks.builds.table import print_rows, score


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("command", choices=["record", "score"])
    parser.add_argument("work", type=Path)
    parser.add_argument(
        "--scene", choices=[*SCENES, tuxracer.SCENE.name], help="by default, those of Godot"
    )
    parser.add_argument(
        "--unchanged-minutes", type=float, default=float("inf"), help="at most, for each scene"
    )
    parser.add_argument("--no-pairs", action="store_true", help="skip the rows on known faults")
    parser.add_argument("--details", action="store_true", help="name what went wrong")
    options = parser.parse_args()
    work = options.work.resolve()
    real_game = options.scene == tuxracer.SCENE.name
    godot_scenes = [Scene.named(name) for name in SCENES if options.scene in (None, name)]
    if options.command == "record":
        if real_game:
            tuxracer.record(work)
        else:
            record(work, godot_scenes)
        return
    for scene in [tuxracer.SCENE] if real_game else godot_scenes:
        if not scene.is_recorded(work):
            parser.error(f"the builds and masks of {scene.name} are not all recorded yet")
        rows = score(work, scene, options.unchanged_minutes, pairs=not options.no_pairs)
        print_rows(scene.name, rows, options.details)


if __name__ == "__main__":
    main()
