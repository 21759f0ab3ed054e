"""Interpreting a model on the response's own scale: predictive margins and marginal effects."""

from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from labkit.data.levels import level_name
from labkit.display import progress
from labkit.errors import LabkitError, require_choice
from labkit.formula.syntax import quote
from labkit.inference.averages import Averager, delta_table
from labkit.inference.uncertainty import covariance
from labkit.models.fit import Fit

MAX_POINTS = 100_000


def margins(
    fit: Fit,
    at: dict[str, Any] | str | None = None,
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
    variable in ``at``, then ``estimate``, ``std_error``, ``conf_low`` and ``conf_high``. A
    ``multinomial`` or ``ordinal`` fit has a row for each ``class`` too.

    >>> import labkit as lk
    >>> fit = lk.glm("am ~ wt + hp", lk.load("mtcars"), family="binomial")
    >>> lk.margins(fit, at={"wt": [2.5, 3]}, others="means").estimate.round(3).tolist()
    [0.982, 0.484]
    """
    rows = Averager(fit, others, scale)
    if isinstance(at, str):
        at = {at: rows.levels(at)}
    grid = _grid(at or {}, rows.data)
    table = delta_table(fit, rows.average(grid), *covariance(fit, robust, cluster), level)
    table = pd.concat([_by_class(fit, grid), table.drop(columns=["statistic", "p_value"])], axis=1)
    label = fit.problem.design.formula.response
    if fit.problem.levels:
        event = "each class" if fit.has_classes else level_name(fit.event)
        label = f"Probability that {label} is {event}"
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
    A ``multinomial`` or ``ordinal`` fit has a row for each ``class``.

    >>> import labkit as lk
    >>> fit = lk.lm("mpg ~ wt + I(wt^2)", lk.load("mtcars"))
    >>> lk.marginal_effects(fit).estimate.round(3).to_dict()
    {'wt': -5.845}
    """
    rows = Averager(fit, others, "response")
    effects: dict[str, np.ndarray] = {}
    for name in rows.predictors:
        if name in rows.factors:
            levels = rows.levels(name)
            first, *rest = rows.average(pd.DataFrame({name: levels}))
            effects |= {quote(name) + level_name(at): x - first for at, x in zip(levels[1:], rest)}
        else:
            effects[quote(name)] = rows.slope(name)
    estimates = np.array(list(effects.values()))
    table = delta_table(fit, estimates, *covariance(fit, robust, cluster), level)
    return _by_class(fit, pd.DataFrame({"term": list(effects)})).join(table).set_index("term")


def _by_class(fit: Fit, rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each of these rows and each class, if the model predicts several."""
    classes = pd.DataFrame({"class": pd.Categorical(fit.problem.levels or (), fit.problem.levels)})
    return rows.merge(classes, "cross", suffixes=("_data", "")) if fit.has_classes else rows


def _grid(at: dict[str, Any], data: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(at, dict):
        raise LabkitError("at must map variables to values, as in at={'age': [30, 40]}.")
    values = {str(name): pd.Series(value) for name, value in at.items()}
    for name, chosen in values.items():
        require_choice("predictor", name, data.columns)
        if chosen.empty or chosen.hasnans:
            raise LabkitError(f"at needs at least one value for {name}, and none missing.")
    if np.prod([len(chosen) for chosen in values.values()], dtype=float) > MAX_POINTS:
        raise LabkitError(f"at makes more than {MAX_POINTS:,} combinations. Give fewer values.")
    return pd.DataFrame(product(*values.values()), columns=list(values))


def pairwise(fit: Fit, factor: str, adjust: str = "tukey", *, level: float = 0.95) -> pd.DataFrame:
    """The difference between each pair of a factor's levels, as emmeans' ``pairs`` gives it.

    The differences are on the link scale, at the means of the numeric variables, with the levels
    of other factors weighted equally. ``adjust`` is ``"tukey"``, ``"bonferroni"`` or ``"none"``:
    it widens the p-values and intervals to allow for the number of pairs. The columns are those
    of ``tidy``.

    >>> import labkit as lk
    >>> lk.pairwise(lk.lm("mpg ~ factor(cyl)", lk.load("mtcars")), "cyl").p_value.round(4).to_dict()
    {'cyl4 - cyl6': 0.0003, 'cyl4 - cyl8': 0.0, 'cyl6 - cyl8': 0.0112}
    """
    from scipy.stats import studentized_range

    require_choice("adjust", adjust, ("tukey", "bonferroni", "none"))
    if getattr(fit, "has_classes", False):
        raise fit.lacks("single scale on which to compare levels")
    rows = Averager(fit, "means", "link")
    name = {coding.label: name for name, coding in rows.factors.items()}.get(factor, factor)
    require_choice("factor", name, rows.factors)
    # Only the factors that it interacts with can change a difference, so one row serves.
    terms = [term for term in fit.problem.design.formula.terms if rows.factors[name].label in term]
    partners = [n for n, coding in rows.factors.items() if any(coding.label in t for t in terms)]
    at = {other: rows.levels(other) for other in [name, *partners]}
    rows.data, rows.shares, count = rows.data[:1], np.ones(1), len(at[name])
    means = rows.average(_grid(at, rows.data)).reshape(count, -1, 1 + fit.rank).mean(axis=1)
    first, second = np.triu_indices(count, 1)
    estimates, df = means[first] - means[second], fit.test_df
    tests = len(first) if adjust == "bonferroni" else 1
    table = delta_table(fit, estimates, fit.covariance, df, 1 - (1 - level) / tests)
    table["p_value"] = np.minimum(table["p_value"] * tests, 1)
    if adjust == "tukey" and count > 2:
        spread, ranges = studentized_range(count, df), np.sqrt(2) * table["statistic"].abs()
        table["p_value"] = [spread.sf(value) for value in progress(ranges, "Pairs")]
        reach = spread.ppf(level) / np.sqrt(2) * table["std_error"]
        table["conf_low"], table["conf_high"] = table["estimate"] - reach, table["estimate"] + reach
    labels = [one if isinstance(one, str) else name + level_name(one) for one in at[name]]
    return table.set_axis(pd.Index(map(" - ".join, combinations(labels, 2)), name="contrast"))
