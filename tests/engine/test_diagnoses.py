"""General diagnoses and watchers, which hold for any exercise. No known mistake takes part."""

import re
from dataclasses import replace

import numpy as np
import pytest
import torch

from autograder.authoring.evidence import verdict_on
from autograder.authoring.library import answer_in
from autograder.authoring.live_key import LiveKey
from autograder.kit import chance
from autograder.kit.observation import Opaque
from autograder.running import wire
from autograder.showing.html import verdict_html
from autograder.showing.text import verdict_text
from tests.support import COURSE


class NoKnownMistakes(LiveKey):
    def suite(self, name):
        return replace(super().suite(name), mistakes=list)


KEY = NoKnownMistakes(COURSE)
HEAD = """
class Head(nn.Module):
    def __init__(self, n_embd, head_size):
        super().__init__()
        self.query = nn.Linear(n_embd, head_size, bias=False)
        self.key = nn.Linear(n_embd, head_size, bias=False)
        self.value = nn.Linear(n_embd, head_size, bias=False)
    def forward(self, x):
        return attention(self.query(x), self.key(x), self.value(x))[0]
"""


def verdict(name, source):
    return verdict_on(KEY, name, answer_in(COURSE, name, source))


def scores(*lines):
    body = "\n    ".join(["s = q @ k.mT / q.shape[-1] ** 0.5", *lines])
    return verdict("attention_scores", f"def attention_scores(q, k):\n    {body}")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("return s.mT", "Tk, Tq) where"),
        ("return s * q.shape[-1] ** 0.5", "that is √D"),
        ("return s + 2", "same amount, +2"),
        ("return -s", "opposite sign"),
        ("return s.flip(-1)", "backwards along the Tk axis"),
        ("return s.mT.reshape(s.shape)", "wrong places"),
        ("return s[:1].expand(s.shape)", "only at the first index"),
        ("return s[None]", "an axis of size 1"),
        ("return s.sum(-1)", "lost the Tk axis"),
        ("return (s - 99).sqrt()", "`sqrt` gives NaN in line 3"),
        ("s", "`return` missing"),
        ("return s.tolist()", "is a `list`"),
        ("return s.float()", "torch.float64"),
        ("return s.detach()", "cut off from autograd"),
        ("return q @ k.detach().mT / q.shape[-1] ** 0.5", "gradient of k"),
        ("q.view(-1); return s", "not contiguous"),
        ("k.data.zero_(); return s", "changes its argument `k`"),
        ("torch.set_grad_enabled(False); return s", "switched off"),
        ("return q @ k", "size D="),
        ("return s ^ 3", "exclusive or"),
        ("return s.masked_fill(not s > 0, 0)", "`~`"),
        ("return s + torch.randint(3, 2)", "`randint` does not take"),
        ("assert q.shape == k.shape", "Your own check refuses"),
        ("return s / scale", "`scale` is not defined"),
        ("F.scaled_dot_product_attention(q, k, k); return s", "ruled out"),
    ],
)
def test_a_wrong_result_is_described(line, said):
    found = scores(line)
    assert found.status == "failed"
    assert said in found.cause


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("super().__init__()", "pass", "super().__init__()"),
        ("self.key", "self.k", "`k.weight` where the statement names `key.weight`"),
        (", bias=False", "", "asks for no bias"),
        ("(n_embd, head_size, b", "(head_size, n_embd, b", "(inputs, outputs)"),
        ("self.key = nn.Linear(n_embd, head_size, bias=False)", "self.key = self.query", "one tensor"),
        ("self.key(x)", "self.key", "`Linear` layer is used as if it were a tensor"),
        ("def forward", "def foward", "no method named `forward`"),
    ],
)
def test_a_wrong_module_is_described(old, new, said):
    assert said in verdict("Head", HEAD.replace(old, new)).cause


def test_a_second_longer_name_for_a_layer_is_no_extra_parameter():
    source = HEAD.replace(
        "    def forward", "        self.all = nn.ModuleList([self.query, self.key])\n    def forward"
    )
    assert verdict("Head", source).passed


@pytest.mark.parametrize(
    "zeros",
    [
        "torch.zeros(s.shape, dtype=s.dtype, device=s.device)",
        "torch.zeros(s.shape, dtype=s.dtype, device=s.device.type)",
        "torch.zeros(s.shape).to(s)",
        "torch.zeros(s.shape).type_as(s)",
        "torch.zeros(s.shape).to(s.device, s.dtype)",
        "torch.zeros_like(s)",
        "s.new_zeros(s.shape)",
        "torch.tensor(0.0)",
        "0 * s.sum().item()",
        "0 * s[..., torch.arange(s.shape[-1])]",
        "0 * torch.rand(s.shape, device=s.device, generator=torch.Generator(s.device))",
        "0 * torch.vmap(torch.sin)(s)",
    ],
)
def test_what_would_work_on_a_gpu_passes(zeros):
    assert scores(f"return s + {zeros}").passed


@pytest.mark.parametrize(
    "result",
    [
        "s + torch.zeros(s.shape)",
        "s + torch.zeros(s.shape, device='cpu')",
        "s.cpu()",
        "s + 0 * s.cpu()",
        "s * torch.FloatTensor([1])",
    ],
)
def test_what_would_fail_on_a_gpu_costs_a_little(result):
    found = scores(f"return {result}")
    assert found.kind == "device"
    assert 0.9 * found.max_points < found.points < found.max_points


def test_hiding_the_wrong_entries_is_not_taken_for_a_shift():
    source = (
        "def top_k_filter(logits, k): return logits.masked_fill(logits < logits.amax(-1, True), -math.inf)"
    )
    found = verdict("top_k_filter", source)
    assert found.status == "failed"
    assert "same amount" not in found.cause


@pytest.mark.parametrize(("ending", "kind"), [("[:-1]", "stops early"), (" + [0]", "goes on too long")])
def test_a_list_that_starts_right_is_told_its_length(ending, kind):
    right = KEY.reference("bpe_encode").source.replace("def bpe_encode", "def right")
    found = verdict("bpe_encode", f"{right}\ndef bpe_encode(*args):\n    return right(*args){ending}")
    assert found.kind == kind


@pytest.mark.parametrize("name", ["LayerNorm", "rms_normalize"])
def test_a_changed_default_is_named(name):
    source = re.sub(r"(eps: float = )[\w.-]+", r"\g<1>0.01", KEY.reference(name).source)
    assert "`eps` to its default: yours is 0.01, the blank's is 1e-0" in verdict(name, source).cause


def test_rounding_is_not_blamed_on_the_one_row_that_chance_got_right():
    assert scores("return torch.cat([s[:1], s[1:] * (1 + 0.004 * s[1:].sin())])").kind == "nearly right"


def test_a_likeness_on_a_batch_of_one_names_no_mistake():
    key = LiveKey(COURSE)
    source = key.reference("CausalHead").source.replace("x.shape[1]", "x.shape[0]")
    assert "no mask" not in verdict_on(key, "CausalHead", answer_in(COURSE, "CausalHead", source)).cause


def test_an_exception_shows_the_students_line_and_none_of_the_graders():
    text = verdict_text(scores("return q @ k"))
    assert "line 3: `return q @ k`" in text
    assert "Tq=" in text
    assert "autograder" not in text


def test_a_picture_has_a_text_twin_and_students_text_stays_text():
    found = scores("print('<script>\\x1b[2J')", "return s + 1")
    html, text = verdict_html(found), verdict_text(found)
    assert all(title in html for title in ("yours", "expected", "difference", "Tq ↓", "&lt;script&gt;"))
    assert "<script>" not in html
    assert "\x1b" not in text
    assert found.evidence.entries[0][1] in text


def test_plain_data_crosses_the_wire_whole():
    data = {(1, 2): [b"\xff", None, float("inf"), Opaque("set")], "t": torch.tensor([[True], [False]])}
    back = wire.loads(wire.dumps(data))
    assert back[1, 2] == data[1, 2]
    assert back["t"].dtype == torch.bool
    assert back["t"].tolist() == [[True], [False]]


@pytest.mark.parametrize(("trials", "p"), [(50, 0.5), (2000, 0.01), (400, 0.9)])
def test_the_false_alarm_rate_is_within_its_bound(trials, p):
    counts = np.arange(trials + 1)
    binomial = torch.distributions.Binomial(trials, torch.tensor(p, dtype=torch.float64))
    chances = binomial.log_prob(torch.tensor(counts, dtype=torch.float64)).exp().numpy()
    alarms = np.array([chance.surprising_counts(count, trials, p) for count in counts])
    assert 0 < chances[alarms].sum() < chance.ALARM
