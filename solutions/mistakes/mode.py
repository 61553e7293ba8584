"""Mistakes in putting a model back into the mode that it came in."""

from solutions.mistakes import Mistake

RESTORE = "model.train(was_training)"

MODE_NOT_RESTORED = [
    Mistake(
        "left-in-eval-mode",
        "A model that came in training mode is left in eval mode, so training would go on without dropout.",
        {RESTORE: "pass"},
    ),
    Mistake(
        "left-in-training-mode",
        "A model that came in eval mode is left in training mode. Put back the mode that it had.",
        {RESTORE: "model.train()"},
    ),
    Mistake(
        "flag-restored",
        "You put back the model's own `training` flag, but its layers stay in eval mode. Only `train(...)` "
        "reaches them.",
        {RESTORE: "model.training = was_training"},
    ),
]
