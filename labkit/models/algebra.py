"""Weighted least squares, and the linear algebra around it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.linalg import lapack

from labkit.errors import LabkitError
from labkit.models.families import Array

BLOCK_CELLS = 65_536  # rows are weighted a block at a time, so that no copy of x is made
SETTLED = 0.05  # a stack keeps X'WX while a step gains under this, and this share of the last gain


def invert(root: Array) -> Array:
    """The inverse of an upper triangular matrix."""
    return lapack.dtrtri(root)[0] if len(root) else root


def leverage(x: Array, root: Array) -> Array:
    """x (X'WX)^-1 x' for each row: times its weight, that is the row's hat value."""
    rotated = invert(root).T @ x.T
    return np.einsum("ij,ij->j", rotated, rotated)


def _blocks(x: Array, z: Array, weights: Array) -> Iterator[Array]:
    """Runs of rows of [x, z], each row times the square root of its weight."""
    size = max(BLOCK_CELLS // (x.shape[1] + 1), 4 * x.shape[1])
    for rows in (slice(first, first + size) for first in range(0, len(x), size)):
        scale = np.sqrt(weights[rows])
        block = np.empty((len(scale), x.shape[1] + 1), order="F")
        np.multiply(x[rows], scale[:, None], out=block[:, :-1])
        np.multiply(z[rows], scale, out=block[:, -1])
        yield block


def compress(x: Array, z: Array, weights: Array) -> Array:
    """At most p + 1 rows on which any regression among [x, z] gives what it gives on all n."""
    triangle: Any = np.empty((0, x.shape[1] + 1))
    for block in _blocks(x, z, weights):
        triangle = np.linalg.qr(np.vstack([triangle, block]), mode="r")
    return triangle


def independent_columns(x: Array, tolerance: float = 1e-7) -> Array:
    """R's choice: from the left, keep each column that those already kept cannot rebuild."""
    basis = np.empty((len(x), min(x.shape)), order="F")
    kept: list[int] = []
    for j, column in enumerate(x.T):
        known = basis[:, : len(kept)]
        rest = column - known @ (column @ known)
        rest -= known @ (rest @ known)  # a second pass removes the rounding error of the first
        if len(kept) < len(x) and np.linalg.norm(rest) > tolerance * np.linalg.norm(column):
            basis[:, len(kept)] = rest / np.linalg.norm(rest)
            kept.append(j)
    return np.array(kept, dtype=int)


def least_squares(x: Array, z: Array, weights: Array, tolerance: float = 1e-7) -> tuple[Array, ...]:
    """Regress z on x. Returns the kept columns' coefficients, their positions and their root."""
    p = x.shape[1]
    gram: Any = sum(block.T @ block for block in _blocks(x, z, weights))
    root, failed = lapack.dpotrf(gram[:p, :p])
    # The normal equations are quick but square the rounding error: only for well-behaved columns.
    if p and not failed and lapack.dtrcon(root / np.sqrt(gram.diagonal()[:p]))[0] > 2e-4:
        return lapack.dpotrs(root, gram[:p, p])[0], np.arange(p), root
    if not np.isfinite(gram).all():
        raise LabkitError("The values are too large to square. Rescale the largest columns.")
    triangle: Any = compress(x, z, weights)
    kept = independent_columns(triangle[:, :p], tolerance)
    if len(kept) < p:
        triangle = np.linalg.qr(triangle[:, [*kept, p]], mode="r")
    root, rotated = triangle[: len(kept), : len(kept)], triangle[: len(kept), -1]
    return (lapack.dtrtrs(root, rotated)[0] if len(kept) else rotated), kept, root


def take_columns(x: Array, kept: Array) -> Array:
    """Some columns of x, without a copy if they are all of them."""
    return x if len(kept) == x.shape[1] else x[:, kept]


def spread(coef: Array, kept: Array, p: int, fill: float = np.nan) -> Array:
    """All p coefficients, with NaN for those that were not kept."""
    full = np.full(p, float(fill))
    full[kept] = coef
    return full


class Stack:
    """Least squares for N small models at once, each on the columns in its row of ``chosen``.

    With the columns that the models share multiplied in pairs, every X'WX is one matrix product.
    """

    def __init__(self, x: Array, chosen: Array) -> None:
        self.columns, self.chosen, self.is_rare = x.T, chosen, chosen.sum(axis=0) <= 1
        common = np.flatnonzero(~self.is_rare)
        self.left, self.right = common[np.array(np.tril_indices(len(common)))]
        self.products, shared = np.empty((len(self.left), len(x))), self.columns[common]
        for j, column in enumerate(shared, 1):
            np.multiply(shared[:j], column, out=self.products[j * (j - 1) // 2 :][:j])
        self.grams = np.empty((*chosen.shape, x.shape[1]))
        self.gain, self.is_stale = np.full(len(chosen), np.inf), np.ones(len(chosen), bool)

    def regress(self, models: Array, target: Array, weights: Array) -> tuple[Array, Array]:
        """These models' coefficients (N, p), and the sums of squares that they explain."""
        if (stale := self.is_stale[models]).any():
            own = weights if stale.all() else weights[stale]
            self.grams[models[stale]] = self._grams(self.chosen[models[stale]], own)
        score = (weights * target) @ self.columns.T * self.chosen[models]
        try:
            coef = np.linalg.solve(self.grams[models], score[..., None])[..., 0]
        except np.linalg.LinAlgError:  # separation has left some column with no weight
            coef = np.full(score.shape, np.nan)
        gain, last = np.vecdot(coef, score), self.gain[models]
        self.gain[models], self.is_stale[models] = gain, gain > SETTLED * np.minimum(last, 1)
        return coef, gain

    def _grams(self, chosen: Array, weights: Array) -> Array:
        """(N, p, p), in which a column that a model lacks has the equation b = 0."""
        if weights.ndim == 1:  # at the start, all have the same weights
            grams = (self.columns * weights) @ self.columns.T
        else:
            grams, sums = np.zeros((*chosen.shape, len(self.columns))), weights @ self.products.T
            grams[:, self.left, self.right] = grams[:, self.right, self.left] = sums
            model, rare = np.nonzero(chosen & self.is_rare)
            sums = (self.columns[rare] * weights[model]) @ self.columns.T
            grams[model, rare] = grams[model, :, rare] = sums
        return np.where(chosen[:, None] & chosen[..., None], grams, np.eye(chosen.shape[1]))
