"""A figure or other value that a person marks, against a rubric."""

from labkit.course.checks.base import Check, Verdict
from labkit.course.containers import Plain

BY_HAND = {"kind": "by hand"}


class RubricCheck(Check):
    def summary(self, answer: Plain) -> str:
        return "Marked by a person."

    def judge(self, given: Plain, any_rounding: bool = False) -> Verdict:
        return Verdict("unmarked", 0.0, "Answered. A person will mark it.")
