"""Everything that a fit needs, checked: the design, the response as numbers, and the weights."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from labkit.data.levels import is_numeric, level_name, without_categories
from labkit.errors import LabkitError, require_choice, require_columns
from labkit.formula.coding import Coding
from labkit.formula.design import Design, build_design
from labkit.formula.syntax import unquote
from labkit.formula.terms import Formula, parse
from labkit.formula.variables import Variables
from labkit.models.families import Array, Family
from labkit.models.solver import Irls, Solution

COPIES_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


@dataclass(frozen=True, repr=False)
class Problem:
    """A model ready to be solved. Arrays have one entry for each of ``design.rows``."""

    kind: Any  # the subclass of Fit that estimates it
    data: pd.DataFrame
    design: Design
    family: Family
    y: Array
    weights: Array  # for grouped binomial data, times the number of trials
    given_weights: Any = None  # as the user passed them, for refits
    named_level: Any = None  # the event, or the reference class
    levels: tuple[Any, ...] | None = None  # y is a position among these; the event comes last
    trials: Array | None = None

    offset = property(lambda self: self.design.offset)
    n_missing = property(lambda self: len(self.data) - len(self.y))

    @property
    def event(self) -> Any:
        return self.levels[1] if self.levels and len(self.levels) == 2 else None

    @property
    def nobs(self) -> int:
        """As in R, a row with zero weight does not count, and a class's weights count cases."""
        return round(self.weights.sum()) if self.kind.has_classes else int((self.weights > 0).sum())

    @property
    def rows_used(self) -> str:
        """The rows and the event, for a heading."""
        event = "" if self.event is None else f"; the event is {level_name(self.event)}"
        dropped = f", {self.n_missing:,} dropped for missing values" if self.n_missing else ""
        return f"{np.count_nonzero(self.weights):,} rows{dropped}{event}"

    def with_formula(self, formula: Formula) -> "Problem":
        """A smaller model on the same rows."""
        return replace(self, design=replace(self.design, formula=formula))

    def irls(self, x: Array) -> Irls:
        return Irls(x, self.y, self.weights, self.offset, self.family, self.trials)

    def solve(self, x: Array) -> Solution:
        """Fit the response on these columns, by IRLS."""
        return self.irls(x).solve()

    @np.errstate(all="ignore")  # an exact fit's is infinite
    def loglik(self, deviance: Any) -> Any:
        """The log-likelihood of a fit of these rows with this deviance, or of several."""
        found = self.family.loglik(self.y, np.float64(deviance), self.weights, self.trials)
        return found * (1 if self.family.has_likelihood else np.nan)

    def criterion(self, deviance: Any, rank: Any, penalty: float) -> Any:
        """R's ``AIC``, with this penalty for each parameter: 2, or for BIC log(nobs)."""
        return penalty * (rank + self.family.extra_parameters) - 2 * self.loglik(deviance)

    def is_saturated(self, rank: Any) -> Any:
        """A model with no residual left has an AIC of minus infinity, which means nothing."""
        return (rank >= self.nobs) & self.family.has_dispersion

    def gaps_outside(self, other: Design) -> list[str]:
        """The columns with missing values that this model reads and the other does not."""
        extra = set(self.design.inputs) - set(other.inputs)
        return [str(name) for name in self.data if str(name) in extra and self.data[name].hasnans]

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

    def spread(self, values: Array) -> Array:
        """Values for the fitted rows, set among NaN for the rows that were dropped."""
        full = np.full((len(self.data), *values.shape[1:]), np.nan)
        full[self.design.rows] = values
        return full


def pose(
    kind: Any, formula: Any, data: Any, family: Any, weights: Any, level: Any, contrasts: Any = None
) -> Problem:
    """Check and evaluate the inputs of any kind of model. ``level`` is its event or reference."""
    if isinstance(formula, pd.DataFrame):
        raise LabkitError("The formula comes first and the data second: ('y ~ x', data).")
    require_columns(data)
    data = data.copy(deep=not COPIES_ON_WRITE)  # the user's later edits must not reach the fit
    parsed = formula if isinstance(formula, Formula) else parse(formula, data.columns)
    every = np.ones(len(data)) if weights is None else _weights(weights, data)
    design = build_design(parsed, data, contrasts, usable=~np.isnan(every))
    if isinstance(formula, str) and isinstance(contrasts, dict):  # a refit may drop such a factor
        factors = [unquote(label) for label, coding in design.codings.items() if coding.levels]
        for name in contrasts:
            require_choice("factor", unquote(name), factors)
    if not (used := every[design.rows]).any():
        raise LabkitError("Every weight is zero. At least one row needs a positive weight.")
    given = weights if weights is None or isinstance(weights, str) else every
    problem = Problem(kind, data, design, family, np.empty(0), used, given, level)
    return kind.read_response(problem, parsed.response, design.values[parsed.response])


def as_frame(new: Any) -> Any:
    """A dict of values or of lists, or one row of a table, as a table."""
    new = new.to_dict() if isinstance(new, pd.Series) else new
    if not isinstance(new, dict):
        return new
    if len(lengths := {len(value) for value in new.values() if np.ndim(value)}) > 1:
        raise LabkitError("The lists in the dict differ in length. Give each the same number.")
    return pd.DataFrame(new if lengths else [new])


def per_row(name: str, values: Any, data: pd.DataFrame) -> pd.Series:
    """A column's name, or one value for each row of the data, as a Series."""
    if isinstance(values, str):
        require_columns(data, [values])
        return data[values]
    if np.ndim(values) != 1 or len(values) != len(data):
        raise LabkitError(f"{name} must name a column, or have a value for all {len(data):,} rows.")
    if isinstance(values, pd.Series) and not values.index.equals(data.index):
        if not (data.index.is_unique and data.index.isin(values.index).all()):
            raise LabkitError(f"The index of {name} is not the data's. Pass {name}.to_numpy().")
        return values.reindex(data.index)
    return pd.Series(values)


def _weights(weights: Any, data: pd.DataFrame) -> Array:
    column = without_categories(per_row("weights", weights, data))
    if is_numeric(column):
        values = column.to_numpy(float, na_value=np.nan, copy=True)
        if not ((values < 0) | np.isinf(values)).any():
            return values
    raise LabkitError("Weights must be finite numbers, none of them negative. Correct them.")
