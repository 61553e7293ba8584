"""Plain data as bytes: one safetensors file, with a JSON tree that points into a flat tensor a dtype."""

import dataclasses
import json
import math
import struct
from collections import defaultdict
from typing import IO, Any

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor

from autograder.kit.observation import DTYPES, Opaque

MAX_MESSAGE_BYTES = 64_000_000


def dumps(data: Any) -> bytes:
    """Dataclasses are written as dicts, and come back as dicts."""
    flats: dict[str, list[np.ndarray]] = defaultdict(list)
    sizes: dict[str, int] = defaultdict(int)

    def store(numbers: np.ndarray) -> list[Any]:
        kind = numbers.dtype.name
        flats[kind].append(numbers.reshape(-1))
        sizes[kind] += numbers.size
        return [kind, sizes[kind] - numbers.size, numbers.shape]

    def encode(value: Any) -> Any:
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, Tensor):
            numbers = (value.float() if value.dtype == torch.bfloat16 else value).numpy()
            return {"tensor": [str(value.dtype), *store(numbers)]}
        if isinstance(value, list):
            return [encode(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": [encode(item) for item in value]}
        if isinstance(value, bytes):
            return {"bytes": store(np.frombuffer(value, np.uint8))}
        if isinstance(value, Opaque):
            return {"opaque": value.kind}
        items = vars(value) if dataclasses.is_dataclass(value) else value
        return {"dict": [[encode(key), encode(item)] for key, item in items.items()]}

    tree = np.frombuffer(json.dumps(encode(data)).encode(), np.uint8)
    return safetensors.numpy.save({"tree": tree} | {kind: np.concatenate(it) for kind, it in flats.items()})


def loads(content: bytes) -> Any:
    flats = safetensors.numpy.load(content)

    def fetch(kind: str, start: int, shape: list[int]) -> np.ndarray:
        return flats[kind][start : start + math.prod(shape)].reshape(shape)

    def decode(value: Any) -> Any:
        if isinstance(value, list):
            return [decode(item) for item in value]
        if not isinstance(value, dict):
            return value
        ((tag, body),) = value.items()
        if tag == "tensor":
            tensor = torch.from_numpy(fetch(*body[1:]))
            return tensor.to(DTYPES[body[0]]) if str(tensor.dtype) != body[0] else tensor
        if tag == "dict":
            return {decode(key): decode(item) for key, item in body}
        if tag == "bytes":
            return fetch(*body).tobytes()
        return tuple(decode(body)) if tag == "tuple" else Opaque(str(body))

    return decode(json.loads(flats["tree"].tobytes()))


def send(stream: IO[bytes], content: bytes) -> None:
    stream.write(struct.pack("<Q", len(content)) + content)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes:
    """The next message, or nothing if the other side is gone or sent too much."""
    header = stream.read(8)
    size = struct.unpack("<Q", header)[0] if len(header) == 8 else 0
    content = stream.read(size) if size <= MAX_MESSAGE_BYTES else b""
    return content if len(content) == size else b""
