"""Reading the recorded values of a release that lists its checks by claim, not by id."""

import re
from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

from autograder.kit.observation import FROZEN, GRADIENT, PARAMETERS, REQUIRES_GRAD, RESULT_COUNT
from autograder.kit.spec import Checks
from autograder.running import wire

# The strings in this file are that format's keys, not texts to show.
KEYS = {"tracked by autograd": REQUIRES_GRAD, "returned": RESULT_COUNT}


def upgraded(record: dict[str, Any], checks: Checks, released: Mapping[str, str]) -> dict[str, Any]:
    """The record as it would be written today. A claim that belongs to no check gets no id."""
    ids = [
        check.id if check and claim and (check.make is None or claim in (text, check.claim)) else None
        for claim, check, text in zip_longest(record["claims"], checks.all, checks.seed_texts(released))
    ]
    first = {message: id for id, message, _ in reversed(record["mistakes"])}
    mistakes = [
        (id, message, first[message], [wire.dumps(observation(wire.loads(it))) for it in behaviour])
        for id, message, behaviour in record["mistakes"]
    ]
    expected = [observation(it) for it in record["expected"]]
    return {"checks": ids, "cases": record["cases"], "expected": expected, "mistakes": mistakes}


def observation(old: dict[str, Any]) -> dict[str, Any]:
    values = {KEYS.get(key, re.sub("^gradient of ", GRADIENT, key)): it for key, it in old["values"].items()}
    if isinstance(table := values.get(PARAMETERS), dict):
        values[PARAMETERS] = {name.replace(" (frozen)", FROZEN): shape for name, shape in table.items()}
    noted = old["effects"]
    effects = {
        "built_in": {"name": noted["used"].strip("`")} if "used" in noted else None,
        "wrong_device": {} if "device" in noted else None,
        "changed": noted.get("changed", ""),
        "grad_left_on": noted["grad mode"] == "on" if "grad mode" in noted else None,
        "defaults": {key.split()[-1]: it for key, it in noted.items() if key.startswith("default of ")},
    }
    error = old["error"] and {key: old["error"][key] for key in ("kinds", "message")}
    return {"values": values, "error": error, "effects": effects}
