"""Text from a model that `gptcourse train` made, by the code of lessons 6 and 7."""

import sys
from collections.abc import Iterator
from pathlib import Path

import torch

from autograder.train.checkpoint import read_checkpoint
from labkit.errors import CourseError
from solutions.full_model import CharTokenizer
from solutions.sampling import generate


def stream_text(
    folder: Path,
    prompt: str,
    tokens: int,
    temperature: float,
    top_k: int | None,
    top_p: float | None,
    seed: int | None,
    device: torch.device,
) -> Iterator[str]:
    """The characters that follow the prompt. Any CourseError comes from this call, before the first one."""
    run, model, _ = read_checkpoint(folder)
    _require_known(prompt, run.chars)
    if run.step < run.recipe.steps:
        print(
            f"This run stopped at step {run.step} of {run.recipe.steps}. Train again to end it.",
            file=sys.stderr,
        )
    tokenizer = CharTokenizer(run.chars)
    start = prompt or ("\n" if "\n" in run.chars else run.chars[0])
    model.to(device)
    if temperature < 1e-6:  # dividing logits by less changes no choice, and can overflow
        temperature = 0
    torch.manual_seed(torch.seed() if seed is None else seed)

    def characters() -> Iterator[str]:
        idx = torch.tensor([tokenizer.encode(start)], device=device)
        for _ in range(tokens):
            idx = generate(model, idx[:, -model.block_size :], 1, temperature, top_k, top_p)
            yield tokenizer.decode(idx[0, -1:].tolist())

    return characters()


def _require_known(prompt: str, chars: str) -> None:
    unknown = sorted(set(prompt) - set(chars))
    if any("\ud800" <= char <= "\udfff" for char in unknown):  # Python's mark of bytes that it cannot decode
        raise CourseError("The prompt is not valid text. Set your terminal to UTF-8 and retype it.")
    if unknown:
        shown = ", ".join(f"{char!r} (U+{ord(char):04X})" for char in unknown[:5])
        more = f" and {len(unknown) - 5} more" if len(unknown) > 5 else ""
        raise CourseError(
            f"The prompt has characters that this model's corpus lacks: {shown}{more}. "
            "Leave them out, or train on a text that has them."
        )
