"""The one comparison of an answer with its key, shared by ``lk.check`` and grading.

Both sides are plain data (see ``answers.py``). No message reveals an expected value.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from string import ascii_lowercase

from labkit.course.answers import Plain, kind
from labkit.course.matching import Key, Match, is_names, match, names, pairings, reshape, term


@dataclass(frozen=True)
class Verdict:
    """The share of the points earned, from 0 to 1, and what to tell the student."""

    status: str  # right, partial, wrong, blank or unmarked; grading adds typed and error
    credit: float
    message: str
    mistake: str = ""  # the hint of the listed mistake that was made


RIGHT = Verdict("right", 1.0, "Correct.")
BLANK = Verdict("blank", 0.0, "Not answered yet.")
NO_HINT = "That is not the answer. Read the question again, and check each step."
MORE_DIGITS = "That is rounded too far to tell. Keep at least three significant digits."
AMBIGUOUS = "That is rounded too far to tell from a common mistake. Give it unrounded."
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
KINDS = {
    "boolean": "True or False",
    "number": "a single number",
    "text": "text in quotes",
    "series": "a list or Series",
    "table": "a table",
    "model": "a fitted model",
    "parts": "a dict",
}


def compare(given: Plain, key: Key, *, any_rounding: bool = False) -> Verdict:
    """Mark an answer. Malformed data, which a submission may send, is wrong and not an error.

    ``any_rounding`` is for a replay on other data, where a rounding that was sensible may turn
    crude, or coincide with a listed mistake, through no fault of the student's.
    """
    try:
        return _judge(given, key, any_rounding)
    except (TypeError, LookupError, AttributeError, ValueError, OverflowError, RecursionError):
        return _wrong("That answer could not be read.")


def _wrong(message: str) -> Verdict:
    return Verdict("wrong", 0.0, message)


def _judge(given: Plain, key: Key, any_rounding: bool) -> Verdict:
    if given is None:
        return BLANK
    if kind(key.expected) == "parts":
        return _judge_parts(given, key, any_rounding)
    found = match(given, key.expected, key)
    if any_rounding and found >= Match.CRUDE:
        return RIGHT
    rivals = [(match(given, wrong, key), hint) for wrong, hint in key.mistakes]
    rival, hint = max(rivals, key=lambda pair: pair[0], default=(Match.NONE, ""))
    if found >= max(rival, Match.CLOSE) or found == Match.ROUNDED > rival:
        return RIGHT
    if rival > found and rival >= Match.ROUNDED:
        return _wrong(hint)
    if found:
        return _wrong(AMBIGUOUS if found >= Match.ROUNDED else MORE_DIGITS)
    if kind(key.expected) != "model":
        for message, slip in SLIPS.items():
            if match(given, _apply(slip, key.expected), key) >= Match.ROUNDED:
                return _wrong(message)
    return _wrong(_diagnose(given, key))


def _judge_parts(given: Plain, key: Key, any_rounding: bool) -> Verdict:
    expected = key.expected["parts"]
    parts = _parts(given, list(expected))
    if not parts:
        return _wrong(f"The answer is a dict with the keys {', '.join(expected)}.")
    verdicts = {}
    for name, part in expected.items():
        listed = [(_parts(wrong, list(expected)).get(name), hint) for wrong, hint in key.mistakes]
        # A mistake may leave this part out, or have it right.
        mistakes = [m for m in listed if m[0] is not None and match(m[0], part, key) < Match.EXACT]
        part_key = replace(key, expected=part, mistakes=mistakes)
        verdicts[name] = _judge(parts.get(name), part_key, any_rounding)
    credit = sum(verdict.credit for verdict in verdicts.values()) / len(verdicts)
    if credit == 1:
        return RIGHT
    notes = {name: verdict.message for name, verdict in verdicts.items() if verdict.credit < 1}
    for wrong, hint in key.mistakes:  # two mistakes may share a part: prefer the whole match
        if wrong == given:
            notes |= {name: hint for name in notes if parts.get(name) is not None}
    sharing = {
        note: [f"`{name}`" for name in notes if notes[name] == note] for note in notes.values()
    }
    message = "\n".join(f"{', '.join(parts)}: {note}" for note, parts in sharing.items())
    return Verdict("partial" if credit else "wrong", credit, message)


def _parts(answer: Plain, wanted: list[str]) -> dict[str, Plain]:
    """The named parts of a dict or a Series; a plain list gives them in order."""
    answer = reshape(answer, "series")
    if kind(answer) != "series":
        return {}
    labels = answer["labels"] or (wanted if len(answer["values"]) == len(wanted) else [])
    found = dict(zip(map(term, labels), answer["values"]))
    return {name: found[term(name)] for name in wanted if term(name) in found}


def _apply(change: Callable[[float], float], answer: Plain) -> Plain:
    """The answer with each of its numbers changed."""
    if isinstance(answer, dict):
        return {name: _apply(change, part) for name, part in answer.items()}
    if isinstance(answer, list):
        return [_apply(change, value) for value in answer]
    return change(answer) if kind(answer) == "number" else answer


def _diagnose(given: Plain, key: Key) -> str:
    """What can be said of a wrong answer that is no known mistake."""
    expected, wanted = key.expected, kind(key.expected)
    shaped = reshape(given, wanted)
    if key.choices:
        if is_choice(given, key):
            return "That is not the right choice."
        return f"Answer with a letter in quotes, from a to {ascii_lowercase[len(key.choices) - 1]}."
    if shaped == "nan":
        return "That is NaN. Look for a missing value in what it was computed from."
    if shaped in ("inf", "-inf"):
        return "That is infinite. Look for a division by zero, or too large a number in an exp."
    if kind(shaped) != wanted:
        found = KINDS.get(kind(given)) or given["type"]
        return f"The question asks for {KINDS[wanted]}, and this is {found}."
    if wanted == "model":
        return _diagnose_model(given, key)
    if is_names(expected):
        difference = _difference(names(shaped, key), names(expected, key), "items")
        return difference or "The items are right, but not their order."
    if wanted in ("series", "table"):
        if not any(pairings(shaped, expected, key)):
            return "That has the wrong shape. Check which rows and columns are asked for."
        return "The shape is right, but not all of the values."
    is_near = wanted == "number" and abs(shaped - expected) < 0.02 * abs(expected)
    return NEAR if is_near else NO_HINT


def is_choice(answer: Plain, key: Key) -> bool:
    """Whether the answer names one or more of the key's choices, and nothing else."""
    chosen, letters = reshape(answer, "series"), set(ascii_lowercase[: len(key.choices)])
    return kind(chosen) == "series" and set(names(chosen, key)) <= letters


def _diagnose_model(given: Plain, key: Key) -> str:
    events = {given["event"], key.expected["event"]} - {"nan"}
    if len(events) > 1 or match(given, _apply(lambda x: -x, key.expected), key):
        return "This model is for another event. Check the response, and which level it predicts."
    terms = [list(map(term, model["coef"]["labels"])) for model in (given, key.expected)]
    return _difference(terms[0], terms[1], "coefficients") or (
        "The terms are right, but not the coefficients. "
        "Check the response, rows, family and any penalty."
    )


def _difference(given: list[str], expected: list[str], things: str) -> str:
    missing = (Counter(expected) - Counter(given)).total()
    extra = (Counter(given) - Counter(expected)).total()
    return f"Check the {things}: {missing} missing, {extra} too many." if missing or extra else ""
