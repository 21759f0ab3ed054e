"""Scoring several models on one test set."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from labkit.errors import LabkitError, require_columns
from labkit.inference.tables import glance
from labkit.metrics import held_out
from labkit.metrics.curves import captioned
from labkit.metrics.held_out import final_model, is_scikit_learn
from labkit.models.fit import Fit


def compare_models(
    models: Mapping[str, Any],
    test: pd.DataFrame,
    *,
    threshold: float = 0.5,
    response: Any = None,
    weights: Any = None,
) -> pd.DataFrame:
    """Score models on the same rows of ``test``, with one row of the table per model.

    ``models`` is a dict of names and fits or selection results, all of one response and event.
    A test row that any model cannot predict for a missing value is left out for all, and ``n``
    counts the rest. ``aic`` and ``bic`` come from the training rows. Classifiers get
    ``accuracy``, ``kappa``, ``sensitivity``, ``specificity``, ``precision`` and ``f1`` at
    ``threshold``, then ``auc``, ``log_loss`` and ``brier``; other models get ``rmse``, ``mae``
    and the test set's ``r_squared``.

    A model may also be one of scikit-learn's, fitted on a data frame. It is scored on the labkit
    models' response or, if there are none, on the column named ``response``.

    If the models were fitted with a column of weights that ``test`` has too, each row counts by
    its weight, so a table of counts scores as it would with one row a person. ``weights`` names
    another column, and ``weights=False`` counts each row once.

    If a figure is NaN, a ``note`` column says why. AIC and BIC are NaN when they cannot be
    compared, as when the models were fitted to different rows.

    >>> import labkit as lk
    >>> cars = lk.load("mtcars")
    >>> fits = {name: lk.lm(f"mpg ~ {name}", cars.iloc[::2]) for name in ["wt", "hp"]}
    >>> lk.compare_models(fits, cars.iloc[1::2]).columns.tolist()
    ['n', 'aic', 'bic', 'rmse', 'mae', 'r_squared']
    """
    require_columns(test)
    models = {
        name: m if is_scikit_learn(m) else final_model(m) for name, m in named(models).items()
    }
    # A labkit model records its response, so it sets the one that the others are scored on.
    leaders = {name: model for name, model in models.items() if not is_scikit_learn(model)}
    responses, predictions = {}, {}
    try:
        for name, model in (leaders or models).items():
            responses[name] = truth, event = held_out.observed(model, test, response)
        for name, model in models.items():
            predictions[name] = held_out.predict_rows(model, test, truth)
    except LabkitError as error:
        raise LabkitError(f"The model {name!r} cannot be scored. {error}") from None
    classes = event is not None or any(values.ndim == 2 for values in predictions.values())
    column = held_out.weights_column(models.values(), test, weights, classes)
    counts = held_out.row_weights(test, column)
    usable = np.all([held_out.is_complete(truth, p, counts) for p in predictions.values()], axis=0)
    if not usable.any():
        raise LabkitError("No test row has all that the models need.")
    _require_one_response(responses, usable)

    obstacle = why_aic_differs(model for model in models.values() if isinstance(model, Fit))
    n = usable.sum() if column is None else counts[usable].sum()
    rows, notes = [], []
    for name, model in models.items():
        criteria, why = _criteria(model, obstacle)
        predicted = predictions[name][usable]
        scores, reasons = held_out.score_rows(
            truth[usable], predicted, event, threshold, counts[usable]
        )
        rows.append({"n": n, **criteria, **scores})
        notes.append("; ".join(f"{what}: {reason}" for what, reason in (why | reasons).items()))
    table = pd.DataFrame(rows, pd.Index(list(models), name="model", tupleize_cols=False))
    if any(notes):
        table["note"] = notes
    return captioned(table, event, int((~usable).sum()), f"weights: {column}" if column else "")


def named(models: Any) -> Mapping[str, Any]:
    """Refuse anything but a dict of one or more models."""
    if not isinstance(models, Mapping) or not models:
        raise LabkitError("Pass the models as a dict of names and fits: {'small': a, 'large': b}.")
    return models


def why_aic_differs(fits: Iterable[Fit]) -> str:
    """Why these fits' likelihoods cannot be compared, or nothing if they can."""
    problems = [fit.problem for fit in fits]
    for one, other in zip(problems, problems[1:]):
        if not one.data.index[one.design.rows].equals(other.data.index[other.design.rows]):
            return "fitted to different rows"
        if not (np.array_equal(one.y, other.y) and np.array_equal(one.weights, other.weights)):
            return "fitted to different responses or weights"
        if len({problem.family.is_continuous for problem in (one, other)}) > 1:
            return "a density cannot be compared with a probability"
    return ""


def _require_one_response(responses: dict[str, tuple[pd.Series, Any]], rows: np.ndarray) -> None:
    (first, (truth, event)), *others = responses.items()
    for name, (other, other_event) in others:
        if not np.array_equal(truth[rows], other[rows]):
            raise LabkitError(
                f"{first!r} models {truth.name} and {name!r} models {other.name}, so their scores "
                "are on different scales. Compare them in separate tables, or undo the "
                "transformation yourself, as in lk.rmse(test['y'], np.exp(fit.predict(test)))."
            )
        if other_event != event:
            raise LabkitError(
                f"The models have different events ({first}: {event}, {name}: {other_event}). Fit "
                "them with the same event=. A linear model has none: score it with lk.auc or "
                "lk.rmse."
            )


def _criteria(model: Any, obstacle: str) -> tuple[dict[str, float], dict[str, str]]:
    """AIC and BIC, or the reason for having neither."""
    if is_scikit_learn(model):
        obstacle = "it is not a labkit model"
    elif not isinstance(model, Fit) or not model.is_ml:
        obstacle = "the fit is penalised"
    elif model.problem.family.name.startswith("quasi"):
        obstacle = "a quasi family has no likelihood"
    if obstacle:
        return {"aic": np.nan, "bic": np.nan}, {"no AIC": obstacle}
    return glance(model)[["aic", "bic"]].to_dict(), {}
