"""Figures for the lessons. Each function returns a figure, which shows when it ends a cell."""

from importlib import import_module

from autograder.common.progress import working

# The first import on a computer goes through all of its fonts.
with working("Loading matplotlib"):
    import_module("matplotlib.figure")
