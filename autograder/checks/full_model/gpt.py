"""Probes and judges for `GPT`."""

from typing import Any

import torch
from torch import Tensor, nn

from autograder.kit.case import Case, Values
from autograder.kit.chance import surprising_counts
from autograder.kit.compare import Fault, close
from autograder.kit.trial import Trial


def read_parts(trial: Trial) -> None:
    model = trial.construct()
    trial.see("block_size", getattr(model, "block_size", None))
    for name in ("token_emb", "pos_emb"):
        trial.see(f"{name} is an nn.Embedding", isinstance(getattr(model, name, None), nn.Embedding))


def has_parts(case: Case, yours: Values, expected: Values) -> Fault | None:
    if yours["block_size"] is None:
        return Fault("no block_size", "Your model has no attribute `block_size`, which `generate` will need.")
    for name in ("token_emb", "pos_emb"):
        if not yours[f"{name} is an nn.Embedding"]:
            return Fault("no embedding", f"`{name}` is not an `nn.Embedding`, as the statement asks.")
    return close(case, yours, expected)


def see_outside_blocks(trial: Trial, model: nn.Module, blocks: list[nn.Module]) -> None:
    """Run in eval mode, then with only the blocks in eval mode and the first one fed as before."""
    clean: list[Tensor] = []
    noisy: list[Tensor] = []
    forward = blocks[0].forward

    def fed_as_before(x: Tensor, *rest: Any, **named: Any) -> Tensor:
        (noisy if model.training else clean).append(x.clone())
        return forward(clean[len(noisy) - 1].clone(), *rest, **named)

    blocks[0].forward = fed_as_before
    calm = trial.call(model.eval(), trial.args["idx"])
    model.train()
    for block in blocks:
        block.eval()
    again = trial.call(model, trial.args["idx"])
    del blocks[0].forward
    if clean:  # an answer may also reach into its blocks, and never call one
        before, after = torch.cat(clean), torch.cat(noisy)
        kept, rescaled = after != 0, before / (1 - (trial.case.init or {})["dropout"])
        trial.see("noise later on", not torch.allclose(calm, again, atol=1e-4))
        trial.see("embeddings changed", not torch.allclose(before, after, atol=1e-5))
        trial.see("embeddings rescaled", torch.allclose(rescaled[kept], after[kept], atol=1e-4))
        trial.see("embeddings dropped", int((~kept).sum()))


def find_dropout(trial: Trial) -> None:
    model = trial.build()
    blocks = [it for it in model.blocks.children() if list(it.parameters())]
    see_outside_blocks(trial, model, blocks)
    # An entry leaves a block as it came in just where both sublayers' dropouts fall on it.
    x = trial.case.extra["stream"]
    trial.see("dropped twice", [int((trial.call(it.train(), x.clone()) == x).sum()) for it in blocks])


def dropout_where_stated(case: Case, yours: Values, expected: Values) -> Fault | None:
    rate, entries = (case.init or {})["dropout"], case.extra["stream"].numel()
    if surprising_counts(yours["dropped twice"], entries, rate**2).any():
        if not any(yours["dropped twice"]):
            return Fault("no dropout", "In training mode, `attn` or `ffn` drops nothing in your blocks.")
        return Fault("other rate", "In training mode, not every block drops entries at the rate `dropout`.")
    if yours.get("noise later on"):
        return Fault("extra dropout", "Your model has dropout after a block, where the statement has none.")
    if yours.get("embeddings changed") and (
        not yours["embeddings rescaled"] or surprising_counts(yours["embeddings dropped"], entries, rate)
    ):
        return Fault(
            "embedding dropout",
            "Dropout before the blocks is optional, but it acts once, on the sum of the two embeddings, "
            "at the rate `dropout`. Yours does something else.",
        )
    return None
