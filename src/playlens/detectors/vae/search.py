"""The paper's proposal: evolving the VAE's shape and training, with no real anomaly to go by."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors.numpy

from playlens.base import cache, progress
from playlens.base.arrays import Arrays
from playlens.base.errors import import_extra
from playlens.base.types import Array
from playlens.detectors.vae.network import CHANNELS, LATENT, SIDE, WORKING, Network, Recipe, train

DEEPEST = 4  # times the first block's channels, as in the fixed network
FIXED = {
    "width": CHANNELS[0], "blocks": len(CHANNELS), "latent": LATENT, "rate": WORKING.rate,
    "rate_decay": WORKING.rate_decay, "kl_weight": WORKING.kl_weight,
}  # fmt: skip
GENERATIONS, SMALLEST_POPULATION, LARGEST_POPULATION = 3, 2, 12
# Every network tells the paper's wholly shuffled picture from a real one, or none does. Only
# surrogates that are harder to see can rank them.
SHUFFLED_SIDES = 4, 8, SIDE  # pixels a side of the squares within which pixels are shuffled
SPOILED_SIDES = 16, 32  # of the part of the picture that is shuffled so
JUDGED_IMAGES = 300


def best_network(
    training: Array, validation: Array, tries: int, seed: int
) -> tuple[Network, dict[str, float]]:
    """The winner and its settings. The fixed network is tried first, and wins a tie.

    Each try is cached, and the sampler is seeded, so a rerun resumes.
    """
    optuna = import_extra("optuna", "search")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    population = int(np.clip(tries // GENERATIONS, SMALLEST_POPULATION, LARGEST_POPULATION))
    sampler = optuna.samplers.NSGAIISampler(population_size=population, seed=seed)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.enqueue_trial(FIXED)
    footage = cache.key("vae", seed, training.tobytes(), validation.tobytes())
    good = validation[:: -(-len(validation) // JUDGED_IMAGES)]
    spoiled = surrogates(good, np.random.default_rng(seed))

    def attempt(recipes: list[Recipe]) -> list[bytes]:
        network, _ = train(training, validation, recipes[0], seed)
        score = np.array([separation(network.errors(good), network.errors(spoiled))])
        return [safetensors.numpy.save(network.arrays() | {"score": score})]

    best: Arrays = {}
    for _ in progress.track(range(tries), "Searching"):
        recipe = _recipe(settings := _suggested(trial := study.ask()))
        [entry] = cache.each([recipe], [cache.key(footage, recipe)], attempt)
        score = (tried := safetensors.numpy.load(entry))["score"].item()
        study.tell(trial, score)
        if not best or score > best["score"].item():
            best, found = tried, settings | {"score": score}
    return Network.from_arrays(best), found | {"tries": tries, "fixed_score": study.trials[0].value}


def _suggested(trial: Any) -> dict[str, float]:
    return {
        "width": trial.suggest_int("width", 8, 32, step=8),
        "blocks": trial.suggest_int("blocks", 2, 5),
        "latent": trial.suggest_int("latent", 8, 256, log=True),
        "rate": trial.suggest_float("rate", 2e-4, 8e-3, log=True),
        "rate_decay": trial.suggest_float("rate_decay", 0.8, 0.95),
        "kl_weight": trial.suggest_float("kl_weight", 1e-7, 1e-4, log=True),
    }


def _recipe(settings: Mapping[str, float]) -> Recipe:
    channels = [int(settings["width"]) * min(2**n, DEEPEST) for n in range(int(settings["blocks"]))]
    return Recipe(
        settings["rate"], settings["rate_decay"], settings["kl_weight"],
        as_in_paper=False, channels=tuple(channels), latent=int(settings["latent"]),
    )  # fmt: skip


def surrogates(images: Array, rng: np.random.Generator) -> Array:
    """Each image, with the pixels of one part of it shuffled within small or large squares."""
    spoiled = images.copy()
    for image in spoiled:
        size = rng.choice(SPOILED_SIDES)
        side, (top, left) = min(rng.choice(SHUFFLED_SIDES), size), rng.integers(SIDE - size, size=2)
        for row in range(top, top + size, side):
            for column in range(left, left + size, side):
                square = image[row : row + side, column : column + side]
                square[:] = rng.permutation(square.reshape(-1, 3)).reshape(square.shape)
    return spoiled


def separation(good: Array, spoiled: Array) -> float:
    """The area under the ROC curve. Errors that are not numbers, from a diverged network, lose."""
    return float((spoiled[:, None] > good).mean())
