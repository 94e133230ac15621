"""Decoded frames to the picture that a player would show, through FFmpeg's filters."""

from collections.abc import Iterable, Iterator
from fractions import Fraction

import av
import av.filter
import cv2
import numpy as np

from playlens.base.types import Array, Picture

HDR_TRANSFERS = {16, 18}  # PQ and HLG, as ITU-T H.273 numbers them
# Keeps everything up to SDR white (203 nits, as in ITU-R BT.2408) as it was, so HDR and SDR
# captures of one game compare.
TONE_MAP = ":out_transfer=bt709:out_primaries=bt709:intent=relative_colorimetric"
UNTAGGED = 2  # H.273's "unspecified" matrix, which FFmpeg takes for BT.601 at any size
HD_WIDTH, SD_HEIGHT = 1280, 576  # pixels; players take untagged video past these for BT.709
MICROSECOND = Fraction(1, 10**6)
HALVED_FORMATS = {"yuv420p", "yuvj420p"}
LEAST_SHRINKING = 2  # times, that is left to FFmpeg after halving; less would blur the picture

Filter = tuple[str, str | None]
Timed = tuple[float, av.VideoFrame]


def _form(frame: av.VideoFrame) -> tuple[object, ...]:
    colour = frame.colorspace, frame.color_range, frame.color_trc
    return frame.width, frame.height, frame.format.name, *colour


def _colour_options(frame: av.VideoFrame, tone_map: bool) -> str:
    if frame.color_trc in HDR_TRANSFERS:
        return TONE_MAP if tone_map else ""
    short, long = sorted((frame.width, frame.height))
    if frame.colorspace == UNTAGGED and (long >= HD_WIDTH or short > SD_HEIGHT):
        return ":in_color_matrix=bt709"
    return ""


def _graph(frame: av.VideoFrame, filters: list[Filter]) -> av.filter.Graph:
    graph = av.filter.Graph()
    graph.threads = 1  # the pictures are small, and the decoder already has the cores
    source = graph.add(
        "buffer",
        f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}"
        f":time_base={MICROSECOND}:colorspace={frame.colorspace}:range={frame.color_range}",
    )
    nodes = [graph.add(name, arguments) for name, arguments in filters]
    graph.link_nodes(source, *nodes, graph.add("buffersink")).configure()
    return graph


def _planes(frame: av.VideoFrame) -> list[Array]:
    return [np.asarray(own).reshape(own.height, -1)[:, : own.width] for own in frame.planes]


def _halved(frame: av.VideoFrame, width: int, height: int) -> av.VideoFrame:
    """Towards that size. OpenCV halves a frame several times as fast as FFmpeg scales it."""
    while (
        frame.format.name in HALVED_FORMATS
        and frame.width % 4 == frame.height % 4 == 0
        and min(frame.width / width, frame.height / height) >= 2 * LEAST_SHRINKING
    ):
        half = av.VideoFrame(frame.width // 2, frame.height // 2, frame.format.name)
        for name in ("colorspace", "color_range", "color_trc", "color_primaries"):
            setattr(half, name, getattr(frame, name))
        for whole, plane in zip(_planes(frame), _planes(half), strict=True):
            cv2.resize(whole, plane.shape[::-1], plane, interpolation=cv2.INTER_AREA)
        frame = half
    return frame


class Converter:
    """Scales, tone-maps and turns upright the frames of one stream."""

    def __init__(self, first: av.VideoFrame, pixel_aspect: float) -> None:
        self._pixel_aspect = pixel_aspect
        self._graphs: dict[tuple[object, ...], av.filter.Graph] = {}
        self._turns: list[Filter] = []
        if (display_matrix := first.side_data.get("DISPLAYMATRIX")) is not None:
            matrix = np.frombuffer(bytes(display_matrix), np.int32).reshape(3, 3)[:2, :2]
            if abs(matrix[0, 1]) > abs(matrix[0, 0]):
                self._turns.append(("transpose", "cclock_flip"))
                matrix = matrix[::-1]
            flips = zip(("hflip", "vflip"), matrix.diagonal(), strict=True)
            self._turns += [(flip, None) for flip, sign in flips if sign < 0]

    def convert(self, frame: av.VideoFrame, pixels: float, tone_map: bool = True) -> Picture:
        """The upright RGB picture, of at most about this many pixels."""
        form = (*_form(frame), pixels, tone_map)
        sides = frame.width * self._pixel_aspect, frame.height
        scale = min(1, (pixels / (sides[0] * sides[1])) ** 0.5)
        width, height = (max(2, round(side * scale)) for side in sides)
        smaller = _halved(frame, width, height)
        if form not in self._graphs:
            scaling = f"w={width}:h={height}:flags=area{_colour_options(frame, tone_map)}"
            filters: list[Filter] = [("scale", scaling), ("format", "rgb24"), *self._turns]
            if len(self._graphs) > 8:  # a window that is dragged to a new size has many
                self._graphs.clear()
            self._graphs[form] = _graph(smaller, filters)
        graph = self._graphs[form]
        graph.vpush(smaller)
        return graph.vpull().to_ndarray()


def deinterlaced(frames: Iterable[Timed]) -> Iterator[Timed]:
    """Progressive footage passes through untouched."""
    graph, form = None, None
    for time, frame in frames:
        if graph is not None and _form(frame) != form:
            yield from _filtered(graph, None)
            graph = None
        if graph is None and frame.interlaced_frame:
            graph = _graph(frame, [("bwdif", "mode=send_frame:deint=interlaced")])
            form = _form(frame)
        if graph is None:
            yield time, frame
        else:
            frame.time_base, frame.pts = MICROSECOND, round(time / MICROSECOND)
            yield from _filtered(graph, frame)
    if graph is not None:
        yield from _filtered(graph, None)


def _filtered(graph: av.filter.Graph, frame: av.VideoFrame | None) -> Iterator[Timed]:
    graph.vpush(frame)
    while True:
        try:
            ready = graph.vpull()
        except (BlockingIOError, EOFError):
            return
        yield ready.time, ready
