"""Lesson 2."""

from autograder.checks.shared.attention import AXES, WeightsFirst, qkv_with_huge_scores, random_qkv
from autograder.checks.shared.probes import (
    LeakJudge,
    call_with_negated_keys,
    huge_tokens,
    leak_probe,
    module_housekeeping,
)
from autograder.kit.case import Cases, Draw, call
from autograder.kit.spec import ATTENTION, Checks

scores = Checks("attention_scores", axes=AXES | {"out": "... Tq Tk"}, without=ATTENTION)


@scores.idea("gives each query's dot product with each key, over √D")
def scales_dot_products(draw: Draw) -> Cases:
    yield call(q=draw.normal(2, 3, 5), k=draw.normal(2, 4, 5))
    yield call(q=30 * draw.normal(3, 4, 7), k=30 * draw.normal(3, 2, 7))
    yield call(q=draw.normal(3, 3, 3), k=draw.normal(3, 3, 3))


@scores.edge("takes any number of leading axes, none included")
def scores_takes_leading_axes(draw: Draw) -> Cases:
    yield call(q=draw.normal(3, 5), k=draw.normal(4, 5))
    yield call(q=draw.normal(2, 3, 4, 7), k=draw.normal(2, 3, 5, 7))
    yield call(q=draw.normal(2, 1, 3, 4, 6), k=draw.normal(2, 1, 3, 5, 6))


@scores.edge("keeps axes of size 1")
def scores_keeps_size_1_axes(draw: Draw) -> Cases:
    yield call(q=draw.normal(1, 1, 5), k=draw.normal(1, 3, 5))
    yield call(q=draw.normal(2, 3, 1), k=draw.normal(2, 1, 1)).under_no_grad()


@scores.housekeeping()
def scores_housekeeping(draw: Draw) -> Cases:
    yield call(q=draw.normal(2, 3, 5), k=draw.normal(2, 4, 5))


attention = Checks(
    "attention", axes=AXES, outputs=("out", "weights"), without=ATTENTION, judge=WeightsFirst()
)


@attention.idea("mixes the values by the softmax of each query's scores")
def mixes_values_by_softmax(draw: Draw) -> Cases:
    yield call(**random_qkv(draw, 2))
    yield call(**random_qkv(draw, 3, Tq=5, Tk=2, D=7, Dv=4))
    yield call(**random_qkv(draw, 3, Tq=3, Tk=3, D=3, Dv=3))


@attention.edge("takes any number of leading axes, none included")
def attention_takes_leading_axes(draw: Draw) -> Cases:
    yield call(**random_qkv(draw))
    yield call(**random_qkv(draw, 2, 7))
    yield call(**random_qkv(draw, 2, 1, 2))


@attention.edge("keeps axes of size 1")
def attention_keeps_size_1_axes(draw: Draw) -> Cases:
    yield call(**random_qkv(draw, 1, Tq=1))
    yield call(**random_qkv(draw, 2, Tk=1, D=1, Dv=1)).under_no_grad()


@attention.edge("is right for huge scores")
def handles_huge_scores(draw: Draw) -> Cases:
    yield call(**qkv_with_huge_scores(draw, 1e4))


@attention.housekeeping()
def attention_housekeeping(draw: Draw) -> Cases:
    yield call(**random_qkv(draw, 2))


bottleneck = Checks("Bottleneck", axes={"x": "... C", "out": "... C"})


@bottleneck.idea("applies `down` and then `up`")
def applies_down_then_up(draw: Draw) -> Cases:
    yield call(x=draw.normal(2, 3, 7)).on(n_embd=7, head_size=4)
    yield call(x=draw.normal(2, 4, 3)).on(n_embd=3, head_size=5)
    yield call(x=draw.normal(2, 3, 4)).on(n_embd=4, head_size=4)


@bottleneck.edge("takes any number of leading axes, none included")
def bottleneck_takes_leading_axes(draw: Draw) -> Cases:
    yield call(x=draw.normal(6)).on(n_embd=6, head_size=2)
    yield call(x=draw.normal(1, 3, 1, 6)).on(n_embd=6, head_size=1)


@module_housekeeping(bottleneck)
def bottleneck_housekeeping(draw: Draw) -> Cases:
    yield call(x=draw.normal(2, 5, 7)).on(n_embd=7, head_size=4)


head = Checks("Head", axes={"x": "B T C", "out": "B T D"}, without=ATTENTION)


@head.idea("lets every position attend to every position", probe=leak_probe("other rows"), judge=LeakJudge())
def attends_everywhere(draw: Draw) -> Cases:
    yield call(x=draw.normal(2, 3, 12)).on(n_embd=12, head_size=5)


@head.edge("works for any sizes, 1 included")
def takes_any_sizes(draw: Draw) -> Cases:
    for B, T, C, D in [(3, 3, 3, 3), (3, 5, 4, 7), (1, 4, 6, 2), (2, 1, 6, 3), (2, 3, 4, 1)]:
        yield call(x=draw.normal(B, T, C)).on(n_embd=C, head_size=D)


@head.edge("is right for huge inputs", probe=call_with_negated_keys)
def handles_huge_inputs(draw: Draw) -> Cases:
    yield call(x=huge_tokens(draw, 12)).on(n_embd=12, head_size=5)


@module_housekeeping(head)
def head_housekeeping(draw: Draw) -> Cases:
    yield call(x=draw.normal(2, 5, 12)).on(n_embd=12, head_size=4)
