"""The functions that a formula may call.

Those in ``LEARNING`` take a ``memory``: they fill it from the training data, and read it back
when predicting, so that new rows are transformed just as the old ones were.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from formulaic.transforms import poly as orthogonal_polynomials

from labkit.data.levels import as_factor, choose_event, level_name, used_levels
from labkit.errors import LabkitError, listing, require_count

Array = np.ndarray
Memory = dict[Any, Any]
MAX_BASIS = 100
_INFINITIES = {-np.inf: "-Inf", np.inf: " Inf"}  # as R spells them in the levels of cut
_ELEMENTWISE = ("log2", "log10", "log1p", "sqrt", "exp", "abs", "sin", "cos", "floor")


def logical(true: Array, missing: Array) -> pd.Categorical:
    """True and False are a factor's two levels, as in R."""
    return pd.Categorical.from_codes(np.where(missing, -1, true).astype(np.int8), [False, True])


def is_logical(value: Any) -> bool:
    return isinstance(value, pd.Categorical) and value.categories.inferred_type == "boolean"


def has_text(value: Any) -> bool:
    return isinstance(value, pd.Categorical | str) and not is_logical(value)


def numbers(value: Any) -> Any:
    """A value to do arithmetic on. True and False count as 1 and 0; other factors are refused."""
    if is_logical(value):
        return np.append(value.categories.to_numpy(float), np.nan)[value.codes]
    if isinstance(value, pd.Categorical | str):
        held = listing(value.categories, 4) if isinstance(value, pd.Categorical) else value
        raise LabkitError(f"it needs numbers, but was given text or a factor ({held}).")
    return np.asarray(value, dtype=float)


def spelt(value: Any) -> Any:
    """A factor or one value as text, since to R the level 4 and the level "4" are the same."""
    if isinstance(value, pd.Categorical | np.ndarray) and value.ndim:
        return as_factor(value).rename_categories(level_name)
    return level_name(value)


def factor(
    memory: Memory, x: Any, levels: Any = None, labels: Any = None, ordered: Any = None
) -> Any:
    values = as_factor(x)
    known: Any = memory.setdefault("levels", used_levels(values) if levels is None else levels)
    if levels is not None or labels is not None:
        values, levels = spelt(values), [level_name(level) for level in known]
        if left_out := [level for level in pd.unique(values.dropna()) if level not in levels]:
            raise LabkitError(f"levels leaves out {listing(left_out)}. List every level.")
        values = _labelled(values.set_categories(levels), labels)
    return values if ordered is None else values.set_categories(values.categories, bool(ordered))


def _labelled(values: pd.Categorical, labels: Any) -> pd.Categorical:
    if labels is not None and not len(labels) == len(set(labels)) == len(values.categories):
        raise LabkitError(f"give one different label for each of {listing(values.categories)}.")
    return values if labels is None else values.rename_categories(labels)


def cut(
    memory: Memory,
    x: Any,
    breaks: Any,
    labels: Any = None,
    include_lowest: bool = False,
    right: bool = True,
) -> pd.Categorical:
    x = numbers(x)
    if not memory and np.size(breaks) == 1:  # equal widths, with the ends moved out as in R
        breaks = np.linspace(np.nanmin(x), np.nanmax(x), _size("breaks", breaks, least=2) + 1)
        breaks[[0, -1]] += np.ptp(breaks) * np.array([-0.001, 0.001])
    breaks = memory.setdefault("breaks", np.unique(breaks))
    codes = np.searchsorted(breaks, x, "left" if right else "right") - 1
    spellings = ([_INFINITIES.get(at, f"{at:.{k}g}") for at in breaks] for k in range(3, 18))
    ends = next(ends for ends in spellings if len(set(ends)) == len(ends))
    names = [f"({a},{b}]" if right else f"[{a},{b})" for a, b in pairwise(ends)]
    if include_lowest:
        end = 0 if right else -1
        codes[x == breaks[end]] = range(len(names))[end]
        names[end] = f"[{names[end][1:-1]}]"
    if (outside := ((codes < 0) | (codes == len(names))) & ~np.isnan(x)).any():
        raise LabkitError(f"{x[outside][0]:g} is in no interval. Widen the breaks, as with Inf.")
    return _labelled(pd.Categorical.from_codes(np.where(np.isnan(x), -1, codes), names), labels)


def ifelse(test: Any, yes: Any, no: Any) -> Any:
    test, is_text = numbers(test), any(map(has_text, (yes, no)))
    yes, no = (np.asarray(spelt(side), object) if is_text else numbers(side) for side in (yes, no))
    chosen = np.where(np.isnan(test), np.nan, np.where(test != 0, yes, no))
    return as_factor(chosen) if is_text else chosen


def relevel(memory: Memory, x: Any, ref: Any) -> pd.Categorical:
    values = as_factor(x)
    if memory:  # new rows need not hold the reference level
        return values
    memory["ref"] = first = choose_event(list(values.categories), ref)
    return values.reorder_categories(sorted(values.categories, key=lambda v: v != first), False)


def scale(memory: Memory, x: Any, center: bool = True, scale: bool = True) -> Array:
    x = numbers(x)
    if not memory:
        seen = x[~np.isnan(x)]
        memory["center"] = seen.mean() * center if isinstance(center, bool) else center
        spread = np.sqrt(((seen - memory["center"]) ** 2).sum() / (len(seen) - 1))
        memory["scale"] = (spread if scale else 1.0) if isinstance(scale, bool) else scale
    return (x - memory["center"]) / memory["scale"]


def poly(memory: Memory, x: Any, degree: float = 1, raw: bool = False) -> Array:
    x, degree = numbers(x), _size("degree", degree)
    if not memory and not raw and len(pd.unique(x[~np.isnan(x)])) <= degree:
        raise LabkitError(f"degree {degree} needs more than {degree} distinct values. Lower it.")
    return np.asarray(orthogonal_polynomials(x, degree, raw=bool(raw), _state=memory))


def bs(memory: Memory, x: Any, df: Any = None, knots: Any = None, degree: float = 3) -> Array:
    """R's B-spline basis, without its first column."""
    x, degree = numbers(x), _size("degree", degree)
    if not memory:
        inner = 0 if df is None else _size("df", df, least=degree) - degree
        memory["spline"] = _b_splines(x, inner, knots, degree)
    return memory["spline"](x)[:, 1:]


def ns(memory: Memory, x: Any, df: Any = None, knots: Any = None) -> Array:
    """R's natural cubic spline basis: B-splines combined so that they are straight at each end."""
    x = numbers(x)
    if not memory:
        memory["spline"] = _b_splines(x, 0 if df is None else _size("df", df) - 1, knots, 3)
    spline = memory["spline"]
    ends = spline.t[[0, -1]]
    inside = np.clip(x, *ends)
    basis = spline(inside) + (x - inside)[:, None] * spline(inside, nu=1)
    straight = np.linalg.qr(spline(ends, nu=2)[:, 1:].T, mode="complete").Q[:, 2:]
    return basis[:, 1:] @ straight


def _b_splines(x: Array, inner: int, knots: Any, degree: int) -> Any:
    from scipy.interpolate import BSpline

    low, high = np.nanmin(x), np.nanmax(x)
    if knots is None:
        knots = np.nanquantile(x, np.linspace(0, 1, inner + 2)[1:-1])
    knots = np.sort(np.ravel(knots))
    if low == high or (knots <= low).any() or (knots >= high).any():
        raise LabkitError("a knot is at or beyond the data's edge. Lower df, or move the knots.")
    padded = np.r_[[low] * (degree + 1), knots, [high] * (degree + 1)]
    return BSpline(padded, np.eye(len(knots) + degree + 1), degree)


def _size(name: str, value: Any, least: int = 1) -> int:
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    require_count(name, value, least)
    if value > MAX_BASIS:
        raise LabkitError(f"{name} may be at most {MAX_BASIS}. Lower it.")
    return int(value)


def _remembered(statistic: Callable[[pd.Series], Any]) -> Callable[..., Any]:
    return lambda memory, x: memory.setdefault("value", statistic(pd.Series(numbers(x))))


def _elementwise(function: Callable[[Array], Array]) -> Callable[..., Array]:
    return lambda x: function(numbers(x))


LEARNING: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["factor", "as.factor", "C"], factor),
    "ordered": partial(factor, ordered=True),
    **{function.__name__: function for function in (scale, poly, bs, ns, relevel, cut)},
    "mean": _remembered(pd.Series.mean),
    "median": _remembered(pd.Series.median),
    "sd": _remembered(pd.Series.std),
}
PLAIN: dict[str, Callable[..., Any]] = {
    "I": lambda x: x,
    "offset": numbers,
    "ifelse": ifelse,
    "c": lambda *items: list(items),
    "cbind": lambda *columns: np.column_stack([numbers(column) for column in columns]),
    "log": lambda x, base=np.e: np.log(numbers(x)) / np.log(numbers(base)),
    "pmin": lambda x, y: np.minimum(numbers(x), numbers(y)),
    "pmax": lambda x, y: np.maximum(numbers(x), numbers(y)),
    "round": lambda x, digits=0: np.round(numbers(x), int(digits)),
    **{name: _elementwise(getattr(np, name)) for name in _ELEMENTWISE},
}
