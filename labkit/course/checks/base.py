"""``Check``: what every kind of exercise does, and the judging that they share."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from labkit.course.containers import Plain, kind
from labkit.course.keys import DIGITS, Key
from labkit.course.matching import Match


@dataclass(frozen=True)
class Verdict:
    """The share of the points earned, from 0 to 1, and what to tell the student."""

    status: str  # right, partial, wrong, blank or unmarked; a replay adds typed, and grading error
    credit: float
    message: str
    mistake: str = ""  # the hint of the listed mistake that was made


RIGHT = Verdict("right", 1.0, "Correct.")
BLANK = Verdict("blank", 0.0, "Not answered yet.")
AMBIGUOUS = "That is rounded too far to tell from a common mistake. Give it unrounded."
DESCRIPTIONS = {
    "boolean": "True or False",
    "number": "a single number",
    "text": "text in quotes",
    "series": "a list or Series",
    "table": "a table",
    "model": "a fitted model",
    "parts": "a dict",
    "plot": "a plot (its Axes or Figure)",
}


class Check:
    """Judges plain answers by one key. No message may reveal an expected value.

    A kind that is compared with the solution's answer defines ``match`` and ``diagnose``. A kind
    that is marked in some other way defines ``judge``.
    """

    def __init__(self, key: Key) -> None:
        self.key = key

    @staticmethod
    def read(value: Any) -> Plain:
        """The plain form of an object of this kind, or None for any other."""
        return None

    def summary(self, answer: Plain) -> str:
        """An answer of this kind, in one line."""
        raise NotImplementedError

    def fault(self) -> str:
        """What makes the solution's answer unusable, to follow its name in a sentence."""
        return ""

    def match(self, given: Plain, target: Plain) -> Match:
        """How well ``given`` agrees with a right answer or a listed mistake."""
        raise NotImplementedError

    def distance(self, given: Plain, target: Plain) -> float:
        """For an answer that agrees with several targets: the least distance decides."""
        return 0.0

    def diagnose(self, given: Plain) -> str:
        """What can be said of a wrong answer that is no listed mistake."""
        raise NotImplementedError

    def accept(self, given: Plain) -> Verdict:
        """The verdict on an answer that agrees with a right one."""
        return RIGHT

    def judge(self, given: Plain, any_rounding: bool = False) -> Verdict:
        key = self.key
        found, gap = max(
            (self._agreement(given, right) for right in [key.expected, *key.also]), key=_best
        )
        rivals = [(self._agreement(given, wrong), hint, share) for wrong, hint, share in key.listed]
        (rival, rival_gap), hint, share = max(
            rivals, key=lambda listed: _best(listed[0]), default=((Match.NONE, 0.0), "", 0.0)
        )
        enough = Match.CRUDE if any_rounding else Match.ROUNDED
        is_nearer_a_mistake = rival >= Match.AGREES and (found < Match.AGREES or rival_gap < gap)
        could_be_either = found == rival == Match.ROUNDED
        if found >= enough and (any_rounding or not (is_nearer_a_mistake or could_be_either)):
            return self.accept(given)
        if could_be_either:
            return wrong(AMBIGUOUS)
        if rival >= enough:
            may_be_rounding = found >= Match.ROUNDED and rival == Match.AGREES
            message = f"{hint} (If you rounded it, give it unrounded.)" if may_be_rounding else hint
            return Verdict("partial" if share else "wrong", share, message, hint)
        if found:
            digits = "three" if key.digits == DIGITS else key.digits
            return wrong(
                f"That is rounded too far to tell. Keep at least {digits} significant digits, "
                "and round only at the end."
            )
        return wrong(self.diagnose(given))

    def _agreement(self, given: Plain, target: Plain) -> tuple[Match, float]:
        found = self.match(given, target)
        return found, self.distance(given, target) if Match.AGREES <= found < Match.EXACT else 0.0


def _best(agreement: tuple[Match, float]) -> tuple[Match, float]:
    """Among targets that agree well enough the nearest is best, and otherwise the better match."""
    found, gap = agreement
    return min(found, Match.AGREES), -gap


def wrong(message: str) -> Verdict:
    return Verdict("wrong", 0.0, message)


def wrong_kind(given: Plain, wanted: str) -> str:
    found = DESCRIPTIONS.get(kind(given)) or given["type"]
    return f"The question asks for {DESCRIPTIONS[wanted]}, and this is {found}."


def difference(given: list[str], expected: list[str], things: str) -> str:
    """How many names are missing and how many are too many, or nothing if none are."""
    missing = (Counter(expected) - Counter(given)).total()
    extra = (Counter(given) - Counter(expected)).total()
    return f"Check the {things}: {missing} missing, {extra} too many." if missing or extra else ""
