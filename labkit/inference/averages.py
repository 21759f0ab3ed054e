"""Predictions averaged over a fit's rows, and the one delta method that gives their errors.

An estimate is a row of numbers: its value, then its gradient in the coefficients. The difference
of two such rows is then the estimate of their difference.
"""

from typing import Any

import numpy as np
import pandas as pd

from labkit.data.levels import as_factor, is_numeric, used_levels
from labkit.display import progress
from labkit.errors import LabkitError, listing, require_choice, warn
from labkit.formula.syntax import read_expression
from labkit.formula.variables import Variables
from labkit.models.families import Array
from labkit.models.fit import Fit, require_fit
from labkit.models.significance import wald_columns

BATCH_ROWS = 100_000


class Averager:
    """The rows to average over, and each one's share."""

    def __init__(self, fit: Fit, others: str, scale: str) -> None:
        require_fit(fit)
        require_choice("scale", scale, fit.scales)
        require_choice("others", others, ("observed", "means"))
        design, weights = fit.problem.design, fit.problem.weights
        self.fit, self.at_means, self.scale = fit, others == "means", scale
        data = fit.problem.data.rename(columns=str)
        self.observed = data[[name for name in design.inputs if name in data]].iloc[design.rows]
        uses = [(read_expression(v), design.codings[v]) for v in design.formula.variables]
        measured = {name for use, coding in uses if not coding.levels for name in use.names}
        self.factors = {  # x in log(x) + I(x > 9) is still a number, and has a mean
            name: coding
            for use, coding in uses
            for name in use.names
            if coding.levels and name in data and not (use.jumps and name in measured)
        }
        self.predictors = [n for n in self.observed if any(n in use.names for use, _ in uses)]
        self.data, self.shares = self.observed.reset_index(drop=True), weights / weights.sum()
        if self.at_means:  # one row for each combination of the factors is then enough
            numeric = [n for n in self.data if n not in self.factors and is_numeric(self.data[n])]
            means = {name: self.data[name].to_numpy(float) @ self.shares for name in numeric}
            keys = [self.data[name] for name in self.data if name not in means] or 0 * weights
            cells = self.data.groupby(keys, dropna=False, observed=True).ngroup().to_numpy()
            self.data = self.data.iloc[np.unique(cells, return_index=True)[1]].copy()
            self.data[numeric], self.shares = list(means.values()), np.bincount(cells, self.shares)

    def levels(self, name: str) -> list[Any]:
        require_choice("predictor", name, self.data.columns)
        levels, coding = used_levels(as_factor(self.observed[name])), self.factors.get(name)
        if coding is None:
            raise LabkitError(f"{name} is a number, so give its values: at={{{name!r}: [1, 2]}}.")
        if is_numeric(self.observed[name]) and len(levels) != len(coding.levels or ()):
            raise LabkitError(f"{coding.label} jumps between values. Make it a column first.")
        return list(coding.levels or ()) if set(levels) == set(coding.levels or ()) else levels

    def estimate(self, x: Array, offset: Array, shares: Array) -> Array:
        """(k, 1 + rank) the sum of these rows' predictions, each times its share."""
        if self.at_means:
            total = shares.sum(keepdims=True)
            x, offset, shares = (shares @ x / total)[None], shares @ offset / total, total
        means = shares @ self.fit.means(x, offset, self.scale)
        return np.column_stack([means, self.fit.gradient(x, offset, shares, self.scale)])

    def average(self, grid: pd.DataFrame) -> Array:
        """The average prediction with every row set to each of the grid's rows in turn."""
        n, estimates = len(self.data), []
        size = max(BATCH_ROWS // n, 1)
        for first in progress(range(0, len(grid), size), "Margins"):
            points = grid.iloc[first : first + size]
            copies = self.data.iloc[np.tile(np.arange(n), len(points))] if size > 1 else self.data
            copies = copies.copy(deep=False)
            for name in grid:
                values = points[name].array if is_numeric(points[name]) else as_factor(points[name])
                copies[name] = values.repeat(n)
            parts = (np.split(part, len(points)) for part in self.fit.columns_of(copies))
            estimates += [self.estimate(x, offset, self.shares) for x, offset in zip(*parts)]
        return np.array(estimates)

    def slope(self, name: str) -> Array:
        """The average derivative."""
        spread = float(np.nan_to_num(self.observed[name].std())) or 1.0
        ends = _secant_ends(self.fit.problem.design, self.data, name, spread)
        shares = self.shares / (ends[1] - ends[0])
        low, high = (self.fit.columns_of(self.data.assign(**{name: end})) for end in ends)
        return self.estimate(*high, shares) - self.estimate(*low, shares)


def delta_table(fit: Fit, estimates: Array, matrix: Array, df: float, level: float) -> Any:
    """The columns of ``tidy``, with a row for each estimate, from the covariance ``matrix``."""
    values, gradient = np.split(estimates.reshape(-1, 1 + fit.rank), [1], axis=1)
    std_error = np.sqrt(np.maximum(((gradient @ matrix) * gradient).sum(axis=1), 0))
    std_error[np.isnan(values[:, 0])] = np.nan
    if fit.separated:
        warn(f"{listing(fit.separated)} is separated, so these errors are too small. Use lk.firth.")
    return pd.DataFrame(wald_columns(values[:, 0], std_error, df, level))


@np.errstate(all="ignore")
def _secant_ends(design: Any, data: pd.DataFrame, name: str, spread: float) -> Array:
    """(2, n) values on each side of a column's own, between which every transform is straight.

    A row's step shrinks until a still shorter one gives the same slope. At the edge of a
    transform's domain, one end is the value itself.
    """
    values, sides = data[name].to_numpy(float), np.array([[-1], [1]])
    step, inside = np.full(len(values), 1e-5 * spread), np.ones((2, len(values)), bool)
    for label in [*design.formula.variables, *design.formula.offsets]:
        if name not in (expression := read_expression(label)).names:
            continue
        if expression.jumps:
            raise LabkitError(f"{label} jumps, so it has no slope. Make it a column first.")

        def at(moved: Array, label: str = label) -> Array:
            read = Variables(data.assign(**{name: moved}), design.memory)
            return read.compute(label).reshape(len(moved), -1)

        def slope(low: Array, high: Array) -> Array:
            return (at(high) - at(low)) / (high - low)[:, None]

        negligible = 1e-5 * design.values[label].std(axis=0) / spread
        for _ in range(20):
            defined = np.array([np.isfinite(at(end)).all(axis=1) for end in values + sides * step])
            moves = np.where(defined, sides * step, 0)
            wide, narrow = slope(*values + moves), slope(*values + moves / 4)
            if not (rough := ~(abs(wide - narrow) <= 1e-6 * abs(narrow) + negligible).all(1)).any():
                break
            step[rough] /= 16
        else:
            where = f"where {name} is {values[rough][0]:g}. Compare two values with lk.margins."
            raise LabkitError(f"{label} has no finite slope {where}")
        inside &= defined
    return values + np.where(inside, sides * step, 0)
