import math
from pathlib import Path

import numpy as np
import pytest

import playlens
from playlens.detectors.normal.model import load_normal
from playlens.detectors.vae import network as vae_network
from playlens.detectors.vae import search
from playlens.detectors.vae.detector import Averager
from tests.helpers import GREY, flat, write_video


@pytest.mark.parametrize("rate", [10, 60])
def test_decay_is_in_seconds_at_any_frame_rate(rate):
    averager = Averager(0.5)
    for frame in range(rate // 2 + 1):
        averager.push(frame / rate, flat(0 if frame else 200))
    assert averager.image().mean() == pytest.approx(200 / math.e, abs=1)


def test_the_up_test_needs_three_rising_strips_of_five():
    rising = np.repeat([1, 2, 3, 4], 5).tolist()
    assert vae_network.is_overfitting(rising)
    assert not vae_network.is_overfitting(rising[5:])
    assert not vae_network.is_overfitting([*rising, 5])
    assert not vae_network.is_overfitting(np.repeat([1, 3, 2, 4], 5).tolist())


def test_the_plateau_needs_five_small_changes_in_a_row():
    assert vae_network.has_plateaued([9, *(0.1 - 9e-5 * np.arange(6))])
    assert not vae_network.has_plateaued([9, *(0.1 - 9e-5 * np.arange(5))])


def test_the_threshold_is_the_smallest_of_the_best_candidates():
    training = np.arange(5.0)  # Q3 = 3 and IQR = 2, so the candidates are 3, 4, ... 23
    assert vae_network.best_candidate(training, np.array([1, 4.5]), np.array([9, 30])) == (5, 1)


def test_working_defaults_find_a_plain_fault(toy, monkeypatch):
    monkeypatch.setattr(vae_network, "MAX_EPOCHS", 8)
    learned = playlens.learn(toy.good, "vae.normal", detector="vae")
    assert not any("collapsed" in warning for warning in learned.warnings)
    [result] = playlens.analyze(toy.faulty, "out", no_modes=True, normal="vae.normal").results
    assert any(a.start < 9.7 < a.end < 12 and a.region[0] > 0.5 for a in result.anomalies)


def test_the_papers_recipe_warns_of_surrogates_at_chance(monkeypatch):
    monkeypatch.setattr(vae_network, "MAX_EPOCHS", 2)
    learned = playlens.learn(
        write_video("plain.mp4", [flat(60 + 20 * (n % 6)) for n in range(100)]),
        "a",
        detector="vae-paper",
    )
    assert any("near chance (50%)" in warning for warning in learned.warnings)


def test_collapse_is_noticed():
    network, images = vae_network.Network(), np.stack([flat(GREY, (64, 64))] * 2)
    for bias, collapsed in ((0, True), (1, False)):
        network.encoder[-1].weight.data.zero_()
        network.encoder[-1].bias.data.fill_(bias)
        assert network.has_collapsed(images) == collapsed


@pytest.fixture
def trained(monkeypatch):
    """The recipes that a search trains, for one epoch each."""
    recipes = []
    monkeypatch.setattr(vae_network, "MAX_EPOCHS", 1)
    monkeypatch.setattr(search, "train", lambda *a: recipes.append(a[2]) or vae_network.train(*a))
    return recipes


def test_a_search_resumes_and_its_winner_is_stored(toy, cli, trained, monkeypatch):
    def separation(good, spoiled):
        if len(trained) == 3:
            raise KeyboardInterrupt
        return 0.9 if len(trained) == 2 else 0.6

    monkeypatch.setattr(search, "separation", separation)
    with pytest.raises(KeyboardInterrupt):
        playlens.learn(toy.clean, detector="vae", search=5)
    run = cli("learn", toy.clean, "--detector", "vae", "--search", 5)
    assert trained[0] == vae_network.WORKING and trained[3] == trained[2] and len(trained) <= 6
    assert "score 0.9, tries 5, fixed_score 0.6" in run.out
    model, winner = load_normal(Path("game.normal")), trained[1]
    assert model.header.search["latent"] == winner.latent != vae_network.LATENT
    stored, shaped = model.scorer.network, vae_network.Network(winner.channels, winner.latent)
    assert repr(stored) == repr(shaped)
    assert playlens.analyze(toy.clean, no_modes=True, normal="game.normal").results[0].complete


def test_surrogates_keep_their_colours_and_a_diverged_network_loses():
    images = np.random.default_rng(0).integers(256, size=(20, 64, 64, 3), dtype="u1")
    spoiled = search.surrogates(images, np.random.default_rng(0))
    assert (spoiled.sum(axis=(1, 2)) == images.sum(axis=(1, 2))).all()
    assert (spoiled != images).any(axis=3).mean(axis=(1, 2)) == pytest.approx(0.15, abs=0.105)
    assert search.separation(np.array([1, 3]), np.array([2, 4])) == 0.75
    assert search.separation(np.full(2, np.nan), np.full(2, np.nan)) == 0


@pytest.mark.parametrize(("detector", "tries"), [("default", 5), ("vae-paper", 5), ("vae", 0)])
def test_a_search_that_makes_no_sense_is_refused(toy, detector, tries):
    with pytest.raises(playlens.PlaylensError, match="search"):
        playlens.learn(toy.clean, detector=detector, search=tries)
