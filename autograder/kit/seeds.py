"""The text from which a check's cases are seeded: its id, unless it was released with another.

A class is graded again on the same cases, so none of these texts may ever change. They are never shown.
"""

import json
from pathlib import Path

HOUSEKEEPING_SEEDS = {
    "strided": "accepts inputs that are not contiguous",
    "gradients": "lets the true gradients through",
    "float64": "works in float64",
    "device": "keeps its tensors on the right device",
}


def seeds_file(checks_file: Path) -> Path:
    """The file beside the checks that holds such texts, by exercise and check id. It is optional."""
    return checks_file.with_name("seeds.json")


def released_seeds(checks_file: Path, exercise: str) -> dict[str, str]:
    """The seed texts of an exercise's released checks, by id."""
    path = seeds_file(checks_file)
    return json.loads(path.read_bytes()).get(exercise, {}) if path.exists() else {}
