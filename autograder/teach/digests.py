"""Short fingerprints, by which a change is noticed."""

import hashlib
from collections.abc import Iterable


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]


def files_digest(files: Iterable[tuple[str, bytes]]) -> str:
    return digest(sorted((name, hashlib.sha256(data).hexdigest()) for name, data in files))


def file_digest(name: str, data: bytes) -> str:
    return files_digest([(name, data)])
