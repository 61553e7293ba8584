"""Lesson 11."""

from solutions.mistakes import Mistake, Mistakes

MASK = "offset_causal_mask(T, k.shape[2] - T, x.device)"
ATTEND = "masked_attention(q, k, v, mask)"
POSITIONS = "torch.arange(P, P + T, device=idx.device)"
TOO_LONG = "idx.shape[1] > model.block_size"
AFRESH = "return cached_forward(model, idx[:, -model.block_size :], n_head)"
PROBS = "next_token_probs(logits, temperature, top_k, top_p)"
STEP = "logits_for_next(model, idx, n_head, cache)"
SCALES = "weight.abs().amax(dim=1) / 127"
GUARD = "scales.masked_fill(scales == 0, 1.0)"

MISTAKES: Mistakes = {
    "offset_causal_mask": [
        Mistake(
            "top-left-triangle",
            "Your triangle starts at the top left, as if query 0 stood at position 0. It stands after "
            "the past, and may see all of it.",
            {".tril(n_past)": ".tril()"},
        ),
        Mistake(
            "sees-next-token",
            "Each query sees one key too many: the token after its own.",
            {".tril(n_past)": ".tril(n_past + 1)"},
        ),
        Mistake(
            "cannot-see-itself",
            "Each query sees one key too few. A token may read itself.",
            {".tril(n_past)": ".tril(n_past - 1)"},
        ),
        Mistake(
            "offset-by-new",
            "Your triangle is moved by the number of new tokens. It is the past that comes before query 0.",
            {".tril(n_past)": ".tril(n_new)"},
        ),
        Mistake(
            "true-means-hidden",
            "Your mask is True where attention is hidden, as in nn.MultiheadAttention. Here True means "
            "allowed.",
            {".tril(n_past)": ".triu(n_past + 1)"},
        ),
        Mistake(
            "rows-for-the-past",
            "Your mask has rows for the past too. Only the new tokens have queries.",
            {"ones(n_new,": "ones(n_past + n_new,", ".tril(n_past)": ".tril()"},
        ),
        Mistake(
            "not-bool",
            "Your mask holds numbers. It should be a bool tensor.",
            {"dtype=torch.bool, ": ""},
        ),
    ],
    "cached_attention": [
        Mistake(
            "past-ignored",
            "The past is not used: the new positions attend only to each other, and the cache does not grow.",
            {"if past is not None:": "if False:"},
        ),
        Mistake(
            "only-new-returned",
            "You return the keys and values of the new positions only, so the next step would forget the "
            "past.",
            {"merge_heads(out)), (k, v)": "merge_heads(out)), (k[:, :, -T:], v[:, :, -T:])"},
        ),
        Mistake(
            "past-after-new",
            "The new keys and values come before the past ones. The mask and the next step expect oldest "
            "first.",
            {"[past[0], k]": "[k, past[0]]", "[past[1], v]": "[v, past[1]]"},
        ),
        Mistake(
            "past-swapped",
            "The past's keys are used as values, and its values as keys. The pair is (k, v).",
            {"[past[0], k]": "[past[1], k]", "[past[1], v]": "[past[0], v]"},
        ),
        Mistake(
            "joined-along-heads",
            "You join the past and the new along axis 1. Once the heads are split, time is axis 2.",
            {"k], dim=2": "k], dim=1", "v], dim=2": "v], dim=1"},
        ),
        Mistake(
            "no-mask",
            "New positions see the new ones after them. One token needs no mask, but several at once do.",
            {MASK: "torch.ones(T, k.shape[2], dtype=torch.bool, device=x.device)"},
        ),
        Mistake(
            "mask-only-without-past",
            "With a past, new positions see the new ones after them. More than one token can be new.",
            {MASK: f"{MASK} | (past is not None)"},
        ),
        Mistake(
            "top-left-triangle",
            "Your mask treats the first new token as position 0, so it sees only the oldest key.",
            {MASK: f"{MASK}.tril()"},
        ),
        Mistake(
            "square-mask",
            "Your mask is T by T, but there are P + T keys.",
            {MASK: "offset_causal_mask(T, 0, x.device)"},
        ),
        Mistake(
            "past-counted-after-joining",
            "Your mask is too wide: the new tokens are counted as part of the past as well. Was the past's "
            "length read after joining?",
            {"k.shape[2] - T": "k.shape[2]"},
        ),
        Mistake(
            "no-projection",
            "The merged heads are returned as they are. `attn` sends them through `proj`.",
            {"attn.proj(merge_heads(out))": "merge_heads(out)"},
        ),
        Mistake(
            "heads-reshaped",
            "The heads are merged by a reshape alone, which mixes up positions when T is more than 1.",
            {"merge_heads(out)": "out.reshape(x.shape)"},
        ),
        Mistake(
            "no-scale",
            "Your scores are not divided by √D, as those of `attn` are.",
            {ATTEND: "masked_attention(q * q.shape[-1] ** 0.5, k, v, mask)"},
        ),
        Mistake(
            "scale-by-width",
            "Your scores are divided by √C. A head's dot product has only D terms.",
            {ATTEND: "masked_attention(q / n_head**0.5, k, v, mask)"},
        ),
    ],
    "cached_forward": [
        Mistake(
            "positions-restart",
            "The new tokens get the positions 0, 1, ..., as if the text began with them. They follow the "
            "cache.",
            {POSITIONS: "torch.arange(T, device=idx.device)"},
        ),
        Mistake(
            "positions-one-early",
            "After a cache, the new tokens' positions are one too low. P tokens take up positions 0 to P "
            "- 1.",
            {POSITIONS: f"{POSITIONS} - min(P, 1)"},
        ),
        Mistake(
            "one-position-for-all",
            "With a cache, all the new tokens share one position. More than one token can be new.",
            {POSITIONS: f"{POSITIONS}[: 1 if P else T]"},
        ),
        Mistake(
            "length-from-layers",
            "You take the cache's length for the number of past tokens. It is the number of blocks.",
            {"cache[0][0].shape[2]": "len(cache)"},
        ),
        Mistake(
            "length-from-heads",
            "You read the number of past tokens from axis 1 of the keys, which holds the heads.",
            {"cache[0][0].shape[2]": "cache[0][0].shape[1]"},
        ),
        Mistake(
            "no-positions",
            "No position embedding is added to the tokens.",
            {" + model.pos_emb(positions)": ""},
        ),
        Mistake(
            "one-past-for-all",
            "Every block reads the first block's keys and values. Each has its own.",
            {"cache[layer]": "cache[0]"},
        ),
        Mistake(
            "past-not-passed",
            "The blocks are never given their past, so the new tokens attend only to each other.",
            {"n_head, past)": "n_head)"},
        ),
        Mistake(
            "no-first-norm",
            "The attention reads the block's raw input. In your Block it reads what `ln1` makes of it.",
            {"block.ln1(x)": "x"},
        ),
        Mistake(
            "no-attention-residual",
            "The attention's output replaces the stream. In your Block it is added to it.",
            {"x = x + out": "x = out"},
        ),
        Mistake(
            "no-feed-forward",
            "The feed-forward half of each block is left out.",
            {"x = x + block.ffn(block.ln2(x))": "pass"},
        ),
        Mistake(
            "no-feed-forward-residual",
            "The feed-forward's output replaces the stream. In your Block it is added to it.",
            {"x = x + block.ffn": "x = block.ffn"},
        ),
        Mistake(
            "no-final-norm",
            "`lm_head` reads the stream directly. In your GPT, `ln_f` comes first.",
            {"model.ln_f(x[:, -1])": "x[:, -1]"},
        ),
        Mistake(
            "all-positions",
            "You return logits for every new position, (B, T, V). Only the last position's are wanted.",
            {"x[:, -1]": "x"},
        ),
        Mistake(
            "first-position",
            "You return the logits of the first new position. The next token follows the last.",
            {"x[:, -1]": "x[:, 0]"},
        ),
        Mistake(
            "old-cache-changed",
            "You write into the list that you were given, so a second continuation of the same prompt would "
            "find the first one's tokens there. Make a new list.",
            {"new_cache.append(kv)": "new_cache.append(kv)\n        if cache: cache[layer] = kv"},
        ),
    ],
    "logits_for_next": [
        Mistake(
            "cache-unused",
            "You read the whole text again, though the cache holds its start. That is right but saves "
            "nothing.",
            {f"cache is None or {TOO_LONG}": "True"},
        ),
        Mistake(
            "cache-slid",
            "Past block_size you drop the cache's oldest entries and keep the rest. Those were made at other "
            "positions, and with the dropped tokens in view, so the logits differ from `generate`'s.",
            {
                AFRESH: "if cache:\n"
                "            kept = [[it[:, :, 1 - model.block_size :] for it in kv] for kv in cache]\n"
                "            return cached_forward(model, idx[:, -1:], n_head, kept)\n"
                f"        {AFRESH}"
            },
        ),
        Mistake(
            "stale-cache-passed",
            "Past block_size you read the last block_size tokens on top of the old cache. None of it is "
            "of use.",
            {AFRESH: AFRESH.replace("n_head", "n_head, cache")},
        ),
        Mistake(
            "keeps-the-start",
            "Of a long text you read the first block_size tokens. The next token follows the last ones.",
            {"idx[:, -model.block_size :]": "idx[:, : model.block_size]"},
        ),
        Mistake(
            "long-prompt-not-cropped",
            "With no cache, a text longer than block_size goes to the model whole. A prompt can be too "
            "long too.",
            {"idx[:, -model.block_size :]": "idx[:, -model.block_size :] if cache else idx"},
        ),
        Mistake(
            "gives-up-early",
            "You drop the cache when the text is exactly block_size long. That still fits.",
            {"> model.block_size": ">= model.block_size"},
        ),
        Mistake(
            "last-token-only",
            "You read only the last token. The cache may be several tokens behind the text.",
            {"idx[:, P:]": "idx[:, -1:]"},
        ),
        Mistake(
            "judged-by-cache",
            "You start afresh only when the cache is full. A shorter cache is stale too, once the text is "
            "longer than block_size.",
            {TOO_LONG: "cache[0][0].shape[2] >= model.block_size"},
        ),
        Mistake(
            "whole-text-on-cache",
            "You pass the whole text along with the cache, so its start is read twice. `cached_forward` "
            "takes only the tokens that come next.",
            {"idx[:, P:]": "idx"},
        ),
    ],
    "generate_cached": [
        Mistake(
            "cache-not-kept",
            "The tokens are right, but each step reads the whole text again. The cache that one step returns "
            "must reach the next.",
            {STEP: "logits_for_next(model, idx, n_head)"},
        ),
        Mistake(
            "no-window",
            "You go on adding to the cache after the block is full, and run out of positions. One of your "
            "functions already deals with that.",
            {STEP: "cached_forward(model, idx[:, -1:] if cache else idx, n_head, cache)"},
        ),
        Mistake(
            "text-cropped",
            "The text itself is cut to block_size. The model sees only the end, but you return all of it.",
            {"torch.cat([idx, token], dim=1)": "torch.cat([idx, token], dim=1)[:, -model.block_size :]"},
        ),
        Mistake(
            "prompt-lost",
            "You return only the new tokens. The prompt comes first.",
            {"return idx": "return idx[:, idx.shape[1] - max_new_tokens :]"},
        ),
        Mistake(
            "always-greedy",
            "You take the likeliest token at any temperature. Draw it from the probabilities.",
            {f"torch.multinomial({PROBS}, 1)": f"{PROBS}.argmax(dim=-1, keepdim=True)"},
        ),
        Mistake(
            "temperature-ignored",
            "The temperature has no effect: you sample at 1, even when it is 0.",
            {"logits, temperature,": "logits, 1.0,"},
        ),
        Mistake(
            "top-k-ignored",
            "top_k has no effect. Hand it on, with the other settings.",
            {"temperature, top_k, top_p)": "temperature, None, top_p)"},
        ),
        Mistake(
            "top-p-ignored",
            "top_p has no effect. Hand it on, with the other settings.",
            {"temperature, top_k, top_p)": "temperature, top_k)"},
        ),
        Mistake(
            "filters-ignored",
            "top_k and top_p have no effect. Hand them on, with the temperature.",
            {"temperature, top_k, top_p)": "temperature)"},
        ),
        Mistake(
            "one-token-for-all",
            "Every row gets the token that was drawn for the first. Each row needs its own draw.",
            {"[idx, token]": "[idx, token[:1].expand(len(idx), 1)]"},
        ),
        Mistake(
            "gradients-on",
            "The model runs with gradient tracking on, so the cache keeps every step's activations alive.",
            {"torch.no_grad()": "torch.enable_grad()"},
        ),
        Mistake(
            "whole-text-after-cache",
            "You hand `cached_forward` the whole text as well as its cache, so the old tokens are read "
            "again at later positions. It takes only new tokens. Another of your functions takes the "
            "whole text.",
            {STEP: "cached_forward(model, idx, n_head, cache)"},
        ),
    ],
    "quantize_rows": [
        Mistake(
            "truncated",
            "Your steps are cut towards zero, as a cast to an integer type does. That doubles the error, and "
            "shrinks every weight.",
            {".round()": ".add(1e-3 * weight.sign())"},
        ),
        Mistake(
            "rounded-down",
            "Your steps are rounded down. Each should be the nearest whole number.",
            {".round()": ".add(1e-3).floor()"},
        ),
        Mistake(
            "one-scale",
            "All rows share one scale, so one outlier makes every row coarse.",
            {SCALES: "weight.abs().max().expand(len(weight)) / 127"},
        ),
        Mistake(
            "scale-a-column",
            "You make a scale for each column. Each row, which is one output, has its own.",
            {"dim=1": "dim=0", "scales[:, None]": "scales"},
        ),
        Mistake(
            "signed-maximum",
            "The scale comes from the largest value, and not the largest magnitude, so a more negative "
            "weight does not fit in an int8.",
            {".abs()": ""},
        ),
        Mistake(
            "128-steps",
            "The largest weight is 128 steps. An int8 stops at 127, and 128 wraps round to -128.",
            {"/ 127": "/ 128"},
        ),
        Mistake(
            "inverse-scale",
            "Your scales are steps per unit. Some libraries store that, but here a scale is the size of "
            "a step.",
            {"torch.int8), scales": "torch.int8), 1 / scales"},
        ),
        Mistake(
            "scales-keep-axis",
            "Your scales have shape (O, 1). That is handy for dividing, but (O,) is what is returned.",
            {"torch.int8), scales": "torch.int8), scales[:, None]"},
        ),
        Mistake(
            "steps-not-int8",
            "Your steps are whole numbers, but still stored as floats, so no memory is saved.",
            {"steps.to(torch.int8)": "steps"},
        ),
        Mistake(
            "epsilon-swamps-tiny-rows",
            "Your guard against a zero scale also changes the scale of a tiny row, which then rounds to "
            "zeros. Only a row that is exactly zero needs it.",
            {GUARD: "scales.clamp(min=1e-8)"},
        ),
    ],
}
