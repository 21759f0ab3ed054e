"""Scoring several models on one test set."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from labkit.data.summaries import row_weights
from labkit.errors import LabkitError, require_columns
from labkit.inference.anova import why_incomparable
from labkit.inference.tables import glance
from labkit.metrics import held_out, inputs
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
    models = named(models)
    # A labkit model records its response, so it sets the one that the others are scored on.
    leaders = [name for name in models if not is_scikit_learn(models[name])] or list(models)
    truth, event = held_out.observed(models[leaders[0]], test, response)
    predictions = {}
    for name, model in models.items():
        try:
            predictions[name] = held_out.predict_rows(model, test, truth)
            if name in leaders:
                _require_same_response(truth, event, *held_out.observed(model, test, response))
        except LabkitError as error:
            raise LabkitError(f"The model {name!r} cannot be scored. {error}") from None
    column = held_out.weights_column(models.values(), test, weights, event)
    counts = row_weights(test, column)
    rows, _, dropped = inputs.complete_rows(truth, pd.concat(predictions, axis=1), counts)

    fits = {name: final_model(models[name]) for name in models if not is_scikit_learn(models[name])}
    obstacle = why_incomparable(fit for fit in fits.values() if isinstance(fit, Fit))
    records = []
    for name, p in predictions.items():
        scores, notes = held_out.score_rows(truth[rows], p[rows], event, threshold, counts[rows])
        fit: Any = fits.get(name)
        has_aic = isinstance(fit, Fit) and fit.is_ml and fit.problem.family.has_likelihood
        why = obstacle if has_aic else "it is not fitted by maximum likelihood in labkit"
        criteria = dict.fromkeys(["aic", "bic"], np.nan) if why else glance(fit)[["aic", "bic"]]
        note = "; ".join([f"no AIC: {why}", *notes] if why else notes)
        records.append({"n": scores["n"], **criteria, **scores, "note": note})
    table = pd.DataFrame(records, pd.Index(list(models), name="model", tupleize_cols=False))
    table = table if table["note"].any() else table.drop(columns="note")
    return captioned(table, event, dropped, f"weights: {column}" if column else "")


def _require_same_response(truth: pd.Series, event: Any, other: pd.Series, its_event: Any) -> None:
    both = (truth.notna() & other.notna()).to_numpy()
    if not np.array_equal(truth[both], other[both]):
        raise LabkitError(
            f"It models {other.name}, and another models {truth.name}: these are different scales. "
            "Undo the transformation yourself, as in lk.rmse(test['y'], np.exp(fit.predict(test)))."
        )
    if its_event != event:
        raise LabkitError(
            f"The models have different events ({event} and {its_event}). Fit them with the same "
            "event=. A linear model has none: score it with lk.auc or lk.rmse."
        )


def named(models: Any) -> Mapping[str, Any]:
    """Refuse anything but a dict of one or more models."""
    if not isinstance(models, Mapping) or not models:
        raise LabkitError("Pass the models as a dict of names and fits: {'small': a, 'large': b}.")
    return models
