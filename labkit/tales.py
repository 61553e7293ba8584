"""The course's own corpus: short tales in which names, objects and outcomes recur."""

import random
import tomllib
from dataclasses import dataclass
from typing import Any

from autograder.common.layout import DATA

GRAMMAR = DATA / "tales.toml"
LABELS = ("sad", "happy")


@dataclass(frozen=True)
class Tale:
    """One line of text, how it ends for its hero (one of LABELS), and (question, answer) pairs about it.

    The hero is the one introduced as an animal: "Mira the fox".
    """

    text: str
    label: str
    questions: list[tuple[str, str]]


def make_tales(n: int, seed: int) -> list[Tale]:
    """n tales, the same for the same seed. Seed 0 gives the `tales` corpus: use another for held-out ones."""
    grammar = tomllib.loads(GRAMMAR.read_text(encoding="utf-8"))
    names = {part: text.split() for part, text in grammar["names"].items()}
    words = {slot: text.split() for slot, text in grammar["words"].items()}
    rng = random.Random(seed)
    return [_tell(grammar, _cast(names, words, rng), rng) for _ in range(n)]


def tales_text(n: int) -> str:
    """The first n tales of the `tales` corpus, each followed by a blank line."""
    return "".join(f"{tale.text}\n\n" for tale in make_tales(n, seed=0))


def _cast(names: dict[str, list[str]], words: dict[str, list[str]], rng: random.Random) -> dict[str, str]:
    """A word for each slot, and two different names."""
    hero, friend = (start + rng.choice(names["ends"]) for start in rng.sample(names["starts"], 2))
    return {"hero": hero, "friend": friend} | {slot: rng.choice(choices) for slot, choices in words.items()}


def _tell(grammar: dict[str, Any], cast: dict[str, str], rng: random.Random) -> Tale:
    plot = rng.choice(grammar["plots"])
    label = rng.choice(LABELS)
    parts = [rng.choice(plot[part]) for part in ("openings", "middles", label)]
    if rng.random() < 0.2:
        parts.append(rng.choice(grammar["codas"]))
    pairs = [*plot["questions"], ("What animal was {hero}?", "the {animal}")]
    questions = [(question.format_map(cast), answer.format_map(cast)) for question, answer in pairs]
    return Tale(" ".join(parts).format_map(cast), label, questions)
