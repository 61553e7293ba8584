"""The former name of `labkit.clinic.patients`, which students' older notebooks import."""

from labkit.clinic.patients import admit_trained, admit_untrained

__all__ = ["admit_trained", "admit_untrained"]
