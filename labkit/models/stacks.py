"""Weighted least squares for N small models at once, each on some of one design's p columns."""

import numpy as np

from labkit.models.families import Array

SETTLED = 0.05  # X'WX is kept while a step gains under this, and this share of the last gain


class Stack:
    """With the columns that the models share multiplied in pairs, every X'WX is one product."""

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
        self.is_stale[models] |= weights.ndim == 1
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
