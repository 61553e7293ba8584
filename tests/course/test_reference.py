"""The reference agrees with PyTorch's own layers and losses."""

import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn
from torch.testing import assert_close

from solutions import (
    block,
    causal_mask,
    full_model,
    multi_head,
    sampling,
    single_head,
    tensor_shapes,
    training,
)

settings.register_profile("reference", deadline=None, max_examples=30, database=None)
settings.load_profile("reference")
size = st.integers(1, 6)
shape = st.lists(size, min_size=1, max_size=4)
seed = st.integers(0, 2**31)
scale = st.sampled_from([1e-3, 1.0, 1e4])


def normal(seed, *shapes):
    torch.manual_seed(seed)
    return [torch.randn(*it, dtype=torch.float64, requires_grad=True) for it in shapes]


def agree(ours, theirs, inputs):
    """In values and in gradients."""
    assert_close(ours, theirs)
    upstream = torch.randn_like(ours)
    assert_close(
        *(torch.autograd.grad((it * upstream).sum(), inputs, retain_graph=True) for it in (ours, theirs))
    )


@given(seed, shape, size)
def test_linear(seed, shape, n_out):
    inputs = normal(seed, shape, [n_out, shape[-1]], [n_out])
    agree(tensor_shapes.linear(*inputs), F.linear(*inputs), inputs)


@given(seed, shape, scale, st.integers(0, 3))
def test_softmax(seed, shape, scale, dim):
    (x,) = normal(seed, shape)
    agree(tensor_shapes.softmax(x * scale, dim % x.dim()), torch.softmax(x * scale, dim % x.dim()), x)


@given(seed, size, size, size, size)
def test_attention_with_and_without_a_mask(seed, batch, n_query, n_key, width):
    inputs = normal(seed, [batch, n_query, width], [batch, n_key, width], [batch, n_key, 3])
    agree(single_head.attention(*inputs)[0], F.scaled_dot_product_attention(*inputs), inputs)
    mask = causal_mask.padding_mask(torch.randint(1, n_key + 1, (batch,)), n_key)
    agree(
        causal_mask.masked_attention(*inputs, mask)[0], F.scaled_dot_product_attention(*inputs, mask), inputs
    )


@given(seed, shape, scale)
def test_layer_norm_and_gelu(seed, shape, scale):
    (x,) = normal(seed, shape)
    agree(block.LayerNorm(shape[-1]).double()(x * scale), F.layer_norm(x * scale, shape[-1:]), x)
    agree(block.gelu(x * scale), F.gelu(x * scale, approximate="tanh"), x)


@given(seed, size, size, size, size, st.booleans())
def test_both_blocks_are_transformer_encoder_layers(seed, batch, time, n_head, head_size, pre_norm):
    width = n_head * head_size
    (x,) = normal(seed, [batch, time, width])
    theirs = nn.TransformerEncoderLayer(
        width,
        n_head,
        4 * width,
        0.0,
        nn.GELU("tanh"),
        batch_first=True,
        norm_first=pre_norm,
        dtype=torch.float64,
    )
    for parameter in theirs.parameters():
        nn.init.normal_(parameter, std=0.5)
    names = {
        "self_attn.in_proj_": "attn.qkv.",
        "self_attn.out_": "attn.",
        "linear1": "ffn.up",
        "linear2": "ffn.down",
        "norm": "ln",
    }
    weights = theirs.state_dict()
    for old, new in names.items():
        weights = {name.replace(old, new): value for name, value in weights.items()}
    ours = (block.Block if pre_norm else block.PostNormBlock)(width, n_head, 8).double()
    ours.load_state_dict(weights)
    agree(ours(x), theirs(x, src_mask=~causal_mask.causal_mask(time)), x)


@given(seed, size, size, size)
def test_fused_heads_compute_the_same(seed, time, n_head, head_size):
    (x,) = normal(seed, [2, time, n_head * head_size])
    apart = multi_head.MultiHeadAttention(x.shape[-1], n_head, 8).double()
    fused = multi_head.CausalSelfAttention(x.shape[-1], n_head, 8).double()
    fused.qkv.load_state_dict(
        {"weight": multi_head.fuse_qkv(apart.heads), "bias": torch.zeros(3 * x.shape[-1])}
    )
    fused.proj = apart.proj
    agree(fused(x), apart(x), x)


@given(seed, size, size, size, scale)
def test_cross_entropy(seed, batch, time, vocabulary, scale):
    (logits,) = normal(seed, [batch, time, vocabulary])
    targets = torch.randint(vocabulary, (batch, time))
    targets.view(-1)[1::3] = -100
    agree(
        training.cross_entropy(logits * scale, targets), F.cross_entropy((logits * scale).mT, targets), logits
    )


@given(st.integers(0, 20), st.integers(1, 20))
def test_the_decay_is_cosine_annealing(warmup, span):
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=0.1)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, span, eta_min=0.01)
    for step in range(warmup, warmup + span + 1):
        assert_close(training.lr_at(step, 0.1, 0.01, warmup, warmup + span), schedule.get_last_lr()[0])
        optimizer.step()
        schedule.step()


@given(seed, st.integers(2, 30), st.floats(0.05, 0.99), st.integers(1, 40))
def test_the_filters_keep_the_likeliest_and_no_more_than_needed(seed, vocabulary, p, k):
    (logits,) = normal(seed, [3, vocabulary])
    kept = sampling.top_p_filter(logits, p).isfinite()
    mass = logits.softmax(-1).where(kept, 0).sum(-1)
    assert (mass >= p).all()
    assert (mass - logits.softmax(-1).where(kept, 1).amin(-1) < p).all()
    assert (sampling.top_k_filter(logits, k).isfinite().sum(-1) == min(k, vocabulary)).all()


@given(st.text(min_size=1))
def test_the_tokenizer_gives_any_text_back(text):
    tokenizer = full_model.CharTokenizer(text)
    assert tokenizer.decode(tokenizer.encode(text)) == text
