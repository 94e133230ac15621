"""An anomaly beside its baseline: both pictures, a heat map, and a clip of the two in step."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from playlens.base import progress
from playlens.base.errors import PlaylensError
from playlens.base.types import MEDIUM_PIXELS, Array, Picture, Region
from playlens.detectors.protocol import Counterpart
from playlens.footage.encoding import VideoWriter
from playlens.footage.frames import Frame
from playlens.footage.images import jpeg_of
from playlens.footage.reader import Reader
from playlens.results.result import Anomaly
from playlens.results.stored import evidence_files

LEAD = 0.7  # seconds of context on each side
LONGEST_CLIP = 4.0  # seconds, around the peak
CLIP_RATE = 20  # frames a second, at most
MOST_UNSEEKABLE = 5  # anomalies, where each means reading a file from its top
HOTTEST = 4.0  # thresholds, at the bright end of the heat map
MARK = (255, 214, 0)


def write_baseline_media(
    reader: Reader, anomalies: Sequence[Anomaly], counterparts: Sequence[Counterpart], folder: Path
) -> None:
    readers: dict[Path, Reader] = {}
    pairs = list(enumerate(zip(anomalies, counterparts, strict=False), start=1))
    for rank, (anomaly, counterpart) in progress.track(pairs, "Cutting clips of both"):
        if counterpart.recording not in readers:
            readers[counterpart.recording] = Reader(counterpart.recording, counterpart.options)
        baseline = readers[counterpart.recording]
        if rank > MOST_UNSEEKABLE and not (reader.seekable and baseline.seekable):
            continue
        names = evidence_files(rank)
        clip, ours, theirs = _cut(reader, baseline, anomaly, counterpart)
        (folder / names["both"]).write_bytes(clip)
        region = anomaly.region and anomaly.region.relative_to(reader.area)
        pictures = {"baseline": _marked(theirs, region), "recording": _marked(ours, region)}
        if counterpart.scores is not None:
            pictures["heat"] = _heat_map(ours, counterpart.scores)
        for role, picture in pictures.items():
            (folder / names[role]).write_bytes(jpeg_of(picture))


def _cut(
    reader: Reader, baseline: Reader, anomaly: Anomaly, counterpart: Counterpart
) -> tuple[bytes, Picture, Picture]:
    """The clip, and the recording's and the baseline's picture at the peak."""
    start = max(counterpart.times[0], anomaly.start - LEAD, anomaly.peak - LONGEST_CLIP / 2)
    rate = min(reader.rate, CLIP_RATE)
    times = np.arange(start, min(anomaly.end + LEAD, start + LONGEST_CLIP), 1 / rate)
    # Past the recording's end the baseline plays on, to show what is missing.
    positions = np.interp(times, counterpart.times, counterpart.positions)
    positions += np.maximum(0, times - counterpart.times[-1])
    own_still, other_still = list[Picture](), list[Picture]()
    writer = VideoWriter(rate, quality=27)
    for time, ours, theirs in zip(
        times,
        _shown(reader, times, counterpart.still[0], own_still),
        _shown(baseline, positions, counterpart.still[1], other_still),
        strict=True,
    ):
        both = _captioned(_sized_like(theirs, ours), "Baseline"), _captioned(ours, "This run")
        writer.write(time - start, np.hstack(both))
    return writer.finish(), own_still[0], _sized_like(other_still[0], own_still[0])


def _shown(reader: Reader, times: Array, peak: float, still: list[Picture]) -> Iterator[Picture]:
    """The picture on screen at each time. The one at `peak` goes into `still`."""
    moments = sorted([(peak, True), *((time, False) for time in times.tolist())])
    frames = _on_screen(reader, [time for time, _ in moments])
    for (_, is_peak), frame in zip(moments, frames, strict=True):
        if is_peak:
            still.append(frame.picture(MEDIUM_PIXELS))
        else:
            yield frame.picture(MEDIUM_PIXELS)


def _on_screen(reader: Reader, times: Sequence[float]) -> Iterable[Frame]:
    frames = reader.between(max(0, times[0] - 1 / reader.rate), times[-1] + 1)
    shown, coming = next(frames, None), next(frames, None)
    if shown is None:
        raise PlaylensError(f"{reader.path}: changed while it was compared; analyse it again")
    for time in times:
        while coming and coming.time <= time + 1e-3:
            shown, coming = coming, next(frames, None)
        yield shown


def _sized_like(picture: Picture, other: Picture) -> Picture:
    return cv2.resize(picture, other.shape[1::-1], interpolation=cv2.INTER_LINEAR)


def _captioned(picture: Picture, words: str) -> Picture:
    """Under the picture, where it hides no fault."""
    framed = cv2.copyMakeBorder(picture, 0, 28, 2, 2, cv2.BORDER_CONSTANT, value=(0, 0, 0))
    place = 8, len(framed) - 8
    return cv2.putText(
        framed, words, place, cv2.FONT_HERSHEY_SIMPLEX, 0.65, (255,) * 3, 1, cv2.LINE_AA
    )


def _marked(picture: Picture, region: Region | None) -> Picture:
    picture = picture.copy()
    if region:
        rows, columns = region.pixels(picture.shape[1], picture.shape[0], margin=3)
        corners = (columns.start, rows.start), (columns.stop - 1, rows.stop - 1)
        cv2.rectangle(picture, *corners, (0, 0, 0), 4)  # so that it shows on any colour
        cv2.rectangle(picture, *corners, MARK, 2)
    return picture


def _heat_map(picture: Picture, scores: Array) -> Picture:
    """Colour only over the threshold, on the picture in dim grey."""
    scores = _sized_like(scores.astype(np.float32), picture)
    heat = np.interp(scores, (1, HOTTEST), (110, 250)).astype(np.uint8)
    colours = cv2.applyColorMap(heat, cv2.COLORMAP_INFERNO)[..., ::-1]
    grey = 0.6 * cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)[..., None]
    cover = np.interp(scores, (0.8, 1.1), (0, 0.9))[..., None]
    return (cover * colours + (1 - cover) * grey).astype(np.uint8)
