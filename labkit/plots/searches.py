"""Pictures of stepwise and best-subsets searches."""

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from labkit.errors import LabkitError
from labkit.plots.style import BLUE, GREY, ORANGE, axes, literal, shown_once
from labkit.selection.searches.stepwise import Search
from labkit.selection.searches.subsets import Subsets

MOST_LABELS = 40
NAMES = {"deviance": "Deviance", "cp": "Cp", "adj_r_squared": "Adjusted R²"}


def steps(search: Search, ax: Axes | None = None) -> Axes:
    """The criterion after each move of ``lk.step``, from the start downwards.

    >>> import labkit as lk
    >>> lk.plots.steps(lk.step(lk.lm("mpg ~ .", lk.load("mtcars")))).get_xlabel()
    'AIC (lower is better)'
    """
    if not isinstance(search, Search):
        raise LabkitError(f"This plots the result of lk.step, not {type(search).__name__}.")
    table = search.steps
    ax = axes(ax, height=1.4 + 0.26 * min(len(table), MOST_LABELS))
    ax.plot(table[search.criterion], table.index, "o-", color=BLUE, markersize=5)
    if len(table) <= MOST_LABELS:
        ax.set_yticks(table.index, [literal(move) or "start" for move in table["move"]])
    ax.set_ylim(len(table) - 0.5, -0.5)
    ax.grid(axis="y", color="0.92")
    name = "Criterion" if search.criterion == "criterion" else search.criterion.upper()
    ax.set(xlabel=f"{name} (lower is better)", ylabel="Move")
    return ax


def selection_frequencies(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """A bar for each term of ``lk.selection_frequencies``, or for the commonest 40.

    >>> import labkit as lk
    >>> table = lk.selection_frequencies(lk.lm("mpg ~ wt + drat", lk.load("mtcars")), repeats=5)
    >>> len(lk.plots.selection_frequencies(table).patches)
    2
    """
    if not isinstance(table, pd.DataFrame) or not {"frequency", "selected"} <= set(table):
        raise LabkitError("This plots the table that lk.selection_frequencies returns.")
    shown = table.head(MOST_LABELS).reset_index(names="term")
    ax = axes(ax, height=1.6 + 0.26 * len(shown))
    for selected, rows in shown.groupby("selected", sort=False):
        label = "Selected on the data" if selected else "Not selected"
        ax.barh(rows.index, rows["frequency"], color=BLUE if selected else "0.7", label=label)
    ax.set_yticks(shown.index, map(literal, shown["term"]))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    cut = f" (first {len(shown)} of {len(table):,})" if len(shown) < len(table) else ""
    ax.set(xlabel="Bootstrap samples that select the term", ylabel=f"Term{cut}")
    ax.set(xlim=(0, 1), ylim=(len(shown) - 0.4, -0.6))
    if len(shown):
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)
    return ax


def subsets(result: Subsets, ax: Axes | None = None, *, criterion: str = "bic") -> Figure | Axes:
    """RSS and BIC (or another ``criterion``) against size, for each subset of ``lk.best_subsets``.

    A line joins the best of each size. Given ``ax``, only the criterion is drawn, on it.

    >>> import labkit as lk
    >>> figure = lk.plots.subsets(lk.best_subsets("mpg ~ .", lk.load("mtcars"), nbest=3))
    >>> [panel.get_ylabel() for panel in figure.axes]
    ['RSS', 'BIC']
    """
    if not isinstance(result, Subsets):
        raise LabkitError(f"This plots the result of lk.best_subsets, not {type(result).__name__}.")
    winner, name = result.winner(criterion), criterion.lower()
    figure = None
    if ax is None:
        figure, (left, ax) = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
        _against_size(result.table, "rss" if "rss" in result.table else "deviance", left)
    _against_size(result.table, name, ax)
    label = f"Best {ax.get_ylabel()}: size {winner['size']}"
    ax.plot(winner["size"], winner[name], "*", color=ORANGE, markersize=14, label=label)
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False)
    return shown_once(figure) if figure else ax


def _against_size(table: pd.DataFrame, column: str, ax: Axes) -> None:
    axes(ax).plot(table["size"], table[column], ".", color=GREY, alpha=0.4)
    best = table.groupby("size")[column].agg("max" if column == "adj_r_squared" else "min")
    ax.plot(best, "o-", color=BLUE, markersize=4)
    ax.locator_params("x", integer=True)
    ax.set(xlabel="Number of terms", ylabel=NAMES.get(column, column.upper()))
