"""The one solver: weighted least squares, repeated with new weights for a GLM (IRLS).

``Irls.solve`` fits one model, and ``deviances`` many that share their rows. Both take the steps of
``Irls.advance``, whose arrays may have a leading axis with an entry for each model in a stack.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from labkit.errors import LabkitError
from labkit.models.algebra import Stack, compress, invert, least_squares, spread, take_columns
from labkit.models.families import LINKS, Array, Family

MAX_ITERATIONS, MAX_STACKED_ITERATIONS = 100, 25
MAX_STACKED_COLUMNS, MAX_PRODUCTS = 40, 5_000_000  # past these, fitting one by one is as quick
STACK_CELLS = 32_000  # models times rows, so that the work stays in the processor's cache


@dataclass(frozen=True)
class Estimates:
    """Where a solver stopped."""

    coef: Array  # (p,), NaN where a column is aliased
    kept: Array  # positions of the coefficients that are not aliased
    root: Array  # (rank, rank), upper triangular: root' root is the information, X'WX
    deviance: float
    last_step: Array  # (rank,) how the coefficients last moved

    rank = property(lambda self: len(self.kept))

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


def deviances(
    x: Array, y: Array, weights: Array, offset: Array, family: Family, chosen: Array, start: Array
) -> tuple[Array, Array]:
    """The deviance and rank with the columns in each row of ``chosen`` (N, p).

    The fits begin from ``start``, a similar model's linear predictor. The deviance is NaN for a
    model that has no valid means.
    """
    found, rank = np.full(len(chosen), np.nan), chosen.sum(axis=1)
    irls = Irls(x, y, weights, offset, family)
    if len(chosen) > 2 and family.is_linear:
        few = compress(x, y - offset, weights)
        irls = Irls(few[:, :-1], few[:, -1], np.ones(len(few)), np.zeros(len(few)), family)
    elif len(chosen) > 2 and family.takes_any_eta and irls.can_stack():
        found = irls.solve_stacked(chosen, start)
    for i in np.flatnonzero(np.isnan(found)):
        with suppress(LabkitError):
            solution = replace(irls, x=irls.x[:, chosen[i]]).solve(start)
            found[i], rank[i] = solution.deviance, solution.rank
    return found, rank


class Point(NamedTuple):
    coef: Any  # None at a start, which need not be a sum of the columns
    eta: Array
    mu: Array
    deviance: Any


@dataclass(frozen=True)
class Irls:
    x: Array
    y: Array
    weights: Array
    offset: Array
    family: Family
    trials: Array | None = None  # R's starting values depend on these, if they are not the weights
    tolerance: float = 1e-8

    def at(self, coef: Any, eta: Any = None) -> Point:
        eta = coef @ self.x.T + self.offset if eta is None else eta
        mu = self.family.mean(eta)
        return Point(coef, eta, mu, self.family.deviance(self.y, mu, self.weights))

    def linearise(self, point: Point) -> tuple[Array, Array]:
        """Working residuals and weights: regressing the first on x gives the next step."""
        slope = self.family.slope(point.eta, point.mu)
        working = self.weights * slope
        if self.family.link != "logit":  # whose slope is its variance
            working = working * (slope / self.family.variance(point.mu))
        return (self.y - point.mu) / slope, working

    @cached_property
    def floor(self) -> float:
        """R adds 0.1 to the deviance, which would swamp that of a tiny response or tiny weights."""
        sizes = self.weights * self.y**2 if self.family.variance_power == 0 else self.weights
        return 0.1 * min(1.0, sizes.sum())

    def advance(self, old: Point, regress: Callable, halvings: int) -> tuple[Point, Any, Any]:
        """One step: the new point, whether R's stopping rule is met, and whether it is sound.

        ``regress`` gives a target's coefficients, and the sum of squares that they explain.
        """
        (residual, working), is_first = self.linearise(old), old.coef is None
        target = old.eta - self.offset + residual if is_first else residual
        step, expected = regress(target, working)
        for halved in range(halvings + 1):
            new = self.at(step if is_first else old.coef + step / 2**halved)
            gain, sound = old.deviance - new.deviance, np.isfinite(new.deviance)
            # A capped deviance also stands still, but then much more was expected of the step.
            change = np.maximum(np.abs(gain), expected / 1000)
            converged = change < self.tolerance * (new.deviance + self.floor)
            good = converged | (gain > 0.2 * expected / 2**halved)
            if not (is_first or good.all()):
                # The deviance is capped for a hopeless row, so ask whether it is still falling.
                score = np.multiply(*self.linearise(new))
                sound &= good | (np.vecdot(score, new.eta - old.eta) >= 0)
            if is_first or sound.all():
                break
        return new, converged & sound & (halved == 0), sound

    def starts(self, given: Array | None) -> Iterator[Point]:
        """The given linear predictor, then R's, and should that fail, one of equal means."""
        to_eta, y, weights = LINKS[self.family.link].eta, self.y, self.weights
        if given is not None and self.family.takes_any_eta:
            yield self.at(None, given)
        trials = weights if self.trials is None else self.trials
        yield self.at(None, to_eta(self.family.first_mean(y, trials)))
        if self.family.is_binomial or self.family.is_continuous:  # counts would end at an edge
            flat = to_eta(np.average(y, weights=weights)) - self.offset
            yield self.at(np.linalg.pinv(self.x) @ flat)

    @np.errstate(all="ignore")  # a step may leave the family's range; it is then halved
    def solve(self, start: Array | None = None) -> Solution:
        x, weights, family, solution = self.x, self.weights, self.family, None
        if family.is_linear:
            return _solve_linear(x, self.y, weights, self.offset)
        for point in self.starts(start):
            if (solution := self.iterate(point) or solution) and solution.converged:
                break
        if not solution:
            raise LabkitError(f"The {family.link} link gives impossible means here. Try 'log'.")
        # Beside a wild value the deviance pauses far from its minimum, and R's rule stops there.
        # Or else the row's mean is capped, and its weight is too large for the standard errors.
        moving = np.abs(take_columns(x, solution.kept) @ solution.last_step) > 0.05
        suspect = (moving | (solution.working_weights < 1e-12 * weights)) & (weights > 0)
        if not suspect.any() or not (wild := suspect & _wild_rows(x)).any():
            return solution
        others = replace(self, weights=weights * ~wild).solve()
        ignored = family.deviance(self.y, family.mean(others.eta), weights * wild)
        if others.rank >= solution.rank and ignored < 1e-12:  # their fit predicts it perfectly
            return others
        return self.persist(solution)

    @np.errstate(all="ignore")
    def persist(self, paused: Solution) -> Solution:
        """Carry on past R's stopping rule."""
        return replace(self, tolerance=1e-14).iterate(self.at(None, paused.eta)) or paused

    def iterate(self, point: Point) -> Solution | None:
        """Fit one model. None if its means leave the family's range."""
        x, p, working = self.x, self.x.shape[1], self.weights
        kept, root = np.arange(p), np.eye(0)

        def regress(target: Array, weights: Array) -> tuple[Array, float]:
            nonlocal x, kept, root, working
            coef, found, root = least_squares(x, target, weights, tolerance=1e-11)
            x, kept, working = take_columns(x, found), kept[found], weights
            return spread(coef, kept, p, fill=0), np.sum((root @ coef) ** 2)

        if self.family.slope(point.eta, point.mu).min() < 1e-5:
            regress(self.y, self.weights)  # beside tiny weights, rounding would hide an alias
        for iteration in range(1, MAX_ITERATIONS + 1):  # noqa: B007
            if not np.isfinite(point.deviance):
                return None
            old, (point, converged, _) = point, self.advance(point, regress, halvings=80)
            coef, step = point.coef, point.coef - (0 if old.coef is None else old.coef)
            if np.count_nonzero(coef) > len(kept):  # a column became aliased on the way
                point = point._replace(coef=None)
            elif converged:
                break
        found = spread(coef[kept], kept, p), kept, root, float(point.deviance), step[kept]
        return Solution(*found, point.eta, working, iteration, bool(converged))

    def can_stack(self) -> bool:
        """Whether the design is small, with no wild value and no model near to an alias."""
        x, p = self.x, self.x.shape[1]
        if not 0 < p <= MAX_STACKED_COLUMNS or x.size * p / 2 > MAX_PRODUCTS:
            return False
        return len(least_squares(x, self.y, self.weights, 1e-4)[1]) == p and not _wild_rows(x).any()

    @np.errstate(all="ignore")
    def solve_stacked(self, chosen: Array, start: Array) -> Array:
        """Many models' deviances, with NaN for any that needs the care of ``solve``."""
        found, stack = np.full(len(chosen), np.nan), Stack(self.x, chosen)
        batches = len(chosen) // max(STACK_CELLS // len(start), 16) + 1
        for going in np.array_split(np.arange(len(chosen)), batches):
            point = self.at(None, start)
            for _ in range(MAX_STACKED_ITERATIONS):
                point, converged, sound = self.advance(point, partial(stack.regress, going), 0)
                found[going[converged]] = point.deviance[converged]
                if not (more := sound & ~converged).all():
                    going, point = going[more], Point(*(part[more] for part in point))
                if not more.any():
                    break
        return found


def _solve_linear(x: Array, y: Array, weights: Array, offset: Array) -> Solution:
    coef, kept, root = least_squares(x, y - offset, weights)
    p, x, inverse = x.shape[1], take_columns(x, kept), invert(root)
    # Regressing the residuals once more recovers the digits that the normal equations lose.
    step = inverse @ ((weights * (y - offset - x @ coef)) @ x @ inverse)
    eta = x @ (coef + step) + offset
    rss = float(weights @ (y - eta) ** 2)
    return Solution(spread(coef + step, kept, p), kept, root, rss, step, eta, weights)


def _wild_rows(x: Array) -> Array:
    """The rows with a value vastly larger than is usual in its column, such as a code 99999999."""
    usual = np.sort(np.abs(x[:: len(x) // 50 + 1]), axis=0)[-1 - min(len(x), 50) // 4]
    return (np.abs(x) > 1e4 * np.where(usual > 0, usual, 1)).any(axis=1)


@np.errstate(all="ignore")  # a step may go too far; it is then halved
def minimise(evaluate: Callable, start: Array, tolerance: float) -> tuple[Array, float, Array]:
    """Newton's method, for the likelihoods that are not a GLM's.

    ``evaluate`` gives a point's deviance and the step to take from it. The result is the lowest
    point, its deviance and the last step taken.
    """
    point, (deviance, step) = start, evaluate(start)
    for _ in range(20_000):  # near separation, Firth's likelihood can take thousands
        slack = tolerance * (abs(deviance) + 1)
        for _ in range(60):
            new_deviance, next_step = evaluate(point + step)
            if new_deviance < deviance + slack:
                break
            step = step / 2
        if abs(new_deviance - deviance) < slack:
            return point + step, new_deviance, step
        if not np.isfinite(new_deviance):
            break
        point, deviance, step = point + step, new_deviance, next_step
    raise LabkitError("The fit did not converge. Try a simpler model, or merge rare levels.")
