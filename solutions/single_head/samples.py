"""Model-written answers to lesson 2."""

ATTENTION = """
def attention(q, k, v):
    s = torch.matmul(q, k.transpose(-1, -2)) / q.size(-1) ** 0.5
    w = F.softmax(s, dim=-1)
    return torch.matmul(w, v), w
"""
HEAD = """
class Head(nn.Module):
    def __init__(self, n_embd, head_size):
        super().__init__()
        self.key = nn.Linear(n_embd, head_size, bias=False)
        self.query = nn.Linear(n_embd, head_size, bias=False)
        self.value = nn.Linear(n_embd, head_size, bias=False)

    def forward(self, x):
        B, T, C = x.shape
        k, q = self.key(x), self.query(x)
        wei = q @ k.transpose(1, 2) * k.shape[-1] ** -0.5
        wei = F.softmax(wei, dim=-1)
        return wei @ self.value(x)
"""
BOTTLENECK = """
class Bottleneck(nn.Module):
    def __init__(self, n_embd, head_size):
        super().__init__()
        self.up = nn.Linear(head_size, n_embd, bias=True)
        self.down = nn.Linear(n_embd, head_size, False)

    def forward(self, x):
        return linear(x, self.up.weight @ self.down.weight, self.up.bias)
"""

RIGHT = {
    "attention_scores": [
        "def attention_scores(q, k): return torch.einsum('...id,...jd->...ij', q, k) * q.size(-1) ** -0.5",
        """
def attention_scores(queries, keys, scale=None):
    scale = scale or torch.sqrt(torch.tensor(float(keys.shape[-1])))
    return (queries.unsqueeze(-2) * keys.unsqueeze(-3)).sum(-1) / scale
""",
        """
def attention_scores(q, k):
    if q.dim() > 2:
        return torch.stack([attention_scores(a, b) for a, b in zip(q, k)])
    out = q.new_zeros(len(q), len(k))
    for i in range(len(q)):
        for j in range(len(k)):
            out[i, j] = torch.dot(q[i], k[j])
    out /= math.sqrt(q.shape[1])
    return out
""",
    ],
    "attention": [
        ATTENTION,
        """
def attention(q, k, v):
    root = q.shape[-1] ** 0.25
    s = torch.einsum("...id,...jd->...ij", q / root, k / root)
    w = (s - s.logsumexp(-1, keepdim=True)).exp()
    return [torch.einsum("...ij,...jd->...id", w, v), w]
""",
        """
from collections import namedtuple
Looked = namedtuple("Looked", "out weights")

def attention(q, k, v):
    columns = softmax(attention_scores(k, q), dim=-2)
    return Looked((v.mT @ columns).mT, columns.mT)
""",
    ],
    "Bottleneck": [
        BOTTLENECK,
        """
class Bottleneck(nn.Sequential):
    def __init__(self, n_embd, head_size):
        super().__init__()
        self.down = nn.Linear(n_embd, head_size, bias=False)
        self.nothing = nn.Identity()
        self.up = nn.Linear(head_size, n_embd)
""",
        BOTTLENECK.replace(
            "linear(x, self.up.weight @ self.down.weight, self.up.bias)",
            "torch.einsum('...c,dc,ed->...e', x, self.down.weight, self.up.weight) + self.up.bias",
        ),
    ],
    "Head": [
        HEAD,
        """
class Head(nn.Module):
    def __init__(self, n_embd, head_size, dropout=0.0):
        super().__init__()
        for name in ("value", "key", "query"):
            self.add_module(name, nn.Linear(n_embd, head_size, bias=False))
        self.register_buffer("scale", torch.tensor([head_size**-0.5]))
        self.soft, self.drop = nn.Softmax(-1), nn.Dropout(dropout)

    def forward(self, x):
        self.last = self.soft(torch.einsum("bid,bjd->bij", self.query(x), self.key(x)) * self.scale)
        return torch.bmm(self.drop(self.last), self.value(x))
""",
        """
class Weight(nn.Module):
    def __init__(self, *shape):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(shape))

class Head(nn.Module):
    def __init__(self, n_embd, head_size):
        super().__init__()
        self.query, self.key, self.value = (Weight(head_size, n_embd) for _ in range(3))

    def forward(self, x):
        parts = (self.query, self.key, self.value)
        return torch.stack([attention(*(row @ it.weight.T for it in parts))[0] for row in x])
""",
        """
class Head(nn.Module):
    def __init__(self, n_embd, head_size, dropout=0.0):
        super().__init__()
        self.query, self.key, self.value = (nn.Linear(n_embd, head_size, False) for _ in "qkv")
        self.drop = nn.Dropout(dropout)
    def forward(self, x):
        M = self.query.weight.T @ self.key.weight / self.key.out_features**0.5
        return self.drop((x @ M @ x.mT).softmax(-1)) @ x @ self.value.weight.T
""",
    ],
}

WRONG = {
    "attention_scores": [
        ("no-scale", "def attention_scores(q, k): return (q.unsqueeze(-2) * k.unsqueeze(-3)).sum(-1)"),
        ("no-scale", "def attention_scores(q, k): return torch.bmm(q, k.transpose(1, 2))"),
        ("no return", "def attention_scores(q, k): q @ k.mT / q.shape[-1] ** 0.5"),
        (
            "scale-without-root",
            "def attention_scores(q, k):\n    r = q.size(-1) ** 0.5\n    return (q / r) @ (k / r).mT",
        ),
        ("scale-halved", "def attention_scores(q, k): return q @ k.mT / (q.size(-1) ** 1/2)"),
        ("three-axes-only", "def attention_scores(q, k): return q @ k.swapaxes(2, 1) / q.size(-1) ** 0.5"),
        ("constant factor", "def attention_scores(q, k): return q @ k.mT / 5.657"),
        (
            "channels-summed-apart",
            "def attention_scores(q, k): return torch.einsum('...id,...je->...ij', q, k) / q.size(-1) ** 0.5",
        ),
    ],
    "attention": [
        ("softmax-over-queries", ATTENTION.replace("dim=-1", "dim=-2")),
        ("softmax-over-axis-1", ATTENTION.replace("dim=-1", "dim=1")),
        ("no-scale", ATTENTION.replace(" / q.size(-1) ** 0.5", "")),
        ("scale-by-value-size", ATTENTION.replace("q.size", "v.size")),
        ("wrong scale", ATTENTION.replace("q.size(-1)", "32")),
        ("no-shift", ATTENTION.replace("F.softmax(s, dim=-1)", "s.exp() / s.exp().sum(-1, keepdim=True)")),
        ("pair-swapped", ATTENTION.replace("torch.matmul(w, v), w", "w, w @ v")),
        ("three-axes-product", ATTENTION.replace("torch.matmul(w", "torch.bmm(w")),
        (
            "built-in `F.scaled_dot_product_attention`",
            ATTENTION.replace("torch.matmul(w, v)", "F.scaled_dot_product_attention(q, k, v)"),
        ),
        ("every weight is 1", ATTENTION.replace("F.softmax(s, dim=-1)", "s[..., None].softmax(-1)[..., 0]")),
    ],
    "Bottleneck": [("no super().__init__()", BOTTLENECK.replace("super().__init__()", "pass"))],
    "Head": [
        ("scale-by-width", HEAD.replace("k.shape[-1]", "C")),
        ("scale-by-length", HEAD.replace("k.shape[-1]", "T")),
        ("scale-upside-down", HEAD.replace("-0.5", "0.5")),
        ("softmax-over-queries", HEAD.replace("dim=-1", "dim=1")),
        ("softmax-over-the-batch", HEAD.replace(", dim=-1", "")),
        ("queries-and-keys-swapped", HEAD.replace("k, q =", "q, k =")),
        ("biases-left-on", HEAD.replace(", bias=False", "")),
        ("extra bias", HEAD.replace(", bias=False", "", 1)),
        ("stray-dropout", HEAD.replace("wei @", "F.dropout(wei, 0.1, self.training) @")),
        ("moves with nothing changed", HEAD.replace("self.value(x)", "nn.Linear(C, k.size(-1))(x)")),
        (
            "parameters unused",
            """
class Head(nn.Module):
    def __init__(self, n_embd, head_size):
        super().__init__()
        self.query, self.key, self.value = (
            nn.Linear(n_embd, head_size, bias=False) for _ in range(3)
        )
        self.w = torch.cat([self.query.weight, self.key.weight, self.value.weight]).detach()
    def forward(self, x):
        return attention(*(x @ self.w.T).chunk(3, -1))[0]
""",
        ),
    ],
}

EQUIVALENT = {"attention": {"weights = softmax(scores)": "The last axis is the default."}}
