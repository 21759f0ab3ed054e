"""The metrics that come from a table of counts, with predictions in rows and truth in columns."""

from typing import Any

import numpy as np
from scipy import special

WHY_UNDEFINED = {
    "kappa": "the truth and the predictions are all one class",
    "mcnemar_p_value": "two classes are never mistaken for each other",
    **dict.fromkeys(["sensitivity", "recall"], "no row is truly {}"),
    "specificity": "every row is truly {}",
    **dict.fromkeys(["pos_pred_value", "precision"], "no row is predicted {}"),
    "neg_pred_value": "every row is predicted {}",
    "f1": "it needs both precision and recall",
    "balanced_accuracy": "it needs both sensitivity and specificity",
}


def why_undefined(metrics: dict[str, float], event: Any) -> dict[str, str]:
    """The reason for each metric that is NaN."""
    subject = "one of the classes" if event is None else repr(event)
    undefined = [name for name, value in metrics.items() if np.isnan(value)]
    return {name: WHY_UNDEFINED[name].format(subject) for name in undefined}


def count_pairs(true: np.ndarray, predicted: np.ndarray, k: int, weights: Any = None) -> np.ndarray:
    """The (k, k) table, from each row's true and predicted positions among the classes."""
    return np.bincount(predicted * k + true, weights, minlength=k * k).reshape(k, k)


def class_counts(counts: np.ndarray) -> dict[str, np.ndarray]:
    """True and false positives and negatives, with each class in turn as the event."""
    tp = counts.diagonal()
    fp, fn = counts.sum(axis=1) - tp, counts.sum(axis=0) - tp
    return {"tp": tp, "fp": fp, "fn": fn, "tn": counts.sum() - tp - fp - fn}


def event_rates(counts: np.ndarray, levels: list[Any], event: Any) -> dict[str, float]:
    """The event's ``rates``, or their means over the classes if there is no event."""
    return {
        name: values.mean() if event is None else values[levels.index(event)]
        for name, values in rates(**class_counts(counts)).items()
    }


def kappa(counts: np.ndarray) -> float:
    """Cohen's kappa: the accuracy, on a scale where chance is 0 and no mistake is 1."""
    shares = counts / counts.sum()
    chance = shares.sum(axis=0) @ shares.sum(axis=1)
    return (shares.trace() - chance) / (1 - chance) if chance < 1 else np.nan


def rates(tp: np.ndarray, fp: np.ndarray, fn: np.ndarray, tn: np.ndarray) -> dict[str, np.ndarray]:
    """The metrics of one class against the rest, from arrays of counts. 0/0 is NaN."""
    n = tp + fp + fn + tn
    with np.errstate(invalid="ignore"):
        recall, specificity, precision = tp / (tp + fn), tn / (tn + fp), tp / (tp + fp)
        return {
            "sensitivity": recall,
            "specificity": specificity,
            "pos_pred_value": precision,
            "neg_pred_value": tn / (tn + fn),
            "precision": precision,
            "recall": recall,
            "f1": np.where(np.isnan(precision + recall), np.nan, 2 * tp / (2 * tp + fp + fn)),
            "prevalence": (tp + fn) / n,
            "detection_rate": tp / n,
            "detection_prevalence": (tp + fp) / n,
            "balanced_accuracy": (recall + specificity) / 2,
        }


def exact_interval(successes: Any, trials: Any) -> tuple[Any, Any]:
    """Clopper and Pearson's 95% interval for a proportion, as R's binom.test gives it."""
    failures = trials - successes
    low = np.where(successes > 0, special.betaincinv(successes, failures + 1, 0.025), 0.0)
    high = np.where(failures > 0, special.betaincinv(successes + 1, failures, 0.975), 1.0)
    return low, high
