"""The lasso, ridge and the elastic net, from a formula."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from labkit.display import Report
from labkit.errors import LabkitError, require_choice, warn
from labkit.models.fitting import prepare
from labkit.models.problem import Problem
from labkit.selection.calls import user_call
from labkit.selection.penalised.paths import Path, deviations, effective_df, fit_paths
from labkit.selection.penalised.results import LassoFit, PenalisedPath

MAX_SIDE = 5_000  # rows and columns may not both exceed this


@user_call
def lasso(
    formula: str,
    data: pd.DataFrame,
    family: str = "gaussian",
    alpha: float = 1.0,
    lambdas: Any = None,
    *,
    weights: Any = None,
    event: Any = None,
) -> "LassoPath":
    """Fit the lasso along a path of penalties, as R's ``glmnet`` does.

    ``family`` is ``"gaussian"``, ``"binomial"`` or ``"poisson"``. ``alpha`` is 1 for the lasso,
    0 for ridge, and in between for the elastic net. ``lambdas`` is one penalty or several; by
    default there are up to 100, down from the smallest that zeroes every coefficient. Columns
    are standardised for the penalty, and coefficients are reported on the data's own scale.
    ``weights``, ``event`` and offsets are as in ``glm``.

    The result has ``table`` and ``coef`` for the whole path. ``best("bic")`` and ``at(penalty)``
    give one model from it.

    >>> import labkit as lk
    >>> path = lk.lasso("mpg ~ wt + hp + drat", lk.load("mtcars"))
    >>> path.at(3.0).coef.round(3).tolist()
    [27.254, -2.0, -0.005, 0.0]
    """
    return fit_lasso(prepare_lasso(formula, data, family, alpha, weights, event), alpha, lambdas)


def prepare_lasso(
    formula: str, data: pd.DataFrame, family: str, alpha: float, weights: Any, event: Any
) -> Problem:
    """A checked problem that a penalised path can be fitted to."""
    require_choice("family", str(family).lower(), ("gaussian", "binomial", "poisson"))
    if not isinstance(alpha, Real) or not 0 <= float(alpha) <= 1:
        raise LabkitError(
            f"alpha mixes ridge (0) with the lasso (1), so it cannot be {alpha!r}. "
            "Unlike in scikit-learn, the size of the penalty is lambdas=."
        )
    problem = prepare(formula, data, family, weights=weights, event=event)
    design, used = problem.design, problem.weights > 0
    if not design.formula.intercept:
        raise LabkitError("The lasso always has an unpenalised intercept. Remove the 0 or -1.")
    if min(len(used), sum(design.widths)) > MAX_SIDE:
        raise LabkitError(
            f"The model has over {MAX_SIDE:,} rows and over {MAX_SIDE:,} columns, which is past "
            "the limit. Use fewer terms or levels, or a sample of the rows."
        )
    response = problem.y - problem.offset if problem.family.is_linear else problem.y
    if np.ptp(response[used]) == 0:
        raise LabkitError(f"{design.formula.response} never varies. Check the rows and weights.")
    if not any(np.ptp(column[used]) for column in design.x.T):
        raise LabkitError("The lasso needs a predictor that varies. Add one to the formula.")
    return problem


def read_lambdas(lambdas: Any) -> np.ndarray | None:
    """The user's penalties, largest first."""
    if lambdas is None:
        return None
    values = np.ravel(lambdas)
    if values.dtype.kind not in "iuf" or not (len(values) and all(0 < v < np.inf for v in values)):
        raise LabkitError("A penalty must be a finite, positive number. For none, use lk.glm.")
    return np.unique(values.astype(float))[::-1]


def fit_lasso(problem: Problem, alpha: float, lambdas: Any) -> "LassoPath":
    """The path on all of a problem's rows."""
    (path,) = fit_paths(problem, problem.weights[None], alpha, read_lambdas(lambdas))
    return lasso_path(problem, alpha, path)


def lasso_path(problem: Problem, alpha: float, path: Path) -> "LassoPath":
    method = {0.0: "Ridge", 1.0: "Lasso"}.get(alpha, f"Elastic net, alpha = {alpha:g}")
    return LassoPath(problem, method, *path, alpha)


@dataclass(frozen=True, repr=False, eq=False)
class LassoPath(PenalisedPath):
    """The models along a path of penalties, largest first."""

    alpha: float

    @property
    def standardised(self) -> pd.DataFrame:
        """``coef`` for one standard deviation of each column, and 0 for the intercept."""
        x, weights = self.problem.design.x, self.problem.weights / self.problem.weights.sum()
        return self.coef.mul(deviations((x - x[0]).T, weights), axis=0)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per penalty: ``lambda``, ``nonzero``, ``df``, ``deviance``, ``aic`` and ``bic``."""
        problem, family = self.problem, self.problem.family
        means = (family.mean(problem.design.x @ coef + problem.offset) for coef in self.estimates)
        deviance = np.array([family.deviance(problem.y, mu, problem.weights) for mu in means])
        df = self.nonzero
        if self.alpha < 1:
            df = effective_df(problem, self.estimates, self.lambdas * (1 - self.alpha))
        table = {"lambda": self.lambdas, "nonzero": self.nonzero, "df": df, "deviance": deviance}
        aic, bic = (problem.criterion(deviance, df + 1, k) for k in (2, np.log(problem.nobs)))
        return pd.DataFrame(table).assign(aic=aic, bic=bic)

    def _refit(self, penalty: float) -> "LassoPath":
        return fit_lasso(self.problem, self.alpha, penalty)

    def best(self, criterion: str = "bic") -> LassoFit:
        """The model on the path with the lowest ``"aic"`` or ``"bic"``."""
        require_choice("criterion", criterion, ("aic", "bic"))
        row = self.table.loc[self.table[criterion].idxmin()]
        if self.problem.family.is_linear and row["df"] > self.problem.nobs / 2:
            warn(
                f"{criterion.upper()} chose {row['df']:.0f} degrees of freedom for "
                f"{self.problem.nobs:,} rows. It favours near-perfect fits when columns are many "
                "and rows few: choose with lk.cv_lasso instead."
            )
        return self.at(row["lambda"])

    def summary(self) -> Report:
        table = self.table
        rows = [0, table["bic"].idxmin(), table["aic"].idxmin(), len(table) - 1]
        shown = table.loc[rows].set_axis(["largest", "best BIC", "best AIC", "smallest"])
        return Report(self.heading, f"Penalties on the path: {len(table)}", shown)
