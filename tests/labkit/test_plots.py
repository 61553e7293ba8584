import io
import math
import re
import subprocess
import sys

import matplotlib.image
import pytest
import torch
from IPython.core.formatters import DisplayFormatter

from autograder.common.errors import CourseError
from labkit.plots.attention import attention_map, head_grid, head_maps
from labkit.plots.charts import curves, likeliest, shaded_text
from labkit.plots.diagrams import block_diagram, gpt_diagram, head_diagram, multi_head_diagram
from labkit.plots.style import figure, visible
from labkit.plots.tensors import tiles
from labkit.plots.tokens import token_chips
from labkit.plots.tuning import before_and_after, low_rank

pytestmark = pytest.mark.filterwarnings("error")

# Mathtext would choke on "$^$", and the font has no Chinese.
AWKWARD = ["$^$", " ", "\n", "中"]
WEIGHTS = torch.linspace(0, 1, 16, requires_grad=True).reshape(4, 4)
PICTURES = {
    "attention_map": lambda: attention_map(WEIGHTS, AWKWARD, title="$^$"),
    "head_maps": lambda: head_maps(WEIGHTS.expand(3, 4, 4), AWKWARD, title="$^$"),
    "head_grid": lambda: head_grid({"scores": WEIGHTS[:3]}),
    "masks": lambda: head_maps(WEIGHTS.expand(3, 4, 4) > 0.5, AWKWARD, columns=3),
    "curves": lambda: curves(
        [1, 2, 4, 8], {"a": {"b": WEIGHTS[0], "c": [1, 2, math.nan, 3]}}, xlabel="x", log_x=True
    ),
    "long_legend": lambda: curves(
        [1], {"a": {f"post-norm, rate 0.00{i}": [i] for i in range(4)}}, xlabel="x"
    ),
    "likeliest": lambda: likeliest({"$^$": WEIGHTS[0]}, AWKWARD),
    "tiles": lambda: tiles({"$^$": torch.arange(4).reshape(2, 1, 2)}, symbols=AWKWARD),
    "head_diagram": head_diagram,
    "multi_head_diagram": multi_head_diagram,
    "gpt_diagram": gpt_diagram,
    "pre_norm": block_diagram,
    "post_norm": lambda: block_diagram(post_norm=True),
}


def texts(artists):
    return [artist.get_text() for artist in artists]


@pytest.mark.parametrize("name", PICTURES)
def test_a_notebook_shows_an_opaque_picture_with_nothing_cut_off(name):
    data, _ = DisplayFormatter().format(PICTURES[name]())
    pixels = matplotlib.image.imread(io.BytesIO(data["image/png"]))
    assert (pixels[..., 3] == 1).all()
    assert pixels[..., :3].min() < 0.3
    assert all((edge == 1).all() for edge in (pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]))


def test_drawing_leaves_pyplot_and_the_settings_alone():
    script = """
import sys, matplotlib
before = matplotlib.rcParams.copy()
from labkit.plots.diagrams import head_diagram
head_diagram()._repr_mimebundle_()
assert dict.items(matplotlib.rcParams) == dict.items(before) and "matplotlib.pyplot" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_figure_gives_axes_as_subplots_does():
    fig, axes = figure(2, 3, width=5, height=4)
    assert axes.shape == (2, 3)
    assert fig.get_size_inches().tolist() == [5, 4]


@pytest.mark.parametrize(
    ("token", "label"),
    [(" the", "␣the"), ("\n", "↵"), ("\t", "⇥"), ("é", "é"), ("中", "U+4E2D"), ("\0", "U+0000")],
)
def test_every_token_has_a_visible_label(token, label):
    assert visible(token) == label


def test_a_map_has_queries_down_and_keys_across():
    weights = torch.tensor([[0.25, 0.75, 0.0], [0.999, 0.0, 0.001]])
    ax = attention_map(weights, "a b", queries="xy").axes[0]
    assert texts(ax.get_xticklabels()) == ["a", "␣", "b"]
    assert texts(ax.get_yticklabels()) == ["x", "y"]
    assert ax.images[0].get_array().tolist() == weights.tolist()
    assert texts(ax.texts) == [".25", ".75", "0", "1.00", "0", ".00"]


def test_heads_share_one_colour_scale():
    fig = head_maps(torch.stack([torch.eye(3), torch.full((3, 3), 1 / 3)]), "abc")
    assert [ax.images[0].get_clim() for ax in fig.axes[:2]] == [(0, 1), (0, 1)]


def test_bars_are_the_likeliest_tokens_in_order():
    ax = likeliest({"next": torch.tensor([0.125, 0.25, 0.625])}, "ab ", top=2).axes[0]
    assert texts(ax.get_xticklabels()) == ["␣", "b"]
    assert [bar.get_height() for bar in ax.patches] == [0.625, 0.25]


def test_tiles_follow_reading_order_not_memory():
    ax = tiles({"transposed": torch.arange(6).reshape(2, 3).T}).axes[0]
    by_place = sorted(ax.texts, key=lambda text: text.get_position()[::-1])
    assert texts(by_place) == ["0", "3", "1", "4", "2", "5"]


def test_the_bars_are_the_scores():
    (ax,) = before_and_after({"a": (0.25, 0.5), "b": (0.0, 1.0)}, "accuracy", percent=True).axes
    assert [bar.get_width() for bar in ax.patches] == [0.25, 0.0, 0.5, 1.0]
    assert [text.get_text() for text in ax.texts] == ["25%", "0%", "50%", "100%"]


def test_an_update_is_drawn_to_scale():
    (ax,) = low_rank(torch.ones(6, 8), torch.zeros(6, 2), torch.ones(2, 8)).axes
    extents = [image.get_extent() for image in ax.images]
    assert [(round(bottom - top), round(right - left)) for left, right, bottom, top in extents] == [
        (6, 8),
        (6, 2),
        (2, 8),
    ]


def test_a_token_stays_text_in_its_chip():
    chips = token_chips({"<i>": ["<b> &", b"\xe7"]})
    assert repr(chips) == r"<i> (2): <b>␣&|\xe7"
    assert "&lt;i&gt;" in chips._repr_html_()
    assert "&lt;b&gt;␣&amp;" in chips._repr_html_()


@pytest.mark.parametrize(
    "draw",
    [
        lambda: attention_map(torch.ones(1, 3, 3), "abc"),
        lambda: head_maps(torch.ones(2, 3, 3), "abcd"),
        lambda: tiles({"four axes": torch.ones(1, 2, 3, 4)}),
        lambda: tiles({"too many": torch.ones(100, 100)}),
    ],
)
def test_a_wrong_shape_is_explained(draw):
    with pytest.raises(CourseError, match=r"shape|slice"):
        draw()


def test_shaded_text_is_text_in_any_script():
    html = shaded_text({"<好>": ("< 中", torch.tensor([0.0, 0.5, 2.0]))})._repr_html_()
    assert "&lt;好&gt;" in html
    assert re.findall(r"#e69f00(..)\">(.*?)</span>", html) == [("00", "&lt;"), ("80", "␣"), ("ff", "中")]


def test_a_baseline_is_a_named_line_at_its_level():
    picture = before_and_after({"a": (0.1, 0.9)}, "accuracy", percent=True, baselines={"commonest": 0.92})
    (line,) = picture.axes[0].lines
    assert (line.get_label(), line.get_xdata()[0]) == ("commonest", 0.92)
