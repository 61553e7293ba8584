"""Putting one fault into words, numbers and a picture."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from torch import Tensor

from autograder.judging import errors
from autograder.judging.axes import Axes, brief
from autograder.judging.faults import is_table
from autograder.judging.key import Suite
from autograder.judging.parameters import parameter_finding
from autograder.judging.patterns import Finding, misshapen, same, wrong_values
from autograder.judging.verdict import Evidence, Picture
from autograder.kit.compare import Close, Fault, array, close
from autograder.kit.observation import DEFAULT, Observation, Opaque

PICTURE_ROWS, PICTURE_COLUMNS = 8, 8
Entries = tuple[tuple[str, str, str], ...]


def explain(
    suite: Suite, number: int, check: int, fault: Fault, seen: Observation
) -> tuple[Finding, Evidence]:
    spec, expected = suite.checks.all[check], suite.expected[number]
    axes = Axes(suite.checks, suite.cases[number][1], expected.values)
    yours, wanted = seen.values.get(fault.name), expected.values.get(fault.name)
    entries: Entries = ()
    picture, detail = None, ""
    if fault.kind in ("error", "other error") and seen.error:
        finding, detail = errors.retell(seen.error, axes), errors.detail(seen.error, axes)
        if expected.error:
            finding = (
                "wrong exception",
                f"This call should raise `{expected.error.kinds[0]}`. Yours raises another kind.",
            )
    elif fault.kind == "parameters":
        finding = parameter_finding(yours if is_table(yours) else {}, wanted or {}, axes)
    elif fault.text and (yours is None or wanted is None):
        finding = fault.kind, fault.text
    elif isinstance(yours, Tensor) and isinstance(wanted, Tensor):
        finding, entries, picture = tensor_finding(fault, seen, yours, wanted, axes, spec.tolerance)
    else:
        finding, entries = plain_finding(fault, yours, wanted, axes)
    if fault.text:
        finding = fault.kind, fault.text
    elif fault.kind in ("values", "shape"):
        finding = finding[0], " ".join([finding[1], *changed_defaults(seen, expected)])
    return finding, Evidence(
        spec.claim, axes.call(), entries, detail, seen.effects.get("printed", ""), picture
    )


def changed_defaults(seen: Observation, expected: Observation) -> Iterator[str]:
    """Told beside the finding, not as its cause: the answer may have another fault too."""
    for effect, wanted in expected.effects.items():
        if effect.startswith(DEFAULT) and (yours := seen.effects.get(effect, wanted)) != wanted:
            name = effect.removeprefix(DEFAULT)
            yield f"This case leaves `{name}` to its default: yours is {yours[:30]}, the blank's is {wanted}."


def kind_of(value: Any) -> str:
    name = "tensor" if isinstance(value, Tensor) else type(value).__name__
    name = value.kind if isinstance(value, Opaque) else name
    return f"an `{name}`" if name[:1] in "aeiou" else f"a `{name}`"


def plain_finding(fault: Fault, yours: Any, wanted: Any, axes: Axes) -> tuple[Finding, Entries]:
    name = fault.name
    if name == "tracked by autograd":
        text = (
            "The values are right, but the result is cut off from autograd, "
            "so nothing before it could learn. "
            "Look for `.detach()`, `.data`, `.item()`, `no_grad` or a copy made with `torch.tensor(...)`."
        )
        return ("cut off from autograd", text), ()
    if yours is None and fault.kind == "type":
        return ("no return", f"`{name}` is `None`. Is a `return` missing, perhaps on just one path?"), ()
    if name == "returned":
        count = f"{yours} values" if fault.kind == "values" else f"only {kind_of(yours)}"
        return ("wrong returns", f"Return `({', '.join(axes.checks.outputs)})`. Yours returns {count}."), ()
    if fault.kind == "type":
        return ("wrong type", f"`{name}` is {kind_of(yours)}, where {kind_of(wanted)} is wanted."), ()
    finding = "wrong values", f"`{name}` is not what the statement gives for this case."
    if isinstance(yours, float | int) and type(wanted) in (float, int) and abs(yours) < 1e300:
        a, b = np.array([yours], np.float64), np.array([wanted], np.float64)
        finding = next(wrong_values(name, a, b, a == b, axes, ""))
        finding = (
            (finding[0], f"`{name}` should be {brief(wanted)} here.") if "shape" in finding[1] else finding
        )
    finding = length_finding(name, yours, wanted) or finding
    while isinstance(yours, list | tuple) and type(yours) is type(wanted) and len(brief(wanted, 999)) > 60:
        at = next((i for i, pair in enumerate(zip(yours, wanted)) if close.difference(*pair)), None)
        if at is None:
            return finding, ((f"len({name})", str(len(yours)), str(len(wanted))),)
        name, yours, wanted = f"{name}[{at}]", yours[at], wanted[at]
    if isinstance(yours, list) and isinstance(wanted, list) and yours and wanted:
        if type(yours[0]) is not type(wanted[0]):
            finding = (
                "wrong type",
                f"Each item of `{name}` should be {kind_of(wanted[0])}, not {kind_of(yours[0])}.",
            )
    return finding, ((name, *distinct(yours, wanted)),)


def length_finding(name: str, yours: Any, wanted: Any) -> Finding | None:
    """Where one sequence is the start of the other."""
    if not isinstance(wanted, list | str | bytes) or not yours or not wanted or len(yours) == len(wanted):
        return None
    shared = min(len(yours), len(wanted))
    if close.difference(yours[:shared], wanted[:shared]):
        return None
    tag = "stops early" if len(yours) == shared else "goes on too long"
    return (
        tag,
        f"`{name}` starts right, but {tag}: its length is {len(yours)}, where {len(wanted)} is wanted.",
    )


def distinct(yours: Any, wanted: Any) -> tuple[str, str]:
    """Both values, with enough digits to tell them apart."""
    if isinstance(yours, float) and isinstance(wanted, float) and brief(yours) == brief(wanted):
        return f"{yours:.7g}", f"{wanted:.7g}"
    return brief(yours), brief(wanted)


def tensor_finding(
    fault: Fault, seen: Observation, yours: Tensor, wanted: Tensor, axes: Axes, compare: Close
) -> tuple[Finding, Entries, Picture | None]:
    name, a, b = fault.name, array(yours), array(wanted)
    for other, value in axes.expected.items():
        if (
            other != name
            and other in axes.checks.outputs
            and isinstance(value, Tensor)
            and same(a, array(value))
        ):
            order = ", ".join(axes.checks.outputs)
            text = f"You return `{other}` in the place of `{name}`. The order is `({order})`."
            return ("outputs swapped", text), (), None
    if a.shape != b.shape:
        return next(misshapen(name, a, b, axes)), (), None
    right = compare.agree(a, b) if wanted.is_floating_point() else a == b
    if right.all():
        text = (
            f"`{name}` has the right values, "
            f"but its dtype is `{yours.dtype}` where `{wanted.dtype}` is wanted."
        )
        return ("wrong dtype", text), (), None
    finding = next(wrong_values(name, a, b, right, axes, seen.effects.get("nan", "")))
    for argument, value in (axes.case.args or {}).items():
        if isinstance(value, Tensor) and same(a, array(value)):
            finding = (
                "returns its input",
                f"You return `{argument}` as it came in. Is a result worked out and then dropped?",
            )
    if name.startswith("gradient of ") and finding[0] != "NaN":
        text = (
            f"The values are right, but the {name} is not. Some part of the result is cut off from autograd."
        )
        finding = "wrong gradient", text
    wrong = [tuple(map(int, at)) for at in np.argwhere(~right)[:2]]
    entries = tuple(
        (name + str(list(at)) * bool(at), *distinct(yours[at].item(), wanted[at].item())) for at in wrong
    )
    return finding, entries, draw(name, a, b, right, wrong[0], axes, wanted)


def draw(
    name: str,
    a: np.ndarray,
    b: np.ndarray,
    right: np.ndarray,
    at: tuple[int, ...],
    axes: Axes,
    wanted: Tensor,
) -> Picture | None:
    """The last two axes, around the first wrong entry."""
    if b.size < 4:
        return None
    letters = ["", *axes.of(name, b.ndim)]
    a, b, right, at = (a[None], b[None], right[None], (0, *at)) if b.ndim == 1 else (a, b, right, at)
    starts = [at[-2] // PICTURE_ROWS * PICTURE_ROWS, at[-1] // PICTURE_COLUMNS * PICTURE_COLUMNS]
    spans = [
        slice(start, min(start + most, size))
        for start, most, size in zip(starts, (PICTURE_ROWS, PICTURE_COLUMNS), b.shape[-2:])
    ]
    labels = [
        ":" if span == slice(0, size) else f"{span.start}:{span.stop}"
        for span, size in zip(spans, b.shape[-2:])
    ]
    index = ", ".join([*map(str, at[:-2]), *labels][-wanted.dim() :])
    yours, expected, wrong = (it[at[:-2]][spans[0], spans[1]].tolist() for it in (a, b, ~right))
    return Picture(
        f"{name}[{index}]", letters[-2], letters[-1], yours, expected, wrong, "bool" in str(wanted.dtype)
    )
