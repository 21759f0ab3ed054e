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
from labkit.models.problem import Problem
from labkit.selection.searches.branching import Tree
from labkit.selection.searches.candidates import Candidates, exact_fit_deviance
from labkit.selection.searches.leaderboard import Leaderboard
from labkit.selection.searches.scope import (
    find_margins,
    fit_chosen,
    has_fixed_coding,
    locate,
    read_terms,
    require_likelihood,
)
from labkit.selection.threads import one_thread

MAX_TERMS = 50
MAX_REFITTED_TERMS = 25  # all of a GLM's terms, and the collinear ones of a linear model
MAX_SUBSETS = 200_000  # to fit one by one, and to list


@dataclass(frozen=True, repr=False, eq=False)
class Subsets(Reported):
    """What ``best_subsets`` found: its ``table``, and ``best`` to fit one of them."""

    problem: Problem
    board: Leaderboard

    @cached_property
    def _found(self) -> pd.DataFrame:
        """The table's rows, with the empty model and any that only AIC or BIC prefers."""
        problem, board, labels = self.problem, self.board, self.problem.design.formula.labels
        columns = {
            "size": board.members.sum(axis=1),
            "rank": board.place,
            "rss" if problem.kind.sums_of_squares else "deviance": board.deviance,
            "aic": problem.criterion(board.deviance, board.rank, 2),
            "bic": problem.criterion(board.deviance, board.rank, np.log(problem.nobs)),
            "terms": [" + ".join(compress(labels, row)) for row in board.members.tolist()],
        }
        return pd.DataFrame(columns)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per subset: ``size``, ``rank``, ``rss``, ``aic``, ``bic`` and ``terms``."""
        listed = self.board.members.any(axis=1) & (self.board.place <= self.board.nbest)
        return self._found[listed].reset_index(drop=True)

    def winner(self, criterion: str = "bic") -> pd.Series:
        """The figures of the subset with the lowest ``"aic"`` or ``"bic"`` of all."""
        name = criterion.lower() if isinstance(criterion, str) else criterion
        require_choice("criterion", name, ("aic", "bic"))
        return self._found.loc[self._found[name].round(6).idxmin()]

    def best(self, criterion: str = "bic", *, size: int | None = None) -> Fit:
        """Fit the subset with the lowest ``"aic"`` or ``"bic"``, or the first of one ``size``."""
        row = self.winner(criterion).name
        if size is not None:
            require_choice("size", size, self._found["size"].unique().tolist())
            row = self._found["size"].searchsorted(size)
        formula = self.problem.design.formula
        terms = compress(formula.terms, self.board.members[row])
        return fit_chosen(self.problem, formula.with_terms(terms))

    def summary(self) -> Report:
        """The first subset of each size, and the choices of AIC and BIC."""
        problem, firsts = self.problem, self.table[self.table["rank"] == 1]
        width = firsts["terms"].str.len().max() if len(firsts) else 0
        shown = firsts.drop(columns="rank").assign(terms=firsts["terms"].str.ljust(width))
        shown[["aic", "bic"]] = shown[["aic", "bic"]].map("{:.2f}".format)
        return Report(
            f"Best subsets for {problem.design.formula.response}: {problem.rows_used}",
            shown.set_index("size"),
            "\n".join(
                f"Lowest {name}: {self.winner(name)['terms'] or 'no terms'}"
                for name in ("AIC", "BIC")
            ),
        )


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
    ``bic`` as in ``glance``, and ``terms``. Its ``best("aic")``, ``best("bic")`` and
    ``best(size=3)`` are ordinary fits.

    >>> import labkit as lk
    >>> subsets = lk.best_subsets("mpg ~ .", lk.load("mtcars"), max_size=3)
    >>> subsets.table.round(1)
       size  rank    rss    aic    bic           terms
    0     1     1  278.3  166.0  170.4              wt
    1     2     1  191.2  156.0  161.9        cyl + wt
    2     3     1  169.3  154.1  161.4  wt + qsec + am
    >>> subsets.best("bic").formula
    'mpg ~ wt + qsec + am'
    """
    require_count("nbest", nbest)
    problem = prepare(formula, data, family, link, weights, event)
    _require_searchable(problem)
    terms = problem.design.formula.terms
    margins, forced = find_margins(terms), np.zeros(len(terms), bool)
    if force is not None and (names := np.ravel(force).tolist()):
        right = " + ".join(quote(str(name)) if name in data else str(name) for name in names)
        for term in locate(read_terms(problem, right), terms, "force"):
            forced[[term, *margins.get(term, ())]] = True
    max_size = len(terms) if max_size is None else max_size
    require_count("max_size", max_size, max(int(forced.sum()), 1))
    board = Leaderboard(problem, nbest, max_size)
    _search(board, forced, margins)
    if len(board.rank) == 0:
        raise LabkitError("Even the smallest subset has a coefficient per row. Use more rows.")
    if board.deviance.min() < 2 * exact_fit_deviance(problem):
        warn(
            "Complete separation: some subsets tell every row's outcome perfectly, so they tie and "
            "have no finite estimates. Use a smaller max_size, or lk.firth or lk.cv_lasso."
            if problem.family.binary
            else "Some subsets give a perfect fit. Is the response made from one of the terms?"
        )
    return Subsets(problem, board)


def _require_searchable(problem: Problem) -> None:
    require_likelihood(problem)
    require_solvable(problem)
    design = problem.design
    if not design.formula.terms:
        raise LabkitError("The formula has no terms to choose among. Write it like 'y ~ .'.")
    if not has_fixed_coding(design, design.formula.terms):
        raise LabkitError(
            "A factor here would change its columns from one subset to the next. Keep the "
            "intercept and each interaction's main effects (a * b), or use lk.step."
        )


@one_thread()
def _search(board: Leaderboard, forced: Array, margins: dict[int, set[int]]) -> None:
    """Branch and bound where the full model allows it, and otherwise fit every subset."""
    problem, free = board.problem, np.flatnonzero(~forced)
    sizes = range(min(board.max_size - forced.sum(), len(free), 60) + 1)
    if sum(min(comb(len(free), size), board.nbest) for size in sizes) > MAX_SUBSETS:
        raise LabkitError(f"That would list more than {MAX_SUBSETS:,} subsets. Lower nbest.")
    is_wide = sum(problem.design.widths) >= problem.nobs
    limit = MAX_TERMS if problem.family.is_linear else MAX_REFITTED_TERMS
    reason = f"{len(free):,} terms (the limit is {limit})"
    if is_wide:
        reason = f"{sum(problem.design.widths):,} columns for {problem.nobs:,} rows"
    elif len(free) <= limit:
        candidates = Candidates(problem)
        full = candidates.solve(np.ones(len(forced), bool))
        if full.rank < len(candidates.owner):
            fit = problem.kind(problem, problem.solve(problem.design.x))
            warn(f"Subsets with a redundant term are skipped. {fit.describe_aliases()}")
        tree = Tree(candidates, full, free, margins, board)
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
    _fit_each(board, forced, margins, sizes)


def _fit_each(
    board: Leaderboard, forced: Array, margins: dict[int, set[int]], sizes: range
) -> None:
    """Fit the forced terms with every choice of so many others."""
    candidates, free = Candidates(board.problem), np.flatnonzero(~forced)
    choices = (choice for size in sizes for choice in combinations(free, size))
    found = []
    for choice in progress(choices, "Subsets fitted", sum(comb(len(free), k) for k in sizes)):
        members = forced.copy()
        members[list(choice)] = True
        is_whole = all(members[list(margins.get(term, ()))].all() for term in choice)
        if is_whole and not candidates.has_redundant(members, free):
            found.append((members, *candidates.score(members)))
    board.enter(*map(np.array, zip(*found)))
