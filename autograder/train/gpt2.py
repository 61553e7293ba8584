"""Text from the published GPT-2, by the code of lessons 9 to 11."""

import codecs
import contextlib
import itertools
import math
import sys
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from labkit import pretrained, vocabularies
from labkit.errors import CourseError
from labkit.fast_layers import with_int8_layers, with_split_layers
from solutions.fast_generation import logits_for_next, quantize_rows
from solutions.full_model import GPT
from solutions.gpt2 import gpt_from_checkpoint
from solutions.sampling import next_token_probs
from solutions.tokenizers import bpe_encode

_GREEDY_BELOW = 1e-6  # dividing logits by less changes no choice, and can overflow


def stream_gpt2(
    prompt: str,
    tokens: int,
    temperature: float = 1.0,
    top_k: int | None = None,
    top_p: float | None = None,
    seed: int | None = None,
    device: torch.device | str = "cpu",
    int8: bool = False,
) -> Iterator[str]:
    """What GPT-2 writes after the prompt, in whole characters, for `tokens` tokens or until it ends the text.

    Bad settings and a failed download raise CourseError from this call, before any text is asked for.
    """
    device = torch.device(device)
    _require_sound(prompt, tokens, temperature, top_k, top_p)
    if int8 and device.type != "cpu":
        raise CourseError("int8 weights run only on the CPU. Add --device cpu, or leave out --int8.")
    with contextlib.redirect_stdout(sys.stderr):  # standard output is for the text
        bpe = vocabularies.gpt2_vocabulary()
        checkpoint = pretrained.gpt2_checkpoint()
    print("Loading GPT-2...", file=sys.stderr, flush=True)
    model = gpt_from_checkpoint(checkpoint, pretrained.GPT2_HEADS).to(device)
    if device.type == "cpu":
        model = with_int8_layers(model, quantize_rows) if int8 else with_split_layers(model)
    generator = torch.Generator(device)
    generator.manual_seed(generator.seed() if seed is None else seed % 2**64)

    def choose(logits: Tensor) -> int:
        if temperature < _GREEDY_BELOW:
            return int(logits.argmax())
        probs = next_token_probs(logits, temperature, top_k, top_p)
        return int(torch.multinomial(probs, 1, generator=generator))

    end = bpe.vocab[vocabularies.END_OF_TEXT]  # in GPT-2's training text, it also comes before each document
    ids = bpe_encode(vocabularies.gpt2_words(prompt), bpe.ranks, bpe.vocab) or [end]
    written = itertools.islice(continue_ids(model, ids, pretrained.GPT2_HEADS, choose), tokens)
    pieces = (bpe.tokens[i] for i in itertools.takewhile(lambda i: i != end, written))
    return codecs.iterdecode(pieces, "utf-8", errors="replace")


@torch.no_grad()
def continue_ids(model: GPT, ids: list[int], n_head: int, choose: Callable[[Tensor], int]) -> Iterator[int]:
    """The ids that a GPT writes after `ids`, without end, each chosen from its logits (1, V)."""
    window, cache = ids[-model.block_size :], None
    while True:
        idx = torch.tensor([window], device=model.token_emb.weight.device)
        logits, cache = logits_for_next(model, idx, n_head, cache)
        window.append(choose(logits))
        yield window[-1]
        if len(window) > model.block_size:
            # Sliding by one token would void the cache at every step. This voids it once a quarter block.
            window, cache = window[model.block_size // 4 + 1 :], None


def _require_sound(
    prompt: str, tokens: int, temperature: float, top_k: int | None, top_p: float | None
) -> None:
    if tokens < 0:
        raise CourseError(f"The number of tokens must be 0 or more, not {tokens}.")
    if not 0 <= temperature < math.inf:
        raise CourseError(f"The temperature must be 0 or more, and finite, not {temperature}.")
    if top_k is not None and top_k < 1:
        raise CourseError(f"Top-k must be 1 or more, not {top_k}.")
    if top_p is not None and not 0 < top_p <= 1:
        raise CourseError(f"Top-p must be above 0 and at most 1, not {top_p}.")
    try:
        prompt.encode("utf-8")
    except UnicodeEncodeError:
        raise CourseError("The prompt is not valid text. Set your terminal to UTF-8 and retype it.") from None
