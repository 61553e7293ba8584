"""The reference encoders give exactly the ids of the `tokenizers` library."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labkit import corpora
from labkit.vocabularies import bert_words, byte_pairs, gpt2_words
from solutions.tokenizers import bpe_decode, bpe_encode, train_bpe, wordpiece_encode

TEXTS = {
    "empty": "",
    "english": "Hello, world! It's 3:45 p.m.; they've paid $1,234.56 (I'LL check)... OK?",
    "blanks": "  two  spaces\tand a tab\r\n\r\n\n   end \u00a0\u2028\u3000\x0b\x0c\x1c\x85 x  ",
    "chinese": "从前有一只小狐狸，它住在「山里」。abc中文123 𠀀𫠠",
    "emoji": "👩‍👩‍👧‍👦 family 🇬🇧 flag 👍🏽 ❤️ 🙂🙂x",
    "accents": "Café naïve Ångström İstanbul Straße e\u0301 ǅ ΟΔΟΣ ﬁn Việt",
    "scripts": "Привет, мир! مرحبا بالعالم नमस्ते दुनिया 안녕하세요 こんにちは、ガイド สวัสดี",
    "unprintable": "a\x00b\x07c\u200bd\ufeffe\ufffdf\u00adg\ue000h\U000e0001i",
    "special tokens": "<|endoftext|> [CLS] [UNK] ##ing",
    "long words": " ".join(["a" * 100, "a" * 101, "=" * 300, "1234567890" * 9]),
}


@pytest.fixture(scope="module")
def assert_same_ids(bpe, bert_vocab, published_tokenizers):
    def compare(text):
        ids = bpe_encode(gpt2_words(text), bpe.ranks, bpe.vocab)
        assert ids == published_tokenizers["gpt2"].encode(text).ids
        assert bpe_decode(ids, bpe.tokens) == text
        expected = published_tokenizers["bert"].encode(text, add_special_tokens=False).ids
        assert wordpiece_encode(bert_words(text), bert_vocab) == expected

    return compare


@pytest.mark.parametrize("name", TEXTS)
def test_awkward_text(assert_same_ids, name):
    assert_same_ids(TEXTS[name])


@pytest.mark.parametrize("name", ["tales", "python", "chinese"])
def test_the_corpora(assert_same_ids, name):
    assert_same_ids(corpora.load(name)[:30_000])


def is_settled(char):
    """Libraries carry different editions of Unicode, and disagree where a character's class has changed."""
    return unicodedata.ucd_3_2_0.category(char) == unicodedata.category(char) != "Cn"


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.text(
        st.characters(codec="utf-8", max_codepoint=0xFFFF).filter(is_settled) | st.sampled_from(" 'se1\n")
    )
)
def test_any_text(assert_same_ids, text):
    assert_same_ids(text)


def test_decoding_part_of_a_character_matches(bpe, published_tokenizers):
    ids = bpe_encode(gpt2_words("a 狐狸 🦊!"), bpe.ranks, bpe.vocab)
    for end in range(len(ids)):
        assert bpe_decode(ids[:end], bpe.tokens) == published_tokenizers["gpt2"].decode(ids[:end])


def test_a_vocabulary_learnt_from_english_still_spells_any_text():
    learnt = byte_pairs(train_bpe(gpt2_words(corpora.load("tales")[:3000]), 60))
    assert len(learnt.vocab) == 256 + 60
    for text in TEXTS.values():
        assert bpe_decode(bpe_encode(gpt2_words(text), learnt.ranks, learnt.vocab), learnt.tokens) == text
