"""``Fit``: the Model interface. Each kind of model is a subclass, and ``inference`` knows no other.

Shapes are written with ``n`` rows, ``p`` columns, ``rank`` estimates and ``k`` outcomes: a model
of several classes predicts a probability for each, and any other model predicts one mean.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from labkit.data.levels import with_classes
from labkit.display import Report, number, p_value
from labkit.errors import LabkitError, listing, require_choice, warn
from labkit.formula.syntax import quote
from labkit.habits import advice, explains_arguments
from labkit.models.algebra import spread
from labkit.models.families import Array
from labkit.models.problem import Problem, as_frame
from labkit.models.responses import read_response
from labkit.models.significance import deviance_test, wald_columns
from labkit.models.solver import Estimates

_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
_LEGEND = "Signif. codes: 0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"
_FOR_STUDENTS = "coef event fitted formula nobs observed predict resid summary to_statsmodels vcov"


class Coefficients(pd.Series):
    """A Series in which a name such as `Study hours` is found without its backticks too."""

    def __getitem__(self, key: Any) -> Any:
        is_quoted = isinstance(key, str) and key not in self.index and quote(key) in self.index
        return super().__getitem__(quote(key) if is_quoted else key)


@dataclass(frozen=True, repr=False, eq=False)
class Fit:
    """A fitted model, from ``lm``, ``glm``, ``firth``, ``multinomial``, ``ordinal`` and so on.

    Read ``coef``, ``vcov``, ``fitted``, ``resid``, ``formula``, ``event`` and ``nobs`` from it,
    call ``summary`` and ``predict``, or pass it to ``tidy``, ``glance`` and ``augment``.
    """

    problem: Problem
    solution: Estimates
    separated: tuple[str, ...] = ()  # the coefficients that have no finite estimate
    separation: str = ""  # what to tell the user about them

    method = ""  # the function that fits it
    is_ml = True  # it maximises the likelihood, so that deviances and AICs can be compared
    by_irls = False  # the solver alone fits it
    sums_of_squares = False  # its tables speak of these, not of deviances
    has_classes = False  # it predicts a probability for each class
    scales: ClassVar[tuple[str, ...]] = ("response", "link")

    event = property(lambda fit: fit.problem.event)  # None unless there are two classes
    formula = property(lambda fit: str(fit.problem.design.formula))
    nobs = property(lambda fit: fit.problem.nobs)
    rank = property(lambda fit: fit.solution.rank)
    deviance = property(lambda fit: fit.solution.deviance)
    loglik = property(lambda fit: float(fit.problem.loglik(fit.deviance)))
    df_residual = property(lambda fit: fit.nobs - fit.rank)

    # What each kind of model gives, or else is without. Each also has the class method
    # ``estimate(problem)``, which fits it and leaves any warning to ``cautions``.

    read_response = staticmethod(read_response)
    names: ClassVar = property(lambda fit: fit.problem.design.names)
    terms: ClassVar = property(lambda fit: fit.problem.design.assign)  # one for each coefficient
    columns: ClassVar = property(lambda fit: fit.problem.design.x)  # all but the aliased
    dispersion: ClassVar[Any] = 1.0  # a linear model's residual variance, or its counterpart

    def deviances(self, x: Array, chosen: Array) -> tuple[Array, Array]:
        """The deviance and rank of a refit on the columns of x in each row of ``chosen``."""
        raise self.lacks("deviance")

    def means(self, x: Array, offset: Array, scale: str) -> Array:
        """(n, k) the predictions for these rows of ``columns_of``."""
        raise self.lacks("predictions")

    def gradient(self, x: Array, offset: Array, shares: Array, scale: str) -> Array:
        """(k, rank) how ``shares @ means`` changes with each coefficient."""
        raise self.lacks("predictions")

    def limits(self, x: Array, offset: Array, scale: str, extra: Any, level: float) -> Array:
        """(2, n) intervals for predictions, whose variance has this many ``extra`` dispersions."""
        raise self.lacks("intervals for predictions")

    def to_statsmodels(self) -> Any:
        """The same model fitted by statsmodels, on the same columns and rows."""
        raise self.lacks("counterpart in statsmodels")

    @property
    def covariance(self) -> Array:
        """(rank, rank) that of the coefficients that are not aliased."""
        return self.solution.covariance * self.dispersion

    @property
    def weighted_columns(self) -> Array:
        """(n, rank) the columns of the least-squares problem that the fit solves."""
        raise self.lacks("leverages or robust errors")

    def resid_of(self, kind: str | None = None) -> Array:
        """(n,) the ``response``, ``deviance``, ``pearson`` or weighted ``working`` residuals."""
        raise self.lacks("residuals")

    def columns_of(self, new: pd.DataFrame) -> tuple[Array, Array]:
        """The columns and the offset from which new rows are predicted."""
        return self.problem.design.matrix(new)

    def tests(self, level: float, conf_int: bool) -> dict[str, Array]:
        """The columns of ``tidy``, by the best method that this kind of model has."""
        return self.wald_tests(self.covariance, self.test_df, level)

    def cautions(self) -> Iterator[str]:
        """Whatever makes its numbers misleading."""
        yield from filter(None, [self.separation])

    def measures(self) -> dict[str, Any]:
        """The figures of ``glance``."""
        df = self.rank - self.null[1]
        statistic, p = deviance_test(self.gain, df, self.dispersion, self.test_df)
        return {
            "nobs": self.nobs,
            "n_missing": self.problem.n_missing,
            "df_model": df,
            "df_residual": self.df_residual,
            "deviance": self.deviance,
            "null_deviance": self.null[0],
            "loglik": self.loglik,
            "aic": self.criterion(2),
            "bic": self.criterion(np.log(self.nobs)),
            "statistic": float(statistic),
            "p_value": float(p),
        }

    @property
    def title(self) -> str:
        return f"{self.method} ({self.problem.family.link})"

    def footer(self) -> list[str]:
        null, own, aic = (number(x, 5) for x in (self.null[0], self.deviance, self.criterion(2)))
        return [
            f"Null deviance: {null} on {self.nobs - self.null[1]} degrees of freedom",
            f"Residual deviance: {own} on {self.df_residual} degrees of freedom",
            f"AIC: {aic}",
        ]

    # What follows from those.

    @property
    def coef(self) -> pd.Series:
        """The estimates: NaN for an aliased column, and infinite for a separated one."""
        coef = self.solution.coef
        coef = np.where(np.isin(self.names, self.separated), np.copysign(np.inf, coef), coef)
        return Coefficients(coef, index=pd.Index(self.names, name="term"), name="estimate")

    @property
    def vcov(self) -> pd.DataFrame:
        """The covariance of the estimates, with NaN for any that is aliased or infinite."""
        coef, names = self.coef, np.array(self.names)[self.solution.kept]
        finite = coef.index[np.isfinite(coef)]
        table = pd.DataFrame(self.covariance, names, names).loc[finite, finite]
        return table.reindex(index=coef.index, columns=self.names)

    @property
    def fitted(self) -> Any:
        """The fitted means, on the data's index, with NaN in a row that was dropped."""
        means = self.means(self.columns, self.problem.offset, "response")
        return self._by_row(self.problem.spread(means), self.problem.data.index, "fitted")

    @property
    def resid(self) -> pd.Series:
        """The residuals, as R's ``resid``: for a GLM, the deviance residuals."""
        values = self.problem.spread(self.resid_of())
        return pd.Series(values, self.problem.data.index, name="resid")

    @explains_arguments
    def predict(
        self, new: Any = None, scale: str = "response", interval: Any = None, level: float = 0.95
    ) -> Any:
        """Predictions on ``new``'s index (the fitted data by default), NaN where it has a gap.

        ``new`` is a data frame, or a dict such as ``{"wt": 3}``. ``scale`` is ``"response"`` or
        ``"link"``. With ``interval="confidence"`` (for the mean) or ``"prediction"`` (for one new
        observation, in a linear model) the result is a table of ``fit``, ``conf_low`` and
        ``conf_high``. A ``multinomial`` or ``ordinal`` fit gives each class's probability, and
        ``idxmax(axis=1)`` then finds the likeliest.
        """
        require_choice("scale", scale, self.scales)
        require_choice("interval", interval, (None, "confidence", "prediction"))
        rows = self.problem.data if new is None else as_frame(new)
        x, offset = self.columns_of(rows)
        predicted = self._by_row(self.means(x, offset, scale), rows.index, "fit")
        if interval is None:
            return with_classes(predicted, self.problem.levels)
        extra = self._own_variance(is_new=new is not None) if interval == "prediction" else 0
        low, high = self.limits(x, offset, scale, extra, level)
        return predicted.to_frame().assign(conf_low=low, conf_high=high)

    def _by_row(self, means: Array, index: pd.Index, name: str) -> Any:
        if self.has_classes:
            return pd.DataFrame(means, index, self.problem.levels)
        return pd.Series(means[:, 0], index, name=name)

    @np.errstate(divide="ignore")
    def _own_variance(self, is_new: bool) -> Array | float:
        """An observation's variance about its mean, in units of the dispersion."""
        if not self.problem.family.is_linear:
            raise LabkitError("Only a linear model has prediction intervals. Use 'confidence'.")
        if (is_weighted := self.problem.given_weights is not None) and is_new:
            warn("These prediction intervals are for new observations of weight 1.")
        return 1 / self.problem.spread(self.problem.weights) if is_weighted and not is_new else 1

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

    @np.errstate(all="ignore")
    def pseudo_r_squared(self, null_deviance: float) -> dict[str, float]:
        """From minus twice the null model's log-likelihood, with each weight counted as cases."""
        changes = np.array([self.gain, null_deviance]) / self.problem.weights.sum()
        cox_snell, most = -np.expm1(-changes)
        mcfadden = self.gain / null_deviance
        return {"mcfadden": mcfadden, "cox_snell": cox_snell, "nagelkerke": cox_snell / most}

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

    def with_separation(self, rows: Array, columns: Array, remedy: str) -> Self:
        """Note which rows are predicted perfectly, and which estimates run off to infinity."""
        names = tuple(self.names[j] for j in self.solution.kept[columns])
        extent = "Complete separation: all" if rows.all() else "Quasi-complete separation:"
        text = f"{extent} {rows.sum():,} row(s) are predicted perfectly, so no finite estimate"
        text += f" exists for {listing(names)}. {remedy}"
        return replace(self, separated=names, separation=text)

    def named_rows(self) -> tuple[pd.Series, pd.DataFrame, Array, Array]:
        """y, x, the offset and the weights, without the rows that statsmodels would miscount."""
        problem, design, used = self.problem, self.problem.design, self.problem.weights > 0
        if self.rank == 0 or (self.has_classes and problem.given_weights is not None):
            raise self.lacks("counterpart in statsmodels with these terms and weights")
        names = design.names if self.has_classes else self.coef.dropna().index.rename(None)
        y = pd.Series(problem.y, problem.data.index[design.rows], name=design.formula.response)
        x = pd.DataFrame(self.columns, y.index, names)
        return y[used], x[used], problem.offset[used], problem.weights[used]

    def lacks(self, what: str) -> LabkitError:
        return LabkitError(f"A fit from lk.{self.method} has no {what}. lk.tidy reads any fit.")

    @property
    def heading(self) -> str:
        """What was fitted, and to which rows."""
        return f"{self.title}: {self.formula}\n{self.problem.rows_used}"

    def summary(self) -> Report:
        """The coefficient table and the measures of fit, laid out as R's ``summary`` does."""
        rows = [
            [number(estimate, 5), number(error, 5), f"{statistic:.3f}", p_value(p), _stars(p)]
            for estimate, error, statistic, p, *_ in zip(*self.tests(0.95, conf_int=False).values())
        ]
        table = pd.DataFrame(rows, self.names, ["Estimate", "Std. Error", *self.test_heads, ""])
        notes, footer = "\n".join([_LEGEND, *self.cautions()]), "\n".join(self.footer())
        return Report(self.heading, table.replace("nan", "NA"), notes, footer.replace("nan", "NA"))

    @property
    def test_heads(self) -> tuple[str, str]:
        return ("z value", "Pr(>|z|)") if self.test_df == np.inf else ("t value", "Pr(>|t|)")

    def __repr__(self) -> str:
        table = self.coef.rename_axis(None).to_string(float_format=number, max_rows=30)
        return f"{self.heading}\n{table}"

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"A fit has no {name}. {advice(name) or 'Press Tab after the dot.'}")

    def __dir__(self) -> list[str]:
        return _FOR_STUDENTS.split()  # what the Tab key offers


def _stars(p: float) -> str:
    return next((stars for limit, stars in _STARS if p < limit), "").ljust(3)


def require_fit(fit: object, kind: Any = Fit) -> None:
    """Refuse anything but a fit of this kind."""
    if not isinstance(fit, Fit):
        hint = " Its estimates are in .coef." if hasattr(fit, "coef") else ""
        hint = " Pass its .fit." if isinstance(getattr(fit, "fit", None), Fit) else hint
        raise LabkitError(f"This needs a fit from lk.lm or lk.glm, not {type(fit).__name__}.{hint}")
    if not isinstance(fit, kind):
        raise LabkitError(f"This is not defined for lk.{fit.method}. Fit with lk.{kind.method}.")


def require_ml(fit: Any) -> None:
    """Refuse a fit whose deviance cannot be compared with another's."""
    require_fit(fit)
    if not fit.is_ml:
        raise fit.lacks("deviance to compare between models")
