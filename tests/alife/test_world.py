import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import playlens
from playlens.alife import rules
from playlens.alife.parameters import load_parameters
from playlens.alife.picture import draw
from playlens.alife.world import World, states

PARAMETERS = load_parameters()
worlds = st.tuples(st.integers(0, 10**6), st.sampled_from([0, 0.5, 1]))


@settings(max_examples=10)
@given(worlds)
def test_the_same_seed_gives_the_same_run_however_it_is_stepped(world):
    whole, parts = World(PARAMETERS, *world), World(PARAMETERS, *world)
    scenes, _ = whole.advance(60)
    assert (np.concatenate([parts.advance(20)[0] for _ in range(3)]) == scenes).all()
    assert (World(PARAMETERS, world[0] + 1, world[1]).advance(60)[0] != scenes).any()


@settings(max_examples=10)
@given(worlds)
def test_energy_comes_only_from_food_and_stays_in_bounds(seeds):
    world = World(PARAMETERS, *seeds)
    for _ in range(150):
        energy, grass = world.animals[..., rules.ENERGY].sum(axis=(1, 2)), world.grass.sum()
        rabbits = (world.animals[0, ..., rules.ENERGY] > 0).sum()
        scenes, census = world.advance(1)
        now = world.animals[..., rules.ENERGY]
        assert now[0].sum() + world.grass.sum() <= energy[0] + grass + PARAMETERS.regrowth * 32**2
        assert now[0].sum() <= energy[0] + rabbits * PARAMETERS.bite
        assert now.min() >= 0 and now[0].max() <= 3 and now[1].max() <= 6
        assert 0 <= world.grass.min() <= world.grass.max() <= 1
        assert np.abs(world.animals[..., rules.LIKES_GRASS : rules.RANDOM]).max() <= 1
        assert scenes[0, ..., 1].sum() == census[0, 0] <= PARAMETERS.rabbit_capacity


@settings(max_examples=10)
@given(worlds)
def test_crowded_animals_never_overwrite_each_other_or_act_twice(seeds):
    barren = {"count": 700, "breeding_age": 200, "step_cost": 0.0, "move_cost": 0.0}
    changes = {
        name: getattr(PARAMETERS, name).model_copy(update=barren) for name in ("rabbit", "wolf")
    }
    world = World(PARAMETERS.model_copy(update={"kill_chance": 0.0, **changes}), *seeds)
    ages = world.animals[..., rules.AGE].sum()
    assert (world.advance(20)[1][:, :2] == 700).all()
    assert (
        world.animals[..., rules.AGE][world.animals[..., rules.ENERGY] > 0].sum()
        == ages + 20 * 1400
    )


def test_followers_are_rare_and_random_rabbits_are_injected():
    reached = [set(states(World(PARAMETERS, seed).advance(3000)[1])) for seed in range(40)]
    assert set.union(*reached) == {"", "leaders", "followers"}
    assert 2 <= sum("followers" in own for own in reached) <= 10
    assert set(states(World(PARAMETERS, 0, 0.5).advance(1000)[1])) == {"", "random"}


def test_the_released_world_is_one_parameter_away():
    Path("p.toml").write_text("mutation = 0.25")
    scenes, _ = World(load_parameters("p.toml"), 0).advance(300)
    assert zlib.crc32(scenes) == 242292814  # as playlens 0.1 gives it


def test_the_picture_does_not_reveal_a_type():
    scenes, census = World(PARAMETERS, 0, 0.5).advance(50)
    scene = scenes[-1]
    assert census[-1, 2] and census[-1, 4]
    assert (
        len(np.unique(draw(scene)[::4, ::4][(scene[..., 1] > 0) & (scene[..., 2] == 0)], axis=0))
        == 1
    )


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("regrowth = -1", "regrowth"),
        ("mutation = nan", "mutation"),
        ("regrowht = 0.1", "regrowht"),
        ("[rabbit]\ncount = 2000", "rabbit.count"),
        ("[wolf]\nsight = 16", "wolf.sight"),
        ("[wolf]\nbreeding_energy = 7", "breeding_energy"),
    ],
)
def test_impossible_parameters_are_refused_by_name(cli, text, name):
    Path("p.toml").write_text(text)
    run = cli("simulate", "--parameters", "p.toml")
    assert run.status == 2 and name in run.errors[0]


def test_extinction_ends_a_run_with_a_message(cli):
    Path("p.toml").write_text("kill_chance = 0")
    run = cli("simulate", "-o", "w", "--parameters", "p.toml")
    assert run.status == 0 and "the wolves died out at step" in run.err


def test_simulate_writes_footage_that_learn_takes():
    [run] = playlens.simulate("w", steps=300)
    assert Path("w/run_0000.csv").read_text() == "start,end,kind\n6.667,10.000,leaders\n"
    assert Path("w/run_0000.png").read_bytes().startswith(b"\x89PNG")
    assert playlens.learn(run.video, "a.normal").seconds == 10
    assert playlens.simulate("again", steps=300)[0].video.read_bytes() == run.video.read_bytes()


@pytest.mark.experiment
def test_the_experiment_runs_at_its_quick_size(tmp_path):
    command = [sys.executable, "-m", "benchmarks.alife", tmp_path, "--quick", "--views", "whole"]
    table = subprocess.run(
        command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=True
    )
    rows = [line.split(" | ") for line in table.stdout.splitlines() if "(L, F)" in line]
    aurocs = {row[2]: float(row[4]) for row in rows}
    assert {"vae-paper", "vae", "searched", "default, polluted"} < aurocs.keys()
    assert min(aurocs["colour"], aurocs["motion"]) > 0.7
