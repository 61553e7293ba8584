"""Published files, through the Hub's real client, from a stand-in for the Hub."""

import re
import time
from contextlib import nullcontext

import pytest

from autograder.common.progress import Task
from labkit import pretrained


@pytest.fixture
def hub(file_server, tmp_path, monkeypatch):
    file_server.body = b"x" * 3_000_000
    file_server.headers = {"ETag": '"abc"', "X-Repo-Commit": pretrained.GPT2.revision}
    constants, template = pretrained.hub.constants, "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "ENDPOINT", file_server.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", file_server.url + template)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)  # between the client's retries
    return file_server


def test_a_file_is_downloaded_once_and_its_megabytes_are_counted(hub, monkeypatch, capsys):
    task = Task("")
    monkeypatch.setattr(pretrained, "working", lambda doing: nullcontext(task))
    for _ in range(2):
        assert pretrained.fetch(pretrained.GPT2, "vocab.json").read_bytes() == hub.body
    assert hub.downloads == 1
    assert (task.done, task.total, task.detail) == (3, 3, "MB")
    assert capsys.readouterr() == ("", "")


def test_a_busy_hub_is_asked_again(hub, monkeypatch):
    hub.status = 429
    monkeypatch.setattr(time, "sleep", lambda seconds: setattr(hub, "status", 200))
    assert pretrained.fetch(pretrained.GPT2, "vocab.json").read_bytes() == hub.body


def failure():
    with pytest.raises(pretrained.NotDownloaded, match=r"^Could not download vocab.json [^\n]*\Z") as raised:
        pretrained.fetch(pretrained.GPT2, "vocab.json")
    return str(raised.value)


@pytest.mark.parametrize("status", [403, 404, 429, 503])
def test_a_refusal_is_given_as_the_hubs(hub, status):
    hub.status = status
    assert re.search(rf"the Hub answered {status} [\w ]+\. Try again later\.$", failure())


def test_a_cache_that_cannot_be_written_is_named(hub, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(pretrained.hub.constants, "HF_HUB_CACHE", str(tmp_path / "file" / "hub"))
    said = failure()
    assert str(tmp_path / "file") in said and "Set HF_HUB_CACHE" in said and "online" not in said


def test_offline_only_what_was_downloaded_is_there(hub):
    path = pretrained.fetch(pretrained.GPT2, "merges.txt")
    hub.shutdown()
    hub.server_close()
    assert pretrained.fetch(pretrained.GPT2, "merges.txt") == path
    assert failure().endswith("Try again when you are online.")


def test_offline_mode_is_named(hub, monkeypatch):
    monkeypatch.setattr(pretrained.hub.constants, "HF_HUB_OFFLINE", True)
    assert "HF_HUB_OFFLINE" in failure()
