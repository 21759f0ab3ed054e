"""One step of a stepwise search: what each single addition or deletion would do."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from labkit.errors import LabkitError
from labkit.formula.terms import Formula
from labkit.models.families import Array
from labkit.selection.searches.candidates import Candidates, Model
from labkit.selection.searches.scope import Scope, has_fixed_coding


@dataclass(frozen=True)
class Moves:
    """A model and its neighbours. In each array the model itself comes first."""

    scope: Scope
    model: list[int]
    dispersion: float
    value: float  # the model's criterion, on the scale of R's extractAIC
    penalty: float
    terms: Array  # the term that each neighbour drops or adds
    deviance: Array
    rank: Array

    @property
    def misfit(self) -> Array:
        """Minus twice each log-likelihood, less the model's own."""
        problem = self.scope.problem
        if problem.family.name == "gaussian":
            return problem.nobs * np.log(self.deviance / self.deviance[0])
        return (self.deviance - self.deviance[0]) / self.dispersion

    @property
    def criterion(self) -> Array:
        return self.value + self.misfit + self.penalty * (self.rank - self.rank[0])

    @property
    def is_drop(self) -> Array:
        return np.isin(self.terms, self.model)

    @cached_property
    def formula(self) -> Formula:
        return self.scope.formula(self.model)

    def label(self, row: int, signed: bool = True) -> str:
        if row == 0:
            return "<none>"
        term = self.terms[row]
        if term in self.model:
            return "- " * signed + self.formula.labels[self.model.index(term)]
        return "+ " * signed + ":".join(self.scope.terms[term])

    def table(self, name: str, test: str | None = None, signed: bool = True) -> pd.DataFrame:
        """R's table, with the criterion in the column ``name``."""
        problem = self.scope.problem
        df = np.abs(self.rank - self.rank[0]).astype(float)
        df[0] = np.nan
        change = np.abs(self.deviance - self.deviance[0]) * np.sign(df)
        columns = {"df": df, "deviance": self.deviance}
        if problem.kind.sums_of_squares:
            columns = {"df": df, "sum_sq": change, "rss": self.deviance}
        columns[name] = self.criterion
        df = np.where(df > 0, df, np.nan)
        if test == "F":  # the larger model of each pair estimates the variance
            left = problem.nobs - np.maximum(self.rank, self.rank[0])
            variance = np.minimum(self.deviance, self.deviance[0]) / np.where(left, left, np.nan)
            columns["statistic"] = change / df / variance
            columns["p_value"] = special.fdtrc(df, left, columns["statistic"])
        elif test == "chisq":
            columns["statistic"] = np.abs(self.misfit) * np.sign(df)
            columns["p_value"] = special.chdtrc(df, columns["statistic"])
        labels = [self.label(row, signed) for row in range(len(df))]
        return pd.DataFrame(columns, index=pd.Index(labels, name="term"))


class Explorer:
    """Finds the moves from any model in a scope. A model is a list of its terms' positions."""

    def __init__(self, scope: Scope, penalty: float) -> None:
        self.scope, self.penalty = scope, penalty
        design = scope.problem.design
        ends = scope.terms, scope.given.terms
        is_fixed = all(has_fixed_coding(design, terms) for terms in ends)
        self.shared = Candidates(scope.problem) if is_fixed else None
        self.latest: Model | None = None

    def moves(self, model: list[int], drops: list[int], adds: list[int]) -> Moves:
        candidates, solved, place = self._solve(model, [])
        at_hand = drops + adds if self.shared else drops
        scores = [([solved.deviance], [solved.rank]), candidates.neighbours(solved, place[at_hand])]
        if adds and not self.shared:
            wider, within, place = self._solve(model, adds)
            if within.rank == solved.rank:
                scores.append(wider.neighbours(within, place[adds]))
            else:  # the new terms have recoded the old, so R would score the wrong models
                own = (self._solve([*model, term], [])[1] for term in adds)
                scores += [([each.deviance], [each.rank]) for each in own]
        deviance, rank = map(np.concatenate, zip(*scores))
        terms = np.array([-1, *drops, *adds])
        dispersion, value = self._measure(solved)
        return Moves(self.scope, model, dispersion, value, self.penalty, terms, deviance, rank)

    def _solve(self, model: list[int], adds: list[int]) -> tuple[Candidates, Model, Array]:
        """The design that scores these moves, the model in it, and where it has each term."""
        terms, problem = self.scope.terms, self.scope.problem
        place = np.arange(len(terms))
        if self.shared:
            self.latest = self.shared.solve(np.isin(place, model), self.latest)
            return self.shared, self.latest, place
        # The coding depends on which terms are in. As R does, code just those now in play.
        in_play = sorted(model + adds, key=lambda term: len(terms[term]))
        place[in_play] = range(len(in_play))
        candidates = Candidates(problem.with_formula(self.scope.formula(in_play)))
        return candidates, candidates.solve(np.isin(in_play, model)), place

    def _measure(self, model: Model) -> tuple[float, float]:
        """A model's dispersion, where that scales its deviance, and its criterion."""
        problem, family = self.scope.problem, self.scope.problem.family
        if problem.is_saturated(model.rank):
            raise LabkitError(
                f"The model has as many coefficients as its {problem.nobs:,} rows, so it fits "
                "them exactly. Start from a small model and go forward, or use lk.lasso."
            )
        if problem.kind.sums_of_squares:
            misfit = problem.nobs * np.log(model.deviance / problem.nobs)
        else:
            misfit = 2 * family.has_dispersion - 2 * problem.loglik(model.deviance)
        dispersion = 1.0 if family.is_linear else problem.kind(problem, model.solution).dispersion
        return dispersion, misfit + self.penalty * model.rank
