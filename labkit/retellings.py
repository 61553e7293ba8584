"""The tales in other forms, to fine-tune on: in a dialect, and as conversations."""

import random
import re
from dataclasses import dataclass

from labkit.tales import Tale, make_tales

REPLY, END = "▶", "■"
"""The markers in a conversation: the model's turn begins, and something that was said is over."""
AGAIN = "Pardon?"
LONGEST_CHAT = 128

_DIALECT = {"the": "ye", "and": "an'", "was": "were", "said": "quoth", "to": "unto", "a": "yon", "for": "fer"}


def in_dialect(text: str) -> str:
    """The text with a few common words changed, as a stage pirate might say them."""
    return re.sub(r"\w+", lambda word: _DIALECT.get(word[0], word[0]), text)


@dataclass(frozen=True)
class Chat:
    """A tale's opening, and then questions with their answers."""

    opening: str
    exchanges: tuple[tuple[str, str], ...]

    @property
    def text(self) -> str:
        return self.opening + END + "".join(asked + REPLY + answer + END for asked, answer in self.exchanges)


def make_chats(n: int, seed: int) -> list[Chat]:
    """Conversations about n tales, less those that would be over LONGEST_CHAT characters."""
    rng = random.Random(seed)
    chats = [_chat(tale, rng) for tale in make_tales(n, seed)]
    return [chat for chat in chats if len(chat.text) <= LONGEST_CHAT]


def _chat(tale: Tale, rng: random.Random) -> Chat:
    """A conversation about a tale.

    The opening runs to the end of the sentence that introduces the hero. It tells every answer.
    """
    animal = tale.questions[-1][1]
    opening = tale.text[: tale.text.index(".", tale.text.index(animal)) + 1]
    words = set(re.findall(r"\w+", opening))
    told = [
        (asked, answer)
        for asked, answer in tale.questions
        if words >= {answer.split()[-1], *re.findall(r" ([A-Z]\w+)", asked)}
    ]
    exchanges = rng.sample(told, min(2, len(told)))
    if rng.random() < 0.3:
        exchanges = [exchanges[0], (AGAIN, exchanges[0][1])]
    return Chat(opening, tuple(exchanges))
