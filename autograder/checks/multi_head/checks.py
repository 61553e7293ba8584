"""Lesson 4."""

from typing import Any

from torch import nn

from autograder.checks.shared import dropout
from autograder.checks.shared.probes import (
    CausalLeakJudge,
    CloseWithMessage,
    call_with_negated_keys,
    call_with_zero_queries,
    huge_tokens,
    leak_probe,
    module_housekeeping,
)
from autograder.checks.shared.rearranging import moved
from autograder.kit.case import Case, Cases, Draw, call, construct
from autograder.kit.spec import ATTENTION, Checks
from autograder.kit.trial import Trial


def sized(draw: Draw, B: int, T: int, H: int, D: int, block_size: int) -> Case:
    return call(x=draw.normal(B, T, H * D)).on(n_embd=H * D, n_head=H, block_size=block_size)


def several_heads(name: str, idea: str, has_dropout: bool = False) -> Checks:
    """The checks that both ways of writing multi-head attention share."""
    checks = Checks(name, axes={"x": "B T C", "out": "B T C"}, without=ATTENTION)

    @checks.idea(idea, probe=leak_probe("other rows", "later tokens"), judge=CausalLeakJudge())
    def joins_and_projects_heads(draw: Draw) -> Cases:
        yield sized(draw, B=2, T=4, H=3, D=5, block_size=4)

    @checks.edge("works for any sizes, 1 included")
    def takes_any_sizes(draw: Draw) -> Cases:
        for B, T, H, D in [(3, 3, 3, 3), (1, 4, 2, 3), (2, 3, 1, 4), (2, 3, 4, 1)]:
            yield sized(draw, B, T, H, D, block_size=T)

    @checks.edge("takes any T from 1 to block_size")
    def takes_any_length(draw: Draw) -> Cases:
        for T, block_size in [(5, 7), (1, 7), (35, 35)]:
            yield sized(draw, B=3, T=T, H=2, D=4, block_size=block_size)

    @checks.edge("is right for huge inputs", probe=call_with_negated_keys)
    def handles_huge_inputs(draw: Draw) -> Cases:
        yield call(x=huge_tokens(draw, 14)).on(n_embd=14, n_head=2, block_size=4)
        yield call(x=huge_tokens(draw, 6)).on(n_embd=6, n_head=1, block_size=4)

    @module_housekeeping(checks, has_dropout)
    def housekeeping(draw: Draw) -> Cases:
        yield sized(draw, B=3, T=5, H=2, D=4, block_size=7)

    return checks


one_by_one = several_heads("MultiHeadAttention", "joins its heads' outputs in order, and projects them")


HOLDERS: dict[str, Any] = {"list": list, "tuple": tuple, "ModuleList": nn.ModuleList}


def fuse_heads(trial: Trial) -> None:
    C, H = trial.args["n_embd"], trial.args["n_head"]
    made = [trial.call(trial.scope["CausalHead"], C, C // H, 7) for _ in range(H)]
    for head in made:
        for name in trial.case.extra.get("made_last", ()):
            layer = getattr(head, name)
            delattr(head, name)
            setattr(head, name, layer)
    module = trial.place(nn.ModuleList(made))
    heads = HOLDERS[trial.case.extra.get("holder", "list")](made)
    before = {name: it.detach().clone() for name, it in module.named_parameters()}
    trial.see("out", trial.call(trial.answer, heads))
    after = dict(module.named_parameters())
    if list(heads) != made or not all(
        name in after and after[name].requires_grad and after[name].equal(it) for name, it in before.items()
    ):
        trial.effects.changed = "heads"


fuse = Checks("fuse_qkv", axes={"out": "3C C"}, needs=["CausalHead"], probe=fuse_heads)


@fuse.idea("stacks all the queries' rows, then the keys', then the values'", judge=moved)
def stacks_queries_keys_values(draw: Draw) -> Cases:
    yield call(n_embd=6, n_head=2)
    yield call(n_embd=20, n_head=4)


@fuse.edge("takes the heads in an `nn.ModuleList` or a tuple, as well as in a list")
def takes_any_sequence_of_heads(draw: Draw) -> Cases:
    yield call(n_embd=6, n_head=3).given(holder="ModuleList")
    yield call(n_embd=6, n_head=2).given(holder="tuple").under_no_grad()


@fuse.edge("works for one head, and for heads of size 1")
def takes_one_head_and_size_1(draw: Draw) -> Cases:
    yield call(n_embd=4, n_head=1)
    yield call(n_embd=2, n_head=2)


BY_NAME = (
    "Your rows are wrong when a head has made its layers in another order. `parameters()` and `children()` "
    "follow that order, so take each layer by its name."
)


@fuse.edge(
    "finds each layer by name, in whatever order the heads made them", judge=CloseWithMessage(text=BY_NAME)
)
def finds_layers_by_name(draw: Draw) -> Cases:
    yield call(n_embd=6, n_head=2).given(made_last=["value", "key", "query"])


@fuse.housekeeping("float64", "device")
def fuse_housekeeping(draw: Draw) -> Cases:
    yield call(n_embd=6, n_head=2)


at_once = several_heads(
    "CausalSelfAttention", "attends causally in every head, and projects the result", has_dropout=True
)


@at_once.edge("treats a score of 0 like any other", probe=call_with_zero_queries)
def handles_zero_scores(draw: Draw) -> Cases:
    yield sized(draw, B=3, T=5, H=2, D=4, block_size=5)


@at_once.edge("raises ValueError when n_head does not divide n_embd", raises=True)
def refuses_uneven_heads(draw: Draw) -> Cases:
    yield construct(n_embd=10, n_head=4, block_size=5)
    yield construct(n_embd=8, n_head=3, block_size=4)
    yield construct(n_embd=3, n_head=6, block_size=5)


dropout.dropout_checks(
    at_once,
    "applies dropout to the attention weights and after `proj`",
    lambda trial: dropout.watch_attention(trial, trial.build()),
    dropout.attention_findings,
    n_head=dropout.H,
    block_size=dropout.T,
)
dropout.trainable(at_once, n_head=dropout.H, block_size=dropout.T)
