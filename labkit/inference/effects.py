"""Interpreting a model on the response's own scale: predictive margins and marginal effects."""

from collections.abc import Mapping
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from labkit.data.levels import as_factor, is_numeric, level_name, used_levels
from labkit.errors import LabkitError, listing, require_choice, unknown, warn
from labkit.formula.syntax import quote, read_expression
from labkit.inference.uncertainty import covariance, wald_columns
from labkit.models.families import Array
from labkit.models.fit import Fit, require_fit

MAX_POINTS = 100_000
BATCH_ROWS = 100_000


def margins(
    fit: Fit,
    at: Mapping[str, Any] | str | None = None,
    *,
    others: str = "observed",
    scale: str = "response",
    cluster: Any = None,
    robust: bool | str = False,
    level: float = 0.95,
) -> pd.DataFrame:
    """Predictions at chosen values of some variables, with delta-method intervals.

    ``at`` maps variables to values, and every combination gets a row; a factor's name alone
    means all of its levels. With ``others="observed"`` the remaining variables keep each row's
    values and the predictions are averaged. With ``others="means"`` there is one prediction, at
    their means, a factor counting as its levels' shares. The result has a column for each
    variable in ``at``, then ``estimate``, ``std_error``, ``conf_low`` and ``conf_high``.

    >>> import labkit as lk
    >>> fit = lk.glm("am ~ wt + hp", lk.load("mtcars"), family="binomial")
    >>> lk.margins(fit, at={"wt": [2.5, 3]}, others="means").estimate.round(3).tolist()
    [0.982, 0.484]
    """
    require_choice("scale", scale, ("response", "link"))
    rows = _Rows(fit, others, scale)
    if isinstance(at, str):
        at = {at: rows.levels(at)}
    grid = _grid(at or {}, rows.data)
    estimates = rows.average(grid)
    table = _delta_table(fit, estimates, robust, cluster, level)
    table = pd.concat([grid, table.drop(columns=["statistic", "p_value"])], axis=1)
    label = fit.problem.design.formula.response
    if fit.event is not None:
        label = f"Probability that {label} is {level_name(fit.event)}"
    elif fit.problem.trials is not None:
        label = "Proportion of successes"
    table.attrs["label"] = label if scale == "response" else "Linear predictor"
    return table


def marginal_effects(
    fit: Fit,
    *,
    others: str = "observed",
    cluster: Any = None,
    robust: bool | str = False,
    level: float = 0.95,
) -> pd.DataFrame:
    """How the prediction changes with each variable, averaged over the rows.

    For a number it is the slope per unit, taken through every square, transform and interaction
    that the variable is in. For a factor it is each level's difference from the first. With
    ``others="means"`` it is the effect at the means instead. The columns are those of ``tidy``.

    >>> import labkit as lk
    >>> fit = lk.lm("mpg ~ wt + I(wt^2)", lk.load("mtcars"))
    >>> lk.marginal_effects(fit).estimate.round(3).to_dict()
    {'wt': -5.845}
    """
    rows = _Rows(fit, others, "response")
    used = {
        n for label in fit.problem.design.formula.variables for n in read_expression(label).names
    }
    effects: dict[str, Array] = {}
    for name in (name for name in rows.data if name in used):
        if name in rows.factors:
            levels = rows.levels(name)
            first, *rest = rows.average(pd.DataFrame({name: levels}))
            effects |= {quote(name) + level_name(at): x - first for at, x in zip(levels[1:], rest)}
        else:
            effects[quote(name)] = rows.slope(name)
    estimates = np.reshape(list(effects.values()), (len(effects), 1 + fit.solution.rank))
    table = _delta_table(fit, estimates, robust, cluster, level)
    return table.set_axis(pd.Index(list(effects), name="term"))


class _Rows:
    """The rows to average over. Each estimate is a value, followed by its gradient."""

    def __init__(self, fit: Fit, others: str, scale: str) -> None:
        require_fit(fit, "lm", "glm", "firth")
        require_choice("others", others, ("observed", "means"))
        design, weights = fit.problem.design, fit.problem.weights
        self.fit, self.at_means, self.scale = fit, others == "means", scale
        data = fit.problem.data.rename(columns=str)
        self.observed = data[[name for name in design.inputs if name in data]].iloc[design.rows]
        self.factors = {
            name: coding
            for coding in map(design.codings.__getitem__, design.formula.variables)
            for name in read_expression(coding.label).names
            if coding.levels and name in data
        }
        self.data, self.shares = self.observed.reset_index(drop=True), weights / weights.sum()
        if self.at_means:  # one row for each combination of the factors is then enough
            numeric = [n for n in self.data if n not in self.factors and is_numeric(self.data[n])]
            means = {name: self.data[name].to_numpy(float) @ self.shares for name in numeric}
            keys = [self.data[name] for name in self.data if name not in means]
            cells = (
                self.data.groupby(keys, dropna=False).ngroup().to_numpy()
                if keys
                else np.zeros(len(weights), int)
            )
            self.data = self.data.iloc[np.unique(cells, return_index=True)[1]].copy()
            self.data[numeric] = list(means.values())
            self.shares = np.bincount(cells, self.shares)

    def levels(self, name: str) -> list[Any]:
        if name not in self.data:
            raise unknown("predictor", name, self.data.columns)
        levels, coding = used_levels(as_factor(self.observed[name])), self.factors.get(name)
        if coding is None:
            raise LabkitError(f"{name} is a number, so give its values: at={{{name!r}: [1, 2]}}.")
        if is_numeric(self.observed[name]) and len(levels) != len(coding.levels or ()):
            raise LabkitError(f"{coding.label} jumps, so it has no slope. Make it a column first.")
        return list(coding.levels or ()) if set(levels) == set(coding.levels or ()) else levels

    def predict(self, data: pd.DataFrame, shares: Array) -> Array:
        """``data`` is copies of the rows, one after another. Gives an estimate for each copy."""
        x, eta = self.fit.linear_predictor(data)
        eta = eta.reshape(-1, len(shares))
        x = x.T.reshape(x.shape[1], *eta.shape)  # (rank, copies, rows)
        if self.at_means:
            total = shares.sum()
            x, eta = (x @ shares / total)[..., None], (eta @ shares / total)[..., None]
            shares = np.array([total])
        family = self.fit.problem.family
        mu = family.mean(eta) if self.scale == "response" else eta
        slope = family.slope(eta, mu) if self.scale == "response" else np.ones_like(eta)
        return np.column_stack([mu @ shares, np.einsum("jcn,cn->cj", x, slope * shares)])

    def average(self, grid: pd.DataFrame) -> Array:
        """The average prediction with every row set to each of the grid's rows in turn."""
        n, estimates = len(self.data), []
        size = max(BATCH_ROWS // n, 1)
        for first in range(0, len(grid), size):
            points = grid.iloc[first : first + size]
            copies = self.data.iloc[np.tile(np.arange(n), len(points))] if size > 1 else self.data
            copies = copies.copy(deep=False)
            for name in grid:
                values = points[name].array if is_numeric(points[name]) else as_factor(points[name])
                copies[name] = values.repeat(n)
            estimates.append(self.predict(copies, self.shares))
        return np.vstack(estimates)

    def slope(self, name: str) -> Array:
        """The average derivative, by central differences that stay small beside each value."""
        for label in self.fit.problem.design.formula.variables:
            if name in read_expression(label).names and read_expression(label).jumps:
                raise LabkitError(f"{label} jumps, so it has no slope. Make it a column first.")
        values, spread = self.data[name].to_numpy(float), float(self.observed[name].std()) or 1.0
        step = 1e-5 * np.clip(np.abs(values), 1e-3 * spread, spread)
        ends = []
        for moved in (values + step, values - step):
            data = self.data.copy(deep=False)
            data[name] = moved
            ends.append(self.predict(data, self.shares / ((values + step) - (values - step)))[0])
        return ends[0] - ends[1]


def _grid(at: Mapping[str, Any], data: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(at, Mapping):
        raise LabkitError("at must map variables to values, as in at={'age': [30, 40]}.")
    values = {str(name): pd.Series(value) for name, value in at.items()}
    for name, chosen in values.items():
        if name not in data:
            raise unknown("predictor", name, data.columns)
        if chosen.empty or chosen.hasnans:
            raise LabkitError(f"at needs at least one value for {name}, and none missing.")
    if prod(map(len, values.values())) > MAX_POINTS:
        raise LabkitError(f"at makes more than {MAX_POINTS:,} combinations. Give fewer values.")
    if not values:
        return pd.DataFrame(index=[0])
    return pd.MultiIndex.from_product(list(values.values()), names=list(values)).to_frame(False)


def _delta_table(
    fit: Fit, estimates: Array, robust: bool | str, cluster: Any, level: float
) -> pd.DataFrame:
    matrix, df = covariance(fit, robust, cluster)
    gradient = estimates[:, 1:]
    std_error = np.sqrt(np.maximum(((gradient @ matrix) * gradient).sum(axis=1), 0))
    std_error[np.isnan(estimates[:, 0])] = np.nan
    if fit.separated:
        warn(f"{listing(fit.separated)} is separated, so these errors are too small. Use lk.firth.")
    return pd.DataFrame(wald_columns(estimates[:, 0], std_error, df, level))
