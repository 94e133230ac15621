"""Record the footage that `playlens demo` uses: `python -m benchmarks.recorder.demo DIR`."""

import sys
from pathlib import Path

from benchmarks.recorder import clips, doom

LEVEL, WIDTH, QUALITY = "map01", 512, 33
FAULTS = [("missing_texture", 2.5), ("frozen", 2.0), ("hud_missing", 2.0)]


def main(folder: Path) -> None:
    for seed in (1, 2, 3):
        frames = clips.doom_modes(doom.play([LEVEL], 20, seed, WIDTH))
        clips.write_clip(
            folder / "good" / f"run_{seed}.mp4", frames, doom.FPS, "mode", QUALITY, "slow"
        )
    frames = clips.doom_faults(doom.play([LEVEL], 40, 4, WIDTH), FAULTS, seed=4)
    clips.write_clip(folder / "tonight.mp4", frames, doom.FPS, "kind", QUALITY, "slow")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
