"""The paper's supervised reference. It runs in an environment of its own, with torchvision.

python benchmarks/alife/googlenet.py IMAGES.safetensors SEED > SCORES.json
"""

import json
import sys

import torch
from safetensors.torch import load_file
from torch import Tensor
from torchvision.models import googlenet

BATCH, MAX_EPOCHS, VALIDATE_EVERY, PATIENCE = 50, 100, 20, 3
RATE, RATE_DECAY = 1e-4, 0.8


def main(images_file: str, seed: str) -> None:
    torch.manual_seed(int(seed))
    device = "cuda" if torch.cuda.is_available() else "cpu"
    sets = {name: own.permute(0, 3, 1, 2) for name, own in load_file(images_file, device).items()}
    network = googlenet(num_classes=2, aux_logits=False, init_weights=True).to(device)

    def labelled(part: str) -> tuple[Tensor, Tensor]:
        count = min(len(sets[f"{part} L"]), len(sets[f"{part} F"]))
        images = torch.cat([sets[f"{part} L"][:count], sets[f"{part} F"][:count]])
        return images, (torch.arange(2 * count, device=device) >= count).long()

    @torch.inference_mode()
    def outputs(images: Tensor) -> Tensor:
        return torch.cat([network.eval()(batch / 255) for batch in images.split(BATCH)])

    (images, labels), (validation, answers) = labelled("train"), labelled("validation")
    optimiser = torch.optim.Adam(network.parameters(), RATE)
    batches = (
        (epoch, batch)
        for epoch in range(MAX_EPOCHS)
        for batch in torch.randperm(len(images)).split(BATCH)
    )
    least, stalls = float("inf"), 0
    for number, (epoch, batch) in enumerate(batches, start=1):
        optimiser.param_groups[0]["lr"] = RATE * RATE_DECAY**epoch
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(
            network.train()(images[batch] / 255), labels[batch]
        ).backward()
        optimiser.step()
        if number % VALIDATE_EVERY == 0:
            error = float((outputs(validation).argmax(dim=1) != answers).float().mean())
            # Until batch norm's running statistics settle, the network says one class to all.
            stalls = 0 if error < least or least >= 0.5 else stalls + 1
            least = min(least, error)
            if stalls == PATIENCE:
                break
    tests = [name for name in sets if name.startswith("test") and len(sets[name])]
    scores = {name: outputs(sets[name]).diff(dim=1).ravel().tolist() for name in tests}
    print(json.dumps(scores))


if __name__ == "__main__":
    main(*sys.argv[1:])
