"""What counts as a factor, the order of its levels, and which of two is the event."""

import unicodedata
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from labkit.errors import unknown

# While a bootstrap runs, models record here the levels that each factor's contrasts compare with.
BASELINES: ContextVar[dict[str, Any]] = ContextVar("baselines")
# Unicode does not take these apart into a letter and an accent.
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


def is_numeric(values: Any) -> bool:
    """Whether a column holds numbers. Booleans are a two-level factor, as in R."""
    if values.dtype == object:
        return types.infer_dtype(values) in ("integer", "floating", "mixed-integer-float")
    return types.is_numeric_dtype(values.dtype) and not types.is_bool_dtype(values.dtype)


def without_categories(values: pd.Series) -> pd.Series:
    """The plain values. Mapping a factor's levels to numbers leaves them a categorical."""
    return pd.Series(np.asarray(values), values.index) if values.dtype == "category" else values


def level_name(level: Any) -> str:
    """A level as R spells it in a coefficient's name: ``6`` for 6.0, ``TRUE`` for True."""
    if isinstance(level, bool | np.bool_):
        return str(level).upper()
    return f"{level:.15g}" if isinstance(level, float | np.floating) else str(level)


def sort_levels(levels: Sequence[Any]) -> list[Any]:
    """Numbers in order, then text in R's order, where accents and then case only break ties."""
    return sorted(levels, key=_sort_key)


def _sort_key(level: Any) -> tuple[Any, ...]:
    if isinstance(level, int | float | np.number):
        return (0, level)
    text = unicodedata.normalize("NFKD", str(level))  # é becomes e, then its accent
    letters = "".join(character for character in text if not unicodedata.combining(character))
    return (1, letters.casefold().translate(_PLAIN_LETTERS), text.casefold(), text.swapcase())


def as_factor(values: Any) -> pd.Categorical:
    """Any column as a categorical. Declared levels keep their order; others are sorted."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.array if isinstance(values, pd.Series) else values
    codes, found = pd.factorize(values)
    levels = sort_levels(found.tolist())
    place = {level: code for code, level in enumerate(levels)}
    lookup = np.array([*map(place.get, found.tolist()), -1])  # -1, a missing value, stays -1
    return pd.Categorical.from_codes(lookup[codes], levels)


def used_levels(factor: pd.Categorical) -> list[Any]:
    """The levels that occur, in their order."""
    counts = np.bincount(factor.codes[factor.codes >= 0], minlength=len(factor.categories))
    return [level for level, count in zip(factor.categories.tolist(), counts) if count]


def with_classes(predictions: Any, classes: Sequence[Any] | None) -> Any:
    """Record (non-event, event) on this very object.

    Unlike pandas' ``attrs``, the record never passes to a result such as ``1 - p``.
    """
    vars(predictions)["_labkit_classes"] = classes if classes and len(classes) == 2 else None
    return predictions


def recorded_classes(predictions: Any) -> Sequence[Any] | None:
    return getattr(predictions, "_labkit_classes", None)


def choose_event(levels: Sequence[Any], event: Any = None) -> Any:
    """The level that counts as the event: the one named, or else the second."""
    if event is None:
        return levels[-1]
    for level in levels:
        if level == event or level_name(level) == level_name(event):
            return level
    raise unknown("level", event, levels)
