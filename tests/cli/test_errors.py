import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import playlens
from tests.helpers import green_then_red


def test_help_needs_no_heavy_library():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "playlens", "--help"],
        capture_output=True,
        text=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "analyze" in run.stdout and "typer" in imported
    assert not imported & {"torch", "transformers", "sklearn", "av", "cv2"}


def test_every_export_loads_and_is_documented():
    assert all(getattr(playlens, name).__doc__ for name in playlens.__all__)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-o blocked/out", "blocked/out: can't be written"),
        ("--crop 0,0,640,360", "shares of the frame"),
        ("--ignore top", "not a region"),
        ("--start 5 --end 2", "start < end"),
        ("--start soon", "not a time"),
        ("--fps 0", "fps is 0"),
        ("--method magic", "unknown method"),
        ("--no-modes", "nothing to do"),
        ("--modes gone.toml", "gone.toml: can't be read"),
        ("--normal run.mp4", "not a normal model"),
        ("--sensitivity nan", "sensitivity is nan"),
        ("--jobs 0", "--jobs"),
        ("--image-model empty", "empty: the model can't be loaded (config.json is missing)"),
        ("--image-model damaged", "damaged: the model can't be loaded"),
        ("--image-model bare", "bare: the model can't be loaded (config.json is missing)"),
    ],
)
def test_one_line_and_exit_2(cli, arguments, cause):
    Path("blocked").touch()
    weights = safetensors.numpy.save({"x": np.zeros(99)})
    for folder, content in (("empty", None), ("damaged", weights[:-9]), ("bare", weights)):
        Path(folder).mkdir()
        if content:
            Path(folder, "model.safetensors").write_bytes(content)
    run = cli("analyze", green_then_red("run.mp4"), *arguments.split())
    assert (run.status, run.out) == (2, "")
    assert run.err.splitlines() == run.errors and len(run.errors) == 1 and cause in run.err


def test_no_network_for_the_first_download(tmp_path):
    with socket.socket() as closed:  # ours, and not listening
        closed.bind(("127.0.0.1", 0))
        offline = {
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "HF_HUB_CACHE": str(tmp_path),
            "HF_ASSETS_CACHE": str(tmp_path),
        }
        command = [sys.executable, "-m", "playlens", "demo"]
        run = subprocess.run(command, env=os.environ | offline, capture_output=True, text=True)
    [line] = run.stderr.splitlines()
    assert run.returncode == 2 and "siglip2" in line and "network" in line


def test_a_missing_extra_names_its_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    assert 'pip install ".[alife]"' in cli("simulate").errors[0]
