import tomllib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from playlens import PlaylensError
from playlens.modes.modeset import load_modes, split_modes
from playlens.modes.pictures import SKETCH_SIZE, WITH_CELLS
from playlens.modes.teaching import PictureExample, with_examples
from tests.helpers import COLOUR_MODES


def load(text):
    Path("m.toml").write_bytes(text.encode())
    return load_modes("m.toml")


def test_a_file_from_notepad_is_the_same_file():
    typed = COLOUR_MODES.replace("threat", "Threat").replace("looks", "Looks").replace("\n", "\r\n")
    assert load("\ufeff" + typed) == load(COLOUR_MODES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[modes.a]\nlooks = [oops]", "line 2"),
        ('[modes.a]\nlook = ["x"]', r"modes\.a\.look"),
        ('[modes.a]\nactions = ["x"]', "no `looks` and no `examples`"),
        ('[modes.a]\nlooks = ["x"]\n[modes.A]\nlooks = ["y"]', "differ only in case"),
        ('[modes.none]\nlooks = ["x"]', r"under \[none\]"),
        ("format = 4", "upgrade playlens"),
        ('taught = 3\n[modes.a]\nlooks = ["x"]', "taught"),
        ('[modes.a]\nlooks = ["x"]\n[taught]\nlabels = [1]\nsources = []', "taught"),
        ("", "modes"),
    ],
)
def test_bad_files_name_the_cause(text, message):
    with pytest.raises(PlaylensError, match=message):
        load(text)


def test_a_set_of_format_1_keeps_all_that_it_was_given():
    path = Path(__file__).parents[1] / "stored" / "release-1" / "taught.modes"
    (migrated := load_modes(path)).save(Path("saved"))
    old, new = (tomllib.loads(own.read_text("utf-8")) for own in (path, Path("saved")))
    del new["taught"]["details"]
    assert new == old | {"format": 2} and load_modes("saved") == migrated
    assert migrated.taught.vector_only.all()


def test_the_longest_action_wins():
    modes = load(COLOUR_MODES)
    commands = ("Attack the troll", "run away now", "run north", "sing", "")
    assert [modes.mode_of_action(c) for c in commands] == [
        ["threat"],
        ["threat"],
        ["explore"],
        [],
        [],
    ]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.text(max_size=12), st.text(min_size=1).map(lambda text: f"x{text}x"))
def test_taught_sets_survive_saving(label, text):
    names = split_modes(label)
    picture = PictureExample(
        np.array([0.5, -0.25]),
        np.ones(WITH_CELLS, np.uint8),
        np.ones(SKETCH_SIZE, np.uint8),
        names,
        text,
        0,
    )
    taught = with_examples(
        load(COLOUR_MODES), [picture], [(text, names)], {"name": "m", "weights": "w"}
    )
    taught.save(Path("saved"))
    assert load_modes("saved") == taught
    assert load_modes("saved").taught.vectors().tolist() == [[0.5, -0.25]]
