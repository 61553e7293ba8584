"""Lesson 2."""

from autograder.kit.case import Cases, Draw, call
from autograder.kit.spec import ATTENTION, Checks

scores = Checks(
    "attention_scores", axes={"q": "... Tq D", "k": "... Tk D", "out": "... Tq Tk"}, without=ATTENTION
)


@scores.idea("gives each query's dot product with each key, over √D")
def _(draw: Draw) -> Cases:
    yield call(q=draw.normal(2, 3, 5), k=draw.normal(2, 4, 5))
    yield call(q=draw.normal(3, 4, 7), k=draw.normal(3, 2, 7))


@scores.edge("takes any number of leading axes, none included")
def _(draw: Draw) -> Cases:
    yield call(q=draw.normal(3, 5), k=draw.normal(4, 5))
    yield call(q=draw.normal(2, 3, 4, 7), k=draw.normal(2, 3, 5, 7))


@scores.edge("keeps axes of size 1")
def _(draw: Draw) -> Cases:
    yield call(q=draw.normal(1, 1, 5), k=draw.normal(1, 3, 5))
    yield call(q=draw.normal(2, 3, 1), k=draw.normal(2, 1, 1))


@scores.housekeeping()
def _(draw: Draw) -> Cases:
    yield call(q=draw.normal(2, 3, 5), k=draw.normal(2, 4, 5))


head = Checks("Head", axes={"x": "B T C", "out": "B T D"}, without=ATTENTION)


@head.idea("lets every position attend to every position")
def _(draw: Draw) -> Cases:
    yield call(x=draw.normal(2, 3, 12)).on(n_embd=12, head_size=4)


@head.housekeeping()
def _(draw: Draw) -> Cases:
    yield call(x=draw.normal(2, 3, 12)).on(n_embd=12, head_size=4)
