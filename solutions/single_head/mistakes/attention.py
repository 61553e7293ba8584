"""Known mistakes in `attention`."""

from solutions.mistakes import Borrow, Entries, Mistake
from solutions.mistakes.attention import RETURNING, SOFTMAX, WEIGHING

BASE = """
def attention(q: Tensor, k: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
    scores = attention_scores(q, k)
    weights = softmax(scores, dim=-1)
    return weights @ v, weights
"""


MISTAKES: Entries = [
    Borrow("softmax", ["clamped"]),
    *WEIGHING,
    *RETURNING,
    Mistake(
        "no-exp",
        "You divide the scores by their total without exponentiating them, so weights can be negative.",
        {SOFTMAX: "scores / scores.sum(-1, keepdim=True)"},
    ),
    Mistake(
        "sigmoid",
        "Each score goes through a sigmoid on its own, so the keys do not compete and a row does not sum "
        "to 1.",
        {SOFTMAX: "scores.sigmoid()"},
    ),
    Mistake(
        "values-averaged",
        "Your output is also divided by the number of keys. "
        "The weights already sum to 1, so a sum is enough.",
        {"weights @ v": "weights @ v / v.shape[-2]"},
    ),
    Mistake(
        "causal-too-soon",
        "You hide later keys from each query. There is no mask in this exercise.",
        {SOFTMAX: "softmax(scores + torch.full_like(scores, -math.inf).triu(1), dim=-1)"},
    ),
    Mistake(
        "returned-weights-detached",
        "The weights that you return are cut off from autograd, though `out` is not. Gradients flow "
        "through both results.",
        {"weights @ v, weights": "weights @ v, weights.detach()"},
    ),
    Mistake(
        "values-summed",
        "Every query gets the plain sum of the values. In an `einsum`, that happens when the keys' "
        "axis has one letter in the weights and another in the values.",
        {"weights @ v": "torch.ones_like(weights) @ v"},
    ),
]
