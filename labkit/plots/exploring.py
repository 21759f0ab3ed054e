"""First looks at a data frame: missing values, pairs of columns and correlations."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from labkit.data.factors import listed
from labkit.data.levels import as_factor, is_numeric
from labkit.errors import LabkitError, require_choice, require_columns
from labkit.plots.points import sample_note, sample_rows
from labkit.plots.style import BLUE, MARKERS, ORANGE, PALETTE, axes, literal, shown_once

MOST_PAIRS, MOST_COLUMNS = 12, 300


def missing(data: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """A map of the missing values: one strip per column, labelled with its count.

    A long table is drawn in 400 blocks of rows. The more a block is missing, the darker it is,
    and a single missing value still shows.

    >>> import labkit as lk
    >>> lk.plots.missing(lk.load("penguins")).get_title()
    'Missing values: 11 of 344 rows are incomplete'
    """
    _require_size(data, 1, MOST_COLUMNS)
    absent = data.isna().to_numpy().T
    columns, n = absent.shape
    starts = np.linspace(0, n, min(n, 400), endpoint=False).astype(int)
    counts = np.array([np.add.reduceat(column, starts, dtype=int) for column in absent])
    shares = np.ma.masked_equal(counts, 0) / np.diff(starts, append=n)
    shades = sns.blend_palette(["#F6CDAE", ORANGE], as_cmap=True).with_extremes(bad="#F2F2F2")
    ax, extent = axes(ax, 8.5, 1.8 + 0.25 * columns), (0, n, columns - 0.5, -0.5)
    image = ax.imshow(shares, shades, vmin=0, vmax=1, extent=extent, interpolation="nearest")
    if len(starts) < n:
        ax.figure.colorbar(image, ax=ax, format="{x:.0%}", label="Share missing in a block of rows")
    ax.hlines(np.arange(columns - 1) + 0.5, 0, n, "white")
    labels = [f"{literal(name)} ({count:,})" for name, count in zip(data, counts.sum(axis=1))]
    ax.set_yticks(range(columns), labels)
    ax.locator_params("x", nbins=6, integer=True)
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.set(xlabel="Row", ylabel="Column (number missing)", aspect="auto")
    ax.set_title(f"Missing values: {absent.any(axis=0).sum():,} of {n:,} rows are incomplete")
    return ax


def pairs(
    data: pd.DataFrame, columns: Sequence[str] | None = None, *, hue: str | None = None
) -> Figure:
    """A scatter plot of each pair of numeric columns, with histograms on the diagonal.

    ``columns`` picks up to 12 columns, by default all the numeric ones. ``hue`` names a factor
    to colour by. Of a very long table, it shows a random sample and says so. It is drawn by
    seaborn's ``pairplot``. Returns the Figure.

    >>> import labkit as lk
    >>> figure = lk.plots.pairs(lk.load("penguins"), ["bill_length_mm", "body_mass_g"], hue="sex")
    >>> figure.axes[1].get_ylabel()
    'body_mass_g'
    """
    require_columns(data, [] if hue is None else [hue])
    shown = _numeric(data, columns, MOST_PAIRS, without=hue)
    look: dict[str, Any] = {"vars": list(shown), "height": min(1.9, 14 / shown.shape[1])}
    if hue is not None:
        shown[literal(hue)] = groups = _groups(data[hue])
        count = len(groups.categories)
        look |= {"hue": literal(hue), "palette": (PALETTE * 2)[:count]}
        look["markers"] = list(MARKERS * 3)[:count]
    look["plot_kws"] = {"s": 14, "linewidth": 0, "alpha": 0.6, "color": BLUE}
    look["diag_kws"] = {"bins": 20, "element": "step", "color": BLUE}
    grid = sns.pairplot(shown.iloc[sample_rows(len(shown))], corner=True, diag_kind="hist", **look)
    grid.figure.text(0.98, 0.98, sample_note(len(data)), ha="right", va="top")
    return shown_once(grid.figure)


def correlation(
    data: pd.DataFrame,
    ax: Axes | None = None,
    *,
    columns: Sequence[str] | None = None,
    method: str = "pearson",
) -> Axes:
    """A heat map of the correlations between numeric columns: ``data.corr(method)``.

    ``columns`` defaults to all the numeric ones, and ``method`` is ``"pearson"`` or
    ``"spearman"``. Each pair uses the rows where both are present. The values are printed for up
    to 15 columns. A constant column has no correlation, and is grey.

    >>> import labkit as lk
    >>> lk.plots.correlation(lk.load("penguins")).get_title()
    'Pearson correlation'
    """
    require_choice("method", method, ("pearson", "spearman"))
    matrix = _numeric(data, columns, MOST_COLUMNS).corr(method).iloc[1:, :-1]
    above = np.triu(np.ones(matrix.shape, dtype=bool), 1)
    side = min(2.8 + 0.36 * len(matrix), 11)
    ax = axes(ax, side + 1, side)
    look: dict[str, Any] = {"vmin": -1, "vmax": 1, "square": True, "ax": ax}
    look |= {"xticklabels": True, "yticklabels": True, "annot_kws": {"size": 9}}
    sns.heatmap(matrix.isna(), mask=above, cmap=["0.7"], cbar=False, **look)
    sns.heatmap(matrix, mask=above, cmap="RdBu_r", annot=len(matrix) < 15, fmt=".2f", **look)
    ax.tick_params(labelsize=min(10, 450 / len(matrix)))
    ax.tick_params(axis="y", rotation=0)
    ax.set_title(f"{method.capitalize()} correlation")
    return ax


def _require_size(data: pd.DataFrame, least: int, most: int, kind: str = "columns") -> None:
    require_columns(data)
    if not (len(data) and least <= data.shape[1] <= most):
        raise LabkitError(
            f"This plot needs some rows and {least} to {most} {kind}, but there are "
            f"{len(data):,} rows and {data.shape[1]:,} {kind}. Choose some: data[['a', 'b']]."
        )


def _numeric(data: pd.DataFrame, columns: Any, most: int, without: Any = None) -> pd.DataFrame:
    """The chosen columns, or all the numeric ones, as finite floats under names fit for labels."""
    require_columns(data)
    numeric = [name for name, values in data.items() if is_numeric(values)]
    names = numeric if columns is None else listed(columns)
    require_columns(data, names)
    if others := [name for name in names if name not in [*numeric, without]]:
        raise LabkitError(f"{others[0]!r} is not numeric. Leave it out of the columns.")
    chosen = data[[name for name in names if name != without]].astype(float)
    _require_size(chosen, 2, most, "numeric columns")
    return chosen.where(np.isfinite(chosen)).rename(columns=literal).reset_index(drop=True)


def _groups(values: pd.Series) -> pd.Categorical:
    """Each row's colour group. Rows with no level are a group too."""
    if values.nunique() > 12:
        raise LabkitError(f"{values.name!r} has over 12 values, too many to colour by.")
    groups = as_factor(values).rename_categories(literal).add_categories("(missing)")
    return groups.fillna("(missing)").remove_unused_categories()
