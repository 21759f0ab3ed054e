"""Scoring many models that are made of one design's columns, sharing work among them.

A model is a boolean array, ``members``, with True for each term that it has.
"""

from dataclasses import dataclass

import numpy as np

from labkit.models.algebra import compress, invert
from labkit.models.families import Array
from labkit.models.problem import Problem
from labkit.models.solver import Solution, deviances, solve

MAX_REMEMBERED = 500_000


@dataclass(frozen=True)
class Model:
    """A solved model. Aliased columns are left out of its arrays."""

    members: Array  # (terms,)
    solution: Solution
    deviance: float
    columns: Array  # (rank,) positions in the design
    coef: Array  # (rank,)
    spread: Array  # (rank, rank): spread spread' is the inverse of X'WX

    @property
    def rank(self) -> int:
        return len(self.columns)


class Candidates:
    """The deviance and rank of any model within a problem's terms."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.family = problem, problem.family
        self.owner = problem.design.assign - 1  # each column's term, and -1 for the intercept
        self.widths = np.array(problem.design.widths[1:], dtype=int)
        self.x, self.y = problem.design.x, problem.y
        self.weights, self.offset = problem.weights, problem.offset
        self.known: dict[bytes, tuple[float, int]] = {}
        self.floor = exact_fit_deviance(problem)
        if self.family.is_linear:
            rows = np.asfortranarray(compress(self.x, self.y - self.offset, self.weights))
            self.x, self.y = rows[:, :-1], rows[:, -1]
            self.weights, self.offset = np.ones(len(rows)), np.zeros(len(rows))

    def columns(self, members: Array) -> Array:
        """True for each of the design's columns that the model has."""
        return np.append(members, True)[self.owner]

    def solve(self, members: Array, near: Model | None = None) -> Model:
        """Fit a model. A GLM starts from a similar one, ``near``, and so needs fewer steps."""
        chosen = self.columns(members)
        solution = self._solution(chosen, near)
        columns, coef = np.flatnonzero(chosen)[solution.kept], solution.coef[solution.kept]
        deviance = max(solution.deviance, self.floor)
        return Model(members, solution, deviance, columns, coef, invert(solution.root))

    def score(self, members: Array, near: Model | None = None) -> tuple[float, int]:
        """A model's deviance and rank, which are remembered."""
        key = np.packbits(members).tobytes()
        if len(self.known) > MAX_REMEMBERED:
            self.known.clear()
        if key not in self.known:
            solution = self._solution(self.columns(members), near)
            self.known[key] = max(solution.deviance, self.floor), solution.rank
        return self.known[key]

    def scores(self, members: Array, near: Model) -> tuple[Array, Array]:
        """The deviances and ranks of several models (N, terms), all similar to ``near``."""
        chosen = np.column_stack([members, np.ones(len(members), bool)])[:, self.owner]
        rows = self.x, self.y, self.weights, self.offset, self.family
        deviance, rank = deviances(*rows, chosen, near.solution.eta)
        return np.maximum(deviance, self.floor), rank

    def _solution(self, chosen: Array, near: Model | None) -> Solution:
        x, start = self.x[:, chosen], None
        if near is not None and not self.family.is_linear:
            # The columns that stay take over what they can from those that leave.
            leaving, coef = ~chosen[near.columns], np.zeros(len(chosen))
            coef[near.columns] = near.coef - near.spread @ _shortest_move(near, leaving)
            start = coef[chosen]
            if not np.abs(x @ start + self.offset).max() < 25:  # Newton's method stalls out there
                start = None
        return solve(x, self.y, self.weights, self.offset, self.family, start)

    def neighbours(self, model: Model, terms: Array) -> tuple[Array, Array]:
        """The deviance and the rank after dropping, or adding, each of these terms in turn."""
        if not self.family.is_linear:
            return self.scores(toggle(model.members, terms), model)
        deviance, rank = np.empty(len(terms)), np.empty(len(terms), int)
        is_in = model.members[terms]
        for rows, change in (is_in, self._deletions), (~is_in, self._additions):
            if rows.any():
                deviance[rows], rank[rows] = change(model, terms[rows])
        return deviance, rank

    def _deletions(self, model: Model, terms: Array) -> tuple[Array, Array]:
        """In a linear model, the cost of a deletion follows from the coefficients."""
        owner = self.owner[model.columns]
        counts = np.bincount(owner + 1, minlength=len(self.widths) + 1)[terms + 1]
        deviance, rank = np.full(len(terms), model.deviance), model.rank - counts
        refit = np.isin(terms, self._replaceable(model))
        costs = model.coef**2 / (model.spread**2).sum(axis=1)
        deviance[counts == 1] += costs[np.searchsorted(owner, terms[counts == 1])]
        for i in np.flatnonzero((counts > 1) & ~refit):
            deviance[i] += np.sum(_shortest_move(model, owner == terms[i]) ** 2)
        if refit.any():
            deviance[refit], rank[refit] = self.scores(toggle(model.members, terms[refit]), model)
        return deviance, rank

    def _replaceable(self, model: Model) -> Array:
        """The terms whose place could be taken by another term's aliased column."""
        lost = self.columns(model.members)
        lost[model.columns] = False
        kept, aliased = self.x[:, model.columns], self.x[:, lost]
        recipe = model.spread @ (model.spread.T @ (kept.T @ aliased))
        share = np.abs(recipe) * np.linalg.norm(kept, axis=0)[:, None]
        owner = self.owner[model.columns]
        used = share > 1e-9 * np.linalg.norm(aliased, axis=0)
        return owner[(used & (owner[:, None] != self.owner[lost])).any(axis=1)]

    def _additions(self, model: Model, terms: Array) -> tuple[Array, Array]:
        """A term can explain only with the part of it that the linear model does not yet have."""
        deviance, rank = np.full(len(terms), model.deviance), np.full(len(terms), model.rank)
        basis = np.linalg.qr(self.x[:, model.columns]).Q
        residual = self.y - basis @ (self.y @ basis)
        rest = self.x - (self.x.T @ basis @ basis.T).T
        lengths = np.einsum("ij,ij->j", rest, rest)
        is_new = lengths > 1e-14 * np.einsum("ij,ij->j", self.x, self.x)
        gains = (residual @ rest) ** 2 / np.where(is_new, lengths, np.inf)
        single = self.widths[terms] == 1
        first = np.searchsorted(self.owner, terms[single])
        deviance[single] -= gains[first]
        rank[single] += is_new[first]
        for k in np.flatnonzero(~single):
            block = rest[:, is_new & (self.owner == terms[k])]
            solution = solve(block, residual, self.weights, self.offset, self.family)
            deviance[k], rank[k] = solution.deviance, model.rank + solution.rank
        return np.maximum(deviance, self.floor), rank

    def has_redundant(self, members: Array, terms: Array) -> bool:
        """Whether the model has one of these terms, and would be the same without it."""
        rank = self.score(members)[1]
        return rank < self.columns(members).sum() and any(
            self.score(smaller)[1] == rank for smaller in toggle(members, terms[members[terms]])
        )

    def well_conditioned(self, model: Model) -> Array:
        """The terms that can be dropped from a linear model by updating it, with no refit."""
        if not self.family.is_linear:
            return np.arange(0)
        centred = self.x[int(self.owner[0] < 0) :, model.columns]  # the first row is the mean
        inflation = (model.spread**2).sum(axis=1) * (centred**2).sum(axis=0)
        return np.setdiff1d(self.owner, self.owner[model.columns[inflation > 1e7]])


def exact_fit_deviance(problem: Problem) -> float:
    """A deviance below this is rounding error. It is raised to this, so that exact fits tie."""
    if problem.family.is_linear:
        return 1e-26 * float(problem.weights @ problem.y**2) or 1e-300
    return 1e-6 if problem.family.binary else 1e-300


def _shortest_move(model: Model, leaving: Array) -> Array:
    """The least change in fitted values (on orthonormal axes) that zeroes these coefficients."""
    if not leaving.any():
        return np.zeros(model.rank)
    basis, triangle = np.linalg.qr(model.spread[leaving].T)
    return basis @ (model.coef[leaving] @ invert(triangle))


def toggle(members: Array, terms: Array) -> Array:
    """A model for each of ``terms``: the same, with it added if it is out, or dropped if in."""
    return members ^ (terms[:, None] == np.arange(len(members)))
