"""Multinomial logistic regression. The coefficients are the second class's, then the third's."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from labkit.data.levels import level_name
from labkit.formula.design import Contrasts
from labkit.models.families import Array, Family
from labkit.models.fit import Fit
from labkit.models.fitting import fit_problem
from labkit.models.multiclass import Likelihood, MulticlassFit
from labkit.models.problem import Problem, pose


def multinomial(
    formula: str,
    data: pd.DataFrame,
    *,
    weights: Any = None,
    reference: Any = None,
    contrasts: Contrasts = None,
) -> Fit:
    """Multinomial logistic regression, as ``multinom`` in R's nnet.

    Each class is compared with the ``reference``, the first by default, and its coefficients
    are named ``class:term``. ``predict`` gives a column of probabilities for each class.
    ``weights`` counts the cases in each row, as in a table of frequencies.

    >>> import labkit as lk
    >>> fit = lk.multinomial("species ~ body_mass_g", lk.load("penguins"))
    >>> list(fit.predict().columns)
    ['Adelie', 'Chinstrap', 'Gentoo']
    """
    family = Family("logit")
    return fit_problem(pose(MultinomialFit, formula, data, family, weights, reference, contrasts))


class MultinomialFit(MulticlassFit):
    method = "multinomial"

    @staticmethod
    def likelihood(problem: Problem, x: Array) -> Likelihood:
        y, weights, others = problem.y, problem.weights, range(1, problem.y.max() + 1)
        is_own = y[:, None] == np.arange(len(others) + 1)

        def derivatives(coef: Array) -> tuple[float, Array, Array]:
            logs = special.log_softmax(_log_odds(x, coef, len(others)), axis=1)
            chances = np.exp(logs)
            score = ((is_own - chances)[:, 1:].T * weights) @ x
            slopes = (_slopes(chances, j)[1:] * weights for j in others)
            blocks = [[(x.T * slope) @ x for slope in row] for row in slopes]
            return weights @ logs[is_own], score.ravel(), np.block(blocks)

        def gaps(coef: Array) -> Array:
            """How far each row's own class is ahead of each class."""
            eta = _log_odds(x, coef, len(others))
            return eta[is_own][:, None] - eta

        return np.zeros(x.shape[1] * len(others)), derivatives, gaps

    @property
    def names(self) -> list[str]:
        others = map(level_name, (self.problem.levels or ())[1:])
        return [f"{level}:{name}" for level in others for name in self.problem.design.names]

    @property
    def terms(self) -> Array:
        return np.tile(self.problem.design.assign, self.problem.y.max())

    def means(self, x: Array, offset: Array, scale: str) -> Array:
        return special.softmax(_log_odds(x, self.solution.coef, self.problem.y.max()), axis=1)

    def gradient(self, x: Array, offset: Array, shares: Array, scale: str) -> Array:
        chances = self.means(x, offset, scale)
        return np.hstack([(_slopes(chances, j) * shares) @ x for j in range(1, chances.shape[1])])

    def to_statsmodels(self) -> Any:
        from statsmodels.discrete.discrete_model import MNLogit

        return MNLogit(*self.named_rows()[:2]).fit(self.solution.coef, disp=False)


def _log_odds(x: Array, coef: Array, others: int) -> Array:
    """(n, k) each class's log-odds against the first."""
    return np.column_stack([np.zeros(len(x)), x @ coef.reshape(others, x.shape[1]).T])


def _slopes(chances: Array, j: int) -> Array:
    """(k, n) how each class's probability changes with the log-odds of class j."""
    slopes = -chances.T * chances[:, j]
    slopes[j] += chances[:, j]
    return slopes
