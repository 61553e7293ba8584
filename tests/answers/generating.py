"""Model-written answers to `generate`, of lesson 7."""

from tests.answers.editing import edited

RIGHT: dict[str, list[str]] = {}
WRONG: dict[str, list[tuple[str, str]]] = {}

WRITER = """
@torch.no_grad()
def generate(model, idx, max_new_tokens, temperature=1.0, top_k=None, top_p=None):
    mode = model.training
    model.eval()
    for _ in range(max_new_tokens):
        cond = idx if idx.size(1) <= model.block_size else idx[:, -model.block_size:]
        logits = model(cond)[:, -1, :]
        probs = next_token_probs(logits, temperature=temperature, top_k=top_k, top_p=top_p)
        new = torch.distributions.Categorical(probs).sample()
        idx = torch.cat((idx, new[:, None]), 1)
    if mode:
        model.train()
    return idx
"""
SAMPLED = "torch.distributions.Categorical(probs).sample()"


def sampling_by(sampler):
    return edited(WRITER, SAMPLED, sampler)


RIGHT["generate"] = [
    WRITER,
    edited(WRITER, "(logits, temp", "(logits.flip(1), temp", "top_p=top_p)", "top_p=top_p).flip(1)"),
    edited(
        sampling_by("(probs.log() - (-torch.rand_like(probs).log()).log()).argmax(-1)"),
        "no_grad",
        "inference_mode",
    ),
    sampling_by("(probs.cumsum(-1) < torch.rand_like(probs[:, :1]) * probs.sum(-1, keepdim=True)).sum(-1)"),
    sampling_by("F.gumbel_softmax(probs.clamp_min(1e-20).log(), hard=True).argmax(-1)"),
    """
import random
def generate(model, idx, max_new_tokens, temperature=1.0, top_k=None, top_p=None):
    modes = {m: m.training for m in model.modules()}
    device, rows, source = next(model.parameters()).device, idx.tolist(), random.Random()
    try:
        with torch.set_grad_enabled(False):
            for row in rows:
                for _ in range(max_new_tokens):
                    logits = model.eval()(torch.tensor([row[-model.block_size :]], device=device))[0, -1:]
                    chances = next_token_probs(logits, temperature, top_k, top_p)[0].tolist()
                    row += source.choices(range(len(chances)), chances)
    finally:
        for m, mode in modes.items():
            m.training = mode
    return torch.tensor(rows, device=idx.device)
""",
    """
import numpy as np
def generate(model, idx, max_new_tokens, temperature=1.0, top_k=None, top_p=None):
    B, T = idx.shape
    out, rng, mode = F.pad(idx, (0, max_new_tokens)), np.random.default_rng(), model.training
    model.train(False)
    for t in range(T, T + max_new_tokens):
        with torch.inference_mode():
            logits = model(out[:, max(0, t - model.block_size) : t])[:, -1]
            probs = next_token_probs(logits, temperature, top_k, top_p).double().cpu().numpy()
        for b in range(B):
            out[b, t] = int(rng.choice(probs.shape[1], p=probs[b] / probs[b].sum()))
    model.train(mode)
    return out
""",
    """
import random
def generate(model, idx, max_new_tokens, temperature=1.0, top_k=None, top_p=None):
    modes = {m: m.training for m in model.modules()}
    model.eval()
    rows = idx.tolist()
    with torch.no_grad():
        for r in rows:
            for _ in range(max_new_tokens):
                p = next_token_probs(
                    model.forward(idx.new_tensor([r[-model.block_size :]]))[:, -1],
                    temperature,
                    top_k,
                    top_p,
                )[0].tolist()
                r += random.choices(range(len(p)), p)
    for m, t in modes.items():
        m.training = t
    return idx.new_tensor(rows)
""",
]
WRONG["generate"] = [
    ("greedy", sampling_by("logits.argmax(-1)")),
    ("random", sampling_by("torch.distributions.Categorical(logits=probs).sample()")),
    ("first-row-for-all", sampling_by(f"{SAMPLED}[:1].repeat(len(idx))")),
    ("rows alike", sampling_by("(probs.cumsum(-1) < torch.rand(()) * 0.99999).sum(-1)")),
    ("too sharp", sampling_by("(probs.log() + torch.randn_like(probs)).argmax(-1)")),
    ("too sharp", sampling_by("(probs.log() + (-torch.rand_like(probs).log()).log()).argmax(-1)")),
    ("calls alike", edited(WRITER, "model.eval()", "model.eval()\n    torch.manual_seed(1337)")),
    ("calls alike", edited(WRITER, "        new =", "        torch.manual_seed(0)\n        new =")),
    (
        "steps alike",
        edited(
            sampling_by("(probs.cumsum(-1) < u).sum(-1)"),
            "model.eval()",
            "model.eval()\n    u = torch.rand(len(idx), 1) * 0.99999",
        ),
    ),
    ("not-cropped", edited(WRITER, "model(cond)", "model(idx)")),
    ("not-cropped", edited(WRITER, "idx[:, -model", "idx[-model")),
    ("cropped-at-the-wrong-end", edited(WRITER, "-model.block_size:", ":model.block_size")),
    ("cropped-for-good", edited(WRITER, "(idx, new", "(cond, new")),
    ("first-position", edited(WRITER, "-1, :]", "0, :]")),
    ("temperature-not-passed", edited(WRITER, " temperature=temperature,", "")),
    ("top-p-not-passed", edited(WRITER, ", top_p=top_p", "")),
    ("too sharp", edited(WRITER, "-1, :]", "-1, :] / temperature")),
    ("settings-not-passed", sampling_by("torch.multinomial(logits.softmax(-1), 1)[:, 0]")),
    ("gradients-on", edited(WRITER, "@torch.no_grad()\n", "")),
    ("dropout-on", edited(WRITER, "model.eval()", "model.training = False")),
    (
        "left-in-eval-mode",
        edited(WRITER, "    mode = model.training\n    model.eval()", "    mode = model.eval().training"),
    ),
    ("left-in-training-mode", edited(WRITER, "if mode:", "if True:")),
    (
        "stops-at-token-zero",
        """
@torch.no_grad()
def generate(model, idx, max_new_tokens, temperature=1.0, top_k=None, top_p=None):
    was = model.training
    model.eval()
    for _ in range(max_new_tokens):
        n = next_token_probs(
            model(idx[:, -model.block_size :])[:, -1], temperature, top_k, top_p
        ).multinomial(1)
        idx = torch.cat([idx, n], 1)
        if (n == 0).all():
            break
    model.train(was)
    return idx
""",
    ),
    ("sampled at 0", edited(WRITER, "=temperature,", "=temperature or 1.0,")),
    ("too sharp", sampling_by("(probs / torch.rand_like(probs)).argmax(-1)")),
    ("temperature-floored", edited(WRITER, "=temperature,", "=temperature and max(temperature, 0.1),")),
    ("one-filter-only", edited(WRITER, "top_p=top_p", "top_p=None if top_k else top_p")),
    (
        "other tokens stay",
        edited(WRITER, "        new =", "        probs = probs.roll(2 if top_k else 0, 1)\n        new ="),
    ),
    (
        "dropped tokens favoured",
        edited(
            WRITER,
            "        new =",
            "        probs = probs.where(probs > 0, 1.0 if top_k else 0.0)\n        new =",
        ),
    ),
]

BY_FORWARD = edited(WRITER, "torch.no_grad", "torch.inference_mode", "model(cond)", "model.forward(cond)")
RIGHT["generate"].append(BY_FORWARD)
WRONG["generate"].append(("renamed", edited(WRITER, "temperature=1.0", "t=1.0", "=temperature", "=t")))
