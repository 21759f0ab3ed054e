"""Firth's logistic regression, whose penalty keeps every estimate finite."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from labkit.errors import require_choice
from labkit.formula.design import Contrasts
from labkit.models.algebra import least_squares, leverage, spread, take_columns
from labkit.models.families import Array, Binomial
from labkit.models.fit import Fit
from labkit.models.fitting import fit_problem
from labkit.models.glm import GlmFit, require_solvable
from labkit.models.newton import minimise
from labkit.models.problem import Problem, pose
from labkit.models.profile import glm_surface, profile_limits
from labkit.models.significance import deviance_test
from labkit.models.solver import Solution


def firth(
    formula: str,
    data: pd.DataFrame,
    family: str = "binomial",
    *,
    weights: Any = None,
    event: Any = None,
    contrasts: Contrasts = None,
) -> Fit:
    """Logistic regression with Firth's penalty: the way on from separation.

    The arguments are those of ``glm``. As in R's logistf, ``tidy`` takes its tests and intervals
    from the penalised likelihood, and its ``statistic`` is a chi-squared.

    >>> import labkit as lk
    >>> import pandas as pd
    >>> table = pd.DataFrame({"y": [0, 0, 0, 1, 1, 1], "x": [0, 0, 0, 1, 1, 1]})
    >>> lk.tidy(lk.firth("y ~ x", table), exponentiate=True).estimate.round(2).tolist()
    [0.14, 49.0]
    """
    require_choice("Firth family", family, ["binomial"])
    return fit_problem(pose(FirthFit, formula, data, Binomial("logit"), weights, event, contrasts))


class FirthFit(GlmFit):
    method, title, is_ml, by_irls = "firth", "firth (logit)", False, False
    test_heads, footer = ("Chisq", "Pr(>Chisq)"), Fit.footer
    to_statsmodels = Fit.to_statsmodels

    @classmethod
    def estimate(cls, problem: Problem) -> Self:
        require_solvable(problem)
        _, kept, _ = least_squares(problem.design.x, problem.y, problem.weights)
        x = take_columns(problem.design.x, kept)
        coef, _ = _fit(problem, x, np.zeros(len(kept)), np.zeros(len(kept), bool))
        _, residual, working = _surface(problem, x, coef)
        step, _, root = least_squares(x, residual, working)
        full, deviance = (
            spread(coef, kept, len(problem.design.names)),
            glm_surface(problem, x, coef)[0],
        )
        eta = x @ coef + problem.offset
        fit = cls(problem, Solution(full, kept, root, deviance, step, eta, working))
        return replace(fit, cautions=(fit.describe_aliases(),))

    def tests(self, level: float, conf_int: bool) -> dict[str, Array]:
        """Likelihood ratio tests and profile intervals, both of the penalised likelihood."""
        columns, x = Fit.tests(self, level, conf_int), self.columns
        gains = np.array([_gain(self, x, j) for j in range(self.rank)])
        gains = spread(gains, self.solution.kept, len(self.names))
        columns["statistic"], columns["p_value"] = deviance_test(gains, 1, 1, np.inf)
        if conf_int:
            columns["conf_low"], columns["conf_high"] = profile_limits(
                self, x, level, _surface, _gain
            )
        return columns

    def measures(self) -> dict[str, Any]:
        figures, slopes = super().measures(), self.terms[self.solution.kept] > 0
        test = deviance_test(_gain(self, self.columns, slopes), figures["df_model"], 1, np.inf)
        return figures | dict(zip(("statistic", "p_value"), map(float, test)))


def _surface(problem: Problem, x: Array, coef: Array) -> tuple[float, Array, Array]:
    """The penalised deviance, and the working residuals and weights that lower it.

    The penalty acts as if each row had half its leverage added to both its outcomes.
    """
    deviance, residual, working = glm_surface(problem, x, coef)
    _, kept, root = least_squares(x, residual, working, tolerance=1e-11)
    if len(kept) < len(coef):
        return np.inf, residual, working
    hat = working * leverage(x, root)
    total = problem.weights + hat
    shrunk = (problem.weights * problem.y + hat / 2) / np.where(total > 0, total, 1)
    penalty = -2 * np.log(np.abs(root.diagonal())).sum()
    return deviance + penalty, *glm_surface(replace(problem, y=shrunk, weights=total), x, coef)[1:]


def _fit(
    problem: Problem, x: Array, start: Array, held: Array, tolerance: float = 1e-14
) -> tuple[Array, float]:
    """Minimise over the coefficients that are not ``held`` at their starting values."""
    free = np.flatnonzero(~held)
    free_x = take_columns(x, free)

    def evaluate(coef: Array) -> tuple[float, Array]:
        deviance, residual, working = _surface(problem, x, coef)
        move, kept, _ = least_squares(free_x, residual, working, tolerance=1e-11)
        step = spread(move, free[kept], len(coef), fill=0)
        return deviance, step / max(1, np.abs(x @ step).max() / 20)  # far steps are unreliable

    return minimise(evaluate, start, tolerance)[:2]


def _gain(fit: Fit, x: Array, which: Array | int, value: float = 0.0) -> float:
    """The penalised deviance added by holding some of the estimated coefficients at a value."""
    coef, held = fit.solution.coef[fit.solution.kept], np.zeros(fit.rank, bool)
    held[which] = True
    towards = fit.solution.covariance[:, held]
    start = coef + towards @ np.linalg.solve(towards[held], value - coef[held])
    return max(_fit(fit.problem, x, start, held, 1e-11)[1] - _surface(fit.problem, x, coef)[0], 0)
