"""Which models a search may visit, on which rows, and what each coefficient costs."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from labkit.errors import LabkitError, listing, require_choice, warn
from labkit.formula.design import Design
from labkit.formula.syntax import replace_dots
from labkit.formula.terms import Formula, Term, parse
from labkit.models.fit import Fit, require_fit, require_ml
from labkit.models.fitting import fit_problem, restate
from labkit.models.glm import GlmFit
from labkit.models.problem import Problem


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
        return find_margins(self.terms)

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

    def on_rows(self, rows: np.ndarray) -> "Scope":
        """The same scope on a sample of its rows. Factors keep their levels and coding."""
        old = self.problem
        values = {name: value[rows] for name, value in old.design.values.items()}
        design = replace(old.design, rows=old.design.rows[rows], values=values)
        trials = None if old.trials is None else old.trials[rows]
        new = replace(old, design=design, y=old.y[rows], weights=old.weights[rows], trials=trials)
        return replace(self, problem=new)


def find_margins(terms: tuple[Term, ...]) -> dict[int, set[int]]:
    """For each interaction, the positions of the other terms that it contains."""
    led_by: dict[str, list[int]] = {}
    for position, term in enumerate(terms):
        led_by.setdefault(term[0], []).append(position)
    sets = [set(term) for term in terms]
    return {
        position: {k for name in term for k in led_by.get(name, ()) if sets[k] < sets[position]}
        for position, term in enumerate(terms)
        if len(term) > 1
    }


def has_fixed_coding(design: Design, terms: tuple[Term, ...]) -> bool:
    """Whether each term keeps the same columns in all the smaller models that have it."""
    factors = {name for name, coding in design.codings.items() if coding.levels}
    with_factor = [frozenset(term) for term in terms if not factors.isdisjoint(term)]
    if len(with_factor) > 1 and not design.formula.intercept:
        return False  # the first factor takes the intercept's place
    present = {frozenset(), *map(frozenset, terms)}
    return all(term - {name} in present for term in with_factor for name in term & factors)


def read_scope(fit: Fit, scope: Any, may_add: bool = True) -> Scope:
    """Read an upper model, or a pair (lower, upper), and fix the rows for all that lies between."""
    require_fit(fit, GlmFit)
    require_ml(fit)
    is_pair = isinstance(scope, tuple) and len(scope) == 2
    lower, upper = scope if is_pair else (None, scope)
    problem, start = fit.problem, fit.problem.design.formula
    offered = read_terms(fit.problem, upper, is_upper=True) if upper is not None else ()
    largest = start.with_terms((*offered, *start.terms) if may_add else start.terms)
    if problem.design.codings.keys() >= set(largest.variables):
        problem = problem.with_formula(largest)
    else:
        problem = restate(fit, largest)
        if not np.array_equal(problem.design.rows, fit.problem.design.rows):
            warn(
                f"Missing values: every model is fitted to the {len(problem.y):,} rows that are "
                f"complete for the whole scope, not the fit's {len(fit.problem.y):,}."
                + _name_gaps(problem, start)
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
    left, _, right = scope.partition("~") if "~" in scope else ("", "", scope)
    is_named = left.strip() not in ("", ".")
    left = left if is_named else present.response
    dot = f"({' + '.join(present.labels) or '1'})"
    written = replace_dots(right, dot)
    formula = parse(f"{left} ~ {written}", columns)
    if formula.response != present.response:
        raise LabkitError(
            f"The scope's response is {formula.response} but the fit's is {present.response}. "
            "Make them the same."
        )
    adds_nothing = set(map(frozenset, formula.terms)) <= set(map(frozenset, present.terms))
    if is_upper and written != right and adds_nothing and (is_named or not present.terms):
        formula = parse(f"{left} ~ {right}", columns)  # the dot can only mean all other columns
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


def require_likelihood(problem: Problem) -> None:
    if not (family := problem.family).has_likelihood:
        raise LabkitError(
            f"The {family.name} family has no likelihood, so no AIC or BIC to select by. "
            f"Use family={family.name.removeprefix('quasi')!r}, or test the terms with lk.drop1."
        )


def fit_chosen(problem: Problem, formula: Formula) -> Fit:
    """Fit the chosen model on the search's rows, and say so if it could have had more."""
    fit = fit_problem(problem.with_formula(formula))
    if problem.n_missing and (own := len(restate(fit).y)) > len(problem.y):
        warn(
            f"Missing values: the chosen model is fitted to the {len(problem.y):,} rows on which "
            f"all were compared; lk.refit would use {own:,}." + _name_gaps(problem, formula)
        )
    return fit


def _name_gaps(problem: Problem, formula: Formula) -> str:
    """Which columns outside this formula have missing values."""
    gaps = problem.gaps_outside(problem.with_formula(formula).design)
    return f" The gaps are in {listing(gaps)}." if gaps else ""
