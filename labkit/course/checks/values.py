"""Numbers, text, lists and tables."""

from collections.abc import Callable

from labkit.course.checks.base import Check, difference, wrong_kind
from labkit.course.containers import Plain, kind
from labkit.course.matching import Match, is_names, match, names, pairings, reshape
from labkit.display import number

NO_HINT = "That is not the answer. Read the question again, and check each step."
NEAR = "That is near, but not the answer. Check which rows you used, and round only at the end."
SLIPS: dict[str, Callable[[float], float]] = {
    "The sign is flipped. Check which way round the comparison goes.": lambda x: -x,
    "That is the complement, 1 minus the answer. Check which outcome is asked for.": (
        lambda x: 1 - x
    ),
    "That is 100 times too large: a percentage, where a proportion is asked for.": (
        lambda x: 100 * x
    ),
    "That is 100 times too small: a proportion, where a percentage is asked for.": (
        lambda x: x / 100
    ),
}


class ValueCheck(Check):
    def summary(self, answer: Plain) -> str:
        return brief(answer)

    def fault(self) -> str:
        expected = self.key.expected
        if expected is None or expected == "nan":
            return "needs a value from the solution, and not None or NaN."
        if kind(expected) == "other":
            return (
                f"is {expected['type']}. Ask for a number, text, list, table, model or plot, "
                "or say with compare= what to compute from it."
            )
        return ""

    def match(self, given: Plain, target: Plain) -> Match:
        return match(given, target, self.key)

    def distance(self, given: Plain, target: Plain) -> float:
        given, target = reshape(reshape(given, kind(target)), "table"), reshape(target, "table")
        return min(
            (
                sum(abs(a - b) / (abs(a) or 1) for a, b in pairs if kind(a) == kind(b) == "number")
                for pairs in pairings(given, target, self.key)
            ),
            default=0.0,
        )

    def diagnose(self, given: Plain) -> str:
        key, expected, wanted = self.key, self.key.expected, kind(self.key.expected)
        for message, slip in SLIPS.items():
            if self.match(given, changed(slip, expected)) >= Match.ROUNDED:
                return message
        shaped = reshape(given, wanted)
        if shaped == "nan":
            return "That is NaN. Look for a missing value in what it was computed from."
        if shaped in ("inf", "-inf"):
            return "That is infinite. Look for a division by zero, or too large a number in an exp."
        if kind(shaped) != wanted:
            return wrong_kind(given, wanted)
        if is_names(expected):
            differs = difference(names(shaped), names(expected), "items")
            return differs or "The items are right, but not their order."
        if wanted in ("series", "table"):
            if not any(pairings(shaped, expected, key)):
                return "That has the wrong shape. Check which rows and columns are asked for."
            return "The shape is right, but not all of the values."
        is_near = wanted == "number" and abs(shaped - expected) < 0.02 * abs(expected)
        return NEAR if is_near else NO_HINT


def changed(change: Callable[[float], float], answer: Plain) -> Plain:
    """The answer with each of its numbers changed."""
    if isinstance(answer, dict):
        return {name: changed(change, part) for name, part in answer.items()}
    if isinstance(answer, list):
        return [changed(change, value) for value in answer]
    return change(answer) if kind(answer) == "number" else answer


def brief(answer: Plain) -> str:
    match kind(answer):
        case "table":
            return f"a table of {len(answer['columns'])} columns: " + "; ".join(
                _first(column, 2) for column in answer["columns"][:4]
            )
        case "series" if answer["labels"] is None:
            return _first(answer["values"], 12)
        case "series":
            pairs = zip(answer["labels"], answer["values"])
            return _first([f"{label} = {number(value)}" for label, value in pairs], 8)
        case "other":
            return answer["type"]
        case "failed":
            return answer["why"]
    return number(answer)


def _first(values: list[Plain], count: int) -> str:
    return ", ".join([*map(number, values[:count]), *["..."] * (len(values) > count)])
