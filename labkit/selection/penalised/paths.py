"""Elastic-net paths, by glmnet's conventions, for many folds at once."""

import numpy as np

from labkit.display import progress
from labkit.models.families import LINKS, Array, Family
from labkit.models.problem import Problem
from labkit.selection.penalised.loss import Loss, SparseLoss, SquaredLoss
from labkit.selection.penalised.solver import TOLERANCE, Solver

PENALTIES = 100
FINEST = 1e-13  # the tolerance that rounding allows
Path = tuple[Array, Array]  # the penalties (m,) and their coefficients (m, p)


def rescale(x: Array, used: Array) -> tuple[Array, Array, Array]:
    """The columns (p, n) on a common scale, with their centres and units. The first is all ones.

    Centring on a median of the ``used`` rows keeps an outlier from spoiling folds that lack it.
    """
    centre = np.sort(x[used[:: len(used) // 100 + 1]], axis=0)
    centre = centre[len(centre) // 2]
    centre[0] = 0
    columns = np.subtract(x.T, centre[:, None], order="C")
    unit = np.sqrt(np.vecdot(columns, columns) / len(x))
    unit[unit <= 1e-14 * np.abs(centre)] = np.inf  # constant but for rounding
    columns /= unit[:, None]
    return columns, centre, unit


def deviations(columns: Array, weights: Array) -> Array:
    """Each fold's standard deviations (k, p), with divisor n; exactly 0 for a constant."""
    squares = weights @ (columns * columns).T
    variance = squares - (weights @ columns.T) ** 2
    return np.sqrt(np.where(variance > 1e-13 * squares, variance, 0))


def repeats(columns: Array, weights: Array, scale: Array) -> Array:
    """Which columns (k, p) copy an earlier one: they have the same covariance with random noise."""
    noise = np.random.default_rng(0).normal(size=(2, 1, columns.shape[1]))
    noise = noise - np.vecdot(noise, weights)[..., None]
    moments = np.abs((noise * weights) @ columns.T / np.where(scale > 0, scale, np.inf)).round(11)
    repeated = np.ones(scale.shape, dtype=bool)
    for fold, both in enumerate(moments[0] + 1j * moments[1]):
        repeated[fold, np.unique(both, return_index=True)[1]] = False
    return repeated


def has_levelled(explained: list[Array], family: Family) -> Array:
    """glmnet's rule for ending a path, from the fractions of deviance explained so far."""
    now = explained[-1]
    if family.is_linear:
        stalled = now - explained[-2] < 1e-5 * now
    elif family.is_binomial:
        stalled = now - explained[-2] < 1e-5
    else:
        stalled = now - explained[-5] < 1e-4 * now
    return stalled | (now > 0.999)


def penalty_grid(largest: Array, wide: Array, lambdas: Array | None) -> Array:
    """The penalties (m, k) to visit, given each fold's smallest that zeroes everything."""
    if lambdas is None:
        return largest * np.where(wide, 1e-2, 1e-4) ** np.linspace(0, 1, PENALTIES)[:, None]
    # A small penalty is reached through larger ones, each a good start for the next.
    ladder = largest.max() * 0.7 ** np.arange(PENALTIES)
    needed = (ladder > lambdas[-1]) & (np.abs(ladder[:, None] / lambdas - 1).min(axis=1) > 0.2)
    return np.union1d(lambdas, ladder[needed])[::-1, None] * np.ones(len(largest))


def fit_paths(problem: Problem, weights: Array, alpha: float, lambdas: Array | None) -> list[Path]:
    """A path for each row of ``weights`` (k, n), on the data's own scale.

    Without ``lambdas``, which must decrease, each fold chooses its own penalties, as in glmnet.
    """
    y, offset, family = problem.y, problem.offset, problem.family
    columns, centre, unit = rescale(problem.design.x, np.flatnonzero(problem.weights))
    shift = 0.0
    if family.is_linear:
        shift = np.median(y - offset)
        y, offset = y - offset - shift, np.zeros(len(y))
    is_sparse = np.count_nonzero(columns) < columns.size / 20 - 20_000  # under 5% full, and large
    kind = SparseLoss if is_sparse else Loss
    kind = SquaredLoss if family.is_linear and len(columns) < len(y) else kind
    loss = kind(columns, y, weights / weights.sum(axis=1, keepdims=True), offset, family)
    paths = descend(loss, alpha, lambdas)
    for _, coef in paths:
        coef /= unit
        coef[:, 0] += shift - coef @ centre
    return paths


def descend(loss: Loss, alpha: float, lambdas: Array | None) -> list[Path]:
    """Lower the penalty step by step from the intercept-only model, in every fold together."""
    y, weights, solver = loss.y, loss.weights, Solver(loss)
    # Penalising each fold's columns by their deviations is the same as standardising them.
    scale = deviations(loss.columns, weights)
    l1, l2 = alpha * scale, (1 - alpha) * scale**2
    if loss.family.is_linear:
        l2 /= deviations(y[None], weights)
    scale[scale == 0] = np.inf
    if alpha == 1:  # the lasso is indifferent between copies of a column: the first is used
        scale[repeats(loss.columns, weights, scale)] = np.inf
    y_size = np.sqrt(weights @ y**2)[:, None]

    coef, tolerance = np.zeros(scale.shape), np.full(scale.shape, np.inf)
    first_mean = weights @ loss.family.first_mean(y, np.ones(len(y)))
    coef[:, 0] = LINKS[loss.family.link].eta(first_mean) - weights @ loss.offset
    tolerance[:, :1] = FINEST * y_size
    coef = solver.minimise(coef, l1, l2, tolerance)
    null_deviance = np.maximum(loss.deviance(), np.finfo(float).tiny ** 0.5)
    steepest = (np.abs(loss.gradient(coef)) / scale).max(axis=1)
    largest = np.maximum(steepest, FINEST * y_size[:, 0]) / max(alpha, 1e-3)
    scale[:, 0] = 1

    grid = penalty_grid(largest, np.count_nonzero(weights, axis=1) < len(loss.columns) - 1, lambdas)
    lengths = np.full(len(coef), len(grid))
    coefs, explained = np.zeros((len(grid), *coef.shape)), []
    change = correction = np.zeros(coef.shape)
    gaps = -np.diff(grid, axis=0, prepend=2 * grid[:1])[..., None]
    for step, penalty in enumerate(progress(grid[..., None], "Penalties")):
        tolerance = np.clip(1e-5 * penalty, FINEST * y_size, TOLERANCE * y_size)
        tolerance[lengths <= step] = np.inf  # these folds have finished
        # Start from where the path is heading: straight on, plus what that missed last time.
        straight = coef + np.minimum(gaps[step] / gaps[step - 1], 1) * change
        guess = straight + correction
        guess[guess * coef <= 0] = 0
        coefs[step] = solver.minimise(guess, penalty * l1, penalty * l2, tolerance * scale)
        coef, change = coefs[step], coefs[step] - coef
        same_columns = ((coef != 0) == (coefs[max(step - 2, 0)] != 0)).all(axis=1, keepdims=True)
        correction = np.where(same_columns, coef - straight, 0)
        explained.append(1 - loss.deviance() / null_deviance)
        if lambdas is None and step >= 4:
            lengths[has_levelled(explained, loss.family) & (lengths > step)] = step + 1
        if lengths.max() == step + 1:
            break
    if lambdas is None:
        return [(grid[:end, fold], coefs[:end, fold]) for fold, end in enumerate(lengths)]
    return [(lambdas, path) for path in coefs[np.isin(grid[:, 0], lambdas)].swapaxes(0, 1)]


def effective_df(problem: Problem, coefs: Array, ridges: Array) -> Array:
    """Each model's degrees of freedom: the trace of the hat matrix of its nonzero columns."""
    x, family = problem.design.x, problem.family
    weights = problem.weights / problem.weights.sum()
    columns = rescale(x, np.flatnonzero(problem.weights))[0]
    scale = deviations(columns, weights)
    if family.is_linear:
        response = problem.y - problem.offset
        ridges = ridges / deviations(response - response.mean(), weights)
    df = []
    for coef, ridge in zip(progress(coefs, "Degrees of freedom"), ridges):
        active = np.flatnonzero(coef[1:]) + 1
        working = weights * family.variance(family.mean(x @ coef + problem.offset))
        root = columns[active] / scale[active, None]
        root = (root - (root @ working / working.sum())[:, None]) * np.sqrt(working)
        products = root @ root.T if len(active) < len(x) else root.T @ root
        eigenvalues = np.linalg.eigvalsh(products).clip(0)
        df.append((eigenvalues / (eigenvalues + ridge)).sum())
    return np.array(df)
