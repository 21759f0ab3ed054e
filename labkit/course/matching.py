"""How well two plain answers agree, whatever container or order each comes in."""

import math
import re
from collections.abc import Iterator
from enum import IntEnum

from labkit.course.containers import Plain, kind
from labkit.course.keys import DIGITS, TOLERANCE, Key

Pairs = list[tuple[Plain, Plain]]  # given, expected


class Match(IntEnum):
    NONE = 0
    CRUDE = 1  # rounded too far
    ROUNDED = 2  # to two digits, or as a small entry of a rounded table is
    AGREES = 3  # to the digits that are asked for
    CLOSE = 4  # within the tolerance
    EXACT = 5


def match(given: Plain, expected: Plain, key: Key) -> Match:
    """How well ``given`` agrees with a number, text, series or table, under the key's options."""
    wanted = kind(expected)
    given = reshape(given, wanted)
    if wanted in ("boolean", "text"):
        return _match_value(given, expected, key)
    if kind(given) != wanted or wanted not in ("number", "series", "table"):
        return Match.NONE
    if given == expected:
        return Match.EXACT
    if wanted == "number":
        return _match_number(given, expected, key)
    if is_names(expected) and not key.ordered:
        return Match.EXACT if names(given) == names(expected) else Match.NONE
    matches = (match_values(pairs, key) for pairs in pairings(given, expected, key))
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


def names(series: Plain) -> list[str]:
    """A series of names as they are compared. Listing the intercept among terms does no harm."""
    return sorted(word for value in series["values"] if (word := term(value)) != "(intercept)")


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


def _match_value(given: Plain, expected: Plain, key: Key) -> Match:
    if kind(given) == kind(expected) == "number":
        return _match_number(given, expected, key)
    words = [term(value) for value in (given, expected)]
    if isinstance(expected, bool) or isinstance(given, bool):
        same = {"yes": "true", "no": "false", "1": "true", "0": "false"}
        words = [same.get(word, word) for word in words]
    return Match.EXACT if words[0] == words[1] else Match.NONE


def _match_number(given: float, expected: float, key: Key) -> Match:
    if math.isclose(given, expected, rel_tol=1e-9, abs_tol=0 if expected else 1e-9):
        return Match.EXACT
    if isinstance(expected, int) and key.tolerance <= TOLERANCE:  # a count
        return Match.NONE
    has_tolerance = key.digits == DIGITS or key.tolerance != TOLERANCE
    if has_tolerance and math.isclose(given, expected, rel_tol=key.tolerance):
        return Match.CLOSE
    if not expected:
        return Match.NONE
    first = -math.floor(math.log10(abs(expected)))  # decimals up to the first digit
    if any(_rounds_to(given, expected, first + digits - 1) for digits in range(key.digits, 10)):
        return Match.AGREES
    may_be_counts = given % 1 == expected % 1 == 0
    if _agrees(given, expected, first + key.digits - 1) and not may_be_counts:
        return Match.AGREES if key.tolerance >= TOLERANCE else Match.CRUDE
    if _rounds_to(given, expected, first + 1):
        return Match.ROUNDED if key.digits == DIGITS and given % 1 else Match.CRUDE
    is_crude = _rounds_to(given, expected, max(first, 0)) or _rounds_to(given, expected, 2)
    if key.digits > DIGITS:
        is_crude |= _agrees(given, expected, first + DIGITS - 1)
    return Match.CRUDE if is_crude else Match.NONE


def _agrees(given: float, expected: float, decimals: int) -> bool:
    """Whether both round to the same, or differ by no more than rounding would."""
    is_near = abs(given - expected) <= 0.5 * 10.0**-decimals
    return is_near or round(given, decimals) == round(expected, decimals)


def _rounds_to(given: float, expected: float, decimals: int) -> bool:
    """Whether ``given`` is ``expected`` to so many decimals. A half may go either way."""
    return round(given, decimals) == given and abs(given - expected) <= 0.500001 * 10.0**-decimals


def match_values(pairs: Pairs, key: Key) -> Match:
    """The worst match, except that ``.round(2)`` or noise may swallow the smaller numbers."""
    largest = max((abs(b) for _, b in pairs if kind(b) == "number"), default=0)
    worst = Match.EXACT
    for given, expected in pairs:
        found = _match_value(given, expected, key)
        if found < Match.ROUNDED and kind(given) == kind(expected) == "number":
            if abs(given - expected) <= 1e-11 * largest:
                found = Match.EXACT
            elif abs(expected) < largest and key.digits == DIGITS:
                is_rounded = any(_rounds_to(given, expected, d) for d in range(2, 7))
                found = Match.ROUNDED if is_rounded else found
        worst = min(worst, found)
        if not worst:
            break
    return worst
