import copy
import itertools

import pytest
import torch
from torch import nn

import labkit.demo
from labkit.errors import CourseError
from labkit.trials import CONTEXT, head_overlap, load_weights, train_attention, with_attention, with_blocks
from solutions.block import Block
from solutions.causal_mask import CausalHead
from solutions.multi_head import CausalSelfAttention
from solutions.single_head import Head


@pytest.fixture(scope="module")
def demo():
    return labkit.demo.load()


@pytest.mark.parametrize(
    ("swap", "part", "prefix"),
    [(with_blocks, Block, "blocks.{}."), (with_attention, CausalSelfAttention, "blocks.{}.attn.")],
)
@torch.no_grad()  # where PyTorch's layers have a fast path that could skip the swapped part
def test_swapped_parts_do_the_work_and_the_demo_is_untouched(demo, swap, part, prefix):
    ids = torch.tensor([demo.encode("the fox ran")])
    expected = demo(ids)
    parts = [part(demo.n_embd, demo.n_head, demo.block_size) for _ in range(demo.n_layer)]
    assert not torch.allclose(swap(demo, parts)(ids), expected, atol=0.1)
    assert torch.equal(demo(ids), expected)

    loaded = [load_weights(layer, demo.weights(), prefix.format(i)) for i, layer in enumerate(parts)]
    torch.testing.assert_close(swap(demo, loaded)(ids), expected, atol=1e-3, rtol=0)


def test_a_misnamed_parameter_is_not_left_untrained():
    with pytest.raises(CourseError, match="scale"):
        load_weights(nn.Linear(2, 3, bias=False), {"scale": torch.ones(3, 2)})


def test_only_an_unmasked_head_can_cheat():
    torch.manual_seed(0)
    peeking = train_attention(Head(32, 16), 32, steps=150)
    honest = train_attention(CausalHead(32, 16, CONTEXT), 32, steps=150)
    assert peeking.losses[-10:].mean() < 0.5
    assert 2 < honest.losses[-10:].mean() < 2.8


def test_overlap_is_one_for_twin_heads_and_less_for_others():
    torch.manual_seed(0)
    qkv = nn.Linear(6, 18, bias=False)
    with torch.no_grad():
        rows = qkv.weight.normal_().view(3, 3, 2, 6)  # (role, head, D, C)
        rows[:2, 1] = rows[:2, 0]
    overlap = head_overlap(qkv, torch.randn(4, 10, 6), n_head=3)
    assert overlap[0, 1].item() == pytest.approx(1)
    assert overlap[0, 2] < 0.6


def test_the_demo_has_the_previous_character_head_that_lesson_4_describes(demo):
    weights = demo.trace(labkit.demo.NAME_TEXT)[0].weights[0]
    on_previous = weights.diagonal(-1, dim1=-2, dim2=-1).mean(dim=-1)
    assert (on_previous > 0.7).tolist() == [False, False, True, False]


@torch.no_grad()
def test_the_name_needs_just_the_three_heads_that_lesson_4_names(demo):
    ids = torch.tensor(demo.encode(labkit.demo.NAME_TEXT))
    needed = set()
    for layer, head in itertools.product(range(demo.n_layer), range(demo.n_head)):
        model = copy.deepcopy(demo)
        model.encoder.layers[layer].self_attn.out_proj.weight.chunk(demo.n_head, dim=1)[head].zero_()
        probs = model(ids[None, :-1])[0].softmax(-1).gather(1, ids[1:, None])
        if probs[-len("ilump") :].prod() < 0.5:
            needed.add((layer, head))
    assert needed == {(0, 0), (0, 2), labkit.demo.NAME_HEAD}
