"""Train the demo model on the tales, and measure which of its heads copies names.

Run `python -m autograder.authoring.make_demo`. Then set labkit.demo.NAME_HEAD to the head that it reports,
and read the lessons again: their prose describes what this model's heads do.
"""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from string import ascii_lowercase

import torch
import typer
from torch import Tensor, nn

from autograder.common.progress import track
from labkit import corpora, demo
from labkit.tales import make_tales
from solutions.full_model import init_weights
from solutions.training import estimate_loss, get_batch, lr_at

SIZES = {"block_size": 128, "n_embd": 64, "n_head": 4, "n_layer": 3}
BATCH_SIZE = 12
WORD = r"\b[A-Z][a-z]+"

Batch = tuple[Tensor, Tensor]


def untrained_model(chars: str) -> demo.DemoModel:
    """Every layer starts by adding nothing, and the positions start as waves, so that "one back" is easy."""
    model = demo.DemoModel(chars, **SIZES)
    init_weights(model)
    for layer in model.encoder.layers:
        nn.init.normal_(layer.self_attn.in_proj_weight, std=0.05)
        nn.init.zeros_(layer.self_attn.out_proj.weight)
        nn.init.zeros_(layer.linear2.weight)
    nn.init.normal_(model.token_emb.weight, std=0.3)
    nn.init.constant_(model.get_parameter("encoder.norm.weight"), 0.3)
    angles = torch.arange(model.block_size)[:, None] * torch.logspace(0.2, -1.7, model.n_embd // 4)
    with torch.no_grad():
        model.pos_emb.weight[:, : model.n_embd // 2] = 0.6 * torch.cat([angles.sin(), angles.cos()], dim=1)
    return model


def nonsense(length: int) -> str:
    return "".join(random.choices(ascii_lowercase, k=length)).title()


def drill(model: demo.DemoModel) -> Batch:
    """Rows that repeat three nonsense names in random order, so that only copying predicts them."""
    rows = []
    for _ in range(16):
        names = [nonsense(random.randint(4, 8)) for _ in range(3)]
        rows.append(model.encode(" ".join(random.choices(names, k=12))[:49]))
    ids = torch.tensor(rows)
    return ids[:, :-1], ids[:, 1:]


def with_nonsense_names(model: demo.DemoModel, text: str, names: set[str]) -> Batch:
    """Windows of the tales in which some names are nonsense, so that the model copies a student's name too.

    A nonsense name's first mention is left out of the loss, or the model would learn to invent such names.
    """
    rows, targets = [], []
    for start in random.choices(range(len(text) - 2 * model.block_size), k=BATCH_SIZE):
        window = text[start : start + 2 * model.block_size]
        counted = torch.ones(len(window), dtype=torch.bool)
        for name in sorted(names.intersection(re.findall(WORD, window))):
            if random.random() < 0.3:
                stranger = nonsense(len(name))
                window = re.sub(rf"\b{name}\b", stranger, window)
                first = window.index(stranger)
                counted[first : first + len(name) + 1] = False
        ids = torch.tensor(model.encode(window))
        rows.append(ids[: model.block_size])
        targets.append(ids.where(counted, -100)[1 : model.block_size + 1])
    return torch.stack(rows), torch.stack(targets)


def train(model: demo.DemoModel, batch_at: Callable[[int], Batch], steps: int, max_lr: float) -> None:
    """One cycle of the learning rate, with Muon for the layers' matrices and AdamW for the rest."""
    matrices = [p for p in model.encoder.parameters() if p.dim() == 2]
    others = [p for p in model.parameters() if not any(p is matrix for matrix in matrices)]
    optimizers = [
        torch.optim.Muon(matrices, weight_decay=0.03, momentum=0.9),
        torch.optim.AdamW(others, betas=(0.9, 0.95), weight_decay=0.0),
    ]
    for step in track(range(steps), "Training"):
        x, y = batch_at(step)
        model.zero_grad()
        nn.functional.cross_entropy(model(x).flatten(0, 1), y.flatten()).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = lr_at(step, max_lr, 0.0, 30, steps)
            optimizer.step()


def first_stage(model: demo.DemoModel, data: Tensor, steps: int) -> None:
    """Drills, then tales: a model this small is slow to discover copying in the tales alone."""

    def batch_at(step: int) -> Batch:
        drilling = step < steps // 10
        model.pos_emb.requires_grad_(not drilling)
        return drill(model) if drilling else get_batch(data, BATCH_SIZE, model.block_size)

    train(model, batch_at, steps, max_lr=0.01)


def second_stage(model: demo.DemoModel, text: str, steps: int) -> None:
    """The tales again, with strangers among the names. A name is a capitalised word that is rare."""
    names = {word for word, count in Counter(re.findall(WORD, text)).items() if count < 100}
    train(model, lambda _: with_nonsense_names(model, text, names), steps, max_lr=0.007)


def repeated_letters(text: str) -> Iterator[tuple[int, int]]:
    """(now, before): the places of a name's letter, from its third on, in its second mention and its first.

    Names are the capitalised words of five letters or more that occur twice; a rare other word does no harm.
    """
    for match in re.finditer(r"\b(?=([A-Z][a-z]{4,})\b.*?\b(\1)\b)", text):
        if match.start(1) == text.find(match[1]):
            for letter in range(2, len(match[1])):
                yield match.start(2) + letter, match.start(1) + letter


def copying_scores(model: demo.DemoModel, texts: list[str]) -> Tensor:
    """(layers, heads): the mean weight on the letter, in a name's first mention, that is due next."""
    found = []
    for text in texts:
        weights = torch.cat([layer.weights for layer in model.trace(text)])  # (L, H, T, T)
        found += [weights[:, :, now - 1, before] for now, before in repeated_letters(text)]
    return torch.stack(found).mean(dim=0)


def main(steps: int = 6000, seed: int = 0, out: Path = demo.CHECKPOINT) -> None:
    """Train the demo model for two stages of --steps, save it, and report the head that copies names."""
    random.seed(seed)
    torch.manual_seed(seed)
    text = corpora.load("tales")
    model = untrained_model("".join(sorted(set(text))))
    data = torch.tensor(model.encode(text))
    split = int(0.9 * len(data))
    first_stage(model, data[:split], steps)
    random.seed(seed)
    second_stage(model, text[:split], steps)
    demo.save(model.eval(), out)

    loss = estimate_loss(model, [get_batch(data[split:], 64, model.block_size) for _ in range(4)])
    print(f"Saved {out}: validation loss {loss:.3f}")
    scores = copying_scores(model, [tale.text[: model.block_size] for tale in make_tales(200, seed=1)])
    print(f"Weight on the letter to copy, by layer and head:\n{scores.numpy().round(2)}")
    print(f"NAME_HEAD = {divmod(int(scores.argmax()), model.n_head)}")


if __name__ == "__main__":
    typer.run(main)
