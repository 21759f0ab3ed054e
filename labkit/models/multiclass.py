"""What the models for more than two classes share: their response and their solver."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from labkit.data.levels import choose_event, used_levels
from labkit.errors import LabkitError, listing
from labkit.formula.coding import Coding
from labkit.models.algebra import least_squares
from labkit.models.families import Array
from labkit.models.fit import Fit
from labkit.models.newton import minimise
from labkit.models.problem import Problem
from labkit.models.responses import read_classes
from labkit.models.separation import find_separation
from labkit.models.solver import Estimates

MAX_CLASSES = 50
MAX_PARAMETERS = 2_000


class Likelihood(NamedTuple):
    start: Array
    derivatives: Callable[[Array], tuple[float, Array, Array]]  # loglik, gradient, information
    gaps: Callable[[Array], Array]  # (n, any) linear in the coefficients; wider is a better fit


class MulticlassFit(Fit):
    has_classes, scales = True, ("response",)
    slopes_by_class = False
    likelihood: Callable[[Problem, Array], Likelihood]  # of a problem's response, on some columns

    @staticmethod
    def read_response(problem: Problem, label: str, value: Any) -> Problem:
        if problem.design.formula.offsets or value.ndim > 1:
            raise LabkitError(f"lk.{problem.kind.method} takes one response column and no offset.")
        classes = read_classes(value)
        if not 2 <= len(levels := used_levels(classes)) <= MAX_CLASSES:
            remedy = f"This model takes 2 to {MAX_CLASSES} classes. For a measurement, use lk.lm."
            raise LabkitError(f"{label} has {len(levels):,} distinct value(s). {remedy}")
        if len(used_levels(classes[problem.weights > 0])) < len(levels):
            raise LabkitError(f"A class of {label} has only weights of zero. Remove its rows.")
        if problem.named_level is not None:
            levels.insert(0, levels.pop(levels.index(choose_event(levels, problem.named_level))))
        return replace(problem, y=Coding(label, tuple(levels)).codes(classes), levels=tuple(levels))

    @classmethod
    def estimate(cls, problem: Problem) -> Self:
        design = problem.design
        slopes = sum(design.widths) * (problem.y.max() if cls.slopes_by_class else 1)
        if not 0 < slopes <= MAX_PARAMETERS:
            raise LabkitError(f"The model must have 1 to {MAX_PARAMETERS:,} slopes. Change it.")
        _, kept, _ = least_squares(design.x, problem.weights, problem.weights)
        if aliased := np.delete(design.names, kept).tolist():
            raise LabkitError(
                f"Aliased, so redundant: {listing(aliased)}. Drop it, or merge levels."
            )
        likelihood = cls.likelihood(problem, design.x)
        fit = cls(problem, solution := _maximise(likelihood))
        if np.abs(likelihood.gaps(solution.last_step)).max() < 1e-3:
            return fit
        # Separation is a direction that only widens the gaps.
        used = problem.weights > 0
        gaps = np.column_stack([likelihood.gaps(unit)[used].ravel() for unit in np.eye(fit.rank)])
        directions = [solution.last_step, solution.coef]
        widened, columns = find_separation(gaps, np.ones(len(gaps)), directions)
        rows = (widened == gaps.any(axis=1)).reshape(used.sum(), -1).all(axis=1)
        remedy = "Merge rare classes or levels, or drop the term."
        return fit.with_separation(rows, columns, remedy) if widened.any() else fit

    def deviances(self, x: Array, chosen: Array) -> tuple[Array, Array]:
        found = [_maximise(self.likelihood(self.problem, x[:, columns])) for columns in chosen]
        return np.array([one.deviance for one in found]), np.array([one.rank for one in found])

    def named_rows(self) -> tuple[pd.Series, pd.DataFrame]:
        """y and x for statsmodels, whose models of several classes take no weights."""
        if self.problem.given_weights is not None:
            raise self.lacks("counterpart in statsmodels when it has weights")
        x = pd.DataFrame(self.columns, columns=self.problem.design.names)
        return pd.Series(self.problem.y), x

    def measures(self) -> dict[str, Any]:
        return super().measures() | self.pseudo_r_squared(self.null[0])


def _maximise(likelihood: Likelihood) -> Estimates:
    def evaluate(coef: Array) -> tuple[float, Array]:
        loglik, score, information = likelihood.derivatives(coef)
        step = np.linalg.solve(_steadied(information), score) if loglik > -np.inf else score
        return -2 * loglik, step

    coef, deviance, step = minimise(evaluate, likelihood.start, tolerance=1e-10)
    root = np.linalg.cholesky(_steadied(likelihood.derivatives(coef)[2])).T
    return Estimates(coef, np.arange(len(coef)), root, deviance, step)


def _steadied(information: Array) -> Array:
    """Under separation the information is singular to within rounding error: lift it clear."""
    return information + np.diag(1e-13 * np.abs(information.diagonal()) + 1e-300)
