import re
from pathlib import Path

import playlens

SOURCE = Path(playlens.__file__).parent
LAYERS = (
    "base", "footage", "perception", "modes", "anomalies", "alife", "results", "interpreter",
    "classifier", "looking", "analysis", "monitor", "report", "tasks", "cli",
)  # fmt: skip
STRANGERS = {
    "modes": {"footage", "perception"},
    "anomalies": {"footage", "perception", "modes"},
    "report": {"perception", "modes", "anomalies", "interpreter", "analysis"},
}


def test_imports_run_one_way():
    for path in SOURCE.rglob("*.py"):
        layer = path.relative_to(SOURCE).parts[0].removesuffix(".py")
        if not layer.startswith("__"):
            imported = set(re.findall(r"from playlens\.(\w+)", path.read_text("utf-8")))
            allowed = set(LAYERS[: LAYERS.index(layer) + 1]) - STRANGERS.get(layer, set())
            assert imported <= allowed, path
