"""Lesson 8."""

from solutions.mistakes import Borrow, Mistake, Mistakes
from solutions.mistakes.parts.mode import MODE_NOT_RESTORED

MISTAKES: Mistakes = {}

RANGE = "len(data) - block_size"
STARTS = f"torch.randint({RANGE}, (batch_size, 1), device=data.device)"
TARGETS = "data[positions + 1]"
BOTH = f"data[positions], {TARGETS}"
ROOMY = f"max({RANGE} - 1, 1)"

MISTAKES["get_batch"] = [
    Mistake(
        "not-shifted",
        "`y` is the same as `x`, so the model would learn to copy its input. Each target is the token that "
        "comes next.",
        {TARGETS: "data[positions]"},
    ),
    Mistake(
        "shifted-back", "`y` is one step behind `x`. Are they swapped?", {BOTH: f"{TARGETS}, data[positions]"}
    ),
    Mistake(
        "next-window",
        "`y` is the whole next window. It should overlap `x`, just one step ahead.",
        {RANGE: f"max({RANGE} * 2, 1)", TARGETS: "data[positions + block_size]"},
    ),
    Mistake(
        "one-added-to-ids",
        "`y` holds numbers that are not in the data. Do you add 1 to the ids, where it belongs on the "
        "positions?",
        {TARGETS: "data[positions] + 1"},
    ),
    Mistake(
        "rolled",
        "Each row's last target does not come from the data after the row, as when `x` is rolled or "
        "padded. It is the token that follows the window.",
        {TARGETS: "data[positions].roll(-1, 1)"},
    ),
    Mistake(
        "targets-elsewhere",
        "`y` does not come from the same places as `x`. One start serves both a row and its targets.",
        {TARGETS: f"data[positions - starts + 1 + {STARTS}]"},
    ),
    Mistake(
        "one-target",
        "Each row has a single target. Every position has one: the token after it.",
        {TARGETS: f"{TARGETS}[:, -1]"},
    ),
    Mistake(
        "positions-returned",
        "`x` holds numbers that are not in the data. Do you return the positions, and not the tokens at "
        "them?",
        {BOTH: "positions, positions + 1"},
    ),
    Mistake(
        "scattered",
        "A row's tokens are not neighbours in the data. Each row has one start, and runs on from there.",
        {"(batch_size, 1)": "(batch_size, block_size)"},
    ),
    Mistake(
        "time-first",
        "Your batch is `(block_size, batch_size)`. The rows come first.",
        {BOTH: f"data[positions].T, {TARGETS}.T"},
    ),
    Mistake(
        "rows-joined",
        "Your rows are joined end to end. They need an axis of their own.",
        {BOTH: f"data[positions].flatten(), {TARGETS}.flatten()"},
    ),
    Mistake(
        "window-one-short",
        "Your rows are one token too short or too long. `x` and `y` together span `block_size + 1` tokens.",
        {"arange(block_size": "arange(block_size - 1"},
    ),
    Mistake(
        "floats",
        "Your batch has another dtype than the data. Ids must stay long, or an embedding cannot look them "
        "up.",
        {BOTH: f"data[positions].float(), {TARGETS}.float()"},
    ),
    Mistake(
        "last-start-missed",
        "The last valid start never comes up, so the final token is never a target. Your range is one too "
        "short: check whether its upper end is included.",
        {RANGE: f"{RANGE} - 1"},
    ),
    Mistake(
        "last-start-missed-guarded",
        "The last valid start never comes up. Your range is one too short: check whether its upper end is "
        "included.",
        {RANGE: ROOMY},
    ),
    Mistake(
        "first-start-missed",
        "No row ever starts at 0, which is a valid start.",
        {f"randint({RANGE}": f"randint(1, {RANGE}"},
    ),
    Mistake(
        "wraps-round",
        "Some rows start so late that they run off the end of the data, and are wrapped round or padded. "
        "Only starts that fit may come up.",
        {RANGE: "len(data)", BOTH: "data[positions % len(data)], data[(positions + 1) % len(data)]"},
    ),
    Mistake(
        "whole-blocks",
        "Your rows start only at multiples of `block_size`. Every valid place should come up.",
        {STARTS: f"{STARTS} // block_size * block_size"},
    ),
    Mistake(
        "uneven",
        "Some starts come up more often than others, as when a wider range is clamped, wrapped or rounded "
        "to fit.",
        {STARTS: f"torch.randint(len(data), (batch_size, 1), device=data.device).clamp(max={RANGE} - 1)"},
    ),
    Mistake(
        "one-start",
        "All the rows of a batch start at the same place. Each needs a random start of its own.",
        {"(batch_size, 1), device=data.device)": "(1, 1), device=data.device).expand(batch_size, 1)"},
    ),
    Mistake(
        "without-replacement",
        "You draw the starts without replacement, so they run out when there are more rows than places. "
        "They are independent, and may repeat.",
        {STARTS: f"torch.randperm({RANGE}, device=data.device)[:batch_size, None]"},
    ),
    Mistake(
        "sorted-starts",
        "Your rows' starts are in order, so they are not independent of each other.",
        {STARTS: f"{STARTS}.sort(0).values"},
    ),
    Mistake(
        "same-seed",
        "Every call returns the same batch. A seed is set inside your function, or a new generator starts "
        "from its default seed.",
        {"1), device": "1), generator=torch.Generator(), device"},
    ),
]

LOG_PROBS = "logits - logits.logsumexp(dim=-1, keepdim=True)"
MEAN = "surprise[counted].mean()"
COUNTED = "targets != ignore_index"
LOOKUP = "targets.masked_fill(~counted, 0)"
LOOKED_UP = (
    "You look up the ignored targets too, and `ignore_index` need not be a valid id. Deal with them before "
    "the look-up."
)
FIXED_INDEX = (
    "You ignore -100, or any negative target, whatever `ignore_index` is. It may even be a valid id."
)
OVERFLOW = (
    "Your exponentials overflow on huge logits. Each position's logits need a shift of their own first."
)

MISTAKES["cross_entropy"] = [
    Mistake(
        "sign",
        "You return the mean log-probability. The surprise is its negative.",
        {"-log_probs": "log_probs"},
    ),
    Mistake("summed", "You return the sum of the surprises, not their mean.", {".mean()": ".sum()"}),
    Mistake(
        "per-row",
        "You divide the sum by the number of rows. The mean is over every counted position.",
        {".mean()": ".sum() / len(logits)"},
    ),
    Mistake(
        "per-time",
        "You divide the sum by T. The mean is over every counted position of every row.",
        {".mean()": ".sum() / logits.shape[1]"},
    ),
    Mistake(
        "per-logit",
        "Your mean runs over the vocabulary axis too, so it is V times too small.",
        {".mean()": ".mean() / logits.shape[-1]"},
    ),
    Mistake(
        "not-reduced",
        "You return every position's surprise, where their mean is wanted.",
        {MEAN: "surprise * counted"},
    ),
    Mistake(
        "python-float",
        "You return a Python number. The loss must stay a tensor, or `backward` has nothing to start from.",
        {".mean()": ".mean().item()"},
    ),
    Mistake(
        "bits",
        "Your loss is in bits. Here it is in nats, by the natural logarithm.",
        {".mean()": ".mean() / math.log(2)"},
    ),
    Mistake(
        "perplexity",
        "You return the exponential of the loss, which is the perplexity.",
        {".mean()": ".mean().exp()"},
    ),
    Mistake(
        "no-log",
        "You average the targets' probabilities. The logarithm is missing.",
        {LOG_PROBS: "logits.softmax(-1)"},
    ),
    Mistake(
        "not-normalised",
        "You use the targets' raw logits. They become log-probabilities only once each position is "
        "normalised.",
        {LOG_PROBS: "logits"},
    ),
    Mistake(
        "log-of-logits",
        "You take the log of the logits, as if they were probabilities already.",
        {LOG_PROBS: "logits.log()"},
    ),
    Mistake(
        "softmax-twice",
        "You turn the logits into probabilities and then treat those as logits, so the softmax acts twice.",
        {LOG_PROBS: "logits.softmax(-1).log_softmax(-1)"},
    ),
    Mistake(
        "over-time",
        "You normalise along the time axis. The probabilities at each position run over the vocabulary.",
        {"dim=-1": "dim=1"},
    ),
    Mistake(
        "over-the-batch",
        "You normalise along the batch axis. The probabilities at each position run over the vocabulary.",
        {"dim=-1": "dim=0"},
    ),
    Mistake(
        "over-all-positions",
        "You normalise across positions. The probabilities at each position run over the vocabulary.",
        {"dim=-1": "dim=(0, 1)"},
    ),
    Mistake(
        "shift-not-undone",
        "You shift the logits by their maximum inside the sum but not at the target, so the shift does not "
        "cancel.",
        {LOG_PROBS: f"{LOG_PROBS} + logits.amax(-1, keepdim=True)"},
    ),
    Mistake(
        "maximum-for-total",
        "You subtract each position's largest logit, but not the log of the sum of the exponentials.",
        {"logits.logsumexp": "logits.amax"},
    ),
    Mistake(
        "log-of-the-mean",
        "You average the probabilities and then take the log. The log comes first.",
        {MEAN: "-(-surprise[counted]).exp().mean().log()"},
    ),
    Mistake(
        "shifted-again",
        "You shift the targets by one, as Hugging Face's models do. Here they already line up with the "
        "logits.",
        {"counted = ": "logits, targets = logits[:, :-1], targets[:, 1:]\n    counted = "},
    ),
    Mistake(
        "last-position",
        "Only the last position of each row counts in your loss. Every position does.",
        {"counted = ": "logits, targets = logits[:, -1:], targets[:, -1:]\n    counted = "},
    ),
    Mistake(
        "every-target-everywhere",
        "Every position is scored against every target. Indexing with `[..., targets]` does not pair each "
        "position with its own.",
        {MEAN: "-log_probs[..., targets[counted]].mean()"},
    ),
    Mistake("ignored-looked-up", LOOKED_UP, {LOOKUP: "targets"}),
    Mistake(
        "ignored-indexed",
        LOOKED_UP,
        {
            "-log_probs.gather(-1, ids[..., None])[..., 0]": (
                "-log_probs.flatten(0, 1)[torch.arange(ids.numel()), targets.flatten()].view(ids.shape)"
            )
        },
    ),
    Mistake(
        "ignored-one-hot",
        LOOKED_UP,
        {
            "-log_probs.gather(-1, ids[..., None])[..., 0]": (
                "-(log_probs * F.one_hot(targets, logits.shape[-1])).sum(-1)"
            )
        },
    ),
    Mistake("nothing-ignored", LOOKED_UP, {LOOKUP: "targets", MEAN: "surprise.mean()"}),
    Mistake(
        "nothing-ignored-indexed",
        LOOKED_UP,
        {
            "-log_probs.gather(-1, ids[..., None])[..., 0]": (
                "-log_probs.flatten(0, 1)[torch.arange(ids.numel()), targets.flatten()]"
            ),
            MEAN: "surprise.mean()",
        },
    ),
    Mistake(
        "ignored-clamped",
        "You clamp ignored targets from below, but `ignore_index` may also be V or more.",
        {LOOKUP: "targets.clamp(min=0)"},
    ),
    Mistake(
        "ignored-as-token-zero",
        "Ignored positions are scored as if their target were token 0. They should not count at all.",
        {MEAN: "surprise.mean()"},
    ),
    Mistake(
        "ignored-in-the-divisor",
        "Ignored positions add nothing to your sum, but they still count in the divisor.",
        {MEAN: "(surprise * counted).mean()"},
    ),
    Mistake(
        "ignored-in-the-sum",
        "Ignored positions are left out of your divisor, but they still add to the sum.",
        {MEAN: "surprise.sum() / counted.sum()"},
    ),
    Mistake(
        "mean-of-row-means",
        "You average each row and then the rows, so a token in a short row weighs more. It is one mean "
        "over all counted positions.",
        {MEAN: "((surprise * counted).sum(1) / counted.sum(1))[counted.any(1)].mean()"},
    ),
    Mistake(
        "mean-of-column-means",
        "You average over the batch and then over time, so positions weigh unequally. It is one mean over "
        "all counted positions.",
        {MEAN: "((surprise * counted).sum(0) / counted.sum(0))[counted.any(0)].mean()"},
    ),
    Mistake("fixed-ignore-index", FIXED_INDEX, {COUNTED: "targets != -100"}),
    Mistake("negative-ignored", FIXED_INDEX, {COUNTED: "targets >= 0"}),
    Mistake(
        "token-zero-ignored",
        "Targets that are token 0 are left out too. Is the mask made after the ignored ones have been "
        "replaced by 0?",
        {COUNTED: f"({COUNTED}) & (targets != 0)"},
    ),
    Mistake(
        "log-of-softmax",
        "You take the log of a probability, which underflows to 0 for a very unlikely target. The loss is "
        "then infinite. Stay with logarithms throughout.",
        {LOG_PROBS: "logits.softmax(-1).log()"},
    ),
    Mistake(
        "no-shift",
        OVERFLOW,
        {"logits.logsumexp(dim=-1, keepdim=True)": "logits.exp().sum(-1, keepdim=True).log()"},
    ),
    Mistake(
        "no-shift-in-softmax",
        OVERFLOW,
        {LOG_PROBS: "(logits.exp() / logits.exp().sum(-1, keepdim=True)).log()"},
    ),
    Mistake(
        "one-shift",
        "You shift all the logits by one maximum, so a position far below it underflows to nothing. Each "
        "position needs its own.",
        {LOG_PROBS: "logits - logits.max() - (logits - logits.max()).exp().sum(-1, keepdim=True).log()"},
    ),
    Mistake(
        "squeezed",
        "A `squeeze()` with no axis named also removes a batch or time axis of size 1.",
        {"[..., 0]": ".squeeze()"},
    ),
    Mistake(
        "total-detached",
        "The loss is right, but the normalising sum is cut off from autograd, so the other tokens' logits "
        "are never pushed down.",
        {"keepdim=True)": "keepdim=True).detach()"},
    ),
    Mistake(
        "targets-overwritten",
        "You overwrite the ignored entries of the caller's `targets`. Leave the input as it is.",
        {"masked_fill(": "masked_fill_("},
    ),
    Mistake(
        "mask-broadcast",
        "The surprises of ignored positions are added in too, and the sum is never divided. That "
        "happens when a column (N, 1) meets a mask (N,), and they broadcast to (N, N).",
        {MEAN: "(surprise.reshape(-1, 1) * counted.flatten()).sum() / counted.sum()"},
    ),
    Mistake(
        "zero-as-no-index",
        "With `ignore_index=0` nothing is ignored, as if 0 meant that none was given. In Python 0 is false.",
        {COUNTED: "targets != (ignore_index or -100)"},
    ),
    Mistake(
        "zero-losses-not-counted",
        "A position whose surprise is exactly 0 is left out of the mean, as if it were ignored. Count"
        " by the targets, not by the losses.",
        {MEAN: "surprise[counted].sum() / surprise[counted].count_nonzero().clamp(min=1)"},
    ),
    Mistake(
        "count-plus-one",
        "You divide by one more than the number of counted targets. At least one is always counted, so "
        "the divisor needs no guard.",
        {MEAN: "surprise[counted].sum() / (counted.sum() + 1)"},
    ),
]

WARM = "max_lr * (step + 1) / warmup_steps"
FRACTION = "(step - warmup_steps) / (total_steps - warmup_steps)"
PROGRESS = f"min({FRACTION}, 1.0)"
WAVE = "(1 + math.cos(math.pi * progress)) / 2"
BLEND = f"min_lr + (max_lr - min_lr) * {WAVE}"
WARMING = "if step < warmup_steps:"
AFTER = "progress = "


def after_the_end(rate: str) -> dict[str, str]:
    return {AFTER: f"if step > total_steps:\n        return {rate}\n    {AFTER}"}


def until_the_end(rate: str) -> dict[str, str]:
    return {BLEND: f"min_lr if step >= total_steps else {rate}"}


ROUNDED = "You round the rate to a few decimals, which is a large error in so small a number."
MISTAKES["lr_at"] = [
    Mistake(
        "warm-up-from-zero",
        "Your warm-up is `step / warmup_steps`, as in many libraries. Here it is one step further on, so "
        "that step 0 already has a rate above 0.",
        {"(step + 1)": "step"},
    ),
    Mistake(
        "warm-up-over-one-more",
        "Your warm-up divides by `warmup_steps + 1`, as nanoGPT's does. Here its last step reaches `max_lr`.",
        {"1) / warmup_steps": "1) / (warmup_steps + 1)"},
    ),
    Mistake(
        "warm-up-over-one-fewer",
        "Your warm-up runs from 0 at its first step to `max_lr` at its last. Here step 0 already has a "
        "rate above 0.",
        {WARM: "max_lr * step / max(warmup_steps - 1, 1)"},
    ),
    Mistake(
        "warm-up-from-min",
        "Your warm-up climbs from `min_lr`. Here `min_lr` plays no part until the cosine.",
        {WARM: "min_lr + (max_lr - min_lr) * (step + 1) / warmup_steps"},
    ),
    Mistake(
        "warm-up-starts-at-min",
        "Your warm-up starts at `min_lr`, and is one step behind. Here `min_lr` plays no part until the "
        "cosine.",
        {WARM: "min_lr + (max_lr - min_lr) * step / warmup_steps"},
    ),
    Mistake(
        "warm-up-over-total",
        "Your warm-up divides by `total_steps`, so it never nears `max_lr`.",
        {"1) / warmup_steps": "1) / total_steps"},
    ),
    Mistake(
        "warm-up-brackets",
        "Your warm-up adds 1 in the wrong place. It belongs to the step, before the division.",
        {"(step + 1)": "step + 1"},
    ),
    Mistake(
        "warm-up-floored",
        "Your warm-up's fraction is rounded down, as `//` does.",
        {WARM: "max_lr * ((step + 1) // warmup_steps)"},
    ),
    Mistake(
        "warm-up-as-factor",
        "You return the warm-up's fraction, as a PyTorch scheduler's function would. The rate itself is "
        "wanted.",
        {WARM: "(step + 1) / warmup_steps"},
    ),
    Mistake(
        "warm-up-flat",
        "You return `max_lr` during the warm-up, where the rate should climb.",
        {WARM: "max_lr"},
    ),
    Mistake(
        "warm-up-one-step-long",
        "Your warm-up still applies at `step == warmup_steps`, and overshoots `max_lr`. That step belongs "
        "to the cosine.",
        {WARMING: "if 0 < warmup_steps >= step:"},
    ),
    Mistake(
        "straight-line",
        "Your rate falls in a straight line, where half a cosine is wanted.",
        {WAVE: "(1 - progress)"},
    ),
    Mistake(
        "span-from-zero",
        "Your cosine runs from step 0, so it has already fallen when the warm-up ends. It starts at "
        "`warmup_steps`.",
        {FRACTION: "step / total_steps"},
    ),
    Mistake(
        "span-too-long",
        "Your cosine is `total_steps` long, so it is not finished at `total_steps`. It has only the steps "
        "after the warm-up.",
        {FRACTION: "1 if step >= total_steps else (step - warmup_steps) / total_steps"},
    ),
    Mistake(
        "warm-up-not-subtracted",
        "Your cosine has the right length, but counts from step 0 and not from the end of the warm-up.",
        {"(step - warmup_steps)": "step"},
    ),
    Mistake(
        "cosine-one-step-early",
        "Your cosine is one step ahead. The `+ 1` belongs to the warm-up alone.",
        {"(step - warmup_steps)": "(step + 1 - warmup_steps)"},
    ),
    Mistake(
        "span-one-short",
        "Your cosine ends at `total_steps - 1`. Here it reaches `min_lr` at `total_steps`.",
        {"(total_steps - warmup_steps)": "max(total_steps - warmup_steps - 1, 1)"},
    ),
    Mistake(
        "span-one-over",
        "Your cosine is one step too long, and has not reached `min_lr` at `total_steps`.",
        {FRACTION: "1 if step >= total_steps else (step - warmup_steps) / (total_steps - warmup_steps + 1)"},
    ),
    Mistake(
        "progress-floored",
        "Your rate stays at `max_lr` after the warm-up. Is the progress rounded down, as `//` does?",
        {"warmup_steps) / (": "warmup_steps) // ("},
    ),
    Mistake(
        "no-pi",
        "Your cosine's angle runs from 0 to 1. Half a turn is π.",
        until_the_end(BLEND.replace("math.pi * ", "")),
    ),
    Mistake(
        "sine",
        "You use a sine, which starts in the middle of its range. The curve starts at its peak.",
        until_the_end(BLEND.replace("cos", "sin")),
    ),
    Mistake(
        "whole-turn",
        "Your cosine makes a whole turn, so the rate falls and climbs again. Half a turn is wanted.",
        until_the_end(BLEND.replace("math.pi", "2 * math.pi")),
    ),
    Mistake(
        "quarter-turn",
        "Your rate follows a quarter of a cosine, which ends steeply. Half a cosine flattens out at both "
        "ends.",
        {WAVE: "math.cos(math.pi * progress / 2)"},
    ),
    Mistake(
        "bare-cosine",
        "You use the cosine as it is, from 1 down to -1. It has to be brought into the range from 1 to 0.",
        until_the_end(BLEND.replace(WAVE, "math.cos(math.pi * progress)")),
    ),
    Mistake(
        "not-halved",
        "Your cosine factor runs from 2 to 0, so the rate jumps to about twice `max_lr`.",
        {")) / 2": "))"},
    ),
    Mistake(
        "climbs",
        "Your cosine runs the wrong way, from `min_lr` up to `max_lr`.",
        until_the_end(BLEND.replace("1 + math", "1 - math")),
    ),
    Mistake(
        "floored",
        "Your cosine heads for 0, and at best is cut off at `min_lr`. It should be scaled to end at "
        "`min_lr`.",
        {BLEND: f"max(min_lr, max_lr * {WAVE})"},
    ),
    Mistake(
        "min-added-on-top",
        "You add `min_lr` to a cosine of height `max_lr`, so the peak is too high. Its height is the gap "
        "between the two.",
        {"(max_lr - min_lr)": "max_lr"},
    ),
    Mistake(
        "min-not-added",
        "Your cosine has the right height but ends at 0: `min_lr` is not added back.",
        until_the_end(BLEND.removeprefix("min_lr + ")),
    ),
    Mistake(
        "climbs-again",
        "After `total_steps` your cosine carries on, and the rate climbs again. It should stay at `min_lr`.",
        {PROGRESS: FRACTION},
    ),
    Mistake(
        "zero-after-the-end",
        "After `total_steps` your rate is 0. It should stay at `min_lr`.",
        after_the_end("0.0"),
    ),
    Mistake(
        "max-after-the-end",
        "After `total_steps` your rate is `max_lr`. It should stay at `min_lr`.",
        after_the_end("max_lr"),
    ),
    Mistake(
        "no-warm-up-divides",
        "With `warmup_steps=0` you divide by zero. There is then no warm-up to work out.",
        {WARMING: f"warm = {WARM}\n    {WARMING}"},
    ),
    Mistake(
        "tensor-rate",
        "You return a tensor, where a Python `float` is wanted.",
        {BLEND: f"torch.tensor({BLEND})"},
    ),
    Mistake(
        "rounded",
        ROUNDED,
        {BLEND: f"round({BLEND}, 5)"},
    ),
    Mistake("rounded-finely", ROUNDED, {BLEND: f"round({BLEND}, 6)"}),
    Mistake(
        "warm-up-held-at-min",
        "Your rate never goes below `min_lr`, even in the warm-up. That is where the cosine ends, not"
        " a floor under the whole schedule.",
        {WARM: f"max({WARM}, min_lr)"},
    ),
]

MATRICES = "p for p in model.parameters() if p.dim() >= 2"
OTHERS = "p for p in model.parameters() if p.dim() < 2"
MADE = "torch.optim.AdamW(groups, lr=lr)"
NO_DECAY = ', "weight_decay": 0.0'
DECAY = ', "weight_decay": weight_decay'


def decayed_if(test: str) -> dict[str, str]:
    """`test` may look at `p`, its `name` and its `layer`."""
    walk = (
        "p for name, p in model.named_parameters() for layer in "
        "[model.get_submodule(name.rpartition('.')[0])]"
    )
    return {MATRICES: f"{walk} if {test}", OTHERS: f"{walk} if not ({test})"}


MISTAKES["make_optimizer"] = [
    Mistake(
        "decay-on-everything",
        "Every parameter is decayed, the biases and the norms' weights included. They need a group of "
        "their own, with no decay.",
        {NO_DECAY: DECAY},
    ),
    Mistake("no-decay", "Nothing is decayed: `weight_decay` does not reach the matrices.", {DECAY: NO_DECAY}),
    Mistake(
        "default-decay-everywhere",
        "Every parameter gets AdamW's default decay of 0.01: your `weight_decay` is not passed on.",
        {DECAY: "", NO_DECAY: ""},
    ),
    Mistake(
        "default-decay-on-the-rest",
        "Your biases and norms get AdamW's default decay of 0.01. A group that names no decay inherits "
        "one, so say 0.",
        {NO_DECAY: ""},
    ),
    Mistake(
        "default-decay-on-matrices",
        "Your matrices get a decay of 0.01, AdamW's default, and not `weight_decay`.",
        {DECAY: ""},
    ),
    Mistake(
        "fixed-decay",
        "Your matrices get a decay of your own choosing, and not `weight_decay`.",
        {DECAY: ', "weight_decay": 0.1'},
    ),
    Mistake(
        "groups-swapped",
        "Your groups are the wrong way round: the vectors are decayed and the matrices are not.",
        decayed_if("p.dim() < 2"),
    ),
    Mistake(
        "norms-decayed",
        "Layer norms' weights are decayed, as happens when parameters are chosen by name or by layer type. "
        "The number of axes decides.",
        decayed_if("'bias' not in name"),
    ),
    Mistake(
        "embeddings-spared",
        "The embeddings are not decayed, as in minGPT, which chooses by layer type. Here the number of "
        "axes decides, and they have two.",
        decayed_if("isinstance(layer, nn.Linear) and p.dim() > 1"),
    ),
    Mistake(
        "by-name-or-layer",
        "You choose by a parameter's name, its layer's type or its sizes, which goes wrong on "
        "a model with other "
        "parts. The number of axes decides.",
        decayed_if("'bias' not in name and 'ln' not in name"),
    ),
    Mistake(
        "exactly-two-axes",
        "Only parameters with exactly two axes are decayed. Those with more should be too.",
        decayed_if("p.dim() == 2"),
    ),
    Mistake(
        "scalars-decayed",
        "A parameter with no axes is decayed. Only those with two or more should be.",
        decayed_if("p.dim() != 1"),
    ),
    Mistake(
        "vectors-left-out",
        "The optimizer holds only the matrices, so biases and norms would never be trained. Is a group "
        "missing, or a generator of parameters used up by the first?",
        {OTHERS: "p for p in ()"},
    ),
    Mistake(
        "shared-twice",
        "A weight that two layers share is in the optimizer twice, and would be updated twice a step.",
        {MATRICES: "p for m in model.modules() for p in m.parameters(recurse=False) if p.dim() >= 2"},
    ),
    Mistake(
        "plain-adam",
        "You return `Adam`, which adds the decay to the gradient, where it gets rescaled. `AdamW` applies "
        "it to the weights directly.",
        {MADE: "torch.optim.Adam(groups, lr=lr)"},
    ),
    Mistake("sgd", "You return `SGD`, where `AdamW` is wanted.", {MADE: "torch.optim.SGD(groups, lr=lr)"}),
    Mistake(
        "rate-not-passed",
        "`lr` does not reach every group of the optimizer, which then uses some other rate, such as the "
        "default 0.001.",
        {", lr=lr": ""},
    ),
]

CLEAR = "optimizer.zero_grad()"
LOSS = "cross_entropy(model(x), y)"
BACKWARD = "loss.backward()"
CLIP = "nn.utils.clip_grad_norm_(model.parameters(), max_grad_norm)"
STEP = "optimizer.step()"
RETURNED = "return loss.item()"
EACH = "for p in model.parameters():\n        "
NORM = "norm = torch.stack([p.grad.norm() for p in model.parameters()])"
SOFTMAX_FIRST = "You give `cross_entropy` probabilities. It takes logits, and applies the softmax itself."
CLASSES_SECOND = (
    "PyTorch's own `cross_entropy` wants the vocabulary on axis 1, and here it is last. Yours takes `(B, "
    "T, V)` as it is."
)
AGAINST_INPUTS = "Your loss scores the logits against `x`. The targets are `y`."

MISTAKES["train_step"] = [
    Mistake(
        "no-update",
        "The optimizer never takes a step, so nothing is learnt. Is the call missing, or its brackets?",
        {STEP: "optimizer.step"},
    ),
    Mistake(
        "two-updates", "The optimizer takes two steps, where one is wanted.", {STEP: f"{STEP}\n    {STEP}"}
    ),
    Mistake(
        "no-gradients",
        "When the optimizer steps there are no gradients. They are cleared between the backward pass and "
        "the step, or the backward pass has not run by then.",
        {STEP: f"{CLEAR}\n    {STEP}"},
    ),
    Mistake(
        "ascent",
        "Your update climbs the loss. The optimizer already steps against the gradient.",
        {BACKWARD: "(-loss).backward()"},
    ),
    Mistake(
        "gradients-doubled",
        "The gradients are twice what they should be. Does the backward pass run twice?",
        {BACKWARD: "(2 * loss).backward()"},
    ),
    Mistake(
        "summed-loss",
        "Your loss is the sum over the positions, not their mean.",
        {LOSS: f"{LOSS} * (y != -100).sum()"},
    ),
    Mistake("softmax-first", SOFTMAX_FIRST, {"model(x)": "model(x).softmax(-1)"}),
    Mistake("against-inputs", AGAINST_INPUTS, {LOSS: "cross_entropy(model(x), x)"}),
    Mistake(
        "shifted-again",
        "You shift the targets by one. `y` is already one step ahead of `x`.",
        {LOSS: "cross_entropy(model(x)[:, :-1], y[:, 1:])"},
    ),
    Mistake(
        "last-position",
        "Only the last position of each row counts in your loss. Every position does.",
        {LOSS: "cross_entropy(model(x)[:, -1:], y[:, -1:])"},
    ),
    Mistake("classes-second", CLASSES_SECOND, {LOSS: f"F.{LOSS}"}),
    Mistake(
        "loss-after-update",
        "You return the loss after the update. The one from before it is wanted.",
        {RETURNED: f"return {LOSS}.item()"},
    ),
    Mistake(
        "tensor-loss",
        "You return the loss as a tensor, where a Python `float` is wanted. A list of such tensors would "
        "keep memory alive.",
        {RETURNED: "return loss"},
    ),
    Mistake("norm-returned", "You return the gradients' norm, not the loss.", {CLIP: f"loss = {CLIP}"}),
    Mistake(
        "not-clipped",
        "The update uses unclipped gradients. Clipping is missing, or comes before the backward pass or "
        "after the step, where it has no effect.",
        {CLIP: "pass"},
    ),
    Mistake(
        "other-default",
        "When `max_grad_norm` is left out, your gradients are not clipped to 1.",
        {"float = 1.0": "float = math.inf"},
    ),
    Mistake(
        "clipped-by-value",
        "You clamp each entry of the gradient, which changes its direction. The whole gradient is scaled, "
        "by its total norm.",
        {"clip_grad_norm_": "clip_grad_value_"},
    ),
    Mistake(
        "clipped-one-by-one",
        "You clip each parameter's gradient by itself, which changes the direction. One norm covers them "
        "all.",
        {CLIP: f"{EACH}nn.utils.clip_grad_norm_(p, max_grad_norm)"},
    ),
    Mistake(
        "clipped-by-group",
        "You clip each of the optimizer's groups by itself. One norm covers all the parameters.",
        {
            CLIP: (
                "for group in optimizer.param_groups:\n        nn.utils.clip_grad_norm_(group['params'], "
                "max_grad_norm)"
            )
        },
    ),
    Mistake(
        "first-group-clipped",
        "You clip only the optimizer's first group. One norm covers all the parameters.",
        {"model.parameters()": "optimizer.param_groups[0]['params']"},
    ),
    Mistake(
        "always-rescaled",
        "You scale the gradients to `max_grad_norm` even when they are smaller. Clipping only ever shrinks "
        "them.",
        {CLIP: f"{NORM}.norm()\n    {EACH}p.grad *= max_grad_norm / norm"},
    ),
    Mistake(
        "norms-added",
        "You add up the parameters' norms. The total norm is the root of the sum of their squares.",
        {CLIP: f"{NORM}.sum()\n    {EACH}p.grad *= min(1, max_grad_norm / norm)"},
    ),
    Mistake(
        "norm-without-root",
        "You clip by the squared norm: the root is missing.",
        {CLIP: f"{NORM}.square().sum()\n    {EACH}p.grad *= min(1, max_grad_norm / norm)"},
    ),
    Mistake(
        "largest-entry",
        "You clip by the gradients' largest entry, not by their total norm.",
        {"(), max_grad_norm)": "(), max_grad_norm, math.inf)"},
    ),
    Mistake(
        "never-cleared",
        "The gradients are never cleared, so each backward pass adds to those of all the steps before.",
        {CLEAR: "pass"},
    ),
    Mistake(
        "cleared-only-after",
        "You clear the gradients only after the update, so any that the model held when you were called go "
        "into it.",
        {CLEAR: "pass", RETURNED: f"{CLEAR}\n    {RETURNED}"},
    ),
    Mistake(
        "mode-not-set",
        "A model that comes in eval mode runs in it, so it trains with its dropout off. Put it in training "
        "mode before it runs.",
        {"model.train()": "pass"},
    ),
    Mistake(
        "eval-mode",
        "You put the model in eval mode, so it trains with its dropout off.",
        {"model.train()": "model.eval()"},
    ),
    Mistake(
        "token-zero-ignored",
        "Targets that are token 0 are left out of your loss, as if they were padding. Only -100 is ignored.",
        {LOSS: "F.cross_entropy(model(x).mT, y, ignore_index=0)"},
    ),
    Mistake(
        "clipped-by-absolute-sum",
        "You clip the sum of the gradients' absolute values, the 1-norm. The total norm is the root of "
        "the sum of their squares.",
        {CLIP: "nn.utils.clip_grad_norm_(model.parameters(), max_grad_norm, 1)"},
    ),
]

LOSSES = "[cross_entropy(model(x), y).item() for x, y in batches]"
AVERAGE = "sum(losses) / len(losses)"
START = "was_training = model.training"
LISTED = {START: f"batches = list(batches)\n    {START}"}


def weighted_by(weight: str) -> dict[str, str]:
    weights = f"[int({weight}) for x, y in batches]"
    return LISTED | {AVERAGE: f"sum(a * b for a, b in zip(losses, {weights})) / sum({weights})"}


MISTAKES["estimate_loss"] = [
    Mistake("summed", "You return the sum of the batches' losses, not their mean.", {AVERAGE: "sum(losses)"}),
    Mistake("last-batch", "You return the last batch's loss alone.", {AVERAGE: "losses[-1]"}),
    Mistake(
        "first-batch",
        "You return the first batch's loss alone. Is the `return` inside the loop?",
        {AVERAGE: "losses[0]"},
    ),
    Mistake(
        "last-batch-divided",
        "Only the last batch's loss is divided by the count: the total is overwritten, not added to.",
        {"sum(losses)": "losses[-1]"},
    ),
    Mistake(
        "count-one-short",
        "You divide by one less than the number of batches. `enumerate` counts from 0.",
        {"len(losses)": "max(len(losses) - 1, 1)"},
    ),
    Mistake(
        "count-one-over",
        "You divide by one more than the number of batches.",
        {"len(losses)": "(len(losses) + 1)"},
    ),
    Mistake(
        "divided-by-rows",
        "You divide by the number of rows, but each batch's loss is a mean already.",
        LISTED | {"len(losses)": "sum(len(x) for x, y in batches)"},
    ),
    Mistake(
        "divided-by-tokens",
        "You divide by the number of tokens, but each batch's loss is a mean already.",
        LISTED | {"len(losses)": "sum(y.numel() for x, y in batches)"},
    ),
    Mistake(
        "running-halves",
        "You average each new loss with the mean so far, so later batches weigh more.",
        {AVERAGE: "__import__('functools').reduce(lambda a, b: (a + b) / 2, losses)"},
    ),
    Mistake(
        "weighted-by-rows",
        "Batches with more rows weigh more in your mean. Here every batch counts equally.",
        weighted_by("len(x)"),
    ),
    Mistake(
        "weighted-by-size",
        "Batches with more tokens weigh more in your mean. That is usual for perplexity, but here every "
        "batch counts equally.",
        weighted_by("y.numel()"),
    ),
    Mistake(
        "weighted-by-targets",
        "You take one mean over all the counted tokens. That is usual for perplexity, but here every batch "
        "counts equally.",
        weighted_by("(y != -100).sum()"),
    ),
    Mistake(
        "perplexity",
        "You return the exponential of the loss, which is the perplexity.",
        {AVERAGE: f"math.exp({AVERAGE})"},
    ),
    Mistake("softmax-first", SOFTMAX_FIRST, {"model(x)": "model(x).softmax(-1)"}),
    Mistake("against-inputs", AGAINST_INPUTS, {"model(x), y": "model(x), x"}),
    Mistake("classes-second", CLASSES_SECOND, {"[cross_entropy": "[F.cross_entropy"}),
    Mistake("tensor-loss", "You return a tensor, where a Python `float` is wanted.", {".item()": ""}),
    Mistake(
        "needs-a-length",
        "You ask `batches` for its length, and a generator has none.",
        {"len(losses)": "len(batches)"},
    ),
    Mistake(
        "read-twice",
        "You go through `batches` twice, and a generator is empty the second time.",
        {"len(losses)": "len(list(batches))"},
    ),
    Mistake(
        "first-batch-used-up",
        "The first batch of a generator is used up before your loop, and is left out of the mean.",
        {START: f"next(iter(batches))\n    {START}"},
    ),
    Mistake(
        "stops-early",
        "You stop after a fixed number of batches. The mean is over all of them.",
        {"in batches]": "in list(batches)[:200]]"},
    ),
    Mistake(
        "dropout-on",
        "The model runs in training mode, so dropout makes the loss noisy and too high. Its layers follow "
        "only `eval()` and `train()`.",
        {"model.eval()": "pass"},
    ),
    Mistake(
        "gradients-on",
        "The model runs with gradients on, so every batch builds a graph that nothing uses.",
        {"torch.no_grad()": "torch.enable_grad()"},
    ),
    *MODE_NOT_RESTORED,
    Mistake(
        "median",
        "You return the middle one of the batches' losses, not their mean.",
        {AVERAGE: "sorted(losses)[(len(losses) - 1) // 2]"},
    ),
    Mistake(
        "median-in-between",
        "You return the median of the losses, where their mean is wanted.",
        {AVERAGE: "torch.tensor(losses).quantile(0.5).item()"},
    ),
]

GROUPS = "for group in optimizer.param_groups:"
RATE = 'group["lr"] = schedule(step)'
BATCH = "x, y = next_batch()"
REPORT = "on_step(step, loss)\n"
UPDATE = "loss = train_step(model, optimizer, x, y)"
NOTED = "losses.append(loss)"

MISTAKES["train_loop"] = [
    Mistake(
        "rate-not-set",
        'The schedule never reaches the optimizer. It reads each group\'s own `"lr"`, and not an attribute '
        "or its defaults.",
        {RATE: "optimizer.lr = schedule(step)"},
    ),
    Mistake(
        "first-group-only",
        "Only the optimizer's first group follows the schedule. Every group must.",
        {"optimizer.param_groups": "optimizer.param_groups[:1]"},
    ),
    Mistake(
        "last-group-only",
        "Only the optimizer's last group follows the schedule. Is the assignment outside the loop over the "
        "groups?",
        {"optimizer.param_groups": "optimizer.param_groups[-1:]"},
    ),
    Mistake(
        "rate-set-late",
        "You set the rate after the update, so each update runs at the rate of the one before.",
        {RATE: "pass", NOTED: f"{NOTED}\n        {GROUPS}\n            {RATE}"},
    ),
    Mistake(
        "rate-one-ahead",
        "Each update runs at the next step's rate. Steps count from 0.",
        {"= schedule(step)": "= schedule(step + 1)"},
    ),
    Mistake(
        "rate-set-once",
        "Every update runs at the rate of step 0. The schedule is asked again at each step.",
        {"= schedule(step)": "= schedule(0)"},
    ),
    Mistake(
        "rate-of-the-end",
        "You ask the schedule about `steps`, the total, and not about the current step.",
        {"= schedule(step)": "= schedule(steps)"},
    ),
    Mistake(
        "rate-multiplied",
        "You multiply the rate by the schedule's value, step after step. The schedule gives the rate itself.",
        {'"] = schedule': '"] *= schedule'},
    ),
    Mistake(
        "rate-as-factor",
        "You use the schedule as a factor on the optimizer's own rate, as `LambdaLR` does. Here it gives "
        "the rate itself.",
        {"= schedule(step)": '= schedule(step) * optimizer.defaults["lr"]'},
    ),
    Mistake(
        "one-batch",
        "Every update uses the same batch. Each needs a new call of `next_batch`.",
        {BATCH: "x, y = (x, y) if step else next_batch()"},
    ),
    Mistake(
        "two-calls",
        "You take `x` from one call of `next_batch` and `y` from another, so they do not belong together.",
        {BATCH: "x, y = next_batch()[0], next_batch()[1]"},
    ),
    Mistake("batch-swapped", "`x` and `y` have changed places.", {BATCH: "y, x = next_batch()"}),
    Mistake("one-step-short", "You make one update too few.", {"range(steps)": "range(steps - 1)"}),
    Mistake(
        "first-step-skipped",
        "You start at step 1, and so make one update too few. Steps count from 0.",
        {"range(steps)": "range(1, steps)"},
    ),
    Mistake("one-step-over", "You make one update too many.", {"range(steps)": "range(steps + 1)"}),
    Mistake(
        "one-step-only",
        "You stop after the first update. Is the `return` inside the loop?",
        {"range(steps)": "range(min(steps, 1))"},
    ),
    Mistake(
        "stepped-twice",
        "The optimizer steps twice for each batch. `train_step` already makes the update.",
        {NOTED: f"{NOTED}\n        optimizer.step()"},
    ),
    Mistake(
        "last-loss-only",
        "You return only the last loss, where the list of all of them is wanted.",
        {"return losses": "return losses[-1] if losses else losses"},
    ),
    Mistake(
        "losses-as-tensor",
        "You return the losses as a tensor, where a `list` of `float` is wanted.",
        {"return losses": "return torch.tensor(losses)"},
    ),
    Mistake(
        "losses-not-kept",
        "Your list of losses is empty. Is each one added only when there is an `on_step`?",
        {NOTED: "losses += [loss] if on_step else []"},
    ),
    Mistake(
        "callback-required",
        "You call `on_step` even when it is `None`.",
        {"if on_step is not None:": "if True:"},
    ),
    Mistake("callback-never-called", "`on_step` is never called.", {"if on_step is not None:": "if False:"}),
    Mistake(
        "callback-at-the-end",
        "`on_step` is called only once, at the end. It follows every update.",
        {"if on_step is not None:": "if on_step and step == steps - 1:"},
    ),
    Mistake(
        "callback-too-early",
        "`on_step` is called before the update, when this step's loss is not known yet.",
        {
            "if on_step is not None:": "if False:",
            BATCH: f"{BATCH}\n        on_step and on_step(step, losses[-1] if losses else 0.0)",
        },
    ),
    Mistake(
        "callback-from-one",
        "`on_step` is given step numbers that start at 1. They count from 0.",
        {REPORT: "on_step(step + 1, loss)\n"},
    ),
    Mistake(
        "callback-swapped",
        "`on_step` is given the loss first and the step second.",
        {REPORT: "on_step(loss, step)\n"},
    ),
    Mistake(
        "callback-gets-all",
        "`on_step` is given the whole list of losses, where this step's loss is wanted.",
        {REPORT: "on_step(step, list(losses))\n"},
    ),
    Borrow("train_step", ["not-clipped", "never-cleared", "no-gradients", "mode-not-set", "tensor-loss"]),
]
