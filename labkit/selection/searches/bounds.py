"""Lower bounds on what dropping more terms from a linear model must add to its RSS.

With coefficients b and A, the inverse of X'X, dropping the columns D costs

    b[D]' inverse(A[D, D]) b[D]  =  the largest 2 u'b - u'Au over all u that are zero outside D.

Let L be at least A's largest eigenvalue, so that M = L I - A has no negative one. Then for any v,
u'Mu >= 2 u'Mv - v'Mv. Putting that in, and maximising over u, the cost is at least

    sum over D of (b + Mv)^2 / L  -  v'Mv.

This is a sum over terms, so one sort finds the cheapest d of them. Every v gives a true bound:
v = 0 gives a quick one, and ``exceeds_budget`` looks for better.
"""

import numpy as np

from labkit.models.families import Array

ROUNDS = 4


def by_term(squares: Array, widths: Array) -> Array:
    """(N, terms) sums over each term's columns."""
    return np.add.reduceat(squares, widths.cumsum() - widths, axis=1)


def running(start: Array, changes: Array) -> Array:
    """(N, k + 1) each row's start, after 0, 1, ..., k of its changes."""
    return np.column_stack([start, changes]).cumsum(axis=1)


def exceeds_budget(
    coef: Array, inverse: Array, largest: float, widths: Array, drops: Array, budget: Array
) -> Array:
    """For each of N models, whether any ``drops`` terms prove to cost over its ``budget``.

    ``coef`` is b (N, m), ``inverse`` is A (N, m, m), and ``largest`` is L.
    """
    exceeds, rows = np.zeros(len(coef), bool), np.arange(len(coef))
    v = coef * (drops / len(widths) / largest)[:, None]
    for step in range(ROUNDS):
        shift = largest * v - (inverse @ v[..., None])[..., 0]
        moved = coef + shift
        costs = by_term(moved**2, widths)
        ordered = np.sort(costs)
        bound = running(-largest * np.vecdot(v, shift), ordered)[rows, drops] / largest
        # The bound rises as v moves towards the u of the terms that now look cheapest.
        cheapest = np.repeat(costs <= ordered[rows, drops - 1, None], widths, axis=1)
        v += (np.where(cheapest, moved / largest, 0) - v) / (step + 2)
        exceeds |= bound > budget
    return exceeds
