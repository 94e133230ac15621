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
from playlens.base import devices
from playlens.cli.app import main

class Missing:
    def find_spec(self, name, *_):
        if name in ("torch", "transformers", "sentence_transformers"):
            raise ModuleNotFoundError(f"No module named {name!r}")

def no_version(name):
    raise devices.PackageNotFoundError(name)

sys.meta_path.insert(0, Missing())
devices.version = no_version
main(sys.argv[1:])
"""


def light(*arguments):
    command = [sys.executable, "-c", WITHOUT_TORCH, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_torch_comes_with_the_extras_that_need_it_and_not_with_the_plain_install():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    assert {need.partition(">")[0] for need in extras["torch"]} == set(HEAVY)
    assert not [need for need in project["dependencies"] if need.startswith(HEAVY)]
    assert all("playlens[torch]" in extras[name] for name in ("ocr", "search", "googlenet"))


@pytest.mark.real_model
def test_modes_anomalies_and_search_need_no_torch(toy):
    run = light("analyze", toy.faulty, "--normal", toy.normal, "--end", 6, "--fail-on-anomaly")
    assert run.returncode == 1, run.stderr
    assert light("search", "discs on a green field", "--weak").stdout.count("faulty") > 0


def test_what_needs_torch_says_how_to_get_it(toy):
    run = light("learn", toy.good, "--detector", "vae")
    assert run.returncode == 2 and 'pip install ".[torch]"' in run.stderr


def test_it_says_so_before_it_looks_for_a_model(tmp_path):
    run = light("classify", "--text", "An orc attacks.", "--text-model", tmp_path)
    assert run.returncode == 2 and "PyTorch is needed for modes of text" in run.stderr
