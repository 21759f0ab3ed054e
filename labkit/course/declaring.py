"""``Exercise``: what a master declares about one exercise, and the checks on that."""

import ast
import keyword
import math
from dataclasses import dataclass, field
from pathlib import PurePosixPath, PureWindowsPath
from string import ascii_lowercase
from typing import Any

from labkit.course.keys import DIGITS, TOLERANCE
from labkit.errors import LabkitError, require_choice, require_count

SCORES = ("auc", "accuracy", "log_loss", "brier", "rmse", "mae")
HIGHER_IS_BETTER = ("auc", "accuracy")
# The arguments that only make sense when an answer is compared with the solution's.
COMPARING = ("also", "mistakes", "compare", "choices", "ordered", "insist", "replay")


@dataclass(frozen=True)
class Exercise:
    """The arguments of ``lk.exercise``, and what the master says around the call."""

    name: str
    points: float = 1
    also: list[str] = field(default_factory=list)
    mistakes: dict[str, str | tuple[str, float]] = field(default_factory=dict)  # by expression
    hints: list[str] = field(default_factory=list)
    compare: str = ""
    rubric: dict[str, float] = field(default_factory=dict)
    holdout: str = ""
    score: str = ""
    outcome: str = ""
    replay: bool | None = None  # never None in a Lab
    hidden: bool = False
    choices: list[str] = field(default_factory=list)
    written: bool = False
    ordered: bool = False
    insist: str = ""
    digits: int = DIGITS
    tolerance: float = TOLERANCE
    number: int = 0
    title: str = ""
    prompt: str = ""
    line: int = 0

    @property
    def by_hand(self) -> bool:
        """Whether a person marks it: prose, or a figure or other value that has a rubric."""
        return self.written or bool(self.rubric)

    @property
    def listed_mistakes(self) -> list[tuple[str, str, float]]:
        """Each mistake's expression, hint and share of the points."""
        return [
            (expression, said, 0.0) if isinstance(said, str) else (expression, *said)
            for expression, said in self.mistakes.items()
        ]


def declare(**arguments: Any) -> Exercise:
    """The exercise that these arguments of ``lk.exercise`` describe. ``None`` means the default."""
    given = {name: value for name, value in arguments.items() if value is not None}
    if "rubric" in given:
        total = _rubric_total(given["rubric"])
        points = given.setdefault("points", total)
        if _is_positive(points) and not math.isclose(points, total):
            raise LabkitError(f"The rubric adds up to {total:g}, but points is {points:g}.")
    exercise = Exercise(given.pop("name", ""), **given)
    _require_types(exercise)
    _require_mistakes(exercise.mistakes)
    for expression in [*exercise.also, *exercise.mistakes]:
        _parsed(expression)
    if exercise.compare and exercise.name not in names_in(exercise.compare):
        raise LabkitError(f"compare must be computed from the answer, `{exercise.name}`.")
    if exercise.holdout or exercise.score or exercise.outcome:
        _require_open_model(exercise)
    if exercise.by_hand or exercise.holdout:
        what = "written or rubric exercise" if exercise.by_hand else "model with a holdout"
        refused = [*COMPARING, "holdout"] if exercise.by_hand else COMPARING
        if unusable := [option for option in refused if getattr(exercise, option)]:
            raise LabkitError(f"A {what} has no {' or '.join(unusable)}.")
    if exercise.choices and exercise.compare:
        raise LabkitError("A multiple choice has no compare.")
    return exercise


def names_in(expression: str) -> set[str]:
    return {node.id for node in ast.walk(_parsed(expression)) if isinstance(node, ast.Name)}


def _parsed(expression: str) -> ast.Expression:
    try:
        return ast.parse(expression.strip(), mode="eval")
    except SyntaxError as error:
        raise LabkitError(f"{expression!r} is not a Python expression: {error.msg}.") from None


def _is_positive(value: Any) -> bool:
    return type(value) in (int, float) and 0 < value < math.inf


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _require_types(exercise: Exercise) -> None:
    name, options = exercise.name, vars(exercise)
    if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
        raise LabkitError(f'Give the name of the answer\'s variable, like "slope", not {name!r}.')
    for option in ("points", "tolerance"):
        if not _is_positive(options[option]):
            raise LabkitError(f"{option} must be a positive number, not {options[option]!r}.")
    for option in ("also", "hints", "choices"):
        if not isinstance(options[option], list | tuple) or not all(map(_is_text, options[option])):
            raise LabkitError(f"{option} must be a list of texts, each in quotes.")
    for option in ("compare", "holdout", "outcome"):
        if not isinstance(options[option], str):
            raise LabkitError(f"{option} must be text in quotes, not {options[option]!r}.")
    for option in ("replay", "hidden", "written", "ordered"):
        if options[option] not in (True, False, None):
            raise LabkitError(f"{option} must be True or False, not {options[option]!r}.")
    if len(exercise.choices) > len(ascii_lowercase):
        raise LabkitError("There can be at most 26 choices.")
    if exercise.insist != "":
        require_choice("value of insist", exercise.insist, ("event", "coding"))
    require_count("digits", exercise.digits, least=DIGITS)
    if exercise.digits > 9:
        raise LabkitError("digits can be at most 9: further digits differ between computers.")


def _require_mistakes(mistakes: Any) -> None:
    shape = 'mistakes must be {"expression": "hint"} or {"expression": ("hint", 0.5)}, in quotes.'
    if not isinstance(mistakes, dict) or not all(map(_is_text, mistakes)):
        raise LabkitError(shape)
    for expression, said in mistakes.items():
        match said:
            case str() if said:
                pass
            case [str(hint), int(share) | float(share)] if hint:
                if not 0 <= share < 1:
                    raise LabkitError(
                        f"The share for {expression!r} must be at least 0 and less than 1. "
                        "List an answer that earns all the points under also."
                    )
            case _:
                raise LabkitError(shape)


def _rubric_total(rubric: Any) -> float:
    is_dict = isinstance(rubric, dict) and rubric
    if not is_dict or not all(_is_text(item) and _is_positive(rubric[item]) for item in rubric):
        raise LabkitError('rubric must look like {"What earns it": 1}, with positive points.')
    return round(sum(rubric.values()), 9)


def _require_open_model(exercise: Exercise) -> None:
    if not exercise.holdout or not exercise.score:
        raise LabkitError('An open model needs both holdout="file.csv" and a score, such as "auc".')
    require_choice("score", exercise.score, SCORES)
    if PureWindowsPath(exercise.holdout).anchor or ".." in PurePosixPath(exercise.holdout).parts:
        raise LabkitError("The holdout file must be in or below the master's folder.")
