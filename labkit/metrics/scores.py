"""One number for how good predictions are: AUC, log loss, Brier score and RMSE."""

from itertools import permutations
from typing import Any

import numpy as np

from labkit.display import number
from labkit.errors import LabkitError
from labkit.metrics import inputs
from labkit.metrics.inputs import outcomes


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


def auc(truth: Any, probability: Any, event: Any = None, *, weights: Any = None) -> Score:
    """The area under the ROC curve: the chance that an event outranks a non-event.

    ``probability`` is that of the event, or any score that rises with it. Ties count half, and a
    result under 0.5 is never flipped. ``event`` is the class that the numbers predict, by default
    the second level of ``truth``. If you leave it out and they plainly predict the other class,
    an error asks for it. A DataFrame with one column per class gives Hand and Till's mean over
    the pairs of classes that occur. ``weights`` says how many cases each row stands for.

    The result is a float that shows its event and the number of incomplete rows left out. With
    only one class in ``truth`` it is NaN, and says so.

    >>> import labkit as lk
    >>> lk.auc(["No", "No", "Yes", "Yes"], [0.1, 0.6, 0.4, 0.9])
    0.75 (event: Yes)
    """
    from sklearn.metrics import roc_auc_score

    codes, numbers, w, event, dropped = outcomes(
        truth, probability, event, weights, ranks_only=True
    )
    areas = []
    for one, other in permutations(np.unique(codes), 2):
        if event is None or one == 1:
            pair = np.isin(codes, [one, other])
            scores = numbers[pair, one] if event is None else numbers
            areas.append(roc_auc_score(codes[pair] == one, scores, sample_weight=w[pair]))
    return _score(np.mean(areas or np.nan), event, dropped, "the truth has only one class")


def log_loss(truth: Any, probability: Any, event: Any = None, *, weights: Any = None) -> Score:
    """The mean of minus the log of the probability given to what happened. Lower is better.

    The arguments and result are as for ``auc``. Nothing is clipped, so a prediction that is
    certain and wrong makes the loss infinite.

    >>> import labkit as lk
    >>> lk.log_loss([0, 1], [0.5, 0.5])
    0.6931 (event: 1)
    """
    codes, p, weights, event, dropped = outcomes(truth, probability, event, weights)
    given = p[np.arange(len(p)), codes] if event is None else np.where(codes == 1, p, 1 - p)
    with np.errstate(divide="ignore"):
        loss = np.average(-np.log(given), weights=weights)
    return _score(loss, event, dropped, "something that happened was given probability 0")


def brier(truth: Any, probability: Any, event: Any = None, *, weights: Any = None) -> Score:
    """The mean squared gap between the probability and the 0/1 outcome. Lower is better.

    The arguments and result are as for ``auc``. With three or more classes, a row's squared gaps
    are summed over the classes.

    >>> import labkit as lk
    >>> lk.brier([0, 1, 1], [0.2, 0.6, None])
    0.1 (event: 1; 1 row with a missing value left out)
    """
    codes, p, weights, event, dropped = outcomes(truth, probability, event, weights)
    if p.ndim == 2 and p.shape[1] > 2:
        squares = ((p - np.eye(p.shape[1])[codes]) ** 2).sum(axis=1)
    else:
        squares = ((p if p.ndim == 1 else p[:, 1]) - codes) ** 2
    return _score(np.average(squares, weights=weights), event, dropped)


def rmse(truth: Any, predicted: Any, *, weights: Any = None) -> Score:
    """The root mean squared error of numeric predictions, in the units of ``truth``.

    The result is a float that shows how many incomplete rows were left out, if any were.
    ``weights`` is as for ``auc``.

    >>> import labkit as lk
    >>> lk.rmse([10, 20], [13, 16])
    3.536
    """
    actual, guessed = inputs.as_numbers(truth, "truth"), inputs.as_numbers(predicted, "predicted")
    rows, weights, dropped = inputs.complete_rows(truth, predicted, weights)
    if np.isinf(actual).any():
        raise LabkitError("The truth has infinite values, such as log(0). Drop or correct them.")
    value = np.sqrt(np.average((actual - guessed)[rows] ** 2, weights=weights))
    return _score(value, None, dropped, "a prediction is infinite")
