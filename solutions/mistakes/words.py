"""Mistakes in gathering the ids of several words."""

from solutions.mistakes import Mistake

ONE_WORD_ONLY = [
    Mistake(
        "last-word-only",
        "You return the ids of the last word only. Each word's ids are added to those before.",
        {"ids += ": "ids = "},
    ),
    Mistake(
        "first-word-only",
        "You return the ids of the first word only. Is your `return` inside the loop?",
        {"in words:": "in words[:1]:"},
    ),
]
