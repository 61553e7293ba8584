"""Judges that say in words what it means when a named value is wrong."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from autograder.kit.case import Case, Values
from autograder.kit.compare import Close, Fault, Judge


def flag_judge(**texts: str) -> Judge:
    """A judge of yes-or-no values, with what to say when each is not as expected. They are not shown."""

    def judge(case: Case, yours: Values, expected: Values) -> Fault | None:
        return next(
            (Fault(name, text) for name, text in texts.items() if yours[name] != expected[name]), None
        )

    return judge


@dataclass(frozen=True)
class CloseWithMessages(Close):
    """The usual judge, with a sentence for some of the values, which are shown beside the expected ones."""

    texts: Mapping[str, str] = field(default_factory=dict)

    def __call__(self, case: Case, yours: Values, expected: Values) -> Fault | None:
        fault = super().__call__(case, yours, expected)
        if fault and fault.kind == "values":
            return replace(fault, text=self.texts.get(fault.name, ""))
        return fault
