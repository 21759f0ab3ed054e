"""Products of the rows of ``x`` (p, n), and sums over them that never form them all."""

from typing import Any

import numpy as np


def multiply(x: np.ndarray, pairs: Any) -> np.ndarray:
    """The rows ``x[j] * x[k]`` for each pair (j, k)."""
    left, right = np.transpose(pairs)
    return x[left] * x[right]


def scores(x: np.ndarray, residual: np.ndarray, left: Any = slice(None)) -> np.ndarray:
    """``sum(x[j] * x[k] * residual)`` for each j in ``left`` and every k."""
    return (x[left] * residual) @ x.T


def linear_predictor(x: np.ndarray, model: np.ndarray) -> np.ndarray:
    """The sum over j and k of ``model[j, k] * x[j] * x[k]``."""
    return np.einsum("jn,jn->n", model @ x, x)
