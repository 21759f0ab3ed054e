"""How well two plain answers agree, whatever container or order each comes in."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from string import ascii_lowercase

from labkit.course.answers import Plain, kind

TOLERANCE = 1e-4
DIGITS = 3
Pairs = list[tuple[Plain, Plain]]  # given, expected


@dataclass(frozen=True)
class Key:
    """What marks one exercise. ``Key(**asdict(key))`` survives a trip through JSON."""

    expected: Plain
    mistakes: list[tuple[Plain, str]] = field(default_factory=list)  # a wrong answer, its hint
    choices: list[str] = field(default_factory=list)
    ordered: bool = False
    tolerance: float = TOLERANCE


class Match(IntEnum):
    NONE = 0
    CRUDE = 1  # rounded too far
    ROUNDED = 2
    CLOSE = 3  # within the tolerance
    EXACT = 4


def match(given: Plain, expected: Plain, key: Key) -> Match:
    """How well ``given`` agrees with ``expected``, under the key's options."""
    wanted = kind(expected)
    given = reshape(given, wanted)
    if wanted in ("boolean", "text"):
        return _match_value(given, expected, key)
    if kind(given) != wanted or wanted in ("blank", "other", "parts"):
        return Match.NONE
    if given == expected:
        return Match.EXACT
    if wanted == "number":
        return _match_number(given, expected, key.tolerance)
    if wanted == "model":
        return _match_coefficients(given["coef"], expected["coef"], key)
    if is_names(expected) and not key.ordered:
        return Match.EXACT if names(given, key) == names(expected, key) else Match.NONE
    matches = (_match_values(pairs, key) for pairs in pairings(given, expected, key))
    return max(matches, default=Match.NONE)


def term(text: Plain) -> str:
    """Text without its case, spaces, backticks, or the order of an interaction's variables."""
    text = f"{text:.10g}" if isinstance(text, float) else str(text)
    return ":".join(sorted(re.sub(r"[\s`]", "", text).casefold().split(":")))


def is_names(answer: Plain) -> bool:
    """Whether it is a set, or a list of distinct texts."""
    if kind(answer) != "series" or answer["labels"] is not None:
        return False
    values = answer["values"]
    distinct_texts = {type(value) for value in values} <= {str} and len(set(values)) == len(values)
    return distinct_texts or "set" in answer


def names(series: Plain, key: Key) -> list[str]:
    """A series of names as they are compared. Listing the intercept among terms does no harm."""
    return sorted(
        word for value in series["values"] if (word := _word(value, key)) != "(intercept)"
    )


def reshape(answer: Plain, wanted: str) -> Plain:
    """The same answer in the wanted container, if it fits: one number in a Series, say."""
    if kind(answer) == "parts":
        answer = _series(list(answer["parts"].values()), list(answer["parts"]))
    elif kind(answer) == "table" and wanted != "table":
        columns = answer["columns"]
        if len(columns) == 1:
            answer = _series(columns[0], answer["labels"])
        elif len(columns) == 2 and all(isinstance(value, str) for value in columns[0]):
            answer = _series(columns[1], columns[0])  # a Series after reset_index
        elif columns and len(columns[0]) == 1:
            answer = _series([column[0] for column in columns], answer["names"])
    elif wanted in ("series", "table") and not isinstance(answer, dict):
        is_text = isinstance(answer, str)
        answer = _series(re.split(r"[+,](?![^(]*\))", answer) if is_text else [answer], None)
    if kind(answer) == "series" and wanted == "table":
        return answer | {"kind": "table", "columns": [answer["values"]], "names": None}
    if kind(answer) == "series" and wanted != "series" and len(answer["values"]) == 1:
        return answer["values"][0]
    return answer


def pairings(given: Plain, expected: Plain, key: Key) -> Iterator[Pairs]:
    """Each sensible way to pair the cells of two series or tables."""
    given, expected = reshape(given, "table"), reshape(expected, "table")
    order = _positions(given["names"], expected["names"]) or range(len(given["columns"]))
    columns = [given["columns"][position] for position in order]
    if [len(column) for column in columns] != [len(column) for column in expected["columns"]]:
        return
    rows, wanted = list(zip(*columns)), list(zip(*expected["columns"]))
    by_label = None if key.ordered else _positions(given["labels"], expected["labels"])
    orders = [([rows[position] for position in by_label], wanted)] if by_label else []
    # Row numbers, unlike names, change when a table is sorted and its index is reset.
    if not by_label or given["labels"] == [str(row) for row in range(len(rows))]:
        orders.append((rows, wanted))
    # Records may come in any order, but not a matrix's rows, whose numbers are their names.
    is_records = len(columns) > 1 and _is_numbered(expected["labels"])
    if is_records and not _is_numbered(expected["names"]) and not key.ordered:
        orders.append((sorted(rows, key=_sortable), sorted(wanted, key=_sortable)))
    for left, right in orders:
        yield [pair for row, other in zip(left, right) for pair in zip(row, other)]


def _series(values: list[Plain], labels: list[str] | None) -> Plain:
    return {"kind": "series", "values": values, "labels": labels}


def _is_numbered(labels: list[str] | None) -> bool:
    return labels is None or all(map(str.isdigit, labels))


def _positions(given: list[str] | None, expected: list[str] | None) -> list[int] | None:
    """Where each expected label is among the given ones, if each is there once."""
    if given is None or expected is None:
        return None
    if given == expected:
        return list(range(len(given)))
    found = {term(label): position for position, label in enumerate(given)}
    if len(found) < len(given) or any(term(label) not in found for label in expected):
        return None
    return [found[term(label)] for label in expected]


def _sortable(row: tuple[Plain, ...]) -> tuple[list[str], list[float]]:
    return [term(v) for v in row if isinstance(v, str)], [v for v in row if not isinstance(v, str)]


def _word(value: Plain, key: Key) -> str:
    """Text as it is compared. A choice, given in full or as ``(b)``, becomes its letter."""
    word, choices = term(value), [term(choice) for choice in key.choices]
    if word in choices:
        return ascii_lowercase[choices.index(word)]
    return word.strip("().") if choices else word


def _match_value(given: Plain, expected: Plain, key: Key) -> Match:
    if kind(given) == kind(expected) == "number":
        return _match_number(given, expected, key.tolerance)
    words = [_word(value, key) for value in (given, expected)]
    if isinstance(expected, bool) or isinstance(given, bool):
        same = {"yes": "true", "no": "false", "1": "true", "0": "false"}
        words = [same.get(word, word) for word in words]
    return Match.EXACT if words[0] == words[1] else Match.NONE


def _match_number(given: float, expected: float, tolerance: float) -> Match:
    if math.isclose(given, expected, rel_tol=1e-9, abs_tol=0 if expected else 1e-9):
        return Match.EXACT
    if isinstance(expected, int) and tolerance <= TOLERANCE:  # a count
        return Match.NONE
    if math.isclose(given, expected, rel_tol=tolerance):
        return Match.CLOSE
    first = -math.floor(math.log10(abs(expected) or 1))  # decimals up to the first digit
    for digits in (4, 3, 2):
        if _rounds_to(given, expected, first + digits - 1):
            return Match.ROUNDED if digits > 2 or given % 1 else Match.CRUDE
    crude = _rounds_to(given, expected, max(first, 0)) or _rounds_to(given, expected, 2)
    return Match.CRUDE if crude else Match.NONE


def _rounds_to(given: float, expected: float, decimals: int) -> bool:
    """Whether ``given`` is ``expected`` to so many decimals. A half may go either way."""
    return round(given, decimals) == given and abs(given - expected) <= 0.500001 * 10.0**-decimals


def _match_values(pairs: Pairs, key: Key) -> Match:
    """The worst match, except that ``.round(2)`` or noise may swallow the smaller numbers."""
    largest = max((abs(b) for _, b in pairs if kind(b) == "number"), default=0)
    worst = Match.EXACT
    for given, expected in pairs:
        found = _match_value(given, expected, key)
        if found < Match.ROUNDED and kind(given) == kind(expected) == "number":
            if abs(given - expected) <= 1e-11 * largest:
                found = Match.EXACT
            elif abs(expected) < largest and any(
                _rounds_to(given, expected, d) for d in range(2, 7)
            ):
                found = Match.ROUNDED
        worst = min(worst, found)
        if not worst:
            break
    return worst


def _match_coefficients(given: Plain, expected: Plain, key: Key) -> Match:
    """By name where both have it, else by size: ``I(x^2)`` and a column of squares are alike."""
    tables = [reshape(coef, "table") for coef in (given, expected)]
    shared = set.intersection(*(set(map(term, table["labels"])) for table in tables))
    sides = [
        sorted(
            (term(label) if term(label) in shared else "", float(value), value)
            for column in table["columns"]
            for label, value in zip(table["labels"], column)
            if value not in ("nan", 0)  # aliased, or left out by a lasso
        )
        for table in tables
    ]
    found = _match_values([(a[-1], b[-1]) for a, b in zip(*sides)], key)
    return found if len(sides[0]) == len(sides[1]) and found >= Match.CLOSE else Match.NONE
