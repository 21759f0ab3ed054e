"""Exact logistic regression (Mehta and Patel 1995).

A coefficient is judged by its sufficient statistic, the sum of its column over the events, among
all the outcomes that leave the other columns' sums as they were observed.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special

from labkit.errors import LabkitError, listing, require_fraction
from labkit.models.families import Array, Binomial, is_whole
from labkit.models.fit import Fit
from labkit.models.fitting import fit_problem
from labkit.models.problem import Problem, pose
from labkit.models.significance import TIDY_COLUMNS
from labkit.models.solver import Estimates

MAX_CASES, MAX_CELLS = 1_000, 20_000_000
SCALE = 1_000  # columns are counted in thousandths, so that their sums are exact
_SIMPLIFY = "Use fewer predictors, round them more coarsely, or use lk.firth."


def exact_logistic(formula: str, data: pd.DataFrame, weights: Any = None, event: Any = None) -> Fit:
    """Logistic regression for a small sample, with tests and intervals that are exact.

    Each coefficient is estimated given the others, and there is no intercept, so the fit cannot
    predict. Read it with ``tidy``. With one two-level predictor the figures are those of R's
    ``fisher.test``: under separation the estimate is infinite, but one limit and the p-value
    are still right. ``weights`` counts the cases in each row, and ``event`` is as in ``glm``.

    >>> import labkit as lk
    >>> lk.tidy(lk.exact_logistic("am ~ vs", lk.load("mtcars"))).p_value.round(4).tolist()
    [0.4727]
    """
    return fit_problem(pose(ExactFit, formula, data, Binomial("logit"), weights, event))


@dataclass(frozen=True, repr=False, eq=False)
class ExactFit(Fit):
    distributions: tuple[pd.Series, ...] = ()  # for each coefficient: see ``_distribution``
    method, is_ml, test_heads = "exact_logistic", False, ("Sum", "Exact p")
    names = property(lambda fit: [n for n in fit.problem.design.names if n != "(Intercept)"])

    @classmethod
    def estimate(cls, problem: Problem) -> Self:
        design, trials = problem.design, problem.weights
        if trials.sum() > MAX_CASES:
            raise LabkitError(f"An exact analysis takes at most {MAX_CASES:,} cases. Use lk.firth.")
        if design.formula.offsets or not (is_whole(design.x * SCALE, 1e-6) and is_whole(trials)):
            raise LabkitError(
                "An exact analysis needs whole weights, no offset, and predictors with at most "
                "three decimals. Round them, and make an ordered factor unordered or numeric."
            )
        x, slopes = np.rint(design.x * SCALE).astype(np.int64), np.flatnonzero(design.assign)
        sums = np.rint(problem.y * trials).astype(int) @ x
        found = tuple(_distribution(x, np.rint(trials).astype(int), sums, j) for j in slopes)
        if stuck := [design.names[j] for j, ways in zip(slopes, found) if len(ways) == 1]:
            raise LabkitError(f"The other columns leave {listing(stuck)} no freedom. {_SIMPLIFY}")
        coef = np.array([_solve(ways, ways.index.to_numpy(), 0) for ways in found]).round(10)
        solution = Estimates(coef, np.arange(len(coef)), np.eye(0), np.nan, coef)
        return cls(problem, solution, distributions=found)

    @property
    def covariance(self) -> Array:
        raise self.lacks("covariance")

    def tests(self, level: float, conf_int: bool) -> dict[str, Array]:
        require_fraction("level", level)
        problem, tail, rows = self.problem, (1 - level) / 2, []
        sums = (problem.y * problem.weights @ problem.design.x)[problem.design.assign > 0]
        for coef, observed, ways in zip(self.solution.coef, sums, self.distributions):
            gap = ways.index.to_numpy()
            error = (_chances(ways, coef) @ gap**2) ** -0.5 if np.isfinite(coef) else np.nan
            p_value = ways[ways <= ways[0.0] * (1 + 1e-7)].sum() / ways.sum()
            limits = _solve(ways, gap >= 0, tail), _solve(ways, gap > 0, 1 - tail)
            rows.append((coef, error, observed, p_value, *limits))
        return dict(zip(TIDY_COLUMNS, np.reshape(rows, (-1, len(TIDY_COLUMNS))).T))

    def measures(self) -> dict[str, Any]:
        return {"nobs": self.nobs, "n_missing": self.problem.n_missing}

    def footer(self) -> list[str]:
        return []


def _distribution(x: Array, trials: Array, observed: Array, j: Any) -> pd.Series:
    """How many outcomes have each sum of column j (less the observed), and the other sums right.

    Rows are added a group at a time. A partial sum is dropped once the remaining rows cannot
    bring it to the observed one.
    """
    order = [*np.delete(range(x.shape[1]), j), j]
    groups = pd.Series(trials).groupby(list(x.T[order])).sum()
    rows, sizes = groups.index.to_frame().to_numpy(), groups.to_numpy()
    reach = np.array([rows.clip(max=0), rows.clip(min=0)]) * sizes[:, None]
    remaining = (reach.sum(axis=1, keepdims=True) - reach.cumsum(axis=1))[..., :-1]
    gaps, ways, cells = -observed[None, order], np.ones(1), 0
    for row, size, low, high in zip(rows, sizes, *remaining):
        if (cells := cells + gaps.size * (size + 1)) > MAX_CELLS:
            raise LabkitError(f"This needs over {MAX_CELLS:,} partial sums. {_SIMPLIFY}")
        events = np.arange(size + 1)
        gaps = (gaps[:, None] + np.outer(events, row)).reshape(-1, len(row))
        ways = np.outer(ways, special.binom(size, events)).ravel()
        possible = ((low <= -gaps[:, :-1]) & (-gaps[:, :-1] <= high)).all(axis=1)
        merged = pd.Series(ways[possible]).groupby(list(gaps[possible].T), sort=False).sum()
        gaps, ways = merged.index.to_frame().to_numpy(), merged.to_numpy()
    return pd.Series(ways, gaps[:, -1] / SCALE)


def _chances(ways: pd.Series, coef: float) -> Array:
    return special.softmax(np.log(ways.to_numpy()) + coef * ways.index.to_numpy())


def _solve(ways: pd.Series, values: Array, target: float) -> float:
    """The coefficient at which these values, which rise with the sum, have this expectation."""
    from scipy.optimize import brentq

    if not values.min() < target < values.max():
        return -np.inf if target <= values.min() else np.inf
    return brentq(lambda coef: _chances(ways, coef) @ values - target, -1e7, 1e7, maxiter=500)
