"""RAMP: choose main effects, products and squares, under heredity, by an information criterion."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise, product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import gammaln

from labkit.display import Report, Reported, number, progress
from labkit.errors import LabkitError, listing, require_choice, warn
from labkit.formula.coding import Coding
from labkit.formula.variables import Variables
from labkit.models.fit import Fit
from labkit.models.fitting import fit_problem
from labkit.models.problem import Problem
from labkit.selection.calls import user_call
from labkit.selection.interactions.main_effects import prepare_main_effects, redundant, standardise
from labkit.selection.interactions.products import multiply
from labkit.selection.interactions.ramp_path import PENALTIES, Pair, walk

MAX_ROWS, MAX_CELLS = 150_000, 10_000_000
Support = tuple[Pair, ...]  # pairs of terms, counted from 1: (0, k) is a main effect


@user_call
def ramp(
    formula: str,
    data: pd.DataFrame,
    family: str = "gaussian",
    hierarchy: str = "strong",
    *,
    criterion: str = "ebic",
    event: Any = None,
) -> "Ramp":
    """Choose among main effects, their products and their squares (Hao, Feng and Zhang 2018).

    The formula lists main effects. Along a lasso path, a product may enter once both its parents
    are in (``hierarchy="strong"``) or one is (``"weak"``). Each model on the path is refitted
    without a penalty, and of those with fewer than sqrt(n) coefficients the best by ``criterion``
    (``"ebic"``, ``"bic"`` or ``"aic"``) is chosen. Factors enter whole. ``family`` is
    ``"gaussian"`` or ``"binomial"``, and ``event`` is as in ``glm``.

    The result's ``fit`` is the chosen model as an ordinary fit, and ``table`` is the path.

    >>> import labkit as lk
    >>> lk.ramp("y ~ .", lk.load("diabetes")).fit.formula
    'y ~ sex + bmi + map + hdl + ltg + bmi:map'
    """
    require_choice("criterion", criterion, ("ebic", "bic", "aic"))
    problem = prepare_main_effects(formula, data, family, hierarchy, event)
    n, strong = len(problem.y), hierarchy == "strong"
    if n > MAX_ROWS or n * sum(problem.design.widths) > MAX_CELLS:
        raise LabkitError(
            f"RAMP takes at most {MAX_ROWS:,} rows and {MAX_CELLS:,} values. "
            "Use a sample of the rows, or fewer predictors."
        )
    table = pd.DataFrame(_refits(problem, strong), columns=["lambda", "support", "df", "deviance"])
    supports, widths = table.pop("support").tolist(), problem.design.widths

    df, p = table["df"].to_numpy(), sum(widths) - 1
    m = np.array([sum(widths[k] for j, k in support if j == 0) for support in supports])
    candidates = p + m * (m + 1) / 2 + (0 if strong else m * (p - m))
    log_models = gammaln(candidates + 1) - gammaln(df + 1) - gammaln(candidates - df + 1)
    misfit = table["deviance"].to_numpy()
    if problem.family.is_linear:  # the floor keeps rounding from ranking perfect fits
        misfit = n * np.log(np.maximum(misfit, 1e-20 * misfit[0]) / n)
    labels = problem.design.formula.labels
    spell = cache(lambda support: " + ".join(map(":".join, _terms(support, labels))) or "1")
    table = table.assign(
        aic=misfit + 2 * df,
        bic=misfit + np.log(n) * df,
        ebic=misfit + np.log(n) * df + 2 * log_models,
        eligible=df < np.sqrt(n),
        terms=[spell(support) for support in supports],
    )
    chosen = int(table[criterion].where(table["eligible"]).idxmin())
    return Ramp(_ordinary_fit(problem, supports[chosen]), table, chosen, criterion, hierarchy)


@dataclass(frozen=True, repr=False, eq=False)
class Ramp(Reported):
    """The model that RAMP chose, as ``fit``, and the path that led to it.

    ``table`` has a row per penalty: ``lambda``, then the refitted model's ``df``, ``deviance``,
    ``aic``, ``bic`` and ``ebic``, whether it is small enough to be ``eligible``, and its ``terms``.
    ``chosen`` is the position of the chosen row.
    """

    fit: Fit
    table: pd.DataFrame
    chosen: int
    criterion: str
    hierarchy: str

    def summary(self) -> Report:
        row, scores = self.table.iloc[self.chosen], self.table[self.criterion]
        cut_short = len(scores) < PENALTIES and scores.iloc[-1] == scores.min()
        limited = cut_short or scores.min() < row[self.criterion]
        return Report(
            f"RAMP with {self.hierarchy} heredity chose lambda = {number(row['lambda'])}, where "
            f"{self.criterion.upper()} = {number(row[self.criterion], 5)}.",
            self.fit.heading,
            self.fit.coef.rename_axis(None).to_frame(),
            "A model past the limit of sqrt(n) coefficients may score better." if limited else "",
        )


def _refits(problem: Problem, strong: bool) -> Iterator[tuple[float, Support, int, float]]:
    """Each penalty with its terms, and their degrees of freedom and deviance without a penalty."""
    design, n = problem.design, len(problem.y)
    x, assign, widths = standardise(design.x)[0], design.assign, np.array(design.widths)
    width, spans = widths[assign], [range(*ends) for ends in pairwise([0, *widths.cumsum()])]
    if too_wide := [design.formula.labels[t] for t in np.flatnonzero(widths[1:] >= np.sqrt(n))]:
        warn(
            f"RAMP leaves out {listing(too_wide)}: with {n:,} rows it chooses among models of "
            f"under {np.sqrt(n):.1f} coefficients. Group the levels with lk.lump_levels."
        )
    usable = ~redundant(x)
    y = problem.y - problem.y.mean() if problem.family.is_linear else problem.y

    @cache
    def partners(j: int) -> np.ndarray:
        mask = usable & usable[j] & (assign != assign[j]) & (width * width[j] < np.sqrt(n))
        # The square of a two-valued column says no more than the column.
        mask[j] = usable[j] and width[j] == 1 and ((x[j] > x[j].min()) & (x[j] < x[j].max())).any()
        mask[0] = False
        return mask

    @cache
    def refit(support: Support) -> tuple[int, float]:
        pairs = [pair for j, k in ((0, 0), *support) for pair in product(spans[j], spans[k])]
        solution = replace(problem, y=y).solve(multiply(x, pairs).T)
        return solution.rank - 1, solution.deviance

    # Models of sqrt(n) columns or more cannot be chosen, so only a cheap stretch of them is shown.
    largest = max(np.sqrt(n), min(n / 4, 80, 1e5 / n))
    support: Support = ()
    path = walk(x, y, problem.family, assign, partners, strong)
    terms, numeric = assign.tolist(), _numeric(problem)
    for penalty, pairs in progress(path, "Penalties", PENALTIES):
        chosen = {(terms[j], terms[k]) for j, k in pairs if k}
        support = _with_parents(chosen, support, [] if strong else numeric)
        if sum(len(spans[j]) * len(spans[k]) for j, k in support) >= largest:
            return
        yield penalty, support, *refit(support)


def _numeric(problem: Problem) -> set[int]:
    """The terms that are one column of numbers, which a formula can centre."""
    codings = [problem.design.codings[label] for label in problem.design.formula.labels]
    return {t for t, coding in enumerate(codings, 1) if coding.levels is None and coding.width == 1}


def _with_parents(chosen: set[Pair], before: Support, centred: Collection[int]) -> Support:
    """Add the main effects that heredity needs. A ``centred`` parent does without its partner."""
    products = sorted(pair for pair in chosen if pair[0])
    mains = {k for j, k in chosen if j == 0}
    mains |= {k for pair in products for j, k in (pair, pair[::-1]) if j not in centred}
    for j, k in products:
        if j not in mains and k not in mains:  # the lasso has dropped the parent that let it in
            mains.add(j if (0, j) in before else k)
    return (*((0, k) for k in sorted(mains)), *products)


def _terms(support: Support, labels: list[str]) -> list[tuple[str, ...]]:
    return [
        (f"I({labels[k - 1]}^2)",) if j == k else tuple(labels[t - 1] for t in (j, k) if t)
        for j, k in support
    ]


def _ordinary_fit(problem: Problem, support: Support) -> Fit:
    """The same model on the data's own columns.

    The path multiplied centred columns. Multiplying out (a - mean(a)) * (b - mean(b)) leaves a
    multiple of b, so unless b is in the model, a has to stay centred. So does a column far from
    zero, whose square would be lost in rounding.
    """
    design, labels = problem.design, problem.design.formula.labels
    centred = {
        j for pair in support if pair[0] for j, k in (pair, pair[::-1])
        if (0, k) not in support or _far_from_zero(design.values[labels[j - 1]])
    }  # fmt: skip
    labels = [f"I({a} - mean({a}))" if t in centred else a for t, a in enumerate(labels, 1)]
    formula = design.formula.with_terms(_terms(support, labels))
    read = Variables(problem.data.iloc[design.rows], dict(design.memory))
    new = [name for name in formula.variables if name not in design.values]
    design = replace(
        design,
        formula=formula,
        values=design.values | {name: read(name) for name in new},
        codings=design.codings | {name: Coding(name) for name in new},
        memory=read.memory,
    )
    return fit_problem(replace(problem, design=design))


def _far_from_zero(value: Any) -> bool:
    is_number = isinstance(value, np.ndarray) and value.ndim == 1
    return is_number and abs(value.mean()) > 300 * value.std()
