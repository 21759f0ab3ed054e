"""The hierarchical lasso's path on plain arrays: Newton steps on the products that matter.

``x`` (p, n) is a row of ones, then the standardised predictors. A model is an upper triangular
(p, p) array whose entry (j, k) multiplies ``x[j] * x[k]``, so its first row holds the intercept
and the main effects. The products, of which there may be very many, are never all formed.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from labkit.errors import LabkitError
from labkit.models.families import Family
from labkit.selection.interactions.bundles import Bundles, minimise
from labkit.selection.interactions.products import linear_predictor, multiply, scores

TOLERANCE = 1e-8  # on the optimality conditions, as a fraction of the penalty
MOST_STEPS = 200
MOST_COLUMNS = 4_000  # in the Hessian
BLOCK = 2048  # rows whose products are formed at a time, which bounds the memory
DRIFT = 0.1  # a logistic Hessian is kept until some row's log odds have moved this far


def entry_penalties(score: np.ndarray, strong: bool) -> np.ndarray:
    """For each product, the penalty below which it would lower the objective."""
    main = np.abs(score[0])
    parents = main + main[:, None] if strong else 2 * np.maximum(main, main[:, None])
    return (np.abs(score) + parents) / 3


def largest_penalty(x: np.ndarray, y: np.ndarray, allowed: np.ndarray, strong: bool) -> float:
    """The smallest penalty that leaves only the intercept."""
    score = scores(x, y - y.mean())
    floor = 1e-6 * len(y) * y.std()  # for a response that is related to nothing
    products = entry_penalties(score, strong)[allowed]
    return max(np.abs(score[0, 1:]).max(), products.max(initial=0), floor)


def walk(
    x: np.ndarray,
    y: np.ndarray,
    family: Family,
    allowed: np.ndarray,
    strong: bool,
    lambdas: np.ndarray,
) -> Iterator[np.ndarray]:
    """The model at each decreasing penalty. ``allowed`` (p, p) marks the candidate products."""
    p, n = x.shape
    shift = y.mean() if family.is_linear else 0.0
    y, waiting = y - shift, allowed.copy()
    pairs = np.column_stack([np.zeros(p, int), np.arange(p)])  # the columns in play
    current = Bundles(np.zeros((0, 3), int), np.zeros((0, 3)), np.zeros(0))
    model, eta = np.zeros((p, p)), np.zeros(n)
    mu = family.mean(eta)
    score, loss = scores(x, y - mu), family.unit_deviance(y, mu).sum() / 2
    gram, gram_eta, weights = np.zeros((0, 0)), eta, family.variance(mu)

    for penalty, tolerance in zip(lambdas, np.maximum(TOLERANCE * lambdas, 1e-12 * n * y.std())):
        for step in range(MOST_STEPS):
            entry = np.where(waiting, entry_penalties(score, strong), 0)
            if step and entry.max() > penalty + tolerance:
                # Bring in the strongest of those left out, with some that will soon be wanted.
                new = np.argwhere(entry > 0.8 * penalty)
                new = new[np.argsort(-entry[*new.T])[: max(50, len(pairs) // 4)]]
                pairs, waiting[*new.T] = np.concatenate([pairs, new]), False
            if not family.is_linear and np.abs(eta - gram_eta).max() > DRIFT:
                gram, gram_eta, weights = gram[:0, :0], eta, family.variance(mu)
            if len(gram) < len(pairs):
                gram = _gram(x, pairs, weights)
            target = score[*pairs.T] + gram @ model[*pairs.T]
            parents = np.where(pairs == 0, pairs[:, ::-1], pairs)
            moved = minimise(gram, target, parents, strong, penalty, current, tolerance)
            if moved is current and step:
                break
            trial = np.zeros((p, p))
            trial[*pairs.T] = moved.coef(len(pairs))
            trial_eta = linear_predictor(x, trial)
            trial_mu = family.mean(trial_eta)
            trial_loss = family.unit_deviance(y, trial_mu).sum() / 2
            rise = trial_loss - loss + penalty * (moved.cost() - current.cost())
            if rise > 1e-9 * loss and not family.is_linear:
                gram *= 2  # the step overshot: take a shorter one
                continue
            current, model, eta, mu, loss = moved, trial, trial_eta, trial_mu, trial_loss
            score = scores(x, y - mu)
        else:
            raise LabkitError(f"The fit did not converge at {penalty:.3g}. Give larger lambdas.")
        found = model.copy()
        found[0, 0] += shift
        yield found


def _gram(x: np.ndarray, pairs: np.ndarray, weights: np.ndarray) -> Any:
    """The weighted cross-products of these products."""
    if len(pairs) > MOST_COLUMNS:
        raise LabkitError("Too many products enter. Give larger lambdas or fewer predictors.")
    blocks = np.array_split(x * weights**0.25, len(weights) // BLOCK + 1, axis=1)
    return sum(columns @ columns.T for columns in (multiply(block, pairs) for block in blocks))
