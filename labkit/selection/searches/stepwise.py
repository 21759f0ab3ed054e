"""Stepwise selection: add or drop one term at a time, for as long as the criterion falls."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from labkit.data.random import RStream
from labkit.display import Report, Reported, number, progress
from labkit.errors import LabkitError, require_choice, require_count, warn
from labkit.models.fit import Fit
from labkit.models.problem import pose
from labkit.selection.calls import user_call
from labkit.selection.searches.moves import Moves, find_moves
from labkit.selection.searches.scope import Scope, read_criterion, read_scope


@dataclass(frozen=True, repr=False, eq=False)
class Search(Reported):
    """What ``step`` found. ``fit`` is the chosen model."""

    fit: Fit
    criterion: str  # its column in the tables: "aic", "bic", or "criterion" for another penalty
    path: list[tuple[Moves, int]]  # each model visited, and the row of the move made from it

    @cached_property
    def steps(self) -> pd.DataFrame:
        """The start, then a row per move: ``move``, ``df``, ``df_residual``, ``deviance``."""
        visited = [moves for moves, _ in self.path]
        rank = np.array([moves.rank[0] for moves in visited])
        columns = {
            "move": ["", *(moves.label(row) for moves, row in self.path[:-1])],
            "df": np.abs(np.diff(rank, prepend=np.nan)),
            "df_residual": self.fit.df_residual + self.fit.rank - rank,
            "deviance": [moves.deviance[0] for moves in visited],
            self.criterion: [moves.criterion[0] for moves in visited],
        }
        return pd.DataFrame(columns).rename_axis("step")

    @cached_property
    def tables(self) -> list[pd.DataFrame]:
        """For each row of ``steps``, the moves on offer from there, best first."""
        tables = (moves.table(self.criterion) for moves, _ in self.path)
        # Rounding error must not decide the order of ties.
        return [each.iloc[np.lexsort([each[self.criterion].round(6)])] for each in tables]

    def trace(self) -> Report:
        """Every step's table of candidates, as R prints them."""
        blocks: list[str | pd.DataFrame] = []
        for k, ((moves, _), table) in enumerate(zip(self.path, self.tables)):
            title = f"{f'Step {k}' if k else 'Start'}: {self.criterion} = {moves.criterion[0]:.2f}"
            blocks += [f"{title}\n{moves.scope.formula(moves.model)}", self._shown(table)]
        return Report(*blocks)

    def summary(self) -> Report:
        """The moves, and the model that they led to."""
        steps = self._shown(self.steps).replace({"move": {"": "(start)"}}).set_index("move")
        title = f"Stepwise search from {self.path[0][0].scope.given}"
        return Report(title, steps.rename_axis(None), f"Chosen {self.fit.heading}")

    def _shown(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table as text, with enough decimals to tell close candidates apart."""
        shown = table.map(lambda value: "" if pd.isna(value) else number(value, 5))
        shown[self.criterion] = table[self.criterion].map("{:.2f}".format)
        return shown.rename_axis(None)


@user_call
def step(
    fit: Fit,
    direction: str = "both",
    scope: Any = None,
    criterion: str | float = "aic",
    *,
    max_steps: int | None = None,
) -> Search:
    """Choose terms one at a time, starting from a fit, as R's ``step`` does.

    ``direction`` is ``"both"``, ``"backward"`` or ``"forward"``. ``scope`` is the largest model
    allowed, as a formula or a fit, or a pair ``(lower, upper)`` whose first holds the terms that
    must stay. In it a dot stands for the fit's terms (``"~ .^2"``), and ``"y ~ ."`` offers every
    column. ``criterion`` is ``"aic"``, ``"bic"`` or the penalty for each coefficient (R's ``k``).

    The result has the chosen ``fit``, the ``steps`` that led to it, and the candidates at each
    as ``tables``, which ``trace()`` prints. All models are fitted to the same rows.

    >>> import labkit as lk
    >>> search = lk.step(lk.lm("mpg ~ 1", lk.load("mtcars")), scope="~ wt + hp + drat")
    >>> search.steps[["move", "aic"]].round(2)
          move     aic
    step
    0           115.94
    1     + wt   73.22
    2     + hp   63.84
    >>> search.fit.formula
    'mpg ~ wt + hp'
    """
    if max_steps is not None:
        require_count("max_steps", max_steps, 0)
    bounds = _search_scope(fit, direction, scope)
    name, penalty = read_criterion(criterion, bounds.problem.nobs)
    path = list(progress(_walk(bounds, direction, penalty, max_steps), "Stepwise moves"))
    last = path[-1][0]
    if bounds.problem.is_saturated(last.rank).any() and last.rank[0] + 1 >= bounds.problem.nobs:
        warn(
            "The search went on until the rows ran out, so the model mostly fits noise. "
            "With this many candidates, use a larger penalty, max_steps or lk.cv_lasso."
        )
    return Search(bounds.fit(last.model), name, path)


def _search_scope(fit: Fit, direction: str, scope: Any) -> Scope:
    if isinstance(direction, Fit | tuple) or "~" in str(direction):
        raise LabkitError("The second argument is the direction. Pass the largest model as scope=.")
    require_choice("direction", direction, ("both", "backward", "forward"))
    bounds = read_scope(fit, scope, may_add=direction != "backward")
    bounds.require_likelihood()
    if direction == "forward" and not bounds.addable(bounds.start):
        raise LabkitError(
            "A forward search has nothing to add. Start from a small model, and give the largest "
            f"as scope, such as scope='{fit.problem.design.formula.response} ~ .'."
        )
    return bounds


def _walk(
    scope: Scope, direction: str, penalty: float, max_steps: int | None = None
) -> Iterator[tuple[Moves, int]]:
    """Each model on the way, with the row of the move that is made from it: 0 for none."""

    def explore(model: list[int]) -> Moves:
        drops = [] if direction == "forward" else scope.droppable(model)
        adds = [] if direction == "backward" else scope.addable(model)
        return find_moves(scope, model, drops, adds, penalty)

    here, seen = explore(scope.start), [set(scope.start)]
    while len(seen) - 1 != max_steps and (row := _best_move(here)):
        there = explore(scope.after(here.model, int(here.terms[row])))
        if set(there.model) in seen or there.criterion[0] >= here.criterion[0] + 1e-7:
            break  # a recoded factor or a new dispersion undid the gain that the table promised
        yield here, row
        here = there
        seen.append(set(here.model))
    yield here, 0


def _best_move(moves: Moves) -> int:
    """Drop the last term that adds no column; or else take the first lowest criterion."""
    no_change = (moves.rank == moves.rank[0]) & (moves.terms >= 0)
    if len(redundant := np.flatnonzero(no_change & np.isin(moves.terms, moves.model))):
        return int(redundant[-1])
    is_saturated = moves.scope.problem.is_saturated(moves.rank)
    criterion = np.where(no_change | is_saturated, np.inf, moves.criterion)
    return int(np.argmax(criterion <= np.nanmin(criterion) + 1e-7))


@user_call
def selection_frequencies(
    fit: Fit,
    direction: str = "both",
    scope: Any = None,
    criterion: str | float = "aic",
    *,
    repeats: int = 100,
    seed: int | None = 1,
) -> pd.DataFrame:
    """How often ``step``, with these arguments, keeps each term in ``repeats`` bootstrap samples.

    The table has a row per term, commonest first: its ``frequency`` from 0 to 1, and whether it
    is ``selected`` on the data themselves. A sample that cannot be fitted, as when a factor is
    left with one level, is left out with a warning.

    >>> import labkit as lk
    >>> fit = lk.lm("mpg ~ wt + hp + drat", lk.load("mtcars"))
    >>> lk.selection_frequencies(fit, repeats=20).selected.to_dict()
    {'wt': True, 'hp': True, 'drat': False}
    """
    require_count("repeats", repeats)
    bounds, stream = _search_scope(fit, direction, scope), RStream(seed)
    _, penalty = read_criterion(criterion, bounds.problem.nobs)

    def chosen(sample: Scope) -> np.ndarray:
        *_, (last, _) = _walk(sample, direction, penalty)
        return np.isin(np.arange(len(bounds.terms)), last.model)

    selected, found, cause = chosen(bounds), [], None
    for _ in progress(range(repeats), "Bootstrap samples"):
        try:
            found.append(chosen(_resample(bounds, stream)))
        except LabkitError as error:
            cause = error
    if not found:
        raise LabkitError(f"No bootstrap sample could be fitted. {cause}")
    if cause:
        warn(f"{repeats - len(found)} of {repeats} samples failed, and are not counted. {cause}")
    terms = pd.Index(bounds.problem.design.formula.labels, name="term")
    table = pd.DataFrame({"frequency": np.mean(found, axis=0), "selected": selected}, terms)
    return table.sort_values("frequency", ascending=False, kind="stable")


def _resample(scope: Scope, stream: RStream) -> Scope:
    """The same scope on a bootstrap sample, in which each factor has only the levels drawn."""
    old, design = scope.problem, scope.problem.design
    used = design.rows[old.weights > 0]
    rows = used[stream.integers(len(used), len(used))]
    weights = old.given_weights[rows] if np.ndim(old.given_weights) else old.given_weights
    new = pose(old.kind, design.formula, old.data.iloc[rows], old.family, weights, old.named_level)
    return replace(scope, problem=new)
