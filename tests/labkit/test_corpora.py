import hashlib
import sys

import pooch
import pytest

from autograder.common.errors import CourseError
from labkit import corpora

TEXT = "Café 猫 🦊\nsecond line\n"


@pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["plain", "bom"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"], ids=["lf", "crlf", "cr"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, mark, newline):
    path = tmp_path / "my notes.txt"
    path.write_bytes((mark + TEXT.replace("\n", newline)).encode("utf-8"))
    assert corpora.load(str(path)) == corpora.load(path) == TEXT


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf", "is empty"),
        (b" \r\n\r\n", "is empty"),
        ("café".encode("cp1252"), "not UTF-8"),
        ("小狐狸".encode("gbk"), "not UTF-8"),
        ("plain".encode("utf-16"), "not UTF-8"),
        ("plain".encode("utf-16-le"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    path = tmp_path / "story.txt"
    path.write_bytes(content)
    with pytest.raises(CourseError, match=f"story.txt.*{cause}"):
        corpora.load(path)


def test_a_misspelt_name_or_a_folder_lists_the_corpora(tmp_path):
    with pytest.raises(CourseError, match="no file shakespear.*tales, shakespeare, python, chinese"):
        corpora.load("shakespear")
    with pytest.raises(CourseError, match="is a folder.*tales"):
        corpora.load(tmp_path)


def test_a_file_over_the_limit_is_refused_by_its_size(tmp_path):
    path = tmp_path / "huge.txt"
    with path.open("wb") as file:
        file.truncate(500_000_001)
    with pytest.raises(CourseError, match="limit of 500 MB"):
        corpora.load(path)


def test_a_name_means_the_corpus_and_a_path_means_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "chinese").write_text("mine", encoding="utf-8")
    assert corpora.load("./chinese") == "mine"
    assert corpora.load("chinese").startswith("小狐狸")


def test_python_is_a_few_megabytes_of_this_interpreters_library():
    text = corpora.load("python")
    assert 1_000_000 < len(text) <= 3_000_000
    assert text.isascii()
    assert "class ArgumentParser(" in text
    assert text == corpora.load("python")


def test_python_without_library_source_says_so(monkeypatch):
    monkeypatch.setattr(sys, "stdlib_module_names", frozenset({"sys"}))
    with pytest.raises(CourseError, match="no library source"):
        corpora.load("python")


@pytest.fixture
def server(file_server, tmp_path, monkeypatch):
    """A stand-in for the download, with an empty cache."""
    file_server.body = b"To be, or not to be\n"
    monkeypatch.setattr(corpora, "SHAKESPEARE_URL", f"{file_server.url}/input.txt")
    monkeypatch.setattr(corpora, "SHAKESPEARE_SHA256", hashlib.sha256(file_server.body).hexdigest())
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / name)
    return file_server


def test_shakespeare_is_downloaded_once(server):
    assert corpora.load("shakespeare") == corpora.load("shakespeare") == "To be, or not to be\n"
    assert server.downloads == 1


def test_a_damaged_copy_is_downloaded_again(server, tmp_path):
    corpora.load("shakespeare")
    (tmp_path / "gpt-course" / "tinyshakespeare.txt").write_bytes(b"To be, or")
    assert corpora.load("shakespeare") == "To be, or not to be\n"


def test_a_wrong_download_is_refused_and_not_kept(server, tmp_path):
    server.body = b"<html>Please sign in</html>"
    with pytest.raises(CourseError, match="checksum"):
        corpora.load("shakespeare")
    assert list((tmp_path / "gpt-course").iterdir()) == []


def test_a_failed_download_says_where_to_put_the_file_and_that_works(server, tmp_path):
    server.status = 503
    with pytest.raises(CourseError, match="could not be downloaded") as failure:
        corpora.load("shakespeare")
    place = tmp_path / "gpt-course" / "tinyshakespeare.txt"
    assert str(place) in str(failure.value)
    place.write_bytes(server.body)
    assert corpora.load("shakespeare") == "To be, or not to be\n"
