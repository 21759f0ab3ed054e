"""The design matrix: R's columns for a formula, on the training rows and on new ones."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from labkit.data.cleanliness import require_clean_levels
from labkit.errors import LabkitError, listing
from labkit.formula.coding import Coding, learn_coding
from labkit.formula.syntax import quote, read_expression
from labkit.formula.terms import Formula
from labkit.formula.transforms import Array, Memory
from labkit.formula.variables import Variables, refuse_dates

Contrasts = str | dict[str, str] | None
# For each term, its variables' codings, and whether each gets a column for every level.
Plan = list[list[tuple[Coding, bool]]]
MAX_CELLS = 500_000_000  # 4 GB


@dataclass(frozen=True, repr=False)
class Design:
    """A formula evaluated on the rows that have a value for each of its variables."""

    formula: Formula
    rows: Array  # (n,) positions in the data
    values: dict[str, Any]  # each variable on those rows, response and offsets included
    codings: dict[str, Coding]
    memory: Memory
    contrasts: Contrasts  # as the user asked for them

    @cached_property
    def plan(self) -> Plan:
        """R's rule: a factor gets contrasts if the rest of its term is in an earlier term."""
        plan: Plan = []
        earlier: dict[str, set[frozenset[str]]] = defaultdict(set)  # the terms that have each name

        def is_covered(rest: frozenset[str]) -> bool:
            rivals = earlier[min(rest)]
            return rest in rivals or any(rest < other for other in rivals)

        needs_constant = not self.formula.intercept
        for term in self.formula.terms:
            plan.append([])
            for name in term:
                coding, rest = self.codings[name], frozenset(term) - {name}
                is_factor = coding.levels is not None
                every_level = is_factor and (needs_constant or bool(rest) and not is_covered(rest))
                needs_constant = needs_constant and not is_factor
                plan[-1].append((coding, every_level))
            for name in term:
                earlier[name].add(frozenset(term))
        return plan

    @cached_property
    def widths(self) -> list[int]:
        """The number of columns for the intercept, then for each term."""
        counts = [prod(len(coding.suffixes(full)) for coding, full in term) for term in self.plan]
        if sum(counts) * max(len(self.rows), 1_000) > MAX_CELLS:
            raise LabkitError(
                f"The model needs {sum(counts):,} columns for {len(self.rows):,} rows, too much "
                "to hold in memory. Use fewer interactions or levels, or a sample of the rows."
            )
        return [int(self.formula.intercept), *counts]

    @cached_property
    def assign(self) -> Array:
        """(p,) the term of each column: 0 for the intercept, k for ``terms[k - 1]``."""
        return np.repeat(np.arange(len(self.widths)), self.widths)

    @cached_property
    def names(self) -> list[str]:
        names = ["(Intercept)"] * self.widths[0]
        for term in self.plan:
            parts = [[coding.label + end for end in coding.suffixes(full)] for coding, full in term]
            # The first variable's levels change fastest.
            names += [":".join(reversed(choice)) for choice in product(*reversed(parts))]
        return names

    @cached_property
    def x(self) -> Array:
        """(n, p), stored column by column."""
        return self.fill(self.values, len(self.rows))

    @cached_property
    def offset(self) -> Array:
        return sum((self.values[name] for name in self.formula.offsets), np.zeros(len(self.rows)))

    @property
    def inputs(self) -> list[str]:
        """The names that the right side reads from the data."""
        labels = [*self.formula.variables, *self.formula.offsets]
        names = (name for label in labels for name in read_expression(label).names)
        return list(dict.fromkeys(names))

    def matrix(self, new: pd.DataFrame) -> tuple[Array, Array]:
        """The columns and the offset for new data: a row for each of its rows."""
        read = Variables(new, self.memory)
        x = self.fill({name: read(name) for name in self.formula.variables}, len(new))
        return x, sum((read(name) for name in self.formula.offsets), np.zeros(len(new)))

    def fill(self, values: dict[str, Any], n: int) -> Array:
        x = np.empty((n, sum(self.widths)), order="F")
        first = self.widths[0]
        x[:, :first] = 1
        for term, width in zip(self.plan, self.widths[1:]):
            block, *others = (coding.columns(values[coding.label], full) for coding, full in term)
            for columns in others:
                block = (columns[:, None] * block).reshape(len(columns) * len(block), n)
            x[:, first : first + width] = block.T
            first += width
        return x


def build_design(
    formula: Formula, data: pd.DataFrame, contrasts: Contrasts = None, usable: Array | None = None
) -> Design:
    """Evaluate a formula. ``usable`` marks the rows that may be kept if they are complete."""
    if len(data) == 0:
        raise LabkitError("The data have no rows. Check the filter that made them.")
    read = Variables(data, {})
    values = {name: read(name) for name in [formula.response, *formula.variables, *formula.offsets]}
    complete = np.ones(len(data), bool) if usable is None else usable
    gaps: Counter[str] = Counter()
    for name, value in values.items():
        if (missing := pd.isna(value)).any():
            missing = missing.reshape(len(data), -1).any(axis=1)
            gaps[name], complete = missing.sum(), complete & ~missing
    if not complete.any():
        worst = listing(f"{name} in {count:,}" for name, count in gaps.most_common())
        raise LabkitError(
            f"None of the {len(data):,} rows is complete (missing: {worst or 'the weights'}). "
            "Leave the emptiest variables out of the formula."
        )
    if not complete.all():
        values = {name: value[complete] for name, value in values.items()}

    for name, value in values.items():
        column = read.names.get(getattr(read_expression(name).tree, "id", ""))
        is_factor_column = column is not None and isinstance(value, pd.Categorical)
        if is_factor_column and data[column].dtype.name != "category":
            refuse_dates(name, value.categories)
            require_clean_levels(name, value.categories.tolist())
    chosen: dict[str, Any] = dict.fromkeys(values, contrasts)
    if isinstance(contrasts, dict):
        chosen = {name if name in values else quote(name): kind for name, kind in contrasts.items()}
    codings = {v: learn_coding(v, values[v], chosen.get(v)) for v in formula.variables}
    return Design(formula, np.flatnonzero(complete), values, codings, read.memory, contrasts)
