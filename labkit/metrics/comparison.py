"""Scoring several models on one test set."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from labkit.errors import LabkitError, listing, require_columns
from labkit.inference.tables import glance
from labkit.metrics.classes import classify, confusion
from labkit.metrics.curves import captioned
from labkit.metrics.scores import auc, brier, log_loss, rmse
from labkit.models.fit import Fit

CLASS_METRICS = ["accuracy", "kappa", "sensitivity", "specificity", "precision", "f1"]


def compare_models(
    models: Mapping[str, Any], test: pd.DataFrame, *, threshold: float = 0.5
) -> pd.DataFrame:
    """Score models on the same rows of ``test``, with one row of the table per model.

    ``models`` is a dict of names and fits or selection results, all of one response and event.
    A test row that any model cannot predict for a missing value is left out for all, and ``n``
    counts the rest. ``aic`` and ``bic`` come from the training rows. Classifiers get
    ``accuracy``, ``kappa``, ``sensitivity``, ``specificity``, ``precision`` and ``f1`` at
    ``threshold``, then ``auc``, ``log_loss`` and ``brier``; other models get ``rmse``, ``mae``
    and the test set's ``r_squared``.

    If a figure is NaN, a ``note`` column says why. AIC and BIC are NaN when they cannot be
    compared, as when the models were fitted to different rows.

    >>> import labkit as lk
    >>> cars = lk.load("mtcars")
    >>> fits = {name: lk.lm(f"mpg ~ {name}", cars.iloc[::2]) for name in ["wt", "hp"]}
    >>> lk.compare_models(fits, cars.iloc[1::2]).columns.tolist()
    ['n', 'aic', 'bic', 'rmse', 'mae', 'r_squared']
    """
    models = {name: final_model(model) for name, model in named(models).items()}
    require_columns(test)
    truths, predictions = {}, {}
    usable = np.ones(len(test), dtype=bool)
    for name, model in models.items():
        try:
            truths[name], predictions[name] = model.problem.observed(test), model.predict(test)
        except LabkitError as error:
            raise LabkitError(f"The model {name!r} cannot be scored. {error}") from None
        usable &= truths[name].notna().to_numpy()
        usable &= ~pd.DataFrame(predictions[name]).isna().to_numpy().any(axis=1)
        if not usable.any():
            raise LabkitError(f"No test row has all that {name!r} and the other models need.")
    if not usable.all():
        truths = {name: values[usable] for name, values in truths.items()}
        predictions = {name: values[usable] for name, values in predictions.items()}
    _require_one_response(models, truths)

    obstacle = why_aic_differs(model for model in models.values() if isinstance(model, Fit))
    rows, notes = [], []
    for name, model in models.items():
        criteria, why = _criteria(model, obstacle)
        if model.event is None and predictions[name].ndim == 1:
            scores, reasons = _number_scores(truths[name], predictions[name])
        else:
            scores, reasons = _class_scores(truths[name], predictions[name], model.event, threshold)
        rows.append({"n": usable.sum(), **criteria, **scores})
        notes.append("; ".join(why + reasons))
    table = pd.DataFrame(rows, pd.Index(list(models), name="model", tupleize_cols=False))
    if any(notes):
        table["note"] = notes
    return captioned(table, model.event, int((~usable).sum()))


def named(models: Any) -> Mapping[str, Any]:
    """Refuse anything but a dict of one or more models."""
    if not isinstance(models, Mapping) or not models:
        raise LabkitError("Pass the models as a dict of names and fits: {'small': a, 'large': b}.")
    return models


def final_model(result: Any) -> Any:
    """A search's chosen fit, or the result itself if it can predict."""
    model = result.fit if isinstance(getattr(result, "fit", None), Fit) else result
    if not all(hasattr(model, name) for name in ("predict", "problem", "event")):
        hint = " Choose one with .best('bic')." if hasattr(model, "best") else ""
        raise LabkitError(f"A fitted labkit model is needed, not {type(model).__name__}.{hint}")
    return model


def why_aic_differs(fits: Iterable[Fit]) -> str:
    """Why these fits' likelihoods cannot be compared, or nothing if they can."""
    problems = [fit.problem for fit in fits]
    for one, other in zip(problems, problems[1:]):
        if not one.data.index[one.design.rows].equals(other.data.index[other.design.rows]):
            return "fitted to different rows"
        if not (np.array_equal(one.y, other.y) and np.array_equal(one.weights, other.weights)):
            return "fitted to different responses or weights"
        if len({problem.family.base in ("gaussian", "gamma") for problem in (one, other)}) > 1:
            return "a density cannot be compared with a probability"
    return ""


def _require_one_response(models: dict[str, Any], truths: dict[str, pd.Series]) -> None:
    (first, truth), *others = truths.items()
    for name, other in others:
        if not (truth.equals(other) or np.array_equal(truth, other)):
            raise LabkitError(
                f"{first!r} models {truth.name} and {name!r} models {other.name}, so their scores "
                "are on different scales. Compare them in separate tables, or undo the "
                "transformation yourself, as in lk.rmse(test['y'], np.exp(fit.predict(test)))."
            )
        if models[name].event != models[first].event:
            events = (f"{key}: {model.event}" for key, model in models.items())
            raise LabkitError(
                f"The models have different events ({listing(events)}). Fit them with the same "
                "event=. A linear model has none: score it with lk.auc or lk.rmse."
            )


def _criteria(model: Any, obstacle: str) -> tuple[dict[str, float], list[str]]:
    """AIC and BIC, or the reason for having neither."""
    if not isinstance(model, Fit) or model.problem.method == "firth":
        obstacle = "the fit is penalised"
    elif model.problem.family.name.startswith("quasi"):
        obstacle = "a quasi family has no likelihood"
    if obstacle:
        return {"aic": np.nan, "bic": np.nan}, [f"no AIC: {obstacle}"]
    return glance(model)[["aic", "bic"]].to_dict(), []


def _number_scores(truth: pd.Series, predicted: pd.Series) -> tuple[dict[str, float], list[str]]:
    error, actual = rmse(truth, predicted), truth.to_numpy(dtype=float)
    varies = np.ptp(actual) > 0
    scores = {
        "rmse": error,
        "mae": np.abs(actual - predicted.to_numpy()).mean(),
        "r_squared": 1 - error**2 / actual.var() if varies else np.nan,
    }
    return scores, [] if varies else ["r_squared: the test response is constant"]


def _class_scores(
    truth: pd.Series, probability: Any, event: Any, threshold: float
) -> tuple[dict[str, float], list[str]]:
    if event is not None and probability.ndim == 2:
        probability = probability[event]
        probability.attrs["levels"] = tuple(truth.cat.categories)
    result = confusion(truth, classify(probability, threshold), event)
    scores = {score.__name__: score(truth, probability, event) for score in (auc, log_loss, brier)}
    reasons = {name: result.undefined.get(name) for name in CLASS_METRICS}
    reasons |= {name: score.reason for name, score in scores.items()}
    figures = result.metrics[CLASS_METRICS].to_dict() | scores
    return figures, [f"{name}: {why}" for name, why in reasons.items() if why]
