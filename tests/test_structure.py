import ast
from pathlib import Path

import playlens

SOURCE = Path(playlens.__file__).parent
# Each layer, and the layers that it may import.
LAYERS = {
    "base": set(),
    "footage": {"base"},
    "labels": {"base", "footage"},
    "perception": {"base"},
    "modes": {"base", "results"},
    "places": {"base"},
    "detectors": {"base", "footage", "perception", "places", "results"},
    "alife": {"base"},
    "results": {"base"},
    "faults": {"base", "results"},
    "pipeline": {
        "base", "footage", "labels", "perception", "modes", "detectors", "results", "faults",
        "places",
    },
    "reporting": {"base", "results"},
}  # fmt: skip
LAYERS["tasks"] = set(LAYERS)
LAYERS["cli"] = set(LAYERS)


def imported_layers(code):
    """However the import is spelled, and also inside a function."""
    names = []
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "a relative import would hide its layer"
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    # The package itself hands out `tasks`.
    return {[*name.split("."), "tasks"][1] for name in names if name.split(".")[0] == "playlens"}


def test_every_spelling_of_an_import_is_seen():
    code = "import playlens.cli.app, playlens, os\ndef f():\n from playlens import reporting"
    assert imported_layers(code) == {"cli", "tasks", "reporting"}


def test_every_module_is_in_a_layer():
    found = {path.relative_to(SOURCE).parts[0] for path in SOURCE.rglob("*.py")}
    assert found - {"__init__.py", "__main__.py"} == set(LAYERS)


def test_imports_run_one_way():
    for layer, allowed in LAYERS.items():
        for path in (SOURCE / layer).rglob("*.py"):
            assert imported_layers(path.read_text("utf-8")) <= allowed | {layer}, path
