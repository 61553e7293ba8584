"""Lesson 8's saved models: naming their files, measuring a GPT, and refusing a file that is not one."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file
from torch import Tensor, nn

from autograder.common.errors import CourseError

FOLDER = Path("checkpoints")
FORMAT_VERSION = "1"
SIZES = ("block_size", "n_embd", "n_head", "n_layer")


@dataclass(frozen=True)
class Checkpoint:
    sizes: dict[str, int]
    """In the order of `GPT`'s arguments, after `vocab_size`."""
    vocabulary: str
    weights: dict[str, Tensor]


def _numbered() -> dict[int, Path]:
    found = {path.stem.removeprefix("gpt-"): path for path in FOLDER.glob("gpt-*.safetensors")}
    return {int(number): path for number, path in found.items() if number.isdecimal()}


def next_path() -> Path:
    """A file that does not exist yet, with a higher number than any that does."""
    FOLDER.mkdir(exist_ok=True)
    return FOLDER / f"gpt-{max(_numbered(), default=0) + 1}.safetensors"


def latest_path() -> Path:
    if not (saved := _numbered()):
        raise CourseError(f"No model is saved in {FOLDER.absolute()} yet. Train one, and save it.")
    return saved[max(saved)]


def weights_of(model: nn.Module) -> dict[str, Tensor]:
    """A model's parameters, each once as safetensors requires, under the least nested of its names."""
    named = sorted(model.named_parameters(remove_duplicate=False), key=lambda it: it[0].count("."))
    return {name: p.detach().contiguous() for p, name in {p: name for name, p in reversed(named)}.items()}


@torch.no_grad()
def sizes_of(model: nn.Module, gpt_class: Callable[..., nn.Module]) -> dict[str, int]:
    """The arguments with which to build this GPT again.

    No shape shows `n_head`, and lesson 6 asks for no attribute, so it is the one that gives the same logits.
    """
    vocab_size, n_embd = model.get_parameter("token_emb.weight").shape
    block_size = len(model.get_parameter("pos_emb.weight"))
    n_layer = len(list(model.get_submodule("blocks").children()))
    idx = torch.arange(min(block_size, 16))[None] % vocab_size
    was_training = model.training
    logits = model.eval()(idx)
    model.train(was_training)
    if not logits.isfinite().all():
        raise CourseError("The model's logits hold NaN, so it was not saved. Train it at a lower rate.")

    def error(n_head: int) -> float:
        twin = gpt_class(vocab_size, block_size, n_embd, n_head, n_layer)
        twin.load_state_dict(dict(model.named_parameters(remove_duplicate=False)), strict=False)
        return float((twin.eval()(idx) - logits).abs().max())

    with torch.random.fork_rng(devices=[]):
        least, n_head = min((error(n), n) for n in range(1, n_embd + 1) if n_embd % n == 0)
    if not least < 1e-3:
        raise CourseError("This model is no plain `GPT`, so it could not be loaded again, and was not saved.")
    return dict(zip(SIZES, (block_size, n_embd, n_head, n_layer)))


def read_checkpoint(path: str | Path) -> Checkpoint:
    path = Path(path).expanduser()
    if not path.is_file():
        names = ", ".join(str(it) for _, it in sorted(_numbered().items())[-5:])
        advice = f"The latest that you saved: {names}." if names else "Train a model, and save it."
        raise CourseError(f"There is no file {path}. {advice}")
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
        if metadata["format_version"] != FORMAT_VERSION:
            raise CourseError(f"{path} was saved by another version of the course. Load it with that one.")
        sizes = json.loads(metadata["sizes"])
        return Checkpoint({name: sizes[name] for name in SIZES}, metadata["vocabulary"], load_file(path))
    except (SafetensorError, OSError, KeyError, ValueError):
        raise CourseError(
            f"{path} is damaged, or is not a model that lesson 8 saved. Give one of its files in {FOLDER}."
        ) from None
