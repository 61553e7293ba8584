"""Recorded values from before checks had ids, whose keys and effects were phrases."""

from autograder.judging.old_records import upgraded
from autograder.judging.recorded import observation_reader
from autograder.kit.observation import FROZEN, GRADIENT, REQUIRES_GRAD, Call, Effects, Failure, Observation
from autograder.kit.spec import Checks
from autograder.running import wire

SEEN = {
    "values": {"gradient of x": 1, "tracked by autograd": True, "parameters": {"w (frozen)": [2]}},
    "error": {
        "kinds": ["KeyError"],
        "message": "no",
        "line": "",
        "shapes": {},
        "inside": "",
        "inside_line": "",
    },
    "effects": {"used": "`F.softmax`", "device": "", "grad mode": "off", "default of eps": "0.1"},
}
RECORD = {
    "claims": ["halves", "leaves its inputs and the gradient mode as they were"],
    "cases": [],
    "expected": [SEEN],
    "mistakes": [(id, message, [wire.dumps(SEEN)]) for id, message in zip("abc", ["One.", "Two.", "One."])],
}


def checks_with(claim):
    checks = Checks("own")
    checks.idea(claim, id="divides")(lambda draw: [])
    return checks


def test_an_old_record_reads_as_one_of_today():
    record = upgraded(RECORD, checks_with("halves"), {})
    values = {GRADIENT + "x": 1, REQUIRES_GRAD: True, "parameters": {"w" + FROZEN: [2]}}
    effects = Effects(Call("F.softmax"), Call(), grad_left_on=False, defaults={"eps": "0.1"})
    for seen in (record["expected"][0], wire.loads(record["mistakes"][0][3][0])):
        assert observation_reader()(seen) == Observation(values, Failure(["KeyError"], "no"), effects)
    assert [diagnosis for _, _, diagnosis, _ in record["mistakes"]] == ["a", "b", "a"]


def test_a_reworded_check_is_recognised_only_by_its_released_seed():
    reworded = checks_with("divides by two")
    assert upgraded(RECORD, reworded, {"divides": "halves"})["checks"] == ["divides", "has_no_side_effects"]
    assert upgraded(RECORD, reworded, {})["checks"] == [None, "has_no_side_effects"]
