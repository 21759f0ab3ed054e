"""``lk.exercise``: how a master declares an exercise, and how its key is computed."""

import inspect
from dataclasses import asdict
from string import ascii_lowercase
from typing import Any

from labkit.course.answers import Plain, kind, plain
from labkit.course.checking import Feedback, pack
from labkit.course.comparing import compare, is_choice
from labkit.course.declaring import Exercise, declare
from labkit.course.matching import DIGITS, TOLERANCE, Key, names, reshape
from labkit.display import number
from labkit.errors import LabkitError


def answer_key(exercise: Exercise, variables: dict[str, Any], *, strict: bool = False) -> Key:
    """The key, from the variables as they are just after the solution has run.

    A mistake that cannot be evaluated, as may happen on other data, is left out unless ``strict``.
    """
    expected = plain(variables.get(exercise.name))
    mistakes = []
    for expression, hint, _ in exercise.listed_mistakes:
        try:
            mistakes.append((plain(eval(expression, dict(variables))), hint))
        except Exception as error:
            if strict:
                raise LabkitError(f"The mistake {expression!r} raises {error!r}.") from None
    return Key(expected, mistakes, list(exercise.choices), exercise.ordered, exercise.tolerance)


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

    ``name`` is the variable that holds the answer. ``mistakes`` maps each likely wrong answer, as
    a Python expression, to its hint. ``replay=False`` exempts an answer that is read off from
    being graded on other data too. ``hidden`` withholds the verdict until grading. ``choices``
    lists the options of a multiple choice, and ``written`` asks for prose. ``ordered`` makes the
    order of names or rows count, and ``tolerance`` is the relative difference allowed.

    Shows the answer, and raises an error unless each mistake fails with its own hint.

    >>> import labkit as lk
    >>> odds = 0.2 / 0.8
    >>> lk.exercise("odds", mistakes={"0.8 / 0.2": "Those are the odds against."})
    odds: 0.25
    """
    declared = declare(**locals())
    if declared.written:
        return Feedback(name, "key", "A written answer, marked by a person.")
    key = answer_key(declared, inspect.currentframe().f_back.f_globals, strict=True)  # type: ignore[union-attr]
    _verify(declared, key)
    shown = _brief(key.expected)
    if key.choices:
        letters = names(reshape(key.expected, "series"), key)
        shown = "; ".join(f"({c}) {key.choices[ascii_lowercase.index(c)]}" for c in letters)
    # The key travels in the output's metadata, so an executed master is all that a build needs.
    return Feedback(name, "key", shown, {"labkit_key": pack(asdict(key))})


def _verify(exercise: Exercise, key: Key) -> None:
    name, expected = exercise.name, key.expected
    for part in expected["parts"].values() if kind(expected) == "parts" else [expected]:
        if part is None or part == "nan":
            raise LabkitError(f"The solution must give `{name}` a value, and not None or NaN.")
        if kind(part) == "other":
            raise LabkitError(
                f"`{name}` is {part['type']}. Ask for a number, text, list, table or model."
            )
    if compare(expected, key).credit < 1:
        raise LabkitError(f"The solution for `{name}` does not score full marks.")
    if key.choices and not is_choice(expected, key):
        raise LabkitError(f"`{name}` must be the letter of one of the choices, or a list of them.")
    for expression, (wrong, hint) in zip(exercise.mistakes, key.mistakes):
        verdict = compare(wrong, key)
        if verdict.credit == 1:
            raise LabkitError(f"The mistake {expression!r} gives the right answer.")
        if hint not in verdict.message:
            raise LabkitError(
                f"The mistake {expression!r} does not get its own hint, but: {verdict.message}"
            )


def _brief(answer: Plain) -> str:
    """An answer in one line, for the walkthrough."""
    match kind(answer):
        case "parts":
            return "; ".join(f"{name} = {_brief(part)}" for name, part in answer["parts"].items())
        case "model":
            return f"a model with {_brief(answer['coef'])}"
        case "table":
            return f"a table of {len(answer['columns'])} columns: " + "; ".join(
                _first(column, 2) for column in answer["columns"][:4]
            )
        case "series":
            if answer["labels"] is None:
                return _first(answer["values"], 12)
            pairs = zip(answer["labels"], answer["values"])
            return _first([f"{label} = {number(value)}" for label, value in pairs], 8)
    return number(answer)


def _first(values: list[Plain], count: int) -> str:
    return ", ".join([*map(number, values[:count]), *["..."] * (len(values) > count)])
