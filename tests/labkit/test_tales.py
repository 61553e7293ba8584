import hashlib
import re
from collections import Counter

from labkit import corpora
from labkit.tales import LABELS, make_tales

TALES = make_tales(3000, seed=1)


def hero(tale):
    return re.fullmatch(r"What animal was (\w+)\?", tale.questions[-1][0])[1]


def test_a_seed_fixes_the_tales_and_another_gives_held_out_ones():
    assert make_tales(50, seed=1) == TALES[:50]
    assert not {tale.text for tale in TALES} & set(corpora.load().split("\n\n"))


def test_the_corpus_is_the_one_that_the_demo_model_was_trained_on():
    digest = hashlib.sha256(corpora.load("tales").encode("utf-8")).hexdigest()
    assert digest.startswith("ab9a92bc1ace7e5b")


def test_tales_are_short_finished_lines():
    for tale in TALES:
        assert re.fullmatch(r"""[A-Z"][A-Za-z ,.:!?'"]{100,300}[.!"]""", tale.text)
        assert tale.text.count('"') % 2 == 0
        assert not re.search(r"\b[Aa] [aeiou]", tale.text)


def test_names_recur_within_a_tale_and_seldom_across_tales():
    assert all(len(re.findall(rf"\b{hero(tale)}\b", tale.text)) >= 2 for tale in TALES)
    assert len({hero(tale) for tale in TALES}) > len(TALES) / 2


def test_every_answer_is_in_its_tale():
    for tale in TALES:
        assert len(tale.questions) >= 4
        for question, answer in tale.questions:
            assert question.endswith("?")
            assert re.sub(r"^(at the|by the|the|a) |'s$", "", answer) in tale.text, (question, tale.text)


def test_labels_are_balanced_and_no_one_word_gives_them_away():
    happy = [tale.label == "happy" for tale in TALES]
    assert {tale.label for tale in TALES} == set(LABELS)
    assert 0.46 < sum(happy) / len(TALES) < 0.54
    lean = Counter()
    for tale, is_happy in zip(TALES, happy):
        lean.update(dict.fromkeys(re.findall(r"\w+", tale.text), 1 if is_happy else -1))
    # A rule that looks for one word beats a coin by its lean over the number of tales.
    assert max(map(abs, lean.values())) / len(TALES) < 0.1
