"""Silence where good footage has sound."""

import numpy as np

from playlens.base.types import Array, runs
from playlens.detectors.protocol import Coverage, Finding
from playlens.footage.sound import STEP

# Amplitudes, at -66 and -46 dB. Between them, a sound that fades is neither.
SILENT, AUDIBLE = 0.0005, 0.005
LEAST_SECONDS = 1.5  # of sound that is lost; a replay's may come a moment early or late
ROOM = 2  # times the good footage's longest silence


def longest_silence(levels: Array | None) -> float | None:
    """In seconds. None for a recording that has no sound at all."""
    if levels is None or not (levels > AUDIBLE).any():
        return None
    return STEP * max((last - first for first, last in runs(levels < SILENT)), default=0)


def silences(
    levels: Array | None, expected: Array, coverage: Coverage, usual: float = 0
) -> list[Finding]:
    """
    Args:
        levels: The recording's loudness, if it has a sound track.
        expected: For each of its steps, whether good footage has sound then.
        usual: The seconds for which good footage is silent, at moments that aren't known.
    """
    quiet = np.ones(len(expected), bool) if levels is None else levels[: len(expected)] < SILENT
    quiet[: (begins := round(coverage.start / STEP))] = False
    throughout = bool(quiet[begins:].all())
    reason = "no sound, where the good footage has some"
    reason = "no sound track, though the good footage has one" if levels is None else reason
    least, found = LEAST_SECONDS + usual * (1 if throughout else ROOM), []
    for first, last in runs(quiet):
        if (lost := STEP * int(expected[first:last].sum())) > least:
            start, end = first * STEP, last * STEP
            found.append(
                Finding(
                    start, end, (start + end) / 2, 2 if throughout else min(10, lost / least),
                    "silent", reason, None, throughout=throughout, apart=True,
                )
            )  # fmt: skip
    return found
