"""Pin a release: `PYTHONPATH=CHECKOUT/src python make_goldens.py tests/stored/release-N`.

It stores what that checkout learns from the demo footage, and what it then finds. Release 1 is
commit 0e8fc75, and release 2 is ca7fc8d. Run it once for each, and never again for an older one.
"""

import json
import os
import shutil
import sys
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path
from unittest import mock

import av
import numpy as np

import playlens

DEMO = Path(playlens.__file__).parent / "data" / "demo"
SENSITIVITIES = {"default": 1, "vae": 3, "vae-paper": 1}  # at 1, `vae` finds nothing to pin
# None of these changes a finding; at full size they would add 20 MB.
SMALLER = {"ARCHIVED_CELLS": 100, "MAX_FRAMES": 6}


def learn(detector):
    playlens.learn  # noqa: B018  (imports the modules that hold the limits)
    for name, module in list(sys.modules.items()):
        for limit in SMALLER.keys() & vars(module).keys() if name.startswith("playlens.") else ():
            mock.patch.object(module, limit, SMALLER[limit]).start()
    return playlens.learn("good", f"{detector}.normal", detector=detector).path


def keep_result(folder, name, **options):
    done = playlens.analyze("tonight.mp4", name, **options)
    shutil.copy(done.reports[0].with_name("result.json"), folder / f"{name}.json")
    return done


def pin_release_1(folder):
    keep = partial(keep_result, folder)
    for detector, sensitivity in SENSITIVITIES.items():
        normal = shutil.copy(learn(detector), folder)
        keep(detector, no_modes=True, normal=normal, sensitivity=sensitivity)
    keep("untaught")
    playlens.teach("good/run_1.mp4", folder / "taught.modes")
    keep("taught", modes=folder / "taught.modes")
    result = playlens.load_result("default/tonight")
    worst = result.anomalies[0]
    review = {
        "format": 1,
        "source": "tonight.mp4",
        "location": "/runs/tonight.mp4",
        "reading": result.settings["reading"],
        "confirmed": [],
        "dismissed": [{"start": worst.start, "end": worst.end}],
        "modes": [{"start": 0, "end": 5, "mode": "boss"}, {"start": 26, "end": 30, "mode": ""}],
    }
    (folder / "review.json").write_text(json.dumps(review, indent=1) + "\n")
    playlens.learn(folder / "review.json", "reviewed.normal", extend="default.normal")
    keep("reviewed", no_modes=True, normal="reviewed.normal")
    playlens.teach(folder / "review.json", "corrected.modes", modes=folder / "taught.modes")
    keep("corrected", modes="corrected.modes")


def write_loading_screen(path):
    """Two seconds of play on each side of seven of black, which gives a model an allowance."""
    with av.open("good/run_2.mp4") as source, av.open(path, "w") as output:
        play = [frame.to_ndarray(format="rgb24") for frame in islice(source.decode(video=0), 140)]
        stream = output.add_stream("libx264", 35, {"crf": "26"})
        stream.height, stream.width = play[0].shape[:2]
        for picture in [*play[:70], *[np.zeros_like(play[0])] * 245, *play[70:]]:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        output.mux(stream.encode())


def pin_release_2(folder):
    keep = partial(keep_result, folder)
    write_loading_screen("good/loading.mp4")
    shutil.copy("good/loading.mp4", folder)
    keep("untaught")
    playlens.teach("good/run_1.mp4", "taught.modes")
    first = playlens.analyze("tonight.mp4", "first", no_modes=True, normal=learn("default"))
    [result] = first.results
    looks = json.loads(first.reports[0].with_name("looks.json").read_text())["looks"]
    groups = {finding.id: group.id for group in first.groups for finding in group.findings}
    decisions = [
        anomaly.model_dump(include={"start", "end", "id", "kind", "reason", "region"})
        | {"group": groups[anomaly.id], "look": looks[anomaly.id]}
        for anomaly in result.anomalies
    ]
    recording = {
        "format": 1,
        "source": "tonight.mp4",
        "location": "/runs/tonight.mp4",
        "sha256": result.sha256,
        "reading": result.settings["reading"],
        "confirmed": [own for own in decisions if own["kind"] == "missing_texture"],
        "dismissed": [own for own in decisions if own["kind"] == "frozen"],
        "modes": [{"start": 0, "end": 5, "mode": "boss"}, {"start": 26, "end": 30, "mode": ""}],
    }
    review = folder / "review.json"
    review.write_text(json.dumps({"format": 2, "recordings": [recording]}, indent=1) + "\n")
    normal = playlens.learn(review, "reviewed.normal", extend="default.normal").path
    modes = playlens.teach(review, "corrected.modes", modes="taught.modes").path
    normal, modes = shutil.copy(normal, folder), shutil.copy(modes, folder)
    playlens.analyze("tonight.mp4", "night", normal=normal, modes=modes, known=review)
    for path in Path("night").rglob("*.json"):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder / path)
    keep("sensitive", no_modes=True, normal=normal, sensitivity=2)


if __name__ == "__main__":
    goldens = Path(sys.argv[1]).resolve()
    goldens.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(shutil.copytree(DEMO, Path(scratch, "demo")))
        {"release-1": pin_release_1, "release-2": pin_release_2}[goldens.name](goldens)
        for path in goldens.rglob("*.json"):  # no path of the machine that made them
            text = path.read_text().replace(str(goldens), "/models")
            path.write_text(text.replace(str(Path.cwd()), "/runs"))
