"""A first look at a data frame: a summary of each column, and counts by two factors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from labkit.data.levels import as_factor, is_numeric, without_categories
from labkit.data.splitting import row_labels
from labkit.display import Report, Reported, number
from labkit.errors import LabkitError, require_choice, require_columns, require_count

MOST_CELLS = 100_000
_STATISTICS = ["mean", "sd", "min", "q1", "median", "q3", "max", "gini_mean_difference"]


def describe(data: pd.DataFrame) -> pd.DataFrame:
    """A row for each column of ``data``: its ``type``, and its ``missing`` and ``distinct`` counts.

    Numbers also get ``mean``, ``sd``, ``min``, ``q1``, ``median``, ``q3``, ``max`` and
    ``gini_mean_difference``, the average distance between two of the values.

    >>> import labkit as lk
    >>> lk.describe(lk.load("penguins")).loc[["sex", "body_mass_g"], ["type", "missing", "median"]]
                   type  missing  median
    column
    sex          factor       11     NaN
    body_mass_g  number        2  4050.0
    """
    require_columns(data)
    rows = [_describe_column(column) for _, column in data.items()]
    index = pd.Index(data.columns.to_flat_index(), name="column")
    return pd.DataFrame(rows, index, ["type", "missing", "distinct", *_STATISTICS])


def _describe_column(column: pd.Series) -> list[Any]:
    counts = [column.isna().sum(), column.nunique()]
    if not is_numeric(column):
        kind = {"b": "boolean", "M": "date", "m": "duration"}.get(column.dtype.kind, "text")
        if isinstance(column.dtype, pd.CategoricalDtype):
            kind = "ordered" if column.dtype.ordered else "factor"
        return [kind, *counts] + [np.nan] * len(_STATISTICS)
    x = column.dropna().astype(float)
    with np.errstate(all="ignore"):  # one value, or an infinite one, has no spread
        # In sorted data, value i is the larger of i pairs and the smaller of n - 1 - i.
        gini = 2 * np.arange(1 - len(x), len(x), 2) @ np.sort(x - x.mean()) / (len(x) ** 2 - len(x))
        return ["number", *counts, *x.describe()["mean":], gini]


@dataclass(frozen=True, repr=False, eq=False)
class Crosstab(Reported):
    """What ``crosstab`` returns."""

    table: pd.DataFrame
    counts: pd.DataFrame
    small: int
    missing: int

    @property
    def flagged(self) -> pd.DataFrame:
        """A row for each empty or small cell, with its ``count`` and its ``flag``."""
        counts = self.counts.stack()
        counts = counts[counts < self.small]
        return pd.DataFrame({"count": counts, "flag": np.where(counts == 0, "empty", "small")})

    def summary(self) -> Report:
        empty, small = self.counts == 0, (self.counts > 0) & (self.counts < self.small)
        return Report(
            self.table.map(number) + np.select([empty, small], [" (empty)", " (small)"], ""),
            "An empty cell can give a model an infinite estimate." if empty.any(axis=None) else "",
            f"A small cell has fewer than {self.small} rows." if small.any(axis=None) else "",
            f"Rows left out for a missing value: {self.missing:,}." if self.missing else "",
        )


def crosstab(
    data: pd.DataFrame,
    rows: Any,
    columns: Any,
    *,
    weights: Any = None,
    proportions: str | None = None,
    small: int = 5,
) -> Crosstab:
    """Count the rows of ``data`` by the two columns named ``rows`` and ``columns``.

    ``weights`` names a column that says how many cases each row stands for. ``proportions`` gives
    shares that sum to 1 within the ``"rows"``, within the ``"columns"`` or over ``"all"`` cells.

    The result shows its ``table``, and flags the cells that are empty or count fewer than
    ``small``. ``counts`` has the plain counts, ``flagged`` lists those cells, and ``missing``
    counts the rows left out. Levels that never occur are left out too, as they are from a model.

    >>> import labkit as lk
    >>> lk.crosstab(lk.load("icu"), "coma", "died").flagged
                 count   flag
    coma   died
    Stupor No        0  empty
    Coma   No        2  small
    """
    require_columns(data, [rows, columns])
    require_count("small", small)
    require_choice("proportions", proportions, (None, "rows", "columns", "all"))
    if (cells := data[rows].nunique() * data[columns].nunique()) > MOST_CELLS:
        raise LabkitError(f"{cells:,} cells are over the limit of {MOST_CELLS:,}. Merge levels.")
    cases = pd.Series(row_weights(data, weights))
    groups = cases.groupby([as_factor(data[rows]), as_factor(data[columns])], observed=True)
    counts = groups.sum().unstack(fill_value=0).sort_index(axis=1)
    counts = counts.set_axis(counts.index.tolist()).set_axis(counts.columns.tolist(), axis=1)
    table = counts = counts.rename_axis(index=rows, columns=columns)
    if proportions == "rows":
        table = counts.div(counts.sum(axis=1), axis=0)
    elif proportions:
        table = counts / (counts.sum() if proportions == "columns" else counts.sum().sum())
    return Crosstab(table, counts, small, len(data) - int(groups.count().sum()))


def row_weights(data: pd.DataFrame, weights: Any) -> np.ndarray:
    """Each row's weight, from a column's name or a value for each row. NaN where it is missing."""
    if weights is None:
        return np.ones(len(data), dtype=int)
    column = without_categories(row_labels("weights", weights, data))
    if not is_numeric(column) or (column < 0).any() or not (column > 0).any():
        raise LabkitError("The weights must be numbers, none negative and not all zero.")
    return pd.to_numeric(column).to_numpy()
