"""Analysis of variance and of deviance: term by term, or between nested models."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import pandas as pd

from labkit.errors import LabkitError, listing, require_choice
from labkit.inference.tables import deviance_test
from labkit.models.families import Array
from labkit.models.fit import Fit, require_fit
from labkit.models.solver import Solution, compress, independent_columns, solve

SUMS_OF_SQUARES = {"deviance": "sum_sq", "residual_deviance": "rss"}


def anova(*fits: Fit, type: int = 1, test: str | None = None) -> pd.DataFrame:
    """Test each term of one model, or test nested models against each other.

    With one fit, ``type=1`` adds the terms in the order written, as R's ``anova`` does, and
    ``type=2`` tests each after all the terms that do not contain it, as car's ``Anova`` does.
    With several fits, each is compared with the one before; they must be nested, and fitted to
    the same rows. The columns are ``df``, ``sum_sq`` (or ``deviance``), ``statistic`` and
    ``p_value``. The test is F where a dispersion is estimated, and otherwise the likelihood
    ratio; ``test="chisq"`` asks for that one always.

    >>> import labkit as lk
    >>> lk.anova(lk.lm("mpg ~ wt + hp", lk.load("mtcars"))).round(2)
               df  sum_sq  mean_sq  statistic  p_value
    term
    wt          1  847.73   847.73     126.04      0.0
    hp          1   83.27    83.27      12.38      0.0
    Residuals  29  195.05     6.73        NaN      NaN
    """
    require_choice("type", type, (1, 2))
    for fit in fits or [None]:
        require_fit(fit, "lm", "glm", "multinomial", "ordinal")
    table = _by_term(fits[0], type, test) if len(fits) == 1 else _between(fits, test)
    return table.rename(columns=SUMS_OF_SQUARES) if fits[0].problem.method == "lm" else table


def _by_term(fit: Fit, type: int, test: str | None) -> pd.DataFrame:
    formula, measure = fit.problem.design.formula, _measurer(fit)
    terms = [set(term) for term in formula.terms]
    rows = []
    for k, term in enumerate(terms, start=1):
        others = [
            j for j, rest in enumerate(terms, 1) if (j < k if type == 1 else not term <= rest)
        ]
        (rank_without, without), (rank, deviance) = measure({*others}), measure({*others, k})
        gain = max(without - deviance, 0) if rank > rank_without else 0
        rows.append((rank - rank_without, gain, fit.nobs - rank, deviance))
    columns = ["df", "deviance", "df_residual", "residual_deviance"]
    table = pd.DataFrame(rows, pd.Index(formula.labels, name="term"), columns, dtype=float)
    is_lm = fit.problem.method == "lm"
    if is_lm or type == 2:
        table = table[["df", "deviance"]]
    tests = deviance_test(table["deviance"].to_numpy(), table["df"].to_numpy(), fit, test)
    table["statistic"], table["p_value"] = tests
    if is_lm:
        table.loc["Residuals"] = [fit.df_residual, fit.solution.deviance, np.nan, np.nan]
        table.insert(2, "mean_sq", table["deviance"] / table["df"])
    return table.astype({name: int for name in table if name.startswith("df")})


def _measurer(fit: Fit) -> Callable[[set[int]], tuple[int, float]]:
    """A function from some of the terms to that model's rank and deviance, which remembers."""
    problem, assign = fit.problem, fit.problem.design.assign
    known = {np.ones(len(assign), bool).tobytes(): (fit.solution.rank, fit.solution.deviance)}
    few = None
    if problem.family.is_linear:
        few = compress(problem.design.x, problem.y - problem.offset, problem.weights)

    def solve_columns(columns: Array) -> Solution:
        if few is None:
            return fit.solve_columns(columns)
        ones = np.ones(len(few))
        return solve(few[:, :-1][:, columns], few[:, -1], ones, 0 * ones, problem.family)

    def measure(terms: set[int]) -> tuple[int, float]:
        columns = np.isin(assign, [0, *terms])
        if columns.tobytes() not in known:
            solution = solve_columns(columns)
            known[columns.tobytes()] = solution.rank, solution.deviance
        return known[columns.tobytes()]

    return measure


def _between(fits: tuple[Fit, ...], test: str | None) -> pd.DataFrame:
    for pair in pairwise(fits):
        require_same_rows(*pair)
        _require_nested(*sorted(pair, key=lambda fit: fit.solution.rank))
    table = pd.DataFrame(
        {
            "df_residual": [fit.df_residual for fit in fits],
            "residual_deviance": [fit.solution.deviance for fit in fits],
        },
        index=pd.Index([fit.formula for fit in fits], name="model"),
    )
    df, gain = -table.diff().to_numpy().T + 0.0
    largest = max(fits, key=lambda fit: fit.solution.rank)
    statistic, p_value = deviance_test(gain * np.sign(df), np.abs(df), largest, test)
    return table.assign(df=df, deviance=gain, statistic=statistic, p_value=p_value)


def require_same_rows(first: Fit, second: Fit) -> None:
    """Refuse two fits whose likelihoods cannot be compared."""
    one, two = first.problem, second.problem
    if (one.family.name, one.family.link) != (two.family.name, two.family.link):
        raise LabkitError("The models differ in family or link, so neither is nested in the other.")
    if len(one.y) != len(two.y):
        fewer, more = sorted((one, two), key=lambda problem: len(problem.y))
        gappy = fewer.gaps_outside(more.design)
        cause = f", because {listing(gappy)} has missing values" if gappy else ""
        raise LabkitError(
            f"The models were fitted to different rows ({len(one.y):,} and {len(two.y):,}){cause}. "
            f"Fit both to the same data{f': data.dropna(subset={gappy})' if gappy else ''}."
        )
    flipped = one.event is not None and one.levels == (two.levels or ())[::-1]
    if not np.allclose(1 - one.y if flipped else one.y, two.y, rtol=1e-12, atol=0):
        raise LabkitError("The models differ in their response or their rows. Make those the same.")
    if not np.allclose(one.weights, two.weights, rtol=1e-12, atol=0):
        raise LabkitError("The models have different weights. Fit both with the same ones.")


def _require_nested(small: Fit, large: Fit) -> None:
    """The large model's columns must rebuild the small one's, and any difference in offset."""
    outer, inner = large.problem, small.problem
    both = np.hstack([outer.design.x, inner.design.x])
    triangle = compress(both, outer.offset - inner.offset, outer.weights)
    if (independent_columns(triangle, 1e-6) >= len(outer.design.names)).any():
        raise LabkitError(
            f"{small.formula} is not a special case of {large.formula} on the same rows, so no "
            "test compares them. Compare their AIC instead, with lk.glance or lk.compare_models."
        )
