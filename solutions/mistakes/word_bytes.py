"""Mistakes in spelling a word as bytes, before any merge."""

from solutions.mistakes import Mistake

BYTES = '[bytes([byte]) for byte in word.encode("utf-8")]'

STARTS_FROM_CHARACTERS = Mistake(
    "characters-not-bytes",
    "Your first tokens are whole characters. Beyond ASCII a character is several bytes, and each of "
    "those starts as a token of its own.",
    {BYTES: '[char.encode("utf-8") for char in word]'},
)

CODE_POINTS = Mistake(
    "code-points",
    "You take each character's code point for a byte. That agrees with UTF-8 only for ASCII.",
    {BYTES: "[bytes([ord(char)]) for char in word]"},
)
BYTES_OF_AN_INT = Mistake(
    "bytes-of-an-int",
    "Your tokens are runs of zero bytes. Given an int n, `bytes` makes n zeros, and not the byte n.",
    {"bytes([byte])": "bytes(byte)"},
)
TIDIED = [
    Mistake(
        "lower-cased",
        "You change capitals to small letters, as BERT's tokenizer does. BPE loses nothing.",
        {"word.encode": "word.lower().encode"},
    ),
    Mistake(
        "stripped",
        "You strip the blanks from each word. A word keeps the space before it, so that nothing is lost.",
        {"word.encode": "word.strip().encode"},
    ),
]
