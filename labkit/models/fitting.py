"""``lm`` and ``glm``, and what they tell the user about a fit that is not what it seems."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from labkit.errors import LabkitError, listing, warn
from labkit.formula.design import Contrasts
from labkit.formula.terms import Formula, update
from labkit.models.families import FAMILY_LINKS
from labkit.models.fit import Fit, require_fit
from labkit.models.problem import Problem, prepare
from labkit.models.separation import find_separation
from labkit.models.solver import Solution, solve

MAX_COEFFICIENTS = 5_000


def lm(
    formula: str, data: pd.DataFrame, weights: Any = None, *, contrasts: Contrasts = None
) -> Fit:
    """Fit a linear model by least squares, as R's ``lm`` does.

    ``weights`` is a column's name or one number per row. ``contrasts`` codes factors otherwise
    than against their first level: ``"sum"`` (-1/1 coding), ``"helmert"``, ``"poly"`` or
    ``"treatment"``, for all of them or as ``{"column": "sum"}``. Rows that lack a variable of
    the model are dropped and counted.

    >>> import labkit as lk
    >>> lk.lm("mpg ~ wt + factor(cyl)", lk.load("mtcars"))
    lm: mpg ~ wt + factor(cyl)
    32 rows
    (Intercept)     33.99
    wt             -3.206
    factor(cyl)6   -4.256
    factor(cyl)8   -6.071
    """
    return fit_problem(prepare(formula, data, weights=weights, contrasts=contrasts))


def glm(
    formula: str,
    data: pd.DataFrame,
    family: str | None = None,
    link: str | None = None,
    weights: Any = None,
    event: Any = None,
    *,
    contrasts: Contrasts = None,
) -> Fit:
    """Fit a generalised linear model, as R's ``glm`` does.

    ``family`` must be given: ``"binomial"`` (``link`` logit, probit or cloglog), ``"poisson"``,
    ``"gamma"``, ``"gaussian"``, ``"quasibinomial"`` or ``"quasipoisson"``. A binomial response is
    two classes, ``cbind(successes, failures)``, or proportions with the trials as ``weights``.
    The ``event`` is the second class unless another is named. Write an offset in the formula,
    as ``offset(log(exposure))``. The other arguments are those of ``lm``.

    >>> import labkit as lk
    >>> lk.glm("am ~ wt", lk.load("mtcars"), family="binomial").coef.round(3).tolist()
    [12.04, -4.024]
    """
    if family is None:
        raise LabkitError(
            f"glm needs a family: one of {listing(FAMILY_LINKS)}. "
            "For logistic regression, pass family='binomial'."
        )
    return fit_problem(prepare(formula, data, family, link, weights, event, contrasts))


def refit(fit: Fit, formula: str | Formula | None = None, data: pd.DataFrame | None = None) -> Fit:
    """Fit an ``lm`` or ``glm`` again with another formula or other data, and all else the same.

    As in R's ``update``, a dot stands for what the model has now: ``". ~ . - hp"``.

    >>> import labkit as lk
    >>> cars = lk.load("mtcars")
    >>> lk.refit(lk.lm("mpg ~ wt", cars), data=cars.head(20)).nobs
    20
    """
    return fit_problem(restate(fit, formula, data))


def restate(
    fit: Fit, formula: str | Formula | None = None, data: pd.DataFrame | None = None
) -> Problem:
    """A fit's problem with another formula or other data."""
    require_fit(fit, "lm", "glm")
    old = fit.problem
    if data is not None and isinstance(old.given_weights, np.ndarray):
        raise LabkitError("These weights belong to the old rows. Fit with weights in a column.")
    data = old.data if data is None else data
    formula = old.design.formula if formula is None else formula
    if not isinstance(formula, Formula):
        formula = update(old.design.formula, formula, getattr(data, "columns", old.data.columns))
    family, link = (old.family.name, old.family.link) if old.method == "glm" else (None, None)
    event = old.event if formula.response == old.design.formula.response else None
    contrasts = {
        name: coding.contrast
        for name, coding in old.design.codings.items()
        if coding.levels and name in formula.variables
    }
    return prepare(formula, data, family, link, old.given_weights, event, contrasts)


def fit_problem(problem: Problem) -> Fit:
    """Solve a prepared model, and warn of whatever makes its numbers misleading."""
    require_solvable(problem)
    solution = problem.solve(problem.design.x)
    fit = Fit(problem, solution)
    if solution.rank < len(fit.names):
        warn(describe_aliases(fit))
    if problem.family.base in ("binomial", "poisson") and problem.family.link not in (
        "identity",
        "sqrt",
    ):
        fit = _check_drift(fit)
    if not fit.solution.converged and not fit.separated:
        raise LabkitError("The fit did not converge. Try the default link, or a simpler model.")
    if problem.family.base == "binomial":
        _warn_of_impossible_rows(fit)
    if problem.family.has_dispersion and fit.df_residual == 0:
        warn("The model has as many coefficients as rows, so it has no standard errors or tests.")
    elif problem.family.is_linear and solution.deviance <= 1e-28 * (problem.weights @ problem.y**2):
        warn("The fit is perfect, so its tests mean nothing. Is the response among the predictors?")
    return fit


def _warn_of_impossible_rows(fit: Fit) -> None:
    problem = fit.problem
    missed = np.abs(problem.y - problem.family.mean(fit.solution.eta)) > 1 - 1e-15
    if len(rows := problem.design.rows[missed & (problem.weights > 0)]):
        warn(
            f"The model makes the outcome at index {listing(problem.data.index[rows], 5)} all but "
            "impossible. As in R, its probability is held at 2e-16, which understates its effect "
            "on the fit. Check it for a typing error."
        )


def require_solvable(problem: Problem) -> None:
    if (count := sum(problem.design.widths)) > MAX_COEFFICIENTS:
        raise LabkitError(
            f"The model has {count:,} coefficients, and the limit is {MAX_COEFFICIENTS:,}. "
            "Use fewer terms or levels, or lk.lasso."
        )


def describe_aliases(fit: Fit) -> str:
    """Which coefficients are NaN, and which columns each one repeats."""
    causes = [
        f"{name} is determined by {listing(recipe.index[recipe != 0], 6)}"
        if recipe.any()
        else f"{name} is always zero"
        for name, recipe in fit.aliases.iloc[:, :5].items()
    ]
    return (
        f"Aliased, so not estimated (NaN): {listing(fit.aliases.columns)}. {'; '.join(causes)}. "
        "Remove a redundant variable, or merge levels."
    )


def _check_drift(fit: Fit) -> Fit:
    """A fit that stopped while still moving is separated, or else needs more steps."""
    problem, solution = fit.problem, fit.solution
    x, y, used = problem.design.x, problem.y, problem.weights > 0
    if solution.rank < x.shape[1] or not used.all():
        x, y = x[np.ix_(used, solution.kept)], y[used]
    side = (y == 1) * float(problem.family.base == "binomial") - (y == 0)
    directions = [solution.last_step]
    if (side * solution.eta[used] > 0).all():
        directions.insert(0, solution.coef[solution.kept])
    rows, columns = find_separation(x, side, directions)
    if not rows.any():
        moving = np.abs(fit.columns @ solution.last_step) > 0.05
        return Fit(problem, _finish(problem, solution, moving)) if moving.any() else fit
    names = tuple(fit.names[j] for j in solution.kept[columns])
    way_on = "Use lk.firth for finite estimates" if problem.family.binary else "Drop the term"
    warn(f"{describe_separation(rows, names)} {way_on}, or merge a rare level into another.")
    return replace(fit, separated=names)


def _finish(problem: Problem, paused: Solution, moving: np.ndarray) -> Solution:
    """Beside a wild outlier the deviance pauses far from its minimum, and R's rule stops there."""
    x, y, weights, family = problem.design.x, problem.y, problem.weights, problem.family
    others = solve(x, y, weights * ~moving, problem.offset, family) if not moving.all() else paused
    ignored = family.deviance(y, family.mean(others.eta), weights * moving)
    if others.rank == paused.rank and ignored < 1e-12:  # the other rows' fit predicts it perfectly
        return others
    return solve(x, y, weights, problem.offset, family, paused.coef, tolerance=1e-14)


def describe_separation(rows: np.ndarray, names: tuple[str, ...]) -> str:
    extent = (
        "Complete separation: the predictors tell every row's outcome perfectly"
        if rows.all()
        else f"Quasi-complete separation: the outcome of {rows.sum():,} row(s) is told perfectly"
    )
    return f"{extent}, so no finite estimate exists for {listing(names)}."
