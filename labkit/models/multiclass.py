"""What the models for more than two classes share: their response and their solver."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from labkit.data.levels import choose_event, used_levels
from labkit.errors import LabkitError, listing
from labkit.formula.coding import Coding
from labkit.models.algebra import least_squares
from labkit.models.families import Array
from labkit.models.fit import Fit
from labkit.models.problem import Problem
from labkit.models.responses import read_classes
from labkit.models.separation import find_separation
from labkit.models.solver import Estimates, minimise

MAX_CLASSES, MAX_PARAMETERS = 50, 2_000


# Starting values, and two functions of the coefficients. The first gives the log-likelihood, its
# gradient and the information. The second gives gaps (n, any), linear in the coefficients, that
# widen as a row is fitted better.
Likelihood = tuple[Array, Callable[[Array], tuple[float, Array, Array]], Callable[[Array], Array]]


class MulticlassFit(Fit):
    has_classes, scales = True, ("response",)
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
        design, used = problem.design, problem.weights > 0
        start, derivatives, gaps_at = cls.likelihood(problem, design.x)
        if not 0 < len(start) <= MAX_PARAMETERS:
            raise LabkitError(f"The model must have 1 to {MAX_PARAMETERS:,} coefficients.")
        _, kept, _ = least_squares(design.x, problem.weights, problem.weights)
        if aliased := np.delete(design.names, kept).tolist():
            raise LabkitError(
                f"Aliased, so redundant: {listing(aliased)}. Drop it, or merge levels."
            )
        fit = cls(problem, solution := _maximise(start, derivatives))
        if np.abs(gaps_at(solution.last_step)).max() < 1e-3:
            return fit
        # Separation is a direction that only widens the gaps.
        gaps = np.column_stack([gaps_at(unit)[used].ravel() for unit in np.eye(fit.rank)])
        directions = [solution.last_step, solution.coef]
        widened, columns = find_separation(gaps, np.ones(len(gaps)), directions)
        rows = (widened == gaps.any(axis=1)).reshape(used.sum(), -1).all(axis=1)
        remedy = "Merge rare classes or levels, or drop the term."
        return fit.with_separation(rows, columns, remedy) if widened.any() else fit

    def deviances(self, x: Array, chosen: Array) -> tuple[Array, Array]:
        found = [_maximise(*self.likelihood(self.problem, x[:, own])[:2]) for own in chosen]
        return np.array([one.deviance for one in found]), np.array([one.rank for one in found])

    def measures(self) -> dict[str, Any]:
        return super().measures() | self.pseudo_r_squared(self.null[0])


def _maximise(start: Array, derivatives: Callable) -> Estimates:
    def evaluate(coef: Array) -> tuple[float, Array]:
        loglik, score, information = derivatives(coef)
        step = np.linalg.solve(_steadied(information), score) if loglik > -np.inf else score
        return -2 * loglik, step

    coef, deviance, step = minimise(evaluate, start, tolerance=1e-10)
    root = np.linalg.cholesky(_steadied(derivatives(coef)[2])).T
    return Estimates(coef, np.arange(len(coef)), root, deviance, step)


def _steadied(information: Array) -> Array:
    """Under separation the information is singular to within rounding error: lift it clear."""
    return information + np.diag(1e-13 * np.abs(information.diagonal()) + 1e-300)
