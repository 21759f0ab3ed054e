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

REMEDY = "Use stratified folds, from lk.folds(data, k, stratify=...), or get more data."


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
    if measure in ("class", "auc") and not problem.family.is_binomial:
        raise LabkitError(f"measure={measure!r} is for family='binomial'. Use 'deviance'.")
    response = problem.y - problem.offset if problem.family.is_linear else problem.y
    used = problem.weights > 0
    if len(empty := labels.categories.difference(labels[used])):
        raise LabkitError(f"Every weight in fold {listing(empty)} is zero. Drop those rows.")
    for fold, name in enumerate(labels.categories):
        held_out, kept = used & (labels.codes == fold), used & (labels.codes != fold)
        if problem.family.is_binomial:
            _require_both_classes(problem, kept, 2, f"holding out fold {name} leaves")
        elif np.ptp(response[kept]) == 0:
            raise LabkitError(f"Without fold {name}, the response never varies. {REMEDY}")
        if measure == "auc":
            _require_both_classes(problem, held_out, 1, f"for an AUC, fold {name} has")


def _require_both_classes(problem: Problem, rows: np.ndarray, least: int, cause: str) -> None:
    y, trials = problem.y[rows], 1 if problem.levels else problem.weights[rows]
    for level, share in zip(problem.levels or ("failure", "success"), (1 - y, y)):
        if (cases := round(np.sum(share * trials))) < least:
            raise LabkitError(f"Too few cases of {level_name(level)}: {cause} {cases}. {REMEDY}")
