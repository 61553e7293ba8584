"""Train the demo model on the tales, and measure which of its heads copies names.

Run `python -m autograder.authoring.make_demo`. Then set labkit.demo.NAME_HEAD to the head that it reports,
and read the lessons again: their prose describes what this model's heads do.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import torch
import typer
from torch import Tensor, nn
from tqdm import trange

from labkit import corpora, demo
from labkit.tales import make_tales
from solutions.full_model import init_weights
from solutions.training import estimate_loss, get_batch, lr_at

SIZES = {"block_size": 128, "n_embd": 64, "n_head": 4, "n_layer": 3}
BATCH_SIZE = 16


def train(model: demo.DemoModel, data: Tensor, steps: int) -> None:
    """Muon for the layers' matrices, with which copying appears in far fewer steps, and AdamW for the rest."""
    matrices = [p for p in model.encoder.parameters() if p.dim() == 2]
    others = [p for p in model.parameters() if not any(p is matrix for matrix in matrices)]
    peaks = {
        torch.optim.Muon(matrices, weight_decay=0.03): 0.015,
        torch.optim.AdamW(others, betas=(0.9, 0.95), weight_decay=0.0): 0.005,
    }
    for step in trange(steps):
        x, y = get_batch(data, BATCH_SIZE, model.block_size)
        model.zero_grad()
        nn.functional.cross_entropy(model(x).flatten(0, 1), y.flatten()).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        for optimizer, peak in peaks.items():
            optimizer.param_groups[0]["lr"] = lr_at(step, peak, 0.0, steps // 50, steps)
            optimizer.step()


def repeated_letters(text: str) -> Iterator[tuple[int, int]]:
    """(now, before): the places of a name's letter, from its third on, in its second mention and its first.

    Names are the capitalised words of five letters or more that occur twice; a rare other word does no harm.
    """
    for match in re.finditer(r"\b(?=([A-Z][a-z]{4,})\b.*?\b(\1)\b)", text):
        if match.start(1) == text.find(match[1]):
            for letter in range(2, len(match[1])):
                yield match.start(2) + letter, match.start(1) + letter


def copying_scores(model: demo.DemoModel, texts: list[str]) -> Tensor:
    """(layers, heads): the mean weight on the first mention's copy of the letter that is about to be repeated."""
    found = []
    for text in texts:
        weights = torch.cat([layer.weights for layer in model.trace(text)])  # (L, H, T, T)
        found += [weights[:, :, now - 1, before] for now, before in repeated_letters(text)]
    return torch.stack(found).mean(dim=0)


def main(steps: int = 8000, seed: int = 0, out: Path = demo.CHECKPOINT) -> None:
    """Train the demo model, save it, and report its loss and the head that copies names."""
    torch.manual_seed(seed)
    text = corpora.load("tales")
    model = demo.DemoModel("".join(sorted(set(text))), **SIZES)
    init_weights(model)
    for layer in model.encoder.layers:  # PyTorch starts them as clones, and this weight is in no nn.Linear
        nn.init.normal_(layer.self_attn.in_proj_weight, std=0.02)
    data = torch.tensor(model.encode(text))
    split = int(0.9 * len(data))
    train(model, data[:split], steps)
    demo.save(model.eval(), out)

    loss = estimate_loss(model, [get_batch(data[split:], 64, model.block_size) for _ in range(4)])
    print(f"Saved {out}: validation loss {loss:.3f}")
    scores = copying_scores(model, [tale.text[: model.block_size] for tale in make_tales(200, seed=1)])
    print(f"Weight on the letter to copy, by layer and head:\n{scores.numpy().round(2)}")
    print(f"NAME_HEAD = {divmod(int(scores.argmax()), model.n_head)}")


if __name__ == "__main__":
    typer.run(main)
