"""What people would use without playlens. `python -m benchmarks.peers NAME ...` runs one alone."""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]

BATCH = 8
SIGLIP, DINO = "google/siglip2-base-patch16-224", "facebook/dinov2-small"
DINO_RATE, DINO_SIZE, DINO_BANK = 2, (322, 182), 20_000  # as many pixels as playlens looks at


def sampled(path: Path, rate: float, size: tuple[int, int]) -> Iterator[list[NDArray[np.uint8]]]:
    """Batches of frames, `rate` of them a second."""
    batch, taken = [], 0
    with av.open(path) as container:
        container.streams.video[0].thread_type = "AUTO"
        for frame in container.decode(video=0):
            if frame.time >= taken / rate - 1e-3:
                taken += 1
                batch.append(
                    frame.to_ndarray(
                        width=size[0], height=size[1], format="rgb24", interpolation="AREA"
                    )
                )
                if len(batch) == BATCH:
                    yield batch
                    batch = []
    if batch:
        yield batch


def decode(*videos: str) -> None:
    for video in videos:
        with av.open(video) as container:
            container.streams.video[0].thread_type = "AUTO"
            for _ in container.decode(video=0):
                pass


def siglip(output: str, *videos: str) -> None:
    """One frame a second through batched SigLIP 2. It stops at the vectors, which flatters it."""
    import torch
    from transformers import SiglipVisionModel

    network = SiglipVisionModel.from_pretrained(SIGLIP).eval()
    vectors = {}
    with torch.inference_mode():
        for video in map(Path, videos):
            batches = (
                torch.tensor(np.array(b)).permute(0, 3, 1, 2) for b in sampled(video, 1, (224, 224))
            )
            vectors[video.stem] = torch.cat(
                [network(b / 127.5 - 1).pooler_output for b in batches]
            ).numpy()
    np.savez(output, **vectors)


def dino_patches() -> Callable[[Path], Iterator[Array]]:
    """For each sampled frame of a video, its patches' unit vectors."""
    import torch
    from transformers import AutoModel

    network = AutoModel.from_pretrained(DINO).eval()
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])

    def patches(video: Path) -> Iterator[Array]:
        for batch in sampled(video, DINO_RATE, DINO_SIZE):
            pixels = ((torch.tensor(np.array(batch)) / 255 - mean) / deviation).permute(0, 3, 1, 2)
            with torch.inference_mode():
                tokens = network(pixels).last_hidden_state[:, 1:]
            yield from torch.nn.functional.normalize(tokens, dim=2).numpy()

    return patches


def dino_score(patches: Array, bank: Array) -> float:
    """As AnomalyDINO: the mean of the top 1% of distances to the nearest known patch."""
    distances = np.sort(1 - (patches @ bank.T).max(axis=1))
    return float(distances[-max(1, len(distances) // 100) :].mean())


def dino(bank_file: str, *videos: str) -> None:
    patches, bank = dino_patches(), np.load(bank_file)
    print(json.dumps({v: [dino_score(own, bank) for own in patches(Path(v))] for v in videos}))


if __name__ == "__main__":
    commands: dict[str, Callable[..., None]] = {"decode": decode, "siglip": siglip, "dino": dino}
    commands[sys.argv[1]](*sys.argv[2:])
