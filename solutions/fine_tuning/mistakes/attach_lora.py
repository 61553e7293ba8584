"""Known mistakes in `attach_lora`."""

from solutions.mistakes import Entries, Mistake

BASE = """
from collections.abc import Collection


def attach_lora(model: nn.Module, targets: Collection[str], rank: int, alpha: float) -> None:
    model.requires_grad_(False)
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if name in targets:
                setattr(parent, name, LoRALinear(child, rank, alpha))
"""

FREEZE = "    model.requires_grad_(False)\n"

MISTAKES: Entries = [
    Mistake(
        "rest-not-frozen",
        "The wrapped layers are frozen, but the rest of the model can still learn: its embeddings, norms and "
        "other layers.",
        {FREEZE: ""},
    ),
    Mistake(
        "frozen-last",
        "Nothing at all can learn: the new `lora_a` and `lora_b` are frozen along with the rest. Which comes "
        "first in your code, freezing or wrapping?",
        {FREEZE: "", "rank, alpha))": "rank, alpha))\n" + FREEZE},
    ),
    Mistake(
        "nothing-replaced",
        "No layer is replaced, though the model is frozen. A new layer must be set on the module that holds "
        "the old one, under its own short name. Assigning to a loop's variable changes only the variable.",
        {"setattr(parent, name, LoRALinear(child, rank, alpha))": "child = LoRALinear(child, rank, alpha)"},
    ),
    Mistake(
        "top-level-only",
        "Only the model's direct children are replaced. A GPT's linear layers lie several levels down.",
        {"list(model.modules())": "[model]"},
    ),
    Mistake(
        "dotted-attribute",
        "The new layer is set on the model itself, under a name with dots in it. `setattr` does not follow "
        "dots, so the old layer stays where it was. Set the new one on the module that holds the old.",
        {
            "parent in list(model.modules())": "path, parent in list(model.named_modules())",
            "setattr(parent, name,": 'setattr(model, f"{path}.{name}".lstrip("."),',
        },
    ),
    Mistake(
        "every-linear",
        "Every linear layer is wrapped, whether or not its name is in `targets`.",
        {"name in targets": "isinstance(child, nn.Linear)"},
    ),
    Mistake(
        "name-by-ending",
        "A layer whose name only ends in a target is wrapped too: `out_proj` is not `proj`.",
        {"name in targets": "name.endswith(tuple(targets))"},
    ),
    Mistake(
        "name-by-part",
        "Layers are wrapped when a target is merely part of their name or path. The layer's own name, after "
        "the last dot, must equal a target.",
        {"name in targets": "isinstance(child, nn.Linear) and any(it in name for it in targets)"},
    ),
]
