"""Known mistakes in `deal_cards`."""

from solutions.mistakes import Entries, Mistake
from solutions.mistakes.shapes import FLOAT_SIZE, SQUEEZED, STRIDES_ASSUMED

BASE = """
def deal_cards(deck: Tensor, n_player: int) -> Tensor:
    B, N = deck.shape
    rounds = deck.reshape(B, N // n_player, n_player)
    return rounds.transpose(1, 2)
"""

HANDS = "rounds.transpose(1, 2)"

MISTAKES: Entries = [
    Mistake(
        "dealt-in-runs",
        "Each player gets a run of neighbouring cards. A reshape alone keeps the reading order, "
        "and here neighbouring cards go to different players.",
        {HANDS: "deck.reshape(B, n_player, -1)"},
    ),
    Mistake(
        "rounds-not-hands",
        "Each row of your result is one round of the table. It should be one player's hand.",
        {HANDS: "rounds"},
    ),
    Mistake(
        "cut-the-wrong-way",
        "You cut the deck into P runs and then swap the axes. "
        "The cards that lie together make a round, not a hand.",
        {"N // n_player, n_player": "n_player, N // n_player"},
    ),
    Mistake("batch-moved", "You swap the batch axis with another. It must stay first.", {"(1, 2)": "(0, 1)"}),
    Mistake(
        "players-first",
        "The players' axis comes before the batch axis, which must stay first.",
        {HANDS: "rounds.permute(2, 0, 1)"},
    ),
    Mistake("float-size", FLOAT_SIZE, {"N // n_player": "N / n_player"}),
    Mistake(
        "always-float",
        "The hands are float32 whatever the deck is. A new tensor is float32 unless it is told otherwise.",
        {HANDS: f"{HANDS}.float()"},
    ),
    Mistake("strides-assumed", STRIDES_ASSUMED, {"deck.reshape": "deck.as_strided((B * N,), (1,)).reshape"}),
    Mistake("squeezed", SQUEEZED, {HANDS: f"{HANDS}.squeeze()"}),
]
