"""Still images as upright 8-bit RGB."""

import re
import warnings
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from playlens.base.errors import PlaylensError, first_line
from playlens.base.types import Picture
from playlens.footage.options import MAX_PIXELS, check_size

DISPLAY_GAMMA = 2.2  # of the monitor that sRGB assumes, and so of 8-bit captures
NAMED_LAYERS = 4  # more would not fit a line


def read_image(path: Path) -> Picture:
    try:
        if path.suffix.lower() == ".exr":
            return _read_exr(path)
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            check_size(path, *image.size)
            return as_picture(image)
    except Image.DecompressionBombError as error:
        raise PlaylensError(f"{path}: is over the 8K limit (8192x4320); scale it down") from error
    except (OSError, SyntaxError, ValueError, av.FFmpegError) as error:
        cause = "unknown format" if isinstance(error, UnidentifiedImageError) else first_line(error)
        raise PlaylensError(
            f"{path}: can't be read as an image ({cause}); check the file, or save it as PNG"
        ) from error


def _read_exr(path: Path) -> Picture:
    """EXR holds linear light. What is brighter than white clips, as it does in HDR video."""
    content = path.read_bytes()
    channels = _exr_channels(content)
    layers = dict.fromkeys(name.rpartition(".")[0] for name in channels if "." in name)
    if layers and not {"R", "Y"} & set(channels):
        raise PlaylensError(
            f"{path}: is a multilayer EXR ({', '.join(list(layers)[:NAMED_LAYERS])}) with no plain "
            "R, G and B; export the final picture as a single-layer EXR or as PNG"
        )
    decoder = av.CodecContext.create("exr", "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.options, decoder.thread_count = {"max_pixels": str(MAX_PIXELS)}, 1
    frames = decoder.decode(av.Packet(content))
    if not frames:
        raise ValueError("it holds no picture")
    [frame] = frames
    check_size(path, frame.width, frame.height)
    # FFmpeg's own conversion goes by way of YUV, whose rounding tints the darks.
    bits = frame.format.components[0].bits
    kind = f"<f{bits // 8}" if "f" in frame.format.name else f"<u{bits // 8}"
    order = (2, 0, 1) if frame.format.is_rgb else (0, 0, 0)  # the planes are green, blue, red
    planes = [np.frombuffer(bytes(frame.planes[i]), kind) for i in order]
    light = np.stack(planes, 1, dtype=np.float32).reshape(frame.height, -1, 3)[:, : frame.width]
    light = np.nan_to_num(light / (1 if "f" in kind else 2**bits - 1)).clip(0, 1)
    return (255 * light ** (1 / DISPLAY_GAMMA)).round().astype(np.uint8)


def _exr_channels(content: bytes) -> list[str]:
    """Their list follows its size in bytes, and each name is followed by 16 bytes about it."""
    _, _, rest = content.partition(b"channels\0chlist\0")
    listed = rest[4 : 4 + int.from_bytes(rest[:4], "little")]
    return [n.decode(errors="replace") for n in re.findall(rb"(?s)([^\0]{1,255})\0.{16}", listed)]


def as_picture(image: Image.Image | Picture) -> Picture:
    if isinstance(image, np.ndarray):
        channels = image.shape[2:] if image.ndim > 1 and image.size else None
        if image.dtype != np.uint8 or channels not in ((), (3,), (4,)):
            raise PlaylensError(
                f"a frame of shape {image.shape} and type {image.dtype} is not a picture; "
                "give uint8 RGB of shape (height, width, 3)"
            )
        check_size("the array", image.shape[1], image.shape[0])
        if channels == (3,):
            return np.ascontiguousarray(image)
        image = Image.fromarray(image)
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey instead of scaling it
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    # Alpha is dropped, not blended: games leave junk in it that the screen never showed.
    return np.asarray(image.convert("RGBA").convert("RGB"))


def shrink(picture: Picture, pixels: int) -> Picture:
    """To at most about this many pixels, in the same shape."""
    height, width = picture.shape[:2]
    scale = (pixels / (height * width)) ** 0.5
    if scale >= 1:
        return picture
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def jpeg_of(picture: Picture) -> bytes:
    return cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes()
