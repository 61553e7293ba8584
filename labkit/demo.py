"""A small model trained on the tales, so that lessons can show the real thing before it is built.

It runs on PyTorch's built-in layers, and computes the same function as the course's GPT.
"""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from autograder.common.errors import CourseError
from autograder.common.layout import DATA
from autograder.common.progress import track
from labkit.inputs import check_characters, check_seed, whole_number

CHECKPOINT = DATA / "demo.safetensors"
FORMAT_VERSION = "1"
SIZES = ("block_size", "n_embd", "n_head", "n_layer")

# While NAME_TEXT's name is written for the second time, this (layer, head) looks at the first time,
# at the letter that must come next. `python -m autograder.authoring.make_demo` measures every head.
NAME_HEAD = (1, 2)
NAME_TEXT = "Quilump was lonely. So Quilump"

# PyTorch's names for the parts of a layer, and the course's.
COURSE_NAMES = {
    "self_attn.in_proj_": "attn.qkv.",
    "self_attn.out_proj.": "attn.proj.",
    "norm1.": "ln1.",
    "norm2.": "ln2.",
    "linear1.": "ffn.up.",
    "linear2.": "ffn.down.",
}


@dataclass(frozen=True)
class LayerTrace:
    """What one layer's attention read and computed."""

    x: Tensor  # (1, T, C), the block's input
    normed: Tensor  # (1, T, C), what the attention reads
    q: Tensor  # (1, H, T, D)
    k: Tensor
    v: Tensor
    weights: Tensor  # (1, H, T, T)


class DemoModel(nn.Module):
    """A character model over the vocabulary `chars`: ids (B, T) to logits (B, T, V)."""

    def __init__(self, chars: str, block_size: int, n_embd: int, n_head: int, n_layer: int) -> None:
        super().__init__()
        self.chars, self.vocab_size = chars, len(chars)
        self.block_size, self.n_embd, self.n_head, self.n_layer = block_size, n_embd, n_head, n_layer
        self.token_emb = nn.Embedding(self.vocab_size, n_embd)
        self.pos_emb = nn.Embedding(block_size, n_embd)
        gelu = partial(F.gelu, approximate="tanh")
        layer = nn.TransformerEncoderLayer(
            n_embd, n_head, 4 * n_embd, dropout=0.0, activation=gelu, batch_first=True, norm_first=True
        )
        self.encoder = nn.TransformerEncoder(layer, n_layer, nn.LayerNorm(n_embd), enable_nested_tensor=False)

    def forward(self, idx: Tensor) -> Tensor:
        x, mask = self._embed(idx)
        return F.linear(self.encoder(x, mask, is_causal=True), self.token_emb.weight)

    def _embed(self, idx: Tensor) -> tuple[Tensor, Tensor]:
        """The first layer's input, and PyTorch's additive mask for it."""
        T = idx.shape[1]
        if not 0 < T <= self.block_size:
            raise CourseError(f"The demo model reads 1 to {self.block_size} characters at once, not {T}.")
        x = self.token_emb(idx) + self.pos_emb.weight[:T]
        return x, nn.Transformer.generate_square_subsequent_mask(T, x.device, x.dtype)

    def encode(self, text: str) -> list[int]:
        check_characters(text, self.chars)
        return [self.chars.index(char) for char in text]

    def decode(self, ids: list[int]) -> str:
        return "".join(map(self.chars.__getitem__, ids))

    @torch.no_grad()
    def write(self, prompt: str, tokens: int, seed: int = 0) -> str:
        """The prompt and `tokens` more characters. An empty prompt starts a new tale."""
        check_characters(prompt, self.chars)
        whole_number("tokens", tokens, 0)
        check_seed(seed)
        generator = torch.Generator().manual_seed(seed)
        text = prompt
        for _ in track(range(tokens), "Writing"):
            logits = self(torch.tensor([self.encode(text[-self.block_size :] or "\n")]))
            text += self.chars[int(torch.multinomial(logits[0, -1].softmax(0), 1, generator=generator))]
        return text

    @torch.no_grad()
    def trace(self, text: str) -> list[LayerTrace]:
        """Read `text`, and return one record a layer."""
        x, mask = self._embed(torch.tensor([self.encode(text)], dtype=torch.long))
        records = []
        for layer in self.encoder.layers:
            attn, normed = layer.self_attn, layer.norm1(x)
            _, weights = attn(normed, normed, normed, attn_mask=mask, average_attn_weights=False)
            packed = F.linear(normed, attn.in_proj_weight, attn.in_proj_bias)
            q, k, v = packed.unflatten(2, (3, self.n_head, -1)).permute(2, 0, 3, 1, 4).contiguous()
            records.append(LayerTrace(x, normed, q, k, v, weights))
            x = layer(x, mask, is_causal=True)
        return records

    def weights(self) -> dict[str, Tensor]:
        """A copy of the state dict, under the names of the course's GPT."""
        state = {_course_name(name): tensor.clone() for name, tensor in self.state_dict().items()}
        return state | {"lm_head.weight": state["token_emb.weight"]}


def _course_name(name: str) -> str:
    name = name.replace("encoder.layers.", "blocks.").replace("encoder.norm.", "ln_f.")
    for built_in, ours in COURSE_NAMES.items():
        name = name.replace(built_in, ours)
    return name


def save(model: DemoModel, path: Path) -> None:
    """Store the model with its sizes and vocabulary, under the names of the course's GPT."""
    config = {"chars": model.chars} | {size: getattr(model, size) for size in SIZES}
    tensors = {_course_name(name): tensor for name, tensor in model.state_dict().items()}
    save_file(tensors, path, {"format_version": FORMAT_VERSION, "config": json.dumps(config)})


def load(path: Path = CHECKPOINT) -> DemoModel:
    """A fresh copy of the trained model, in eval mode. The global random state is left as it was."""
    with safe_open(path, "pt") as file:
        metadata = file.metadata() or {}
    if metadata.get("format_version") != FORMAT_VERSION:
        raise CourseError(f"{path} is not a demo model of this version of the course. Install it afresh.")
    with torch.random.fork_rng(devices=[]):
        model = DemoModel(**json.loads(metadata["config"]))
    tensors = load_file(path)
    model.load_state_dict({name: tensors[_course_name(name)] for name in model.state_dict()})
    return model.eval()
