"""Everything that a fit needs, checked: the design, the response as numbers, and the weights."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from labkit.data.levels import as_factor, choose_event, is_numeric, level_name, used_levels
from labkit.errors import LabkitError, listing, require_columns, warn
from labkit.formula.coding import Coding
from labkit.formula.design import Contrasts, Design, build_design
from labkit.formula.terms import Formula, parse
from labkit.formula.transforms import is_logical, numbers
from labkit.formula.variables import Variables
from labkit.models.families import Array, Family, find_family
from labkit.models.solver import Solution, solve


@dataclass(frozen=True, repr=False)
class Problem:
    """A model ready to be solved. Arrays have one entry for each of ``design.rows``."""

    data: pd.DataFrame
    design: Design
    family: Family
    method: str  # lm, glm, firth, multinomial or ordinal
    y: Array
    weights: Array  # for grouped binomial data, times the number of trials
    levels: tuple[Any, ...] | None = None  # y is a position among these; the event comes last
    trials: Array | None = None
    given_weights: Any = None  # as the user passed them, for refits

    @property
    def offset(self) -> Array:
        return self.design.offset

    @property
    def event(self) -> Any:
        return self.levels[1] if self.levels and len(self.levels) == 2 else None

    @property
    def nobs(self) -> int:
        """As in R, a row with zero weight does not count."""
        return int(np.count_nonzero(self.weights))

    @property
    def n_missing(self) -> int:
        return len(self.data) - len(self.y)

    @property
    def rows_used(self) -> str:
        """The rows and the event, for a heading."""
        event = "" if self.event is None else f"; the event is {level_name(self.event)}"
        dropped = f", {self.n_missing:,} dropped for missing values" if self.n_missing else ""
        return f"{self.nobs:,} rows{dropped}{event}"

    def with_formula(self, formula: Formula) -> "Problem":
        """A smaller model on the same rows."""
        return replace(self, design=self.design.with_formula(formula))

    def solve(self, x: Array) -> Solution:
        """Fit the response on these columns."""
        return solve(x, self.y, self.weights, self.offset, self.family, trials=self.trials)

    def loglik(self, deviance: float) -> float:
        return self.family.loglik(self.y, deviance, self.weights, self.trials)

    def misfit(self, deviance: Array) -> Array:
        """Minus twice the log-likelihood of each deviance, apart from a constant."""
        if self.family.name == "gaussian":
            return self.nobs * np.log(deviance)
        if self.family.has_dispersion:
            return -2 * np.vectorize(self.loglik, otypes=[float])(deviance)
        return deviance

    def criteria(self, deviance: Array, rank: Array) -> dict[str, Array]:
        """The ``aic`` and ``bic`` of several models of these rows, on ``glance``'s scale."""
        misfit = self.misfit(deviance)
        misfit = misfit - misfit[0] - 2 * self.loglik(deviance[0])
        parameters = rank + self.family.has_dispersion
        return {"aic": misfit + 2 * parameters, "bic": misfit + np.log(self.nobs) * parameters}

    def is_saturated(self, rank: Any) -> Any:
        """A model with no residual left has an AIC of minus infinity, which means nothing."""
        return (rank >= self.nobs) & self.family.has_dispersion

    def gaps_outside(self, other: Design) -> list[str]:
        """The columns with missing values that this model reads and the other does not."""
        extra = set(self.design.inputs) - set(other.inputs)
        return [
            str(name) for name, column in self.data.items() if str(name) in extra and column.hasnans
        ]

    def observed(self, new: pd.DataFrame) -> pd.Series:
        """The response in new data: its classes if it has them, and otherwise numbers."""
        label = self.design.formula.response
        value = Variables(new, self.design.memory)(label)
        if self.levels:
            value = pd.Categorical.from_codes(Coding(label, self.levels).codes(value), self.levels)
        elif value.ndim == 2 and value.shape[1] == 2:
            value = value[:, 0] / np.where(value.sum(axis=1) > 0, value.sum(axis=1), np.nan)
        else:
            value = Coding(label).columns(value, False)[0]
        return pd.Series(value, index=new.index, name=label)

    def label(self, predicted: Any) -> Any:
        """Note on predictions which class they speak for, so that no score assumes the other."""
        if self.levels:
            predicted.attrs["levels"] = self.levels
            if predicted.ndim == 1:  # 1 - p inherits these notes, and its total gives it away
                predicted.attrs["total"] = float(predicted.sum())
        return predicted

    def spread(self, values: Array) -> Array:
        """Values for the fitted rows, set among NaN for the rows that were dropped."""
        full = np.full((len(self.data), *values.shape[1:]), np.nan)
        full[self.design.rows] = values
        return full


def prepare(
    formula: str | Formula,
    data: pd.DataFrame,
    family: str | None = None,
    link: str | None = None,
    weights: Any = None,
    event: Any = None,
    contrasts: Contrasts = None,
) -> Problem:
    """Check and evaluate a model's inputs. With no family, it is a linear model."""
    chosen = find_family("gaussian" if family is None else family, link)
    problem = prepare_rows(formula, data, chosen, "glm" if family else "lm", weights, contrasts)
    label = problem.design.formula.response
    value = problem.design.values[label]
    if chosen.base == "binomial":
        return _binomial(problem, label, value, event)
    if event is not None:
        raise LabkitError(
            "Only a binomial model has an event. Remove event=, or change the family."
        )
    return replace(problem, y=_measured(label, value, chosen))


def prepare_rows(
    formula: str | Formula,
    data: pd.DataFrame,
    family: Family,
    method: str,
    weights: Any = None,
    contrasts: Contrasts = None,
) -> Problem:
    """A problem that has its rows, columns and weights, and still needs its ``y``."""
    if isinstance(formula, pd.DataFrame):
        raise LabkitError("The formula comes first and the data second: ('y ~ x', data).")
    require_columns(data)
    data = data.copy(deep=False)  # later edits to the user's frame must not reach the fit
    parsed = formula if isinstance(formula, Formula) else parse(formula, data.columns)
    every = np.ones(len(data)) if weights is None else _weights(weights, data)
    design = build_design(parsed, data, contrasts, usable=~np.isnan(every))
    used = every[design.rows]
    if not used.any():
        raise LabkitError("Every weight is zero. At least one row needs a positive weight.")
    given = weights if weights is None or isinstance(weights, str) else every
    return Problem(data, design, family, method, np.empty(0), used, given_weights=given)


def per_row(name: str, values: Any, data: pd.DataFrame) -> pd.Series:
    """A column's name, or one value for each row of the data, as a Series."""
    if isinstance(values, str):
        require_columns(data, [values])
        return data[values]
    if np.ndim(values) != 1 or len(values) != len(data):
        raise LabkitError(
            f"{name} must be a column's name, or have one value for each of the {len(data):,} rows."
        )
    if isinstance(values, pd.Series) and not values.index.equals(data.index):
        if not (data.index.is_unique and data.index.isin(values.index).all()):
            raise LabkitError(f"The index of {name} is not the data's. Pass {name}.to_numpy().")
        return values.reindex(data.index)
    return pd.Series(values)


def _weights(weights: Any, data: pd.DataFrame) -> Array:
    column = per_row("weights", weights, data)
    if is_numeric(column):
        values = column.to_numpy(float, na_value=np.nan, copy=True)
        if not ((values < 0) | np.isinf(values)).any():
            return values
    raise LabkitError("Weights must be finite numbers, none of them negative. Correct them.")


def _measured(label: str, value: Any, family: Family) -> Array:
    if isinstance(value, pd.Categorical) and not is_logical(value):
        levels = used_levels(value)
        raise LabkitError(
            f"The response {label} holds classes ({listing(levels, 5)}), not numbers. Two classes "
            "need family='binomial' (in lk.glm, not lk.lm), and more need lk.multinomial. Or "
            f'model one class as 0 and 1 with I({label} == "{levels[-1]}").'
        )
    y = numbers(value).ravel()
    if len(y) != len(value):
        raise LabkitError(f"{label} has several columns, which only family='binomial' takes.")
    if family.base == "poisson" and (y < 0).any():
        raise LabkitError(f"{label} has negative values, so it is not a count. Use another family.")
    if family.name == "poisson" and not _whole(y):
        raise LabkitError(
            f"{label} is not whole counts. For a rate, model the count with offset(log(exposure)); "
            "otherwise use family='quasipoisson'."
        )
    if family.name == "gamma" and (y <= 0).any():
        raise LabkitError(f"The gamma family needs {label} above zero. Use another family.")
    return y


def _binomial(problem: Problem, label: str, value: Any, event: Any) -> Problem:
    is_number = not isinstance(value, pd.Categorical)
    grouped = is_number and (value.ndim == 2 or ((value > 0) & (value < 1)).any())
    if grouped:
        if event is not None:
            raise LabkitError(f"{label} counts successes, so it has no event. Remove event=.")
        return _grouped(problem, label, value)
    classes = as_factor(value)
    levels = used_levels(classes)
    if is_number and _whole(np.array(levels)):
        levels = [int(level) for level in levels]
    if len(levels) != 2:
        remedy = (
            "Check the filter or split that made the data."
            if len(levels) < 2
            else "Keep or merge to two of them, use lk.multinomial, or for counts of successes "
            "write cbind(successes, failures)."
        )
        raise LabkitError(
            f"A binomial response needs two classes, but {label} has {len(levels):,} "
            f"({listing(map(level_name, levels), 6)}). {remedy}"
        )
    event = choose_event(levels, event)
    pair = (levels[0] if levels[1] == event else levels[1], event)
    y = Coding(label, pair).codes(classes).astype(float)
    return replace(problem, y=y, levels=pair, family=replace(problem.family, binary=True))


def _grouped(problem: Problem, label: str, value: Array) -> Problem:
    if value.ndim == 2:
        if value.shape[1] != 2 or (value < 0).any() or not value.any():
            raise LabkitError(f"{label} must be cbind(successes, failures), with none negative.")
        trials = value.sum(axis=1)
        y = value[:, 0] / np.where(trials > 0, trials, 1)
        problem = replace(problem, weights=problem.weights * trials, trials=trials)
    else:
        y, trials = value, problem.weights
        if y.min() < 0 or y.max() > 1:
            raise LabkitError(f"{label} must be two classes or proportions from 0 to 1. Recode it.")
    if problem.family.name == "binomial" and not _whole(y * trials, 1e-3):
        advice = "Give each row's number of trials as weights=, or use family='quasibinomial'."
        if problem.given_weights is None and value.ndim == 1:
            raise LabkitError(f"{label} holds proportions. {advice}")
        warn(f"{label} does not give whole numbers of successes. {advice}")
    return replace(problem, y=y)


def _whole(values: Array, tolerance: float = 1e-7) -> bool:
    return bool((np.abs(values - np.round(values)) <= tolerance).all())
