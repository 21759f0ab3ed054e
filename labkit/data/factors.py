"""Ordering, relevelling, merging and lumping a factor's levels. Each takes and gives a Series."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from labkit.data.levels import as_factor, sort_levels, used_levels
from labkit.errors import LabkitError, listing, require_count, unknown


def order_levels(
    values: pd.Series, levels: Iterable[Any] | None = None, *, ordered: bool = True
) -> pd.Series:
    """``values`` as an ordered factor, which a model codes by polynomial contrasts.

    ``levels`` lists every value that occurs, lowest first. Numbers, and a factor that is already
    ordered, need none. With ``ordered=False`` the factor is a plain one, whose reference is the
    first level.

    >>> import labkit as lk
    >>> health = lk.order_levels(lk.load("nmes1988")["health"], ["poor", "average", "excellent"])
    >>> health.min()
    'poor'
    """
    factor = _factor(values)
    has_order = factor.ordered or factor.categories.dtype.kind in "biufmM"
    if levels is None and ordered and not has_order:
        raise LabkitError(
            f"Words have no order of their own. List the levels, lowest first: lk.order_levels("
            f"values, [...]). They are {listing(map(repr, factor.categories))}."
        )
    wanted = factor.categories.tolist() if levels is None else listed(levels)
    if len(set(wanted)) < len(wanted) or pd.isna(wanted).any():
        raise LabkitError(f"Name each level once, and no missing value, not: {listing(wanted)}.")
    if lost := sort_levels(list(set(used_levels(factor)) - set(wanted))):
        raise LabkitError(f"The levels leave out {listing(map(repr, lost))}. List every level.")
    return _series(factor.set_categories(wanted, ordered=ordered), values)


def relevel(values: pd.Series, reference: Any) -> pd.Series:
    """``values`` as an unordered factor with ``reference`` first: the others are compared with it.

    >>> import labkit as lk
    >>> lk.relevel(lk.load("penguins")["species"], "Gentoo").cat.categories.tolist()
    ['Gentoo', 'Adelie', 'Chinstrap']
    """
    factor = _factor(values)
    levels = factor.categories.tolist()
    levels.insert(0, levels.pop(_position(reference, levels)))
    return _series(factor.set_categories(levels, ordered=False), values)


def merge_levels(values: pd.Series, groups: Mapping[Any, Any]) -> pd.Series:
    """``values`` with some levels joined. ``groups`` maps each new level to a list of old ones.

    A new level takes the place of its first member. An ordered factor stays ordered, so only its
    neighbours can be joined.

    >>> import labkit as lk
    >>> coma = lk.merge_levels(lk.load("icu")["coma"], {"Unconscious": ["Stupor", "Coma"]})
    >>> coma.cat.categories.tolist()
    ['None', 'Unconscious']
    """
    factor = _factor(values)
    if not isinstance(groups, Mapping) or pd.isna(list(groups)).any():
        raise LabkitError("Give the groups as a dictionary: {'new level': ['old', 'older']}.")
    levels = factor.categories.tolist()
    renamed: dict[int, Any] = {}
    for new, members in groups.items():
        for old in listed(members):
            if renamed.setdefault(_position(old, levels), new) != new:
                raise LabkitError(f"The level {old!r} is in two groups. Keep it in one.")
    names = [renamed.get(position, level) for position, level in enumerate(levels)]
    return _series(_recode(factor, names, list(dict.fromkeys(names))), values)


def lump_levels(values: pd.Series, min_count: int = 10, *, other: Any = "Other") -> pd.Series:
    """``values`` with the levels of fewer than ``min_count`` rows joined in a last one, ``other``.

    If any level is lumped the result is unordered, as ``other`` has no place on a scale.

    >>> import labkit as lk
    >>> lk.lump_levels(lk.load("mtcars")["carb"], 5).value_counts(sort=False).to_dict()
    {1: 7, 2: 10, 4: 10, 'Other': 5}
    """
    factor = _factor(values)
    require_count("min_count", min_count)
    rare = factor.value_counts().to_numpy() < min_count
    if not rare.any():
        return _series(factor.copy(), values)
    names = [other if lump else level for level, lump in zip(factor.categories, rare)]
    levels = [name for name in names if name != other] + [other]
    return _series(_recode(factor.as_unordered(), names, levels), values)


def _factor(values: Any) -> pd.Categorical:
    if not isinstance(values, pd.Series):
        raise LabkitError(f"Give one column, such as data['name'], not {type(values).__name__}.")
    return as_factor(values)


def _series(factor: pd.Categorical, like: pd.Series) -> pd.Series:
    return pd.Series(factor, like.index, name=like.name, copy=False)


def listed(levels: Any) -> list[Any]:
    return list(levels) if pd.api.types.is_list_like(levels) else [levels]


def _position(level: Any, levels: list[Any]) -> int:
    if level not in levels:
        raise unknown("level", level, levels)
    return levels.index(level)


def _recode(factor: pd.Categorical, names: list[Any], levels: list[Any]) -> pd.Categorical:
    """The factor whose old levels are now called ``names``, in the order of ``levels``."""
    codes = pd.Index(levels, dtype=object).get_indexer(names).tolist()
    if factor.ordered and codes != sorted(codes):
        raise LabkitError(
            "Only neighbouring levels of an ordered factor can be merged. To merge others, first "
            "drop the order with lk.order_levels(values, ordered=False)."
        )
    lookup = np.array([*codes, -1])  # -1, a missing value, stays -1
    return pd.Categorical.from_codes(lookup[factor.codes], levels, factor.ordered)
