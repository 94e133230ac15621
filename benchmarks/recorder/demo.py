"""Record the footage that `playlens demo` uses: `python -m benchmarks.recorder.demo DIR`."""

import struct
import sys
import tempfile
from pathlib import Path

import vizdoom

from benchmarks.recorder import clips, doom

LEVEL, WIDTH, QUALITY = "map01", 512, 33
FAULTS = [("missing_texture", 2.5), ("frozen", 2.0), ("hud_missing", 2.0)]
RIGHT_TEXTURE, WRONG_TEXTURE = b"AQRUST08", b"BRICK7"
MAP_LUMPS = 11  # a level's marker, and those that follow it


def broken_level() -> bytes:
    """A WAD of the level, in which one texture's walls have another."""
    wad = (Path(vizdoom.__file__).parent / "freedoom2.wad").read_bytes()
    count, start = struct.unpack_from("<ii", wad, 4)
    lumps = list(struct.iter_unpack("<ii8s", wad[start : start + 16 * count]))
    first = [name.rstrip(b"\0") for _, _, name in lumps].index(LEVEL.upper().encode())
    content, directory = b"", b""
    for offset, size, name in lumps[first : first + MAP_LUMPS]:
        directory += struct.pack("<ii8s", 12 + len(content), size, name)
        lump = wad[offset : offset + size]
        if name == b"SIDEDEFS":
            lump = lump.replace(RIGHT_TEXTURE.ljust(8, b"\0"), WRONG_TEXTURE.ljust(8, b"\0"))
        content += lump
    return struct.pack("<4sii", b"PWAD", MAP_LUMPS, 12 + len(content)) + content + directory


def record_broken_build(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        (patch := Path(scratch, "broken.wad")).write_bytes(broken_level())
        for seed in (5, 6, 7):
            frames = ((view.picture, "") for view in doom.play([LEVEL], 10, seed, WIDTH, patch))
            clips.write_clip(
                video := folder / f"run_{seed - 4}.mp4", frames, doom.FPS, "kind", QUALITY, "slow"
            )
            video.with_suffix(".csv").unlink()


def main(folder: Path) -> None:
    for seed in (1, 2, 3):
        frames = clips.doom_modes(doom.play([LEVEL], 20, seed, WIDTH))
        clips.write_clip(
            folder / "good" / f"run_{seed}.mp4", frames, doom.FPS, "mode", QUALITY, "slow"
        )
    record_broken_build(folder / "broken-build")
    frames = clips.doom_faults(doom.play([LEVEL], 40, 4, WIDTH), FAULTS, seed=4)
    clips.write_clip(folder / "tonight.mp4", frames, doom.FPS, "kind", QUALITY, "slow")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
