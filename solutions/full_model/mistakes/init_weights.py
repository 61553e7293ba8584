"""Known mistakes in `init_weights`."""

from solutions.mistakes import Entries, Mistake

BASE = """
def init_weights(model: nn.Module) -> None:
    for module in model.modules():
        if isinstance(module, nn.Linear | nn.Embedding):
            nn.init.normal_(module.weight, mean=0.0, std=0.02)
        if isinstance(module, nn.Linear) and module.bias is not None:
            nn.init.zeros_(module.bias)
"""

WEIGHTED = "isinstance(module, nn.Linear | nn.Embedding)"
NORMAL = "nn.init.normal_(module.weight, mean=0.0, std=0.02)"
BIASED = "isinstance(module, nn.Linear) and module.bias is not None"
ZEROS = "nn.init.zeros_(module.bias)"
WALK = "for module in model.modules():"

MISTAKES: Entries = [
    Mistake(
        "nothing-changes",
        "The model's weights stay as they were. Is a new tensor made and then dropped, or does your test "
        "of a layer's type never hold?",
        {NORMAL: "weight = torch.randn_like(module.weight) * 0.02"},
    ),
    Mistake(
        "embeddings-missed",
        "The embeddings keep their old weights: only linear layers are set.",
        {WEIGHTED: "isinstance(module, nn.Linear)"},
    ),
    Mistake(
        "linears-missed",
        "The linear layers keep their old weights: only embeddings are set.",
        {WEIGHTED: "isinstance(module, nn.Embedding)"},
    ),
    Mistake(
        "bias-or-weight",
        "A linear layer that has a bias keeps its old weight, as when an `elif` lets only one of the two be "
        "set.",
        {WEIGHTED: f"{WEIGHTED} and getattr(module, 'bias', None) is None"},
    ),
    Mistake(
        "nested-missed",
        "Layers inside the blocks keep their old weights. You reach only the model's direct children.",
        {"model.modules()": "model.children()"},
    ),
    Mistake(
        "model-itself-missed",
        "When `model` is itself a linear layer, it is left as it was. You visit only what is inside it.",
        {"model.modules()": "list(model.modules())[1:]"},
    ),
    Mistake(
        "standard-normal",
        "Your weights have a standard deviation of 1, the default, which is 50 times too wide. Is 0.02 "
        "left out, or passed as the mean?",
        {", std=0.02)\n": ")\n"},
    ),
    Mistake(
        "variance",
        "Your weights have a variance of 0.02. It is the standard deviation that should be 0.02.",
        {"std=0.02)\n": "std=0.02**0.5)\n"},
    ),
    Mistake(
        "std-squared",
        "Your weights have a standard deviation of 0.02 squared. PyTorch takes the standard deviation "
        "itself, not the variance.",
        {"std=0.02)\n": "std=0.02**2)\n"},
    ),
    Mistake(
        "too-wide",
        "Your weights are spread too widely. The standard deviation is 0.02 for every layer, whatever its "
        "size, unlike in Xavier or Kaiming initialisation.",
        {"std=0.02)\n": "std=0.2)\n"},
    ),
    Mistake(
        "too-narrow",
        "Your weights are spread too narrowly. They should be normal with a standard deviation of 0.02, "
        "which is not the same as lying within ±0.02.",
        {NORMAL: "nn.init.uniform_(module.weight, -0.02, 0.02)"},
    ),
    Mistake(
        "off-centre",
        "Your weights are not centred on 0. Is 0.02 passed as the mean, or are they uniform over a range "
        "that is lopsided?",
        {NORMAL: "nn.init.normal_(module.weight, 0.02, 0.02)"},
    ),
    Mistake(
        "never-negative",
        "None of your weights is negative, as when they come from `rand`, which is uniform from 0 to 1. A "
        "normal draw falls on both sides of 0.",
        {NORMAL: "nn.init.uniform_(module.weight, 0, 0.02)"},
    ),
    Mistake(
        "only-rescaled",
        "You scale or shift the weights that were there. Each entry needs a new random draw.",
        {NORMAL: "module.weight.data.mul_(0.02)"},
    ),
    Mistake(
        "constant",
        "Every entry of a weight is the same number. Each needs a random draw of its own.",
        {NORMAL: "nn.init.constant_(module.weight, 0.02)"},
    ),
    Mistake(
        "no-tails",
        "Your weights have about the right spread but no tails: they are uniform, truncated or clamped. A "
        "plain normal is wanted.",
        {NORMAL: "nn.init.trunc_normal_(module.weight, std=0.02, a=-0.04, b=0.04)"},
    ),
    Mistake(
        "residual-scaled",
        "The layers that write to the residual stream start narrower. GPT-2 does that, but here every "
        "layer gets 0.02.",
        {
            WALK: "for name, module in model.named_modules():",
            "std=0.02)\n": 'std=0.01 if name.endswith(("proj", "down")) else 0.02)\n',
        },
    ),
    Mistake(
        "embeddings-wider",
        "Your embeddings have a standard deviation of 1. They get 0.02, as the linear layers do.",
        {"std=0.02)\n": "std=0.02 if isinstance(module, nn.Linear) else 1)\n"},
    ),
    Mistake(
        "seeded-per-layer",
        "Different layers get the very same numbers, as if the generator were seeded again for each.",
        {"std=0.02)\n": "std=0.02, generator=torch.Generator().manual_seed(0))\n"},
    ),
    Mistake(
        "biases-left",
        "The linear layers' biases keep their old values, where they should become zero.",
        {ZEROS: "pass"},
    ),
    Mistake(
        "biases-filled",
        "The linear layers' biases are filled with something other than zeros.",
        {ZEROS: "nn.init.normal_(module.bias, std=0.02)"},
    ),
    Mistake(
        "absent-bias",
        "You zero the bias of a layer that has none. A linear layer made without one has a `bias` of `None`.",
        {" and module.bias is not None": ""},
    ),
    Mistake(
        "embedding-bias",
        "You ask an embedding for its `bias`, and it has no such attribute.",
        {BIASED: f"{WEIGHTED} and module.bias is not None"},
    ),
    Mistake(
        "bias-as-a-truth-value",
        "You use the bias itself as a condition. A tensor of several numbers is neither true nor false: "
        "ask whether it is `None`.",
        {"module.bias is not None": "module.bias"},
    ),
    Mistake(
        "norm-weights-changed",
        "You change the layer norms' weights too. Only linear and embedding weights are drawn afresh.",
        {WEIGHTED: 'hasattr(module, "weight")'},
    ),
    Mistake(
        "norm-biases-zeroed",
        "You zero the layer norms' biases too. Only those of linear layers are set.",
        {BIASED: 'getattr(module, "bias", None) is not None'},
    ),
    Mistake(
        "norms-reset",
        "You change the layer norms' weights and biases. They must keep whatever they had.",
        {
            WALK: (
                f"{WALK}\n        if isinstance(module, nn.LayerNorm):\n            module.reset_parameters()"
            )
        },
    ),
    Mistake(
        "by-axes",
        "You change parameters that belong to neither a linear layer nor an embedding. Choose by the type "
        "of the layer, not by a name or a number of axes.",
        {WEIGHTED: 'hasattr(module, "weight") and module.weight.dim() > 1'},
    ),
    Mistake(
        "tie-broken",
        "You give each layer a new parameter, so a shared weight becomes two. Fill the ones that are there.",
        {NORMAL: "module.weight = nn.Parameter(torch.randn_like(module.weight) * 0.02)"},
    ),
    Mistake(
        "tracked",
        "You fill a parameter in place while autograd is tracking it, which PyTorch refuses. Setting "
        "starting values is no step to differentiate.",
        {NORMAL: "module.weight.normal_(0, 0.02)"},
    ),
    Mistake(
        "tensor-assigned",
        "You assign a plain tensor where a parameter is. Fill the one that is there.",
        {NORMAL: "module.weight = torch.randn_like(module.weight) * 0.02"},
    ),
    Mistake(
        "always-float32",
        "Your new weights are float32, whatever the model's were. Fill the tensors that are there.",
        {NORMAL: "module.weight.data = torch.randn(module.weight.shape) * 0.02"},
    ),
    Mistake(
        "frozen-skipped",
        "Frozen layers keep their old weights. Every linear and embedding weight is drawn anew, trainable"
        " or not.",
        {WEIGHTED: f"{WEIGHTED} and module.weight.requires_grad"},
    ),
]
