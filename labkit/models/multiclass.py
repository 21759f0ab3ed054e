"""Models for more than two classes, unordered or ordered, behind the same formulas."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from labkit.data.levels import as_factor, choose_event, level_name, used_levels
from labkit.errors import LabkitError, require_choice, warn
from labkit.formula.coding import Coding
from labkit.formula.design import Contrasts
from labkit.models.families import Array, Family, find_family
from labkit.models.fit import Fit
from labkit.models.fitting import describe_separation
from labkit.models.newton import minimise
from labkit.models.problem import Problem, prepare_rows
from labkit.models.separation import find_separation
from labkit.models.solver import Solution, least_squares

MAX_CLASSES = 50
MAX_PARAMETERS = 2_000


def multinomial(
    formula: str, data: pd.DataFrame, *, reference: Any = None, contrasts: Contrasts = None
) -> Fit:
    """Multinomial logistic regression, as ``multinom`` in R's nnet.

    Each class is compared with the ``reference``, the first by default, and its coefficients
    are named ``class:term``. ``predict`` gives a column of probabilities for each class.

    >>> import labkit as lk
    >>> fit = lk.multinomial("species ~ body_mass_g", lk.load("penguins"))
    >>> list(fit.predict().columns)
    ['Adelie', 'Chinstrap', 'Gentoo']
    """
    problem = prepare_rows(
        formula, data, Family("multinomial", "logit"), "multinomial", None, contrasts
    )
    classes = _classes(problem)
    levels = used_levels(classes)
    first = levels[0] if reference is None else choose_event(levels, reference)
    return _fit(problem, classes, [first, *(level for level in levels if level != first)])


def ordinal(
    formula: str, data: pd.DataFrame, link: str = "logit", *, contrasts: Contrasts = None
) -> Fit:
    """Proportional-odds regression of an ordered response, as ``polr`` in R's MASS.

    The response is an ordered categorical or a number. A positive coefficient moves it towards
    the higher classes, and the thresholds between classes are named ``low|high``. ``link`` is
    logit, probit or cloglog. ``predict`` gives a column of probabilities for each class.

    >>> import labkit as lk
    >>> list(lk.ordinal("gear ~ wt", lk.load("mtcars")).coef.index)
    ['wt', '3|4', '4|5']
    """
    family = Family("ordinal", find_family("binomial", link).link)
    problem = prepare_rows(formula, data, family, "ordinal", None, contrasts)
    if not problem.design.formula.intercept:
        raise LabkitError("The thresholds are an ordinal model's intercept. Remove the 0 or -1.")
    classes = _classes(problem)
    if not classes.ordered and classes.categories.dtype.kind not in "iufb":
        raise LabkitError(
            f"{problem.design.formula.response} has no declared order, and the alphabet's may be "
            "wrong. Give it one with lk.order_levels."
        )
    return _fit(problem, classes, used_levels(classes))


@dataclass(frozen=True, repr=False, eq=False)
class MulticlassFit(Fit):
    """A fit that predicts a probability for each class."""

    @property
    def likelihood(self) -> Any:
        """The statsmodels model class that holds this kind of fit's mathematics."""
        from labkit.models.likelihoods import LIKELIHOODS

        return LIKELIHOODS[self.problem.method]

    @property
    def names(self) -> list[str]:
        columns = self.problem.design.names
        levels = [level_name(level) for level in self.problem.levels or ()]
        if self.problem.method == "ordinal":
            return columns[1:] + ["|".join(pair) for pair in pairwise(levels)]
        return [f"{level}:{name}" for level in levels[1:] for name in columns]

    @property
    def terms(self) -> Array:
        return _per_parameter(self.problem, self.problem.design.assign)

    def solve_columns(self, columns: Array) -> Solution:
        return _solve(self.problem, self.problem.design.x[:, columns])[0]

    def predict(
        self,
        new: pd.DataFrame | None = None,
        scale: str = "response",
        interval: str | None = None,
        level: float = 0.95,
    ) -> Any:
        """Each class's probability, on ``new``'s index. ``idxmax(axis=1)`` gives the likeliest."""
        require_choice("scale", scale, ("response",))
        if interval is not None:
            raise LabkitError("Class probabilities have no intervals here. Use lk.bootstrap.")
        new = self.problem.data if new is None else new
        x, _ = self.problem.design.matrix(new)
        chances = self.likelihood.chances(x, self.solution.coef, self.problem.family)
        return pd.DataFrame(chances, index=new.index, columns=list(self.problem.levels or ()))


def _classes(problem: Problem) -> pd.Categorical:
    label = problem.design.formula.response
    value = problem.design.values[label]
    if problem.design.formula.offsets or value.ndim > 1:
        raise LabkitError(f"lk.{problem.method} takes one response column and no offset.")
    classes = as_factor(value)
    if classes.categories.dtype.kind == "f" and (classes.categories % 1 == 0).all():
        classes = classes.rename_categories(int)
    if not 2 <= (count := len(used_levels(classes))) <= MAX_CLASSES:
        raise LabkitError(
            f"{label} has {count:,} distinct value(s), and this model takes 2 to {MAX_CLASSES} "
            "classes. For a measurement, use lk.lm."
        )
    return classes


def _per_parameter(problem: Problem, per_column: Array) -> Array:
    """Something about each design column, repeated for each parameter that belongs to it."""
    others = len(problem.levels or ()) - 1
    if problem.method == "ordinal":
        return np.r_[per_column[1:], np.repeat(per_column[0], others)]
    return np.tile(per_column, others)


def _fit(problem: Problem, classes: pd.Categorical, levels: list[Any]) -> Fit:
    design = problem.design
    y = Coding(design.formula.response, tuple(levels)).codes(classes)
    problem = replace(problem, y=y, levels=tuple(levels))
    if not 0 < len(_per_parameter(problem, design.assign)) <= MAX_PARAMETERS:
        raise LabkitError(f"The model must have 1 to {MAX_PARAMETERS:,} coefficients. Change it.")
    _, kept, _ = least_squares(design.x, problem.weights, problem.weights)
    if aliased := np.delete(design.names, kept).tolist():
        raise LabkitError(
            f"Aliased, as the other columns determine it: {', '.join(aliased)}. "
            "Remove a redundant variable, or merge levels."
        )
    solution, model = _solve(problem, design.x)
    fit = MulticlassFit(problem, solution)
    if np.abs(model.gaps(solution.last_step)).max() < 1e-3:
        return fit
    # Each gap favours a row's own class, so separation is a direction that only widens them.
    gaps = np.column_stack([model.gaps(unit).ravel() for unit in np.eye(solution.rank)])
    widened, columns = find_separation(
        gaps, np.ones(len(gaps)), [solution.last_step, solution.coef]
    )
    if not widened.any():
        return fit
    names = tuple(np.array(fit.names)[columns].tolist())
    rows = (widened == gaps.any(axis=1)).reshape(len(y), -1).all(axis=1)
    warn(f"{describe_separation(rows, names)} Merge rare classes or levels, or drop the term.")
    return replace(fit, separated=names)


def _solve(problem: Problem, x: Array) -> tuple[Solution, Any]:
    from labkit.models.likelihoods import LIKELIHOODS

    n, count = len(x), len(problem.levels or ())
    if x.shape[1] == 0:  # no intercept, so the null model has every class equally likely
        none = np.empty(0)
        return Solution(none, none, np.eye(0), 2 * n * np.log(count), none, none, none), None
    model = LIKELIHOODS[problem.method](problem.y, x, problem.family)

    def evaluate(coef: Array) -> tuple[float, Array]:
        loglik, score, information = model.derivatives(coef)
        step = np.linalg.solve(_steadied(information), score) if loglik > -np.inf else score
        return -2 * loglik, step

    coef, deviance, step = minimise(evaluate, model.start(), tolerance=1e-10)
    root = np.linalg.cholesky(_steadied(model.derivatives(coef)[2])).T
    kept = np.arange(len(coef))
    return Solution(coef, kept, root, deviance, np.empty(0), problem.weights, step), model


def _steadied(information: Array) -> Array:
    """Under separation the information is singular to within rounding error: lift it clear."""
    return information + np.diag(1e-13 * np.abs(information.diagonal()) + 1e-300)
