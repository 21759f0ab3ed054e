"""One step of a stepwise search: what each single addition or deletion would do."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from labkit.display import progress
from labkit.errors import LabkitError
from labkit.models.families import Array
from labkit.models.significance import deviance_test
from labkit.selection.searches.candidates import Candidates, Solved
from labkit.selection.searches.scope import Scope


@dataclass(frozen=True)
class Moves:
    """A model and its neighbours. In each array the model itself comes first."""

    scope: Scope
    model: list[int]
    terms: Array  # the term that each neighbour drops or adds
    deviance: Array
    rank: Array
    misfit: Array  # minus twice the log-likelihood, less the model's own
    criterion: Array  # on the scale of R's extractAIC

    def label(self, row: int) -> str:
        """The move in this row, such as ``"- a"``."""
        if (term := self.terms[row]) in self.model:
            return "- " + self.scope.formula(self.model).labels[self.model.index(term)]
        return "+ " + ":".join(self.scope.terms[term]) if row else "<none>"

    def table(self, name: str, test: str | None = None) -> pd.DataFrame:
        """R's table, with the criterion in the column ``name``."""
        problem = self.scope.problem
        df = np.append(np.nan, np.abs(self.rank[1:] - self.rank[0]))
        change = np.abs(self.deviance - self.deviance[0]) * np.sign(df)
        columns = {"df": df, "deviance": self.deviance}
        if problem.kind.sums_of_squares:
            columns = {"df": df, "sum_sq": change, "rss": self.deviance}
        columns[name] = self.criterion
        gain, variance, left = np.abs(self.misfit), 1.0, np.inf
        if test == "F":  # the larger model of each pair estimates the variance
            gain, left = change, problem.nobs - np.maximum(self.rank, self.rank[0])
            variance = np.minimum(self.deviance, self.deviance[0]) / np.where(left, left, np.nan)
        if test:
            columns["statistic"], columns["p_value"] = deviance_test(gain, df, variance, left, test)
        return pd.DataFrame(columns, pd.Index(map(self.label, range(len(df))), name="term"))


def find_moves(
    scope: Scope, model: list[int], drops: list[int], adds: list[int], penalty: float
) -> Moves:
    """Score the moves from a model, which is a list of its terms' positions in the scope."""
    problem, terms = scope.problem, np.array([-1, *drops, *adds])
    if problem.kind.by_irls:
        deviance, rank, dispersion = _score_columns(scope, model, drops, adds)
        own = problem.criterion(deviance[0], 0, 2)
    else:
        models = [model, *(scope.after(model, term) for term in terms[1:])]
        problems = (problem.with_formula(scope.formula(each)) for each in models)
        fits = map(problem.kind.estimate, progress(problems, "Models fitted", len(models)))
        deviance, rank = map(np.array, zip(*((-2 * fit.loglik, fit.rank) for fit in fits)))
        own, dispersion = deviance[0], 1.0
    if problem.is_saturated(rank[0]):
        raise LabkitError(
            f"The model has as many coefficients as its {problem.nobs:,} rows, so it fits "
            "them exactly. Start from a small model and go forward, or use lk.lasso."
        )
    if problem.kind.sums_of_squares:
        own = problem.nobs * np.log(deviance[0] / problem.nobs)
    if problem.family.variance_power == 0:  # a constant variance, which each model estimates anew
        misfit = problem.nobs * np.log(deviance / deviance[0])
    else:
        misfit = (deviance - deviance[0]) / dispersion
    return Moves(scope, model, terms, deviance, rank, misfit, own + misfit + penalty * rank)


def _score_columns(
    scope: Scope, model: list[int], drops: list[int], adds: list[int]
) -> tuple[Array, Array, float]:
    """The deviance and rank of a linear model or GLM and of its neighbours, and its dispersion."""
    candidates, solved, place = _solve(scope, model, [])
    if scope.is_coding_fixed:
        scores = [candidates.neighbours(solved, place[drops + adds])]
    else:
        scores = [candidates.neighbours(solved, place[drops])]
        wider, within, place = _solve(scope, model, adds)
        if within.rank == solved.rank:
            scores.append(wider.neighbours(within, place[adds]))
        else:  # the new terms have recoded the old, so R would score the wrong models
            own = (_solve(scope, [*model, term], [])[1] for term in adds)
            scores += [(np.array(each.deviance), np.array(each.rank)) for each in own]
    deviance, rank = map(np.hstack, zip((solved.deviance, solved.rank), *scores))
    fit = scope.problem.kind(scope.problem, solved.solution)
    return deviance, rank, 1.0 if scope.problem.family.is_linear else fit.dispersion


def _solve(scope: Scope, model: list[int], adds: list[int]) -> tuple[Candidates, Solved, Array]:
    """The design that scores these moves, the model in it, and where it has each term."""
    place = np.arange(len(scope.terms))
    if scope.is_coding_fixed:
        return scope.candidates, scope.candidates.solve(np.isin(place, model)), place
    # The coding depends on which terms are in. As R does, code just those now in play.
    in_play = sorted(model + adds, key=lambda term: len(scope.terms[term]))
    place[in_play] = range(len(in_play))
    candidates = Candidates(scope.problem.with_formula(scope.formula(in_play)))
    return candidates, candidates.solve(np.isin(in_play, model)), place
