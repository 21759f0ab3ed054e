"""Text that would be fitted as levels when it is really a typing slip or a column of numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

from labkit.errors import LabkitError, listing

# What people and programs write, in any letter case, where a number is missing.
MISSING_MARKS = frozenset({"na", "n/a", "#n/a", "nan", "null", "?", ".", "-"})
# A number in any country's spelling, perhaps with a currency or percent sign. Not 31.12.2024.
_NUMBER = re.compile(
    r"(?!\d+\.\d\d?\.\d)[-+−]?[$€£]? ?[.,]?\d[\d.,'’\s]*(e[-+]?\d+)?\s?[%$€£]?", re.I
)
_BAND = re.compile(r"[<>≤≥]=? ?\d+|\d+ ?(\+|(-|–|to) ?\d+|or \w+)")  # <1, 3+, 1-2, 5 or more
_MEASURE = re.compile(r"(-?\d[\d.,]*)( ?[^\d\s.,]{1,8})")  # 39.1 mm
_MOST_DOSES = 8  # so few measures, such as 10 mg and 20 mg, may well be labels
_MOST_LABELS = 5_000  # more are names or identifiers, which no model takes as a factor
_WIDEST_SCALE = 12  # whole numbers that span no more than this may well be labels


def require_clean_levels(name: Any, levels: Iterable[Any]) -> None:
    """Refuse the distinct values of an undeclared text column that would be a wrong factor."""
    if fault := level_fault(name, levels):
        raise LabkitError(fault[1])


def level_fault(name: Any, levels: Iterable[Any]) -> tuple[Any, str] | None:
    """A value that shows why these should not be fitted as levels, and the message; or None."""
    levels = list(levels)
    if not any(isinstance(level, str) for level in levels):
        return None
    if not any(_NUMBER.fullmatch(str(level).strip()) for level in levels[:_MOST_LABELS]):
        del levels[_MOST_LABELS:]
    column = f"data[{name!r}]"
    way_round = f"If these are real levels, use factor() or {column} = {column}.astype('category')."
    texts = [str(level).strip() for level in levels]
    if (words := _stray_words(texts)) is not None:
        cause = f"numbers, but also {listing(map(repr, words), 5)}" if words else "numbers as text"
        if all(map(str.isdecimal, texts)):
            way_round += f" If it only identifies rows, leave it out: y ~ . - {name}."
        return (words or texts)[0], (
            f"Column {name!r} holds {cause}, so each number would be fitted as a level. Correct "
            f"the values, or make whatever is not a plain number missing: {column} = "
            f"pd.to_numeric({column}, errors='coerce'). {way_round}"
        )
    units = Counter(match[2] for match in map(_MEASURE.fullmatch, texts) if match)
    for unit, count in units.items():
        if count > _MOST_DOSES:
            return next(text for text in texts if text.endswith(unit)), (
                f"Column {name!r} holds numbers with the unit {unit!r}, so each would be fitted as "
                f"a level. Remove it: {column} = pd.to_numeric({column}.str.removesuffix("
                f"{unit!r})). {way_round}"
            )
    seen: dict[str, Any] = {}
    for level, text in zip(levels, texts):
        key = "".join(unicodedata.normalize("NFKC", text).casefold().split())
        key = key.rstrip(".") or key
        if not key:
            return level, (
                f"Column {name!r} has blank text, which would be fitted as a level. Make it "
                f"missing: {column} = {column}.replace({level!r}, None). {way_round}"
            )
        if key in seen:
            return level, (
                f"Column {name!r} has the levels {seen[key]!r} and {level!r}, which differ only in "
                f"case, spacing or a full stop. Make them one: {column} = {column}.replace("
                f"{level!r}, {seen[key]!r}). {way_round}"
            )
        seen[key] = level
    return None


def is_short_scale(numbers: list[float]) -> bool:
    """Whether these are whole numbers that lie so close together that they may well be labels."""
    whole = all(number % 1 == 0 for number in numbers)
    return whole and max(numbers) - min(numbers) <= _WIDEST_SCALE


def _stray_words(texts: list[str]) -> list[str] | None:
    """The words among distinct values that are mostly numbers. None if they read as labels.

    A short scale of whole numbers reads as labels when it stands alone or beside a band such as
    ``3+``. Beside only a word it does not: nothing tells ``many`` from a slip such as ``tow``.
    """
    words = [text for text in texts if not _NUMBER.fullmatch(text)]
    numbers = set(texts).difference(words)
    if len(numbers) < max(len(words), 2):
        return None
    if all(number.isdecimal() and len(number) < 10 for number in numbers):
        short = is_short_scale([int(number) for number in numbers])
        marked = any(word.casefold() in MISSING_MARKS for word in words)
        if short and not marked and (not words or any(map(_BAND.fullmatch, words))):
            return None
    return words
