"""``lk.exercise``: how a master declares an exercise, and how its key is computed."""

import inspect
from dataclasses import asdict
from typing import Any

from labkit.course import comparing
from labkit.course.answers import Reading
from labkit.course.checking import Feedback
from labkit.course.checks.open_models import declared_task
from labkit.course.checks.rubrics import BY_HAND
from labkit.course.containers import Plain, kind
from labkit.course.declaring import Exercise, declare
from labkit.course.figures import own_figures
from labkit.course.keys import DIGITS, TOLERANCE, Key, pack
from labkit.errors import LabkitError


def exercise(
    name: str,
    *,
    points: float | None = None,
    also: list[str] | None = None,
    mistakes: dict[str, str | tuple[str, float]] | None = None,
    hints: list[str] | None = None,
    compare: str | None = None,
    rubric: dict[str, float] | None = None,
    holdout: str | None = None,
    score: str | None = None,
    outcome: str | None = None,
    replay: bool | None = None,
    hidden: bool = False,
    choices: list[str] | None = None,
    written: bool = False,
    ordered: bool = False,
    insist: str | None = None,
    digits: int = DIGITS,
    tolerance: float = TOLERANCE,
) -> Feedback:
    """Declare an exercise, as the last statement of its solution cell in a lab's master.

    ``name`` is the variable that holds the answer, and ``points`` is 1 or the rubric's total.
    ``also`` lists other right answers, as Python expressions. ``mistakes`` maps each likely wrong
    answer to its hint, or to its hint and a share of the points. ``hints`` are opened one at a
    time. ``compare`` is an expression that computes what is compared from the answer, such as a
    function's values. ``choices`` lists the options of a multiple choice.

    ``written`` asks for prose, and ``rubric`` lists what a person gives points for. With
    ``holdout`` and ``score``, the answer is any model, and it predicts that file's ``outcome``.

    ``replay=False`` lets an answer be read off and typed in. ``hidden`` withholds the verdict
    until grading. ``ordered`` makes the order of names or rows count, and ``insist`` a model's
    ``"event"`` or ``"coding"``. ``digits`` asks for more significant digits, and ``tolerance``
    is a relative difference to allow.

    Shows the answer, and raises an error unless each mistake fails with its own hint.

    >>> import labkit as lk
    >>> odds = 0.2 / 0.8
    >>> lk.exercise("odds", mistakes={"0.8 / 0.2": "Those are the odds against."})
    odds: 0.25
    """
    declared = declare(**locals())
    variables = inspect.currentframe().f_back.f_globals  # type: ignore[union-attr]
    if written or (rubric and name not in variables):
        return Feedback(name, "key", "A written answer, marked by a person.")
    key = answer_key(declared, variables, strict=True)
    if not (rubric or holdout):
        _verify(declared, key)
    shown = comparing.summary(key.expected, key.choices)
    # The key travels in the output's metadata, so an executed master is all that a build needs.
    return Feedback(name, "key", shown, {"labkit_key": pack(asdict(key))})


def answer_key(exercise: Exercise, variables: dict[str, Any], *, strict: bool = False) -> Key:
    """The key, from the variables as they are just after the solution has run.

    An expression that cannot be evaluated, as may happen on other data, is left out unless
    ``strict``.
    """
    name = exercise.name
    if exercise.rubric:
        return Key(BY_HAND)
    if exercise.holdout:
        return Key(declared_task(variables.get(name), exercise.score, exercise.outcome))

    def answer(expression: str, role: str) -> Plain:
        with own_figures():  # or it would draw on the solution's plot
            try:
                value = eval(expression.strip(), dict(variables))
                found = Reading(exercise.compare).read(name, value, variables, seconds=600)
            except Exception as error:
                found = {"kind": "failed", "why": f"It raises {error!r}."}
        if kind(found) == "failed" and strict:
            raise LabkitError(f"{role} {expression!r} fails. {found['why']}")
        return None if kind(found) == "failed" else found

    mistakes = [
        (answer(expression, "The mistake"), hint, *([share] if share else []))
        for expression, hint, share in exercise.listed_mistakes
    ]
    also = [answer(expression, "The other right answer") for expression in exercise.also]
    return Key(
        answer(name, "The solution's"),
        [mistake for mistake in mistakes if strict or mistake[0] is not None],
        list(exercise.choices),
        exercise.ordered,
        exercise.tolerance,
        [other for other in also if strict or other is not None],
        exercise.compare,
        exercise.insist,
        exercise.digits,
    )


def require_usable(name: str, key: Key) -> None:
    """Refuse a solution whose answer cannot be compared."""
    if fault := comparing.check_for(key).fault():
        raise LabkitError(f"`{name}` {fault}")


def _verify(exercise: Exercise, key: Key) -> None:
    name = exercise.name
    require_usable(name, key)
    if exercise.insist and kind(key.expected) not in ("model", "parts"):
        raise LabkitError(f"insist is for a fitted model, and `{name}` is not one.")
    if comparing.compare(key.expected, key).credit < 1:
        raise LabkitError(f"The solution for `{name}` does not score full marks.")
    for expression, other in zip(exercise.also, key.also):
        if kind(other) in ("blank", "other") or other == "nan":
            raise LabkitError(f"The other right answer {expression!r} gives no usable value.")
    for expression, (wrong, hint, _) in zip(exercise.mistakes, key.listed):
        verdict = comparing.compare(wrong, key)
        if verdict.credit == 1:
            raise LabkitError(f"The mistake {expression!r} gives the right answer.")
        if hint not in verdict.message:
            raise LabkitError(
                f"The mistake {expression!r} does not get its own hint, but: {verdict.message}"
            )
