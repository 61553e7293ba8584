"""Lesson 13."""

from solutions.mistakes import Borrow, Mistake, Mistakes

MISTAKES: Mistakes = {}

MEAN = "table.mean(dim=0)"
MISTAKES["transfer_embeddings"] = [
    Mistake(
        "rows-by-position",
        "Your rows stay at their old ids. A token's id can change with the vocabulary, and its row has to "
        "move with it, or the model reads one token as another.",
        {"zip(old_tokens, table)": "zip(new_tokens, table)"},
    ),
    Mistake(
        "unknown-zeros",
        "An unknown token gets a row of zeros. The table is also the output layer, where that means a logit "
        "of 0 whatever the others are. The statement asks for the mean row.",
        {MEAN: "torch.zeros_like(table[0])"},
    ),
    Mistake(
        "mean-of-everything",
        "An unknown token gets one number, the mean of the whole table, in every channel. Each channel needs "
        "its own mean, over the tokens.",
        {MEAN: "table.mean().expand(table.shape[1])"},
    ),
    Mistake(
        "mean-of-kept",
        "Your mean is over only the tokens that are in both vocabularies. It should cover every old row.",
        {MEAN: "table[[i for i, it in enumerate(old_tokens) if it in new_tokens]].mean(dim=0)"},
    ),
    Mistake(
        "unknown-gets-last-row",
        'An unknown token gets the last old row. Is "not found" coming out as -1? That is a valid index.',
        {MEAN: "table[-1]"},
    ),
    Mistake(
        "id-zero-unknown",
        "The token with old id 0 is treated as unknown. In an `if`, the id 0 counts as false.",
        {"zip(old_tokens, table)": "zip(old_tokens[1:], table[1:])"},
    ),
    Mistake(
        "new-tokens-sorted",
        "Your rows follow the sorted tokens. They should follow `new_tokens` in the order given.",
        {"in new_tokens": "in sorted(new_tokens)"},
    ),
    Mistake(
        "mean-over-channels",
        "Your mean runs along each row, which gives one number for each old token. An unknown token "
        "needs one for each channel.",
        {MEAN: "table.mean(dim=1)"},
    ),
]

MISTAKES["final_states"] = [
    Mistake(
        "no-final-norm",
        "You return the last block's output. One more step lies between that and `lm_head`.",
        {"gpt.ln_f(x)": "x"},
    ),
    Mistake(
        "no-positions",
        "The position embeddings are left out, so the blocks get vectors that they were not trained on.",
        {" + gpt.pos_emb(positions)": ""},
    ),
    Mistake(
        "returns-logits",
        "You return one number for each token of the vocabulary, as the logits have. Stop before `lm_head`, "
        "where each position still has C channels.",
        {"gpt.ln_f(x)": "gpt.lm_head(gpt.ln_f(x))"},
    ),
    Mistake(
        "second-residual",
        "Each block's input is added to its output. A `Block` already has its residuals inside.",
        {"x = block(x)": "x = x + block(x)"},
    ),
    Mistake(
        "head-removed",
        "Afterwards the GPT no longer gives logits. If you take `lm_head` out, the caller loses it too.",
        {"    return gpt": "    gpt.lm_head = nn.Identity()\n    return gpt"},
    ),
    Mistake(
        "switches-to-eval",
        "You leave the GPT in eval mode. These states are used in training too, so the mode is the caller's "
        "to choose.",
        {"    for block": "    gpt.eval()\n    for block"},
    ),
]

PICK = "states[rows, lengths - 1]"
MISTAKES["TextClassifier"] = [
    Mistake(
        "reads-last-column",
        "You read the last position of every row. In a short row that is padding, so a text's class would "
        "depend on how long its neighbours in the batch are.",
        {PICK: "states[:, -1]"},
    ),
    Mistake(
        "reads-first-token",
        "You read position 0. That is BERT's convention, where every token sees all the others. In a GPT, "
        "position 0 has seen only the first token.",
        {PICK: "states[:, 0]"},
    ),
    Mistake(
        "reads-first-padding",
        "You read one place too far, at the first padding token. Positions count from 0.",
        {"lengths - 1": "lengths"},
    ),
    Mistake(
        "mean-with-padding",
        "You average over every position, padding included. The statement asks for one position of each row.",
        {PICK: "states.mean(dim=1)"},
    ),
    Mistake(
        "mean-of-real-tokens",
        "You average over the real tokens. That is a sound convention, but the statement asks for the last "
        "real token alone.",
        {PICK: "states.cumsum(dim=1)[rows, lengths - 1] / lengths[:, None]"},
    ),
    Mistake(
        "every-length-for-every-row",
        "Every row is read at every row's length, which adds an axis. A `:` takes all rows for each index: "
        "row b needs pairing with its own length only.",
        {PICK: "states[:, lengths - 1]"},
    ),
    Mistake(
        "returns-probabilities",
        "You return probabilities. The loss applies its own softmax, so it needs the logits.",
        {f"self.head({PICK})": f"self.head({PICK}).softmax(dim=-1)"},
    ),
    Mistake(
        "gpt-reinitialised",
        "Your constructor changes the GPT's weights, so what it had learnt is lost. Only the head is new.",
        {"        self.gpt = gpt": "        self.gpt = gpt\n        nn.init.normal_(gpt.pos_emb.weight)"},
    ),
    Borrow("final_states", ["no-final-norm", "no-positions"]),
]

SPREAD = ".normal_() / math.sqrt(n_in)"
MISTAKES["LoRALinear"] = [
    Mistake(
        "no-scale",
        "The update is added with no scale. It should be multiplied by `alpha / rank`.",
        {"alpha / rank": "1"},
    ),
    Mistake(
        "alpha-alone",
        "The update is multiplied by `alpha`, and not divided by `rank`. A higher rank would then also mean "
        "larger steps.",
        {"alpha / rank": "alpha"},
    ),
    Mistake(
        "root-of-rank",
        "You divide by the square root of the rank. That is the convention of rank-stabilised LoRA. This "
        "exercise follows the original, which divides by the rank itself.",
        {"alpha / rank": "alpha / math.sqrt(rank)"},
    ),
    Mistake(
        "scale-rounded",
        "Your scale is rounded down to a whole number. Is it made with `//`?",
        {"alpha / rank": "alpha // rank"},
    ),
    Mistake(
        "update-alone",
        "You return only the update. It is a correction, to be added to what `base` gives.",
        {"self.base(x) + ": ""},
    ),
    Mistake(
        "bias-lost",
        "Your output lacks the bias of `base`.",
        {"self.base(x) + ": "x @ self.base.weight.T + "},
    ),
    Mistake(
        "base-not-frozen",
        "`base` can still learn. Setting `requires_grad` on a module, or calling `eval()`, freezes nothing: "
        "the flag belongs to each parameter.",
        {".requires_grad_(False)": ""},
    ),
    Mistake(
        "bias-not-frozen",
        "The weight of `base` is frozen, but its bias can still learn.",
        {"base.requires_grad_(False)": "base\n        base.weight.requires_grad_(False)"},
    ),
    Mistake(
        "both-zero",
        "`lora_a` starts as zeros. If both matrices do, each one's gradient is multiplied by the other, and "
        "neither ever moves.",
        {SPREAD: ".zero_()"},
    ),
    Mistake(
        "unit-spread",
        "`lora_a` starts with a standard deviation near 1. Each of its outputs is a sum of I terms, so it "
        "would be √I times the size of the input.",
        {SPREAD: ".normal_()"},
    ),
    Mistake(
        "weight-without-update",
        "`weight` is the weight of `base`, with no update in it. It must follow `lora_a` and `lora_b` as "
        "they change, so it cannot be worked out once and kept.",
        {" + self.scale * self.lora_b @ self.lora_a": ""},
    ),
    Mistake(
        "weight-without-scale",
        "`forward` scales the update and `weight` does not, so merging would change what the layer computes.",
        {"self.scale * self.lora_b @ self.lora_a": "self.lora_b @ self.lora_a"},
    ),
]

FREEZE = "    model.requires_grad_(False)\n"
MISTAKES["attach_lora"] = [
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

HIDE = "last_opened <= last_closed"
MISTAKES["reply_targets"] = [
    Mistake(
        "markers-read-from-y",
        "Your kept stretch is one place early: it has the reply marker, and lacks the end marker. The model "
        "would never learn to stop. `y` is one step ahead of `x`: which of them does the statement go by?",
        {"x == reply_id": "y == reply_id", "x == end_id": "y == end_id"},
    ),
    Mistake(
        "end-marker-ignored",
        "The end marker is not kept as a target, so the model would never learn to stop.",
        {HIDE: f"({HIDE}) | (y == end_id)"},
    ),
    Mistake(
        "first-token-ignored",
        "Each reply's first token is not kept. It is the target at the position where `x` holds the reply "
        "marker.",
        {HIDE: f"({HIDE}) | (x == reply_id)"},
    ),
    Mistake(
        "never-closed",
        "Everything after the first reply marker is kept, so the model would learn to write the user's later "
        "turns too. An end marker closes the reply.",
        {HIDE: "last_opened < 0"},
    ),
    Mistake(
        "first-reply-only",
        "Only the first reply of a row is kept. The later ones are worth learning from too.",
        {HIDE: f"({HIDE}) | ((x == reply_id).cumsum(1) > 1)"},
    ),
    Mistake(
        "markers-counted",
        "Yours works only while the markers alternate, as it would if it counted them. An end marker can "
        "close other things than a reply, so what matters is which marker came last.",
        {HIDE: "(x == reply_id).cumsum(1) <= (x == end_id).cumsum(1)"},
    ),
    Mistake(
        "replies-hidden",
        "You ignore the replies and keep the rest. It should be the other way round.",
        {HIDE: "last_opened > last_closed"},
    ),
    Mistake(
        "fixed-ignore-index",
        "You write -100 whatever `ignore_index` is.",
        {"last_closed, ignore_index)": "last_closed, -100)"},
    ),
    Mistake(
        "reply-runs-on",
        "A reply that is cut off at the end of one row carries on into the next. Each row is a "
        "conversation of its own, and starts outside any reply.",
        {
            "positions = ": "shape, x, y = x.shape, x.reshape(1, -1), y.reshape(1, -1)\n    positions = ",
            "last_closed, ignore_index)": "last_closed, ignore_index).view(shape)",
        },
    ),
]

MISTAKES["fit_history"] = [
    Mistake(
        "keeps-oldest",
        "You keep the oldest exchanges and drop the latest. A question most often refers to what was just "
        "said.",
        {"reversed(exchanges)": "exchanges", "exchange + history": "history + exchange"},
    ),
    Mistake(
        "history-backwards",
        "The right exchanges are kept, but the latest comes first. They should stay in the order spoken.",
        {"exchange + history": "history + exchange"},
    ),
    Mistake(
        "skips-a-long-exchange",
        "When an exchange does not fit, you go on to older, shorter ones. That leaves a gap in the "
        "conversation, which the model cannot see.",
        {"break": "continue"},
    ),
    Mistake(
        "cuts-an-exchange",
        "You fill the room with part of an exchange. The model would see the end of an answer with no "
        "question. An exchange is kept whole or not at all.",
        {"break": "history = (exchange + history)[len(exchange) + len(history) - room :]\n            break"},
    ),
    Mistake(
        "exact-fit-dropped",
        "An exchange that fits exactly is dropped. The result may be as long as `limit`.",
        {"> room": ">= room"},
    ),
    Mistake(
        "question-not-counted",
        "Your result can be longer than `limit`, by up to the length of the question. It needs room too.",
        {"> room": "> room + len(question)"},
    ),
]
