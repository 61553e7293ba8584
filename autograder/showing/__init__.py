"""Verdicts and progress as text and as HTML."""
