"""RAMP's path on plain arrays: a lasso whose candidates follow what is already in the model.

``x`` (p, n) is a row of ones, then the standardised predictors. A column of the model is a pair
(j, k), with j <= k, that stands for ``x[j] * x[k]``: (0, k) is a main effect, (k, k) a square.
"""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from labkit.models.families import Family
from labkit.selection.interactions.products import multiply, scores
from labkit.selection.penalised.solver import solve_penalty

Pair = tuple[int, int]
PENALTIES = 100
MOST_ENTERING = 50  # at a time: of many correlated candidates, only the strongest few stay


def walk(
    x: np.ndarray,
    y: np.ndarray,
    family: Family,
    assign: np.ndarray,
    partners: Callable[[int], np.ndarray],
    strong: bool,
) -> Iterator[tuple[float, list[Pair]]]:
    """Each penalty, with the columns whose coefficients are not zero.

    ``assign`` (p,) is each predictor's term, and ``partners(j)`` marks the k that j may multiply.
    """
    n, squares = len(y), x**2

    @cache
    def weight(j: int) -> np.ndarray:
        """Turns the scores of j's products into the gradients of their standardised columns."""
        total = squares @ squares[j]
        centred = total - (x @ x[j]) ** 2 / n
        is_candidate = partners(j) & (centred > 1e-10 * total)
        return np.sqrt((n - 1) / np.where(is_candidate, centred, np.inf)) / n

    coef: dict[Pair, float] = {(0, 0): 0.0}
    residual = y - y.mean()
    largest = max((np.abs(x @ residual) * weight(0)).max(), 1e-6 * y.std())
    for penalty in largest * np.geomspace(1, 1e-4, PENALTIES):
        parents = np.zeros(len(x), bool)  # by term
        parents[assign[[j for pair in coef if pair[0] for j in pair]]] = strong
        free = parents[assign] & partners(0)
        parents[assign[[k for j, k in coef if j == 0]]] = True
        left = parents[assign].nonzero()[0]
        weights = np.array([weight(j) for j in left.tolist()])
        if strong:
            weights[1:, ~parents[assign]] = 0
        coef |= {(0, k): 0.0 for k in free.nonzero()[0].tolist() if (0, k) not in coef}
        main_factors = np.where(free, 0.0, 1.0)
        main_factors[0] = 0

        solved = False
        while True:
            gradient = np.abs(scores(x, residual, left)) * weights
            js, ks = (gradient > penalty * (1 + 1e-7)).nonzero()
            order = np.argsort(-gradient[js, ks])
            wanted = zip(left[js[order]].tolist(), ks[order].tolist())
            new = [pair for j, k in wanted if (pair := (min(j, k), max(j, k))) not in coef]
            if solved and not new:
                break
            coef |= dict.fromkeys(new[:MOST_ENTERING], 0.0)
            # Penalising a product by its deviation is the same as standardising it.
            factors = [1 / (n * weight(j)[k]) if j else main_factors[k] for j, k in coef]
            columns, start = multiply(x, list(coef)).T, np.array(list(coef.values()))
            values = solve_penalty(columns, y, family, penalty * np.array(factors), start)
            coef, residual = dict(zip(coef, values.tolist())), y - family.mean(columns @ values)
            solved = True
        coef = {pair: value for pair, value in coef.items() if value or pair == (0, 0)}
        yield penalty, list(coef)
