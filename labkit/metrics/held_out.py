"""Any model's predictions for rows that it has not seen, and their scores."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from labkit.data.levels import as_factor, sort_levels
from labkit.errors import LabkitError, require_columns
from labkit.metrics import inputs, scores
from labkit.metrics.classes import MAIN_RATES, classify, confusion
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
        raise LabkitError("Fit a scikit-learn model first, on a data frame of predictors alone.")
    require_columns(rows, names)
    x = rows[names].reset_index(drop=True).dropna()
    if not hasattr(model, "classes_"):
        predicted = pd.Series(model.predict(x).ravel(), x.index)
    elif hasattr(model, "predict_proba"):
        predicted = pd.DataFrame(model.predict_proba(x), x.index, model.classes_.tolist())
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
    classes = np.asarray(getattr(model, "classes_", [])).tolist()
    if rows[response].dtype == "category":  # its declared order says which is second
        classes = [level for level in rows[response].cat.categories if level in classes]
    else:
        classes = sort_levels(classes)
    return rows[response], classes[1] if len(classes) == 2 else None


def weights_column(models: Iterable[Any], rows: pd.DataFrame, weights: Any, event: Any) -> Any:
    """The column that weights the rows: the one named, or else the one all models were given."""
    if weights is not None:
        return weights or None
    names = {None if is_scikit_learn(model) else _weights_name(model) for model in models}
    found = [name for name in rows.columns if name in names]
    if found and len(names) > 1 and event is not None:
        raise LabkitError(
            f"Only some of the models were fitted with the weights {found[0]!r}. If they count "
            f"the cases in a row, give weights={found[0]!r}; if not, weights=False."
        )
    return found[0] if found and len(names) == 1 else None


def _weights_name(model: Any) -> Any:
    """The column of a model's weights, whether it was given the name or the values."""
    given, data = final_model(model).problem.given_weights, final_model(model).problem.data
    if not isinstance(given, np.ndarray):
        return given
    return next((name for name in data if data[name].tolist() == given.tolist()), None)


def score_rows(truth: pd.Series, p: Any, event: Any, threshold: float, weights: Any) -> Any:
    """The scores of these predictions, and the reason for each that is NaN."""
    rows, counts, _ = inputs.complete_rows(truth, p, weights)
    if event is None and p.ndim == 1:
        error, actual = scores.rmse(truth, p, weights=weights), truth[rows].to_numpy(float)
        variance = np.cov(actual, aweights=counts, bias=True) if np.ptp(actual) else np.nan
        mae = np.average(np.abs(actual - p[rows]), weights=counts)
        figures = {"rmse": error, "mae": mae, "r_squared": 1 - error**2 / variance}
        reasons = {"r_squared": "the test response is constant"}
    else:
        classes = p.columns if p.ndim == 2 else as_factor(truth).categories
        levels = None if event is None else sorted(classes, key=lambda level: level == event)
        p = p[event] if event is not None and p.ndim == 2 else p
        result = confusion(truth, classify(p, threshold, levels=levels), event, weights=weights)
        figures = result.metrics[["accuracy", "kappa", *MAIN_RATES]].to_dict()
        reasons = dict(result.undefined)
        for score in (scores.auc, scores.log_loss, scores.brier):
            figures[score.__name__] = value = score(truth, p, event, weights=weights)
            reasons[score.__name__] = value.reason
    undefined = [name for name in reasons if not np.isfinite(figures.get(name, 0))]
    return {"n": counts.sum(), **figures}, [f"{name}: {reasons[name]}" for name in undefined]
