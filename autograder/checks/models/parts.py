"""Probes and judges for the tokenizer, the position table and the GPT."""

from typing import Any

import torch
from torch import Tensor, nn

from autograder.kit.case import Case, Values
from autograder.kit.chance import surprising_counts
from autograder.kit.compare import Fault, close
from autograder.kit.trial import Trial


def use_tokenizer(trial: Trial) -> None:
    """Encode `text`, decode `ids` or, given neither, read the size."""
    tokenizer = trial.construct()
    if "rival" in trial.case.extra:
        trial.call(trial.answer, trial.case.extra["rival"])
    for _ in range(trial.case.extra.get("times", 1)):
        if "text" in trial.args:
            trial.see("encode(text)", trial.call(tokenizer.encode, trial.args["text"]))
        if "ids" in trial.args:
            trial.see("decode(ids)", trial.call(tokenizer.decode, trial.args["ids"]))
    if not trial.args:
        trial.see("vocab_size", tokenizer.vocab_size)


def in_any_precision(trial: Trial) -> None:
    """Leaves the dtype of a floating-point result to a check of its own."""
    out = trial.call(trial.answer, **trial.args)
    trial.see("out", out.float() if isinstance(out, Tensor) and out.is_floating_point() else out)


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


def find_dropout(trial: Trial) -> None:
    """Dropout in each block, on the way to the first block, and anywhere else."""
    model, idx = trial.build(), trial.args["idx"]
    blocks = [it for it in model.blocks.children() if list(it.parameters())]
    entered: list[Tensor] = []
    forward = blocks[0].forward

    def from_first_input(x: Tensor, *rest: Any, **named: Any) -> Tensor:
        entered.append(x.clone())
        return forward(entered[0].clone(), *rest, **named)

    blocks[0].forward = from_first_input
    calm = trial.call(model.eval(), idx)
    model.train()
    for block in blocks:
        block.eval()
    again = trial.call(model, idx)
    del blocks[0].forward
    if len(entered) != 2:
        return  # the blocks are not run once each, which the main check reports
    clean, noisy = entered
    kept = noisy != 0
    rescaled = clean / (1 - (trial.case.init or {})["dropout"])
    trial.see("entries", clean.numel())
    trial.see("noise later on", not torch.allclose(calm, again, atol=1e-4))
    trial.see("embeddings unchanged", torch.allclose(clean, noisy, atol=1e-5))
    trial.see("embeddings rescaled", torch.allclose(rescaled[kept], noisy[kept], atol=1e-4))
    trial.see("embeddings dropped", int((~kept).sum()))
    # An entry leaves a block as it came in just where both sublayers' dropouts fall on it.
    trial.see("dropped twice", [int((trial.call(it.train(), clean.clone()) == clean).sum()) for it in blocks])


def dropout_where_stated(case: Case, yours: Values, expected: Values) -> Fault | None:
    if "entries" not in yours:
        return Fault("blocks not run", "Your model does not run its first block exactly once.")
    rate, entries = (case.init or {})["dropout"], yours["entries"]
    if surprising_counts(yours["dropped twice"], entries, rate**2).any():
        if not any(yours["dropped twice"]):
            return Fault(
                "no dropout", "In training mode your blocks drop nothing: they do not get `dropout`."
            )
        return Fault("other rate", "In training mode, not every block drops entries at the rate `dropout`.")
    if yours["noise later on"]:
        return Fault("extra dropout", "Your model has dropout after a block, where the statement has none.")
    proper = yours["embeddings rescaled"] and not surprising_counts(
        yours["embeddings dropped"], entries, rate
    )
    if not (yours["embeddings unchanged"] or proper):
        return Fault(
            "embedding dropout",
            "Dropout before the blocks is optional, but it acts once, on the sum of the two embeddings, "
            "at the rate `dropout`. Yours does something else.",
        )
    return None
