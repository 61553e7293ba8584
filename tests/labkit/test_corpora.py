import hashlib
import http.server
import sys
import threading

import pooch
import pytest

from labkit import corpora
from labkit.errors import CourseError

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
def server(tmp_path, monkeypatch):
    """A loopback stand-in for the download, with an empty cache."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            self.send_response(server.status)
            self.send_header("Content-Length", str(len(server.body)))
            self.end_headers()
            self.wfile.write(server.body)

        def log_message(self, *_):
            pass

    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.status, server.body = 0, 200, b"To be, or not to be\n"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(corpora, "SHAKESPEARE_URL", f"http://127.0.0.1:{server.server_port}/input.txt")
    monkeypatch.setattr(corpora, "SHAKESPEARE_SHA256", hashlib.sha256(server.body).hexdigest())
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / name)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_shakespeare_is_downloaded_once(server):
    assert corpora.load("shakespeare") == corpora.load("shakespeare") == "To be, or not to be\n"
    assert server.requests == 1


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
