"""Cross-validation of a fit, or of a whole procedure for choosing one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from labkit.data import splitting
from labkit.data.bootstrapping import ignores_argument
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
    labels = _fold_labels(data, folds, seed, stratify)
    members = pd.Series(labels).groupby(labels).indices
    truths, parts = [], []
    for fold, rows in progress(members.items(), "Folds"):
        try:
            fitted = procedure(data[labels != fold].copy())
            truth, event = held_out.observed(fitted, data.iloc[rows], response)
            parts.append(held_out.predict_rows(fitted, data.iloc[rows], truth))
        except LabkitError as error:
            raise LabkitError(f"With fold {fold} held out: {error}") from None
        truths.append(truth)
    order = np.concatenate(list(members.values())).argsort()
    truth, predicted = pd.concat(truths).iloc[order], pd.concat(parts).iloc[order]
    column = held_out.weights_column([fitted], data, weights, classes=False)
    counts = held_out.row_weights(data, column)
    usable = held_out.is_complete(truth, predicted, counts)

    def score(rows: np.ndarray) -> tuple[dict[str, float], dict[str, str]]:
        return held_out.score_rows(truth[rows], predicted[rows], event, threshold, counts[rows])

    scores, reasons = score(usable)
    table = {
        fold: {"n": counts[rows].sum(), **score(rows)[0]}
        for fold in members
        if counts[rows := usable & (labels == fold)].any()
    }
    notes = [f"{name} is undefined: {why}" for name, why in reasons.items()]
    note = inputs.caption(
        event, int((~usable).sum()), f"weights: {column}" if column else "", *notes
    )
    by_fold = pd.DataFrame.from_dict(table, "index").rename_axis("fold")
    by_fold = by_fold if column else by_fold.astype({"n": int})
    return CrossValidated(predicted, by_fold, pd.Series(scores), note)


def as_procedure(model: Any) -> Procedure:
    """A function from training rows to a model. A fit becomes one that refits it."""
    if isinstance(model, Fit):
        return lambda train: refit(model, data=train)
    if not callable(model):
        raise LabkitError(
            f"Pass a fit or a procedure, not {type(model).__name__}. A search has to run again in "
            "each fold, so write it as a function: lambda train: lk.step(lk.lm('y ~ .', train))."
        )
    if ignores_argument(model):
        raise LabkitError(
            "The procedure never uses its argument, so it would learn from the held-out rows. "
            "Fit to the rows that it is given: lambda train: lk.lm('y ~ x', train)."
        )
    return model


def _fold_labels(data: pd.DataFrame, folds: Any, seed: int | None, stratify: Any) -> np.ndarray:
    if not (isinstance(folds, str) or pd.api.types.is_list_like(folds)):
        return splitting.folds(data, folds, seed, stratify)
    labels = splitting.row_labels("folds", folds, data)
    if labels.isna().any() or labels.nunique() < 2:
        raise LabkitError("folds needs a label for every row, and at least two distinct labels.")
    return labels.to_numpy()
