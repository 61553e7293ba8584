"""The error that a lesson's cell raises for something that its reader can put right."""

from autograder.common.errors import CourseError

__all__ = ["CourseError"]
