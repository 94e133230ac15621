"""Every form says the same of `run.mp4`: explore for 6 s, then threat for 6 s."""

import json
import shutil
from pathlib import Path

import pytest

from playlens.labels.timelines import FrameRates, read_marks
from playlens.modes.modeset import load_modes, misspellings, split_modes, understood
from playlens.tasks.teach import gather_labelled
from tests.helpers import green_then_red

CLEAN = [(0, 6, "explore"), (6, 12, "threat")]
MODES = load_modes(None)


def studio(*ranges, video="/data/upload/3/0a1b2c3d-run.mp4", minimal=False):
    values = [{"ranges": [{"start": a, "end": b}], "timelinelabels": [m]} for a, b, m in ranges]
    annotations = [{"result": [{"value": own} for own in values]}, {"was_cancelled": True}]
    full = {"data": {"video": video}, "annotations": annotations}
    return json.dumps([{"video": video, "modes": values} if minimal else full])


FORMS = {
    "synonyms.csv": "From,To,Name,Label\n0,6,Ann,explore\n6,12,Ann,threat\n",
    "units.csv": "start_ms,End (ms),Category\n0,6000,explore\n6000,12000,threat\n",
    "totals.csv": "Note,Start,End,Mode\na,0,6,explore\nb,6,12,threat\nTotal,6,18,\n",
    "lengths.csv": "Start time,Duration,Activity\n0,6,explore\n6,6,threat\n",
    "changes.csv": "Timestamp;Mode\n0:06;threat\n0:00;explore\n",
    "frames.csv": "start_frame,end_frame,mode\n0,59,explore\n60,119,threat\n",
    "frames-exclusive.csv": "Frame start,Frame end,mode\n0,60,explore\n60,120,threat\n",
    "frame-changes.csv": "frame,mode\n0,explore\n60,threat\n",
    "losslesscut.tsv": "Start\tEnd\tName\n00:00:00.000\t00:00:06.000\texplore\n0:06\t0:12\tthreat",
    "losslesscut.csv": '0,6,"explore"\n6,12,"threat"\n',
    "boris.csv": (
        "Observation id,Media file name,Behavior,Behavior type,Start (s),Stop (s),Duration (s)\n"
        "a,C:\\clips\\run.mp4,explore,STATE,0.000,6.000,6\na,C:\\clips\\run.mp4,threat,STATE,6,12,6"
    ),
    "boris-events.tsv": (
        "Observation id\ta\n\nTime\tMedia file path\tBehavior\tStatus\n0\trun.mp4\texplore\tSTART\n"
        "6\trun.mp4\texplore\tSTOP\n6\trun.mp4\tthreat\tSTART\n12\trun.mp4\tthreat\tSTOP\n"
    ),
    "elan.txt": (
        "mode\t\t00:00:00.000\t0.0\t00:00:06.000\t6.0\t00:00:06.000\t6.0\texplore\n"
        "speech\tAnn\t00:00:01.000\t1.0\t00:00:02.000\t2.0\t00:00:01.000\t1.0\toh, no\n"
        "mode\t\t00:00:06.000\t6.0\t00:00:12.000\t12.0\t00:00:06.000\t6.0\tthreat\n"
    ),
    "elan-ms.txt": "play\t0\t6000\texplore\nplay\t6000\t12000\tthreat\n",
    "elan-header.txt": (
        '"Begin Time - ss.msec"\t"End Time - ss.msec"\t"default"\n0\t6\texplore\n6\t12\tthreat\n'
    ),
    "elan-tiers.txt": (
        'notes\t\t1.0\t2.0\t1.0\t"hm\nlives\t\t3.0\t4.0\t1.0\t3\n'
        "mode\t\t0.0\t6.0\t6.0\texplore\nmode\t\t6.0\t12.0\t6.0\tthreat\n"
    ),
    "elan-columns.txt": (
        "Begin Time - ss.msec\tEnd Time - ss.msec\tmode\tspeech\t\n"
        "0.0\t6.0\texplore\t\t\n5.0\t9.0\t\toh no\t\n6.0\t12.0\tthreat\t\t\n"
    ),
    "elan-title.txt": "Tuesday, player 2\nmode\t\t0.0\t6.0\texplore\nmode\t\t6.0\t12.0\tthreat\n",
    "elan-titles.txt": (
        "Tier\tParticipant\tBegin Time - ss.msec\tDuration - ss.msec\tAnnotation\n"
        "mode\t\t0.0\t6.0\texplore\nspeech\t\t1.0\t2.0\thm\nmode\t\t6.0\t6.0\tthreat\n"
    ),
    "losslesscut-tags.csv": "Start,End,Name,category\n0,6,explore,outdoor\n6,12,threat,\n",
    "boris-offset.csv": (
        "Source,Time offset (s),Media duration (s),Behavior,Start (s),Stop (s),Media file name\n"
        "player #1:run.mp4,3,12.000,explore,3,9,run.mp4\nplayer #1:run.mp4,3,12,threat,9,15,run.mp4"
    ),
    "studio-24.json": studio((1, 144, "explore"), (145, 288, "threat")),
    "studio.json": studio((1, 60, "explore"), (61, 120, "threat")),
    "studio-min.json": studio((1, 60, "explore"), (61, 120, "threat"), minimal=True),
}


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return green_then_red(tmp_path_factory.mktemp("exports") / "run.mp4", seconds=6)


@pytest.fixture(autouse=True)
def run(recording, own_folder):
    shutil.copy(recording, "run.mp4")


def gather(*inputs, label_fps=None):
    found = gather_labelled(inputs, MODES, FrameRates(30, label_fps), failures := [])
    return [(video.path.name, video.spans) for video in found.videos], found.warnings, failures


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_clean_labels_however_it_is_given(name):
    table = Path(name)
    table.write_text(FORMS[name])
    clean = ([("run.mp4", CLEAN)], [], [])
    assert gather("run.mp4", table) == clean
    table = table.rename(table.with_stem("run"))
    assert gather("run.mp4") == gather(".") == gather(table) == gather(table, "run.mp4") == clean


def test_an_export_of_several_recordings_finds_each():
    shutil.copy("run.mp4", "other.mp4")
    rows = "D:/a/run.mp4,boss,STATE,1,2\nother.mp4,death,POINT,3,3\ngone.mp4,boss,STATE,1,2\n"
    Path("run.csv").write_text("Media file,Behavior,Behavior type,Start (s),Stop (s)\n" + rows)
    videos, _, [failure] = gather("run.csv")
    assert videos == [("run.mp4", [(1, 2, "boss")]), ("other.mp4", [(3, 3.5, "death")])]
    assert "gone.mp4 is not there" in failure
    assert gather("run.mp4")[0] == videos[:1]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("run.csv", "start,end,mode\n0,59,explore\n60,119,threat\n", "start_frame or start_ms"),
        ("run.csv", "start_frame,end_frame,mode\n0:00,0:06,explore\n", "line 2: start frame"),
        ("run.csv", "Time,Behavior,Status\n1,threat,START\n", "line 2: threat starts, but never"),
        ("run.txt", "a\t0.0\t1.0\tx\nb\t1.0\t2.0\ty\n", "the tiers a, b"),
        ("run.txt", "0\t1\tx\n2\tsoon\ty\n", "line 2: needs a start"),
        ("run.txt", "0\tsoon\tx\n1\t2\ty\n", "line 1: needs a start"),
        ("run.txt", "Notes from Tuesday\n", "holds no labels"),
        ("run.json", '[{"annotations": 3}]', "not a Label Studio export"),
        ("notes.csv", "start,end,mode\n0,6,explore\n", "names no recording"),
    ],
)
def test_what_cannot_be_read_names_its_cause(name, content, cause):
    Path(name).write_text(content)
    videos, _, [failure] = gather(name)
    assert cause in failure and not videos


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("Start,End,Name\n0,6,explore\n7,,\n6,12,threat\n", "markers"),
        ("0,6,explore\n7,,here\n6,12,threat\n", "markers"),
        ("mode\t\t0.0\t6.0\texplore\nmode\t\t6.0\t6.0\tthreat\n", "begin and duration"),
    ],
)
def test_a_guess_about_an_export_is_stated(content, said):
    Path("run.txt").write_text(content)
    videos, [warning], _ = gather("run.txt")
    assert videos == [("run.mp4", CLEAN)] and said in warning


@pytest.mark.parametrize(
    "events",
    [
        "Start (s),Stop (s)\n{0},run.mp4,STATE,10,15",
        "Time\n{0},run.mp4,START,10\n{0},b.mp4,STOP,15",
    ],
)
def test_time_runs_on_across_a_playlist(events):
    shutil.copy("run.mp4", "b.mp4")
    header = "Source,Media duration (s),Behavior,Media file name,Behavior type,"
    Path("boris.csv").write_text(header + events.format("player #1:run.mp4;b.mp4,12;12,threat"))
    assert gather("boris.csv")[0] == [
        ("run.mp4", [(10, 12, "threat")]),
        ("b.mp4", [(0, 3, "threat")]),
    ]


@pytest.mark.parametrize(
    "video",
    [
        "/data/local-files/?d=clips/my%20run%20(2).mp4",
        "https://example.org/my%20run%20(2).mp4?token=a/b",
        "/data/upload/3/0a1b2c3d-my_run_2.mp4",
    ],
)
def test_label_studios_name_for_a_file_finds_it(video):
    shutil.copy("run.mp4", "my run (2).mp4")
    Path("all.json").write_text(studio((1, 60, "explore"), (61, 120, "threat"), video=video))
    assert gather("all.json") == ([("my run (2).mp4", CLEAN)], [], [])


def test_label_studios_rate_is_stated_and_can_be_given():
    Path("run.json").write_text(studio((25, 48, "threat")))
    videos, [warning], _ = gather("run.json")
    assert videos[0][1] == [(1, 2, "threat")] and "counted at 24" in warning
    assert gather("run.json", label_fps=12) == ([("run.mp4", [(2, 4, "threat")])], [], [])


def test_moments_may_have_a_row_of_totals():
    Path("moments.csv").write_text("source,moment,mode\nrun.mp4,1,threat\nTotal,1,1\n")
    assert gather("moments.csv") == ([("run.mp4", [(1, 1.1, "threat")])], [], [])


def test_both_spellings_of_an_accent_are_one_mode():
    Path("run.csv").write_text(
        "start,end,mode\n0,6,m\u00eal\u00e9e\n6,12,me\u0302le\u0301e", "utf-8"
    )
    assert {span.label for span in gather("run.mp4")[0][0][1]} == {"m\u00eal\u00e9e"}
    Path("old.toml").write_text('modes."\\u00e9".looks = ["a"]\nmodes."e\\u0301".looks = ["b"]')
    assert load_modes("old.toml").modes["\u00e9"].looks == ["a", "b"]


def test_labels_past_the_end_are_cut_with_a_warning():
    Path("run.csv").write_text("start,end,mode\n0,6,explore\n6,15,threat\n15,18,barter\n")
    videos, [warning], _ = gather("run.mp4")
    assert videos == [("run.mp4", CLEAN)] and "0:18.0, past its end at 0:12.0" in warning


def test_a_video_that_no_given_table_names_has_no_labels():
    shutil.copy("run.mp4", "other.mp4")
    Path("boris.csv").write_text(FORMS["boris.csv"])
    assert "other.mp4: has no labels" in gather("other.mp4", "boris.csv")[2][0]


def test_an_action_log_may_have_other_columns():
    Path("run.csv").write_text("time,name,action\n3,Ann,attack\n")
    assert gather("run.mp4")[0] == [("run.mp4", [(2, 3, "threat")])]


def test_an_action_called_sum_is_no_row_of_totals():
    Path("run.csv").write_text("action,time\nsum,3\nTotal,3\n")
    marks = read_marks(Path("run.csv"), lambda action: ["puzzle"] * (action == "sum"), [])
    assert [mark[:3] for mark in marks] == [(2, 3, "puzzle")]


@pytest.mark.parametrize(
    ("label", "modes"),
    [
        ("Threat, explore", ["explore", "threat"]),
        ("threat/explore", ["explore", "threat"]),
        ("threat and boss", ["boss", "threat"]),
        ("hide and seek", ["hide and seek"]),
        ("run, jump", ["run, jump"]),
        ("No mode", []),
        ("'+1 up", ["+1 up"]),
    ],
)
def test_a_label_is_parted_where_that_is_evident(label, modes):
    meant = understood([label, "boss"], ["threat", "explore", "run, jump"])
    assert split_modes(meant[label]) == modes


def test_a_misspelt_mode_is_pointed_out():
    [warning] = misspellings(["treat", "threat", "fishing"], MODES.modes)
    assert "'treat' is a new mode; if you meant 'threat'" in warning
