"""Probes and judges for the exercises that walk over a model's parameters."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from autograder.checks.models.stand_ins import holding, parameter
from autograder.kit.case import Case, Values, call
from autograder.kit.chance import surprising_counts, surprising_mean, surprising_spread
from autograder.kit.compare import Fault, array
from autograder.kit.trial import Trial

LIKE_GPT = "a model laid out like the GPT"
TIED = "a model whose lm_head is tied to token_emb"
REUSED = "a model that holds one layer under two names"
FROZEN = "a model with a frozen layer and a frozen bias"
BUFFERED = "a model with buffers"
ODD = "a model with bare parameters and a convolution"
ONE_LAYER = "one linear layer"
NO_BIAS = "one linear layer with no bias"
EMPTY = "a model with no parameters"


def homemade_norm(width: int) -> nn.Module:
    return holding(weight=parameter(width), bias=parameter(width))


def make_model(kind: str, width: int, norm: Callable[[int], nn.Module] = homemade_norm) -> nn.Module:
    if kind in (ONE_LAYER, NO_BIAS):
        return nn.Linear(width, width + 3, bias=kind == ONE_LAYER)
    if kind == EMPTY:
        return nn.Sequential(nn.ReLU())
    token_emb, pos_emb = nn.Embedding(width + 5, width), nn.Embedding(width - 2, width)
    proj, up, down = nn.Linear(width, width), nn.Linear(width, 3 * width), nn.Linear(3 * width, width)
    lm_head = nn.Linear(width, width + 5, bias=kind == LIKE_GPT)
    attn = holding(query=nn.Linear(width, width), proj=proj)
    blocks = nn.ModuleList([holding(ln1=norm(width), attn=attn, ffn=holding(up=up, down=down))])
    model = holding(
        token_emb=token_emb, pos_emb=pos_emb, blocks=blocks, ln_f=nn.LayerNorm(width), lm_head=lm_head
    )
    if kind == TIED:
        lm_head.weight = token_emb.weight
    if kind == REUSED:
        model.again = up
    if kind == FROZEN:
        pos_emb.requires_grad_(False)
        down.bias.requires_grad_(False)
    if kind in (BUFFERED, ODD):
        attn.register_buffer("mask", torch.ones(3, 3))
    if kind == ODD:
        model.gain, model.table, model.row = parameter(), parameter(3, width), parameter(1, width)
        model.relative = holding(bias=parameter(2, width))
        model.gate = holding(weight=parameter(width))
        model.conv = nn.Conv1d(2, 3, 4)
    return model


def a_model(kind: str, width: int, **args: float) -> Case:
    """A call on one of the models above. The student sees its description."""
    return call(model=kind, **args).given(width=width)


def model_for(trial: Trial) -> nn.Module:
    """An answer that names the student's LayerNorm finds that class in the model."""
    return make_model(
        trial.args["model"], trial.case.extra["width"], trial.scope.get("LayerNorm", homemade_norm)
    )


def count(trial: Trial) -> None:
    trial.see("count", trial.call(trial.answer, model_for(trial)))


STD = 0.02
BANDS = (-math.inf, -3, -2, -1, 0, 1, 2, 3, math.inf)
"""In standard deviations."""


def roles(model: nn.Module) -> dict[str, str]:
    """What each parameter and buffer is: "linear", "embedding", "bias", "norm" or "other"."""
    found = {}
    for name in model.state_dict():
        path, _, last = name.rpartition(".")
        owner = model.get_submodule(path)
        if isinstance(owner, nn.Linear):
            found[name] = "linear" if last == "weight" else "bias"
        else:
            norm = path.rpartition(".")[2].startswith("ln")
            found[name] = "embedding" if isinstance(owner, nn.Embedding) else "norm" if norm else "other"
    return found


def initialise(trial: Trial) -> None:
    """Every number starts between 0.5 and 0.9, as if trained, so that any change shows."""
    model = model_for(trial).to(getattr(torch, trial.case.extra.get("dtype", "float32")))
    before = {name: it.uniform_(0.5, 0.9) for name, it in model.state_dict().items()}
    before = {name: it.clone() for name, it in before.items()}
    role_of = roles(model)
    trial.call(trial.answer, model)
    after = model.state_dict()
    trial.see("roles", role_of)
    trial.see("changed", [name for name, it in before.items() if not torch.equal(it, after[name])])
    trial.see("not zero", [name for name, role in role_of.items() if role == "bias" and after[name].any()])
    trial.see("dtypes", sorted({str(it.dtype) for it in after.values()}))
    trial.see("trainable", sum(p.requires_grad for p in model.parameters()))
    trial.see("parameters held", len(list(model.parameters())))
    # By place in memory, so that a tied weight is one sample.
    weights = {
        after[name].data_ptr(): name for name, role in role_of.items() if role in ("linear", "embedding")
    }
    drawn = {name: array(after[name]).ravel() for name in weights.values()}
    trial.see("sizes", {name: it.size for name, it in drawn.items()})
    trial.see("different starts", len({it[:4].tobytes() for it in drawn.values()}))
    for name, numbers in drawn.items():
        trial.see(f"mean of {name}", float(numbers.mean()))
        trial.see(f"standard deviation of {name}", float(numbers.std()))
    pooled = np.concatenate(list(drawn.values())) / STD
    trial.see("bands", np.diff([np.count_nonzero(pooled < edge) for edge in BANDS]).tolist())


def exact_moments(trial: Trial) -> None:
    initialise(trial)
    for name in trial.values["sizes"]:
        trial.see(f"mean of {name}", 0.0)
        trial.see(f"standard deviation of {name}", STD)


def missed(names: list[str], among: list[str], role_of: dict[str, str]) -> str:
    """Which of a model's weights these are, in words."""
    groups = {
        "all": among,
        "nested": [name for name in among if name.startswith("blocks.")],
        "embedding": [name for name in among if role_of[name] == "embedding"],
        "linear": [name for name in among if role_of[name] == "linear"],
        "residual": [name for name in among if name.endswith(("proj.weight", "down.weight"))],
    }
    return next((group for group, members in groups.items() if members == names), "some")


def spread_fault(yours: Values, role_of: dict[str, str]) -> Fault | None:
    sizes = yours["sizes"]
    means = {name: yours[f"mean of {name}"] for name in sizes}
    stds = {name: yours[f"standard deviation of {name}"] for name in sizes}
    if flat := [name for name in sizes if stds[name] < 1e-7]:
        return Fault("constant", f"Every entry of `{flat[0]}` is the same number, not a random one.")
    if off := [name for name in sizes if surprising_mean(means[name], sizes[name], 0, max(stds[name], STD))]:
        return Fault("off centre", f"`{off[0]}` is not centred on 0.", f"mean of {off[0]}")
    squares = {name: stds[name] ** 2 + means[name] ** 2 for name in sizes}
    wrong = [name for name in sizes if surprising_spread(squares[name], sizes[name], STD)]
    # Cutting the tails off narrows the weights a little, and is better told by the shape.
    if not wrong or not (yours["bands"][0] or yours["bands"][-1]) and min(stds.values()) > 0.75 * STD:
        return None
    typical = float(np.median([stds[name] for name in wrong]))
    guesses = {"1": 1, "the root": STD**0.5, "the square": STD**2}
    near = [label for label, it in guesses.items() if all(abs(stds[name] / it - 1) < 0.1 for name in wrong)]
    size = near[0] if near else "wide" if typical > STD else "narrow"
    return Fault(
        f"spread of {missed(wrong, list(sizes), role_of)} weights: {size}",
        f"`{wrong[0]}` has a standard deviation of about {stds[wrong[0]]:.2g}, where {STD} is wanted.",
        f"standard deviation of {wrong[0]}",
    )


def shape_fault(bands: list[int]) -> Fault | None:
    chances = np.array([(math.erf(b / 2**0.5) - math.erf(a / 2**0.5)) / 2 for a, b in pairwise(BANDS)])
    counts = np.array(bands)
    if not surprising_counts(
        [*counts, *(counts + counts[::-1])[:4]], sum(bands), [*chances, *2 * chances[:4]]
    ).any():
        return None
    if not counts[0] + counts[-1]:
        return Fault("no tails", "Your weights never stray far from 0, as a normal's sometimes do.")
    return Fault("not normal", f"Your weights do not follow a normal with standard deviation {STD}.")


def drawn_from_normal(case: Case, yours: Values, expected: Values) -> Fault | None:
    role_of, weights = expected["roles"], list(yours["sizes"])
    if left := [name for name in weights if name not in yours["changed"]]:
        return Fault(
            f"{missed(left, weights, role_of)} weights left",
            f"`{left[0]}` is left as it was. Reach every layer inside the model, and fill it in place.",
        )
    if fault := spread_fault(yours, role_of):
        return fault
    if yours["different starts"] < len(weights):
        return Fault(
            "layers alike", "Different layers get the very same numbers. Each needs a draw of its own."
        )
    return shape_fault(yours["bands"])


def biases_zero(case: Case, yours: Values, expected: Values) -> Fault | None:
    if not yours["not zero"]:
        return None
    name = yours["not zero"][0]
    if name in yours["changed"]:
        return Fault("bias filled", f"`{name}` is filled with something other than zeros.")
    return Fault("bias left", f"`{name}` is left as it was, where zeros are wanted.")


def rest_untouched(case: Case, yours: Values, expected: Values) -> Fault | None:
    touched = [name for name in yours["changed"] if name not in expected["changed"]]
    if not touched:
        return None
    parts = {name.rpartition(".")[2] for name in touched if expected["roles"][name] == "norm"}
    return Fault(
        f"norm {' and '.join(sorted(parts))} changed" if parts else "others changed",
        f"Your code changes `{touched[0]}`, which belongs to neither a linear layer nor an embedding.",
    )


def still_tied(case: Case, yours: Values, expected: Values) -> Fault | None:
    if yours["parameters held"] != expected["parameters held"]:
        return Fault("untied", "A weight that two layers shared is two separate weights afterwards.")
    return None


def still_usable(case: Case, yours: Values, expected: Values) -> Fault | None:
    if yours["dtypes"] != expected["dtypes"]:
        return Fault("dtype changed", "A float64 model has weights of another dtype afterwards.")
    if yours["trainable"] < expected["trainable"]:
        return Fault("frozen", "Some parameters have `requires_grad` off afterwards, and would never train.")
    return None


def read_optimizer(trial: Trial) -> None:
    """Each trainable parameter's settings, once for every time that the optimizer holds it."""
    model = model_for(trial)
    trainable = {name: p for name, p in model.named_parameters() if p.requires_grad}
    optimizer = trial.call(trial.answer, model, lr=trial.args["lr"], weight_decay=trial.args["weight_decay"])
    trial.see("class", "AdamW" if isinstance(optimizer, torch.optim.AdamW) else type(optimizer).__name__)
    groups = optimizer.param_groups if isinstance(optimizer, torch.optim.Optimizer) else []
    held = {name: [it for it in groups for q in it["params"] if q is p] for name, p in trainable.items()}
    trial.see("roles", roles(model))
    trial.see("axes", {name: p.dim() for name, p in trainable.items()})
    trial.see("times held", {name: len(found) for name, found in held.items()})
    for name, found in held.items():
        for setting in ("lr", "weight_decay") if found else ():
            trial.see(f"{setting} of {name}", float(found[0].get(setting, 0)))


def unlike(setting: str, yours: Values, expected: Values) -> list[str]:
    """The parameters, among those that the optimizer holds, with another setting than is wanted."""
    labels = {name: f"{setting} of {name}" for name, times in yours["times held"].items() if times}
    return [name for name, it in labels.items() if not math.isclose(yours[it], expected[it], rel_tol=1e-4)]


def is_adamw(case: Case, yours: Values, expected: Values) -> Fault | None:
    if yours["class"] == "NoneType":
        return Fault("no return", "Your function returns `None`. Is a `return` missing?")
    if yours["class"] != "AdamW":
        return Fault(
            yours["class"], f"Your function returns a `{yours['class']}`, not a `torch.optim.AdamW`."
        )
    return None


def holds_each_once(case: Case, yours: Values, expected: Values) -> Fault | None:
    held, axes = yours["times held"], expected["axes"]
    if not any(held.values()):
        return is_adamw(case, yours, expected) or Fault(
            "holds none", "The optimizer holds none of the model's own parameters."
        )
    if left := [name for name in held if not held[name]]:
        vectors = left == [name for name in held if axes[name] < 2]
        text = f"The optimizer does not hold `{left[0]}`, so that would never be trained."
        return Fault("vectors left out" if vectors else "some left out", text)
    if twice := [name for name in held if held[name] > 1]:
        return Fault(
            "held twice", f"The optimizer holds `{twice[0]}` twice, and would update it twice a step."
        )
    return None


def rate_passed_on(case: Case, yours: Values, expected: Values) -> Fault | None:
    if wrong := unlike("lr", yours, expected):
        return Fault(
            "other rate", f"`{wrong[0]}` would not be trained at the rate `lr`.", f"lr of {wrong[0]}"
        )
    return None


def decayed_by_axes(case: Case, yours: Values, expected: Values) -> Fault | None:
    if fault := holds_each_once(case, yours, expected):
        return fault
    wrong, axes = unlike("weight_decay", yours, expected), expected["axes"]
    if not wrong:
        return None
    asked = (case.args or {})["weight_decay"]
    words = {0.01: "AdamW's default", asked: "as asked", 0: "none"}

    def given(names: list[str]) -> str:
        found = {words.get(yours[f"weight_decay of {name}"], "another amount") for name in names}
        return found.pop() if len(found) == 1 else "mixed"

    kind = f"matrices: {given([it for it in axes if axes[it] > 1])}"
    kind += f", the rest: {given([it for it in axes if axes[it] < 2])}"
    if "mixed" in kind:
        found = {expected["roles"][name] for name in wrong}
        kind = "wrong on " + next((it for it in ("norm", "embedding") if it in found), "unusual parameters")
        if all(axes[name] > 2 for name in wrong) or all(axes[name] == 0 for name in wrong):
            kind = f"wrong at {axes[wrong[0]]} axes"
    name = wrong[0]
    if asked == 0 and all(axes[it] > 1 for it in wrong):
        text = f"`{name}` is decayed although `weight_decay` is 0. Pass it on as it is: 0 means no decay."
        return Fault(kind, text, f"weight_decay of {name}")
    wanted = "`weight_decay`" if axes[name] > 1 else "no decay"
    text = f"`{name}` has {axes[name]} {'axis' if axes[name] == 1 else 'axes'}, so it should get {wanted}."
    text += " Split the parameters by their number of axes alone, whatever their name or layer."
    return Fault(kind, text, f"weight_decay of {name}")
