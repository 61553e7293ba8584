"""Lesson 2."""

from solutions.mistakes import Borrow, Mistake, Mistakes

MISTAKES: Mistakes = {
    "attention_scores": [
        Mistake(
            "no-scale",
            "Your scores are plain dot products, with no scale. A sum of D terms spreads like √D, "
            "so in a wide head the softmax would put nearly all its weight on one key.",
            {" / math.sqrt(D)": ""},
        ),
        Mistake(
            "scale-without-root",
            "Your scores are divided by D, not by its square root, so the weights come out too flat.",
            {"math.sqrt(D)": "D"},
        ),
    ],
    "Head": [
        Borrow("attention_scores", ["no-scale", "scale-without-root"]),
    ],
}
