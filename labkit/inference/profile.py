"""Profile-likelihood intervals: how far a coefficient can move before the deviance objects."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from scipy.linalg import lapack

from labkit.errors import LabkitError
from labkit.models.families import Array
from labkit.models.fit import Fit, quantile
from labkit.models.solver import least_squares, linearise, solve

# From coefficients to the deviance there, with IRLS's working residuals and weights.
Surface = Callable[[Array], tuple[float, Array, Array]]
# From a coefficient's position and a value to the deviance added by holding it there.
Gain = Callable[[int, float], float]


def profile_intervals(fit: Fit, level: float) -> Array:
    """(2, p) limits for a GLM."""
    problem, family, x = fit.problem, fit.problem.family, fit.columns

    def surface(coef: Array) -> tuple[float, Array, Array]:
        eta = x @ coef + problem.offset
        mu = family.mean(eta)
        deviance = family.deviance(problem.y, mu, problem.weights)
        return deviance, *linearise(problem.y, eta, mu, problem.weights, family)

    def gain(j: int, value: float) -> float:
        others, offset = np.delete(x, j, axis=1), problem.offset + value * x[:, j]
        try:
            deviance = solve(others, problem.y, problem.weights, offset, family).deviance
        except LabkitError:  # no valid means at this value
            return 1e6 * fit.dispersion
        return deviance - fit.solution.deviance

    return profile_limits(fit, level, surface, gain)


def profile_limits(fit: Fit, level: float, surface: Surface, gain: Gain) -> Array:
    """(2, p) values at which the deviance has risen by the chi-squared quantile."""
    kept, x = fit.solution.kept, fit.columns
    limits = np.full((2, len(fit.names)), np.nan)
    rise = quantile(level, np.inf) ** 2 * fit.dispersion
    if not rise > 0:
        return limits
    coef, covariance = fit.solution.coef[kept], fit.solution.covariance
    with np.errstate(all="ignore"):
        target = surface(coef)[0] + rise
        for j in np.flatnonzero(np.isfinite(fit.coef.to_numpy()[kept])).tolist():
            wald_step = covariance[j] * np.sqrt(rise / covariance[j, j])
            for end, step in enumerate((-wald_step, wald_step)):
                limit = _by_newton(surface, x, coef + step, j, step[j], target, rise)
                if limit is None:
                    limit = _by_search(partial(gain, j), coef[j], step[j], rise)
                limits[end, kept[j]] = limit
    return limits


def _by_newton(
    surface: Surface, x: Array, coef: Array, j: int, side: float, target: float, rise: float
) -> float | None:
    """Venzon and Moolgavkar's method: solve for the limit and the other coefficients together.

    Each pass is one IRLS step, followed by a slide along coefficient j's profile to where the
    quadratic approximation of the deviance meets the target. None if that does not settle.
    """
    unit = np.eye(1, len(coef), j)[0]
    for _ in range(12):
        if not np.isfinite(coef).all():
            return None
        deviance, residual, working = surface(coef)
        if not np.isfinite(deviance):
            return None
        to_best, kept, root = least_squares(x, residual, working, tolerance=1e-11)
        if len(kept) < len(coef):
            return None
        room = target - deviance + np.sum((root @ to_best) ** 2)
        slide = lapack.dpotrs(root, unit)[0]
        move = to_best + slide * np.copysign(np.sqrt(room / slide[j]), side)
        coef = coef + move
        # The error left in the limit is about the square of this move, in standard errors.
        if np.sum((root @ move) ** 2) < 1e-8 * rise:
            return float(coef[j])
    return None


def _by_search(gain: Callable[[float], float], estimate: float, step: float, rise: float) -> float:
    """Slower and surer: refit the other coefficients at each trial value."""
    from scipy.optimize import brentq

    @cache
    def excess(value: float) -> float:
        """The square root is nearly a straight line, so its root is quickly found."""
        return np.sqrt(max(gain(value), 0) if value != estimate else 0) - np.sqrt(rise)

    near = estimate
    for _ in range(20):
        if excess(near + step) > 0:
            return float(brentq(excess, near, near + step, xtol=1e-8 * abs(step)))
        near, step = near + step, 1.5 * step
    return float(np.copysign(np.inf, step))
