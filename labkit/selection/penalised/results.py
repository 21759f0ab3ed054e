"""What every penalised method returns: a path of models, and the model at one penalty."""

from dataclasses import dataclass
from itertools import compress
from numbers import Real
from textwrap import shorten
from typing import Any

import numpy as np
import pandas as pd

from labkit.display import Report, Reported, number
from labkit.errors import LabkitError, listing, require_choice
from labkit.models.problem import Problem
from labkit.selection.calls import user_call


@dataclass(frozen=True, repr=False, eq=False)
class Penalised(Reported):
    """What a path, a single model and a cross-validation have in common."""

    problem: Problem
    method: str  # its name in the heading, such as "Ridge"

    @property
    def formula(self) -> str:
        return str(self.problem.design.formula)

    @property
    def event(self) -> Any:
        return self.problem.event

    @property
    def heading(self) -> str:
        """What was fitted, and to which rows."""
        problem, design = self.problem, self.problem.design
        constant = list(compress(design.names, np.ptp(design.x, axis=0) == 0))[1:]
        note = f"; constant, so always zero: {listing(constant)}" if constant else ""
        formula = shorten(self.formula, 80, placeholder=" ...")
        return f"{self.method} ({problem.family.name}): {formula}\n{problem.rows_used}{note}"


@dataclass(frozen=True, repr=False, eq=False)
class LassoFit(Penalised):
    """The model at one ``penalty``. ``coef`` has every column, with zeros for those left out."""

    penalty: float
    coef: pd.Series

    @user_call
    def predict(self, new: pd.DataFrame | None = None, scale: str = "response") -> pd.Series:
        """Predictions on ``new``'s index, on the ``"response"`` or the ``"link"`` scale."""
        require_choice("scale", scale, ("response", "link"))
        new = self.problem.data if new is None else new
        eta = self.link(new)
        values = self.problem.family.mean(eta) if scale == "response" else eta
        return pd.Series(values, new.index, name="fit")

    def link(self, new: pd.DataFrame) -> np.ndarray:
        x, offset = self.problem.design.matrix(new)
        coef = self.coef.to_numpy()
        return x[:, coef != 0] @ coef[coef != 0] + offset  # a gap in an unused column does no harm

    @property
    def caption(self) -> str:
        slopes = self.coef.iloc[1:]
        return f"{np.count_nonzero(slopes):,} of {len(slopes):,} coefficients are not zero."

    def summary(self) -> Report:
        shown = self.coef[self.coef != 0].rename_axis(None).to_frame()
        return Report(self.heading, f"At lambda = {number(self.penalty)}, {self.caption}", shown)


@dataclass(frozen=True, repr=False, eq=False)
class PenalisedPath(Penalised):
    """The models along a path of penalties, largest first."""

    lambdas: np.ndarray  # (m,)
    estimates: np.ndarray  # (m, terms), the intercept first

    @property
    def terms(self) -> pd.Index:
        return pd.Index(self.problem.design.names, name="term")

    @property
    def coef(self) -> pd.DataFrame:
        """A row for each term, and a column for each penalty."""
        return pd.DataFrame(self.estimates.T, self.terms, pd.Index(self.lambdas, name="lambda"))

    @property
    def nonzero(self) -> np.ndarray:
        """How many coefficients each penalty leaves, apart from the intercept."""
        return np.count_nonzero(self.estimates[:, 1:], axis=1)

    @user_call
    def at(self, penalty: float) -> LassoFit:
        """The model at any penalty. One that is not on the path is fitted, not interpolated."""
        if not isinstance(penalty, Real):
            raise LabkitError(
                f"A path holds many models. Give one penalty= as a number, not {penalty!r}, "
                "or choose one by cross-validation, with lk.cv_lasso or lk.cv_hier_lasso."
            )
        path = self if penalty in self.lambdas else self._refit(penalty)
        return path._model(float(penalty), path.coef[penalty].rename("estimate"))

    def _refit(self, penalty: float) -> "PenalisedPath":
        raise NotImplementedError

    def _model(self, penalty: float, coef: pd.Series) -> LassoFit:
        return LassoFit(self.problem, self.method, penalty, coef)

    @user_call
    def predict(
        self, new: pd.DataFrame | None = None, scale: str = "response", *, penalty: Any = None
    ) -> pd.Series:
        """Predictions at ``penalty``, which a path of a single penalty does not need."""
        is_only = penalty is None and len(self.lambdas) == 1
        return self.at(self.lambdas[0] if is_only else penalty).predict(new, scale)
