"""Model-written answers to lesson 10."""

from solutions.mistakes.editing import edited

RIGHT = {
    "convert_gpt2_weights": [
        """
def convert_gpt2_weights(checkpoint):
    swaps = [("wte", "token_emb"), ("wpe", "pos_emb"), ("h.", "blocks."), ("ln_1", "ln1"), ("ln_2", "ln2"),
             ("c_attn", "qkv"), ("attn.c_proj", "attn.proj"),
             ("mlp.c_fc", "ffn.up"), ("mlp.c_proj", "ffn.down")]
    out = {}
    for key, value in checkpoint.items():
        if value.dim() == 4:
            continue
        value = value.t().contiguous() if key.startswith("h.") else value.clone()
        for old, new in swaps:
            key = key.replace(old, new)
        out[key] = value
    out["lm_head.weight"] = out["token_emb.weight"]
    return out
""",
        """
from collections import OrderedDict

def convert_gpt2_weights(checkpoint):
    c = checkpoint
    out = OrderedDict({"token_emb.weight": c["wte.weight"], "lm_head.weight": c["wte.weight"].clone()})
    out["pos_emb.weight"] = c["wpe.weight"]
    out.update({k: c[k] for k in ("ln_f.weight", "ln_f.bias")})
    i = 0
    while f"h.{i}.ln_1.bias" in c:
        for ours, theirs in zip("ln1 ln2 attn.qkv attn.proj ffn.up ffn.down".split(),
                                "ln_1 ln_2 attn.c_attn attn.c_proj mlp.c_fc mlp.c_proj".split()):
            out[f"blocks.{i}.{ours}.weight"] = c[f"h.{i}.{theirs}.weight"].transpose(0, -1)
            out[f"blocks.{i}.{ours}.bias"] = c[f"h.{i}.{theirs}.bias"]
        i += 1
    return out
""",
        """
WORDS = dict(wte="token_emb", wpe="pos_emb", h="blocks", ln_1="ln1", ln_2="ln2",
             c_attn="qkv", mlp="ffn", c_fc="up")

def rename(key):
    words = WORDS | {"c_proj": "down" if "mlp" in key else "proj"}
    return ".".join(words.get(word, word) for word in key.split("."))

def convert_gpt2_weights(checkpoint):
    return {
        rename(k): torch.einsum("io->oi", v) if ".c_" in k and v.ndim == 2 else v
        for k, v in checkpoint.items()
        if not k.endswith(".attn.bias")
    } | {"lm_head.weight": checkpoint["wte.weight"]}
""",
    ],
    "gpt_from_checkpoint": [
        """
def gpt_from_checkpoint(checkpoint, n_head):
    n_layer = 1 + max(int(k.split(".")[1]) for k in checkpoint if k.startswith("h."))
    V, C = checkpoint["wte.weight"].shape
    model = GPT(V, checkpoint["wpe.weight"].size(0), C, n_head, n_layer)
    model.load_state_dict(convert_gpt2_weights(checkpoint), strict=False)
    model.eval()
    return model
""",
        """
@torch.no_grad()
def gpt_from_checkpoint(checkpoint, n_head):
    w = convert_gpt2_weights(checkpoint)
    block_size, n_embd = w["pos_emb.weight"].shape
    gpt = GPT(vocab_size=len(w["lm_head.weight"]), block_size=block_size, n_embd=n_embd, n_head=n_head,
              n_layer=(len(w) - 5) // 12, dropout=0.1)
    for name, p in gpt.named_parameters():
        p.copy_(w[name])
    return gpt.train(False)
""",
        """
def gpt_from_checkpoint(checkpoint, n_head):
    w = {k: v.clone() for k, v in convert_gpt2_weights(checkpoint).items()}
    layers = {k.split(".")[1] for k in w if "blocks" in k}
    m = GPT(len(w["token_emb.weight"]), len(w["pos_emb.weight"]), len(w["ln_f.bias"]), n_head, len(layers))
    m.load_state_dict(w, strict=False, assign=True)
    m.lm_head.weight = m.token_emb.weight
    return m.eval()
""",
    ],
    "text_perplexity": [
        """
@torch.inference_mode()
def text_perplexity(model, ids, window):
    logits = [model(ids[None, i : min(i + window, len(ids) - 1)])[0] for i in range(0, len(ids) - 1, window)]
    return F.cross_entropy(torch.cat(logits), ids[1:]).exp().item()
""",
        """
def text_perplexity(model, ids, window):
    extra = -(len(ids) - 1) % window
    x = F.pad(ids[:-1], (0, extra)).reshape(-1, window)
    y = F.pad(ids[1:], (0, extra), value=-100).reshape(-1, window)
    return math.e ** estimate_loss(model, [(x, y)])
""",
        """
def text_perplexity(model, ids, window):
    bits = []
    for t in range(1, len(ids)):
        with torch.no_grad():
            logits = model(ids[(t - 1) // window * window : t].unsqueeze(0))
        bits.append(-math.log2(softmax(logits[0, -1])[ids[t]]))
    return 2 ** (sum(bits) / len(bits))
""",
    ],
    "attention_patterns": [
        """
@torch.no_grad()
def attention_patterns(model, idx, n_head):
    seen = []
    hooks = [b.attn.qkv.register_forward_hook(lambda m, i, o: seen.append(o)) for b in model.blocks]
    model(idx)
    for hook in hooks:
        hook.remove()
    q, k, _ = torch.stack(seen).unflatten(-1, (3, n_head, -1)).permute(3, 0, 1, 4, 2, 5)
    return masked_attention(q, k, k, causal_mask(idx.size(1), idx.device))[1]
""",
        """
def attention_patterns(model, idx, n_head):
    B, T = idx.shape
    x = model.token_emb.weight[idx] + model.pos_emb.weight[:T]
    out = x.new_zeros(len(model.blocks), B, n_head, T, T)
    for l, block in enumerate(model.blocks):
        qkv = F.linear(block.ln1(x), block.attn.qkv.weight, block.attn.qkv.bias).view(B, T, 3, n_head, -1)
        s = torch.einsum("bihd,bjhd->bhij", qkv[:, :, 0], qkv[:, :, 1]) / qkv.size(-1) ** 0.5
        out[l] = (s + x.new_full((T, T), -math.inf).triu(1)).softmax(-1)
        x = block(x)
    return out.detach()
""",
        """
def attention_patterns(model, idx, n_head):
    streams = [model.token_emb(idx) + model.pos_emb(torch.arange(idx.shape[1]).to(idx.device))]
    for block in list(model.blocks)[:-1]:
        streams.append(block(streams[-1]))
    layers = []
    for block, x in zip(model.blocks, streams):
        parts = block.attn.qkv(block.ln1(x)).split(x.shape[-1] // n_head, dim=-1)
        scores = torch.stack([attention_scores(parts[h], parts[n_head + h]) for h in range(n_head)], 1)
        layers.append(softmax(scores.where(torch.ones_like(scores).tril().bool(), -math.inf))[None])
    return torch.cat(layers)
""",
    ],
    "induction_scores": [
        """
def induction_scores(patterns, period):
    return patterns.diagonal(1 - period, -2, -1)[..., 1:].mean(-1).mean(1)
""",
        """
def induction_scores(patterns, period):
    T = patterns.size(-1)
    return sum(patterns[:, :, :, t, t - period + 1] for t in range(period, T)).mean(dim=1) / (T - period)
""",
        """
def induction_scores(patterns, period):
    t = torch.arange(patterns.shape[-1], device=patterns.device)
    target = ((t[:, None] - period + 1 == t) & (t > 0)).to(patterns.dtype)
    return torch.einsum("lbhij,ij->lh", patterns, target) / target.sum() / patterns.shape[1]
""",
    ],
}

WRONG = {
    "text_perplexity": [
        (
            "windows-evened-out",
            """
def text_perplexity(model, ids, window):
    n = math.ceil((len(ids) - 1) / window)
    with torch.no_grad():
        logits = torch.cat([model(x[None])[0] for x in ids[:-1].chunk(n)])
    return F.cross_entropy(logits, ids[1:]).exp().item()
""",
        ),
        ("padding-scored", edited(RIGHT["text_perplexity"][1], ", value=-100", "")),
        (
            "mean-of-window-means",
            """
def text_perplexity(model, ids, window):
    batches = zip(ids[None, :-1].split(window, 1), ids[None, 1:].split(window, 1))
    return math.exp(estimate_loss(model, batches))
""",
        ),
    ],
    "induction_scores": [
        (
            "one-query-too-many",
            "def induction_scores(p, n): return p.diagonal(1 - n, 3, 4).mean((1, 3))",
        ),
        ("reads-the-copy", "def induction_scores(p, n): return p.diagonal(-n, 3, 4).mean((1, 3))"),
    ],
    "gpt_from_checkpoint": [
        (
            "names-not-converted",
            """
def gpt_from_checkpoint(checkpoint, n_head):
    V, C = checkpoint["wte.weight"].shape
    L = 1 + max(int(k.split(".")[1]) for k in checkpoint if k.startswith("h."))
    m = GPT(V, len(checkpoint["wpe.weight"]), C, n_head, L)
    m.load_state_dict(checkpoint, strict=False)
    return m.eval()
""",
        ),
    ],
    "attention_patterns": [
        ("hooks", edited(RIGHT["attention_patterns"][0], "hook.remove()", "pass")),
        (
            "frozen",
            edited(
                RIGHT["attention_patterns"][1],
                "B, T = idx.shape",
                "B, T = idx.shape; model.requires_grad_(False)",
            ),
        ),
        ("bias-lost", edited(RIGHT["attention_patterns"][1], ", block.attn.qkv.bias", "")),
    ],
}

EQUIVALENT = {
    "induction_scores": {
        "queries = torch.arange(period, patterns.shape[-1])": "CPU indices work on any device.",
        "queries = torch.arange(period, patterns.shape[-2], device=patterns.device)": "Both are T.",
    },
}
