"""Models for the exercises that walk over a model's parameters."""

from collections.abc import Callable

import torch
from torch import nn

from autograder.checks.shared.small_models import module_with, parameter
from autograder.kit.case import Case, call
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
    return module_with(weight=parameter(width), bias=parameter(width))


def make_model(kind: str, width: int, norm: Callable[[int], nn.Module] = homemade_norm) -> nn.Module:
    if kind in (ONE_LAYER, NO_BIAS):
        return nn.Linear(width, width + 3, bias=kind == ONE_LAYER)
    if kind == EMPTY:
        return nn.Sequential(nn.ReLU())
    token_emb, pos_emb = nn.Embedding(width + 5, width), nn.Embedding(width - 2, width)
    proj, up, down = nn.Linear(width, width), nn.Linear(width, 3 * width), nn.Linear(3 * width, width)
    lm_head = nn.Linear(width, width + 5, bias=kind == LIKE_GPT)
    attn = module_with(query=nn.Linear(width, width), proj=proj)
    blocks = nn.ModuleList([module_with(ln1=norm(width), attn=attn, ffn=module_with(up=up, down=down))])
    model = module_with(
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
        model.relative = module_with(bias=parameter(2, width))
        model.gate = module_with(weight=parameter(width))
        model.conv = nn.Conv1d(2, 3, 4)
    return model


def a_model(kind: str, width: int, **args: float) -> Case:
    """A call on one of the models above. The student sees its description."""
    return call(model=kind, **args).given(width=width)


def model_for(trial: Trial) -> nn.Module:
    """The case's model. An answer that names the student's LayerNorm finds that class in it."""
    return make_model(
        trial.args["model"], trial.case.extra["width"], trial.scope.get("LayerNorm", homemade_norm)
    )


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
