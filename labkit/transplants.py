"""The former name of `labkit.model_surgery`, which students' older notebooks import."""

from labkit.model_surgery import load_weights, with_attention, with_blocks

__all__ = ["load_weights", "with_attention", "with_blocks"]
