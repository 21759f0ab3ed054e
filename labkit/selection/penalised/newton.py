"""One fold's Newton equations: solving them cheaply, and keeping the solution's signs."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from labkit.models.families import Array
from labkit.selection.penalised.loss import Loss

DAMPING = 1e-10  # added to the diagonal, in proportion, so that collinear columns factorise


class Newton:
    """Solves ``(Hessian + diag(l2)) step = gradient`` in the active columns."""

    def __init__(self, loss: Loss, fold: int) -> None:
        self.loss, self.fold = loss, fold
        self.active = np.zeros(0, dtype=int)
        self.by_rows: RowEquations | None = None

    def factorise(self, active: Array, l2: Array) -> None:
        """Get ready to solve for the columns marked ``active``, at the latest coefficients."""
        before, self.active, l2 = self.active, active.nonzero()[0], l2[active]
        if len(l2) > len(self.loss.y) and l2.any():
            if self.by_rows is None or not np.array_equal(before, self.active):
                self.by_rows = RowEquations(self.loss.columns[self.active[1:]], l2[1:])
            self.by_rows.factorise(self.loss.working_weights(self.fold), l2[1])
        else:
            hessian = self.loss.hessian(self.fold, self.active)
            self.by_rows, self.factor = None, cholesky(hessian, l2 + DAMPING * hessian.diagonal())

    def solve(self, gradient: Array) -> Array:
        return self.by_rows.solve(gradient) if self.by_rows else dpotrs(self.factor, gradient)[0]

    def keep_signs(self, start: Array, target: Array, sign: Array) -> Array:
        """Go from ``start`` to ``target``, and hold at zero each coefficient that reaches it.

        Each time, the target moves to the best point for the rest, so the objective only falls.
        """
        held = np.empty((0, len(start)))  # these rows take the zeros out of the inverse Hessian
        while len(crossing := (target * sign < 0).nonzero()[0]):
            fractions = start[crossing] / (start - target)[crossing]
            first = crossing[fractions.argmin()]
            start = start + fractions.min() * (target - start)
            start[start * sign < 0] = 0  # rounding
            # How the others change with this one, while the earlier zeros stay.
            change = self.solve(np.eye(1, len(start), first)[0]) - held[:, first] @ held
            change[(start == 0) & (target == 0)] = 0
            target = target - target[first] / change[first] * change
            start[first] = target[first] = 0
            held = np.vstack([held, change / np.sqrt(abs(change[first]))])
        return target


class RowEquations:
    """With a ridge and more active columns than rows, Woodbury's identity leaves n equations.

    The intercept has no ridge, so it is first removed by centring. Along a path ``l2`` changes
    only by a common factor, so the rows' cross-products can be kept.
    """

    def __init__(self, columns: Array, l2: Array) -> None:
        self.unit = np.sqrt(l2 / l2[0])  # in these units every column has the first one's ridge
        self.scaled = columns / self.unit[:, None]
        self.products = self.scaled.T @ self.scaled

    def factorise(self, weights: Array, ridge: float) -> None:
        self.total, self.root = weights.sum(), np.sqrt(weights)
        self.shares = weights / self.total
        self.means, margins = self.scaled @ self.shares, self.products @ self.shares
        centred = self.products - margins - (margins - margins @ self.shares)[:, None]
        centred *= np.outer(self.root, self.root)
        self.ridge = max(ridge, DAMPING * centred.diagonal().max())
        self.factor = cholesky(centred, self.ridge)

    def solve(self, gradient: Array) -> Array:
        rest = gradient[1:] / self.unit - gradient[0] * self.means
        by_row = self.root * (rest @ self.scaled - rest @ self.means)
        dual = self.root * dpotrs(self.factor, by_row)[0]
        step = (rest - self.scaled @ (dual - dual.sum() * self.shares)) / self.ridge
        return np.append(gradient[0] / self.total - step @ self.means, step / self.unit)


def cholesky(matrix: Array, ridge: Array | float) -> Array:
    """The triangular factor of ``matrix + diag(ridge)``. Overwrites ``matrix``."""
    matrix.flat[:: len(matrix) + 1] += ridge
    return dpotrf(matrix.T, clean=0, overwrite_a=1)[0]
