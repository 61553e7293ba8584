"""The `train` and `sample` commands. They import torch only once they run."""

import itertools
import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from autograder.common.errors import CourseError
from autograder.common.progress import working
from autograder.common.terminal import course_command
from gpt_trainer.sample_request import SampleRequest


class Preset(StrEnum):
    quick = "quick"
    best = "best"


Device = Annotated[str, typer.Option(help="cpu, cuda, cuda:N or mps. auto takes a GPU that works.")]
MAX_SEED = 2**63 - 1


def train(
    corpus: Annotated[
        str, typer.Option(help="tales, shakespeare, python, chinese, or a UTF-8 file.")
    ] = "tales",
    preset: Annotated[Preset, typer.Option(help="quick takes seconds, best about a minute.")] = Preset.quick,
    out: Annotated[
        Path | None, typer.Option(help="The run's folder.  [default: runs/CORPUS-PRESET-SEED]")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=MAX_SEED, help="Fixes the weights and the batches.")] = 0,
    device: Device = "auto",
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Train a character-level GPT. Run the same command again to resume one that was stopped."""
    folder = (out or Path("runs", f"{Path(corpus).stem}-{preset}-{seed}")).expanduser()
    with working("Preparing to train"):
        from labkit import corpora

        text = corpora.load(corpus)  # before torch, so that a bad file is refused at once

        from gpt_trainer.devices import choose_device
        from gpt_trainer.training import train_or_resume
        from labkit.challenge import split_text

        split = split_text(text)
        del text  # it can be twice the size of its ids
        run = train_or_resume(folder, split, preset.value, seed, choose_device(device))
    if run.val_loss is None:
        print(
            f"Stopped at step {run.step} of {run.recipe.steps}, and saved. Run the same command to go on.",
            file=sys.stderr,
        )
        raise typer.Exit(130)
    if as_json:
        result = {"val_loss": run.val_loss, "train_seconds": run.train_seconds}
        print(json.dumps(result | {"parameters": run.parameters, "steps": run.step}))
    else:
        print(f"Held-out loss {run.val_loss:.3f} nats a character, after {run.step:,} steps", end=" ")
        print(f"in {run.train_seconds:.1f} s with {run.parameters:,} parameters.")
        print(f"The model and loss.png are in {folder}. Next: {course_command('sample', folder.absolute())}")


def sample(
    model: Annotated[str, typer.Argument(metavar="DIR_OR_gpt2", help="A folder made by train, or gpt2.")],
    prompt: Annotated[str, typer.Option(help="The text to continue.")] = "",
    tokens: Annotated[int, typer.Option(min=0, help="How many tokens to write.")] = 300,
    temperature: Annotated[float, typer.Option(min=0, help="0 always takes the likeliest token.")] = 0.8,
    top_k: Annotated[int | None, typer.Option(min=1, help="Keep only this many likeliest tokens.")] = None,
    top_p: Annotated[float | None, typer.Option(help="Keep the likeliest tokens up to this share.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=MAX_SEED, help="Repeats a sample.")] = None,
    device: Device = "auto",
    int8: Annotated[
        bool, typer.Option("--int8", help="gpt2 only: faster 8-bit weights, on the CPU.")
    ] = False,
) -> None:
    """Write text with a model that you trained, or with GPT-2."""
    request = SampleRequest(prompt, tokens, temperature, top_k, top_p, seed)
    if int8 and model != "gpt2":
        raise CourseError("--int8 is for gpt2 only. Leave it out.")
    with working("Loading the model"):
        from gpt_trainer.devices import choose_device

        where = choose_device("cpu" if int8 and device == "auto" else device)
        if model == "gpt2":
            from gpt_trainer.gpt2 import stream_gpt2

            pieces = stream_gpt2(request, where, int8)
        else:
            from gpt_trainer.sampling import stream_text

            pieces = stream_text(Path(model).expanduser(), request, where)
        first = list(itertools.islice(pieces, 1))  # it waits for the whole prompt to be read
    if not sys.stdout.isatty() and hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8")  # a saved sample keeps every character, in any locale
    print(prompt, end="", flush=True)
    for piece in itertools.chain(first, pieces):
        print(piece, end="", flush=True)
    print()
