"""Cross-validation of a fit, or of a whole procedure for choosing one."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd

from labkit.data import splitting
from labkit.data.bootstrapping import require_argument_used
from labkit.data.summaries import row_weights
from labkit.display import Report, Reported, progress
from labkit.errors import LabkitError, require_columns
from labkit.metrics import held_out, inputs
from labkit.models.fit import Fit
from labkit.models.fitting import refit

Procedure = Callable[[pd.DataFrame], Any]


@dataclass(frozen=True, repr=False, eq=False)
class CrossValidated(Reported):
    """What ``cross_validate`` returns."""

    predictions: pd.Series | pd.DataFrame
    table: pd.DataFrame
    scores: pd.Series
    note: str

    def summary(self) -> Report:
        by_fold = self.table[self.scores.index]
        figures = {"all_rows": self.scores, "fold_mean": by_fold.mean(), "fold_sd": by_fold.std()}
        return Report(f"{len(self.table)}-fold cross-validation", pd.DataFrame(figures), self.note)


def cross_validate(
    model: Fit | Procedure,
    data: pd.DataFrame,
    folds: Any = 10,
    seed: int | None = 1,
    *,
    stratify: Any = None,
    threshold: float = 0.5,
    response: Any = None,
    weights: Any = None,
) -> CrossValidated:
    """Predict each fold of ``data`` from the other folds, and score those predictions.

    ``model`` is a fit, which is refitted for each fold, or a procedure: a function that takes the
    training rows and returns a fit, a selection result or a fitted scikit-learn model. Put any
    selection or resampling inside the procedure, so that it never sees the held-out rows.

    ``folds`` is a count, drawn by ``lk.folds`` with ``seed`` and ``stratify``, or a label for each
    row, or the name of a column of labels. The other arguments are as for ``compare_models``.

    The result has the held-out ``predictions`` on the data's index, their ``scores`` over all the
    rows, and a ``table`` of the same scores in each fold. caret reports ``table.mean()``.

    >>> import labkit as lk
    >>> cars = lk.load("mtcars")
    >>> lk.cross_validate(lk.lm("mpg ~ wt", cars), cars, folds=32).scores.round(2).to_dict()
    {'rmse': 3.2, 'mae': 2.52, 'r_squared': 0.71}
    """
    require_columns(data)
    procedure = as_procedure(model)
    if not (isinstance(folds, str) or pd.api.types.is_list_like(folds)):
        folds = splitting.folds(data, folds, seed, stratify)
    codes, names = pd.factorize(splitting.row_labels("folds", folds, data), sort=True)
    if codes.min() < 0 or len(names) < 2:
        raise LabkitError("folds needs a label for every row, and at least two distinct labels.")
    truths, parts, records = [], [], {}
    for code, fold in enumerate(progress(names, "Folds")):
        train, test = data[codes != code].copy(), data[codes == code]
        try:
            truth, event = held_out.observed(fitted := procedure(train), test, response)
            p = held_out.predict_rows(fitted, test, truth)
        except LabkitError as error:
            raise LabkitError(f"With fold {fold} held out: {error}") from None
        truths.append(truth)
        parts.append(p)
        column = held_out.weights_column([fitted], data, weights, event)
        with suppress(LabkitError):  # a fold with no complete row; other faults show below
            counts = row_weights(test, column)
            records[fold] = held_out.score_rows(truth, p, event, threshold, counts)[0]
    order = codes.argsort(kind="stable").argsort()
    truth, p = pd.concat(truths).iloc[order], pd.concat(parts).iloc[order]
    counts = row_weights(data, column)
    scores, notes = held_out.score_rows(truth, p, event, threshold, counts)
    notes += [f"weights: {column}"] if column else []
    note = inputs.caption(event, inputs.complete_rows(truth, p, counts)[2], *notes)
    table = pd.DataFrame.from_dict(records, "index").rename_axis("fold")
    return CrossValidated(p, table, pd.Series(scores).drop("n"), note)


def as_procedure(model: Any) -> Procedure:
    """A function from training rows to a model. A fit becomes one that refits it."""
    if isinstance(model, Fit):
        return lambda train: refit(model, data=train)
    if not callable(model):
        raise LabkitError(
            f"Pass a fit or a procedure, not {type(model).__name__}. A search has to run again in "
            "each fold, so write it as a function: lambda train: lk.step(lk.lm('y ~ .', train))."
        )
    require_argument_used(model)
    return model
