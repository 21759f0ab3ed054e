"""``lm``, ``glm`` and ``refit``."""

from typing import Any

import pandas as pd

from labkit.errors import LabkitError, listing, warn
from labkit.formula.design import Contrasts
from labkit.formula.terms import Formula, update
from labkit.habits import explains_arguments
from labkit.models.families import FAMILIES, find_family
from labkit.models.fit import Fit, require_fit
from labkit.models.glm import GlmFit, require_solvable
from labkit.models.linear import LinearFit
from labkit.models.negbin import NegbinFit
from labkit.models.problem import Problem, pose


@explains_arguments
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


@explains_arguments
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

    ``family`` must be given: ``"binomial"`` (``link`` logit, probit, cloglog or log),
    ``"poisson"``, ``"negbin"`` (as MASS's ``glm.nb``, with ``theta`` in ``glance``), ``"gamma"``,
    ``"gaussian"``, ``"quasibinomial"`` or ``"quasipoisson"``. A binomial response is
    two classes, ``cbind(successes, failures)``, or proportions with the trials as ``weights``.
    The ``event`` is the second class unless another is named. Write an offset in the formula,
    as ``offset(log(exposure))``. The other arguments are those of ``lm``.

    >>> import labkit as lk
    >>> lk.glm("am ~ wt", lk.load("mtcars"), family="binomial").coef.round(3).tolist()
    [12.04, -4.024]
    """
    if family is None:
        raise LabkitError(f"glm needs a family, as in family='binomial'. Use {listing(FAMILIES)}.")
    if isinstance(data, str) and isinstance(family, pd.DataFrame):  # R's order
        data, family = family, data
    posed = prepare(formula, data, family, link, weights=weights, event=event, contrasts=contrasts)
    return fit_problem(posed)


def refit(fit: Fit, formula: str | Formula | None = None, data: pd.DataFrame | None = None) -> Fit:
    """Fit a model again with another formula or other data, and all else the same.

    As in R's ``update``, a dot stands for what the model has now: ``". ~ . - hp"``.

    >>> import labkit as lk
    >>> cars = lk.load("mtcars")
    >>> lk.refit(lk.lm("mpg ~ wt", cars), data=cars.head(20)).nobs
    20
    """
    return fit_problem(restate(fit, formula, data))


def prepare(formula: Any, data: Any, family: Any = None, link: Any = None, **rest: Any) -> Problem:
    """The problem of ``glm`` with these arguments, or with no family that of ``lm``."""
    chosen = find_family("gaussian" if family is None else family, link)
    kind = LinearFit if family is None else {"negbin": NegbinFit}.get(chosen.name, GlmFit)
    return pose(kind, formula, data, chosen, *map(rest.get, ("weights", "event", "contrasts")))


def restate(
    fit: Fit, formula: str | Formula | None = None, data: pd.DataFrame | None = None
) -> Problem:
    """A fit's problem with another formula or other data."""
    require_fit(fit)
    old, before = fit.problem, fit.problem.design.formula
    if data is not None and not isinstance(old.given_weights, str | None):
        raise LabkitError("These weights belong to the old rows. Fit with weights in a column.")
    data, formula = old.data if data is None else data, before if formula is None else formula
    if not isinstance(formula, Formula):
        formula = update(before, formula, getattr(data, "columns", old.data.columns))
    level = old.named_level if formula.response == before.response else None
    return pose(old.kind, formula, data, old.family, old.given_weights, level, old.design.contrasts)


def fit_problem(problem: Problem) -> Fit:
    """Estimate a model of any kind, and warn of whatever makes its numbers misleading."""
    require_solvable(problem)
    fit = problem.kind.estimate(problem)
    for caution in fit.cautions():
        warn(caution)
    return fit
