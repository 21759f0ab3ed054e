"""Tests and intervals: Wald's, the deviance test, and limits from the profile likelihood."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from scipy import linalg, special

from labkit.display import progress
from labkit.errors import LabkitError, require_choice, require_fraction
from labkit.models.algebra import least_squares
from labkit.models.families import Array

TIDY_COLUMNS = ("estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high")


def quantile(level: float, df: float) -> float:
    """How many standard errors a two-sided interval reaches on each side."""
    require_fraction("level", level)
    tail = (1 + level) / 2
    return float(special.ndtri(tail) if df == np.inf else special.stdtrit(df, tail))


@np.errstate(all="ignore")
def wald_columns(estimate: Array, std_error: Array, df: float, level: float) -> dict[str, Array]:
    """The usual test and interval for estimates with these standard errors."""
    statistic = estimate / std_error
    below, reach = -np.abs(statistic), quantile(level, df) * std_error
    p_value = 2 * (special.ndtr(below) if df == np.inf else special.stdtr(df, below))
    columns = estimate, std_error, statistic, p_value, estimate - reach, estimate + reach
    return dict(zip(TIDY_COLUMNS, columns))


def read_test(test: str | None, has_dispersion: bool) -> str:
    """``"F"`` or ``"chisq"``, from any of R's names. F is the default wherever it is valid."""
    test = "chisq" if test in ("Chisq", "LRT") else test
    require_choice("test", test, (None, "F", "chisq"))
    if test == "F" and not has_dispersion:
        raise LabkitError("An F test needs an estimated dispersion. Use test='chisq'.")
    return test or ("F" if has_dispersion else "chisq")


@np.errstate(all="ignore")
def deviance_test(
    gain: Any, df: Any, dispersion: Any, df_residual: Any, test: str | None = None
) -> tuple[Any, Any]:
    """The statistic and p-value of a fall in deviance. A fixed dispersion has infinite df."""
    df = np.where(np.asarray(df) > 0, df, np.nan)
    scaled = np.where(np.isnan(df), np.nan, np.maximum(gain, 0) / dispersion)
    if read_test(test, not np.isinf(df_residual).any()) == "chisq":
        return scaled[()], special.chdtrc(df, scaled)
    return scaled / df, special.fdtrc(df, df_residual, scaled / df)


@np.errstate(all="ignore")
def profile_limits(fit: Any, level: float) -> Array:
    """(2, p) values at which the deviance has risen by the chi-squared quantile.

    The fit is a ``GlmFit``, whose ``surface`` and ``held_gain`` say what its deviance is.
    """
    kept, limits = fit.solution.kept, np.full((2, len(fit.names)), np.nan)
    rise = quantile(level, np.inf) ** 2 * fit.dispersion
    if not rise > 0:
        return limits
    coef, covariance = fit.solution.coef[kept], fit.solution.covariance
    surface = partial(fit.surface, fit.problem.irls(x := fit.columns))
    target = surface(coef)[0] + rise
    for j in progress(np.flatnonzero(np.isfinite(fit.coef.to_numpy()[kept])), "Profile intervals"):
        wald_step = covariance[j] * np.sqrt(rise / covariance[j, j])
        for end, step in enumerate((-wald_step, wald_step)):
            limit = _by_newton(surface, x, coef + step, j, step[j], target, rise)
            if limit is None:
                limit = _by_search(partial(fit.held_gain, j), coef[j], step[j], rise)
            limits[end, kept[j]] = limit
    return limits


def _by_newton(
    surface: Callable, x: Array, coef: Array, j: int, side: float, target: float, rise: float
) -> float | None:
    """Venzon and Moolgavkar's method: solve for the limit and the other coefficients together.

    Each pass is one IRLS step, followed by a slide along coefficient j's profile to where the
    quadratic approximation of the deviance meets the target. None if that does not settle.
    """
    for _ in range(12):
        if not (np.isfinite(coef).all() and np.isfinite((here := surface(coef))[0])):
            return None
        deviance, residual, working = here
        to_best, kept, root = least_squares(x, residual, working, tolerance=1e-11)
        if len(kept) < len(coef):
            return None
        shortfall = target - deviance + np.sum((root @ to_best) ** 2)
        slide = linalg.lapack.dpotrs(root, np.eye(1, len(coef), j)[0])[0]
        move = to_best + slide * np.copysign(np.sqrt(shortfall / slide[j]), side)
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
