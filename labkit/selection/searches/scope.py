"""Which models a search may visit, on which rows, and what each coefficient costs."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from labkit.errors import LabkitError, listing, require_choice, warn
from labkit.formula.terms import Formula, Term, parse, update
from labkit.models.fit import Fit, require_ml
from labkit.models.fitting import fit_problem, restate
from labkit.models.problem import Problem
from labkit.selection.searches.candidates import Candidates


@dataclass(frozen=True)
class Scope:
    """The largest model, with the terms to start from and those that must stay, by position."""

    problem: Problem
    given: Formula  # the starting model, as the user spelt it
    start: list[int]
    lower: list[int]

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.problem.design.formula.terms

    @cached_property
    def margins(self) -> dict[int, set[int]]:
        """For each interaction, the positions of the other terms that it contains."""
        sets = [set(term) for term in self.terms]
        products = ((position, term) for position, term in enumerate(sets) if len(term) > 1)
        return {at: {k for k, inner in enumerate(sets) if inner < term} for at, term in products}

    @cached_property
    def is_coding_fixed(self) -> bool:
        """Whether the largest model's columns serve every model."""
        return all(map(self._keeps_columns, (self.terms, self.given.terms)))

    def _keeps_columns(self, terms: tuple[Term, ...]) -> bool:
        """Whether each term has the same columns in all the smaller models that have it."""
        factors = {name for name, coding in self.problem.design.codings.items() if coding.levels}
        with_factor = [frozenset(term) for term in terms if not factors.isdisjoint(term)]
        if len(with_factor) > 1 and not self.given.intercept:
            return False  # the first factor takes the intercept's place
        present = {frozenset(), *map(frozenset, terms)}
        return all(term - {name} in present for term in with_factor for name in term & factors)

    @cached_property
    def candidates(self) -> Candidates:
        return Candidates(self.problem)

    def droppable(self, model: list[int]) -> list[int]:
        """A term stays for as long as an interaction contains it."""
        needed = set(self.lower).union(*(self.margins.get(term, ()) for term in model))
        return [term for term in model if term not in needed]

    def addable(self, model: list[int]) -> list[int]:
        """An interaction enters only after the terms that it contains."""
        present = set(model)
        barred = present | {term for term, inner in self.margins.items() if not inner <= present}
        return [term for term in range(len(self.terms)) if term not in barred]

    def formula(self, model: list[int]) -> Formula:
        if model == self.start:
            return self.given
        spelt = dict(zip(self.start, self.given.terms))
        return self.given.with_terms(spelt.get(term, self.terms[term]) for term in model)

    def after(self, model: list[int], term: int) -> list[int]:
        """The model with this term dropped if it is in, and otherwise added."""
        changed = [other for other in model if other != term] if term in model else [*model, term]
        return sorted(changed, key=lambda other: len(self.terms[other]))

    def require_likelihood(self) -> None:
        if not (family := self.problem.family).has_likelihood:
            raise LabkitError(
                f"The {family.name} family has no likelihood, so no AIC or BIC to select by. "
                "Use a family that has one, or test the terms with lk.drop1."
            )

    def fit(self, model: list[int]) -> Fit:
        """Fit the chosen model on the search's rows, and say so if it could have had more."""
        problem = self.problem
        fit = fit_problem(problem.with_formula(self.formula(model)))
        if problem.n_missing and (own := len(restate(fit).y)) > len(problem.y):
            warn(
                f"Missing values: the chosen model is fitted to the {len(problem.y):,} rows on "
                f"which all were compared; lk.refit would use {own:,}.{_name_gaps(problem, fit)}"
            )
        return fit


def read_scope(fit: Fit, scope: Any, may_add: bool = True) -> Scope:
    """Read an upper model, or a pair (lower, upper), and fix the rows for all that lies between."""
    require_ml(fit)
    is_pair = isinstance(scope, tuple) and len(scope) == 2
    lower, upper = scope if is_pair else (None, scope)
    start = fit.problem.design.formula
    offered = read_terms(fit.problem, upper, is_upper=True) if upper is not None else ()
    largest = start.with_terms((*offered, *start.terms) if may_add else start.terms)
    is_known = fit.problem.design.codings.keys() >= set(largest.variables)
    problem = fit.problem.with_formula(largest) if is_known else restate(fit, largest)
    if len(problem.y) < (own := len(fit.problem.y)):
        warn(
            f"Missing values: every model is fitted to the {len(problem.y):,} rows that are "
            f"complete for the whole scope, not the fit's {own:,}.{_name_gaps(problem, fit)}"
        )
    staying = read_terms(fit.problem, lower) if lower is not None else ()
    locate(staying, start.terms, "The lower scope")
    return Scope(problem, start, locate(start.terms, largest.terms), locate(staying, largest.terms))


def read_terms(problem: Problem, scope: Any, is_upper: bool = False) -> tuple[Term, ...]:
    """The terms of a fit, or of a formula in which a dot stands for the present terms."""
    if isinstance(scope, Fit):
        scope = scope.formula
    if not isinstance(scope, str):
        raise LabkitError(
            f"A scope is a formula such as '~ a + b' or a fit, not {type(scope).__name__}. "
            "To keep some terms in, pass a pair of them: scope=(lower, upper)."
        )
    present, columns = problem.design.formula, problem.data.columns
    formula = update(present, scope, columns)
    if formula.response != present.response:
        raise LabkitError(
            f"The scope's response is {formula.response} but the fit's is {present.response}. "
            "Make them the same."
        )
    adds_nothing = set(map(frozenset, formula.terms)) <= set(map(frozenset, present.terms))
    left, _, right = scope.rpartition("~")
    if is_upper and adds_nothing and (left.strip(" .") or not present.terms):
        formula = parse(f"{present.response} ~ {right}", columns)  # a dot is then all the columns
    return formula.terms


def locate(terms: tuple[Term, ...], among: tuple[Term, ...], source: str = "") -> list[int]:
    """The position of each term, however its variables are ordered."""
    position = {frozenset(term): k for k, term in enumerate(among)}
    if absent := [":".join(term) for term in terms if frozenset(term) not in position]:
        raise LabkitError(
            f"{source} has {listing(absent)}, which the model lacks. Add it to the model's formula."
        )
    return [position[frozenset(term)] for term in terms]


def read_criterion(criterion: Any, n: int) -> tuple[str, float]:
    """A criterion's name as a column, and its penalty for each coefficient."""
    if isinstance(criterion, Real) and not isinstance(criterion, bool):
        if not 0 <= float(criterion) < np.inf:
            raise LabkitError(f"A penalty must be a finite number, 0 or more, not {criterion}.")
        return "criterion", float(criterion)
    name = criterion.lower() if isinstance(criterion, str) else criterion
    require_choice("criterion", name, ("aic", "bic"))
    return name, 2.0 if name == "aic" else float(np.log(n))


def _name_gaps(problem: Problem, fit: Fit) -> str:
    """Which columns outside this fit have missing values."""
    gaps = problem.gaps_outside(fit.problem.design)
    return f" The gaps are in {listing(gaps)}." if gaps else ""
