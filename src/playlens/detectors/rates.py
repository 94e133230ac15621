"""The frame rate that a model is learned at, and how other rates are brought to it."""

from collections.abc import Callable, Sequence

import numpy as np

from playlens.base.streams import Pacer

MAX_RATE = 60  # frames a second; every frame up to this counts, or flicker would go unseen
RATE_TOLERANCE = 0.2  # a share; 25 and 30 count as equal, as do 30 and 35


def paced_rate(source: float, wanted: float) -> float:
    """Every nth frame: uneven steps would look like jerky motion."""
    return source / max(1, round(source / wanted))


def pacing(source: float, wanted: float) -> Callable[[float], bool]:
    """Says, from its time, whether a frame is one of those."""
    rate = paced_rate(source, wanted)
    return Pacer(rate).admits if rate < source else lambda time: True


def prevailing_rate(rates: Sequence[float], seconds: Sequence[float]) -> float:
    """That of most of the footage, in whatever order its recordings come."""
    paced = [paced_rate(rate, MAX_RATE) for rate in rates]
    return float(np.quantile(paced, 0.5, weights=seconds, method="inverted_cdf"))


def rate_warnings(source: float, learned: float) -> list[str]:
    if abs(paced_rate(source, learned) / learned - 1) <= RATE_TOLERANCE:
        return []
    return [
        f"recorded at {source:.3g} frames a second but learned at {learned:.3g}, which can raise "
        "false alarms about motion; record both at one rate"
    ]
