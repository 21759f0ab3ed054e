"""Firth's logistic regression, whose penalty keeps every estimate finite."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from labkit.errors import require_choice, warn
from labkit.formula.design import Contrasts
from labkit.inference.profile import profile_limits
from labkit.models.families import Array
from labkit.models.fit import Fit
from labkit.models.fitting import describe_aliases, require_solvable
from labkit.models.newton import minimise
from labkit.models.problem import Problem, prepare
from labkit.models.solver import Solution, least_squares, leverage, linearise, spread, take_columns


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
    problem = prepare(formula, data, family, None, weights, event, contrasts)
    problem = replace(problem, method="firth")
    require_solvable(problem)
    _, kept, _ = least_squares(problem.design.x, problem.y, problem.weights)
    x = take_columns(problem.design.x, kept)
    coef, _ = _fit(problem, x, np.zeros(len(kept)), np.zeros(len(kept), bool))
    _, residual, working = _surface(problem, x, coef)
    step, _, root = least_squares(x, residual, working)
    eta = x @ coef + problem.offset
    deviance = problem.family.deviance(problem.y, problem.family.mean(eta), problem.weights)
    full = spread(coef, kept, len(problem.design.names))
    fit = Fit(problem, Solution(full, kept, root, deviance, eta, working, step))
    if len(kept) < len(full):
        warn(describe_aliases(fit))
    return fit


def _surface(problem: Problem, x: Array, coef: Array) -> tuple[float, Array, Array]:
    """The penalised deviance, and the working residuals and weights that lower it.

    The penalty acts as if each row had half its leverage added to both its outcomes.
    """
    family, y, weights = problem.family, problem.y, problem.weights
    eta = x @ coef + problem.offset
    mu = family.mean(eta)
    residual, working = linearise(y, eta, mu, weights, family)
    _, kept, root = least_squares(x, residual, working, tolerance=1e-11)
    if len(kept) < len(coef):
        return np.inf, residual, working
    hat = working * leverage(x, root)
    deviance = family.deviance(y, mu, weights) - 2 * np.log(np.abs(root.diagonal())).sum()
    total = weights + hat
    shrunk = (weights * y + hat / 2) / np.where(total > 0, total, 1)
    return deviance, *linearise(shrunk, eta, mu, total, family)


def _fit(
    problem: Problem, x: Array, start: Array, held: Array, tolerance: float = 1e-14
) -> tuple[Array, float]:
    """Minimise over the coefficients that are not ``held`` at their starting values."""
    free = np.flatnonzero(~held)
    free_x = take_columns(x, free)

    def evaluate(coef: Array) -> tuple[float, Array]:
        deviance, residual, working = _surface(problem, x, coef)
        move, kept, _ = least_squares(free_x, residual, working, tolerance=1e-11)
        step = np.nan_to_num(spread(move, free[kept], len(coef)))
        return deviance, step / max(1, np.abs(x @ step).max() / 20)  # far steps are unreliable

    return minimise(evaluate, start, tolerance)[:2]


def penalised_gain(fit: Fit, which: Array | int, value: float = 0.0) -> float:
    """The penalised deviance added by holding some of the estimated coefficients at a value."""
    kept, x = fit.solution.kept, fit.columns
    coef, held = fit.solution.coef[kept], np.zeros(len(kept), bool)
    held[which] = True
    towards = fit.solution.covariance[:, held]
    start = coef + towards @ np.linalg.solve(towards[held], value - coef[held])
    return max(_fit(fit.problem, x, start, held, 1e-11)[1] - _surface(fit.problem, x, coef)[0], 0)


def penalised_tests(fit: Fit, level: float | None) -> dict[str, Array]:
    """Each coefficient's likelihood ratio test and, given a level, its profile interval."""
    gains = np.array([penalised_gain(fit, j) for j in range(fit.solution.rank)])
    statistic = spread(gains, fit.solution.kept, len(fit.names))
    columns = {"statistic": statistic, "p_value": special.chdtrc(1, statistic)}
    if level is not None:
        surface, gain = partial(_surface, fit.problem, fit.columns), partial(penalised_gain, fit)
        columns["conf_low"], columns["conf_high"] = profile_limits(fit, level, surface, gain)
    return columns
