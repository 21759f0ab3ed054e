"""Answers as plain data, which can be stored as JSON and compared in another process.

``None`` is no answer. Booleans, numbers and text stand for themselves; a missing or infinite
number is the text ``nan``, ``inf`` or ``-inf``. Anything else is a dict whose ``kind`` is:

    series   values, labels (None for a list, set or array), and set (true if it was one)
    table    columns (a list of values each), names, labels (both None for an array)
    parts    parts (a dict of answers)
    other    type (a description of what cannot be compared)
    failed   why (a sentence on how the answer raised an error, or did not finish)

or a kind that a file in ``checks`` defines.
"""

import math
from collections.abc import Iterable, KeysView, ValuesView
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

Plain = Any
LISTS = (list, tuple, range, set, frozenset, KeysView, ValuesView)
COLLECTIONS = (*LISTS, np.ndarray, pd.Series, pd.DataFrame, pd.Index)
COLLECTIONS += (pd.api.extensions.ExtensionArray,)  # type: ignore[assignment]
# What comparing malformed data raises. A submission may send anything.
MALFORMED = (TypeError, LookupError, AttributeError, ValueError, ArithmeticError, RecursionError)


def kind(answer: Plain) -> str:
    """One of the kinds above, or blank, boolean, number or text."""
    if isinstance(answer, dict):
        return answer["kind"]
    names = {type(None): "blank", bool: "boolean", int: "number", float: "number", str: "text"}
    return names[type(answer)]


def collection(value: Any) -> Plain:
    """A list, set, array, Series or DataFrame."""
    if isinstance(value, pd.DataFrame):
        columns = [scalars(column) for _, column in value.items()]
        names, labels = _labels(value.columns), _labels(value.index)
        return {"kind": "table", "columns": columns, "names": names, "labels": labels}
    if isinstance(value, pd.Series):
        return {"kind": "series", "values": scalars(value), "labels": _labels(value.index)}
    if isinstance(value, set | frozenset):
        values = sorted(scalars(value), key=str)
        return {"kind": "series", "values": values, "labels": None, "set": True}
    items = list(value)
    if items and all(item is ... for item in items):
        return None
    rows = [
        item for item in items if isinstance(item, list | tuple | np.ndarray) and np.iterable(item)
    ]
    if len(rows) == len(items) and len({len(row) for row in rows}) == 1:
        columns = [scalars(column) for column in zip(*rows)]
        return {"kind": "table", "columns": columns, "names": None, "labels": None}
    return {"kind": "series", "values": scalars(items), "labels": None}


def scalar(value: Any) -> Plain:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        # Twelve digits hide the last bits, which differ between machines.
        return float(f"{float(value):.12g}") if math.isfinite(value) else str(float(value))
    return "nan" if value is None or value is pd.NA else str(value)


def scalars(items: Iterable[Any]) -> list[Plain]:
    return [scalar(item.item() if getattr(item, "shape", None) == (1,) else item) for item in items]


def label(name: Any) -> str:
    return ", ".join(map(str, name)) if isinstance(name, tuple) else str(name)


def _labels(index: pd.Index) -> list[str]:
    return [label(name) for name in index]
