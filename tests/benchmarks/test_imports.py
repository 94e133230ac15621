import importlib
from pathlib import Path

import pytest

import benchmarks


@pytest.mark.parametrize("path", sorted(Path(benchmarks.__file__).parent.glob("[!_]*.py")))
def test_a_benchmark_still_finds_what_it_uses(path):
    assert importlib.import_module(f"benchmarks.{path.stem}").__doc__
