"""Weighted least squares for N small models at once, each on some of one design's p columns."""

import numpy as np

from labkit.models.families import Array

MAX_COLUMNS, MAX_PRODUCTS = 40, 5_000_000  # past these, fitting one by one is as quick
SETTLED = 0.01  # X'WX is kept while a step gains under this, and this share of the last gain


class Grams:
    """X'WX for many W: one matrix product, once the shared columns are multiplied in pairs."""

    def __init__(self, x: Array, chosen: Array) -> None:
        self.columns, self.is_rare = x.T, chosen.sum(axis=0) <= 1
        common = np.flatnonzero(~self.is_rare)
        self.left, self.right = common[np.array(np.tril_indices(len(common)))]
        self.products, shared = np.empty((len(self.left), len(x))), self.columns[common]
        for j, column in enumerate(shared, 1):
            np.multiply(shared[:j], column, out=self.products[j * (j - 1) // 2 :][:j])

    @staticmethod
    def suits(x: Array, weights: Array) -> bool:
        """Whether the design is small, and so far from collinear that no model has an alias."""
        if not 0 < x.shape[1] <= MAX_COLUMNS or x.size * x.shape[1] / 2 > MAX_PRODUCTS:
            return False
        gram = (x.T * weights) @ x
        lengths = np.sqrt(gram.diagonal())
        return lengths.all() and np.linalg.eigvalsh(gram / lengths / lengths[:, None])[0] > 1e-8

    def at(self, chosen: Array, weights: Array) -> Array:
        """(N, p, p), in which a column that a model lacks has the equation b = 0."""
        if weights.ndim == 1:
            grams = (self.columns * weights) @ self.columns.T
        else:
            grams = np.zeros((*chosen.shape, len(self.columns)))
            sums = weights @ self.products.T
            grams[:, self.left, self.right] = grams[:, self.right, self.left] = sums
            model, rare = np.nonzero(chosen & self.is_rare)
            sums = (self.columns[rare] * weights[model]) @ self.columns.T
            grams[model, rare] = grams[model, :, rare] = sums
        return np.where(chosen[:, None] & chosen[..., None], grams, np.eye(chosen.shape[1]))


class Stack:
    """The models that are still being fitted, with each one's X'WX."""

    def __init__(self, grams: Grams, chosen: Array) -> None:
        self.grams, self.chosen = grams, chosen
        self.gram = np.empty((*chosen.shape, chosen.shape[1]))
        self.gain, self.is_stale = np.full(len(chosen), np.inf), np.ones(len(chosen), bool)

    def regress(self, target: Array, weights: Array) -> tuple[Array, Array]:
        """The coefficients (N, p), and the sum of squares that they explain."""
        if (stale := self.is_stale).any():
            own = weights if stale.all() else weights[stale]
            self.gram[stale] = self.grams.at(self.chosen[stale], own)
        score = (weights * target) @ self.grams.columns.T * self.chosen
        try:
            coef = np.linalg.solve(self.gram, score[..., None])[..., 0]
        except np.linalg.LinAlgError:  # separation has left some column with no weight
            coef = np.full(score.shape, np.nan)
        last, self.gain = self.gain, np.vecdot(coef, score)
        self.is_stale = (self.gain > SETTLED * np.minimum(last, 1)) | (weights.ndim == 1)
        return coef, self.gain

    def keep(self, models: Array) -> None:
        self.chosen, self.gram = self.chosen[models], self.gram[models]
        self.gain, self.is_stale = self.gain[models], self.is_stale[models]
