"""A class's `course.yml`, validated."""

import math
from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import BeforeValidator, Field, model_validator

from autograder.course import IDENTIFIER, Strict, validated
from autograder.teach.moments import parse_moment
from labkit.errors import CourseError

FORMAT = 1
NAME = r"^\w[\w-]*$"
Moment = Annotated[datetime, BeforeValidator(parse_moment)]
Points = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Names = Annotated[tuple[str, ...], BeforeValidator(lambda it: [it] if isinstance(it, str) else it)]
Percent = Annotated[float, BeforeValidator(lambda it: it.removesuffix("%") if isinstance(it, str) else it)]


class Late(Strict):
    percent_per_day: Percent = Field(ge=0, le=100)
    days: int | None = Field(None, ge=0, le=1000)
    grace_minutes: int = Field(0, ge=0, le=100_000)

    @property
    def last_day(self) -> int | None:
        """For how many days late work is taken. None: until the assignment is closed."""
        if self.days is None and self.percent_per_day:
            return min(math.ceil(100 / self.percent_per_day), 1000)
        return self.days


class AssignmentSettings(Strict):
    lessons: Names = Field(min_length=1)
    leave_out: Names = ()
    points: dict[str, Points] = {}
    hints: bool = True
    deadline: Moment | None = None
    late: Late | None = None
    extensions: dict[str, Moment] = {}
    handed_in: dict[str, Moment] = {}
    accept: Names = ()

    @model_validator(mode="after")
    def times_fit_together(self) -> Self:
        if not self.deadline and (self.late or self.extensions):
            raise ValueError("`late` and `extensions` need a `deadline`")
        for student, moment in self.extensions.items():
            if self.deadline and moment < self.deadline:
                raise ValueError(f"the extension of {student} ends before the deadline")
        return self


class OwnExercise(Strict):
    lesson: str
    points: Points
    minutes: int = Field(10, gt=0)


class Settings(Strict):
    format: int
    name: str = Field(pattern=NAME)
    simulated: bool = False
    exchange: Path | None = None
    assignments: dict[Annotated[str, Field(pattern=NAME)], AssignmentSettings]
    own_exercises: dict[Annotated[str, Field(pattern=IDENTIFIER)], OwnExercise] = {}


class TextLoader(yaml.BaseLoader):
    """Every value is text, so the student 007 stays 007 and no date is read without its zone."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        for key, count in Counter(key.value for key, _ in node.value).items():
            if count > 1:
                raise yaml.YAMLError(f"{key} is given {count} times, from line {node.start_mark.line + 1} on")
        return {key: value for key, value in mapping.items() if value not in ("", "~", "null")}


def read_settings(path: Path) -> Settings:
    try:
        data = yaml.load(path.read_bytes(), TextLoader)
    except yaml.reader.ReaderError:
        raise CourseError(f"{path} is not plain UTF-8 text. Save it as UTF-8.") from None
    except yaml.YAMLError as error:
        raise CourseError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(data, dict) or "format" not in data:
        raise CourseError(f"{path} is not a class's course.yml: it has no `format` line.")
    if data["format"] != str(FORMAT):
        raise CourseError(f"{path} has format {data['format']}, not {FORMAT}. Update gpt-course.")
    return validated(Settings, data, path)
