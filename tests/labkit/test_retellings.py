"""The tales as fine-tuning data, and the figures that go with it."""

import torch

from labkit import demo
from labkit.plots.tuning import before_and_after, low_rank
from labkit.retellings import AGAIN, END, LONGEST_CHAT, REPLY, Chat, in_dialect, make_chats


def test_the_dialect_changes_whole_words_only():
    assert (
        in_dialect("Then the otter said: a band, and another") == "Then ye otter quoth: yon band, an' another"
    )


def test_a_chat_is_written_with_its_markers():
    assert Chat("Al ran.", (("Who?", "Al"), (AGAIN, "Al"))).text == "Al ran.■Who?▶Al■Pardon?▶Al■"


def test_every_chat_fits_the_demo_model_and_tells_its_own_answers():
    model, chats = demo.load(), make_chats(300, seed=5)
    assert len(chats) > 150
    assert model.block_size == LONGEST_CHAT
    assert set("".join(chat.text for chat in chats)) - set(model.chars) == {REPLY, END}
    for chat in chats:
        assert len(chat.text) <= LONGEST_CHAT
        assert all(answer.split()[-1] in chat.opening for _, answer in chat.exchanges)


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
