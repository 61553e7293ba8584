"""Mistakes with `proj` that both kinds of multi-head attention can make."""

from solutions.mistakes import Mistake

NO_PROJECTION = "The joined heads never go through `proj`, so nothing mixes what the heads found."
RESIDUAL = "You add `x` to the result. That comes in lesson 5, and belongs to the block, not to attention."
PROJ_TURNED = (
    "The joined heads are multiplied by `proj`'s weight as it is stored. It has a row for each output, so "
    "it is transposed in that product, as calling the layer does."
)
NO_BIAS = Mistake(
    "proj-without-bias",
    "`proj` has no bias, and should have one.",
    {"(n_embd, n_embd)": "(n_embd, n_embd, False)"},
)
