"""The smooth part of the lasso's objective, for several weightings of the same rows at once.

The loss is half the weighted mean deviance, under the family's canonical link. A cross-validation
fold is one row of ``weights``, with zeros for the rows held out. Shapes are written with ``k``
folds, ``n`` rows and ``p`` columns.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from labkit.models.families import Array, Family


@dataclass
class Loss:
    """``gradient`` moves to new coefficients. The other methods speak of the latest ones."""

    columns: Array  # (p, n): the design, transposed
    y: Array  # (n,)
    weights: Array  # (k, n), each row adding up to 1
    offset: Array  # (n,)
    family: Family

    def gradient(self, coef: Array) -> Array:
        """(k, p) at ``coef`` (k, p)."""
        self.mu = self.family.mean(coef @ self.columns + self.offset)
        return (self.weights * (self.mu - self.y)) @ self.columns.T

    def deviance(self) -> Array:
        """(k,) each fold's mean deviance."""
        return np.vecdot(self.weights, self.family.unit_deviance(self.y, self.mu))

    def working_weights(self, fold: int) -> Array:
        return self.weights[fold] * self.family.variance(self.mu[fold])

    def hessian(self, fold: int, chosen: Array) -> Array:
        """One fold's second derivatives, in the columns at these positions."""
        root = self.columns.take(chosen, axis=0)
        root *= np.sqrt(self.working_weights(fold))
        return root @ root.T


class SparseLoss(Loss):
    """For columns that are nearly all zeros, such as those of a factor with many levels."""

    @cached_property
    def sparse(self) -> csr_array:
        return csr_array(self.columns)

    def hessian(self, fold: int, chosen: Array) -> Array:
        root = self.sparse[chosen]
        root.data *= np.sqrt(self.working_weights(fold))[root.indices]
        return (root @ root.T).toarray()


class SquaredLoss(Loss):
    """The Gaussian loss without an offset, from cross-products: the rows are read only once."""

    def __init__(self, columns: Array, y: Array, weights: Array, offset: Array, family: Family):
        super().__init__(columns, y, weights, offset, family)
        roots = (columns * np.sqrt(fold) for fold in weights)
        self.grams = np.array([root @ root.T for root in roots])
        self.moments, self.total = (weights * y) @ columns.T, weights @ y**2

    def gradient(self, coef: Array) -> Array:
        self.coef, self.fitted_moments = coef, (self.grams @ coef[..., None])[..., 0]
        return self.fitted_moments - self.moments

    def deviance(self) -> Array:
        return self.total + np.vecdot(self.coef, self.fitted_moments - 2 * self.moments)

    def hessian(self, fold: int, chosen: Array) -> Array:
        return self.grams[fold].take(chosen, axis=0).take(chosen, axis=1)
