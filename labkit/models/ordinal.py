"""Ordinal regression. The coefficients are the slopes, then the thresholds.

statsmodels differentiates this likelihood numerically, which takes minutes on large data and
costs the standard errors some digits, so the derivatives are written out.
"""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from labkit.data.levels import level_name
from labkit.errors import LabkitError, require_choice
from labkit.formula.design import Contrasts
from labkit.models.families import LINKS, Array, Family
from labkit.models.fit import Fit
from labkit.models.fitting import fit_problem
from labkit.models.multiclass import Likelihood, MulticlassFit
from labkit.models.problem import Problem, pose

# For each link, the slope of the logarithm of its density.
_LOG_SLOPES = {
    "logit": lambda eta, mu: 1 - 2 * mu,
    "probit": lambda eta, mu: -eta,
    "cloglog": lambda eta, mu: 1 + np.log1p(-mu),
}


def ordinal(
    formula: str,
    data: pd.DataFrame,
    link: str = "logit",
    *,
    weights: Any = None,
    contrasts: Contrasts = None,
) -> Fit:
    """Proportional-odds regression of an ordered response, as ``polr`` in R's MASS.

    The response is an ordered categorical or a number. A positive coefficient moves it towards
    the higher classes, and the thresholds between classes are named ``low|high``. ``link`` is
    logit, probit or cloglog. ``predict`` gives a column of probabilities for each class.
    ``weights`` counts the cases in each row, as in a table of frequencies.

    >>> import labkit as lk
    >>> list(lk.ordinal("gear ~ wt", lk.load("mtcars")).coef.index)
    ['wt', '3|4', '4|5']
    """
    require_choice("link", link, _LOG_SLOPES)
    return fit_problem(pose(OrdinalFit, formula, data, Family(link), weights, None, contrasts))


class OrdinalFit(MulticlassFit):
    method = "ordinal"

    @staticmethod
    def read_response(problem: Problem, label: str, value: Any) -> Problem:
        if not problem.design.formula.intercept:
            raise LabkitError("The thresholds are this model's intercept. Remove the 0 or -1.")
        if not getattr(value, "ordered", True) and value.categories.dtype.kind not in "iufb":
            raise LabkitError(f"{label} has no declared order. Give it one with lk.order_levels.")
        return MulticlassFit.read_response(problem, label, value)

    @staticmethod
    def likelihood(problem: Problem, x: Array) -> Likelihood:
        y, weights, family, last = problem.y, problem.weights, problem.family, problem.y.max()
        thresholds = np.eye(last + 2, last, k=-1)  # none below the first class or above the last
        upper = np.hstack([-x[:, 1:], thresholds[y + 1]]) * (y < last)[:, None]
        lower = np.hstack([-x[:, 1:], thresholds[y]]) * (y > 0)[:, None]

        def curve(eta: Array) -> tuple[Array, Array, Array]:
            """The link's distribution function and its first two derivatives."""
            density = family.slope(eta, mu := family.mean(eta))
            return mu, density, density * _LOG_SLOPES[family.link](eta, mu)

        def derivatives(coef: Array) -> tuple[float, Array, Array]:
            top, bottom = np.array(curve(upper @ coef)), np.array(curve(lower @ coef))
            chance = np.where(y < last, top[0], 1) - np.where(y > 0, bottom[0], 0)
            scores = (upper.T * top[1] - lower.T * bottom[1]) / chance
            second = (upper.T * (weights * top[2] / chance)) @ upper
            second -= (lower.T * (weights * bottom[2] / chance)) @ lower
            information = (scores * weights) @ scores.T - second
            return weights @ np.log(chance), scores @ weights, information

        shares = np.bincount(y, weights).cumsum()[:-1] / weights.sum()
        start = np.r_[np.zeros(x.shape[1] - 1), LINKS[family.link].eta(shares)]
        return start, derivatives, lambda coef: np.column_stack([upper @ coef, -lower @ coef])

    @property
    def names(self) -> list[str]:
        cuts = map("|".join, pairwise(map(level_name, self.problem.levels or ())))
        return [*self.problem.design.names[1:], *cuts]

    @property
    def terms(self) -> Array:
        return np.pad(self.problem.design.assign[1:], (0, self.problem.y.max()))

    def _cumulative_eta(self, x: Array) -> Array:
        slopes, thresholds = np.split(self.solution.coef, [x.shape[1] - 1])
        return thresholds - (x[:, 1:] @ slopes)[:, None]

    def means(self, x: Array, offset: Array, scale: str) -> Array:
        return np.diff(self.problem.family.mean(self._cumulative_eta(x)), prepend=0, append=1)

    def gradient(self, x: Array, offset: Array, shares: Array, scale: str) -> Array:
        family, eta = self.problem.family, self._cumulative_eta(x)
        density = family.slope(eta, family.mean(eta)).T * shares
        cumulative = np.hstack([-density @ x[:, 1:], np.diag(density.sum(axis=1))])
        return np.diff(cumulative, axis=0, prepend=0, append=0)

    def to_statsmodels(self) -> Any:
        from scipy.stats import gumbel_l
        from statsmodels.miscmodels.ordinal_model import OrderedModel

        link, (y, x, _, _) = self.problem.family.link, self.named_rows()
        model = OrderedModel(y, x.iloc[:, 1:], distr={"cloglog": gumbel_l}.get(link, link))
        slopes, thresholds = np.split(self.solution.coef, [x.shape[1] - 1])
        start = np.r_[slopes, thresholds[0], np.log(np.diff(thresholds))]
        return model.fit(start, method="newton", disp=False)
