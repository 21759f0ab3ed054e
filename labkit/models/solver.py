"""The one solver: weighted least squares, repeated with new weights for a GLM (IRLS).

``solve`` fits one model, and ``deviances`` many that share their rows. Both take the steps of
``_Irls.advance``, whose arrays may have a leading axis with an entry for each model in a stack.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from labkit.errors import LabkitError
from labkit.models.algebra import compress, invert, least_squares, spread, take_columns
from labkit.models.families import LINKS, Array, Family
from labkit.models.stacks import Grams, Stack

MAX_ITERATIONS, MAX_STACKED_ITERATIONS = 100, 25
STACK_CELLS = 32_000  # models times rows, so that the work stays in the processor's cache
# From a target and weights to the coefficients of its regression, and the squares they explain.
Regression = Callable[[Array, Array], tuple[Array, Any]]


@dataclass(frozen=True)
class Estimates:
    """Where a solver stopped."""

    coef: Array  # (p,), NaN where a column is aliased
    kept: Array  # positions of the coefficients that are not aliased
    root: Array  # (rank, rank), upper triangular: root' root is the information, X'WX
    deviance: float
    last_step: Array  # (rank,) how the coefficients last moved

    @property
    def rank(self) -> int:
        return len(self.kept)

    @cached_property
    def covariance(self) -> Array:
        """(rank, rank) the inverse of the information."""
        inverse = invert(self.root)
        return inverse @ inverse.T


@dataclass(frozen=True)
class Solution(Estimates):
    """Where IRLS stopped."""

    eta: Array  # (n,) linear predictor, offset included
    working_weights: Array  # (n,) the W of the last step, as in R
    iterations: int = 1
    converged: bool = True


def linearise(
    y: Array, eta: Array, mu: Array, weights: Array, family: Family
) -> tuple[Array, Array]:
    """Working residuals and weights: regressing the first on x gives the next IRLS step."""
    slope = family.slope(eta, mu)
    if family.link == "logit":  # its slope is its variance
        return (y - mu) / slope, weights * slope
    return (y - mu) / slope, weights * slope * (slope / family.variance(mu))


@np.errstate(all="ignore")  # a step may leave the family's range; it is then halved
def solve(
    x: Array,
    y: Array,
    weights: Array,
    offset: Array,
    family: Family,
    start: Array | None = None,
    trials: Array | None = None,
    tolerance: float = 1e-8,
) -> Solution:
    """Fit y (n,) on x (n, p), from the coefficients ``start`` or else from R's starting values.

    Those depend on the ``trials`` of a grouped binomial response, which are usually its weights.
    """
    eta = None if start is None else x @ np.nan_to_num(start) + offset
    return _Irls(x, y, weights, offset, family, tolerance).solve(eta, trials)


@np.errstate(all="ignore")
def deviances(
    x: Array, y: Array, weights: Array, offset: Array, family: Family, chosen: Array, start: Array
) -> tuple[Array, Array]:
    """The deviance and rank with the columns in each row of ``chosen`` (N, p).

    The fits begin from ``start``, a similar model's linear predictor. The deviance is NaN for a
    model that has no valid means.
    """
    found, rank = np.full(len(chosen), np.nan), chosen.sum(axis=1)
    if family.is_linear and len(chosen) > 2:
        rows = compress(x, y - offset, weights)
        x, y, weights, offset = rows[:, :-1], rows[:, -1], np.ones(len(rows)), np.zeros(len(rows))
    elif len(chosen) > 2 and Grams.suits(x, weights) and not _wild_rows(x).any():
        irls, grams = _Irls(x, y, weights, offset, family), Grams(x, chosen)
        stacks = np.array_split(chosen, len(chosen) // max(STACK_CELLS // len(y), 16) + 1)
        found = np.concatenate([irls.solve_stack(grams, stack, start) for stack in stacks])
    for i in np.flatnonzero(np.isnan(found)):
        with suppress(LabkitError):
            solution = _Irls(x[:, chosen[i]], y, weights, offset, family).solve(start)
            found[i], rank[i] = solution.deviance, solution.rank
    return found, rank


class _Point(NamedTuple):
    coef: Any  # None at a start, which need not be a sum of the columns
    eta: Array
    mu: Array
    deviance: Any


class _Irls:
    def __init__(
        self, x: Array, y: Array, weights: Array, offset: Array, family: Family, tol: float = 1e-8
    ) -> None:
        self.x, self.y, self.weights, self.offset, self.family = x, y, weights, offset, family
        self.tolerance = tol
        # R adds 0.1 to the deviance, which would swamp that of a tiny response or tiny weights.
        self.floor = 0.1 * min(1.0, family.deviance_scale(y, weights))

    def at(self, coef: Any, eta: Any = None) -> _Point:
        eta = coef @ self.x.T + self.offset if eta is None else eta
        mu = self.family.mean(eta)
        return _Point(coef, eta, mu, self.family.deviance(self.y, mu, self.weights))

    def advance(self, old: _Point, regress: Regression, halvings: int) -> tuple[_Point, Any, Any]:
        """One step: the new point, whether R's stopping rule is met, and whether it is sound."""
        y, weights, family = self.y, self.weights, self.family
        residual, working = linearise(y, old.eta, old.mu, weights, family)
        is_first = old.coef is None
        step, expected = regress(
            old.eta - self.offset + residual if is_first else residual, working
        )
        for halved in range(halvings + 1):
            new = self.at(step if is_first else old.coef + step / 2**halved)
            gain, sound = old.deviance - new.deviance, np.isfinite(new.deviance)
            converged = (np.abs(gain) < self.tolerance * (new.deviance + self.floor)) & (
                halved == 0
            )
            good = converged | (gain > 0.2 * expected / 2**halved)
            if not (is_first or good.all()):
                # The deviance is capped for a hopeless row, so ask whether it is still falling.
                score = np.multiply(*linearise(y, new.eta, new.mu, weights, family))
                sound &= good | (np.vecdot(score, new.eta - old.eta) >= 0)
            if is_first or sound.all():
                break
        return new, converged & sound, sound

    def solve(self, start: Array | None, trials: Array | None = None) -> Solution:
        x, y, weights, family = self.x, self.y, self.weights, self.family
        if family.is_linear:
            return _solve_linear(x, y, weights, self.offset)
        solution = None if start is None else self.iterate(self.at(None, start), is_warm=True)
        if not (solution and solution.converged):
            first = family.first_mean(y, weights if trials is None else trials)
            solution = self.iterate(self.at(None, LINKS[family.link].eta(first)))
        if not solution:  # R's first step left the family's range, so begin from equal means
            level = LINKS[family.link].eta(np.average(y, weights=weights))
            coef, kept, _ = least_squares(x, level - self.offset, weights)
            solution = self.iterate(self.at(spread(coef, kept, x.shape[1], fill=0)))
        if not solution:
            raise LabkitError(
                f"The {family.link} link gives means that the {family.name} family cannot have. "
                "Use another link."
            )
        moving = np.abs(take_columns(x, solution.kept) @ solution.last_step) > 0.05
        return self.rescue(solution, moving & _wild_rows(x)) if moving.any() else solution

    def rescue(self, paused: Solution, wild: Array) -> Solution:
        """Beside a wild value the deviance pauses far from its minimum, and R's rule stops."""
        if not (wild := wild & (self.weights > 0)).any():
            return paused
        x, y, weights, offset, family = self.x, self.y, self.weights, self.offset, self.family
        others = solve(x, y, weights * ~wild, offset, family)
        ignored = family.deviance(y, family.mean(others.eta), weights * wild)
        if others.rank == paused.rank and ignored < 1e-12:  # their fit predicts it perfectly
            return others
        return (
            _Irls(x, y, weights, offset, family, 1e-14).iterate(self.at(None, paused.eta)) or paused
        )

    def iterate(self, point: _Point, is_warm: bool = False) -> Solution | None:
        """Fit one model. None if its means leave the family's range."""
        p = self.x.shape[1]
        if not np.isfinite(point.deviance):
            return None
        x, kept, root, working = self.x, np.arange(p), np.eye(p), self.weights
        if is_warm and self.family.slope(point.eta, point.mu).min() < 1e-5:
            # A warm start can give rows next to no weight, and rounding error then hides an alias.
            kept = least_squares(x, self.y, self.weights, tolerance=1e-11)[1]
            x = take_columns(x, kept)

        def regress(target: Array, weights: Array) -> tuple[Array, float]:
            nonlocal x, kept, root, working
            coef, found, root = least_squares(x, target, weights, tolerance=1e-11)
            x, kept, working = take_columns(x, found), kept[found], weights
            return spread(coef, kept, p, fill=0), np.sum((root @ coef) ** 2)

        for iteration in range(1, MAX_ITERATIONS + 1):  # noqa: B007
            old, (point, converged, _) = point, self.advance(point, regress, halvings=80)
            if not np.isfinite(point.deviance):
                return None
            coef, step = point.coef, point.coef - (0 if old.coef is None else old.coef)
            if np.count_nonzero(coef) > len(kept):  # a column became aliased on the way
                point = point._replace(coef=None)
            elif converged:
                break
        found = spread(coef[kept], kept, p), kept, root, float(point.deviance), step[kept]
        return Solution(*found, point.eta, working, iteration, bool(converged))

    def solve_stack(self, grams: Grams, chosen: Array, start: Array) -> Array:
        """The deviances of a stack of models, or NaN for one that needs ``iterate``'s care."""
        found, going = np.full(len(chosen), np.nan), np.arange(len(chosen))
        point, stack = self.at(None, start), Stack(grams, chosen)
        for _ in range(MAX_STACKED_ITERATIONS):
            point, converged, sound = self.advance(point, stack.regress, halvings=0)
            found[going[converged]] = point.deviance[converged]
            if not (more := sound & ~converged).any():
                break
            if not more.all():
                going, point = going[more], _Point(*(part[more] for part in point))
                stack.keep(more)
        return found


def _solve_linear(x: Array, y: Array, weights: Array, offset: Array) -> Solution:
    coef, kept, root = least_squares(x, y - offset, weights)
    p, x = x.shape[1], take_columns(x, kept)
    # Regressing the residuals once more recovers the digits that the normal equations lose.
    inverse = invert(root)
    step = inverse @ ((weights * (y - offset - x @ coef)) @ x @ inverse)
    eta = x @ (coef + step) + offset
    rss = float(weights @ (y - eta) ** 2)
    return Solution(spread(coef + step, kept, p), kept, root, rss, step, eta, weights)


def _wild_rows(x: Array) -> Array:
    """The rows with a value vastly larger than is usual in its column, such as a code 99999999."""
    usual = np.sort(np.abs(x[:: len(x) // 50 + 1]), axis=0)[-1 - min(len(x), 50) // 4]
    return (np.abs(x) > 1e4 * np.where(usual > 0, usual, 1)).any(axis=1)
