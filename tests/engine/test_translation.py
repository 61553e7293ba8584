"""No decision rests on the wording of our own messages."""

import json
import subprocess
import sys

from autograder.authoring.library import Library
from autograder.common.layout import ROOT
from tests.engine.pseudo_translation import WRONG_ENDINGS, gibberish, outcomes
from tests.support import COURSE


def test_replacing_every_text_changes_no_decision():
    command = [sys.executable, "-m", "tests.engine.pseudo_translation"]
    translated, english = json.loads(subprocess.check_output(command, cwd=ROOT)), outcomes()
    assert {it: english[it]["symptom"] for it in WRONG_ENDINGS} == WRONG_ENDINGS
    assert sum(bool(it["decided"][2]) for it in english.values()) > 100
    for title, usual in english.items():
        other = translated[title]
        assert "¤" in other["cause"], title
        assert (other["decided"], other["withheld"]) == (usual["decided"], usual["withheld"]), title
        # A key of several words is replaced like any phrase.
        assert other["symptom"] in (usual["symptom"], gibberish(usual["symptom"])), title


def test_mistakes_share_a_message_exactly_if_they_are_variants():
    library = Library(COURSE)
    for name in COURSE.exercises:
        pairs = {(it.diagnosis, it.message) for it in library.mistakes(name)}
        assert len(pairs) == len(dict(pairs)) == len({message for _, message in pairs}), name
