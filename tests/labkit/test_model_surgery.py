import pytest
import torch
from torch import nn

import labkit.demo
from autograder.common.errors import CourseError
from labkit.model_surgery import load_weights, with_attention, with_blocks
from solutions.block import Block
from solutions.multi_head import CausalSelfAttention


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


def test_older_notebooks_still_import_by_the_former_module_names():
    from labkit import transplants
    from labkit.clinic import patients, ward

    assert (transplants.load_weights, transplants.with_attention) == (load_weights, with_attention)
    assert transplants.with_blocks is with_blocks
    assert (ward.admit_trained, ward.admit_untrained) == (patients.admit_trained, patients.admit_untrained)
