"""How a lesson's slow cell shows its progress."""

from autograder.common.progress import track, working

__all__ = ["track", "working"]
