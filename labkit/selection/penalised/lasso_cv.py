"""Cross-validation for the lasso, ridge and the elastic net, once or repeated."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd

from labkit.data.random import RStream
from labkit.display import progress
from labkit.errors import LabkitError, require_count
from labkit.models.problem import Problem
from labkit.selection.penalised.cross_validation import CrossValidation, validate
from labkit.selection.penalised.folds import assign_folds
from labkit.selection.penalised.lasso import lasso_path, prepare_lasso, read_lambdas
from labkit.selection.penalised.paths import PENALTIES, Path, fit_paths

BATCH_CELLS = 60_000_000  # about 500 MB for the folds that are solved together


def cv_lasso(
    formula: str,
    data: pd.DataFrame,
    family: str = "gaussian",
    alpha: float = 1.0,
    folds: Any = 10,
    seed: int | None = 1,
    measure: str = "deviance",
    *,
    lambdas: Any = None,
    weights: Any = None,
    event: Any = None,
) -> CrossValidation:
    """Choose the lasso's penalty by cross-validation, as R's ``cv.glmnet`` does.

    ``folds`` is a count, drawn as R draws them after ``set.seed(seed)``, or a label for each row,
    or the name of a column of labels. ``measure`` is ``"deviance"``, ``"mse"`` or ``"mae"``, or
    for a binomial model also ``"class"`` (misclassification) or ``"auc"``. The other arguments
    are those of ``lasso``.

    The result has ``lambda_min``, ``lambda_1se``, ``table`` and ``path``. Its ``coef`` and
    ``predict`` use ``lambda_1se``, and ``best("min")`` is the model at ``lambda_min``.

    >>> import labkit as lk
    >>> cv = lk.cv_lasso("Class ~ .", lk.load("ionosphere"), "binomial", measure="class")
    >>> round(cv.lambda_min, 5), round(cv.lambda_1se, 5)
    (0.00054, 0.01392)
    """
    problem = prepare_lasso(formula, data, family, alpha, weights, event)
    labels = assign_folds(problem, folds, measure, RStream(seed))
    return next(_validations(problem, alpha, read_lambdas(lambdas), [labels], measure))


def repeat_cv_lasso(
    formula: str,
    data: pd.DataFrame,
    family: str = "gaussian",
    alpha: float = 1.0,
    folds: int | Sequence[int] = 10,
    seed: int | None = 1,
    measure: str = "deviance",
    *,
    repeats: int = 25,
    lambdas: Any = None,
    weights: Any = None,
    event: Any = None,
) -> pd.DataFrame:
    """Repeat ``cv_lasso`` with fresh folds, to see how much its choice owes to chance.

    ``folds`` is a count, or several such as ``[3, 5, 10]``. For each, the ``repeats`` are R's
    ``set.seed(seed); replicate(repeats, cv.glmnet(...))``, so the first is ``cv_lasso``'s. The
    table has a row per run: ``folds``, ``repeat``, and the ``lambda``, ``nonzero`` and ``error``
    of each choice, as in ``lambda_min`` and ``nonzero_1se``.

    >>> import labkit as lk
    >>> runs = lk.repeat_cv_lasso("mpg ~ .", lk.load("mtcars"), folds=[3, 5], repeats=4)
    >>> runs.groupby("folds").size().to_dict()
    {3: 4, 5: 4}
    """
    problem = prepare_lasso(formula, data, family, alpha, weights, event)
    require_count("repeats", repeats)
    counts = np.ravel(folds).tolist()
    if isinstance(folds, str) or not counts or len(set(counts)) < len(counts):
        raise LabkitError("Repeats draw their own folds. Give a count, or distinct ones: [5, 10].")
    splits = []
    for count in counts:
        stream = RStream(seed)
        splits += [assign_folds(problem, count, measure, stream) for _ in range(repeats)]
    runs = _validations(problem, alpha, read_lambdas(lambdas), splits, measure)
    chosen = pd.concat([run.choices for run in progress(runs, "Repeats", len(splits))])
    table = {"folds": np.repeat(counts, repeats), "repeat": np.arange(len(splits)) % repeats + 1}
    for column in "lambda", "nonzero", "error":
        for rule in "min", "1se":
            table[f"{column}_{rule}"] = chosen.loc[[rule], column].to_numpy()
    return pd.DataFrame(table)


def _validations(
    problem: Problem,
    alpha: float,
    lambdas: np.ndarray | None,
    splits: list[pd.Categorical],
    measure: str,
) -> Iterator[CrossValidation]:
    """A cross-validation for each way of splitting the rows. They share one path on all rows."""
    paths = fold_paths(problem, alpha, lambdas, splits)
    path = lasso_path(problem, alpha, next(paths))

    def predict(rows: np.ndarray) -> np.ndarray:
        coef = interpolate(next(paths), path.lambdas)
        return coef @ problem.design.x[rows].T + problem.offset[rows]

    return (validate(path, labels, measure, predict) for labels in splits)


def fold_paths(
    problem: Problem, alpha: float, lambdas: np.ndarray | None, splits: list[pd.Categorical]
) -> Iterator[Path]:
    """The path on all rows, then without each fold in turn, solved a batch at a time."""
    n, p = problem.design.x.shape
    cells = 4 * n + 3 * p * min(n, p) + p * (PENALTIES if lambdas is None else len(lambdas))
    size = int(np.clip(BATCH_CELLS // cells, 1, 32))
    kept = (labels.codes != fold for labels in splits for fold in range(len(labels.categories)))
    weights = chain([problem.weights], (np.where(rows, problem.weights, 0) for rows in kept))
    while batch := list(islice(weights, size)):
        yield from fit_paths(problem, np.array(batch), alpha, lambdas)


def interpolate(path: Path, wanted: np.ndarray) -> np.ndarray:
    """A fold's coefficients at the whole data's penalties: linear between its own, as in glmnet."""
    penalties, coef = path
    position = np.interp(-wanted, -penalties, np.arange(len(penalties)))
    above, share = position.astype(int), (position % 1)[:, None]
    return coef[above] * (1 - share) + coef[np.ceil(position).astype(int)] * share
