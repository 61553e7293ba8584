import copy
import itertools

import pytest
import torch
from safetensors.torch import load_file, save_file

from autograder.authoring import make_demo
from autograder.common.errors import CourseError
from labkit import corpora, demo
from labkit.tales import make_tales
from solutions.full_model import GPT, CharTokenizer
from solutions.tensor_shapes import split_heads
from solutions.training import cross_entropy, estimate_loss

HELD_OUT = [tale.text[:128] for tale in make_tales(40, seed=2)]


@pytest.fixture(scope="module")
def model():
    return demo.load()


@pytest.fixture(scope="module")
def reference(model):
    gpt = GPT(model.vocab_size, model.block_size, model.n_embd, model.n_head, model.n_layer)
    gpt.load_state_dict(model.weights())
    return gpt.eval()


def assert_close(actual, expected):
    torch.testing.assert_close(actual, expected, atol=1e-3, rtol=1e-4)


def test_the_checkpoint_is_at_most_a_megabyte():
    assert demo.CHECKPOINT.stat().st_size <= 1_000_000


def test_its_ids_are_those_of_a_tokenizer_made_from_the_tales(model):
    assert model.encode(model.chars) == CharTokenizer(corpora.load()).encode(model.chars)
    assert model.decode(model.encode(HELD_OUT[0])) == HELD_OUT[0]


@pytest.mark.parametrize("length", [1, 17, 128])
@pytest.mark.parametrize("gradients", [True, False])  # without them, PyTorch's layers may take a fused path
def test_it_agrees_with_the_reference_gpt(model, reference, length, gradients):
    ids = torch.tensor([model.encode(text[:length]) for text in HELD_OUT[:3]])
    with torch.set_grad_enabled(gradients):
        assert_close(model(ids), reference(ids))


def test_the_trace_holds_what_the_reference_computes(model, reference):
    ids = torch.tensor([model.encode(demo.NAME_TEXT)])
    x = reference.token_emb(ids) + reference.pos_emb.weight[: ids.shape[1]]
    for record, block in zip(model.trace(demo.NAME_TEXT), reference.blocks, strict=True):
        assert_close(record.x, x)
        assert_close(record.normed, block.ln1(x))
        for traced, part in zip([record.q, record.k, record.v], block.attn.qkv(block.ln1(x)).chunk(3, -1)):
            assert_close(traced, split_heads(part, model.n_head))
        fused = torch.nn.functional.scaled_dot_product_attention(record.q, record.k, record.v, is_causal=True)
        assert_close(record.weights @ record.v, fused)
        x = block(x)


def test_it_beats_even_a_bigram_fitted_to_the_test(model):
    ids = torch.tensor([model.encode(text) for text in HELD_OUT])
    x, y = ids[:, :-1], ids[:, 1:]
    counts = torch.full((model.vocab_size, model.vocab_size), 1e-9)
    counts.index_put_((x, y), torch.tensor(1.0), accumulate=True)
    assert estimate_loss(model, [(x, y)]) < cross_entropy(counts.log()[x], y) / 5


def test_the_name_head_is_the_one_that_looks_most_at_the_letter_to_copy(model):
    scores = make_demo.copying_scores(model, HELD_OUT)
    assert scores[demo.NAME_HEAD] == scores.max() > 0.8


def test_the_name_head_is_seen_copying_on_the_name_text(model):
    layer, head = demo.NAME_HEAD
    looks_at = model.trace(demo.NAME_TEXT)[layer].weights[0, head].argmax(-1)
    letters = list(make_demo.repeated_letters(demo.NAME_TEXT))
    assert len(letters) >= 3
    assert all(looks_at[now - 1] == before for now, before in letters)


def test_it_has_the_previous_character_head_that_lesson_4_describes(model):
    weights = model.trace(demo.NAME_TEXT)[0].weights[0]
    on_previous = weights.diagonal(-1, dim1=-2, dim2=-1).mean(dim=-1)
    assert (on_previous > 0.7).tolist() == [False, False, True, False]


@torch.no_grad()
def test_the_name_needs_just_the_three_heads_that_lesson_4_names(model):
    ids = torch.tensor(model.encode(demo.NAME_TEXT))
    needed = set()
    for layer, head in itertools.product(range(model.n_layer), range(model.n_head)):
        ablated = copy.deepcopy(model)
        ablated.encoder.layers[layer].self_attn.out_proj.weight.chunk(model.n_head, dim=1)[head].zero_()
        probs = ablated(ids[None, :-1])[0].softmax(-1).gather(1, ids[1:, None])
        if probs[-len("ilump") :].prod() < 0.5:
            needed.add((layer, head))
    assert needed == {(0, 0), (0, 2), demo.NAME_HEAD}


def test_it_completes_names_that_are_in_no_tale_only_when_it_has_just_read_them(model):
    names = ["Marigold", "Barnaby", "Juniper", "Thistle", "Humphrey", "Clover", "Pumpkin", "Oswald"]
    assert not set(names) & set(corpora.load().split())

    def share_right(first_mentions):
        right = []
        for first, name in zip(first_mentions, names):
            ids = torch.tensor(model.encode(f"One rainy day, {first} the fox was lonely. So {name}"))
            right += (model(ids[None, :-1])[0].argmax(-1) == ids[1:])[2 - len(name) :].tolist()
        return sum(right) / len(right)

    assert share_right(names) > 0.8
    assert share_right(reversed(names)) < 0.3


def test_writing_follows_its_seed_and_goes_past_the_block(model):
    text = model.write("One ", 150, seed=3)
    assert text.startswith("One ")
    assert len(text) == 154
    assert text.startswith(model.write("One ", 40, seed=3))
    assert not text.startswith(model.write("One ", 40, seed=4))
    assert len(model.write("", 5)) == 5


def test_loading_and_writing_leave_the_global_random_state_alone():
    state = torch.get_rng_state()
    demo.load().write("A", 3)
    assert torch.equal(torch.get_rng_state(), state)


def test_its_weights_are_a_copy(model):
    model.weights()["token_emb.weight"].zero_()
    assert model.token_emb.weight.any()


@pytest.mark.parametrize(
    ("text", "cause"), [("R2D2", "never seen '2'"), ("a" * 129, "not 129"), ("", "not 0")]
)
def test_text_that_it_cannot_read_is_explained(model, text, cause):
    with pytest.raises(CourseError, match=cause):
        model.trace(text)


def test_another_format_version_is_refused(tmp_path):
    save_file(load_file(demo.CHECKPOINT), tmp_path / "next.safetensors", {"format_version": "2"})
    with pytest.raises(CourseError, match="version"):
        demo.load(tmp_path / "next.safetensors")


def test_the_command_trains_and_saves_a_model_that_loads(tmp_path, capsys):
    make_demo.main(steps=10, out=tmp_path / "demo.safetensors")
    trained = demo.load(tmp_path / "demo.safetensors").weights()
    assert trained["blocks.0.ffn.down.weight"].any()  # it starts at zero
    assert "NAME_HEAD = (" in capsys.readouterr().out
