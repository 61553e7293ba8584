"""Model-written answers to lesson 2."""

RIGHT = {
    "attention_scores": [
        """
def attention_scores(q, k):
    return torch.einsum("...id,...jd->...ij", q, k) * q.size(-1) ** -0.5
""",
    ],
}

WRONG = {
    "attention_scores": [
        ("no-scale", "def attention_scores(q, k): return (q.unsqueeze(-2) * k.unsqueeze(-3)).sum(-1)"),
        ("no return", "def attention_scores(q, k): q @ k.mT / q.shape[-1] ** 0.5"),
    ],
}

EQUIVALENT = {}
