"""One number for how good predictions are: AUC, log loss, Brier score and RMSE."""

from itertools import permutations
from typing import Any

import numpy as np

from labkit.display import number
from labkit.errors import LabkitError
from labkit.metrics import inputs
from labkit.metrics.inputs import Outcomes


class Score(float):
    """A float that, when shown, says which class was the event, what was left out, and why NaN."""

    event: Any = None
    n_missing: int = 0
    reason: str = ""

    def __repr__(self) -> str:
        notes = inputs.caption(self.event, self.n_missing, self.reason)
        return number(float(self)) + (f" ({notes})" if notes else "")


def _score(value: Any, event: Any, n_missing: int, reason: str = "") -> Score:
    score = Score(value)
    score.event, score.n_missing = event, n_missing
    score.reason = "" if np.isfinite(value) else reason
    return score


def auc(truth: Any, probability: Any, event: Any = None) -> Score:
    """The area under the ROC curve: the chance that an event outranks a non-event.

    ``probability`` is that of the event, or any score that rises with it. Ties count half, and a
    result under 0.5 is never flipped. ``event`` is the class that the numbers predict, by default
    the second level of ``truth``. If you leave it out and they plainly predict the other class,
    an error asks for it. A DataFrame with one column per class gives Hand and Till's mean over
    the pairs of classes that occur.

    The result is a float that shows its event and the number of incomplete rows left out. With
    only one class in ``truth`` it is NaN, and says so.

    >>> import labkit as lk
    >>> lk.auc(["No", "No", "Yes", "Yes"], [0.1, 0.6, 0.4, 0.9])
    0.75 (event: Yes)
    """
    return auc_of(inputs.outcomes(truth, probability, event, ranks_only=True))


def auc_of(rows: Outcomes) -> Score:
    from sklearn.metrics import roc_auc_score

    areas = []
    for one, other in permutations(np.unique(rows.codes), 2):
        if rows.event is None or one == 1:
            pair = np.isin(rows.codes, [one, other])
            weights = None if rows.weights is None else rows.weights[pair]
            truth, scores = rows.codes[pair] == one, rows.probabilities[pair, one]
            areas.append(roc_auc_score(truth, scores, sample_weight=weights))
    area = np.mean(areas) if areas else np.nan
    return _score(area, rows.event, rows.n_missing, "the truth has only one class")


def log_loss(truth: Any, probability: Any, event: Any = None) -> Score:
    """The mean of minus the log of the probability given to what happened. Lower is better.

    The arguments and result are as for ``auc``. Nothing is clipped, so a prediction that is
    certain and wrong makes the loss infinite.

    >>> import labkit as lk
    >>> lk.log_loss([0, 1], [0.5, 0.5])
    0.6931 (event: 1)
    """
    return log_loss_of(inputs.outcomes(truth, probability, event))


def log_loss_of(rows: Outcomes) -> Score:
    given = rows.probabilities[np.arange(len(rows.codes)), rows.codes]
    with np.errstate(divide="ignore"):
        loss = np.average(-np.log(given), weights=rows.weights)
    reason = "something that happened was given probability 0"
    return _score(loss, rows.event, rows.n_missing, reason)


def brier(truth: Any, probability: Any, event: Any = None) -> Score:
    """The mean squared gap between the probability and the 0/1 outcome. Lower is better.

    The arguments and result are as for ``auc``. With three or more classes, a row's squared gaps
    are summed over the classes.

    >>> import labkit as lk
    >>> lk.brier([0, 1, 1], [0.2, 0.6, None])
    0.1 (event: 1; 1 row with a missing value left out)
    """
    return brier_of(inputs.outcomes(truth, probability, event))


def brier_of(rows: Outcomes) -> Score:
    squares = (rows.probabilities - np.eye(len(rows.levels))[rows.codes]) ** 2
    by_row = squares[:, 1] if len(rows.levels) == 2 else squares.sum(axis=1)
    return _score(np.average(by_row, weights=rows.weights), rows.event, rows.n_missing)


def rmse(truth: Any, predicted: Any) -> Score:
    """The root mean squared error of numeric predictions, in the units of ``truth``.

    The result is a float that shows how many incomplete rows were left out, if any were.

    >>> import labkit as lk
    >>> lk.rmse([10, 20], [13, 16])
    3.536
    """
    errors = prediction_errors(truth, predicted)
    rows = inputs.complete_rows(~np.isnan(errors))
    value = np.sqrt(np.mean(errors[rows] ** 2))
    return _score(value, None, int((~rows).sum()), "a prediction is infinite")


def prediction_errors(truth: Any, predicted: Any) -> np.ndarray:
    """The truth less the predictions, NaN where either is missing."""
    actual, guessed = inputs.as_numbers(truth, "truth"), inputs.as_numbers(predicted, "predicted")
    inputs.require_same_rows(truth, predicted)
    if np.isinf(actual).any():
        raise LabkitError("The truth has infinite values, such as log(0). Drop or correct them.")
    return actual - guessed
