"""A simulated class's hand-ins: the references, with known mistakes and blanks dealt out at random."""

import json
import random
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from autograder.authoring.blanks import joined, solved_cell
from autograder.authoring.library import Library
from autograder.common.progress import track
from autograder.reading.written_answers import tag_of
from autograder.teach.classroom import Assignment
from autograder.teach.collect.timestamps import TIMESTAMP
from autograder.teach.folders import Files, replace_folder
from autograder.teach.times import timestamp_text

WRITTEN = "Simulated answer {number}. A student's explanation would stand here, for you to mark."


def answer_variants(library: Library, name: str) -> list[str]:
    """The right answer, then the wrong ones."""
    mistakes = [it for it in library.mistakes(name) if not it.inside]
    wrong = [joined([source for _, source in library.edited(name, it).pieces]) for it in mistakes]
    return [solved_cell(library, name), *wrong]


def simulate_hand_in(assignment: Assignment, answers: dict[str, list[str]], number: int) -> Files:
    chance = random.Random(number)
    skill = chance.betavariate(5, 1.5)
    # A few give up, and leave all the later exercises blank.
    tried = (
        assignment.exercises[: chance.randrange(len(assignment.exercises) + 1)]
        if chance.random() < 0.1
        else assignment.exercises
    )
    files = {}
    for lesson in assignment.lessons:
        cells = []
        for cell in assignment.released[lesson.name]["cells"]:
            kind, _, name = tag_of(cell).partition("-")
            if kind == "answer" and name in tried:
                right, *wrong = answers[name]
                popularity = [0.5**rank for rank in range(len(wrong))]
                source = chance.choices(wrong, popularity)[0] if wrong and chance.random() > skill else right
                # No two students' code is the same text.
                cell = cell | {
                    "source": re.sub(r"(?m)^((def|class) .*:)$", rf"\1  # simulated {number}", source)
                }
            elif kind == "written" and chance.random() < skill:
                cell = cell | {"source": WRITTEN.format(number=number)}
            cells.append(cell)
        files[lesson.filename] = json.dumps(assignment.released[lesson.name] | {"cells": cells}).encode()
    return files


def damage_some(files: Files, number: int) -> Files:
    """Rename or truncate the last notebook of a few students, as happens in real classes."""
    name, data = list(files.items())[-1]
    others = {it: files[it] for it in files if it != name}
    if number % 25 == 7:
        return others | {name.replace(".ipynb", " (1).ipynb"): data}
    return others | {name: data[: len(data) // 2] if number % 50 == 11 else data}


def simulate_hand_ins(assignment: Assignment, count: int) -> Iterator[tuple[int, Files]]:
    library = Library(assignment.course)
    answers = {name: answer_variants(library, name) for name in assignment.exercises}
    for number in track(range(1, count + 1), "Simulating students"):
        yield number, simulate_hand_in(assignment, answers, number)


def student_name(number: int) -> str:
    return f"simulated-{number:04}"


def simulate(assignment: Assignment, count: int, folder: Path, due: datetime) -> None:
    """Write a subfolder of hand-ins for each simulated student. One in twelve is late."""
    for number, files in simulate_hand_ins(assignment, count):
        time = due + timedelta(hours=1 + number % 40) * (1 if number % 12 == 5 else -1)
        files = damage_some(files, number) | {TIMESTAMP: timestamp_text(time).encode()}
        replace_folder(folder / student_name(number), files.items())
