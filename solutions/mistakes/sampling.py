"""Lesson 7."""

from solutions.mistakes import Borrow, Mistake, Mistakes
from solutions.mistakes.parts.mode import MODE_NOT_RESTORED

MISTAKES: Mistakes = {}

ZEROED = (
    "The dropped logits become 0, which is an ordinary logit: those tokens can still be drawn. They should "
    "be `-inf`."
)
IN_PLACE = "You write `-inf` into the caller's `logits`. Leave the input as it is, and return a new tensor."
LOST_ZERO = (
    "A logit that is exactly 0 is dropped, as if 0 marked a token to drop. It is a logit like any other."
)
NOTHING = (
    "Nothing is filtered out: the logits come back as they went in. Is a result worked out and then dropped?"
)
SORTED = "Your result is still in sorted order, so the logits no longer belong to their tokens."
PROBABILITIES = (
    "You return probabilities. A filter returns the logits as they were, with `-inf` for those dropped."
)
SHIFTED = "The logits that stay are shifted into log-probabilities. They should stay as they are."
MASK_AS_FACTOR = "You multiply a 0/1 mask by `-inf`, and 0 times infinity is NaN."
ONE_TOO_MANY = "Your top-k keeps k + 1 tokens. Counted from 0, the k-th largest is at place k - 1."
ONE_TOO_FEW = "Your top-k keeps only k - 1 tokens: the k-th largest is dropped with those below it."
LARGE_K = "Your top-k fails when k is more than V. In that case every logit stays."
IDS_AS_ROWS = (
    "You index with token ids along the first axis, where they pick rows. That works only for a single row."
)
ROWS_SHARE = "All rows use the cut-off of one row. Each needs its own."

CUT = "logits.topk(min(k, V), dim=-1).values[:, -1:]"
FILTERED = "logits.masked_fill(logits < cut, -math.inf)"
BEST = "logits.topk(min(k, V)).indices"
BLANK = "out = torch.full_like(logits, -math.inf)\n    "

MISTAKES["top_k_filter"] = [
    Mistake("unfiltered", NOTHING, {FILTERED: "logits"}),
    Mistake("one-too-many", ONE_TOO_MANY, {"min(k, V)": "min(k + 1, V)"}),
    Mistake("one-too-few", ONE_TOO_FEW, {"logits < cut": "(logits <= cut) & (k < V)"}),
    Mistake(
        "only-the-largest",
        "Only each row's largest logit stays: your cut-off is the first of the top k, not the last.",
        {"[:, -1:]": "[:, :1]"},
    ),
    Mistake(
        "smallest-kept",
        "You keep the k smallest logits. Sorting and `kthvalue` start from the smallest unless told "
        "otherwise.",
        {"dim=-1)": "dim=-1, largest=False)", "logits < cut": "logits > cut"},
    ),
    Mistake(
        "cut-from-below",
        "Your cut-off is the k-th smallest logit, where the k-th largest is wanted.",
        {"dim=-1)": "dim=-1, largest=False)"},
    ),
    Mistake(
        "largest-dropped",
        "Your mask is the wrong way round: the k largest are dropped and the rest stay.",
        {"logits < cut": "logits >= cut"},
    ),
    Mistake(
        "those-above-dropped",
        "Your comparison is the wrong way round: the logits above the cut-off are dropped.",
        {"logits < cut": "logits > cut"},
    ),
    Mistake("first-row-cut", ROWS_SHARE, {"[:, -1:]": "[:1, -1:]"}),
    Mistake("last-row-cut", ROWS_SHARE, {"[:, -1:]": "[-1:, -1:]"}),
    Mistake(
        "lowest-cut",
        "All rows share one cut-off, the lowest of them all. Each needs its own.",
        {"[:, -1:]": ".min()"},
    ),
    Mistake(
        "whole-batch",
        "You keep the k largest logits of the whole batch. Each row has its own k.",
        {CUT: "logits.flatten().topk(min(k, V)).values[-1]"},
    ),
    Mistake(
        "down-the-batch",
        "You take the k largest down the batch axis, not along the vocabulary.",
        {CUT: "logits.topk(min(k, len(logits)), dim=0).values[-1:]"},
    ),
    Mistake(
        "cut-lost-its-axis",
        "Your cut-offs have shape `(B,)`, which lines up with the vocabulary axis and not with the rows.",
        {"[:, -1:]": "[:, -1]"},
    ),
    Mistake(
        "last-row-of-the-top",
        "You take the last row of the top k, as code for a single row would. Each row's last column is "
        "wanted.",
        {"[:, -1:]": "[-1]"},
    ),
    Mistake(
        "ids-index-rows",
        IDS_AS_ROWS,
        {f"return {FILTERED}": f"{BLANK}out[{BEST}] = logits[{BEST}]\n    return out"},
    ),
    Mistake(
        "values-into-rows",
        IDS_AS_ROWS,
        {f"return {FILTERED}": f"{BLANK}out[{BEST}] = logits.gather(1, {BEST})\n    return out"},
    ),
    Mistake(
        "columns-shared",
        "A token that is in any row's top k stays in every row. Indexing with `[:, ids]` does not pair "
        "each row with its own ids.",
        {f"return {FILTERED}": f"{BLANK}out[:, {BEST}] = logits[:, {BEST}]\n    return out"},
    ),
    Mistake(
        "order-for-rank",
        "You treat the sorting order as each token's rank. It says which token has each rank, which is the "
        "inverse.",
        {"logits < cut": "logits.argsort(-1, descending=True) >= k"},
    ),
    Mistake("left-sorted", SORTED, {FILTERED: f"{FILTERED}.sort(descending=True).values"}),
    Mistake(
        "only-the-values",
        "You return just the k largest, as `(B, k)`, so nothing says which tokens they belong to.",
        {FILTERED: "logits.topk(min(k, V)).values"},
    ),
    Mistake("zeroed", ZEROED, {"-math.inf": "0"}),
    Mistake(
        "plus-infinity", "The dropped logits become `+inf`. The sign is missing.", {"-math.inf": "math.inf"}
    ),
    Mistake("mask-times-infinity", MASK_AS_FACTOR, {FILTERED: "logits + (logits < cut) * -math.inf"}),
    Mistake("probabilities", PROBABILITIES, {FILTERED: f"{FILTERED}.softmax(-1)"}),
    Mistake("log-probabilities", SHIFTED, {FILTERED: f"{FILTERED}.log_softmax(-1)"}),
    Mistake(
        "by-magnitude",
        "You rank the logits by size, ignoring their sign. A very negative logit is an unlikely token.",
        {"logits.topk": "logits.abs().topk", "logits < cut": "logits.abs() < cut"},
    ),
    Mistake("large-k", LARGE_K, {"min(k, V)": "k"}),
    Mistake("large-k-indexed", LARGE_K, {CUT: "logits.sort(descending=True).values[:, k - 1, None]"}),
    Mistake(
        "k-capped-by-batch",
        "You cap k at the number of rows. It is the vocabulary, the last axis, that limits it.",
        {"logits.shape[-1]": "len(logits)"},
    ),
    Mistake(
        "k-capped-below-v",
        "You cap k at V - 1, so the smallest logit is dropped even when all should stay.",
        {"min(k, V)": "max(min(k, V - 1), 1)"},
    ),
    Mistake("zero-as-marker", LOST_ZERO, {"logits < cut": "(logits < cut) | (logits == 0)"}),
    Mistake(
        "ranked-by-probability",
        "Where logits are far apart, more than k stay. Their probabilities all round to 0 and tie, so rank "
        "the logits themselves.",
        {"logits.topk": "logits.softmax(-1).topk", "logits < cut": "logits.softmax(-1) < cut"},
    ),
    Mistake(
        "distinct-values",
        "You keep the k largest distinct values, so ties above the cut let extra tokens in.",
        {CUT: "torch.stack([row.detach().unique()[-k:][:1] for row in logits])"},
    ),
    Mistake(
        "ties-all-dropped",
        "When logits tie at the cut you drop them all, and fewer than k stay.",
        {"min(k, V)": "min(k + 1, V)", "logits < cut": "(logits <= cut) & (k < V)"},
    ),
    Mistake("in-place", IN_PLACE, {"masked_fill(": "masked_fill_("}),
]

BEFORE = "probs.cumsum(dim=-1) - probs"
DROP = "before >= p"
UNSORT = "drop_ranked.scatter(-1, order, drop_ranked)"
KEPT = "logits.masked_fill(drop, -math.inf)"
PROBS = "softmax(ranked, dim=-1)"
ONE_SUM = "One running sum carries on from each row into the next. Each row needs its own."
FULL_SUM = "At p = 1, rounding can leave a row's running sum at p or just short of it, so that "
"no token is found to cross it."

NO_CROSSING_FOUND = f"{FULL_SUM} Your code then keeps too few."
MISTAKES["top_p_filter"] = [
    Mistake("unfiltered", NOTHING, {KEPT: "logits"}),
    Mistake(
        "crossing-token-dropped",
        "Your top-p drops the token that takes the sum past p, so those that stay hold less than p.",
        {DROP: "(before + probs > p) & (before > 0) & (p < 1)"},
    ),
    Mistake(
        "one-past-the-crossing",
        "Your top-p keeps one token more than it needs after the sum has reached p.",
        {DROP: "F.pad(before, (1, -1)) >= p"},
    ),
    Mistake(
        "likeliest-dropped",
        "Your comparison with p is the wrong way round: the likeliest tokens are dropped and the tail stays.",
        {DROP: "before < p"},
    ),
    Mistake(
        "likeliest-dropped-unshifted",
        "Your comparison with p is the wrong way round: tokens are dropped while the sum is still under p.",
        {DROP: "before + probs < p"},
    ),
    Mistake(
        "likeliest-dropped-but-one",
        "Your comparison with p is the wrong way round: after the first, tokens are dropped while the sum "
        "is still under p.",
        {DROP: "(before < p) & (before > 0)"},
    ),
    Mistake(
        "one-minus-p",
        "You keep tokens until they hold 1 - p. It is the tokens that stay which must hold p.",
        {DROP: "before >= 1 - p + 1e-6"},
    ),
    Mistake(
        "ascending",
        "You add up from the least likely token, so the likeliest are the ones dropped. Sorting starts "
        "from the smallest unless told otherwise.",
        {", descending=True": ""},
    ),
    Mistake(
        "never-sorted",
        "You add the probabilities up in the vocabulary's order, not from the likeliest down.",
        {"logits.sort(dim=-1, descending=True)": "logits, torch.arange(logits.shape[-1]).expand_as(logits)"},
    ),
    Mistake(
        "logits-summed",
        "You add up the logits. It is their probabilities that must reach p.",
        {PROBS: "ranked"},
    ),
    Mistake(
        "logits-summed-unshifted",
        "You add up the logits, where their probabilities should be added.",
        {PROBS: "ranked", DROP: "probs.cumsum(-1) > p"},
    ),
    Mistake(
        "not-normalised",
        "You add up exponentials that are not divided by their total, so they are not probabilities.",
        {PROBS: "ranked.exp()"},
    ),
    Mistake(
        "softmax-twice",
        "The softmax is applied twice, which flattens the probabilities that you add up.",
        {PROBS: f"softmax({PROBS})"},
    ),
    Mistake(
        "softmax-down-the-batch",
        "Your softmax runs down the batch axis, not along the vocabulary.",
        {PROBS: "softmax(ranked, dim=0)"},
    ),
    Mistake(
        "sum-down-the-batch",
        "Your running sum goes down the batch axis, not along the vocabulary.",
        {"cumsum(dim=-1)": "cumsum(dim=0)"},
    ),
    Mistake(
        "sum-down-the-batch-and-shifted",
        "Your running sum goes down the batch axis, so it mixes the rows.",
        {BEFORE: "F.pad(probs.cumsum(0), (1, -1))"},
    ),
    Mistake(
        "total-carried-on",
        ONE_SUM,
        {
            DROP: (
                "(before + (before < p).mul(probs).sum(-1, keepdim=True).roll(1, "
                "0).mul(torch.arange(len(logits))[:, None] > 0) >= p) & (before > 0)"
            )
        },
    ),
    Mistake(
        "one-sum-for-all", ONE_SUM, {"probs.cumsum(dim=-1)": "probs.flatten().cumsum(0).view(probs.shape)"}
    ),
    Mistake(
        "each-against-p",
        "You compare each token's own probability with p. It is their running sum that must reach p.",
        {DROP: "(probs < p) & (before > 0)"},
    ),
    Mistake(
        "each-against-p-alone",
        "You compare each token's own probability with p, not the running sum, and can lose every token.",
        {DROP: "probs < p"},
    ),
    Mistake(
        "share-of-tokens",
        "You keep a share p of the tokens, counted by number. It is their probability that must reach p.",
        {DROP: "(torch.arange(logits.shape[-1]) >= p * logits.shape[-1]).expand_as(logits)"},
    ),
    Mistake(
        "first-row-count",
        "Every row keeps as many tokens as the first row needs. Each has its own count.",
        {DROP: "(before[:1] >= p).expand_as(logits)"},
    ),
    Mistake(
        "first-row-mask",
        "The tokens that the first row drops are dropped from every row. Each row needs its own.",
        {UNSORT: f"{UNSORT}[0]"},
    ),
    Mistake(
        "first-place-not-cleared",
        "You shift the mask but leave its first place set, so the likeliest token is dropped when it "
        "reaches p by itself.",
        {DROP: "(before >= p) | (probs > p)"},
    ),
    Mistake(
        "largest-count",
        "Every row keeps as many tokens as the neediest row. Each has its own count.",
        {DROP: "(before >= p).all(0).expand_as(logits)"},
    ),
    Mistake(
        "smallest-count",
        "Every row stops where the first of them reaches p. Each has its own count.",
        {DROP: "(before >= p).any(0).expand_as(logits)"},
    ),
    Mistake(
        "shift-down-the-batch",
        "You shift the mask along the batch axis, as code for a single row would. It should move along the "
        "vocabulary.",
        {DROP: "F.pad((before + probs > p)[:-1], (0, 0, 1, 0))"},
    ),
    Mistake(
        "shift-wraps-round",
        "Your shifted mask wraps round, so the last token's mark lands on the likeliest, and that is "
        "dropped.",
        {DROP: "(before + probs > p).roll(1, -1)"},
    ),
    Mistake(
        "mask-left-sorted",
        "Your top-p mask is in sorted order, but you apply it to the logits in their original order.",
        {UNSORT: "drop_ranked"},
    ),
    Mistake("left-sorted", SORTED, {KEPT: "ranked.masked_fill(drop_ranked, -math.inf)"}),
    Mistake(
        "mask-sorted-again",
        "Your top-p does not undo its sort: gathering by the sorting order applies it a second time.",
        {UNSORT: "drop_ranked.gather(-1, order)"},
    ),
    Mistake(
        "logits-sorted-again",
        "Your top-p does not undo its sort: gathering by the sorting order shuffles the logits a second "
        "time.",
        {KEPT: "ranked.masked_fill(drop_ranked, -math.inf).gather(-1, order)"},
    ),
    Mistake(
        "columns-shared",
        "A token that any row drops is dropped from every row. Indexing with `[:, ids]` does not pair each "
        "row with its own ids.",
        {UNSORT: f"{UNSORT}.any(0)"},
    ),
    Mistake(
        "ids-index-rows",
        IDS_AS_ROWS,
        {f"return {KEPT}": "out = logits.clone()\n    out[order[drop_ranked]] = -math.inf\n    return out"},
    ),
    Mistake("zeroed", ZEROED, {"-math.inf": "0"}),
    Mistake("mask-times-infinity", MASK_AS_FACTOR, {KEPT: "logits + drop * -math.inf"}),
    Mistake("probabilities", PROBABILITIES, {KEPT: f"{KEPT}.softmax(-1)"}),
    Mistake("probabilities-masked", PROBABILITIES, {KEPT: "logits.softmax(-1).masked_fill(drop, -math.inf)"}),
    Mistake("probabilities-zeroed", PROBABILITIES, {KEPT: "logits.softmax(-1).masked_fill(drop, 0)"}),
    Mistake("log-probabilities", SHIFTED, {KEPT: "logits.log_softmax(-1).masked_fill(drop, -math.inf)"}),
    Mistake("renormalised", SHIFTED, {KEPT: f"{KEPT}.log_softmax(-1)"}),
    Mistake(
        "at-least-two",
        "You always keep at least two tokens, even when the likeliest reaches p by itself.",
        {DROP: "(before >= p) & (torch.arange(logits.shape[-1], device=logits.device) > 1)"},
    ),
    Mistake(
        "overflow",
        "Your probabilities overflow on huge logits: the exponentials are taken with no shift.",
        {PROBS: "ranked.exp() / ranked.exp().sum(-1, keepdim=True)"},
    ),
    Mistake("zero-as-marker", LOST_ZERO, {"(drop, -": "(drop | (logits == 0), -"}),
    Mistake(
        "ties-all-kept",
        "Every token that ties with the last one needed stays too, as happens with a cut-off value. No "
        "more than are needed may stay.",
        {UNSORT: "logits < ranked.masked_fill(drop_ranked, math.inf).amin(-1, keepdim=True)"},
    ),
    Mistake(
        "no-crossing-found",
        NO_CROSSING_FOUND,
        {
            DROP: (
                "torch.arange(logits.shape[-1], device=logits.device) > (probs.cumsum(-1) >= "
                "p).int().argmax(-1, keepdim=True)"
            )
        },
    ),
    Mistake(
        "nothing-exceeds-p",
        NO_CROSSING_FOUND,
        {
            DROP: "torch.arange(logits.shape[-1], device=logits.device) "
            "> (probs.cumsum(-1) > p).int().argmax(-1, keepdim=True)"
        },
    ),
    Mistake("in-place", IN_PLACE, {"masked_fill(": "masked_fill_("}),
    Mistake(
        "fifty-at-most",
        "In a large vocabulary you keep too few tokens, as when only a fixed number of the likeliest "
        "are looked at. Any number may be needed to reach p.",
        {DROP: "(before >= p) | (torch.arange(logits.shape[-1], device=logits.device) >= 50)"},
    ),
    Mistake(
        "unsorted-probabilities",
        "Your running sum adds the probabilities in vocabulary order, while the cut is made in sorted "
        "order. Both must run from the likeliest token down.",
        {PROBS: "softmax(logits, dim=-1)"},
    ),
]

GREEDY = "softmax(top_k_filter(logits, 1), dim=-1)"
COOLED = "logits = logits / temperature"
TOP_K = "logits = top_k_filter(logits, top_k)"
TOP_P = "logits = top_p_filter(logits, top_p)"
RESULT = "return softmax(logits, dim=-1)"
ONE_HOT = "F.one_hot(logits.argmax(-1), logits.shape[-1])"
IS_ZERO = "if temperature == 0:"
STARTS_AGAIN = (
    "A filter starts again from the original logits, so the temperature is lost. Each step acts on what "
    "the one before has left."
)
K_GIVEN = "if top_k is not None:"
P_GIVEN = "if top_p is not None:"
FILTER_ON_PROBABILITIES = (
    "A filter is given probabilities. Both filters take logits, so the softmax comes last."
)

MISTAKES["next_token_probs"] = [
    Mistake(
        "temperature-ignored",
        "The temperature has no effect on your probabilities. Dividing them by it after the softmax "
        "cancels out, too.",
        {COOLED: "pass"},
    ),
    Mistake(
        "temperature-multiplied",
        "You multiply the logits by the temperature, so a low one flattens the distribution when it should "
        "sharpen it.",
        {"logits / temperature": "logits * temperature"},
    ),
    Mistake("temperature-twice", "The temperature is applied twice.", {"/ temperature": "/ temperature**2"}),
    Mistake(
        "temperature-after-softmax",
        "You divide the probabilities by the temperature, so they no longer sum to 1. It acts on the logits.",
        {COOLED: "pass", RESULT: f"{RESULT} / temperature"},
    ),
    Mistake(
        "temperature-between-softmaxes",
        "You divide probabilities by the temperature and take a second softmax. It acts on the logits.",
        {"logits / temperature": "softmax(logits) / temperature"},
    ),
    Mistake(
        "logits-returned", "You return logits. The softmax at the end is missing.", {RESULT: "return logits"}
    ),
    Mistake(
        "log-probabilities",
        "You return log-probabilities, where probabilities are wanted.",
        {RESULT: "return logits.log_softmax(-1)"},
    ),
    Mistake(
        "softmax-twice",
        "The softmax is applied twice, which makes the distribution nearly flat.",
        {RESULT: "return softmax(softmax(logits))"},
    ),
    Mistake(
        "softmax-down-the-batch",
        "Your softmax runs down the batch axis, so the columns sum to 1 and not the rows.",
        {RESULT: "return softmax(logits, dim=0)"},
    ),
    Mistake("top-k-ignored", "`top_k` has no effect. Is the filter's result dropped?", {TOP_K: "pass"}),
    Mistake("top-p-ignored", "`top_p` has no effect. Is the filter's result dropped?", {TOP_P: "pass"}),
    Mistake(
        "filters-ignored",
        "Neither filter has any effect. They return new logits, and do not change those that they are given.",
        {TOP_K: "pass", TOP_P: "pass"},
    ),
    Mistake(
        "one-filter-only",
        "When both filters are given, only top-k acts. Top-p should act on what it leaves.",
        {P_GIVEN: "elif top_p is not None:"},
    ),
    Mistake(
        "top-k-overwritten",
        "When both filters are given, only top-p acts. It should act on what top-k leaves.",
        {K_GIVEN: "if top_k is not None and top_p is None:"},
    ),
    Mistake(
        "top-p-first",
        "Your top-p sees the probabilities from before top-k. It should act on what top-k leaves, "
        "renormalised.",
        {
            TOP_K: "logits = top_k_filter(logits if top_p is None else top_p_filter(logits, top_p), top_k)",
            P_GIVEN: "elif top_p is not None:",
        },
    ),
    Mistake(
        "temperature-last",
        "The temperature acts after top-p, which then chooses from the wrong probabilities. Temperature "
        "comes first.",
        {COOLED: "pass", RESULT: "return softmax(logits / temperature)"},
    ),
    Mistake(
        "temperature-lost-in-filter",
        STARTS_AGAIN,
        {COOLED: "logits = logits / (temperature if top_k is None and top_p is None else 1)"},
    ),
    Mistake(
        "temperature-lost-in-top-k",
        STARTS_AGAIN,
        {COOLED: "logits = logits / (temperature if top_k is None else 1)"},
    ),
    Mistake(
        "earlier-steps-lost-in-top-p",
        STARTS_AGAIN,
        {COOLED: "raw, logits = logits, logits / temperature", TOP_P: "logits = top_p_filter(raw, top_p)"},
    ),
    Mistake(
        "not-renormalised",
        "After filtering, your rows sum to less than 1. The tokens that stay must share all the probability.",
        {
            COOLED: "logits = whole = logits / temperature",
            RESULT: "return softmax(whole) * (logits > -math.inf)",
        },
    ),
    Mistake(
        "filters-on-probabilities",
        FILTER_ON_PROBABILITIES,
        {"top_k_filter(logits, top_k)": "top_k_filter(softmax(logits), top_k)"},
    ),
    Mistake(
        "filters-after-softmax",
        FILTER_ON_PROBABILITIES,
        {COOLED: "logits = softmax(logits / temperature)", RESULT: "return logits"},
    ),
    Mistake(
        "filters-then-rescaled",
        FILTER_ON_PROBABILITIES,
        {
            "top_p_filter(logits, top_p)": (
                "logits.masked_fill(top_p_filter(softmax(logits), top_p).isinf(), -math.inf)"
            )
        },
    ),
    Mistake(
        "top-p-on-probabilities",
        FILTER_ON_PROBABILITIES,
        {"top_p_filter(logits, top_p)": "top_p_filter(softmax(logits), top_p)"},
    ),
    Mistake(
        "top-k-always",
        "You apply top-k even when `top_k` is `None`, which means no filter.",
        {K_GIVEN: "if True:"},
    ),
    Mistake("top-k-one-too-many", ONE_TOO_MANY, {"(logits, top_k)": "(logits, top_k + 1)"}),
    Mistake("top-k-one-too-few", ONE_TOO_FEW, {"(logits, top_k)": "(logits, max(top_k - 1, 1))"}),
    Mistake(
        "top-k-zeroed",
        ZEROED,
        {"top_k_filter(logits, top_k)": "top_k_filter(logits, top_k).nan_to_num(neginf=0)"},
    ),
    Mistake("large-k", LARGE_K, {TOP_K: f"logits.topk(top_k)\n        {TOP_K}"}),
    Borrow(
        "top_p_filter",
        [
            "crossing-token-dropped",
            "one-past-the-crossing",
            "one-minus-p",
            "logits-summed",
            "ascending",
            "mask-left-sorted",
            "left-sorted",
            "mask-sorted-again",
            "logits-sorted-again",
            "columns-shared",
        ],
    ),
    Mistake(
        "divides-by-zero",
        "At temperature 0 you divide by zero, which gives NaN. That temperature needs a case of its own.",
        {IS_ZERO: "if False:"},
    ),
    Mistake(
        "zero-as-one",
        "Temperature 0 is treated as if it were 1. It should put all the probability on the largest logit.",
        {f"return {GREEDY}": "temperature = 1"},
    ),
    Mistake(
        "zero-as-small",
        "You stand a small temperature in for 0, so a logit very close to the largest still gets a share.",
        {f"return {GREEDY}": "temperature = 1e-5"},
    ),
    Mistake(
        "zero-as-smaller",
        "You stand a tiny temperature in for 0, so a logit very close to the largest still gets a share.",
        {f"return {GREEDY}": "temperature = 1e-6"},
    ),
    Mistake(
        "small-as-zero",
        "A small temperature is treated as 0. Only 0 itself is greedy.",
        {IS_ZERO: "if temperature < 1e-3:"},
    ),
    Mistake(
        "greedy-ids",
        "At temperature 0 you return token ids. The result is still `(B, V)` probabilities.",
        {GREEDY: "logits.argmax(-1)"},
    ),
    Mistake(
        "greedy-ids-column",
        "At temperature 0 you return a column of token ids. The result is still `(B, V)` probabilities.",
        {GREEDY: "logits.argmax(-1, keepdim=True)"},
    ),
    Mistake(
        "greedy-over-the-batch",
        "At temperature 0 you look for the largest logit of the whole batch. Each row has its own.",
        {GREEDY: "(logits == logits.max()).to(logits.dtype)"},
    ),
    Mistake(
        "greedy-columns-shared",
        "At temperature 0 every row gets a 1 at every row's best token. Indexing with `[:, ids]` does not "
        "pair each row with its own id.",
        {GREEDY: f"{ONE_HOT}.amax(0).expand_as(logits).to(logits.dtype)"},
    ),
    Mistake(
        "ties-sum-over-one",
        "At temperature 0 each of the tied largest logits gets probability 1, so the row sums to more than "
        "1.",
        {GREEDY: "(logits == logits.amax(-1, keepdim=True)).to(logits.dtype)"},
    ),
    Mistake(
        "greedy-integers",
        "At temperature 0 your probabilities are integers, as `one_hot` makes them. They should have the "
        "logits' dtype.",
        {GREEDY: ONE_HOT},
    ),
    Mistake(
        "greedy-float32",
        "At temperature 0 your result is float32, whatever the logits' dtype is.",
        {GREEDY: f"{ONE_HOT}.float()"},
    ),
    Mistake(
        "overflow",
        "Your exponentials overflow when a logit over the temperature is large. The softmax needs its shift.",
        {RESULT: "return logits.exp() / logits.exp().sum(-1, keepdim=True)"},
    ),
    Mistake(
        "power-of-probabilities",
        "You take the softmax first and apply the temperature to the probabilities, which by then have "
        "underflowed. It should act on the logits.",
        {"logits / temperature": "softmax(logits).log() / temperature"},
    ),
    Mistake(
        "in-place",
        "You divide the caller's `logits` in place, as `/=` does. Leave the input as it is.",
        {COOLED: "logits /= temperature"},
    ),
    Mistake(
        "greedy-too-narrow",
        "At temperature 0 your rows end at the largest chosen id, as `one_hot` makes them when it is not "
        "told the number of classes. They must be V wide.",
        {GREEDY: "F.one_hot(logits.argmax(-1)).to(logits.dtype)"},
    ),
    Mistake(
        "temperature-floored",
        "Small temperatures are raised to a lower limit. Any temperature above 0 is used as it is.",
        {COOLED: "logits = logits / max(temperature, 0.1)"},
    ),
]

CONTEXT = "idx[:, -model.block_size :]"
LAST = "model(context)[:, -1]"
NEXT = "next_token_probs(logits, temperature, top_k, top_p)"
DRAW = "torch.multinomial(probs, 1)"
APPEND = "idx = torch.cat([idx, token], dim=1)"
START = "was_training = model.training"
PROMPT = {START: f"prompt = idx\n    {START}"}

MISTAKES["generate"] = [
    Mistake(
        "prompt-lost",
        "You return only the new tokens. The result begins with the prompt.",
        {"return idx": "return idx[:, idx.shape[1] - max_new_tokens :]"},
    ),
    Mistake(
        "cropped-for-good",
        "You crop the text itself to `block_size`, so its start is lost. Only what the model sees is "
        "cropped.",
        {f"context = {CONTEXT}": f"context = idx = {CONTEXT}"},
    ),
    Mistake(
        "result-cropped",
        "You crop the text itself to `block_size`, so its start is lost. Only the model's input is cropped.",
        {APPEND: f"{APPEND}[:, -model.block_size :]"},
    ),
    Mistake(
        "one-token-short",
        "You add one token fewer than `max_new_tokens`.",
        {"range(max_new_tokens)": "range(max_new_tokens - 1)"},
    ),
    Mistake(
        "one-token-over",
        "You add one token more than `max_new_tokens`.",
        {"range(max_new_tokens)": "range(max_new_tokens + 1)"},
    ),
    Mistake(
        "total-length",
        "You treat `max_new_tokens` as the total length, or stop after one token. That many are added to "
        "the prompt.",
        {"range(max_new_tokens)": "range(max_new_tokens - idx.shape[1])"},
    ),
    Mistake(
        "one-token-only",
        "You stop after the first new token. Is the `return` inside the loop, or is each token added to "
        "the prompt alone?",
        {"range(max_new_tokens)": "range(min(max_new_tokens, 1))"},
    ),
    Mistake(
        "nothing-added",
        "The prompt comes back as it went in. Is the longer text worked out and then dropped?",
        {APPEND: "pass"},
    ),
    Mistake(
        "stops-at-block-size",
        "You stop when the text reaches `block_size`. It may grow longer: the model then sees its end.",
        {"range(max_new_tokens)": "range(min(max_new_tokens, model.block_size - idx.shape[1]))"},
    ),
    Mistake(
        "added-in-front",
        "Each new token goes in front of the text, not after it.",
        {"[idx, token]": "[token, idx]"},
    ),
    Mistake(
        "joined-as-rows",
        "You join the new tokens on along the batch axis, not along time.",
        {"dim=1": "dim=0"},
    ),
    Mistake(
        "first-position",
        "You read the logits of the first position. It is the last one that predicts the next token.",
        {LAST: "model(context)[:, 0]"},
    ),
    Mistake(
        "second-to-last",
        "You read the logits of the position before the last, which predict a token that is already there.",
        {LAST: "model(context)[:, -2:][:, 0]"},
    ),
    Mistake(
        "prompt-end-position",
        "You always read the logits at the end of the prompt, not at the end of the text so far. Or the "
        "model is only ever shown the prompt.",
        PROMPT | {CONTEXT: "prompt[:, -model.block_size :]"},
    ),
    Mistake(
        "last-token-only",
        "The model sees only the last token. It has no memory between calls, so it needs the whole context "
        "every time.",
        {CONTEXT: "idx[:, -1:]"},
    ),
    Mistake(
        "new-token-only",
        "After the first step the model sees only the newest token. It has no memory between calls, so it "
        "needs the whole context.",
        PROMPT | {CONTEXT: f"{CONTEXT} if idx is prompt else idx[:, -1:]"},
    ),
    Mistake(
        "window-of-the-prompt",
        "The model's window stays as long as the prompt. It should grow until it holds `block_size` tokens.",
        PROMPT | {"-model.block_size :]": "-min(model.block_size, prompt.shape[1]) :]"},
    ),
    Mistake(
        "not-cropped",
        "The model is shown more than `block_size` tokens: the context is not cropped, along time and at "
        "every step, to this model's own `block_size`.",
        {CONTEXT: "idx"},
    ),
    Mistake(
        "cropped-at-the-wrong-end",
        "The model is shown the first `block_size` tokens, so it never sees the newest. It needs the last.",
        {CONTEXT: "idx[:, : model.block_size]"},
    ),
    Mistake(
        "window-one-short",
        "The model is shown only `block_size - 1` tokens, when one more fits.",
        {"-model.block_size :]": "1 - model.block_size :]"},
    ),
    Mistake(
        "window-one-over",
        "The model is shown `block_size + 1` tokens, one more than fits.",
        {"-model.block_size :]": "-1 - model.block_size :]"},
    ),
    Mistake(
        "negative-start",
        "While the text is shorter than `block_size`, your slice has a negative start, which counts from "
        "the end and cuts the context short.",
        {"-model.block_size :]": "idx.shape[1] - model.block_size :]"},
    ),
    Mistake(
        "padded",
        "You pad a short context up to `block_size`, so the model reads tokens that are not in the text.",
        {CONTEXT: "F.pad(idx, (model.block_size, 0))[:, -model.block_size :]"},
    ),
    Mistake(
        "first-row-for-all",
        "Every row gets the token that was chosen for the first row. Each row needs a draw from its own "
        "logits.",
        {DRAW: "torch.multinomial(probs[0], 1).expand(len(idx), 1)"},
    ),
    Mistake(
        "last-row-for-all",
        "Every row gets the token that was chosen for the last row. Each row needs a draw from its own "
        "logits.",
        {DRAW: "torch.multinomial(probs[-1], 1).expand(len(idx), 1)"},
    ),
    Mistake(
        "single-row-only",
        "You turn the sampled tokens into one Python number, which works only for a batch of one row.",
        {DRAW: f"idx.new_tensor([[{DRAW}.item()]])"},
    ),
    Mistake(
        "token-lost-its-axis",
        "Your new tokens have shape `(B,)`, and cannot be joined to the `(B, T)` text without a time axis.",
        {DRAW: f"{DRAW}[:, 0]"},
    ),
    Mistake(
        "last-row-for-last-position",
        "You take the logits of the last row. The last position is on axis 1.",
        {LAST: "model(context)[-1]"},
    ),
    Mistake(
        "rank-for-id",
        "You return each drawn token's place in the sorted order. It has to be turned back into an id.",
        {DRAW: "torch.multinomial(probs.sort(descending=True).values, 1)"},
    ),
    Mistake(
        "logits-as-weights",
        "You sample with the logits as weights. They have to become probabilities first.",
        {DRAW: "torch.multinomial(logits, 1)"},
    ),
    Mistake(
        "greedy",
        "You always take the likeliest token, so nothing is sampled. Each token should come up as often as "
        "its probability says.",
        {DRAW: "probs.argmax(-1, keepdim=True)"},
    ),
    Mistake(
        "temperature-not-passed",
        "`temperature` has no effect on the tokens that you draw. Is it passed on?",
        {"(logits, temperature,": "(logits, 1.0,"},
    ),
    Mistake(
        "temperature-only-at-zero",
        "A temperature other than 0 has no effect on the tokens that you draw.",
        {"(logits, temperature,": "(logits, float(temperature > 0),"},
    ),
    Mistake(
        "settings-not-passed",
        "`temperature`, `top_k` and `top_p` have no effect on the tokens that you draw. Are they passed on?",
        {NEXT: "next_token_probs(logits)"},
    ),
    Mistake(
        "top-k-not-passed",
        "`top_k` has no effect on the tokens that you draw. Is it passed on?",
        {"top_k, top_p)\n": "None, top_p)\n"},
    ),
    Mistake(
        "top-p-not-passed",
        "`top_p` has no effect on the tokens that you draw. Is it passed on?",
        {"top_k, top_p)\n": "top_k)\n"},
    ),
    Mistake(
        "filters-not-passed",
        "`top_k` and `top_p` have no effect on the tokens that you draw. Are they passed on?",
        {", top_k, top_p)\n": ")\n"},
    ),
    Mistake(
        "uniform-among-the-kept",
        "You draw evenly among the tokens that top-k keeps. They should keep their own proportions.",
        {DRAW: "torch.multinomial((probs > 0).float() if top_k else probs, 1)"},
    ),
    Borrow(
        "next_token_probs", ["temperature-multiplied", "divides-by-zero", "top-p-first", "temperature-last"]
    ),
    Mistake(
        "zero-in-categorical",
        "At temperature 0 you divide by zero, which gives NaN. `next_token_probs` has a case for it.",
        {
            NEXT: "next_token_probs(logits / temperature, 1, top_k, top_p)",
            DRAW: "torch.distributions.Categorical(probs).sample()[:, None]",
        },
    ),
    Borrow("top_p_filter", ["crossing-token-dropped"]),
    Mistake(
        "dropout-on",
        "The model runs in training mode, so its dropout is on while it writes. Its layers follow only "
        "`eval()` and `train()`.",
        {"model.eval()": "pass"},
    ),
    Mistake(
        "gradients-on",
        "The model runs with gradients on, so every step builds a graph that nothing uses.",
        {"torch.no_grad()": "torch.enable_grad()"},
    ),
    *MODE_NOT_RESTORED,
    Mistake(
        "early-return",
        "With no new tokens to add, you return before the model's mode is put back.",
        {"model.eval()": "model.eval()\n    if not max_new_tokens:\n        return idx"},
    ),
    Mistake(
        "stops-at-token-zero",
        "You stop early when token 0 comes up. No token ends a text here: always add `max_new_tokens`.",
        {APPEND: f"{APPEND}\n            if not token.any():\n                break"},
    ),
]
