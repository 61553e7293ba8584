"""Variations on a sample answer."""


def edited(source: str, *pairs: str) -> str:
    """The source with each old text replaced by the new one after it."""
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in source, old
        source = source.replace(old, new)
    return source
