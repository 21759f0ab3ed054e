"""Analysis of variance and of deviance: term by term, or between nested models."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from labkit.errors import LabkitError, listing, require_choice
from labkit.models.algebra import compress, independent_columns
from labkit.models.fit import Fit, require_ml
from labkit.models.significance import deviance_test

SUMS_OF_SQUARES = {"deviance": "sum_sq", "residual_deviance": "rss"}


def anova(*fits: Fit, type: int = 1, test: str | None = None) -> pd.DataFrame:
    """Test each term of one model, or test nested models against each other.

    With one fit, ``type=1`` adds the terms in the order written, as R's ``anova`` does, and
    ``type=2`` tests each after all the terms that do not contain it, as car's ``Anova`` does.
    ``type=3`` tests each after all the others, with sum contrasts whatever the fit's were.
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
    require_choice("type", type, (1, 2, 3))
    for fit in fits or [None]:
        require_ml(fit)
    table = _by_term(fits[0], type, test) if len(fits) == 1 else _between(fits, test)
    return table.rename(columns=SUMS_OF_SQUARES) if fits[0].sums_of_squares else table


def _by_term(fit: Fit, type: int, test: str | None) -> pd.DataFrame:
    design = fit.problem.design
    if type == 3:
        if fit.rank < len(fit.names):
            raise LabkitError(f"Type III tests are not defined here. {next(fit.cautions())}")
        summed = {name: replace(coding, contrast="sum") for name, coding in design.codings.items()}
        design = replace(design, codings=summed)
    terms, pairs = dict(enumerate(map(set, design.formula.terms), 1)), []
    for k, term in terms.items():
        rest = [j for j in terms if {1: j < k, 2: not term <= terms[j], 3: j != k}[type]]
        pairs += [np.isin(design.assign, [0, *rest]), np.isin(design.assign, [0, *rest, k])]
    # Many of these models are the same, and each is fitted once.
    chosen = np.reshape(pairs, (len(pairs), len(design.assign))).astype(bool)
    models, places = np.unique(chosen, axis=0, return_inverse=True)
    deviance, rank = (part[places].reshape(-1, 2).T for part in fit.deviances(design.x, models))
    df = rank[1] - rank[0]
    gain = np.where(df > 0, np.maximum(deviance[0] - deviance[1], 0), 0)
    table = pd.DataFrame({"df": df, "deviance": gain}, pd.Index(design.formula.labels, name="term"))
    if type == 1 and not fit.sums_of_squares:
        table["df_residual"], table["residual_deviance"] = fit.nobs - rank[1], deviance[1]
    statistic, p_value = deviance_test(gain, df, fit.dispersion, fit.test_df, test)
    table = table.assign(statistic=statistic, p_value=p_value)
    if fit.sums_of_squares:
        table.loc["Residuals"] = [fit.df_residual, fit.deviance, np.nan, np.nan]
        table.insert(2, "mean_sq", table["deviance"] / table["df"])
    return table.astype({"df": int})


def _between(fits: tuple[Fit, ...], test: str | None) -> pd.DataFrame:
    if len({fit.problem.family.is_linear or fit.title for fit in fits}) > 1:
        raise LabkitError("The models differ in family or link, so neither is nested in the other.")
    if reason := why_incomparable(fits):
        remedy = "Fit them to the same rows: data.dropna(subset=[...]) removes those with gaps."
        raise LabkitError(f"The models were {reason}. {remedy}")
    for pair in pairwise(fits):
        _require_nested(*sorted(pair, key=lambda fit: fit.rank))
    index = pd.Index([fit.formula for fit in fits], name="model")
    rows = [(fit.df_residual, fit.deviance) for fit in fits]
    table = pd.DataFrame(rows, index, ["df_residual", "residual_deviance"])
    df, gain = -table.diff().to_numpy().T + 0.0
    if not fits[0].problem.family.has_dispersion:  # negative binomial deviances differ in theta
        gain = np.diff([2 * fit.loglik for fit in fits], prepend=np.nan)
    largest = max(fits, key=lambda fit: fit.rank)
    found = deviance_test(gain * np.sign(df), np.abs(df), largest.dispersion, largest.test_df, test)
    return table.assign(df=df, deviance=gain, statistic=found[0], p_value=found[1])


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


def why_incomparable(fits: Iterable[Fit]) -> str:
    """Why these fits' likelihoods cannot be compared, or nothing if they can.

    The values are compared and the index is not, so a frame may have had its index reset.
    """
    for one, two in pairwise(fit.problem for fit in fits):
        same_frame = one.data.index.equals(two.data.index)
        if len(one.y) != len(two.y) or (same_frame and (one.design.rows != two.design.rows).any()):
            gappy = one.gaps_outside(two.design) + two.gaps_outside(one.design)
            cause = f", because {listing(gappy)} has missing values" if gappy else ""
            return f"fitted to different rows ({len(one.y):,} and {len(two.y):,}){cause}"
        # Another event or reference class numbers the same classes otherwise.
        y, levels = one.y, two.levels or ()
        if one.levels and set(one.levels) == set(levels):
            y = np.array([levels.index(level) for level in one.levels])[y.astype(int)]
        if not np.allclose(y, two.y, rtol=1e-12, atol=0):
            return "fitted to different responses or rows"
        if not np.allclose(one.weights, two.weights, rtol=1e-12, atol=0):
            return "fitted with different weights"
        if one.family.is_continuous != two.family.is_continuous:
            return "a density cannot be compared with a probability"
    return ""
