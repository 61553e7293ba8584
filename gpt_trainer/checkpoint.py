"""Saving and loading a run's checkpoint: its weights, its tokenizer and what resuming needs."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import TypeAdapter
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from autograder.common.errors import CourseError
from autograder.common.files import write_atomically
from solutions.speedrun.recipe import ModernGPT, Recipe

FILE_NAME = "checkpoint.safetensors"
FORMAT = 1


@dataclass(frozen=True)
class Run:
    """What is being trained, and how far it has come. `val_loss` is set when it ends."""

    preset: str
    seed: int
    corpus_sha256: str
    chars: str
    recipe: Recipe
    parameters: int
    step: int = 0
    train_seconds: float = 0.0
    val_loss: float | None = None


def write_checkpoint(folder: Path, run: Run, model: ModernGPT, extras: dict[str, Tensor]) -> None:
    tensors = {f"model.{name}": weight for name, weight in model.state_dict().items()} | extras
    tensors = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    write_atomically(
        folder / FILE_NAME, save(tensors, {"format_version": str(FORMAT), "run": json.dumps(asdict(run))})
    )


def read_checkpoint(folder: Path) -> tuple[Run, ModernGPT, dict[str, Tensor]]:
    """The run, its model on the CPU, and the tensors that were stored beside the weights."""
    path = folder / FILE_NAME
    if not path.is_file():
        raise CourseError(f"There is no {FILE_NAME} in {folder}. Give a folder that `train` made.")
    try:
        with safe_open(path, framework="pt") as file:
            metadata = file.metadata() or {}
            if int(metadata["format_version"]) > FORMAT:
                raise CourseError(f"{path} is from a newer gpt-course. Update gpt-course to use it.")
            run = TypeAdapter(Run).validate_json(metadata["run"])
            # Copies, because Windows cannot replace a file while tensors are mapped onto it.
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        model = ModernGPT(len(run.chars), run.recipe)
        model.load_state_dict({name: tensors.pop(f"model.{name}") for name in model.state_dict()})
    except (SafetensorError, KeyError, ValueError, RuntimeError) as error:
        raise CourseError(
            f"{path} is damaged, or was not made by `train`. Train again, into another folder."
        ) from error
    return run, model, tensors
