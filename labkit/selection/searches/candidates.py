"""Scoring many linear models or GLMs that are made of one design's columns.

A model is a boolean array, ``members``, with True for each term that it has.
"""

from dataclasses import dataclass

import numpy as np

from labkit.models.algebra import compress, invert
from labkit.models.families import Array
from labkit.models.problem import Problem
from labkit.models.solver import Irls, Solution, deviances


@dataclass(frozen=True)
class Solved:
    """A fitted model. Aliased columns are left out of its arrays."""

    members: Array  # (terms,)
    solution: Solution
    deviance: float
    rank: int
    columns: Array  # (rank,) positions in the design
    coef: Array  # (rank,)
    inverse_root: Array  # (rank, rank): times its transpose, it is the inverse of X'WX


class Candidates:
    """The deviance and rank of any model within a problem's terms."""

    def __init__(self, problem: Problem) -> None:
        self.family, self.floor = problem.family, exact_fit_deviance(problem)
        self.term_of = problem.design.assign - 1  # for each column; -1 for the intercept
        self.widths = np.array(problem.design.widths[1:], dtype=int)
        self.x, self.y = problem.design.x, problem.y
        self.weights, self.offset = problem.weights, problem.offset
        self.latest_eta: Array | None = None
        if self.family.is_linear:
            rows = np.asfortranarray(compress(self.x, self.y - self.offset, self.weights))
            self.x, self.y = rows[:, :-1], rows[:, -1]
            self.weights, self.offset = np.ones(len(rows)), np.zeros(len(rows))

    def columns(self, members: Array) -> Array:
        """True for each of the design's columns that a model has, or each of a stack of models."""
        return np.insert(members, 0, True, axis=-1)[..., self.term_of + 1]

    def solve(self, members: Array) -> Solved:
        """Fit a model. A GLM starts from the latest one, and so needs fewer steps."""
        chosen = self.columns(members)
        irls = Irls(self.x[:, chosen], self.y, self.weights, self.offset, self.family)
        solution = irls.solve(self.latest_eta)
        self.latest_eta = solution.eta
        columns, coef = np.flatnonzero(chosen)[solution.kept], solution.coef[solution.kept]
        deviance = max(solution.deviance, self.floor)
        return Solved(members, solution, deviance, len(coef), columns, coef, invert(solution.root))

    def scores(self, members: Array, near: Solved) -> tuple[Array, Array]:
        """The deviances and ranks of several models (N, terms), all similar to ``near``."""
        data = self.x, self.y, self.weights, self.offset, self.family
        deviance, rank = deviances(*data, self.columns(members), near.solution.eta)
        return np.maximum(deviance, self.floor), rank

    def neighbours(self, model: Solved, terms: Array) -> tuple[Array, Array]:
        """The deviance and the rank after dropping, or adding, each of these terms in turn."""
        deviance = np.full(len(terms), np.nan)
        rank = model.rank + np.where(model.members[terms], -1, 1)
        if self.family.is_linear and model.rank == self.columns(model.members).sum():
            single = self.widths[terms] == 1
            changes = self._rss_changes(model)[np.searchsorted(self.term_of, terms[single])]
            deviance[single] = np.maximum(model.deviance + changes, self.floor)
        if (rest := np.isnan(deviance)).any():
            deviance[rest], rank[rest] = self.scores(toggle(model.members, terms[rest]), model)
        return deviance, rank

    def _rss_changes(self, model: Solved) -> Array:
        """What dropping or adding each column does to the RSS; NaN if it would be aliased."""
        basis = np.linalg.qr(self.x[:, model.columns]).Q
        residual = self.y - basis @ (self.y @ basis)
        new_parts = self.x.T - self.x.T @ basis @ basis.T
        squares = np.vecdot(new_parts, new_parts)
        is_new = squares > 1e-14 * np.vecdot(self.x.T, self.x.T)
        changes = -((new_parts @ residual) ** 2) / np.where(is_new, squares, np.nan)
        changes[model.columns] = model.coef**2 / (model.inverse_root**2).sum(axis=1)
        return changes

    def has_redundant(self, members: Array, terms: Array) -> bool:
        """Whether the model has one of these terms, and would be the same without it."""
        model = self.solve(members)
        is_aliased = model.rank < self.columns(members).sum()
        return is_aliased and model.rank in self.neighbours(model, terms[members[terms]])[1]


def exact_fit_deviance(problem: Problem) -> float:
    """A deviance below this is rounding error. It is raised to this, so that exact fits tie."""
    if problem.family.is_linear:
        return 1e-26 * float(problem.weights @ problem.y**2) or 1e-300
    return 1e-6 if problem.family.binary else 1e-300


def toggle(members: Array, terms: Array) -> Array:
    """A model for each of ``terms``: the same, with it added if it is out, or dropped if in."""
    return members ^ (terms[:, None] == np.arange(len(members)))
