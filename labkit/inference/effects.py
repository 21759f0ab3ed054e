"""Interpreting a model on the response's own scale: predictive margins and marginal effects."""

from collections.abc import Mapping
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from labkit.data.levels import level_name
from labkit.errors import LabkitError, require_choice, unknown
from labkit.formula.syntax import quote, read_expression
from labkit.inference.averages import Averager, delta_table
from labkit.models.families import Array
from labkit.models.fit import Fit

MAX_POINTS = 100_000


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
    rows = Averager(fit, others, scale)
    if isinstance(at, str):
        at = {at: rows.levels(at)}
    grid = _grid(at or {}, rows.data)
    table = delta_table(fit, rows.average(grid), robust, cluster, level)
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
    rows = Averager(fit, others, "response")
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
    table = delta_table(fit, np.array(list(effects.values())), robust, cluster, level)
    return table.set_axis(pd.Index(list(effects), name="term"))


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
