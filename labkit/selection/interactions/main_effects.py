"""The main effects from which the hierarchical lasso and RAMP form their products."""

from dataclasses import replace

import numpy as np
import pandas as pd

from labkit.errors import LabkitError, listing, require_choice
from labkit.models.linear import LinearFit
from labkit.models.problem import Problem
from labkit.selection.penalised.lasso import prepare_lasso
from labkit.selection.penalised.paths import repeats


def prepare_main_effects(
    formula: str, data: pd.DataFrame, family: str, hierarchy: str, event: object
) -> Problem:
    """A problem whose formula lists main effects, among which products are to be sought."""
    require_choice("family", str(family).lower(), ("gaussian", "binomial"))
    require_choice("hierarchy", hierarchy, ("strong", "weak"))
    problem = prepare_lasso(formula, data, family, 1, None, event)
    parsed = problem.design.formula
    if products := [label for label, term in zip(parsed.labels, parsed.terms) if len(term) > 1]:
        raise LabkitError(
            f"The search forms the products itself. Remove {listing(products, 4)} and list only "
            "main effects, as in 'y ~ a + b + c'."
        )
    if parsed.offsets:
        raise LabkitError("The search for interactions takes no offset. Remove it.")
    if problem.family.is_linear:
        return replace(problem, kind=LinearFit)
    if not problem.levels:
        raise LabkitError("The response must be two classes. Give each trial a row of its own.")
    return problem


def standardise(x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A design (n, p) as R's ``scale`` leaves it, transposed, with its centres and units.

    The intercept's ones are kept, and a constant column becomes zeros.
    """
    centre = x.mean(axis=0)
    centre[0] = 0
    columns = np.subtract(x.T, centre[:, None], order="C")
    unit = np.sqrt(np.vecdot(columns, columns) / (len(x) - 1))
    unit[unit <= 1e-12 * np.abs(centre)] = np.inf
    unit[0] = 1
    columns /= unit[:, None]
    return columns, centre, unit


def redundant(x: np.ndarray) -> np.ndarray:
    """Which standardised columns (p,) are constant or repeat an earlier one."""
    scale = x.std(axis=1)[None, 1:]
    repeated = repeats(x[1:], np.full((1, x.shape[1]), 1 / x.shape[1]), scale)
    return np.append(False, repeated | (scale == 0))
