"""Probes and judges for the tokenizer, the position table and the GPT."""

from typing import Any

import torch
from torch import Tensor, nn

from autograder.kit.case import Case, Values
from autograder.kit.chance import surprising_counts
from autograder.kit.compare import Fault, close, exact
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


def in_sorted_order(case: Case, yours: Values, expected: Values) -> Fault | None:
    """A set's order changes from run to run, so no known mistake could be matched with it."""
    ids, wanted = yours["encode(text)"], expected["encode(text)"]
    renumbered = len(ids) == len(wanted) and all(type(it) is int for it in ids) and set(ids) == set(wanted)
    if renumbered and ids != wanted and len(set(zip(ids, wanted))) == len(set(wanted)):
        return Fault(
            "unsorted",
            "Each character has an id of its own, but not in sorted order. A set has no order of its own: "
            "it can differ on every run of Python, and a saved model would then read nonsense.",
            "encode(text)",
        )
    return exact(case, yours, expected)


def kept_apart(case: Case, yours: Values, expected: Values) -> Fault | None:
    fault = exact(case, yours, expected)
    if fault and "rival" in case.extra:
        text = (
            f"After a second tokenizer is made, from {case.extra['rival']!r}, the first gives wrong results. "
            "Do they share one table, kept on the class or in a global?"
        )
        return Fault("shared vocabulary", text, fault.name)
    return fault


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
            return Fault(
                "no dropout", "In training mode your blocks drop nothing: they do not get `dropout`."
            )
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
