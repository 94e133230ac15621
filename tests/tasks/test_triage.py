import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

from PIL import Image

import playlens
from playlens.base.types import Region
from playlens.faults.groups import clusters
from playlens.faults.looks import look_of, shrunk
from playlens.pipeline import evidence
from playlens.results.look import Sighting
from tests.nights import DESERT, LIME, check, record, stain, walk


def summary():
    return json.loads(Path("out/summary.json").read_text())


def test_one_fault_is_one_group_across_recordings_and_another_look_is_another():
    record("runs/a.mp4", 1, stain())
    record("runs/b.mp4", 2, stain(1, 2, left=80, top=40), ground=DESERT)
    record("runs/c.mp4", 3, stain(chequered=True))
    record("runs/d.mp4", 4)
    done = check("runs", "out")
    groups = summary()["groups"]
    assert sorted(sorted(f["source"] for f in group["findings"]) for group in groups) == [
        ["runs/a.mp4", "runs/b.mp4"],
        ["runs/c.mp4"],
    ]
    [anomaly] = done.results[0].anomalies
    found = {"source": "runs/a.mp4", "id": anomaly.id, "start": 2, "end": 3}
    assert any(found in group["findings"] for group in groups)
    assert {(g["kind"], g["known"]) for g in groups} == {(anomaly.kind, False)}
    assert [entry["status"] for entry in summary()["recordings"]] == [*["findings"] * 3, "clean"]

    shutil.copytree("runs", "moved")
    again = check(sorted(Path("moved").iterdir(), reverse=True), "other")
    assert [group.id for group in again.groups] == [group["id"] for group in groups]


def test_a_fault_whose_word_varies_stays_one_group():
    def sighting(seed, kind, *stains):
        frames = [shrunk(picture) for picture in walk(seed, stains)]
        region = Region(0.1, 0.1, 0.4, 0.45)
        look = look_of(frames[20:28], frames[10:16:2], region)
        return Sighting(start=2, end=3, id=f"{seed}{kind}", kind=kind, region=region, look=look)

    sightings = [
        sighting(1, "missing_texture", stain()),
        sighting(2, "colour", stain()),
        sighting(3, "missing_texture", stain(colour=LIME)),
        sighting(4, "wireframe"),
        sighting(4, "stretched_geometry"),
        sighting(5, "tearing"),
    ]
    assert clusters(sightings) == [[0, 1], [2], [3, 4], [5]]


def test_junit_names_tell_namesakes_apart_and_do_not_depend_on_the_others():
    def names(*recordings):
        check(recordings, "out")
        return {case.get("name") for case in ElementTree.parse("out/junit.xml").iter("testcase")}

    first, second = record("map1/bot.mp4", 1, stain()), record("map2/bot.mp4", 2)
    alone = names(first)
    assert alone == {"map1/bot.mp4: is read whole", "map1/bot.mp4: missing_texture at 0:02.0"}
    assert names(second, first) - alone == {
        "map2/bot.mp4: is read whole",
        "map2/bot.mp4: has no anomaly",
    }


def test_a_second_night_keeps_the_first_apart_with_its_failures():
    check([record("monday.mp4", 1, stain()), "lost.mp4", "late.mp4"], "out")
    monday = summary()["date"]
    for _ in range(2):
        done = check([record("tuesday.mp4", 2), record("late.mp4", 3)], "out")
        assert done.passed and not summary()["groups"]
        assert [(e["source"], e["status"], e["date"]) for e in summary()["earlier"]] == [
            ("lost.mp4", "failed", monday),
            ("monday.mp4", "findings", monday),
        ]
    tonight, _, earlier = done.index.read_text("utf-8").partition("Earlier runs")
    assert "✓ No faults" in tonight and "monday" not in tonight
    assert "lost.mp4: can" in earlier and monday[:10] in earlier


def test_the_index_says_when_a_part_was_checked():
    run = record("run.mp4", 1)
    for reading, said in (({"start": 1, "end": 4}, True), ({"end": 4}, True), ({"end": 9}, False)):
        page = check(run, "out", reading=playlens.ReadOptions(**reading)).index.read_text("utf-8")
        assert ("Only a part of 1 recording" in page) == (" 0:04.0</span>" in page) == said


def test_every_finding_has_a_still_that_shows_it(monkeypatch):
    monkeypatch.setattr(evidence, "MAX_CLIPS", 1)
    check(record("run.mp4", 1, stain(1, 1.5), stain(3, 3.5)), "out")
    assert [path.name for path in Path("out/run").glob("anomaly-*.mp4")] == ["anomaly-1.mp4"]
    for rank in (1, 2):
        red, green, blue = Image.open(f"out/run/anomaly-{rank}.jpg").getpixel((32, 20))
        assert min(red, blue) > 200 > 50 > green
