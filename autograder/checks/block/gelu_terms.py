"""Reading the terms of a wrong `gelu` off its values."""

from typing import NamedTuple

import numpy as np

from autograder.kit.case import Values
from autograder.kit.compare import Fault, array


class Terms(NamedTuple):
    """What a tanh is given: `factor` times the sum of x and `constant` times x to the `power`."""

    factor: float
    constant: float
    power: int


def terms_of(x: np.ndarray, out: np.ndarray) -> Terms | None:
    """The terms inside the tanh, or None unless `out` is x times a gate of that form."""
    gate = 2 * out / x - 1
    telling = np.abs(gate) < 0.999  # a tanh that is nearly 1 says little about what it was given
    x, inner = x[telling], np.arctanh(gate[telling])
    for power in (3, 2, 4, 5) if len(x) > 3 else ():
        basis = np.stack([x, x**power], axis=1)
        fitted = np.linalg.lstsq(basis, inner)[0]
        if np.allclose(basis @ fitted, inner, rtol=0, atol=5e-5) and abs(fitted[0]) > 1e-3:
            return Terms(fitted[0], fitted[1] / fitted[0], power)
    return None


def wrong_terms(args: Values, out: np.ndarray, wanted: np.ndarray) -> Fault | None:
    """Where the gate has the right form, says which of its terms are wrong."""
    x = array(args["x"])
    found, true = terms_of(x, out), terms_of(x, wanted)
    if not (found and true):
        return None
    said = []
    if found.power != true.power:
        said += [f"Inside the tanh, your small term has x to the power {found.power}, not {true.power}."]
    if abs(found.constant - true.constant) > 3e-5:
        said += [f"The constant of your small term comes to {found.constant:.4f}: check it in the formula."]
    if abs(found.factor / true.factor - 0.5) < 1e-3:
        said += ["Your tanh gets half of what it should. A sigmoid in its place needs twice the argument."]
    elif abs(found.factor - true.factor) > 5e-5:
        said += [f"The factor inside your tanh comes to {found.factor:.4f}, which is not √(2/π)."]
    return Fault("inside the tanh", " ".join(said), "out") if said else None
