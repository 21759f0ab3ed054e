"""Minimise ``loss + sum(l1 * |b| + l2 * b**2 / 2)`` by Newton steps on the active columns.

While no coefficient changes sign, ``|b|`` is linear and the objective is smooth. So each step
fixes the signs, solves the Newton equations, and leaves at zero any coefficient that would cross
it. The search ends only when the optimality conditions hold.
"""

import numpy as np

from labkit.errors import LabkitError
from labkit.models.families import Array, Family
from labkit.selection.penalised.loss import Loss
from labkit.selection.penalised.newton import Newton

TOLERANCE = 1e-8  # on the gradient, with the columns and the response standardised
MOST_STEPS = 500


class Solver:
    """Solves every fold of a loss together. Its Hessians carry over from penalty to penalty."""

    def __init__(self, loss: Loss) -> None:
        self.loss, self.folds = loss, [Newton(loss, fold) for fold in range(len(loss.weights))]
        self.factored = np.zeros((len(self.folds), len(loss.columns)), dtype=bool)

    def minimise(self, coef: Array, l1: Array, l2: Array, tolerance: Array) -> Array:
        """The solutions from the start ``coef``. Each argument is (k, p).

        A column whose tolerance is infinite never enters.
        """
        (p, n), threshold = self.loss.columns.shape, l1 + tolerance
        threshold[:, 0] = -1  # the intercept is always active
        if has_ridge := l2.any():
            self.factored[:] = False  # the factors hold the last penalty's ridge
        previous, last_violation = coef, np.inf
        l1_gradient = gradient = np.zeros(coef.shape)
        for attempt in range(MOST_STEPS):
            smooth = self.loss.gradient(coef) + l2 * coef
            if attempt:
                # A step is halved if it ends on a rise half as steep as the fall that it began on.
                overshot = np.vecdot(smooth + l1_gradient + gradient / 2, coef - previous) > 0
                if overshot.any():
                    coef = np.where(overshot[:, None], (coef + previous) / 2, coef)
                    continue
            nonzero, excess = coef != 0, np.abs(smooth) - threshold
            active = nonzero | (excess > 0)
            l1_gradient = np.copysign(l1, np.where(nonzero, coef, -smooth))
            gradient = np.where(active, smooth + l1_gradient, 0)
            violation = (np.abs(gradient) / tolerance).max(axis=1)
            unfinished = (violation > 1).nonzero()[0].tolist()
            if not unfinished:
                return coef
            if p > n and not has_ridge and active.sum(axis=1).max() > n:
                # The lasso keeps at most n columns, so admit only the ten largest violations.
                excess[nonzero] = 0
                active &= nonzero | (excess >= np.sort(excess, axis=1)[:, [-min(n, 10)]])
            # A Hessian is kept if, at the present rate, two more steps with it will finish.
            stale = violation * (violation / last_violation) ** 2 > 1
            stale |= (active != self.factored).any(axis=1)
            previous, coef, last_violation = coef, coef.copy(), np.maximum(violation, 1)
            for k in unfinished:
                fold = self.folds[k]
                if stale[k]:
                    fold.factorise(active[k], l2[k])
                    self.factored[k] = active[k]
                coef[k][fold.active] -= fold.solve(gradient[k][fold.active])
            for k in (coef * l1_gradient < 0).any(axis=1).nonzero()[0]:
                fold, on = self.folds[k], self.folds[k].active
                coef[k, on] = fold.keep_signs(previous[k, on], coef[k, on], l1_gradient[k, on])
        raise LabkitError(
            "The penalised fit did not converge: at so small a penalty the columns are too nearly "
            "collinear, or the fit too nearly perfect. Give larger lambdas."
        )


def solve_penalty(x: Array, y: Array, family: Family, penalties: Array, start: Array) -> Array:
    """Minimise half the mean deviance plus ``sum(penalties * |b|)``, from ``start``.

    ``x`` (n, p) holds the intercept's column, then standardised predictors. ``penalties`` (p,) is
    zero for the intercept and for any other column that is to be left free.
    """
    n, p = x.shape
    loss = Loss(x.T, y, np.full((1, n), 1 / n), np.zeros(n), family)
    tolerance = np.full((1, p), TOLERANCE * y.std())
    return Solver(loss).minimise(start[None], penalties[None], np.zeros((1, p)), tolerance)[0]
