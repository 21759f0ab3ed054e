"""``Fit``: the record of one fitted model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from labkit.display import Report, number
from labkit.errors import LabkitError, listing, require_choice, require_fraction, warn
from labkit.models.families import Array
from labkit.models.problem import Problem
from labkit.models.solver import Solution, invert, leverage, take_columns


@dataclass(frozen=True, repr=False, eq=False)
class Fit:
    """A fitted model, from ``lm``, ``glm``, ``firth``, ``multinomial`` or ``ordinal``.

    Read ``coef``, ``formula``, ``event`` and ``nobs`` from it, call ``summary`` and ``predict``,
    or pass it to ``tidy``, ``glance`` and ``augment``.
    """

    problem: Problem
    solution: Solution
    separated: tuple[str, ...] = ()  # the coefficients that have no finite estimate

    @property
    def formula(self) -> str:
        return str(self.problem.design.formula)

    @property
    def names(self) -> list[str]:
        return self.problem.design.names

    @property
    def terms(self) -> Array:
        """The term that each coefficient belongs to, numbered as in ``Design.assign``."""
        return self.problem.design.assign

    @property
    def coef(self) -> pd.Series:
        """The estimates: NaN for an aliased column, and infinite for a separated one."""
        coef = self.solution.coef
        if self.separated:
            coef = np.where(np.isin(self.names, self.separated), np.copysign(np.inf, coef), coef)
        return pd.Series(coef, index=pd.Index(self.names, name="term"), name="estimate")

    @property
    def event(self) -> Any:
        """The class whose probability is modelled, or None if there are not two classes."""
        return self.problem.event

    @property
    def nobs(self) -> int:
        return self.problem.nobs

    @property
    def df_residual(self) -> int:
        return self.nobs - self.solution.rank

    @property
    def test_df(self) -> float:
        """The degrees of freedom of its t tests: infinite when they are z tests."""
        return self.df_residual if self.problem.family.has_dispersion else np.inf

    @property
    def columns(self) -> Array:
        """(n, rank) the design's columns that have estimates."""
        return take_columns(self.problem.design.x, self.solution.kept)

    @cached_property
    def working_residuals(self) -> Array:
        family, eta = self.problem.family, self.solution.eta
        mu = family.mean(eta)
        return (self.problem.y - mu) / family.slope(eta, mu)

    @cached_property
    def dispersion(self) -> float:
        """The residual variance of a linear model, and its counterpart in a GLM."""
        if not self.problem.family.has_dispersion:
            return 1.0
        pearson = float(self.solution.working_weights @ self.working_residuals**2)
        return pearson / self.df_residual if self.df_residual else np.nan

    @cached_property
    def aliases(self) -> pd.DataFrame:
        """How each aliased column (across) is a sum of the other columns (down)."""
        x, kept, names = self.problem.design.x, self.solution.kept, np.array(self.names)
        lost = np.setdiff1d(np.arange(len(names)), kept)
        inverse = invert(self.solution.root)
        products = x.T @ (self.solution.working_weights[:, None] * x[:, lost])
        recipe = inverse @ (inverse.T @ products[kept])
        lengths = np.sqrt(np.einsum("ij,ij->j", x, x))
        recipe[np.abs(recipe) * lengths[kept, None] <= 1e-7 * lengths[lost]] = 0
        return pd.DataFrame(recipe, index=names[kept], columns=names[lost])

    def predict(
        self,
        new: pd.DataFrame | None = None,
        scale: str = "response",
        interval: str | None = None,
        level: float = 0.95,
    ) -> Any:
        """Predictions on ``new``'s index (the fitted data by default), NaN where it has a gap.

        ``scale`` is ``"response"`` or ``"link"``. With ``interval="confidence"`` (for the mean)
        or ``"prediction"`` (for one new observation, in a linear model) the result is a table of
        ``fit``, ``conf_low`` and ``conf_high``.
        """
        require_choice("scale", scale, ("response", "link"))
        require_choice("interval", interval, (None, "confidence", "prediction"))
        new = self.problem.data if new is None else new
        x, eta = self.linear_predictor(new)
        to_scale = self.problem.family.mean if scale == "response" else np.asarray
        if interval is None:
            return self.problem.label(pd.Series(to_scale(eta), index=new.index, name="fit"))
        variance = leverage(x, self.solution.root)
        if interval == "prediction":
            if not self.problem.family.is_linear:
                raise LabkitError("Only a linear model has prediction intervals. Use 'confidence'.")
            if self.problem.given_weights is not None:
                warn("These prediction intervals are for new observations of weight 1.")
            variance += 1
        reach = quantile(level, self.test_df) * np.sqrt(variance * self.dispersion)
        low, high = np.sort([to_scale(eta - reach), to_scale(eta + reach)], axis=0)
        if self.problem.family.link == "inverse" and scale == "response":  # 1/eta passes infinity
            low, high = np.where(np.abs(eta) > reach, [low, high], [high, high * np.inf])
        columns = {"fit": to_scale(eta), "conf_low": low, "conf_high": high}
        return self.problem.label(pd.DataFrame(columns, new.index))

    def linear_predictor(self, new: pd.DataFrame) -> tuple[Array, Array]:
        """The columns of ``new`` that have estimates, and its predictions on the link scale."""
        x, offset = self.problem.design.matrix(new)
        kept = self.solution.kept
        if len(kept) < x.shape[1]:
            lost, x, recipe = np.delete(x, kept, axis=1), x[:, kept], self.aliases.to_numpy()
            size = np.abs(lost) + np.abs(x) @ np.abs(recipe)
            unknowable = (np.abs(lost - x @ recipe) > 1e-5 * size).any(axis=1)
            if unknowable.any():
                warn(
                    f"{unknowable.sum():,} prediction(s) are NaN, because they depend on "
                    f"{listing(self.aliases.columns)}, which the data could not estimate."
                )
            offset = np.where(unknowable | np.isnan(lost).any(axis=1), np.nan, offset)
        return x, x @ self.solution.coef[kept] + offset

    def observed(self, new: pd.DataFrame) -> pd.Series:
        """The response in ``new``, as the formula's left side computes it."""
        return self.problem.observed(new)

    def solve_columns(self, columns: Array) -> Solution:
        """The same model solved on some of its columns only."""
        return self.problem.solve(self.problem.design.x[:, columns])

    @cached_property
    def null(self) -> Solution:
        """The model with none of the terms: only the intercept and the offset, if it has them."""
        return self.solve_columns(self.problem.design.assign == 0)

    def summary(self) -> Report:
        """The coefficient table and the measures of fit, laid out as R's ``summary`` does."""
        from labkit.inference.summary import summarise

        return summarise(self)

    def to_statsmodels(self) -> Any:
        """The same model fitted by statsmodels, on the same columns and rows."""
        from labkit.models.interop import to_statsmodels

        return to_statsmodels(self)

    @property
    def heading(self) -> str:
        """What was fitted, and to which rows."""
        problem, family = self.problem, self.problem.family
        details = {"lm": "", "glm": f" ({family.name}, {family.link})"}
        kind = problem.method + details.get(problem.method, f" ({family.link})")
        return f"{kind}: {self.formula}\n{problem.rows_used}"

    def __repr__(self) -> str:
        table = self.coef.rename_axis(None).to_string(float_format=number, max_rows=30)
        return f"{self.heading}\n{table}"


def quantile(level: float, df: float) -> float:
    """How many standard errors a two-sided interval reaches on each side."""
    require_fraction("level", level)
    tail = (1 + level) / 2
    return float(special.ndtri(tail) if df == np.inf else special.stdtrit(df, tail))


def require_fit(fit: object, *methods: str) -> None:
    """Refuse anything but a fit, made by one of these methods if any are named."""
    if not isinstance(fit, Fit):
        hint = " Its estimates are in .coef." if hasattr(fit, "coef") else ""
        hint = " Pass its .fit." if isinstance(getattr(fit, "fit", None), Fit) else hint
        raise LabkitError(f"This needs a fit from lk.lm or lk.glm, not {type(fit).__name__}.{hint}")
    if methods and fit.problem.method not in methods:
        raise LabkitError(
            f"This is not defined for a fit from lk.{fit.problem.method}. "
            f"It takes one from {listing(f'lk.{method}' for method in methods)}. "
            "lk.tidy, lk.wald_test and predict work with every fit."
        )
