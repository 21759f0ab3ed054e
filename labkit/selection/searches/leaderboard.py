"""The best subsets found so far, and what it takes to join them."""

import numpy as np

from labkit.models.families import Array
from labkit.models.problem import Problem
from labkit.selection.searches.candidates import exact_fit_deviance


class Leaderboard:
    """Keeps the ``nbest`` lowest deviances of each size, and the best by each criterion."""

    def __init__(self, problem: Problem, nbest: int, max_size: int) -> None:
        self.problem, self.nbest, self.max_size = problem, nbest, max_size
        count = len(problem.design.formula.terms)
        self.members = np.empty((0, count), bool)
        self.deviance, self.rank, self.place = np.empty(0), np.empty(0, int), np.empty(0, int)
        self.to_beat = np.where(np.arange(count + 1) <= max_size, np.inf, -np.inf)  # by size
        self.records: dict[str, float] = {}  # the lowest of each of the ``losses``
        if problem.kind.sums_of_squares:  # the variances with every term, and with none
            x, constant = problem.design.x, problem.design.assign == 0
            self.full_variance, self.null_variance = map(self._variance, (x, x[:, constant]))

    def _variance(self, x: Array) -> float:
        """The residual variance on these columns, or NaN if they leave no residual."""
        fit, problem = self.problem.solve(x), self.problem
        return max(fit.deviance, exact_fit_deviance(problem)) / (problem.nobs - fit.rank or np.nan)

    def losses(self, deviance: Array, rank: Array) -> dict[str, Array]:
        """Each criterion for these models. Adjusted R² has its sign changed, so lower is better."""
        problem, n = self.problem, self.problem.nobs
        found = {"aic": problem.criterion(deviance, rank, 2)}
        found["bic"] = problem.criterion(deviance, rank, np.log(n))
        if problem.kind.sums_of_squares:
            found["cp"] = deviance / self.full_variance + 2 * rank - n
            found["adj_r_squared"] = deviance / (n - rank) / self.null_variance - 1
        return found

    def enter(self, members: Array, deviance: Array, rank: Array) -> None:
        """Add finished subsets, and forget those that they displace."""
        members = np.vstack([self.members, members])
        deviance, rank = np.append(self.deviance, deviance), np.append(self.rank, rank)
        size = members.sum(axis=1)
        rows = np.unique(np.packbits(members, axis=1), axis=0, return_index=True)[1][::-1]
        rows = rows[(size[rows] <= self.max_size) & ~self.problem.is_saturated(rank[rows])]
        if len(rows) == 0:
            return
        # Rounding error must not decide a tie: the subset with the earlier terms wins it.
        level = np.log(deviance[rows]).round(9)
        rows = rows[np.lexsort((level, size[rows]))]
        members, deviance, rank, size = members[rows], deviance[rows], rank[rows], size[rows]
        place = np.arange(len(rows)) - np.searchsorted(size, size) + 1
        last = place == self.nbest
        is_exact = deviance[last] < 2 * exact_fit_deviance(self.problem)
        self.to_beat[size[last]] = np.where(is_exact, 0, deviance[last] * (1 + 1e-9))
        keep = place <= self.nbest
        for name, loss in self.losses(deviance, rank).items():
            self.records[name], keep[loss.argmin()] = loss.min(), True
        self.members, self.deviance = members[keep], deviance[keep]
        self.rank, self.place = rank[keep], place[keep]
