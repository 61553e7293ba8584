"""Small pieces of English that many messages need."""

from collections.abc import Iterable


def counted(number: float, noun: str) -> str:
    """A number with its noun, as in "1 point" or "2.5 points"."""
    return f"{number:,.12g} {noun}{'s' * (number != 1)}"


def code_list(names: Iterable[str]) -> str:
    """Names in backticks, separated by commas."""
    return ", ".join(f"`{name}`" for name in names)
