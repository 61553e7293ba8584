"""From the files that a student handed in to one notebook a lesson, or the reason why there is none."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from autograder.course import Course, Lesson
from autograder.reading.build_stamp import Notebook
from autograder.reading.own_files import Readers
from autograder.student.find_lessons import Candidate, cell_sources, choose_copies
from autograder.teach.collect.file_entries import FileEntry
from autograder.teach.collect.hand_in_files import (
    SIDE_FILE_SUFFIXES,
    Suspicion,
    UnusedFile,
    exceeded_limit,
    read_candidates,
)
from autograder.teach.collect.own_files import (
    embedded_files,
    import_paths,
)
from autograder.teach.digests import digest


@dataclass(frozen=True)
class Intake:
    """What was read from one hand-in: a notebook for each lesson, or the problem with it."""

    readable: dict[str, Notebook]
    """The best notebook of each lesson, even where other work on that lesson could not be read."""
    problems: dict[str, str]
    """The lessons that need attention, and why. A lesson in neither was not handed in."""
    notes: tuple[str, ...] = ()
    modules: Readers = field(default_factory=dict)
    """The Python files that the assignment's notebooks could import."""
    documents: dict[str, list[str]] = field(default_factory=dict)
    """The unused files that may hold answers to written questions, by lesson."""

    @property
    def notebooks(self) -> dict[str, Notebook]:
        """The notebooks that count, by lesson: the readable ones of lessons without a problem."""
        return {name: it for name, it in self.readable.items() if name not in self.problems}

    def accepted(self) -> "Intake":
        """The intake in which every notebook that can be read counts."""
        problems = {name: it for name, it in self.problems.items() if name not in self.readable}
        causes = dict.fromkeys(it for name, it in self.problems.items() if name in self.readable)
        return replace(self, problems=problems, notes=(*self.notes, *(f"Not used: {it}" for it in causes)))

    @property
    def work(self) -> str:
        """A digest that is the same for two hand-ins which differ only in file names, outputs or packing."""
        contents = []
        for name, it in sorted(self.readable.items()):
            pictures = [cell["attachments"] for cell in it["cells"] if "attachments" in cell]
            contents.append((name, cell_sources(it), *sorted(embedded_files(it).items()), *pictures))
        return digest(contents, sorted(self.problems))


def suspicion_threshold(lesson: Lesson, copy: Candidate | None) -> Suspicion | None:
    """The least suspicion that a file needs to be a suspect for this lesson, or None if it is finished."""
    if not copy:
        return Suspicion.IF_MISSING
    if not copy.answers:
        return Suspicion.IF_BLANK
    return Suspicion.IF_UNFINISHED if len(copy.answers) < len(lesson.names) else None


def read_hand_in(
    course: Course,
    lessons: Collection[Lesson],
    entries: Sequence[FileEntry],
    is_correction: bool = False,
    points: Callable[[Candidate], float] | None = None,
) -> Intake:
    """Choose each lesson's notebook among a hand-in's files.

    `course` has every lesson, so that a wrong one can be named. `lessons` are the assignment's.

    A correction need not hold a notebook. `points` decides between copies with as many answers.
    """
    if reason := exceeded_limit(entries):
        return Intake({}, {lesson.name: f"The hand-in holds {reason}." for lesson in lessons})
    found, unused, modules = read_candidates(course, entries)
    last = max(lesson.number for lesson in lessons)
    choices = choose_copies((it for it in found if it.lesson.number <= last), points)
    chosen = {lesson: it for lesson, (it, _) in choices.items()}
    is_empty = not any(lesson in chosen for lesson in lessons)

    def named(path: str) -> list[Lesson]:
        return [it for it in course.lessons if it.name in path.rpartition("/")[2]]

    for it in found:
        if it.lesson not in chosen or is_empty:
            text = f"{it.path} is the lesson {it.lesson.name}, which is not in this assignment."
            unused[it.path] = UnusedFile(text, Suspicion.IF_MISSING, may_hold_prose=False)
        elif named(it.path) and it.lesson not in named(it.path):
            unused[it.path] = UnusedFile(
                f"{it.path} holds the wrong lesson: {it.lesson.name}.",
                Suspicion.IF_BLANK,
                may_hold_prose=False,
            )
    prose = [path for path, it in unused.items() if it.may_hold_prose]
    documents = {
        lesson.name: [it for it in prose if lesson in named(it) or not named(it)] for lesson in lessons
    }
    if is_correction:  # the collected work is there beneath it, so a helper or a note is no sign of lost work
        asides = [path for path in unused if path.lower().endswith(SIDE_FILE_SUFFIXES)]
        for path in (it for it in asides if it in modules or unused[it].suspicion < Suspicion.IF_UNFINISHED):
            del unused[path]
    problems, told = {}, set()
    for lesson in lessons:
        least = suspicion_threshold(lesson, chosen.get(lesson))
        suspects = [path for path, it in unused.items() if least and it.suspicion >= least]
        if lesson in chosen:
            suspects = [it for it in suspects if lesson in named(it) or not named(it)]
        else:
            suspects = [it for it in suspects if lesson in named(it)] or [
                it for it in suspects if not set(named(it)) & chosen.keys()
            ]
        if suspects or is_empty and not is_correction:
            lack = "The hand-in holds only earlier lessons." if chosen else "The hand-in holds no notebook."
            problems[lesson.name] = " ".join(unused[it].text for it in suspects[:3]) or lack
            told.update(suspects[:3])
    notes = [remark for lesson, (_, remark) in choices.items() if remark and lesson in lessons]
    notes += [
        f"Not used: {it.text}"
        for path, it in unused.items()
        if path not in told and (it.suspicion == Suspicion.IF_UNFINISHED or path.endswith(".ipynb"))
    ]
    first = next((chosen[it].path for it in lessons if it in chosen), None)
    own = {name: modules[path] for name, path in import_paths(modules, first).items()}
    readable = {it.name: copy.notebook for it, copy in chosen.items()}
    return Intake(readable, problems, tuple(notes[:20]), own, documents)
