"""The real weights in the reference GPT behave as they do in `transformers`."""

import pytest
import torch

from gpt_trainer.gpt2 import stream_gpt2
from gpt_trainer.sample_request import SampleRequest
from labkit.fast_layers import with_int8_layers, with_split_layers
from labkit.pretrained import GPT2, GPT2_HEADS
from labkit.vocabularies import gpt2_words
from solutions.fast_generation import generate_cached, quantize_rows
from solutions.gpt2 import attention_patterns, gpt_from_checkpoint
from solutions.sampling import generate
from solutions.tokenizers import bpe_decode, bpe_encode

PROMPT = "The lighthouse keeper climbed the stairs, and"
PASSAGE = (
    f"{PROMPT} at the top he lit the lamp. Ships had passed that rock for 300 years. 灯塔 🌊\n\ndef f(x):"
)
NEW_TOKENS = 16


@pytest.fixture(scope="module")
def gpt(checkpoint):
    return gpt_from_checkpoint(checkpoint, GPT2_HEADS)


@pytest.fixture(scope="module")
def peer(checkpoint):
    from transformers import GPT2LMHeadModel

    return GPT2LMHeadModel.from_pretrained(GPT2.repo, revision=GPT2.revision, attn_implementation="eager")


@pytest.fixture(scope="module")
def encode(bpe):
    return lambda text: torch.tensor([bpe_encode(gpt2_words(text), bpe.ranks, bpe.vocab)])


@pytest.fixture(scope="module")
def greedy(peer, encode):
    return peer.generate(encode(PROMPT), max_new_tokens=NEW_TOKENS, do_sample=False, pad_token_id=0)


@torch.no_grad()
def test_logits_and_attention_match(gpt, peer, encode):
    idx = encode(PASSAGE)
    expected = peer(idx, output_attentions=True)
    torch.testing.assert_close(gpt(idx), expected.logits, atol=1e-3, rtol=0)
    patterns = attention_patterns(gpt, idx, GPT2_HEADS)
    torch.testing.assert_close(patterns, torch.stack(expected.attentions), atol=1e-4, rtol=0)


def test_greedy_tokens_match_with_and_without_the_cache(gpt, encode, greedy):
    assert torch.equal(generate(gpt, encode(PROMPT), NEW_TOKENS, temperature=0), greedy)
    fast = with_split_layers(gpt)
    assert torch.equal(generate_cached(fast, encode(PROMPT), GPT2_HEADS, NEW_TOKENS, temperature=0), greedy)


def test_the_stream_writes_the_same_greedy_text(bpe, greedy, capsys):
    expected = bpe_decode(greedy[0, -NEW_TOKENS:].tolist(), bpe.tokens)
    assert (
        "".join(stream_gpt2(SampleRequest(PROMPT, NEW_TOKENS, temperature=0), torch.device("cpu")))
        == expected
    )
    assert capsys.readouterr().out == ""


@torch.no_grad()
def test_int8_hardly_changes_the_probabilities(gpt, encode):
    idx = encode(PASSAGE)
    exact, rounded = (model(idx)[0].log_softmax(-1) for model in (gpt, with_int8_layers(gpt, quantize_rows)))
    assert (exact.exp() * (exact - rounded)).sum(-1).mean() < 0.01
