"""Pictures to H.264."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

import av
import numpy as np

from benchmarks.engines.games.game import HEIGHT, WIDTH
from benchmarks.engines.plan import FPS

QUALITY = {"preset": "veryfast", "crf": "25", "threads": "1"}


@contextlib.contextmanager
def video_writer(path: Path, fps: int = FPS) -> Iterator[Callable[[np.ndarray], None]]:
    """Gives a function that takes one BGRA picture."""
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", fps, QUALITY)
        stream.width, stream.height, stream.pix_fmt = WIDTH, HEIGHT, "yuv420p"

        def write(picture: np.ndarray) -> None:
            container.mux(stream.encode(av.VideoFrame.from_numpy_buffer(picture, format="bgra")))

        yield write
        container.mux(stream.encode())
