"""Checks on what a lesson invites its reader to change: prompts, sizes, seeds and sampling controls."""

from numbers import Integral, Real
from typing import Protocol

import torch
from torch import Tensor

from autograder.common.errors import CourseError


class Tokenizer(Protocol):
    """What lesson 6 promises of a `CharTokenizer`."""

    @property
    def vocab_size(self) -> int: ...

    def encode(self, text: str) -> list[int]: ...

    def decode(self, ids: list[int]) -> str: ...


def require(condition: object, message: str) -> None:
    """Stop the cell with this message, and no traceback, unless the condition holds."""
    if not condition:
        raise CourseError(message)


def whole_number(name: str, value: object, least: int, most: int | None = None) -> None:
    """Refuse any other value for `name`."""
    span = f"of at least {least:,}" if most is None else f"from {least:,} to {most:,}"
    fits = isinstance(value, Integral) and int(value) >= least and (most is None or int(value) <= most)
    require(fits, f"`{name}` is {value!r}. Make it a whole number {span}.")


def check_seed(seed: object) -> None:
    fits = isinstance(seed, int) and -(2**63) <= seed < 2**64
    require(fits, f"The seed is {seed!r}. Make it a whole number of up to 18 digits.")


def check_controls(temperature: object = 1.0, top_k: object = None, top_p: object = None) -> None:
    """Refuse what lesson 7's statements rule out, for which a right answer may do anything."""
    fits = isinstance(temperature, Real) and float(temperature) >= 0
    require(fits, f"`temperature` is {temperature!r}. Make it a number of at least 0.")
    if top_k is not None:
        whole_number("top_k", top_k, 1)
    fits = top_p is None or isinstance(top_p, Real) and 0 < float(top_p) <= 1
    require(fits, f"`top_p` is {top_p!r}. Make it a share, above 0 and at most 1.")


def characters_of(tokenizer: Tokenizer) -> str:
    """The vocabulary, in the order of the ids."""
    return tokenizer.decode(list(range(tokenizer.vocab_size)))


def check_characters(text: object, chars: str) -> None:
    """Refuse a text that a model with this vocabulary cannot read."""
    if not isinstance(text, str):
        raise CourseError(f"A text must be a string, in quotes, and {text!r:.60} is not.")
    if unknown := [char for char in dict.fromkeys(text) if char not in chars]:
        raise CourseError(
            f"The model has never seen {', '.join(map(repr, unknown[:5]))}. "
            f"Use only the characters that it knows: {chars[:120]!r}{' and so on' * (len(chars) > 120)}."
        )


def encode_prompt(tokenizer: Tokenizer, prompt: str, longest: int | None = None) -> Tensor:
    """The ids (1, T) of a prompt that has from one to `longest` characters, all in the vocabulary."""
    check_characters(prompt, characters_of(tokenizer))
    require(prompt, "The prompt is empty. Give the model at least one character to go on from.")
    require(
        longest is None or len(prompt) <= longest,
        f"The prompt has {len(prompt):,} characters, and the model can read {longest}. Shorten it.",
    )
    return torch.tensor([tokenizer.encode(prompt)])
