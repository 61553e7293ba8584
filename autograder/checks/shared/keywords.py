"""The one argument that later lessons give by name. All that have no default go by position."""

import inspect

from autograder.checks.shared.value_messages import flag_judge
from autograder.kit.case import Cases, Draw, call
from autograder.kit.spec import Checks
from autograder.kit.trial import Trial

RENAMED = (
    "Your function has no argument named `temperature`. The lessons give it by that name, "
    "so keep the name that the blank had."
)


def see_name(trial: Trial) -> None:
    try:
        inspect.signature(trial.answer).bind_partial(temperature=1.0)
    except TypeError:
        trial.see("renamed", True)
    else:
        trial.see("renamed", False)


def takes_temperature_by_name(checks: Checks) -> None:
    @checks.care("takes `temperature` by that name", probe=see_name, judge=flag_judge(renamed=RENAMED))
    def takes_temperature_keyword(draw: Draw) -> Cases:
        yield call()
