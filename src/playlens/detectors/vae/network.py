"""The variational autoencoder of Soares and Bulitko, and its training."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from playlens.base import devices, progress
from playlens.base.arrays import Arrays
from playlens.base.types import Array

# The paper gives no sizes. These train in about a minute on a CPU.
SIDE = 64  # pixels
CHANNELS = (16, 32, 64, 64)
LATENT = 32  # dimensions
LAYERS_A_BLOCK = 4  # of the encoder
# These are the paper's.
BATCH = 50  # images
MAX_EPOCHS = 100
STRIP, STRIPS = 5, 3  # k and s of Prechelt's UP test
PLATEAU_CHANGE, PLATEAU_LENGTH = 1e-4, 5  # of the validation error; steps in a row
PLATEAU_IMAGES = 100  # validating after every batch is affordable only on a sample
COLLAPSED_NATS = 0.5  # a code with a lower KL divergence holds less than one bit


@dataclass(frozen=True)
class Recipe:
    rate: float
    rate_decay: float  # an epoch
    kl_weight: float
    as_in_paper: bool  # N(0, 0.1) weights, one noise value an image, plateau judged by the batch
    channels: tuple[int, ...] = CHANNELS
    latent: int = LATENT


PAPER = Recipe(rate=1e-4, rate_decay=0.8, kl_weight=1, as_in_paper=True)
# Beside a mean over pixels, the KL term at full weight empties the code.
WORKING = Recipe(rate=2e-3, rate_decay=0.9, kl_weight=0.02 / (SIDE * SIDE * 3), as_in_paper=False)


class Network(nn.Module):
    """The paper names the kinds of layer but not their sizes; these are ours."""

    def __init__(self, channels: Sequence[int] = CHANNELS, latent: int = LATENT) -> None:
        super().__init__()
        steps = list(itertools.pairwise((3, *channels)))
        core = (channels[-1], SIDE >> len(channels), SIDE >> len(channels))
        down: list[nn.Module] = []
        up: list[nn.Module] = [nn.Linear(latent, int(np.prod(core))), nn.Unflatten(1, core)]
        for wide, deep in steps:
            down += [
                nn.Conv2d(wide, deep, 3, padding=1),
                nn.MaxPool2d(2),
                nn.BatchNorm2d(deep),
                nn.ReLU(),
            ]
        for wide, deep in reversed(steps):
            up += [nn.BatchNorm2d(deep), nn.ReLU(), nn.ConvTranspose2d(deep, wide, 4, 2, 1)]
        self.encoder = nn.Sequential(*down, nn.Flatten(), nn.Linear(int(np.prod(core)), 2 * latent))
        self.decoder = nn.Sequential(*up, nn.Sigmoid())

    def arrays(self) -> Arrays:
        return {name: value.cpu().numpy() for name, value in self.state_dict().items()}

    @staticmethod
    def from_arrays(arrays: Mapping[str, Array]) -> "Network":
        """The weights' shapes give the network's."""
        names = (f"encoder.{n}.weight" for n in itertools.count(0, LAYERS_A_BLOCK))
        kernels = [arrays[name] for name in itertools.takewhile(arrays.__contains__, names)]
        network = Network([len(own) for own in kernels], arrays["decoder.0.weight"].shape[1])
        network.load_state_dict({name: torch.tensor(arrays[name]) for name in network.state_dict()})
        return network

    def forward(self, images: Tensor, noise: Tensor | float = 0.0) -> tuple[Tensor, Tensor]:
        """The squared error of each pixel, and each image's KL divergence."""
        mean, log_variance = self.encoder(images).chunk(2, dim=1)
        log_variance = log_variance.clamp(-20, 10)
        rebuilt = self.decoder(mean + noise * (log_variance / 2).exp())
        divergence = (mean**2 + log_variance.exp() - log_variance - 1).sum(dim=1) / 2
        return ((rebuilt - images) ** 2).mean(dim=1), divergence

    def judge(self, images: Array) -> tuple[Array, Array]:
        """`forward` without noise, on uint8 images of shape (count, SIDE, SIDE, 3)."""
        self.eval()
        with torch.inference_mode():
            parts = [self(self.taken(images[i : i + BATCH])) for i in range(0, len(images), BATCH)]
        errors, divergences = (torch.cat(own).cpu().numpy() for own in zip(*parts, strict=True))
        return errors, divergences

    def errors(self, images: Array) -> Array:
        parts = [self.judge(images[i : i + BATCH])[0] for i in range(0, len(images), BATCH)]
        return np.concatenate([part.mean(axis=(1, 2)) for part in parts])

    def has_collapsed(self, images: Array) -> bool:
        return bool(self.judge(images[: 4 * BATCH])[1].mean() < COLLAPSED_NATS)

    def taken(self, images: Array) -> Tensor:
        return torch.tensor(images).to(next(self.parameters()).device).permute(0, 3, 1, 2) / 255


def is_overfitting(epoch_errors: list[float]) -> bool:
    """Prechelt's UP test: the validation error rose over each of the last STRIPS strips."""
    ends = epoch_errors[STRIP - 1 :: STRIP][-STRIPS - 1 :]
    return len(epoch_errors) % STRIP == 0 and len(ends) > STRIPS and bool((np.diff(ends) > 0).all())


def has_plateaued(errors: list[float]) -> bool:
    changes = np.abs(np.diff(errors[-PLATEAU_LENGTH - 1 :]))
    return len(changes) == PLATEAU_LENGTH and bool((changes <= PLATEAU_CHANGE).all())


def train(images: Array, validation: Array, recipe: Recipe, seed: int) -> tuple[Network, str]:
    """The trained network, and the rule that stopped the training."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = Network(recipe.channels, recipe.latent)
        for layer in network.modules() if recipe.as_in_paper else ():
            if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d | nn.Linear):
                for parameter in layer.parameters():
                    nn.init.normal_(parameter, 0, 0.1)
        with devices.turn():
            rule = _fit(network.to(devices.device()), images, validation, recipe)
        return network.cpu(), rule


def _fit(network: Network, images: Array, validation: Array, recipe: Recipe) -> str:
    optimiser = torch.optim.Adam(network.parameters(), recipe.rate)
    schedule = torch.optim.lr_scheduler.ExponentialLR(optimiser, recipe.rate_decay)
    sample = validation[:: -(-len(validation) // PLATEAU_IMAGES)]
    epoch_errors: list[float] = []
    batch_errors: list[float] = []
    for _ in progress.track(range(MAX_EPOCHS), "Training the VAE"):
        for batch in torch.randperm(len(images)).split(BATCH):
            network.train()
            noise = torch.randn(len(batch), 1 if recipe.as_in_paper else recipe.latent)
            error, divergence = network(
                network.taken(images[batch.numpy()]), noise.to(devices.device())
            )
            optimiser.zero_grad()
            (error.mean() + recipe.kl_weight * divergence.mean()).backward()
            optimiser.step()
            if recipe.as_in_paper:
                batch_errors.append(float(network.errors(sample).mean()))
                if has_plateaued(batch_errors):
                    return "plateau"
        schedule.step()
        epoch_errors.append(float(network.errors(validation).mean()))
        if is_overfitting(epoch_errors):
            return "over-fitting"
        if not recipe.as_in_paper and has_plateaued(epoch_errors):
            return "plateau"
    return "epoch limit"


def surrogate_threshold(
    network: Network, images: Array, normal: Array, rng: np.random.Generator
) -> tuple[float, float]:
    """The paper's threshold, and its accuracy on `normal` against their shuffled twins."""
    pixels = normal.reshape(len(normal), -1, 3)
    shuffled = np.stack([rng.permutation(image) for image in pixels]).reshape(normal.shape)
    return best_candidate(*map(network.errors, (images, normal, shuffled)))


def best_candidate(training: Array, normal: Array, surrogates: Array) -> tuple[float, float]:
    """Among Q3 + i/2 IQR of the training errors, i = 0..20; a tie goes to the smallest i."""
    first, third = np.quantile(training, (0.25, 0.75))
    candidates = third + np.arange(21) / 2 * (third - first)
    right = (normal[:, None] <= candidates).sum(axis=0) + (surrogates[:, None] > candidates).sum(
        axis=0
    )
    return float(candidates[right.argmax()]), float(right.max() / (len(normal) + len(surrogates)))
