"""From a GLM's left side to its y: numbers, two classes, or successes out of trials."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from labkit.data.levels import as_factor, choose_event, level_name, used_levels
from labkit.errors import LabkitError, listing, warn
from labkit.formula.coding import Coding
from labkit.formula.transforms import has_text, numbers
from labkit.models.families import Array, is_whole
from labkit.models.problem import Problem


def read_response(problem: Problem, label: str, value: Any) -> Problem:
    is_binomial, is_factor = problem.family.is_binomial, isinstance(value, pd.Categorical)
    if is_binomial and (is_factor or (value.ndim == 1 and not ((value > 0) & (value < 1)).any())):
        return _two_classes(problem, label, read_classes(value))
    if problem.named_level is not None:
        raise LabkitError("Only a binomial model of two classes has an event. Remove event=.")
    if is_binomial:
        return _grouped(problem, label, value)
    if has_text(value):
        levels = used_levels(value)
        raise LabkitError(
            f"The response {label} holds classes ({listing(levels, 5)}), not numbers. Two classes "
            "need family='binomial' (in lk.glm, not lk.lm), and more need lk.multinomial. Or "
            f'model one class as 0 and 1 with I({label} == "{levels[-1]}").'
        )
    y = numbers(value).ravel()
    if len(y) != len(value):
        raise LabkitError(f"{label} has several columns, which only family='binomial' takes.")
    if objection := problem.family.objection(y):
        raise LabkitError(f"{label} {objection}")
    return replace(problem, y=y)


def read_classes(value: Any) -> pd.Categorical:
    """A response as a factor, in which the number 1.0 is the class 1."""
    classes = as_factor(value)
    are_counts = classes.categories.dtype.kind == "f" and (classes.categories % 1 == 0).all()
    return classes.rename_categories(int) if are_counts else classes


def _two_classes(problem: Problem, label: str, classes: pd.Categorical) -> Problem:
    if len(levels := used_levels(classes)) != 2:
        remedy = "Merge them, use lk.multinomial, or for counts write cbind(successes, failures)."
        remedy = remedy if len(levels) > 2 else "Check the filter or split that made the data."
        found = f"{label} has {len(levels):,} ({listing(map(level_name, levels), 6)})"
        raise LabkitError(f"A binomial response needs two classes, but {found}. {remedy}")
    event = choose_event(levels, problem.named_level)
    pair = (levels[0] if levels[1] == event else levels[1], event)
    y, family = Coding(label, pair).codes(classes), replace(problem.family, binary=True)
    return replace(problem, y=y.astype(float), levels=pair, named_level=event, family=family)


def _grouped(problem: Problem, label: str, value: Array) -> Problem:
    if value.ndim == 2:
        if value.shape[1] != 2 or (value < 0).any() or not value.any():
            raise LabkitError(f"{label} must be cbind(successes, failures), with none negative.")
        trials = value.sum(axis=1)
        y = value[:, 0] / np.where(trials > 0, trials, 1)
        problem = replace(problem, weights=problem.weights * trials, trials=trials)
    else:
        y, trials = value, problem.weights
        if y.min() < 0 or y.max() > 1:
            raise LabkitError(f"{label} must be two classes or proportions from 0 to 1. Recode it.")
    if problem.family.has_likelihood and not is_whole(y * trials, 1e-3):
        advice = "Give each row's number of trials as weights=, or use family='quasibinomial'."
        if problem.given_weights is None and value.ndim == 1:
            raise LabkitError(f"{label} holds proportions. {advice}")
        warn(f"{label} does not give whole numbers of successes. {advice}")
    return replace(problem, y=y, family=replace(problem.family, binary=False))
