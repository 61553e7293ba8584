"""`teach grade`: judge whatever has changed, and enter it a student at a time."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache

from autograder.authoring.live_key import LiveKey
from autograder.common.errors import CourseError
from autograder.common.progress import track
from autograder.common.speed import loading_for_good
from autograder.reading.cells import parse_notebook
from autograder.running.pool import Pool
from autograder.teach.classroom import Plan
from autograder.teach.collect.records import Record, inputs_of, is_accepted
from autograder.teach.collect.submitted import settled
from autograder.teach.deadlines import calendar_of
from autograder.teach.digests import digest
from autograder.teach.grade.autograded import write_autograded
from autograder.teach.grade.exercises import judge_notebooks
from autograder.teach.grade.results import Graded, load_result, save_result
from autograder.teach.grade.undecided import grader_failure
from autograder.teach.grade.written_answers import written_answers
from autograder.teach.release.secrecy import secret_references


def grade_student(plan: Plan, key: LiveKey, pool: Pool, record: Record, before: Graded) -> Graded:
    paths = {
        it.name: plan.folder("submitted", record.student) / it.filename
        for it in plan.course.lessons
        if it.name not in record.problems
    }
    notebooks = {name: parse_notebook(it.read_bytes(), it.name) for name, it in paths.items() if it.exists()}
    problems, notes = record.problems, list(record.notes)
    if accepted := is_accepted(plan, record):
        problems, notes = {}, [*notes, *dict.fromkeys(problems.values())]
    result = judge_notebooks(
        plan.course, key, pool, plan.exercises, notebooks, problems, before.remembered, plan.root, accepted
    )
    written: dict[str, str] = {}
    for lesson in (it for it in plan.lessons if it.name not in problems):
        written |= written_answers(plan, lesson, notebooks.get(lesson.name, {}))
        notes += [] if lesson.name in notebooks else [f"{lesson.filename} was not handed in."]
    notes += [note for verdict in result.verdicts.values() for note in verdict.notes]
    return replace(result, answers=result.answers | written, notes=tuple(notes))


def changed_parts(before: Graded, now: Graded) -> set[str]:
    """A mark that was given by hand for one of these was given for something else."""

    def state(result: Graded, name: str) -> object:
        verdict = result.verdicts.get(name)
        return result.answers.get(name), verdict and (verdict.status, [it.passed for it in verdict.results])

    parts = (before.answers.keys() | now.answers.keys()) if before.inputs else ()
    return {it for it in parts if state(before, it) != state(now, it)}


def grade(plan: Plan, students: Sequence[str], confined: bool = True, again: bool = False) -> int:
    """Returns how many students were graded. A student's result is written last, so a killed run resumes."""
    released, key = plan.released, LiveKey(plan.course, plan.seed)
    stamp = digest([key.stamp(name) for name in plan.course.exercises])

    def is_current(record: Record) -> bool:
        result = None if again else load_result(plan, record.student)
        is_shown = plan.folder("autograded", record.student).is_dir()
        is_whole = result is not None and is_shown and not result.undecided
        return bool(result and is_whole and (result.inputs, result.key) == (inputs_of(plan, record), stamp))

    records = [
        (it, is_current(it)) for it in settled(plan, calendar_of(plan), track(students, "Reading hand-ins"))
    ]
    with ExitStack() as stack:
        # The fork server starts on another core while this process imports the rest.
        start = cache(
            lambda: stack.enter_context(Pool(plan.course, plan.course.exercises, confined=confined))
        )
        if not all(current for _, current in records):
            start()
        from autograder.teach.gradebook.database import open_book

        book = stack.enter_context(open_book(plan, released))
        entered = book.students()
        waiting = [record for record, current in records if not (current and record.student in entered)]
        if not waiting:
            return 0
        pool, secret = start(), secret_references(plan)
        with loading_for_good():
            for name in track(plan.exercises, "Preparing exercises"):
                key.suite(name)

        def work(record: Record) -> tuple[Record, Graded, set[str]]:
            before = load_result(plan, record.student) or Graded()
            try:
                result = grade_student(plan, key, pool, record, Graded() if again else before)
            except (CourseError, OSError):  # about the machine or the class, so everybody's
                raise
            except Exception as error:
                undecided = dict.fromkeys(plan.exercises, grader_failure(error, "this hand-in"))
                result = Graded(answers=before.answers, undecided=undecided)
            result = replace(result, inputs=inputs_of(plan, record), key=stamp)
            return record, result, changed_parts(before, result)

        for record, result, changed in track(pool.map(work, waiting), "Grading", len(waiting)):
            write_autograded(plan, record.student, result, secret)
            book.enter(record, result, changed)
            save_result(plan, record.student, result)
    return len(waiting)
