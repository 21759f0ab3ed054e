"""``Fit``: the Model interface. Each kind of model is a subclass, and ``inference`` knows no other.

Shapes are written with ``n`` rows, ``p`` columns, ``rank`` estimates and ``k`` outcomes: a model
of several classes predicts a probability for each, and any other model predicts one mean.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from labkit.display import Report, number, p_value
from labkit.errors import LabkitError, listing
from labkit.models.algebra import spread
from labkit.models.families import Array
from labkit.models.problem import Problem
from labkit.models.significance import deviance_test, wald_columns
from labkit.models.solver import Estimates

_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
_LEGEND = "Signif. codes: 0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"
_FOR_STUDENTS = "coef event formula nobs observed predict separated summary to_statsmodels"


@dataclass(frozen=True, repr=False, eq=False)
class Fit(ABC):
    """A fitted model, from ``lm``, ``glm``, ``firth``, ``multinomial`` or ``ordinal``.

    Read ``coef``, ``formula``, ``event`` and ``nobs`` from it, call ``summary`` and ``predict``,
    or pass it to ``tidy``, ``glance`` and ``augment``.
    """

    problem: Problem
    solution: Estimates
    separated: tuple[str, ...] = ()  # the coefficients that have no finite estimate
    cautions: tuple[str, ...] = ()  # whatever makes its numbers misleading

    method = ""  # the function that fits it
    is_ml = True  # it maximises the likelihood, so that deviances and AICs can be compared
    by_irls = False  # the solver alone fits it
    sums_of_squares = False  # its tables speak of these, not of deviances
    has_classes = False  # it predicts a probability for each class

    # What each kind of model gives.

    @staticmethod
    @abstractmethod
    def read_response(problem: Problem, label: str, value: Any) -> Problem:
        """The problem with its ``y``, from the value of the formula's left side."""

    @classmethod
    @abstractmethod
    def estimate(cls, problem: Problem) -> Self:
        """Fit a problem. Nothing is warned of: that is left in ``cautions``."""

    @abstractmethod
    def deviances(self, x: Array, chosen: Array) -> tuple[Array, Array]:
        """The deviance and rank of a refit on the columns of x in each row of ``chosen``."""

    @abstractmethod
    def means(self, x: Array, offset: Array, scale: str) -> Array:
        """(n, k) the predictions for these rows of ``columns_of``."""

    @abstractmethod
    def gradient(self, x: Array, offset: Array, shares: Array, scale: str) -> Array:
        """(k, rank) how ``shares @ means`` changes with each coefficient."""

    @abstractmethod
    def predict(self, *args: Any, **options: Any) -> Any:
        """Predictions on ``new``'s index (the fitted data by default), NaN where it has a gap.

        ``scale`` is ``"response"`` or ``"link"``. With ``interval="confidence"`` (for the mean)
        or ``"prediction"`` (for one new observation, in a linear model) the result is a table of
        ``fit``, ``conf_low`` and ``conf_high``.
        """

    @abstractmethod
    def to_statsmodels(self) -> Any:
        """The same model fitted by statsmodels, on the same columns and rows."""

    # What a kind may give otherwise.

    @property
    def names(self) -> list[str]:
        return self.problem.design.names

    @property
    def terms(self) -> Array:
        """The term that each coefficient belongs to, numbered as in ``Design.assign``."""
        return self.problem.design.assign

    @property
    def dispersion(self) -> float:
        """The residual variance of a linear model, and its counterpart in a GLM."""
        return 1.0

    @property
    def covariance(self) -> Array:
        """(rank, rank) that of the coefficients that are not aliased."""
        return self.solution.covariance * self.dispersion

    @property
    def columns(self) -> Array:
        """The design's columns, without those that are aliased."""
        return self.problem.design.x

    @property
    def weighted_columns(self) -> Array:
        """(n, rank) the columns of the least-squares problem that the fit solves."""
        raise self.lacks("leverages or robust errors")

    def residuals(self, kind: str) -> Array:
        """(n,) the ``response``, ``deviance``, ``pearson`` or weighted ``working`` residuals."""
        raise self.lacks("residuals")

    def columns_of(self, new: pd.DataFrame) -> tuple[Array, Array]:
        """The columns and the offset from which new rows are predicted."""
        return self.problem.design.matrix(new)

    def tests(self, level: float, conf_int: bool) -> dict[str, Array]:
        """The columns of ``tidy``, by the best method that this kind of model has."""
        return self.wald_tests(self.covariance, self.test_df, level)

    def measures(self) -> dict[str, Any]:
        """The figures of ``glance``."""
        problem, (null_deviance, null_rank) = self.problem, self.null
        df = self.rank - null_rank
        statistic, p = deviance_test(self.gain, df, self.dispersion, self.test_df)
        return {
            "nobs": self.nobs,
            "n_missing": problem.n_missing,
            "df_model": df,
            "df_residual": self.df_residual,
            "deviance": self.deviance,
            "null_deviance": null_deviance,
            "loglik": self.loglik,
            "aic": self.criterion(2),
            "bic": self.criterion(np.log(self.nobs)),
            "statistic": float(statistic),
            "p_value": float(p),
        }

    @property
    def title(self) -> str:
        return f"{self.method} ({self.problem.family.link})"

    def footer(self, figures: dict[str, Any]) -> list[str]:
        shown = {name: number(value, 5).replace("nan", "NA") for name, value in figures.items()}
        null_df = self.nobs - self.null[1]
        return [
            f"Null deviance: {shown['null_deviance']} on {null_df} degrees of freedom",
            f"Residual deviance: {shown['deviance']} on {self.df_residual} degrees of freedom",
            f"AIC: {shown['aic']}",
        ]

    # What follows from those.

    @property
    def formula(self) -> str:
        return str(self.problem.design.formula)

    @property
    def coef(self) -> pd.Series:
        """The estimates: NaN for an aliased column, and infinite for a separated one."""
        coef = self.solution.coef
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
    def rank(self) -> int:
        return self.solution.rank

    @property
    def deviance(self) -> float:
        return self.solution.deviance

    @property
    def loglik(self) -> float:
        return float(self.problem.loglik(self.deviance))

    @property
    def df_residual(self) -> int:
        return self.nobs - self.rank

    @property
    def test_df(self) -> float:
        """The degrees of freedom of its t tests: infinite when they are z tests."""
        return self.df_residual if self.problem.family.has_dispersion else np.inf

    @cached_property
    def null(self) -> tuple[float, int]:
        """The deviance and rank with only the intercept and the offset, if it has them."""
        design = self.problem.design
        deviance, rank = self.deviances(design.x, np.array([design.assign == 0]))
        return float(deviance[0]), int(rank[0])

    @property
    def gain(self) -> np.float64:
        """What the terms take off the null deviance."""
        return np.maximum(self.null[0] - self.deviance if self.rank > self.null[1] else 0.0, 0.0)

    def criterion(self, penalty: float) -> float:
        """R's ``AIC``, with this penalty for each parameter."""
        return float(self.problem.criterion(self.deviance, self.rank, penalty))

    def wald_tests(self, covariance: Array, df: float, level: float) -> dict[str, Array]:
        coef, errors = self.coef.to_numpy(), np.sqrt(np.maximum(covariance.diagonal(), 0))
        errors = np.where(np.isinf(coef), np.nan, spread(errors, self.solution.kept, len(coef)))
        return wald_columns(coef, errors, df, level)

    def observed(self, new: pd.DataFrame) -> pd.Series:
        """The response in ``new``, as the formula's left side computes it."""
        return self.problem.observed(new)

    def lacks(self, what: str) -> LabkitError:
        return LabkitError(f"A fit from lk.{self.method} has no {what}. Use lk.tidy, or lk.glm.")

    @property
    def heading(self) -> str:
        """What was fitted, and to which rows."""
        return f"{self.title}: {self.formula}\n{self.problem.rows_used}"

    def summary(self) -> Report:
        """The coefficient table and the measures of fit, laid out as R's ``summary`` does."""
        columns = list(self.tests(0.95, conf_int=False).values())[:4]
        rows = [
            [number(estimate, 5), number(error, 5), f"{statistic:.3f}", p_value(p), _stars(p)]
            for estimate, error, statistic, p in np.column_stack(columns).tolist()
        ]
        heads = ["Estimate", "Std. Error", *self.test_heads, ""]
        table = pd.DataFrame(rows, self.names, heads).replace("nan", "NA")
        notes = [_LEGEND]
        if aliased := list(self.coef.index[self.coef.isna()]):
            notes.append(f"Aliased, so not estimated: {listing(aliased)}")
        if self.separated:
            notes.append(f"Separation: no finite estimate exists for {listing(self.separated)}")
        return Report(
            self.heading, table, "\n".join(notes), "\n".join(self.footer(self.measures()))
        )

    @property
    def test_heads(self) -> tuple[str, str]:
        return ("z value", "Pr(>|z|)") if self.test_df == np.inf else ("t value", "Pr(>|t|)")

    def __repr__(self) -> str:
        table = self.coef.rename_axis(None).to_string(float_format=number, max_rows=30)
        return f"{self.heading}\n{table}"

    def __dir__(self) -> list[str]:
        return _FOR_STUDENTS.split()  # what the Tab key offers


def _stars(p: float) -> str:
    return next((stars for limit, stars in _STARS if p < limit), "").ljust(3)


@np.errstate(all="ignore")
def pseudo_r_squared(gain: float, null_loglik: float, cases: float) -> dict[str, float]:
    cox_snell = -np.expm1(-gain / cases)
    nagelkerke = cox_snell / -np.expm1(2 * null_loglik / cases)
    return {"mcfadden": gain / (-2 * null_loglik), "cox_snell": cox_snell, "nagelkerke": nagelkerke}


def require_fit(fit: object, kind: Any = Fit) -> None:
    """Refuse anything but a fit of this kind."""
    if not isinstance(fit, Fit):
        hint = " Its estimates are in .coef." if hasattr(fit, "coef") else ""
        hint = " Pass its .fit." if isinstance(getattr(fit, "fit", None), Fit) else hint
        raise LabkitError(f"This needs a fit from lk.lm or lk.glm, not {type(fit).__name__}.{hint}")
    if not isinstance(fit, kind):
        raise LabkitError(
            f"This is not defined for a fit from lk.{fit.method}. Use lk.{kind.method}."
        )


def require_ml(fit: Any) -> None:
    """Refuse a fit whose deviance cannot be compared with another's."""
    require_fit(fit)
    if not fit.is_ml:
        raise fit.lacks("deviance to compare between models")
