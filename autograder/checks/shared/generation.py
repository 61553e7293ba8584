"""Stand-in models, probes and judges for `generate`."""

import numpy as np
import torch
from torch import Tensor, nn

from autograder.checks.shared.small_models import Watched, see_modes
from autograder.kit.case import Case, Values
from autograder.kit.chance import surprising_counts
from autograder.kit.compare import Fault, array, exact
from autograder.kit.trial import Trial


class TableModel(Watched):
    """Each position's logits are a row of `table`, picked by all the tokens up to it and by their places."""

    table: Tensor

    def __init__(self, table: Tensor, block_size: int) -> None:
        super().__init__()
        self.block_size = block_size
        self.shift = nn.Parameter(torch.zeros(1))
        self.register_buffer("table", table.clone())

    def forward(self, idx: Tensor) -> Tensor:
        if idx.dim() != 2 or idx.is_floating_point():
            raise TypeError(
                f"the model takes ids of shape (B, T), not {idx.dtype} of shape {tuple(idx.shape)}"
            )
        places = torch.arange(2, 2 + idx.shape[1], device=idx.device)
        return self.witness(self.table[((idx + 1) * places).cumsum(1) % len(self.table)] + self.shift)


def model_for(trial: Trial) -> TableModel:
    return trial.place(TableModel(trial.case.extra["table"], trial.case.extra["block_size"]))


def generate_from_certain_model(trial: Trial) -> None:
    """The model is all but certain of each token, so every sampler gives the same text."""
    model = model_for(trial)
    out, again = (trial.call(trial.answer, model, **trial.args) for _ in range(2))
    comparable = isinstance(out, Tensor) and isinstance(again, Tensor)
    if not comparable or torch.equal(out, again):
        trial.see("out", out)


def same_text(case: Case, yours: Values, expected: Values) -> Fault | None:
    if "out" not in yours:
        return Fault(
            "random",
            "This model is all but certain of each token, yet your text differs on each call. So unlikely "
            "tokens get too much chance. Are the probabilities treated as logits, with a second softmax, "
            "raised by a constant or a clamp, or not used at all?",
        )
    return exact(case, yours, expected)


def watch_modes(trial: Trial) -> None:
    model = model_for(trial)
    trial.call(trial.answer, model, **trial.args)
    see_modes(trial, model)


def sample(trial: Trial) -> None:
    """The model gives the same logits everywhere, so every new token is a draw from one distribution."""
    model, (rows, start) = model_for(trial), trial.args["idx"].shape
    outs = [trial.call(trial.answer, model, **trial.args) for _ in range(trial.case.extra.get("calls", 1))]
    shape = (rows, start + trial.args["max_new_tokens"])
    if not all(isinstance(out, Tensor) and out.shape == shape for out in outs):
        return
    tokens = np.stack([array(out.detach())[:, start:] for out in outs])  # (call, row, step)
    size = model.table.shape[1]
    counts = np.bincount(np.clip(tokens, -1, size).astype(int).ravel() + 1, minlength=size + 2)[1:-1]
    trial.see("draws", tokens.size)
    trial.see("share of each token", torch.from_numpy(counts / tokens.size))
    for axis, name in enumerate(("calls", "rows", "steps")):
        along = np.moveaxis(tokens, axis, 0)
        alike = along[:-1:2] == along[1::2]  # no draw is in two pairs, so the pairs are independent
        trial.see(f"{name} alike", [int(alike.sum()), alike.size])


def exact_shares(trial: Trial) -> None:
    settings = {name: it for name, it in trial.args.items() if name not in ("idx", "max_new_tokens")}
    probs = trial.scope["next_token_probs"](trial.case.extra["table"].double(), **settings)
    trial.see("share of each token", probs[0])


MISSHAPEN = "The result is not a tensor of shape (B, T + max_new_tokens)."
SHARED = {
    "rows": "Rows with the same prompt always get the same token: one random draw serves them all. "
    "Each row needs its own.",
    "calls": "Every call gives the same text. Is a seed set inside your function, or does a new generator "
    "start from its default seed?",
    "steps": "The same random numbers serve every step. Each new token needs a fresh draw.",
}


def drawn_fairly(case: Case, yours: Values, expected: Values) -> Fault | None:
    if "draws" not in yours:
        return Fault("shape", MISSHAPEN)
    name, draws = "share of each token", yours["draws"]
    order = np.argsort(-array(case.extra["table"])[0])  # likeliest first
    shares, wanted = array(yours[name])[order], array(expected[name])[order]
    chances = np.clip(wanted, 1e-7, 1 - 1e-7)  # room for a sampler's own rounding
    counts = np.rint(shares * draws)
    running = np.clip(wanted.cumsum(), 0, 1 - 1e-7)
    unfair = surprising_counts([counts, counts.cumsum()], draws, [chances, running]).any()
    if unfair and shares[0] == 1:
        return Fault("greedy", "Every new token is the likeliest one: nothing is sampled.", name)
    for what, text in SHARED.items():
        alike, pairs = yours[f"{what} alike"]
        if alike == pairs > 0 and surprising_counts(alike, pairs, min(wanted @ wanted, 1 - 1e-7)):
            return Fault(f"{what} alike", text)
    if unfair:
        return unfair_fault(case, shares, wanted, draws)
    for what in SHARED:
        alike, pairs = yours[f"{what} alike"]
        if pairs and surprising_counts(alike, pairs, min(wanted @ wanted, 1 - 1e-6)):
            return Fault(f"{what} linked", f"Draws in different {what} are not independent of each other.")
    return None


def likeliest_drawn_fairly(case: Case, yours: Values, expected: Values) -> Fault | None:
    """Judge only the likeliest token's share. The others are tied, so a filter may keep any of them."""
    if "draws" not in yours:
        return Fault("shape", MISSHAPEN)
    name, draws = "share of each token", yours["draws"]
    wanted = array(expected[name])
    if surprising_counts(np.rint(array(yours[name])[wanted.argmax()] * draws), draws, wanted.max()):
        text = (
            "Where tokens are equally likely, your top-p does not keep just as many as it needs to reach p."
        )
        return Fault("ties", text)
    return None


def unfair_fault(case: Case, shares: np.ndarray, wanted: np.ndarray, draws: int) -> Fault:
    name, used, allowed = "share of each token", np.count_nonzero(shares), np.count_nonzero(wanted)
    if shares[wanted == 0].any() and (case.args or {}).get("temperature") == 0:
        text = (
            "At temperature 0 you still draw tokens other than the likeliest. Is the temperature ignored, "
            "or is 0 taken for a missing value and replaced?"
        )
        return Fault("sampled at 0", text, name)
    if shares[wanted == 0].any() and not shares[wanted > 0].all():
        text = (
            "You draw tokens that these settings drop, and never some that they keep. Check which end a "
            "filter's sort starts from, and that what is done in sorted order is put back."
        )
        return Fault("other tokens stay", text, name)
    if not wanted[-1] and shares[-1] > 0.7 * shares[0] and "temperature" not in (case.args or {}):
        text = (
            "The tokens that a filter should drop are among those that you draw most, as when their logits "
            "become 0. Only a logit of `-inf` gives a probability of 0."
        )
        return Fault("dropped tokens favoured", text, name)
    if shares[wanted == 0].any():
        text = (
            f"You draw {used} different tokens, where these settings leave only {allowed}. "
            "Check that each one is applied: temperature, then top-k, then top-p."
        )
        return Fault("every token" if used == len(wanted) else "too many tokens", text, name)
    if shares[0] < 0.5 * wanted[0] and shares[0] < 0.6 * shares.max():
        return Fault("other tokens", "The tokens that you draw most are not the likeliest ones.", name)
    if draws * wanted[shares == 0].sum() > 25 and shares[0] < 0.8:
        return Fault("too few tokens", "Some tokens that these settings allow are never drawn.", name)
    plain = float(case.extra["table"].exp().max())
    if "temperature" in (case.args or {}) and abs(shares[0] - plain) < 0.055:
        return Fault("no temperature", "The tokens are drawn as if the temperature were 1.", name)
    sharp = shares[0] > wanted[0]
    cause = (
        "Check your sampler: taking the largest after adding noise is fair only for Gumbel noise on "
        "log-probabilities, and weights must be the probabilities themselves."
    )
    if temperature := (case.args or {}).get("temperature"):
        for how, power in (("twice", 1 / temperature), ("the wrong way", temperature**2)):
            chances = wanted**power / (wanted**power).sum()
            if not surprising_counts(np.rint(shares * draws), draws, chances).any():
                cause = f"Is the temperature applied {how}?"
    text = f"The likeliest token is drawn {'more' if sharp else 'less'} often than its probability says."
    return Fault("too sharp" if sharp else "too flat", f"{text} {cause}", name)
