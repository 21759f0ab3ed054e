"""Cross-validation for the lasso, ridge and the elastic net, once or repeated."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from labkit.data.random import RStream
from labkit.display import progress
from labkit.errors import LabkitError, require_count
from labkit.models.families import Array
from labkit.models.problem import Problem
from labkit.selection.calls import user_call
from labkit.selection.penalised.cross_validation import CrossValidation, validate
from labkit.selection.penalised.folds import assign_folds
from labkit.selection.penalised.lasso import lasso_path, prepare_lasso, read_lambdas
from labkit.selection.penalised.paths import PENALTIES, Path, fit_paths

BATCH_CELLS = 60_000_000  # about 500 MB for the folds that are solved together


@user_call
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
    return _validate(problem, alpha, read_lambdas(lambdas), labels, measure)


@user_call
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
    runs = (_validate(problem, alpha, read_lambdas(lambdas), each, measure) for each in splits)
    chosen = pd.concat([run.choices for run in progress(runs, "Repeats", len(splits))])
    table = {"folds": np.repeat(counts, repeats), "repeat": np.arange(len(splits)) % repeats + 1}
    for column in "lambda", "nonzero", "error":
        for rule in "min", "1se":
            table[f"{column}_{rule}"] = chosen.loc[[rule], column].to_numpy()
    return pd.DataFrame(table)


def _validate(
    problem: Problem, alpha: float, lambdas: Array | None, labels: pd.Categorical, measure: str
) -> CrossValidation:
    """Fit the path on all rows, then without each fold in turn, a batch of them at a time."""
    (n, p), x = problem.design.x.shape, problem.design.x
    cells = 4 * n + 3 * p * min(n, p) + p * (PENALTIES if lambdas is None else len(lambdas))
    size = np.clip(BATCH_CELLS // cells, 1, 32)
    left_out = np.arange(-1, len(labels.categories))[:, None]  # no row is in fold -1
    batches = np.split(left_out, range(size, len(left_out), size))
    weights = (np.where(labels.codes == batch, 0, problem.weights) for batch in batches)
    paths = chain.from_iterable(fit_paths(problem, each, alpha, lambdas) for each in weights)
    path = lasso_path(problem, alpha, next(paths))

    def predict(rows: Array) -> Array:
        return interpolate(next(paths), path.lambdas) @ x[rows].T + problem.offset[rows]

    return validate(path, labels, measure, predict)


def interpolate(path: Path, wanted: Array) -> Array:
    """A fold's coefficients at the whole data's penalties: linear between its own, as in glmnet."""
    penalties, coef = path
    position = np.interp(-wanted, -penalties, np.arange(len(penalties)))
    above, share = position.astype(int), (position % 1)[:, None]
    return coef[above] * (1 - share) + coef[np.ceil(position).astype(int)] * share
