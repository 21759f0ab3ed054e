"""Which fold each row is in, and whether those folds can be used."""

from typing import Any

import numpy as np
import pandas as pd

from labkit.data.levels import as_factor, level_name
from labkit.data.random import RStream
from labkit.data.splitting import draw_folds
from labkit.errors import LabkitError, listing, require_choice
from labkit.models.problem import Problem, per_row
from labkit.selection.penalised.cross_validation import MEASURES


def assign_folds(
    problem: Problem, folds: Any, measure: str, stream: RStream, strata: np.ndarray | None = None
) -> pd.Categorical:
    """The fold of each fitted row, from a count, a column's name or labels."""
    if not (isinstance(folds, str) or pd.api.types.is_list_like(folds)):
        labels = pd.Categorical(draw_folds(len(problem.y), folds, stream, strata))
    elif isinstance(folds, str) and folds in problem.design.inputs:
        raise LabkitError(f"{folds} labels the folds. Take it out of the formula with - {folds}.")
    else:
        given = per_row("folds", folds, problem.data).iloc[problem.design.rows]
        labels = as_factor(given).remove_unused_categories()
    if labels.isna().any() or len(labels.categories) < 2:
        raise LabkitError("folds needs a label for every row, and at least two distinct labels.")
    _require_usable(problem, labels, measure)
    return labels


def _require_usable(problem: Problem, labels: pd.Categorical, measure: str) -> None:
    """Refuse folds that would leave a model that cannot be fitted, or a score undefined."""
    require_choice("measure", measure, MEASURES)
    if (empty := labels.categories[_per_fold(problem, labels, 1) == 0]).size:
        raise LabkitError(f"Every weight in fold {listing(empty)} is zero. Drop those rows.")
    if problem.family.is_binomial:
        _require_both_classes(problem, labels, in_each_fold=measure == "auc")
    elif measure in ("class", "auc"):
        raise LabkitError(f"measure={measure!r} is for family='binomial'. Use 'deviance'.")
    else:
        _require_variation(problem, labels)


def _per_fold(problem: Problem, labels: pd.Categorical, values: Any) -> np.ndarray:
    """Each fold's total, over the rows that have some weight."""
    return np.bincount(
        labels.codes, np.where(problem.weights > 0, values, 0), len(labels.categories)
    )


def _require_variation(problem: Problem, labels: pd.Categorical) -> None:
    response = problem.y - problem.offset if problem.family.is_linear else problem.y
    # Of two rows from different folds, one stays in whichever fold is held out.
    for fold in 0, 1:
        row = np.argmax((problem.weights > 0) & (labels.codes == fold))
        others = _per_fold(problem, labels, response != response[row])
        if others.max() == others.sum():
            raise LabkitError(
                f"Holding out fold {labels.categories[others.argmax()]} leaves a response that "
                "never varies. Cross-validation needs its other values in at least two folds."
            )


def _require_both_classes(problem: Problem, labels: pd.Categorical, in_each_fold: bool) -> None:
    y, names, trials = problem.y, labels.categories, 1 if problem.levels else problem.weights
    for level, share in zip(problem.levels or ("failure", "success"), (1 - y, y)):
        held = _per_fold(problem, labels, share * trials).round()
        left, absent = held.sum() - held, names[held == 0]
        if left.min() < 2:
            cause = f"holding out fold {names[left.argmin()]} leaves {left.min():.0f} to fit with"
        elif in_each_fold and len(absent):
            cause = "the AUC needs both classes in every fold"
        else:
            continue
        if len(absent):
            cause += f", and there are none in fold(s) {listing(absent)}"
        raise LabkitError(
            f"The class {level_name(level)} is too rare for these folds: it has {held.sum():.0f} "
            f"case(s), {cause}. Use stratified folds, from "
            "lk.folds(data, k, stratify=...), or fewer of them, or get more data."
        )
