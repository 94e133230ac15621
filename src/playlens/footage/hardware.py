"""Video decoders in graphics hardware."""

import os
import sys
from functools import cache

import av
from av.codec.hwaccel import HWAccel, hwdevices_available

# Each system's own, and then NVIDIA's. PyAV's Linux wheels have only the last.
DEVICES = {"darwin": ("videotoolbox",), "win32": ("d3d11va", "cuda")}.get(
    sys.platform, ("vaapi", "cuda")
)


def decoder_for(codec: str) -> HWAccel | None:
    return None if os.environ.get("PLAYLENS_DEVICE") == "cpu" else _working(codec)


@cache
def _working(codec: str) -> HWAccel | None:
    for device in (name for name in DEVICES if name in hwdevices_available()):
        try:
            # FFmpeg's own fallback, for a profile that the device lacks, would keep to one thread.
            decoder = HWAccel(device, allow_software_fallback=False)
            if av.CodecContext.create(codec, "r", decoder).is_hwaccel:
                return decoder
        except (av.FFmpegError, ValueError):  # there is no such hardware, or no driver
            continue
    return None
