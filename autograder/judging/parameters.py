"""General diagnoses of a module's parameters: missing, extra, misnamed, shared or misshapen."""

from autograder.common.wording import code_list
from autograder.judging.axes import Axes
from autograder.judging.labels import label
from autograder.judging.patterns import Finding
from autograder.kit.observation import FROZEN


def listed(names: list[str]) -> str:
    return code_list(map(label, names[:4])) + f" and {len(names) - 4} more" * (len(names) > 4)


def parameter_finding(yours: dict[str, list[int]], wanted: dict[str, list[int]], axes: Axes) -> Finding:
    frozen = [name.removesuffix(FROZEN) for name in yours if name not in wanted]
    if frozen := [name for name in frozen if name in wanted]:
        return "frozen parameter", f"{listed(frozen)} would never be trained: `requires_grad` is off."
    have, need = (
        [name for names in table for name in names.removesuffix(FROZEN).split(" = ")]
        for table in (yours, wanted)
    )
    missing, extra = [name for name in need if name not in have], [name for name in have if name not in need]
    if missing and extra:
        text = f"Your module has {listed(extra)} where the statement names {listed(missing)}."
        return "parameters misnamed", f"{text} Weights are loaded by name, so the names must match."
    if missing and all(name.endswith(".bias") and f"{name[:-4]}weight" in have for name in missing):
        return "bias missing", f"Your module lacks {listed(missing)}: the statement asks for a bias there."
    if missing:
        return "parameter missing", (
            f"Your module does not have {listed(missing)}. It sees only an `nn.Parameter`, a module or an "
            "`nn.ModuleList` that is set on `self`: not a plain tensor, list or local variable."
        )
    if extra and all(name.endswith(".bias") for name in extra):
        return "extra bias", f"Your module has {listed(extra)}, but the statement asks for no bias there."
    if extra:
        return "extra parameter", (
            f"Your module has {listed(extra)} among its parameters, and the statement names no such one. "
            "A tensor that is not learned, such as a mask, belongs in a buffer."
        )
    if tied := [names for names in yours if names not in wanted and " = " in names]:
        return (
            "parameters shared",
            f"{listed(tied[0].split(' = '))} are one tensor. Each needs a layer of its own.",
        )
    if untied := [names for names in wanted if names not in yours]:
        return (
            "parameters not shared",
            f"{listed(untied[0].split(' = '))} should be one and the same parameter.",
        )
    name = next(name for name in wanted if yours.get(name) != wanted[name])
    text = f"`{label(name)}` has shape {axes.shape(yours[name])} where {axes.shape(wanted[name])} is wanted."
    swapped = " A linear layer is made with (inputs, outputs) and stores (outputs, inputs)."
    return "parameter misshapen", text + swapped * (yours[name] == wanted[name][::-1])
