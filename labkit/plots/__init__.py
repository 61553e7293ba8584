"""Figures for the lessons. Each function returns a figure, which shows when it ends a cell."""
