"""Columns of text cells as numbers, booleans or text, with their missing values."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from labkit.data.cleanliness import MISSING_MARKS, level_fault
from labkit.errors import LabkitError, listing

# A number with each decimal mark, in which the other mark or a space may group the thousands.
_SPELLINGS = {
    mark: rf"(?i)[-+−]?([1-9]\d{{0,2}}([{other}\s'’]\d{{3}})+|\d+|(?=[{mark}]\d))"
    rf"([{mark}]\d*)?(e[-+]?\d+)?"
    for mark, other in (".,", ",.")
}
_LEVELS_IN_TEXT = {"Na", "na", "Nan", "null", "Null"}  # sodium, a name, a genotype


@dataclass
class Column:
    """A column as its distinct ``texts``, and for each row the position of its text."""

    name: str
    codes: np.ndarray
    texts: np.ndarray
    present: np.ndarray  # which texts are values rather than blanks or marks for a missing one
    readings: dict[str, np.ndarray]  # those values as numbers, under each decimal mark that fits
    symbol: str  # a currency or percent sign that every value carries


def text_column(name: str, cells: Any, missing: Collection[str] | None) -> Column:
    """Find a column's distinct values, and the ways to read them as numbers."""
    codes, found = pd.factorize(cells)
    texts = np.array([*map(str.strip, found), ""], dtype=object)  # a gap has the code -1
    marks = {"", *(MISSING_MARKS if missing is None else missing)}
    if missing is None:
        keys: Iterable[str] = map(str.casefold, texts)
    else:  # the mark -99 is also written -99.0
        keys = (text if text in marks else re.sub(r"(?<=\d)[.,]0+$", "", text) for text in texts)
    present = np.array([key not in marks for key in keys])
    values = texts[present].tolist()
    symbol = next((sign for sign in "%$€£" if values and all(sign in text for text in values)), "")
    readings = _readings([text.replace(symbol, "", 1).strip() for text in values])
    if not readings and missing is None:
        present |= pd.Index(texts).isin(_LEVELS_IN_TEXT | ({"-"} if "+" in values else set()))
    return Column(name, codes, texts, present, readings, symbol)


def _readings(values: list[str]) -> dict[str, np.ndarray]:
    """The values as numbers, under each decimal mark with which all of them make sense."""
    if "".join(values).isdecimal():
        numbers = np.array(values, dtype=float)
        merged = len(np.unique(numbers)) < len(set(values))  # 01 and 001 are codes
        return {} if merged or numbers.max() >= 2**53 else dict.fromkeys(".,", numbers)
    readings = {}
    for mark, other in (".,", ",."):
        if all(map(re.compile(_SPELLINGS[mark] + "|[-+]?inf").fullmatch, values)):
            plain = re.sub(rf"[^\S\n]|[{other}'’]", "", "\n".join(values)).replace(mark, ".")
            readings[mark] = np.array(plain.replace("−", "-").split(), dtype=float)
    return readings


def decimal_shown(columns: Iterable[Column]) -> str | None:
    """The decimal mark of the columns that can be read only one way. A point outranks a comma."""
    marks = {mark for column in columns if len(column.readings) == 1 for mark in column.readings}
    return next((mark for mark in ".," if mark in marks), None)


def mark_of(column: Column, shown: str | None, sep: str, lines: np.ndarray) -> str:
    """The decimal mark that is meant. ``shown`` is the one that the file clearly uses, if any."""
    values = column.texts[column.present]
    if list(column.readings) == [shown] == [sep] and max(map(len, values)) == 3:
        raise LabkitError(
            f"{max(values, key=len)} in {column.name} could be one number or a list of two. Give "
            f"decimal=',' for the first or text={column.name!r} for the second."
        )
    if len(column.readings) < 2 or (column.readings["."] == column.readings[","]).all():
        return shown or "."
    by_point, by_comma = column.readings["."], column.readings[","]
    at = (by_point != by_comma).argmax()
    if shown == "." or (shown == "," and "," in values[at]):
        return shown
    if "." in values[at] and not shown and sep not in ";\t":
        return "."
    raise LabkitError(
        f"Line {lines[(column.texts == values[at])[column.codes]][0]}: {values[at]} in "
        f"{column.name} could be {by_point[at]:g} or {by_comma[at]:g}. Give decimal='.' for the "
        "first or decimal=',' for the second."
    )


def typed(column: Column, mark: str, lines: np.ndarray, notes: list[str]) -> Any:
    """A column's numbers, if they fit the decimal mark, or else its booleans or text."""
    values = column.texts[column.present]
    if mark in column.readings:
        found = pd.Series(column.readings[mark])
        if column.symbol:
            notes.append(f"Read {column.name} as numbers, without its {column.symbol} signs.")
    elif all(value.upper() in ("TRUE", "FALSE") for value in values):
        found = pd.Series([value.upper() == "TRUE" for value in values], dtype="boolean")
    else:
        found = pd.Series(values.tolist())
        if fault := level_fault(column.name, dict.fromkeys(values)):
            notes.append(f"Line {lines[(column.texts == fault[0])[column.codes]][0]}: {fault[1]}")
    expected = ["", "NA"] if column.readings else [""]
    if (marks := ~column.present & ~pd.Index(column.texts).isin(expected)).any():
        spelt, where = "/".join(map(repr, column.texts[marks])), lines[marks[column.codes]]
        place = f"{column.name} ({'lines' if len(where) > 1 else 'line'} {listing(where, 3)})"
        notes.append(f"Read as missing: {spelt} in {place}. missing= sets other marks.")
    positions = np.where(column.present, column.present.cumsum() - 1, -1)
    return found.array.take(positions[column.codes], allow_fill=True)
