"""The change network's samples, from a panning picture with a painted fault."""

import cv2
import numpy as np

from benchmarks.engines.truth import Event, difference, write_events
from benchmarks.engines.video import video_writer
from benchmarks.network.clips import GOOD
from benchmarks.network.samples import NAMES
from benchmarks.network.training import train_changes
from benchmarks.network.windows import ERRORS, shuffled, windows_of
from playlens.detectors.normal.signals.learned import CHANGE_OUTPUTS


def test_a_switch_is_labelled_where_its_planes_show_it(tmp_path):
    rng = np.random.default_rng(0)
    scene = cv2.resize(rng.integers(60, 200, (18, 32, 4), dtype="u1"), (640, 360))
    good = [np.roll(scene, 4 * n, axis=1) for n in range(14)]
    faulty = [own.copy() for own in good]
    for picture in faulty[4:]:
        picture[60:200, 60:260] = 0
    (folder := tmp_path / "pairs").mkdir()
    for name, pictures in (("00.good.mp4", good), ("00.mp4", faulty)):
        with video_writer(folder / name) as write:
            for picture in pictures:
                write(picture)
    np.savez(folder / "00.npz", difference=list(map(difference, good, faulty)))
    write_events(folder / "00.csv", [Event(0.2, 0.7, "texture_black", (0, 0, 1, 1), 0.1)])

    windows = windows_of(tmp_path, 0)
    switches = np.flatnonzero(windows["kind"] == CHANGE_OUTPUTS.index("switch"))
    assert len(switches) == 4 and GOOD in windows["kind"]
    assert set(windows["fault"][switches]) == {NAMES.index("missing_texture")}
    for n in switches:
        planes, mask = shuffled(windows["planes"][n], windows["mask"][n], rng)
        error = cv2.resize(planes[..., ERRORS.start] * 1.0, (20, 11), interpolation=cv2.INTER_AREA)
        assert np.corrcoef(error.ravel(), mask.ravel())[0, 1] > 0.7
    assert np.isfinite(train_changes([windows], steps=12)["odds.weight"]).all()
