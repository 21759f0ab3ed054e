"""A fitted model. It is right if it is the same model, however it was written or coded.

Its plain form has ``coef`` (a series or a table) and ``event``. A maximum likelihood fit also has
what no coding changes: ``loglik``, ``size`` (its rows and its parameters), and ``fitted``
(quantiles of the fitted values, or of each class's probability).
"""

import re
import warnings
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from labkit.course.checks.base import Check, difference, wrong_kind
from labkit.course.checks.values import brief, changed
from labkit.course.containers import Plain, collection, kind, scalar, scalars
from labkit.course.matching import Match, match_values, reshape, term

# Loose enough for another library's optimiser, and far tighter than two different models agree.
LOGLIK_GAP = 1e-3
FITTED_GAP = 2e-3  # as a share of the range of the fitted values
OTHER_EVENT = "This model is for another event. Check the response, and which level it predicts."


class ModelCheck(Check):
    @staticmethod
    def read(value: Any) -> Plain:
        if hasattr(getattr(value, "fit", None), "coef"):  # a search stands for its chosen model
            value = value.fit
        if hasattr(value, "formula") and hasattr(value, "coef"):
            coef, event = value.coef, getattr(value, "event", None)
        elif hasattr(value, "params") and hasattr(value, "llf"):
            coef, event = _statsmodels_coef(value), None
        else:
            return None
        model = {"kind": "model", "coef": collection(coef), "event": scalar(event)}
        return model | _invariants(value, coef)

    def summary(self, answer: Plain) -> str:
        return f"a model with {brief(answer['coef'])}"

    @cached_property
    def insist(self) -> str:
        """What the author insists on, in so many words or by listing its lack as a mistake."""
        expected, mistakes = self.key.expected, [wrong for wrong, _, _ in self.key.listed]
        if self.key.insist == "coding" or any(_same(m, expected, event=True) for m in mistakes):
            return "coding"
        if self.key.insist or any(_same(m, expected, event=False) for m in mistakes):
            return "event"
        return ""

    def match(self, given: Plain, target: Plain) -> Match:
        if not kind(given) == kind(target) == "model":
            return Match.NONE
        if found := self._match_coefficients(given["coef"], target["coef"]):
            return found
        is_same = self.insist != "coding" and _same(given, target, event=self.insist == "event")
        return Match.CLOSE if is_same else Match.NONE

    def distance(self, given: Plain, target: Plain) -> float:
        return 0.0 if self._match_coefficients(given["coef"], target["coef"]) else 1.0

    def diagnose(self, given: Plain) -> str:
        expected = self.key.expected
        if kind(given) != "model":
            return wrong_kind(given, "model")
        if _same(given, expected, event=True):
            return (
                "This is the right model, but coded in another way. Check the reference levels, "
                "the contrasts and the units that the question asks for."
            )
        events = {given["event"], expected["event"]} - {"nan"}
        opposite = changed(lambda x: -x, expected["coef"])
        is_opposite = self._match_coefficients(given["coef"], opposite)
        if is_opposite or _same(given, expected, event=False) or (len(events) > 1 and self.insist):
            return OTHER_EVENT
        terms = [list(map(term, model["coef"]["labels"])) for model in (given, expected)]
        return difference(terms[0], terms[1], "coefficients") or (
            "The terms are right, but not the coefficients. "
            "Check the response, rows, family and any penalty."
        )

    def _match_coefficients(self, given: Plain, expected: Plain) -> Match:
        """By name where both have it, else by size: ``I(x^2)`` and a column of squares agree."""
        tables = [reshape(coef, "table") for coef in (given, expected)]
        shared = set.intersection(*(set(map(term, table["labels"])) for table in tables))
        sides = [
            sorted(
                (term(label) if term(label) in shared else "", float(value), value)
                for column in table["columns"]
                for label, value in zip(table["labels"], column)
                if value not in ("nan", 0)  # aliased, or left out by a lasso
            )
            for table in tables
        ]
        found = match_values([(a[-1], b[-1]) for a, b in zip(*sides)], self.key)
        return found if len(sides[0]) == len(sides[1]) and found >= Match.CLOSE else Match.NONE


def _statsmodels_coef(result: Any) -> pd.Series | pd.DataFrame:
    """Its estimates under R's names, without a negative binomial's dispersion."""
    coef = pd.Series(result.params) if np.ndim(result.params) == 1 else pd.DataFrame(result.params)
    coef = coef.rename(lambda name: re.sub(r"\[T\.(.*?)\]", r"\1", str(name)))
    if type(result.model).__name__.startswith("NegativeBinomial"):
        coef = coef.iloc[:-1]
    return coef.rename({"Intercept": "(Intercept)", "const": "(Intercept)"})


def _invariants(model: Any, coef: pd.Series | pd.DataFrame) -> dict[str, Plain]:
    try:
        with warnings.catch_warnings(action="ignore"):
            if hasattr(model, "llf"):
                loglik, fitted = model.llf, model.predict()
            else:
                loglik, fitted = model.loglik, model.fitted
    except (AttributeError, ValueError, NotImplementedError):  # a lasso has no likelihood, say
        return {}
    table = pd.DataFrame(np.asarray(fitted, float)).dropna().to_numpy()
    if table.shape[1] == 2:  # two classes are as one event
        table = table[:, 1:]
    return {
        "loglik": scalar(loglik),
        "size": [len(table), int(coef.notna().to_numpy().sum())],
        "fitted": [scalars(np.quantile(column, np.linspace(0, 1, 9))) for column in table.T],
    }


def _same(given: Plain, target: Plain, *, event: bool) -> bool:
    """Whether two fits are one model. With ``event``, its classes must be in the same order."""
    if not all(kind(model) == "model" and "fitted" in model for model in (given, target)):
        return False
    logliks = float(given["loglik"]), float(target["loglik"])  # NaN for a quasi-likelihood
    ours, theirs = np.array(given["fitted"], float), np.array(target["fitted"], float)
    if given["size"] != target["size"] or ours.shape != theirs.shape:
        return False
    if not np.isclose(*logliks, rtol=1e-8, atol=LOGLIK_GAP, equal_nan=True):
        return False
    orders = [(ours, theirs)]
    if not event and len(ours) > 1:
        orders.append((ours[ours.sum(axis=1).argsort()], theirs[theirs.sum(axis=1).argsort()]))
    elif not event and 0 <= theirs.min() <= theirs.max() <= 1:
        orders.append((1 - ours[:, ::-1], theirs))
    gap = FITTED_GAP * np.ptp(theirs)
    return any(np.allclose(a, b, rtol=1e-6, atol=gap) for a, b in orders)
