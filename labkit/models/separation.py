"""Separation: when some rows can be predicted perfectly, and some estimates are infinite."""

import numpy as np
from scipy.linalg import null_space

from labkit.models.algebra import compress
from labkit.models.families import Array


def find_separation(x: Array, side: Array, directions: list[Array]) -> tuple[Array, Array]:
    """The rows that are predicted perfectly, and the columns with no finite estimate.

    ``side`` is 1 for a row whose likelihood rises for ever with its linear predictor, -1 if it
    rises as that falls, and 0 otherwise. Separation is a direction for the coefficients that
    moves some rows to their own side and leaves all others still. A solver runs off along it,
    so its last step is a good guess, which is refined here until it is a proof or nothing.
    """
    for direction in directions:
        rows = side * (x @ direction) > 1e-3
        while rows.any():
            still = compress(x, side, (~rows).astype(float))[:, :-1]
            lengths = np.linalg.norm(still, axis=0)
            lengths[lengths == 0] = 1
            free = null_space(still / lengths, rcond=1e-10)  # these leave the other rows still
            moved = side * (x @ (free @ (direction * lengths @ free) / lengths))
            if (moved[rows] > 1e-6).all():
                return rows, np.linalg.norm(free, axis=1) > 1e-6
            rows = rows & (moved > 1e-6)
    return np.zeros(len(x), bool), np.zeros(x.shape[1], bool)
