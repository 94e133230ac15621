"""What lets a page tell that a recording is still the one that was analysed."""

import contextlib
from itertools import accumulate, islice
from pathlib import Path

import av

from playlens.footage.packets import open_container
from playlens.results.playback import Fingerprint

READ_AHEAD = 24  # packets; a browser decodes about 8 beyond the frame that it shows


def fingerprint(path: Path, time: float) -> Fingerprint | None:
    with contextlib.suppress(av.FFmpegError, OSError), open_container(path) as container:
        stream = container.streams.best("video")
        if stream is None or not stream.time_base:
            return None
        opening = list(accumulate(p.size for p in islice(container.demux(stream), READ_AHEAD)))
        target = round(time / stream.time_base)
        container.seek(target, stream=stream)
        total, later = 0, list[int]()
        for packet in container.demux(stream):
            shown_by_then = packet.pts is not None and packet.pts <= target
            if packet.is_keyframe and shown_by_then:
                total, later = 0, []
            total += packet.size
            if later or not shown_by_then:
                later.append(total)
            if len(later) == READ_AHEAD:
                break
        return Fingerprint(time=time, opening=opening, later=later or [total])
    return None
