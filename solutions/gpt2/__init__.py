"""Lesson 10: OpenAI's GPT-2 weights in our own GPT, and a look at what its heads do."""

import math

import torch
from torch import Tensor, nn

from solutions.causal_mask import causal_mask, masked_attention
from solutions.full_model import GPT
from solutions.tensor_shapes import split_heads
from solutions.training import cross_entropy


def convert_gpt2_weights(checkpoint: dict[str, Tensor]) -> dict[str, Tensor]:
    """A new dict that holds a GPT-2 checkpoint's weights under GPT's names and in GPT's layouts.

    It has `lm_head.weight` too, and none of the checkpoint's stored masks.
    """
    outer = {"wte": "token_emb", "wpe": "pos_emb", "ln_f": "ln_f"}
    norms = {"ln_1": "ln1", "ln_2": "ln2"}
    linears = {
        "attn.c_attn": "attn.qkv",
        "attn.c_proj": "attn.proj",
        "mlp.c_fc": "ffn.up",
        "mlp.c_proj": "ffn.down",
    }
    weights = {"lm_head.weight": checkpoint["wte.weight"]}
    for name, tensor in checkpoint.items():
        layer, kind = name.rsplit(".", 1)  # "h.11.attn.c_attn", "weight"
        if layer in outer:
            weights[f"{outer[layer]}.{kind}"] = tensor
            continue
        _, index, part = layer.split(".", 2)  # "h", "11", "attn.c_attn"
        if part in norms:
            weights[f"blocks.{index}.{norms[part]}.{kind}"] = tensor
        elif part in linears:
            # GPT-2 stores (I, O) and nn.Linear (O, I). For the square attn.c_proj no shape check can tell.
            weights[f"blocks.{index}.{linears[part]}.{kind}"] = tensor.T if kind == "weight" else tensor
    return weights


def gpt_from_checkpoint(checkpoint: dict[str, Tensor], n_head: int) -> GPT:
    """A GPT of the right sizes, in eval mode, that holds a copy of a float32 GPT-2 checkpoint's weights."""
    weights = convert_gpt2_weights(checkpoint)
    vocab_size, n_embd = weights["token_emb.weight"].shape
    block_size = len(weights["pos_emb.weight"])
    n_layer = sum(name.endswith("ln1.weight") for name in weights)
    model = GPT(vocab_size, block_size, n_embd, n_head, n_layer)
    # load_state_dict wants a value for every stored buffer too, such as a mask. Those keep their own.
    model.load_state_dict(model.state_dict() | weights)
    return model.eval()


def text_perplexity(model: nn.Module, ids: Tensor, window: int) -> float:
    """exp of the mean surprise at every token of ids (N,) but the first, read `window` inputs at a time.

    Without gradients. The model, which is any module from ids to logits, is already in eval mode.
    """
    surprise = 0.0
    with torch.no_grad():
        for x, y in zip(ids[:-1].split(window), ids[1:].split(window)):  # each (T,); the last may be short
            surprise += cross_entropy(model(x[None]), y[None]).item() * len(y)
    return math.exp(surprise / (len(ids) - 1))


def attention_patterns(model: GPT, idx: Tensor, n_head: int) -> Tensor:
    """The attention weights of every head as a GPT in eval mode reads idx (B, T): (L, B, H, T, T)."""
    T = idx.shape[1]
    mask = causal_mask(T, idx.device)
    x = model.token_emb(idx) + model.pos_emb(torch.arange(T, device=idx.device))  # (B, T, C)
    patterns = []
    for block in model.blocks.children():
        qkv = block.attn.qkv(block.ln1(x))  # type: ignore
        q, k, v = (split_heads(part, n_head) for part in qkv.chunk(3, dim=-1))  # each (B, H, T, D)
        _, weights = masked_attention(q, k, v, mask)  # (B, H, T, T)
        patterns.append(weights)
        x = block(x)
    return torch.stack(patterns)


def induction_scores(patterns: Tensor, period: int) -> Tensor:
    """From patterns (L, B, H, T, T) on text that repeats every `period` tokens, a score a head: (L, H).

    The score is the mean weight that a query at t >= period gives to the key at t - period + 1.
    """
    queries = torch.arange(period, patterns.shape[-1], device=patterns.device)  # (T - period,)
    weights = patterns[..., queries, queries - period + 1]  # (L, B, H, T - period)
    return weights.mean(dim=(1, 3))
