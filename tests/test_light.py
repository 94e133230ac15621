"""The install without PyTorch."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
HEAVY = ("torch", "transformers", "sentence-transformers")
WITHOUT_TORCH = """
import sys
from playlens.base import devices, torch_loading
from playlens.cli.app import main

class Missing:
    def find_spec(self, name, *_):
        if name in ("torch", "transformers", "sentence_transformers"):
            raise ModuleNotFoundError(f"No module named {name!r}")

def no_version(name):
    raise devices.PackageNotFoundError(name)

sys.meta_path.insert(0, Missing())
devices.version = torch_loading.version = no_version
main(sys.argv[1:])
"""


def light(*arguments):
    command = [sys.executable, "-c", WITHOUT_TORCH, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_it_is_the_whole_package_less_three_needs():
    whole, own = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        for folder in (ROOT, ROOT / "light")
    )
    whole["dependencies"] = [d for d in whole["dependencies"] if d.partition(">")[0] not in HEAVY]
    assert own == {name: whole[name] for name in own} and {"dependencies", "version"} < own.keys()


@pytest.mark.real_model
def test_modes_anomalies_and_search_need_no_torch(toy):
    run = light("analyze", toy.faulty, "--normal", toy.normal, "--end", 6, "--fail-on-anomaly")
    assert run.returncode == 1, run.stderr
    assert light("search", "discs on a green field", "--weak").stdout.count("faulty") > 0


def test_what_needs_torch_says_how_to_get_it(toy):
    run = light("learn", toy.good, "--detector", "vae")
    assert run.returncode == 2 and "pip install ." in run.stderr


def test_it_says_so_before_it_looks_for_a_model(tmp_path):
    run = light("classify", "--text", "An orc attacks.", "--text-model", tmp_path)
    assert run.returncode == 2 and "PyTorch is needed for modes of text" in run.stderr
