"""Text from a model that `gptcourse train` made, by the code of lessons 6 and 7."""

import sys
from collections.abc import Iterator
from pathlib import Path

import torch

from autograder.common.errors import CourseError
from gpt_trainer.checkpoint import read_checkpoint
from gpt_trainer.sample_request import SampleRequest
from solutions.full_model import CharTokenizer
from solutions.sampling import generate


def stream_text(folder: Path, request: SampleRequest, device: torch.device) -> Iterator[str]:
    """The characters that follow the prompt. Any CourseError comes from this call, before the first one."""
    run, model, _ = read_checkpoint(folder)
    _require_known(request.prompt, run.chars)
    if run.step < run.recipe.steps:
        print(
            f"This run stopped at step {run.step} of {run.recipe.steps}. Train again to end it.",
            file=sys.stderr,
        )
    tokenizer = CharTokenizer(run.chars)
    start = request.prompt or ("\n" if "\n" in run.chars else run.chars[0])
    model.to(device)
    temperature = 0 if request.is_greedy else request.temperature
    torch.manual_seed(torch.seed() if request.seed is None else request.seed)

    def characters() -> Iterator[str]:
        idx = torch.tensor([tokenizer.encode(start)], device=device)
        for _ in range(request.tokens):
            idx = generate(model, idx[:, -model.block_size :], 1, temperature, request.top_k, request.top_p)
            yield tokenizer.decode(idx[0, -1:].tolist())

    return characters()


def _require_known(prompt: str, chars: str) -> None:
    unknown = sorted(set(prompt) - set(chars))
    if unknown:
        shown = ", ".join(f"{char!r} (U+{ord(char):04X})" for char in unknown[:5])
        more = f" and {len(unknown) - 5} more" if len(unknown) > 5 else ""
        raise CourseError(
            f"The prompt has characters that this model's corpus lacks: {shown}{more}. "
            "Leave them out, or train on a text that has them."
        )
