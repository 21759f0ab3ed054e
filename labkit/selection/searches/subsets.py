"""Best subsets: the exact best models of each size."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, compress
from math import comb
from typing import Any

import numpy as np
import pandas as pd

from labkit.display import Report, Reported, progress
from labkit.errors import LabkitError, require_choice, require_count, warn
from labkit.formula.syntax import quote
from labkit.models.families import Array
from labkit.models.fit import Fit
from labkit.models.fitting import prepare
from labkit.models.glm import require_solvable
from labkit.selection.calls import user_call
from labkit.selection.searches.branching import Tree
from labkit.selection.searches.candidates import exact_fit_deviance
from labkit.selection.searches.leaderboard import Leaderboard
from labkit.selection.searches.scope import Scope, locate, read_terms

MAX_TERMS = 50
MAX_REFITTED_TERMS = 25  # all of a GLM's terms, and the collinear ones of a linear model
MAX_SUBSETS = 200_000  # to fit one by one, and to list


@dataclass(frozen=True, repr=False, eq=False)
class Subsets(Reported):
    """What ``best_subsets`` found: its ``table``, and ``best`` to fit one of them."""

    scope: Scope
    board: Leaderboard

    @cached_property
    def _found(self) -> pd.DataFrame:
        """The table's rows, with the empty model and any that only a criterion prefers."""
        problem, board, labels = self.scope.problem, self.board, self.scope.given.labels
        columns = {
            "size": board.members.sum(axis=1),
            "rank": board.place,
            "rss" if problem.kind.sums_of_squares else "deviance": board.deviance,
            **board.losses(board.deviance, board.rank),
            "terms": [" + ".join(compress(labels, row)) for row in board.members.tolist()],
        }
        if "adj_r_squared" in columns:
            columns["adj_r_squared"] = -columns["adj_r_squared"]
        return pd.DataFrame(columns)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per subset: ``size``, ``rank``, ``rss``, each criterion, and ``terms``."""
        listed = self.board.members.any(axis=1) & (self.board.place <= self.board.nbest)
        return self._found[listed].reset_index(drop=True)

    def winner(self, criterion: str = "bic") -> pd.Series:
        """The figures of the best subset of all, by one of the table's criteria."""
        name, board = str(criterion).lower(), self.board
        losses = board.losses(board.deviance, board.rank)
        require_choice("criterion", name, losses)
        if np.isnan(losses[name]).any():
            raise LabkitError("Cp needs more rows than the full model has columns. Use 'bic'.")
        return self._found.iloc[losses[name].round(9).argmin()]

    def best(self, criterion: str = "bic", *, size: int | None = None) -> Fit:
        """Fit the best subset by one of the table's criteria, or the first of one ``size``."""
        row = self.winner(criterion).name
        if size is not None:
            require_choice("size", size, self._found["size"].unique().tolist())
            row = self._found["size"].searchsorted(size)
        return self.scope.fit(np.flatnonzero(self.board.members[row]).tolist())

    def summary(self) -> Report:
        """The first subset of each size, and the choices of AIC and BIC."""
        problem, firsts = self.scope.problem, self.table[self.table["rank"] == 1]
        width = firsts["terms"].str.len().max() if len(firsts) else 0
        shown = firsts.drop(columns="rank").assign(terms=firsts["terms"].str.ljust(width))
        shown[["aic", "bic"]] = shown[["aic", "bic"]].map("{:.2f}".format)
        winners = (f"Lowest {c}: {self.winner(c)['terms'] or 'no terms'}" for c in ("AIC", "BIC"))
        title = f"Best subsets for {problem.design.formula.response}: {problem.rows_used}"
        return Report(title, shown.set_index("size"), "\n".join(winners))


@user_call
def best_subsets(
    formula: str,
    data: pd.DataFrame,
    nbest: int = 1,
    *,
    family: str | None = None,
    link: str | None = None,
    weights: Any = None,
    event: Any = None,
    force: str | list[str] | None = None,
    max_size: int | None = None,
) -> Subsets:
    """Find, exactly, the ``nbest`` subsets of each size with the lowest RSS or deviance.

    A size is a number of terms: a factor enters whole, and an interaction only with the terms
    that it contains. ``force`` names terms that every subset has, and ``max_size`` is the largest
    size to look at. The model is linear unless a ``family`` is given; that, ``link``, ``weights``
    and ``event`` are as in ``glm``. The search takes up to 50 terms, or 25 for a GLM.

    The result's ``table`` has ``size``, ``rank``, ``rss`` (for a GLM, ``deviance``), ``aic`` and
    ``bic`` as in ``glance``, for a linear model Mallows' ``cp`` and ``adj_r_squared``, and
    ``terms``. Its ``best("bic")``, ``best("cp")`` and ``best(size=3)`` are ordinary fits.

    >>> import labkit as lk
    >>> subsets = lk.best_subsets("mpg ~ .", lk.load("mtcars"), max_size=3)
    >>> subsets.table.drop(columns=["cp", "adj_r_squared"]).round(1)
       size  rank    rss    aic    bic           terms
    0     1     1  278.3  166.0  170.4              wt
    1     2     1  191.2  156.0  161.9        cyl + wt
    2     3     1  169.3  154.1  161.4  wt + qsec + am
    >>> subsets.best("bic").formula
    'mpg ~ wt + qsec + am'
    """
    require_count("nbest", nbest)
    problem = prepare(formula, data, family, link, weights=weights, event=event)
    names = [] if force is None else np.ravel(force).tolist()
    right = " + ".join(quote(str(name)) if name in data else str(name) for name in names)
    largest = problem.design.formula
    kept = locate(read_terms(problem, right or "1"), largest.terms, "force")
    scope = Scope(problem, largest, list(range(len(largest.terms))), kept)
    _require_searchable(scope)
    forced = np.isin(scope.start, [*set(kept).union(*(scope.margins.get(t, ()) for t in kept))])
    max_size = len(forced) if max_size is None else max_size
    require_count("max_size", max_size, max(int(forced.sum()), 1))
    board = Leaderboard(problem, nbest, max_size)
    _search(scope, board, forced)
    if len(board.rank) == 0:
        raise LabkitError("Even the smallest subset has a coefficient per row. Use more rows.")
    if board.deviance.min() < 2 * exact_fit_deviance(problem):
        warn(
            "Complete separation: some subsets tell every row's outcome perfectly, so they tie and "
            "have no finite estimates. Use a smaller max_size, or lk.firth or lk.cv_lasso."
            if problem.family.binary
            else "Some subsets give a perfect fit. Is the response made from one of the terms?"
        )
    return Subsets(scope, board)


def _require_searchable(scope: Scope) -> None:
    scope.require_likelihood()
    if not scope.problem.kind.by_irls:
        raise LabkitError("Best subsets cannot estimate theta for each subset. Use lk.step.")
    require_solvable(scope.problem)
    if not scope.terms:
        raise LabkitError("The formula has no terms to choose among. Write it like 'y ~ .'.")
    if not scope.is_coding_fixed:
        raise LabkitError(
            "A factor here would change its columns from one subset to the next. Keep the "
            "intercept and each interaction's main effects (a * b), or use lk.step."
        )


def _search(scope: Scope, board: Leaderboard, forced: Array) -> None:
    """Branch and bound where the full model allows it, and otherwise fit every subset."""
    problem, free = board.problem, np.flatnonzero(~forced)
    sizes = range(min(board.max_size - forced.sum(), len(free), 60) + 1)
    if sum(min(comb(len(free), size), board.nbest) for size in sizes) > MAX_SUBSETS:
        raise LabkitError(f"That would list more than {MAX_SUBSETS:,} subsets. Lower nbest.")
    limit = MAX_TERMS if problem.family.is_linear else MAX_REFITTED_TERMS
    reason = f"{len(free):,} terms (the limit is {limit})"
    if (columns := sum(problem.design.widths)) >= problem.nobs:
        reason = f"{columns:,} columns for {problem.nobs:,} rows"
    elif len(free) <= limit:
        tree = Tree(scope, free, board)
        if tree.full.rank < columns:
            fit = problem.kind(problem, problem.solve(problem.design.x))
            warn(f"Subsets with a redundant term are skipped. {fit.describe_aliases()}")
        if tree.refitted <= MAX_REFITTED_TERMS:
            return tree.search()
        reason = f"{tree.refitted} collinear terms (the limit is {MAX_REFITTED_TERMS})"

    counts = np.cumsum([float(min(comb(len(free), size), 10**18)) for size in sizes])
    if counts[-1] > MAX_SUBSETS:
        within = forced.sum() + np.searchsorted(counts, MAX_SUBSETS, "right") - 1
        raise LabkitError(
            f"The search is too large: it has {reason}. Pass max_size={within}, "
            "use fewer terms, or select with lk.step or lk.cv_lasso."
        )
    _fit_each(scope, board, forced, sizes)


def _fit_each(scope: Scope, board: Leaderboard, forced: Array, sizes: range) -> None:
    """Fit the forced terms with every choice of so many others."""
    candidates, free = scope.candidates, np.flatnonzero(~forced)
    choices = (choice for size in sizes for choice in combinations(free, size))
    found = []
    for choice in progress(choices, "Subsets fitted", sum(comb(len(free), k) for k in sizes)):
        members = forced.copy()
        members[list(choice)] = True
        is_whole = all(members[list(scope.margins.get(term, ()))].all() for term in choice)
        if is_whole and not candidates.has_redundant(members, free):
            model = candidates.solve(members)
            found.append((members, model.deviance, model.rank))
    board.enter(*map(np.array, zip(*found)))
