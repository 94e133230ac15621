"""Every detector. Where two find the same fault, the earlier one's words are the more exact."""

from playlens.detectors.baseline.detector import Baseline
from playlens.detectors.checks.detector import Checks
from playlens.detectors.normal.detector import Normal
from playlens.detectors.protocol import Detector

DETECTORS: list[type[Detector]] = [Checks, Baseline, Normal]
