"""What every signal promises, and that stored models find theirs by name."""

import json
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.numpy
from safetensors import safe_open

import playlens
from playlens.base.types import WHOLE_FRAME
from playlens.detectors.normal import model as storage
from playlens.detectors.normal.detector import Normal
from playlens.detectors.normal.signals.catalogue import JOINT, SIGNALS
from playlens.detectors.protocol import Request
from playlens.footage.frames import Frame
from playlens.footage.options import ReadOptions
from playlens.results.migrations import FORMAT_1_SIGNALS
from tests.helpers import flat, game, make_result

KINDS = set(
    re.findall(
        r"^\| `(\w+)`",
        Path(__file__).parents[2].joinpath("docs/kinds.md").read_text("utf-8"),
        re.MULTILINE,
    )
)


@pytest.fixture(scope="module")
def measured(toy):
    def signals(frames, start=0.0):
        normal = Normal(Request(normal=toy.normal))
        normal.start(SimpleNamespace(rate=30, options=ReadOptions(), area=WHOLE_FRAME))
        for number, picture in enumerate(frames):
            normal.push(Frame(start + number / 30, lambda _, own=picture: own))
        return normal.finish()

    play = list(game(3, 0))
    noise = np.random.default_rng(0).integers(256, size=(20, 96, 128, 3), dtype="u1")
    odd = [*[flat(0)] * 20, *[flat(255)] * 20, *noise, *[flat(9, (2, 2))] * 9]
    return signals(play), signals(play, start=5000), signals(play[:60]), signals(odd)


@pytest.mark.parametrize("name", [name for name, signal in SIGNALS.items() if signal is not JOINT])
def test_the_contract(name, measured):
    signal, column = SIGNALS[name], list(SIGNALS).index(name)
    play, later, shorter, odd = (own["values"][:, column] for own in measured)
    assert signal.kind in KINDS and (signal.high or signal.low) and signal.floor > 0
    assert np.isfinite(play[10:]).any(), "it can be measured in a plain game"
    assert not np.isinf(odd).any(), "no picture breaks it"
    np.testing.assert_allclose(later, play, atol=1e-3, err_msg="it ignores the clock")
    np.testing.assert_allclose(shorter[:19], play[:19], atol=1e-3, err_msg="it can run live")


def test_boxes_lie_in_the_picture(measured):
    boxes = np.concatenate([own["boxes"].reshape(-1, 4) for own in measured])
    left, top, right, bottom = boxes[~np.isnan(boxes).any(axis=1)].T
    assert len(left) and ((left >= 0) & (left < right) & (right <= 1)).all()
    assert ((top >= 0) & (top < bottom) & (bottom <= 1)).all()


def test_a_released_reason_gets_its_signals_kind():
    for signal in filter(None, map(SIGNALS.get, FORMAT_1_SIGNALS)):
        for reason in filter(None, (signal.high, signal.low)):
            assert make_result(anomalies=[(0, 1, reason)]).anomalies[0].kind == signal.kind


def test_a_model_in_another_order_and_without_a_signal(toy):
    with safe_open(toy.normal, "numpy") as file:
        header = json.loads(file.metadata()[storage.METADATA_KEY])
    arrays = safetensors.numpy.load_file(toy.normal)
    kept = [column for column, name in enumerate(header["signals"]) if name != "contrast"][::-1]
    for name in arrays:
        if name in ("thresholds.usual", "thresholds.reach", "thresholds.whitening"):
            arrays[name] = arrays[name].take(kept, axis=0)
        elif name in ("archive.held_out", "dismissals.allowed"):
            arrays[name] = arrays[name].take(kept, axis=1)
    del header["checksum"]
    header["signals"] = [header["signals"][column] for column in kept]
    header["checksum"] = storage._checksum(header, arrays)
    safetensors.numpy.save_file(arrays, "older", {storage.METADATA_KEY: json.dumps(header)})
    whole, older = (
        playlens.analyze(toy.faulty, no_modes=True, normal=model).results[0]
        for model in (toy.normal, "older")
    )
    assert older.anomalies == whole.anomalies and len(older.anomalies) == 5
    assert whole.warnings == [] and "not checked: contrast;" in older.warnings[0]
