"""The hierarchical penalty as a plain lasso on *bundles*, solved exactly for a quadratic loss.

A bundle is a main effect alone, or a product in equal thirds with its parents: one third each
(strong), or two thirds of one parent (weak), with any signs. The penalty of Bien, Taylor and
Tibshirani is the least total amount of bundles that adds up to the coefficients. A product can
only enter in a bundle, so hierarchy holds by construction and all else is exactly zero.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

MOST_ROUNDS = 200
THIRDS = np.full(3, 1 / 3)
RIDGE = 1e-11  # bundles can be linearly dependent; this damps a step but does not move its goal


class Bundles(NamedTuple):
    """The bundles in use. Column 0 is the intercept, whose bundle is free."""

    columns: np.ndarray  # (k, 3) the columns in each bundle; a main effect is listed three times
    shares: np.ndarray  # (k, 3) each is 1/3 or -1/3
    amounts: np.ndarray  # (k,) positive

    def coef(self, width: int) -> np.ndarray:
        parts = self.shares * self.amounts[:, None]
        return np.bincount(self.columns.ravel(), parts.ravel(), width)

    def cost(self) -> float:
        return float(self.amounts[self.columns[:, 0] > 0].sum())

    def gain(self, score: np.ndarray, penalty: float) -> np.ndarray:
        """How fast the objective falls as each amount grows: zero at the optimum."""
        costs = np.where(self.columns[:, 0], penalty, 0.0)
        return np.vecdot(score.take(self.columns), self.shares) - costs


def best_bundles(score: np.ndarray, parents: np.ndarray, strong: bool) -> np.ndarray:
    """For each of m columns, the (m, 3) columns of its bundle with the largest score."""
    if not strong:
        size = np.abs(score[parents])
        parents = np.where(size >= size[:, ::-1], parents, parents[:, ::-1])
    return np.concatenate([np.arange(len(score))[:, None], parents], axis=1)


def minimise(
    gram: np.ndarray,
    target: np.ndarray,
    parents: np.ndarray,
    strong: bool,
    penalty: float,
    start: Bundles,
    tolerance: float,
) -> Bundles:
    """Minimise ``b'gram b / 2 - target'b`` plus the penalty, by Lawson and Hanson's active sets.

    ``parents`` is (m, 2): the columns of a product's main effects, or a main effect's own twice.
    """
    current = start
    for _ in range(MOST_ROUNDS):
        score = target - gram @ current.coef(len(target))
        gain = current.gain(score, penalty)
        if np.abs(gain).max(initial=0) <= tolerance:
            columns = best_bundles(score, parents, strong)
            offered = np.abs(score).take(columns) @ THIRDS - penalty
            offered[0] += penalty
            if not len(columns := columns[offered > tolerance]):
                break
            gain = np.concatenate([gain, offered[offered > tolerance]])
            current = Bundles(
                np.concatenate([current.columns, columns]),
                np.concatenate([current.shares, np.copysign(1 / 3, score[columns])]),
                np.concatenate([current.amounts, np.zeros(len(columns))]),
            )
        current = _descend(gram, current, gain)
    return current


def _descend(gram: np.ndarray, current: Bundles, gain: np.ndarray) -> Bundles:
    """Walk to the best amounts of these bundles, letting go of any that runs out on the way."""
    columns, shares, amounts = current
    half = (shares[:, None] @ gram.take(columns, axis=0))[:, 0]
    curvature = (shares[:, None] @ half.T.take(columns, axis=0))[:, 0]
    curvature.flat[:: len(gain) + 1] += RIDGE * gram[0, 0]
    while len(amounts):
        step = dposv(curvature.T, gain, lower=1)[1]  # the layout that LAPACK is quickest with
        limit = np.where(step < 0, amounts / np.maximum(-step, 1e-200), 2)
        if (fraction := limit.min()) > 1:
            return Bundles(columns, shares, amounts + step)
        left = (limit > fraction).nonzero()[0]  # stop where the first runs out
        columns, shares, amounts = columns[left], shares[left], (amounts + fraction * step)[left]
        gain, curvature = (1 - fraction) * gain[left], curvature.take(left, 0).take(left, 1)
    return Bundles(columns, shares, amounts)
