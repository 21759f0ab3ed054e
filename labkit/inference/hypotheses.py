"""Wald tests of a whole term, or of hypotheses written in the coefficients' names."""

import re
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from formulaic.errors import FormulaicError
from formulaic.utils.constraints import LinearConstraints

from labkit.errors import LabkitError, listing, unknown
from labkit.inference.tables import Figures
from labkit.inference.uncertainty import covariance
from labkit.models.algebra import independent_columns
from labkit.models.fit import Fit, require_fit
from labkit.models.significance import deviance_test, wald_columns


def wald_test(
    fit: Fit,
    hypothesis: str | list[str],
    *,
    cluster: Any = None,
    robust: bool | str = False,
    level: float = 0.95,
) -> pd.Series:
    """Test that a term's coefficients are all zero, or that a written hypothesis holds.

    ``hypothesis`` is a term (``"rank"``), an equation in the coefficients' names
    (``"rank2 = rank3"``, ``"2 * wt - hp = 1"``), or a list of these to test jointly. The result
    has ``statistic`` (F where a dispersion is estimated, and otherwise chi-squared), ``df`` and
    ``p_value``. A single equation adds the ``estimate`` of its left side minus its right, with
    ``std_error``, ``conf_low`` and ``conf_high``. ``cluster`` and ``robust`` are as in ``tidy``.

    >>> import labkit as lk
    >>> fit = lk.lm("mpg ~ wt + factor(cyl)", lk.load("mtcars"))
    >>> lk.wald_test(fit, "factor(cyl)6 = factor(cyl)8")[["estimate", "p_value"]].round(3).tolist()
    [1.815, 0.192]
    """
    require_fit(fit)
    matrix, df_residual = covariance(fit, robust, cluster)
    parts: list[Any] = list(hypothesis) if isinstance(hypothesis, list | tuple) else [hypothesis]
    if not parts or not all(isinstance(part, str) and part.strip() for part in parts):
        raise LabkitError("Give a term's name or an equation as text, such as 'a = b'.")
    system = np.vstack([_equations(fit, part.strip()) for part in parts])
    independent = independent_columns(system[:, :-1].T)
    if not len(independent) or len(independent_columns(system.T)) > len(independent):
        raise LabkitError(f"{hypothesis!r} is empty or contradicts itself. Rewrite it.")
    weights, targets = system[independent, :-1], system[independent, -1]
    if unusable := list(fit.coef.index[weights.any(axis=0) & ~np.isfinite(fit.coef.to_numpy())]):
        raise LabkitError(f"{listing(unusable)} has no finite estimate to test. Use lk.anova.")

    weights, df = weights[:, fit.solution.kept], len(weights)
    gap = weights @ fit.solution.coef[fit.solution.kept] - targets
    variance = weights @ matrix @ weights.T
    errors = np.sqrt(variance.diagonal())
    if not (errors > 0).all() or np.linalg.cond(variance / np.outer(errors, errors)) > 1e13:
        raise LabkitError("There are too few rows or clusters to test this many coefficients.")
    statistic, p_value = deviance_test(gap @ np.linalg.solve(variance, gap), df, 1, df_residual)
    figures = {"statistic": statistic, "df": df, "p_value": p_value}
    if df == 1:
        figures = figures | wald_columns(gap[0], errors[0], df_residual, level) | figures
    return Figures(figures, dtype=float)


def _variables(label: str) -> set[str]:
    """A term however it is spaced or ordered."""
    return set(re.sub(r"[\s`]", "", label).replace("'", '"').split(":"))


def _equations(fit: Fit, text: str) -> np.ndarray:
    """A row per equation: its weight on each coefficient, then the value that it should have."""
    names, formula = fit.names, fit.problem.design.formula
    labels, terms = formula.labels, [_variables(label) for label in formula.labels]
    if _variables(text) in terms:
        own = fit.terms == terms.index(_variables(text)) + 1
        estimated = own & ~np.isnan(fit.solution.coef)
        return np.eye(len(names), len(names) + 1)[estimated if estimated.any() else own]

    # Names such as poly(x, 2)1 look like arithmetic, so each is swapped for a plain one first.
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = rf"(?<![\w.])({longest_first})(?![\w.])|([^\W\d][\w.]*)|(\d+\.?\d*[eE][-+]?\d+)"

    def stand_in(match: re.Match[str]) -> str:
        if match[2]:
            raise unknown("coefficient or term", match[2], dict.fromkeys([*names, *labels]))
        return f"b{names.index(match[1])}" if match[1] else f"{float(match[3]):.30f}"

    plain = re.sub(pattern, stand_in, text).replace("==", "=")
    chains = [(part if "=" in part else f"{part} = 0").split("=") for part in plain.split(",")]
    plain = ",".join(f"{a} = {b}" for sides in chains for a, b in pairwise(sides))  # a = b = 0
    plain = re.sub(r"(^|[=,(])\s*-", r"\1 0 -", plain)
    try:
        found = LinearConstraints.from_spec(plain, [f"b{j}" for j in range(len(names))])
    except (FormulaicError, RuntimeError, ArithmeticError, LookupError, ValueError):
        raise LabkitError(f"{text!r} is not a linear hypothesis, such as '2 * a = b'.") from None
    return np.column_stack([found.constraint_matrix, found.constraint_values])
