"""Choosing a penalty by cross-validation: the measures of error, and the result."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from labkit.display import Report, progress
from labkit.errors import require_choice
from labkit.models.problem import Problem
from labkit.selection.calls import user_call
from labkit.selection.penalised.results import LassoFit, Penalised, PenalisedPath

MEASURES = {
    "deviance": "Mean deviance",
    "mse": "Mean squared error",
    "mae": "Mean absolute error",
    "class": "Misclassification rate",
    "auc": "Area under the ROC curve",
}
LEAST_PROBABILITY = 1e-5  # as in glmnet, so that one confident mistake cannot decide


def row_errors(problem: Problem, rows: np.ndarray, eta: np.ndarray, measure: str) -> np.ndarray:
    """The errors (m, rows) of the linear predictors ``eta`` (m, rows), one row per penalty."""
    y, family, mu = problem.y[rows], problem.family, problem.family.mean(eta)
    if measure == "deviance":
        if family.is_binomial:
            mu = mu.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
        return family.unit_deviance(y, mu)
    if measure == "class":
        return np.where(eta > 1e-9, 1 - y, y)  # even odds, give or take rounding, predict no event
    if measure == "auc":
        return np.outer(_aucs(y, eta, problem.weights[rows]), np.ones(len(y)))
    errors = (y - mu) ** 2 if measure == "mse" else np.abs(y - mu)
    return 2 * errors if family.is_binomial else errors  # glmnet adds up both classes' errors


def _aucs(y: np.ndarray, eta: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each penalty's AUC. A row counts once as an event and once not, as y may be a share."""
    from sklearn.metrics import roc_auc_score

    is_event = np.tile(np.repeat([True, False], len(y)), (len(eta), 1))
    shares = np.append(weights * y, weights * (1 - y))
    return roc_auc_score(is_event.T, np.tile(eta, 2).T, average=None, sample_weight=shares)


def validate(
    path: PenalisedPath,
    labels: pd.Categorical,
    measure: str,
    predict: Callable[[np.ndarray], np.ndarray],
    equal_folds: bool = False,
) -> "CrossValidation":
    """Score a path. ``predict(held_out)`` gives a fold's linear predictors, from the other rows.

    Unless the folds count equally, glmnet's rules hold: they count by their weight, and with under
    three rows a fold the standard error is taken over the rows instead.
    """
    by_row = len(labels) < 3 * len(labels.categories) and measure != "auc" and not equal_folds
    problem, errors, sizes = path.problem, [], []
    for fold in progress(range(len(labels.categories)), "Folds"):
        rows = labels.codes == fold
        each, weights = row_errors(problem, rows, predict(rows), measure), problem.weights[rows]
        errors += list(each.T) if by_row else [each @ weights / weights.sum()]
        sizes += list(weights) if by_row else [1 if equal_folds else weights.sum()]
    error = np.average(errors, axis=0, weights=sizes)
    variance = np.average((errors - error) ** 2, axis=0, weights=sizes)
    se = np.sqrt(variance / (np.count_nonzero(sizes) - 1))
    table = {"lambda": path.lambdas, "nonzero": path.nonzero, "error": error, "se": se}
    return CrossValidation(problem, path.method, path, pd.DataFrame(table), measure, labels)


@dataclass(frozen=True, repr=False, eq=False)
class CrossValidation(Penalised):
    """A penalty chosen by cross-validation.

    ``table`` has a row per penalty, largest first: ``lambda``, ``nonzero``, ``error`` and ``se``.
    ``path`` is the path on all the rows, and ``folds`` is each fitted row's fold. ``coef`` and
    ``predict`` use ``lambda_1se``, as R's do; ``best("min")`` is the model at ``lambda_min``.
    """

    path: PenalisedPath
    table: pd.DataFrame
    measure: str
    folds: pd.Categorical

    @property
    def choices(self) -> pd.DataFrame:
        """The table's rows for the two usual penalties, labelled ``min`` and ``1se``."""
        error = self.table["error"].to_numpy() * (-1 if self.measure == "auc" else 1)
        least = error.min() + 1e-12 * abs(error.min())  # a tie goes to the larger penalty
        best = np.argmax(error <= least)
        simplest = np.argmax(error <= least + self.table["se"].iloc[best])
        return self.table.iloc[[best, simplest]].set_axis(["min", "1se"])

    @property
    def lambda_min(self) -> float:
        """The penalty with the best score."""
        return float(self.choices.loc["min", "lambda"])

    @property
    def lambda_1se(self) -> float:
        """The largest penalty whose score is within one standard error of the best."""
        return float(self.choices.loc["1se", "lambda"])

    @property
    def coef(self) -> pd.Series:
        return self.best().coef

    def best(self, rule: str = "1se") -> LassoFit:
        """The model at ``lambda_1se``, or with ``"min"`` at ``lambda_min``."""
        require_choice("rule", rule, ("1se", "min"))
        return self.path.at(self.choices.loc[rule, "lambda"])

    @user_call
    def predict(
        self, new: pd.DataFrame | None = None, scale: str = "response", *, penalty: Any = "1se"
    ) -> pd.Series:
        """Predictions at ``penalty``: ``"1se"``, ``"min"`` or any positive number."""
        model = self.best(penalty) if isinstance(penalty, str) else self.path.at(penalty)
        return model.predict(new, scale)

    def summary(self) -> Report:
        at_end = self.lambda_min == self.table["lambda"].iloc[-1]
        caution = "The best penalty is the smallest tried: a smaller one may do better."
        scores = f"{MEASURES[self.measure]} over {len(self.folds.categories)} folds"
        return Report(self.heading, scores, self.choices, caution if at_end else "")
