"""`demo`: the whole tool, on Freedoom footage that comes with it."""

import filecmp
import shutil
from functools import partial
from pathlib import Path

from playlens.base.files import DATA, prepare_file, writing
from playlens.base.types import PathLike
from playlens.perception.loading import Models
from playlens.tasks.analyze import Analyzed, analyze
from playlens.tasks.learn import learn
from playlens.tasks.teach import teach


def demo(output: PathLike = "playlens-demo", *, models: Models | None = None) -> Analyzed:
    """Teach and learn from good footage, then judge three runs of a broken build.

    The footage is copied to `output/footage`, to try the other commands on.
    """
    output = Path(output)
    footage = output / "footage"
    for source in (DATA / "demo").rglob("*.*"):
        copy = footage / source.relative_to(DATA / "demo")
        prepare_file(copy, "the demo's file", partial(filecmp.cmp, source, shallow=False))
        with writing(copy):
            shutil.copyfile(source, copy)
    modes = teach(footage / "good", output / "freedoom.modes", models=models)
    normal = learn(footage / "good", output / "freedoom.normal")
    return analyze(
        footage / "broken-build", output, modes=modes.path, normal=normal.path, models=models
    )
