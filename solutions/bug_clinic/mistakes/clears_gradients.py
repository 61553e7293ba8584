"""Known mistakes in `clears_gradients`."""

from solutions.mistakes import Entries, Mistake

BASE = """
import copy


from collections.abc import Callable


def clears_gradients(fit: Callable[..., object]) -> bool:
    model = nn.Sequential(nn.Embedding(5, 4), nn.Linear(4, 5))
    twin = copy.deepcopy(model)
    batches = [(torch.randint(5, (2, 3)), torch.randint(5, (2, 3))) for _ in range(3)]
    fit(model, torch.optim.SGD(model.parameters(), lr=1.0), batches)
    for x, y in batches:
        loss = F.cross_entropy(twin(x).flatten(0, 1), y.flatten())
        for parameter, gradient in zip(twin.parameters(), torch.autograd.grad(loss, list(twin.parameters()))):
            parameter.data -= gradient
    return all(torch.allclose(a, b, atol=1e-4) for a, b in zip(model.parameters(), twin.parameters()))
"""


MISTAKES: Entries = [
    Mistake(
        "one-batch",
        "Your test passes a loop that never clears its gradients. On the first batch there is nothing old to "
        "clear. Does your test look at a second update?",
        {"range(3)": "range(1)"},
    ),
    Mistake(
        "some-parameters",
        "Your test passes a loop that clears the gradients of all the parameters but one. Does it look at "
        "every parameter?",
        {
            "fit(model, torch.optim.SGD(model.parameters(), lr=1.0), batches)": (
                "fit(model, torch.optim.SGD(model.parameters(), lr=0.01), batches)"
            ),
            "-= gradient": "-= 0.01 * gradient",
            "zip(model.parameters(), twin.parameters())": "[(model[0].weight, twin[0].weight)]",
        },
    ),
    Mistake(
        "twin-out-of-step",
        "Your test rejects every loop, sound ones too. If it compares with updates of its own, do they start "
        "from the same weights, with the same rate and loss, and no dropout? "
        "Copy a model before it is trained.",
        {"    for x, y in batches": "    twin = copy.deepcopy(model)\n    for x, y in batches"},
    ),
]
