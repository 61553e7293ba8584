"""Lesson 8's files: the sizes written into them, and those that are refused."""

import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from autograder.common.errors import CourseError
from labkit.checkpoints import read_checkpoint, sizes_of
from solutions.full_model import GPT, init_weights


@pytest.mark.parametrize("n_head", [1, 2, 3, 12, 24])
def test_the_sizes_are_the_models_own_even_before_training(n_head):
    model = GPT(11, 7, 24, n_head, 2, dropout=0.5)
    init_weights(model)
    assert sizes_of(model, GPT) == {"block_size": 7, "n_embd": 24, "n_head": n_head, "n_layer": 2}
    assert model.training


def test_a_model_that_could_not_be_loaded_again_is_not_saved():
    model = GPT(11, 7, 24, 2, 1)
    model.ln_f = nn.Identity()
    with pytest.raises(CourseError, match="no plain `GPT`"):
        sizes_of(model, GPT)


@pytest.mark.parametrize(
    ("metadata", "cause"), [(None, "not a model that lesson 8"), ({"format_version": "2"}, "another version")]
)
def test_another_kind_of_file_is_refused(tmp_path, metadata, cause):
    save_file({"weight": torch.ones(2)}, tmp_path / "other.safetensors", metadata)
    with pytest.raises(CourseError, match=cause):
        read_checkpoint(tmp_path / "other.safetensors")
