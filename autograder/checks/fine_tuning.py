"""Lesson 13."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import nn

from autograder.kit.case import Case, Cases, Draw, Values, call, construct
from autograder.kit.chance import surprising_counts, surprising_mean, surprising_spread
from autograder.kit.compare import Fault, exact
from autograder.kit.observation import PARAMETERS
from autograder.kit.spec import Checks
from autograder.kit.trial import Trial, parameters_by_name

transfer = Checks("transfer_embeddings", axes={"table": "V C", "out": "N C"})


@transfer.idea("gives each known token its own old row, wherever it now stands")
def _(draw: Draw) -> Cases:
    yield call(table=draw.normal(3, 5), old_tokens="abc", new_tokens="bca")
    yield call(table=draw.normal(4, 3), old_tokens="dbca", new_tokens="ad")


@transfer.idea("gives an unknown token the mean of the old rows")
def _(draw: Draw) -> Cases:
    yield call(table=draw.normal(3, 5), old_tokens="abc", new_tokens="abcd")
    yield call(table=draw.normal(3, 2), old_tokens="bdf", new_tokens="abcdef")


@transfer.edge("takes the mean over every old row, kept or not")
def _(draw: Draw) -> Cases:
    yield call(table=draw.normal(4, 3), old_tokens="abcd", new_tokens="xb")
    yield call(table=draw.normal(4, 3), old_tokens="abcd", new_tokens="xy")


@transfer.edge("takes lists of longer tokens, and sizes of 1")
def _(draw: Draw) -> Cases:
    yield call(table=draw.normal(3, 2), old_tokens=["the", "a", "he"], new_tokens=["he", "t", "a", "the"])
    yield call(table=draw.normal(1, 3), old_tokens=["a"], new_tokens=["b", "a"])
    yield call(table=draw.normal(3, 1), old_tokens=["a", "b", "c"], new_tokens=["c"])


@transfer.housekeeping()
def _(draw: Draw) -> Cases:
    yield call(table=draw.normal(3, 5), old_tokens="bdf", new_tokens="abfd")


def small_gpt(trial: Trial) -> nn.Module:
    return trial.scope["GPT"](11, 7, trial.case.extra.get("n_embd", 6), 2, trial.case.extra.get("n_layer", 2))


def read_states(trial: Trial) -> None:
    gpt = trial.place(small_gpt(trial))
    trial.see_result(trial.call(trial.answer, gpt, **trial.args), gpt)


def read_then_predict(trial: Trial) -> None:
    gpt = trial.place(small_gpt(trial))
    trial.call(trial.answer, gpt, **trial.args)
    trial.see("gpt.training afterwards", gpt.training)
    trial.see("gpt(idx) afterwards", gpt(trial.args["idx"]))


states = Checks("final_states", axes={"idx": "B T", "out": "B T C"}, needs=["GPT"], probe=read_states)


@states.idea("gives what `lm_head` would read")
def _(draw: Draw) -> Cases:
    yield call(idx=draw.integers(0, 11, 2, 7))
    yield call(idx=draw.integers(0, 11, 2, 7)).given(n_embd=4, n_layer=3)


@states.edge("takes fewer than block_size tokens, down to one")
def _(draw: Draw) -> Cases:
    yield call(idx=draw.integers(0, 11, 2, 3))
    yield call(idx=draw.integers(0, 11, 1, 1))


@states.edge("leaves the GPT as it was", probe=read_then_predict)
def _(draw: Draw) -> Cases:
    yield call(idx=draw.integers(0, 11, 2, 7)).in_training_mode()
    yield call(idx=draw.integers(0, 11, 2, 7))


@states.housekeeping()
def _(draw: Draw) -> Cases:
    yield call(idx=draw.integers(0, 11, 2, 7)).given(n_layer=1)


def classify(trial: Trial) -> None:
    trial.answer = partial(trial.answer, small_gpt(trial))
    classifier = trial.build()
    trial.see_result(trial.call(classifier, **trial.args), classifier)


def adopt(trial: Trial) -> None:
    gpt = trial.place(small_gpt(trial))
    trial.answer = partial(trial.answer, gpt)
    classifier = trial.construct()
    trial.see("self.gpt is gpt", classifier.gpt is gpt)
    trial.see("gpt(idx) afterwards", gpt(trial.args["idx"]))


classifier = Checks(
    "TextClassifier", axes={"idx": "B T", "lengths": "B", "out": "B K"}, needs=["GPT"], probe=classify
)


def padded(draw: Draw, lengths: list[int], width: int) -> Case:
    """The padding is random ids, so nothing but `lengths` tells where a text ends."""
    return call(idx=draw.integers(0, 11, len(lengths), width), lengths=torch.tensor(lengths))


@classifier.idea("reads each row at its own last real token")
def _(draw: Draw) -> Cases:
    yield padded(draw, [4, 2], 5).on(n_class=3)
    yield padded(draw, [2, 6, 3], 7).on(n_class=2).given(n_embd=4, n_layer=1)


@classifier.edge("takes texts with no padding, of one token, and alone in the batch")
def _(draw: Draw) -> Cases:
    yield padded(draw, [5, 1], 5).on(n_class=3).given(n_layer=1)
    yield padded(draw, [3], 4).on(n_class=2).given(n_layer=1)


@classifier.edge("keeps the very GPT that it is given, with its weights", probe=adopt)
def _(draw: Draw) -> Cases:
    yield call(idx=draw.integers(0, 11, 2, 4)).on(n_class=3).given(n_layer=1)


@classifier.housekeeping()
def _(draw: Draw) -> Cases:
    yield padded(draw, [4, 2], 5).on(n_class=3).given(n_layer=1)


def trainable(module: nn.Module) -> list[str]:
    return sorted(name for name, it in parameters_by_name(module).items() if it.requires_grad)


def adapter(trial: Trial) -> Any:
    """The student's class around a base layer. What is frozen has a check of its own."""
    base = trial.place(nn.Linear(**{"in_features": 5, "out_features": 4} | trial.case.extra.get("base", {})))
    trial.answer = partial(trial.answer, base)
    layer = trial.construct()
    trial.see(PARAMETERS, {name: [*it.shape] for name, it in parameters_by_name(layer).items()})
    return layer


def adapt(trial: Trial) -> None:
    layer = trial.place(adapter(trial))
    trial.see_result(trial.call(layer, **trial.args), layer)


def start(trial: Trial) -> None:
    layer = adapter(trial)
    trial.see("lora_b at the start", layer.lora_b)
    trial.see("out at the start", trial.call(layer, **trial.args))


def merge(trial: Trial) -> None:
    layer = adapter(trial)
    trial.call(getattr, layer, "weight")  # whatever is kept from this first look is out of date below
    trial.place(layer)
    weight = trial.call(getattr, layer, "weight")
    trial.see("weight", weight)
    trial.see("bias", trial.call(getattr, layer, "bias"))
    if trial.case.variant == "gradients":
        trial.see_gradients([weight], parameters_by_name(layer))


def whereabouts(trial: Trial) -> None:
    layer = adapter(trial)
    for name in ("lora_a", "lora_b"):
        trial.see(f"{name}.dtype", str(getattr(layer, name).dtype))
        trial.see(f"{name}.device", getattr(layer, name).device.type)


def first_draw(case: Case, yours: Values, expected: Values) -> Fault | None:
    a = yours["lora_a"].double()
    n, std = a.numel(), 1 / math.sqrt(a.shape[1])
    if not a.any():
        return Fault("zeros", "`lora_a` starts as zeros. It should start random.")
    # Too wide a spread moves the mean as well, and is the fault to name then.
    if surprising_mean(float(a.mean()), n, 0, max(std, float(a.std()))):
        return Fault(
            "mean",
            f"`lora_a` starts with a mean of {a.mean():.3g}, which should be 0. "
            "Is it drawn from a normal? `torch.rand` draws evenly from 0 to 1.",
        )
    if surprising_spread(float(a.square().mean()), n, std):
        ratio = float(a.square().mean().sqrt()) / std
        text = f"`lora_a` starts with a standard deviation of {ratio * std:.3g}, where 1/√I is {std:.3g}."
        return Fault(f"spread {round(2 * math.log2(ratio))}" if math.isfinite(ratio) else "spread", text)
    if surprising_counts(int((a.abs() > 2 * std).sum()), n, 0.0455).any():
        return Fault("not normal", "`lora_a` starts with the right spread, but not from a normal.")
    return None


lora = Checks("LoRALinear", axes={"x": "... I", "out": "... O", "weight": "O I", "bias": "O"}, probe=adapt)


@lora.idea("adds the scaled low-rank update to what `base` gives")
def _(draw: Draw) -> Cases:
    yield call(x=draw.normal(3, 5)).on(rank=2, alpha=7.0)
    yield call(x=draw.normal(2, 6, 5)).on(rank=3, alpha=2)


@lora.edge(
    "leaves only `lora_a` and `lora_b` trainable",
    probe=lambda trial: trial.see("trainable", trainable(adapter(trial))),
)
def _(draw: Draw) -> Cases:
    yield construct(rank=2, alpha=7.0)


@lora.edge("starts out computing just what `base` did", probe=start)
def _(draw: Draw) -> Cases:
    yield call(x=draw.normal(3, 5)).on(rank=2, alpha=7.0)


@lora.edge(
    "starts `lora_a` from a normal with mean 0 and standard deviation 1/√I",
    probe=lambda trial: trial.see("lora_a", adapter(trial).lora_a),
    judge=first_draw,
    random=True,
)
def _(draw: Draw) -> Cases:
    yield construct(rank=16, alpha=2.0).given(base={"in_features": 512})


@lora.edge("has the `weight` and `bias` of the plain layer that it now equals", probe=merge)
def _(draw: Draw) -> Cases:
    yield construct(rank=2, alpha=7.0)
    yield construct(rank=3, alpha=2.0).given(base={"bias": False})
    yield construct(rank=2, alpha=7.0).with_gradients()


@lora.edge("takes rank 1, a base with no bias, and a single vector")
def _(draw: Draw) -> Cases:
    yield call(x=draw.normal(5)).on(rank=1, alpha=3.0).given(base={"bias": False})


@lora.care("makes its parameters in the dtype and on the device of `base`", probe=whereabouts)
def _(draw: Draw) -> Cases:
    yield replace(construct(rank=2, alpha=7.0), variant="float64")
    yield construct(rank=2, alpha=7.0).given(base={"device": "meta"})


@lora.housekeeping("strided", "gradients", "float64")
def _(draw: Draw) -> Cases:
    yield call(x=draw.normal(2, 3, 5)).on(rank=2, alpha=7.0)


def layered(names: list[str]) -> nn.Module:
    """A chain of linear layers at these dotted paths, with an embedding before it and a norm after."""
    model = nn.Sequential()
    model.add_module("emb", nn.Embedding(7, 3))
    for number, path in enumerate(names):
        parent: nn.Module = model
        *folders, name = path.split(".")
        for folder in folders:
            if not hasattr(parent, folder):
                parent.add_module(folder, nn.Sequential())
            parent = getattr(parent, folder)
        parent.add_module(name, nn.Linear(3 + number, 4 + number))
    model.add_module("norm", nn.LayerNorm(3 + len(names)))
    return model


def attach(trial: Trial) -> None:
    paths = trial.case.extra["layers"]
    model = trial.place(layered(paths))
    idx, before = torch.arange(7), {path: model.get_submodule(path) for path in paths}
    trial.call(trial.answer, model, **trial.args)
    # By behaviour, not by class: a notebook may have defined LoRALinear again since.
    wrapped = {name: it for name, it in model.named_modules() if hasattr(it, "lora_a")}
    trial.see("layers with LoRA", sorted(wrapped))
    trial.see("the model's own parts", sorted(name for name, _ in model.named_children()))
    trial.see("trainable", trainable(model))
    trial.see("ranks", sorted({len(it.lora_a) for it in wrapped.values()}))
    trial.see("each base is the old layer", all(it.base is before.get(at) for at, it in wrapped.items()))
    if not any("." in name for name, _ in model.named_children()):  # such a stray would break the chain
        trial.see("output once the updates are not zero", trial.place(model)(idx))


attaching = Checks("attach_lora", needs=["LoRALinear"], probe=attach)


@attaching.idea("wraps the layers with those names, and freezes all else")
def _(draw: Draw) -> Cases:
    yield call(targets=["up"], rank=2, alpha=5.0).given(layers=["ffn.up", "ffn.down"])
    layers = ["blocks.0.attn.qkv", "blocks.0.attn.proj", "blocks.1.attn.qkv", "blocks.1.ffn.up"]
    yield call(targets=["up", "qkv"], rank=3, alpha=draw.number(4, 9)).given(layers=layers)


@attaching.edge("finds layers at the top level too")
def _(draw: Draw) -> Cases:
    yield call(targets=["up"], rank=2, alpha=5.0).given(layers=["up", "ffn.up", "down"])


@attaching.edge("goes by a layer's whole own name")
def _(draw: Draw) -> Cases:
    layers = ["attn.proj", "attn.out_proj", "attn.proj2"]
    yield call(targets=["proj", "absent"], rank=2, alpha=5.0).given(layers=layers)


replies = Checks("reply_targets", axes={"x": "B T", "y": "B T", "out": "B T"}, judge=exact)


def chat(draw: Draw, *rows: str, **options: int) -> Case:
    """Rows of equal length: ">" opens a reply, "|" is the end marker, "_" is padding and "." any other id."""
    ids = draw.permutation(9)
    reply_id, end_id = ids[:2].tolist()
    marks = {">": reply_id, "|": end_id, "_": end_id}
    tokens = torch.tensor([[marks.get(mark, int(ids[draw.integer(2, 9)])) for mark in row] for row in rows])
    padding = torch.tensor([[mark == "_" for mark in row[1:]] for row in rows])
    y = tokens[:, 1:].masked_fill(padding, options.get("ignore_index", -100))
    return call(x=tokens[:, :-1], y=y, reply_id=reply_id, end_id=end_id, **options)


@replies.idea("keeps the targets that are a reply or its end marker")
def _(draw: Draw) -> Cases:
    yield chat(draw, "..>..|.", ".>.|...")
    yield chat(draw, "..>...|..", ".>.|.....", "....>..|.")


@replies.edge("keeps every reply of a conversation")
def _(draw: Draw) -> Cases:
    yield chat(draw, ".>.|..>..|.", "..>|.>.|>.|")


@replies.edge("keeps a reply that is cut off, and starts afresh on the next row")
def _(draw: Draw) -> Cases:
    yield chat(draw, ".>.|.>..", "...>.|..")


@replies.edge("goes by the latest marker, even where they do not alternate")
def _(draw: Draw) -> Cases:
    yield chat(draw, ".|.>.|..", "|.|.>.|.")
    yield chat(draw, ".>.>.|..", ".>.|.>.|")


@replies.edge("takes padding, a row with no reply, and a reply at the very start")
def _(draw: Draw) -> Cases:
    yield chat(draw, ".>.|___", ".......", ">..|..>")
    yield chat(draw, ">.")


@replies.edge("uses the ignore_index that it is given")
def _(draw: Draw) -> Cases:
    yield chat(draw, ".>.|__", "..>.|.", ignore_index=-1)


@replies.housekeeping("strided", "device")
def _(draw: Draw) -> Cases:
    yield chat(draw, "..>..|.", ".>.|...")


history = Checks("fit_history", judge=exact)


def talk(draw: Draw, opening: int, exchanges: list[int], question: int, limit: int) -> Case:
    """Parts of these lengths, in which no id occurs twice."""
    ids = (10 + draw.permutation(opening + sum(exchanges) + question)).split([opening, *exchanges, question])
    first, *middle, last = (part.tolist() for part in ids)
    return call(opening=first, exchanges=middle, question=last, limit=limit)


@history.idea("drops the oldest exchanges, whole, until the rest fit")
def _(draw: Draw) -> Cases:
    yield talk(draw, 2, [3, 3, 2], 1, limit=9)
    yield talk(draw, 3, [2, 4, 3, 2], 4, limit=13)


@history.edge("keeps everything when there is room, or no history")
def _(draw: Draw) -> Cases:
    yield talk(draw, 2, [3, 2], 1, limit=12)
    yield talk(draw, 2, [], 1, limit=5)
    yield talk(draw, 0, [2], 1, limit=5)


@history.edge("may use every place, and not one more")
def _(draw: Draw) -> Cases:
    yield talk(draw, 2, [2, 3], 1, limit=8)
    yield talk(draw, 2, [2, 3], 1, limit=7)
    yield talk(draw, 2, [1], 3, limit=5)


@history.edge("leaves no gap in the conversation")
def _(draw: Draw) -> Cases:
    yield talk(draw, 1, [2, 6, 3], 1, limit=8)
    yield talk(draw, 1, [2, 6], 1, limit=5)


@history.edge("raises ValueError when the opening and the question alone do not fit")
def _(draw: Draw) -> Cases:
    yield talk(draw, 3, [2], 2, limit=4)
    yield talk(draw, 3, [], 2, limit=4)
