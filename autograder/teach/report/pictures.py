"""Pictures that were pasted into Markdown. In an answer's text, each is a `data:` address."""

import re
from typing import Any
from urllib.parse import unquote

KINDS = ("image/png", "image/jpeg", "image/gif", "image/webp")
PICTURE = re.compile(rf"(data:(?:{'|'.join(KINDS)});base64,[A-Za-z0-9+/=]+)")
MAX_PICTURE_CHARACTERS = 20_000_000
"""The limit for all the pictures of one text together."""
LEFT_OUT = "too-large"
ATTACHMENT = re.compile(r"attachment:((?:[^\n()\"'<>]|\(\d+\)){1,200}?)(?= ?\"|[)'>]|$)", re.MULTILINE)


def attached_pictures(cell: dict[str, Any]) -> dict[str, dict[str, str]]:
    """A cell's pictures, as nbformat stores them, without anything else that was attached."""
    found, attachments = {}, cell.get("attachments")
    for name, bundle in attachments.items() if isinstance(attachments, dict) else ():
        for kind in KINDS if isinstance(bundle, dict) else ():
            lines = bundle[kind] if isinstance(bundle.get(kind), list) else [bundle.get(kind) or ""]
            data = "".join("".join(map(str, lines)).split())
            if PICTURE.fullmatch(f"data:{kind};base64,{data}"):
                found[name] = {kind: data}
    return found


def inline_pictures(cell: dict[str, Any]) -> str:
    """The cell's source, with its attachments in the places that name them."""
    addresses = {
        name: f"data:{kind};base64,{data}"
        for name, bundle in attached_pictures(cell).items()
        for kind, data in bundle.items()
    }
    room = 3 * sum(map(len, addresses.values()))  # or a picture named a million times would fill the memory

    def address(match: re.Match[str]) -> str:
        nonlocal room
        found = addresses.get(match[1]) or addresses.get(unquote(match[1]), "")
        room -= len(found)
        return (found or match[0]) if room >= 0 else LEFT_OUT

    return ATTACHMENT.sub(address, cell["source"]) if addresses else cell["source"]


def truncate(text: str, characters: int, picture_characters: int = MAX_PICTURE_CHARACTERS) -> str:
    """Cut a text to these limits.

    Words and pictures each have their own limit, so that a picture never cuts off the words after it.
    """
    kept = []
    for index, part in enumerate(PICTURE.split(text)):
        if index % 2:
            picture_characters -= len(part)
            kept.append(part if picture_characters >= 0 else LEFT_OUT)
        else:
            kept.append(part[:characters])
            if (characters := characters - len(part)) <= 0:
                break
    return "".join(kept)
