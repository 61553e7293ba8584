"""Lesson 10."""

from solutions.mistakes import Mistake, Mistakes

TRANSPOSE = 'tensor.T if kind == "weight" else tensor'
COUNT = 'sum(name.endswith("ln1.weight") for name in weights)'
LOAD = "model.load_state_dict(model.state_dict() | weights)"
WINDOWS = "zip(ids[:-1].split(window), ids[1:].split(window))"
MEAN = "surprise / (len(ids) - 1)"
KEYS = "queries - period + 1"

MISTAKES: Mistakes = {
    "convert_gpt2_weights": [
        Mistake(
            "nothing-transposed",
            "The linear weights are still (I, O), as GPT-2 stores them. nn.Linear wants (O, I).",
            {TRANSPOSE: "tensor"},
        ),
        Mistake(
            "square-not-transposed",
            "`attn.proj.weight` is not transposed. It is square, so it would load without complaint and "
            "compute the wrong thing.",
            {TRANSPOSE: 'tensor.T if kind == "weight" and part != "attn.c_proj" else tensor'},
        ),
        Mistake(
            "reshaped-not-transposed",
            "The linear weights have the right shapes, but their numbers are in the old order. A reshape is "
            "not a transpose.",
            {"tensor.T if": "tensor.reshape(tensor.shape[::-1]) if"},
        ),
        Mistake(
            "embeddings-transposed",
            "The embeddings are transposed too. They are tables with a row a token or position, in GPT-2 as "
            "in yours.",
            {
                '{kind}"] = tensor\n            continue': '{kind}"] = tensor.t()\n            continue',
                'checkpoint["wte.weight"]': 'checkpoint["wte.weight"].T',
            },
        ),
        Mistake(
            "head-transposed",
            "`lm_head.weight` is transposed. It is the token table itself, which is already (O, I).",
            {'checkpoint["wte.weight"]': 'checkpoint["wte.weight"].T'},
        ),
        Mistake(
            "no-head",
            "`lm_head.weight` is missing. The checkpoint stores the tied weight once, but your GPT lists it "
            "under both names.",
            {'{"lm_head.weight": checkpoint["wte.weight"]}': "{}"},
        ),
        Mistake(
            "masks-kept",
            "The stored masks, `attn.bias`, are still there. They are no weights, and your GPT makes its "
            "own.",
            {'"ln_2": "ln2"}': '"ln_2": "ln2", "attn": "attn"}'},
        ),
        Mistake(
            "qkv-bias-dropped",
            "The bias of `qkv` is missing. `c_attn.bias` also ends in `attn.bias`, so a test for the mask's "
            "name can catch it too.",
            {"elif part in linears:": 'elif part in linears and not name.endswith("attn.bias"):'},
        ),
        Mistake(
            "biases-dropped",
            "The linear layers' biases are missing. `*` in the table stands for both weight and bias.",
            {"elif part in linears:": 'elif part in linears and kind == "weight":'},
        ),
        Mistake(
            "one-name-for-c-proj",
            "Both layers called `c_proj` get the same new name. The attention's is `proj`, and the "
            "feed-forward's is `down`.",
            {'"ffn.down"': '"ffn.proj"'},
        ),
        Mistake(
            "norms-swapped",
            "`ln1` and `ln2` have each other's weights.",
            {'{"ln_1": "ln1", "ln_2": "ln2"}': '{"ln_1": "ln2", "ln_2": "ln1"}'},
        ),
        Mistake(
            "one-digit-index",
            "Blocks from 10 on are lost or take another block's place. A block's number can have two digits.",
            {"if part in norms:": "index = index[0]\n        if part in norms:"},
        ),
    ],
    "gpt_from_checkpoint": [
        Mistake(
            "weights-not-loaded",
            "The model has the right sizes, but still its random starting weights. With `strict=False`, "
            "names that do not match are skipped in silence, and assigning to `state_dict()`'s keys "
            "changes nothing.",
            {LOAD: "pass"},
        ),
        Mistake(
            "fixed-layer-count",
            "You always build 12 blocks. Their number is to be read from the checkpoint.",
            {COUNT: "12"},
        ),
        Mistake(
            "one-block-short",
            "The model has one block too few. Blocks are numbered from 0, so the highest number is not "
            "the count.",
            {COUNT: f"{COUNT} - 1", "model.state_dict() | weights": "weights, strict=False"},
        ),
        Mistake(
            "indices-as-text",
            'With more than ten blocks you build only ten. As text, "9" comes after "10", and one character '
            "is not a whole number.",
            {COUNT: f"min({COUNT}, 10)", "model.state_dict() | weights": "weights, strict=False"},
        ),
        Mistake(
            "heads-and-layers-swapped",
            "`n_head` and `n_layer` reach GPT in each other's places.",
            {"n_head, n_layer)": "n_layer, n_head)", "model.state_dict() | weights": "weights, strict=False"},
        ),
        Mistake(
            "left-in-training-mode",
            "The model is in training mode, as every new module is. It should come back ready to use.",
            {"model.eval()": "model"},
        ),
        Mistake(
            "parameters-replaced",
            "You put the checkpoint's own tensors in the place of the parameters. That unties `lm_head` from "
            "`token_emb`, and training would change the checkpoint. Copy the values in.",
            {"| weights)": "| weights, assign=True)"},
        ),
        Mistake(
            "memory-shared",
            "The parameters point at the checkpoint's own memory, so training would change it. Copy the "
            "values in.",
            {LOAD: "for name, parameter in model.named_parameters(): parameter.data = weights[name]"},
        ),
        Mistake(
            "frozen",
            "The parameters are frozen. Eval mode is wanted, which is another thing: they stay trainable.",
            {"model.eval()": "model.eval().requires_grad_(False)"},
        ),
        Mistake(
            "names-not-converted",
            "Only `ln_f` is loaded, the one layer that has the same name in the checkpoint and in your "
            "GPT. With `strict=False`, the other names are skipped in silence. Are you loading the "
            "converted weights?",
            {LOAD: "model.load_state_dict(checkpoint, strict=False)"},
        ),
    ],
    "text_perplexity": [
        Mistake(
            "loss-not-perplexity",
            "You return the mean loss. Perplexity is e to that power.",
            {f"math.exp({MEAN})": MEAN},
        ),
        Mistake(
            "base-two",
            "You raise 2 to the loss. That goes with a loss in bits, and ours is in nats.",
            {f"math.exp({MEAN})": f"2 ** ({MEAN})"},
        ),
        Mistake(
            "divided-by-n",
            "You divide by N. The first token is never a target, so there is one fewer.",
            {"(len(ids) - 1)": "len(ids)"},
        ),
        Mistake(
            "mean-of-window-means",
            "Every window has the same weight, so the few targets of a short last window count for too much.",
            {" * len(y)": "", "(len(ids) - 1)": "len(ids[1:].split(window))"},
        ),
        Mistake(
            "window-means-not-weighted",
            "You add up each window's mean, and divide by the number of tokens. `cross_entropy` has already "
            "divided once.",
            {" * len(y)": ""},
        ),
        Mistake(
            "mean-of-perplexities",
            "You average the windows' perplexities. Average the surprise over all targets, and only then "
            "take the exponential.",
            {").item() * len(y)": ").exp().item() * len(y)", f"math.exp({MEAN})": MEAN},
        ),
        Mistake(
            "targets-not-shifted",
            "Each position is scored on its own token. The logits at a position are about the next one.",
            {"ids[1:].split": "ids[:-1].split"},
        ),
        Mistake(
            "boundary-targets-skipped",
            "You cut the text into windows and shift inside each, so each window's first token is never a "
            "target. A window's last input has a target too.",
            {
                "surprise = 0.0": "surprise, n = 0.0, len(ids) - len(ids.split(window))",
                WINDOWS: "[(w[:-1], w[1:]) for w in ids.split(window) if len(w) > 1]",
                "(len(ids) - 1)": "n",
            },
        ),
        Mistake(
            "last-window-dropped",
            "A short last window is left out. Every token but the first is a target.",
            {"surprise = 0.0": "surprise, ids = 0.0, ids[: (len(ids) - 1) // window * window + 1]"},
        ),
        Mistake(
            "window-ignored",
            "The model reads more than `window` tokens at once. Each window is read without the others.",
            {"surprise = 0.0": "surprise, window = 0.0, len(ids)"},
        ),
        Mistake(
            "no-batch-axis",
            "The model is given ids of shape (T,). It wants a batch, even a batch of one.",
            {"model(x[None])": "model(x)"},
        ),
        Mistake(
            "gradients-on",
            "The model runs with gradient tracking on, which keeps its activations in memory for nothing.",
            {"torch.no_grad()": "torch.enable_grad()"},
        ),
    ],
    "attention_patterns": [
        Mistake(
            "no-norm",
            "Your queries and keys come from the block's raw input. Its attention reads what `ln1` makes "
            "of that.",
            {"block.ln1(x)": "x"},
        ),
        Mistake(
            "wrong-norm",
            "Your queries and keys come from `ln2`, which belongs to the feed-forward.",
            {"block.ln1(x)": "block.ln2(x)"},
        ),
        Mistake(
            "no-positions",
            "The first block gets the tokens' vectors without the positions'.",
            {" + model.pos_emb(torch.arange(T, device=idx.device))": ""},
        ),
        Mistake(
            "stream-not-advanced",
            "Every block is given the embeddings. Each one after the first reads the output of the one "
            "before.",
            {"x = block(x)": "pass"},
        ),
        Mistake(
            "reads-block-output",
            "Each block's weights are worked out from its output. They come from its input.",
            {"block.ln1(x)": "block.ln1(block(x))"},
        ),
        Mistake(
            "feed-forward-skipped",
            "Later blocks get an input that has not been through the feed-forward of the block before.",
            {"x = block(x)": "x = x + block.attn(block.ln1(x))"},
        ),
        Mistake(
            "residual-twice",
            "You add a block's input to its output. The block has already done that.",
            {"x = block(x)": "x = x + block(x)"},
        ),
        Mistake(
            "stream-normalised",
            "The normalised tensor is passed on to the block. Only the attention's own input is normalised.",
            {"x = block(x)": "x = block(block.ln1(x))"},
        ),
        Mistake(
            "no-mask",
            "Your queries give weight to later keys. The model's attention is causal.",
            {"causal_mask(T, idx.device)": "torch.ones(T, T, dtype=torch.bool, device=idx.device)"},
        ),
        Mistake(
            "no-scale",
            "Your scores are not divided by √D, so the weights are sharper than the model's.",
            {"(q, k, v, mask)": "(q * q.shape[-1] ** 0.5, k, v, mask)"},
        ),
        Mistake(
            "scale-by-width",
            "Your scores are divided by √C. A head's dot product has only D terms.",
            {"(q, k, v, mask)": "(q / n_head**0.5, k, v, mask)"},
        ),
        Mistake(
            "query-key-swapped",
            "Queries and keys are in each other's places. `qkv` gives all of q, then k, then v.",
            {"(q, k, v, mask)": "(k, q, v, mask)"},
        ),
        Mistake(
            "heads-before-qkv",
            "You split into heads first, and into q, k and v second. `qkv` gives all of q, then k, then v.",
            {
                "(split_heads(part, n_head) for part in qkv.chunk(3, dim=-1))": (
                    "split_heads(qkv, n_head).chunk(3, dim=-1)"
                )
            },
        ),
        Mistake(
            "returns-outputs",
            "You collect the heads' outputs, (…, T, D). The weights are the other result of attention.",
            {"_, weights =": "weights, _ ="},
        ),
        Mistake(
            "joined-not-stacked",
            "The layers are joined along the batch axis. They need a new axis of their own, in front.",
            {"torch.stack": "torch.cat"},
        ),
    ],
    "induction_scores": [
        Mistake(
            "reads-the-copy",
            "You take the weight on the earlier copy itself, which finds duplicate-token heads. An induction "
            "head reads the token after it.",
            {KEYS: "queries - period"},
        ),
        Mistake(
            "reads-before-the-copy",
            "You take the weight on the token before the earlier copy. An induction head reads the one "
            "after.",
            {KEYS: "(queries - period - 1).clamp(min=0)"},
        ),
        Mistake(
            "one-query-too-many",
            "Your mean takes in query period - 1, which has no earlier copy. The whole diagonal is one entry "
            "too long.",
            {"torch.arange(period,": "torch.arange(period - 1,"},
        ),
        Mistake(
            "first-query-missed",
            "Your mean leaves out query `period`, the first one with an earlier copy.",
            {"torch.arange(period,": "torch.arange(period + 1,"},
        ),
        Mistake(
            "query-key-swapped",
            "You read above the diagonal, where a causal head has only zeros. The query's axis comes first.",
            {f"queries, {KEYS}": f"{KEYS}, queries"},
        ),
        Mistake(
            "two-repeats-assumed",
            "You take the text to be exactly two repeats. It can be longer or shorter: the queries run "
            "to T - 1.",
            {"patterns.shape[-1], device": "2 * period, device"},
        ),
        Mistake(
            "first-row-only",
            "Only the batch's first row counts. The mean is over all of them.",
            {"weights.mean": "weights[:, :1].mean"},
        ),
        Mistake(
            "whole-square",
            "You average a whole block of queries and keys. Each query has just one key that counts.",
            {f"patterns[..., queries, {KEYS}]": f"patterns[..., queries, :][..., {KEYS}].flatten(3)"},
        ),
        Mistake(
            "summed-over-queries",
            "You add up the queries' weights. The score is their mean, from 0 to 1.",
            {"weights.mean(dim=(1, 3))": "weights.sum(dim=3).mean(dim=1)"},
        ),
        Mistake(
            "heads-averaged",
            "You average over the heads and keep the batch. Axis 1 is the batch.",
            {"dim=(1, 3)": "dim=(2, 3)"},
        ),
    ],
}
