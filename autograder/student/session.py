"""One open lesson: the live answers in its kernel, on top of the saved answers of earlier lessons."""

import gc
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from autograder.course import Lesson
from autograder.edition import open_edition
from autograder.judging.marker import Marker, Support
from autograder.judging.verdict import Verdict
from autograder.reading.answers import Answer
from autograder.reading.files import read_work
from autograder.running.observe import undisturbed
from autograder.running.program import define
from autograder.showing.progress import Progress
from autograder.student.drift import OwnModules, differences
from autograder.student.live import LiveAnswers, Namespace
from autograder.student.saved import Saved
from autograder.student.standing import marking, progress_of
from autograder.student.todo import unavailable
from labkit.errors import CourseError
from labkit.progress import track


class Session:
    def __init__(self, namespace: Namespace, folder: Path, lesson: Lesson, path: Path | None = None) -> None:
        self.namespace, self.folder, self.lesson = namespace, folder, lesson
        self.edition = open_edition(folder)
        self.saved = Saved(self.edition, folder, {lesson.name: path} if path else {})
        self.live = LiveAnswers(namespace)
        self.modules = OwnModules(folder)
        self.earlier_lessons = [it for it in self.edition.course.lessons if it.number < lesson.number]
        self.earlier = self.edition.course.before(lesson.names[0])
        self.provided: Namespace = {}
        """The earlier lessons' objects, as put into the namespace."""
        self.loaded: object = None
        self.support = Support((), (), ())
        self.earlier_verdicts: dict[str, tuple[Answer | None, Verdict]] = {}
        self.remembered: dict[str, Verdict] = {}

    def warm_up(self) -> None:
        """Pay now for what would slow the first check."""
        for name in track(self.lesson.names, "Preparing the checks"):
            sheet = self.edition.key.sheet(name)
            with undisturbed():
                if sheet.checks.warm:
                    sheet.checks.warm()
                for known in sheet.mistakes():
                    known.observe(0)
        gc.collect()
        gc.freeze()  # or a collection would now and then walk all of torch in the middle of a check

    def load_earlier(self, keep_own: bool = True) -> None:
        """Put earlier lessons' answers in scope, afresh if a notebook has been saved since."""
        course = self.edition.course
        paths = [self.saved.path(it) for it in self.earlier_lessons]
        versions = [path and (path, path.stat().st_mtime_ns, path.stat().st_size) for path in paths]
        if versions == self.loaded:
            return
        self.saved.problems.clear()
        with marking(self.saved, self.earlier) as marker:
            support = marker.support(self.earlier)
            self.earlier_verdicts = marker.chosen
        if support != self.support or not self.provided:
            objects = {name: unavailable(name, course.lesson_of(name).name) for name in support.missing}
            with undisturbed():
                for answer in support.program:
                    objects[answer.name] = define(answer, objects)
            self.namespace.update({k: v for k, v in objects.items() if not (keep_own and self.is_own(k))})
            self.provided = objects
        self.support, self.loaded = support, versions

    def is_own(self, name: str) -> bool:
        """Whether the student has put something of their own under an earlier lesson's name."""
        return name in self.namespace and self.namespace[name] is not self.provided.get(name)

    def binds(self, name: str) -> bool:
        """Whether some cell of the saved lesson gives this name a value."""
        path = self.saved.path(self.lesson)
        with suppress(CourseError, OSError):
            return bool(path and read_work(path).bindings.get(name))
        return False

    def answers(self, name: str) -> Sequence[Answer]:
        if name not in self.lesson.names:
            return self.saved.answers(name)
        if name not in self.namespace:
            return []
        helpers = [it for it in self.earlier if self.is_own(it)]
        return [self.live.answer(name, [it for it in self.edition.course.before(name) if it not in helpers])]

    def marker(self) -> Marker:
        """Earlier lessons keep the verdicts of their saved notebooks; this lesson is judged live."""
        self.load_earlier()
        return Marker(
            self.edition.course,
            self.edition.key,
            self.answers,
            self.live.observe,
            remembered=self.remembered,
            chosen=dict(self.earlier_verdicts),
            command=self.edition.command,
        )

    def check(self, name: str) -> Verdict:
        if name not in self.lesson.names:
            with marking(self.saved, []) as marker:
                marker.remembered = None  # a remembered verdict has no evidence to show
                verdict = marker.verdict(name)
            where = self.edition.course.lesson_of(name).filename
            return replace(verdict, notes=(f"This is the verdict on the saved {where}.",))
        for mark in [mark for mark, verdict in self.remembered.items() if verdict.exercise == name]:
            del self.remembered[mark]
        verdict = self.marker().verdict(name)
        notes = [*self.saved.problems.values(), *self.modules.stale()]
        notes += differences(self.saved, self.lesson, name, self.namespace.get("In", []))
        return replace(verdict, notes=tuple(notes))

    def progress(self) -> Progress:
        live = self.marker()
        progress = progress_of(self.saved)
        ran = {name: live.verdict(name) for name in self.lesson.names if name in self.namespace}
        return replace(progress, verdicts={**progress.verdicts, **ran})
