"""The one comparison of an answer with its key, shared by ``lk.check`` and grading."""

from labkit.course.checks.base import BLANK, RIGHT, Check, Verdict, wrong
from labkit.course.checks.choices import ChoiceCheck
from labkit.course.checks.models import ModelCheck
from labkit.course.checks.open_models import OPEN_MODEL, OpenModelCheck
from labkit.course.checks.parts import PartsCheck
from labkit.course.checks.plots import PlotCheck
from labkit.course.checks.rubrics import BY_HAND, RubricCheck
from labkit.course.checks.values import ValueCheck
from labkit.course.containers import MALFORMED, Plain, kind
from labkit.course.keys import Key

__all__ = ["BLANK", "CHECKS", "NOT_RIGHT", "RIGHT", "Verdict", "check_for", "compare", "summary"]

NOT_RIGHT = ("wrong", "partial", "typed")  # the statuses of an answer that loses points
# By the kind of the plain answer. A new kind of exercise is a file in checks, and a line here.
CHECKS: dict[str, type[Check]] = {
    "model": ModelCheck,
    "plot": PlotCheck,
    OPEN_MODEL: OpenModelCheck,
    "predictions": OpenModelCheck,
    BY_HAND["kind"]: RubricCheck,
}


def check_for(key: Key) -> Check:
    wanted = kind(key.expected)
    if wanted == "parts":
        return PartsCheck(key, check_for)
    return CHECKS.get(wanted, ChoiceCheck if key.choices else ValueCheck)(key)


def compare(given: Plain, key: Key, *, any_rounding: bool = False) -> Verdict:
    """Mark an answer. Malformed data, which a submission may send, is wrong and not an error.

    ``any_rounding`` is for a replay on other data, where a rounding that was sensible may turn
    crude, or coincide with a listed mistake, through no fault of the student's.
    """
    if given is None:
        return BLANK
    try:
        if kind(given) == "failed":
            return wrong(str(given["why"]))
        return check_for(key).judge(given, any_rounding)
    except MALFORMED:
        return wrong("That answer could not be read.")


def summary(answer: Plain, choices: list[str]) -> str:
    """Any answer in one line."""
    try:
        return "" if answer is None else str(check_for(Key(answer, [], choices)).summary(answer))
    except MALFORMED:
        return "something that cannot be read"
