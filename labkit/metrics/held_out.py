"""Any model's predictions for rows that it has not seen, and their scores."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from labkit.data.levels import as_factor, used_levels
from labkit.errors import LabkitError, require_columns
from labkit.metrics import counts, inputs
from labkit.metrics.classes import classify
from labkit.metrics.scores import auc_of, brier_of, log_loss_of, prediction_errors
from labkit.models.fit import Fit


def final_model(result: Any) -> Any:
    """A search's chosen fit, or the result itself if it can predict."""
    model = result.fit if isinstance(getattr(result, "fit", None), Fit) else result
    if not all(hasattr(model, name) for name in ("predict", "problem", "event")):
        hint = " Choose one with .best('bic')." if hasattr(model, "best") else ""
        raise LabkitError(f"A fitted labkit model is needed, not {type(model).__name__}.{hint}")
    return model


def is_scikit_learn(model: Any) -> bool:
    return hasattr(model, "get_params")


def predict_rows(model: Any, rows: pd.DataFrame, truth: pd.Series) -> Any:
    """Numbers, the event's probability or a table of every class's; NaN where a row has a gap."""
    if not is_scikit_learn(model):
        return final_model(model).predict(rows)
    names = list(getattr(model, "feature_names_in_", []))
    if not names or truth.name in names:
        raise LabkitError(
            "Fit a scikit-learn model first, on a data frame of the predictors alone: "
            "model.fit(train[['a', 'b']], train['y'])."
        )
    require_columns(rows, names)
    complete = inputs.complete_rows(rows[names].notna().all(axis=1).to_numpy())
    x, positions = rows.loc[complete, names], np.flatnonzero(complete)
    if not hasattr(model, "classes_"):
        predicted = pd.Series(model.predict(x).ravel(), positions)
    elif hasattr(model, "predict_proba"):
        predicted = pd.DataFrame(model.predict_proba(x), positions, model.classes_.tolist())
    else:
        raise LabkitError("It gives no probabilities. Wrap it in CalibratedClassifierCV.")
    return predicted.reindex(range(len(rows))).set_axis(rows.index)


def observed(model: Any, rows: pd.DataFrame, response: Any) -> tuple[pd.Series, Any]:
    """The response in these rows, and the event. Only a labkit model records its own."""
    if not is_scikit_learn(model):
        return final_model(model).problem.observed(rows), final_model(model).event
    if response is None:
        raise LabkitError("A scikit-learn model does not record its response: give response=.")
    require_columns(rows, [response])
    if len(getattr(model, "classes_", [])) != 2:
        return rows[response], None
    classes = as_factor(rows[response])
    declared = classes.categories if len(classes.categories) == 2 else model.classes_
    return rows[response], inputs.two_levels(used_levels(classes), declared.tolist(), None)[1]


def weights_column(models: Iterable[Any], rows: pd.DataFrame, weights: Any, classes: bool) -> Any:
    """The column that weights the rows: the one named, or else the one all models were given."""
    if weights is not None:
        return weights or None
    names = {_fitted_weights(model) for model in models}
    found = names.intersection(rows.columns)
    if found and len(names) > 1 and classes:
        raise LabkitError(
            f"Only some of the models were fitted with the weights {min(found)!r}. If they count "
            f"the cases in a row, give weights={min(found)!r}; if not, weights=False."
        )
    return found.pop() if found and len(names) == 1 else None


def _fitted_weights(model: Any) -> Any:
    """The name of a model's weights, whether it was given the name or the column's values."""
    problem = None if is_scikit_learn(model) else final_model(model).problem
    if problem is None or not isinstance(problem.given_weights, np.ndarray):
        return problem and problem.given_weights
    given = problem.given_weights.tolist()
    return next((name for name, column in problem.data.items() if column.tolist() == given), None)


def row_weights(rows: pd.DataFrame, column: Any) -> np.ndarray:
    """Each row's weight, NaN where it is missing."""
    if column is None:
        return np.ones(len(rows))
    require_columns(rows, [column])
    weights = inputs.as_numbers(rows[column], f"The weights column {column!r}")
    if (weights < 0).any() or not (weights > 0).any():
        raise LabkitError(f"The weights in {column!r} must not be negative, or all zero.")
    return weights


def is_complete(truth: pd.Series, predicted: Any, weights: np.ndarray) -> np.ndarray:
    """Which rows have a true value, a prediction and a weight."""
    present = pd.DataFrame(predicted).notna().all(axis=1).to_numpy()
    return present & truth.notna().to_numpy() & ~np.isnan(weights)


def score_rows(
    truth: pd.Series, predicted: Any, event: Any, threshold: float, weights: np.ndarray
) -> tuple[dict[str, float], dict[str, str]]:
    """The scores of complete rows, each counted by its weight, and the reason for any NaN."""
    used = inputs.complete_rows(weights > 0)
    truth, predicted, weights = truth[used], predicted[used], weights[used]
    if event is None and predicted.ndim == 1:
        return _number_scores(truth, predicted, weights)
    if event is not None and predicted.ndim == 2:
        inputs.recode(as_factor(truth), predicted.columns.tolist())  # the classes must agree
        predicted = predicted[event]
    rows = replace(inputs.outcomes(truth, predicted, event), weights=weights)
    called = classify(predicted, threshold).cat.codes.to_numpy(dtype=int)
    table = counts.count_pairs(rows.codes, called, len(rows.levels), weights)
    rates = counts.event_rates(table, rows.levels, rows.event)
    figures = {"accuracy": table.trace() / table.sum(), "kappa": counts.kappa(table)}
    figures |= {name: rates[name] for name in ("sensitivity", "specificity", "precision", "f1")}
    scores = {"auc": auc_of(rows), "log_loss": log_loss_of(rows), "brier": brier_of(rows)}
    reasons = {name: score.reason for name, score in scores.items() if score.reason}
    return figures | scores, counts.why_undefined(figures, event) | reasons


def _number_scores(
    truth: pd.Series, predicted: pd.Series, weights: np.ndarray
) -> tuple[dict[str, float], dict[str, str]]:
    errors = prediction_errors(truth, predicted)
    squared_error, actual = np.average(errors**2, weights=weights), truth.to_numpy(dtype=float)
    variance = np.cov(actual, aweights=weights, bias=True)
    varies = np.ptp(actual) > 0
    scores = {
        "rmse": np.sqrt(squared_error),
        "mae": np.average(np.abs(errors), weights=weights),
        "r_squared": 1 - squared_error / variance if varies else np.nan,
    }
    return scores, {} if varies else {"r_squared": "the test response is constant"}
