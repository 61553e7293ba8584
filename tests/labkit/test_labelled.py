"""A user's CSV of texts and labels, as spreadsheets save it."""

import pytest

from autograder.common.errors import CourseError
from labkit import labelled
from labkit.labelled import Example, ending, hold_out, read_csv

WANTED = [Example('Good, "really" café; yes', "happy"), Example("Two lines", "sad")]
CLEAN = 'text,label\n"Good, ""really"" café; yes",happy\n"Two\nlines",sad\n'


def saved(tmp_path, content):
    path = tmp_path / "reviews.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        CLEAN.replace("é", "e\u0301"),
        'sep=;\ntext;label\n"Good, ""really"" café; yes";happy\nTwo lines;sad\n',
        'text\tlabel\nGood, "really" café; yes\thappy\nTwo lines\tsad\n',
        'My reviews,,\n,,\nid, Label ,TEXT\n1,Happy.,"Good, ""really"" café; yes"\n,,\n'
        "2, ＳＡＤ, Two\xa0lines,\n\n",
        CLEAN.replace("happy\n", "happy\ntext,label\n"),
    ],
)
def test_every_way_of_saving_gives_the_same_examples(tmp_path, content):
    assert read_csv(saved(tmp_path, content)) == WANTED


def test_columns_can_have_other_names(tmp_path):
    path = saved(tmp_path, CLEAN.replace("text,label", "review,sentiment"))
    assert read_csv(path, "Review", "sentiment") == WANTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("cp1252"), "CSV UTF-8"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        ("text,label\na,b\n".encode("utf-16-le"), "CSV UTF-8"),
        (" \n", "is empty"),
        ("text,label\n", "no examples"),
        ("review,sentiment\na,b\n", "starts with 'review,sentiment'"),
        ("text,label,label\na,b,c\n", "two columns headed 'label'"),
        (CLEAN + "Good, not great,happy\n", r"Row 4 of \S+ \(line 5 in a text editor\) has more cells"),
        ("text,label,\nGood, not great,happy\n", r"Row 2 of \S+ has more cells"),
        (CLEAN + "No label\n", "Row 4 .* nothing under 'label'"),
        ("sep=;\ntext;label\n\na;\n", "Row 3 .*line 4.* nothing under 'label'"),
        (CLEAN + ",sad\n", "Row 4 .* nothing under 'text'"),
        (CLEAN + '"Never closed,sad\nNext,happy\n', "Row 4 .* cannot be read"),
        (CLEAN + "a" * 200_000 + ",sad\n", "Row 4 .* over 131,072 characters"),
    ],
    ids=lambda it: it[:20] if isinstance(it, str) else None,
)
def test_a_file_that_cannot_be_trusted_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(CourseError, match=message):
        read_csv(saved(tmp_path, content))


def test_a_missing_or_huge_file_is_refused(tmp_path, monkeypatch):
    with pytest.raises(CourseError, match="no file .*absent.csv. Give a CSV file"):
        read_csv(tmp_path / "absent.csv")
    monkeypatch.setattr(labelled, "MAX_FILE_BYTES", 10)
    with pytest.raises(CourseError, match="over the limit"):
        read_csv(saved(tmp_path, CLEAN))


@pytest.mark.parametrize(
    ("limit", "kept"),
    [
        (99, 'It rained. "Why?" said Al. He left.'),
        (24, '"Why?" said Al. He left.'),
        (23, "He left."),
        (3, "ft."),
    ],
)
def test_an_ending_is_whole_sentences_where_they_fit(limit, kept):
    assert ending('It rained. "Why?" said Al. He left.', limit) == kept


def test_no_held_out_text_is_trained_on_even_if_it_is_repeated():
    examples = [Example(f"text {i % 50}", "ab"[i % 50 < 25]) for i in range(150)]
    train, test = hold_out(examples)
    assert (len(train), len(test)) == (120, 10)
    assert not {it.text for it in train} & {it.text for it in test}
    assert {it.label for it in test} == {"a", "b"}


@pytest.mark.parametrize(
    ("n", "labels", "message"), [(9, 2, "at least 10"), (20, 1, "at least two"), (20, 20, "right one")]
)
def test_examples_that_cannot_train_a_classifier_are_refused(n, labels, message):
    with pytest.raises(CourseError, match=message):
        hold_out([Example(str(i), str(i % labels)) for i in range(n)])
