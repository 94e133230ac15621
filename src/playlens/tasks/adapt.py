"""`adapt`: fine-tune the sentence encoder on a game's own words."""

import itertools
import math
import re
from dataclasses import dataclass, replace
from pathlib import Path

from playlens.base.errors import PlaylensError
from playlens.base.files import prepare_folder, read_text, staged
from playlens.base.types import PathLike, Paths, as_paths
from playlens.footage.discovery import files_in
from playlens.labels.subtitles import read_subtitles
from playlens.labels.tables import TABLE_SUFFIXES, read_table
from playlens.perception.loading import Models
from playlens.perception.sentences import (
    TUNING_BATCH,
    fine_tune,
    load_sentence_model,
    neighbour_accuracy,
)
from playlens.pipeline.mode_model import split_sentences
from playlens.tasks.evaluate import evaluate

LEAST_PAIRS = 40
MAX_HELD_OUT = 300
MAX_STEPS = 300
SUFFIXES = {".txt", ".md", ".log", ".srt", ".vtt", *TABLE_SUFFIXES}


@dataclass(frozen=True)
class Adaptation:
    """Each measure is a pair: before and after.

    Attributes:
        neighbour_accuracy: How often a held-out sentence picks out its follower.
        macro_f1: On the labelled texts, if any were given.
    """

    path: Path
    pairs: int
    neighbour_accuracy: tuple[float, float]
    macro_f1: tuple[float, float] | None


def adapt(
    corpus: Paths,
    output: PathLike = "adapted-encoder",
    *,
    labelled: Paths = (),
    modes: PathLike | None = None,
    steps: int | None = None,
    seed: int = 0,
    models: Models | None = None,
) -> Adaptation:
    """Write an encoder folder for `--text-model`, and measure whether it is any better.

    Args:
        corpus: Manuals and dialogue: text files, subtitles, tables of `text`, or folders.
        labelled: Tables of `text,modes` to score the modes on, before and after.
        steps: Batches to train on; by default one pass, up to 300.
    """
    output, models = Path(output), models or Models()
    if output.exists() and (output.is_file() or any(output.iterdir())):
        raise PlaylensError(f"{output}: already exists; give -o a new folder")
    if (steps is not None and steps < 1) or seed < 0:
        raise PlaylensError("give --steps of 1 or more, and a --seed of 0 or more")
    files = [f for p in as_paths(corpus) for f in (files_in(p, SUFFIXES) if p.is_dir() else [p])]
    pairs = list(
        dict.fromkeys(pair for file in files for pair in itertools.pairwise(_sentences(file)))
    )
    if len(pairs) < LEAST_PAIRS:
        raise PlaylensError(
            f"the corpus has {len(pairs)} pairs of sentences; give {LEAST_PAIRS} or more"
        )
    prepare_folder(output.parent)

    def macro_f1(encoder: str) -> float:
        scored = evaluate("modes", labelled, modes=modes, models=replace(models, text=encoder))
        if scored.failures:
            raise PlaylensError("\n".join(scored.failures))
        return scored.scores.macro_f1

    f1_before = macro_f1(models.text) if as_paths(labelled) else None
    held = min(MAX_HELD_OUT, len(pairs) // 5)
    training, held_out = pairs[: -held - 1], pairs[-held:]
    model = load_sentence_model(models.text)
    before = neighbour_accuracy(model, held_out)
    one_pass = min(MAX_STEPS, math.ceil(len(training) / TUNING_BATCH))
    fine_tune(model, training, steps or one_pass, seed)
    after = neighbour_accuracy(model, held_out)
    with staged(output, last="modules.json") as stage:
        model.save(str(stage), create_model_card=False)
    scores = None if f1_before is None else (f1_before, macro_f1(str(output)))
    return Adaptation(output, len(pairs), (before, after), scores)


def _sentences(path: Path) -> list[str]:
    if path.suffix.lower() in TABLE_SUFFIXES:
        passages = [row["text"] for row in read_table(path, ["text"])]
    elif path.suffix.lower() in (".srt", ".vtt"):
        passages = [cue.label for cue in read_subtitles(path)]
    else:
        passages = re.split(r"\n\s*\n", read_text(path))
    sentences = (
        " ".join(part.split()) for passage in passages for part in split_sentences(passage)
    )
    return [sentence for sentence in sentences if any(map(str.isalpha, sentence))]
