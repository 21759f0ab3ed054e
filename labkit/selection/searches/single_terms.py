"""``add1`` and ``drop1``: the table of one stepwise move, with its tests."""

from typing import Any

import pandas as pd

from labkit.errors import LabkitError
from labkit.models.fit import Fit
from labkit.models.significance import read_test
from labkit.selection.calls import user_call
from labkit.selection.searches.moves import find_moves
from labkit.selection.searches.scope import Scope, locate, read_criterion, read_scope, read_terms


@user_call
def add1(
    fit: Fit, scope: Any, *, test: str | None = None, criterion: str | float = "aic"
) -> pd.DataFrame:
    """What adding each term of ``scope`` (a formula or a fit) would do, one at a time.

    An interaction is offered only if the terms that it contains are in. The table and the other
    arguments are those of ``drop1``.

    >>> import labkit as lk
    >>> lk.add1(lk.lm("mpg ~ wt", lk.load("mtcars")), "~ . + hp + drat").round(3)
             df  sum_sq      rss     aic  statistic  p_value
    term
    <none>  NaN     NaN  278.322  73.217        NaN      NaN
    hp      1.0  83.274  195.048  63.840     12.381    0.001
    drat    1.0   9.081  269.241  74.156      0.978    0.331
    """
    bounds = read_scope(fit, scope)
    if not (adds := bounds.addable(bounds.start)):
        raise LabkitError("The scope has no term that the model lacks. Write it like '~ . + x'.")
    return _single_moves(bounds, [], adds, test, criterion)


@user_call
def drop1(
    fit: Fit, scope: Any = None, *, test: str | None = None, criterion: str | float = "aic"
) -> pd.DataFrame:
    """What dropping each term would do, one at a time. The ``<none>`` row is the model itself.

    Terms inside an interaction are left out, unless a ``scope`` such as ``"~ a + b"`` names the
    ones to try. The columns are ``df``, ``sum_sq`` and ``rss`` (for a GLM, ``deviance``), the
    ``criterion`` as in ``step``, and the ``statistic`` and ``p_value`` of the ``test``: ``"F"``,
    the default where a dispersion is estimated, or the likelihood-ratio test: ``"chisq"``, or
    R's ``"Chisq"`` or ``"LRT"``. A multinomial, ordinal or negative binomial model is fitted
    afresh for each row, and its ``deviance`` is minus twice the log-likelihood.

    >>> import labkit as lk
    >>> lk.drop1(lk.glm("am ~ wt + hp", lk.load("mtcars"), family="binomial")).round(3)
             df  deviance     aic  statistic  p_value
    term
    <none>  NaN    10.059  16.059        NaN      NaN
    wt      1.0    41.228  45.228     31.168    0.000
    hp      1.0    19.176  23.176      9.117    0.003
    """
    bounds = read_scope(fit, None)
    drops = bounds.droppable(bounds.start)
    if scope is not None:
        drops = locate(read_terms(fit.problem, scope), bounds.terms, "The scope")
    return _single_moves(bounds, drops, [], test, criterion)


def _single_moves(
    scope: Scope, drops: list[int], adds: list[int], test: str | None, criterion: str | float
) -> pd.DataFrame:
    test = read_test(test, scope.problem.family.has_dispersion)
    name, penalty = read_criterion(criterion, scope.problem.nobs)
    table = find_moves(scope, scope.start, drops, adds, penalty).table(name, test)
    return table.rename(lambda move: move.lstrip("+- "))
