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
from labkit.models.glm import GlmFit
from labkit.models.problem import Problem, pose
from labkit.models.significance import deviance_test
from labkit.models.solver import Irls, Solution, minimise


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
        _, kept, _ = least_squares(problem.design.x, problem.y, problem.weights)
        irls = problem.irls(take_columns(problem.design.x, kept))
        coef = cls.minimum(irls, np.zeros(len(kept)), np.zeros(len(kept), bool), 1e-14)[0]
        point, (_, residual, working) = irls.at(coef), cls.surface(irls, coef)
        step, _, root = least_squares(irls.x, residual, working)
        full = spread(coef, kept, len(problem.design.names))
        return cls(problem, Solution(full, kept, root, point.deviance, step, point.eta, working))

    @staticmethod
    def surface(irls: Irls, coef: Array) -> tuple[float, Array, Array]:
        """The penalty acts as if each row had half its leverage added to both its outcomes."""
        residual, working = irls.linearise(point := irls.at(coef))
        _, kept, root = least_squares(irls.x, residual, working, tolerance=1e-11)
        if len(kept) < len(coef):
            return np.inf, residual, working
        total = irls.weights + (hat := working * leverage(irls.x, root))
        shrunk = (irls.weights * irls.y + hat / 2) / np.where(total > 0, total, 1)
        deviance = point.deviance - 2 * np.log(np.abs(root.diagonal())).sum()
        return deviance, *replace(irls, y=shrunk, weights=total).linearise(point)

    @classmethod
    def minimum(cls, irls: Irls, start: Array, held: Array, tolerance: float) -> tuple:
        """Minimise over the coefficients that are not ``held`` at their starting values."""
        free_x = take_columns(irls.x, free := np.flatnonzero(~held))

        def evaluate(coef: Array) -> tuple[float, Array]:
            deviance, residual, working = cls.surface(irls, coef)
            move, kept, _ = least_squares(free_x, residual, working, tolerance=1e-11)
            step = spread(move, free[kept], len(coef), fill=0)
            return deviance, step / max(1, np.abs(irls.x @ step).max() / 20)  # far steps mislead

        return minimise(evaluate, start, tolerance)

    def held_gain(self, j: Any, value: float) -> float:
        """The penalised deviance that is added. ``j`` may be several coefficients."""
        coef, held = self.solution.coef[self.solution.kept], np.isin(range(self.rank), j)
        towards, irls = self.covariance[:, held], self.problem.irls(self.columns)
        start = coef + towards @ np.linalg.solve(towards[held], value - coef[held])
        return max(self.minimum(irls, start, held, 1e-11)[1] - self.surface(irls, coef)[0], 0)

    def tests(self, level: float, conf_int: bool) -> dict[str, Array]:
        gains = np.array([self.held_gain(j, 0) for j in range(self.rank)])
        chisq, p = deviance_test(spread(gains, self.solution.kept, len(self.names)), 1, 1, np.inf)
        return super().tests(level, conf_int) | {"statistic": chisq, "p_value": p}

    def measures(self) -> dict[str, Any]:
        slopes = np.flatnonzero(self.terms[self.solution.kept])
        chisq, p = deviance_test(self.held_gain(slopes, 0), len(slopes), 1, np.inf)
        return super().measures() | {"statistic": chisq, "p_value": p}
