"""``tidy`` and ``glance``: a row for each coefficient, and the figures of a whole model."""

from typing import Any

import numpy as np
import pandas as pd

from labkit.display import number
from labkit.errors import LabkitError, require_choice
from labkit.inference.uncertainty import covariance
from labkit.models.fit import Fit, require_fit


@np.errstate(all="ignore")  # an odds ratio may overflow
def tidy(
    fit: Fit,
    conf_int: bool = False,
    exponentiate: bool = False,
    cluster: Any = None,
    *,
    robust: bool | str = False,
    level: float = 0.95,
    method: str = "profile",
    standardize: bool = False,
) -> pd.DataFrame:
    """A row per coefficient: ``estimate``, ``std_error``, ``statistic`` and ``p_value``.

    ``conf_int`` adds ``conf_low`` and ``conf_high``: by profile likelihood for a ``glm`` or
    ``firth`` fit, unless ``method="wald"``. ``exponentiate`` turns the estimate and its interval
    into odds or rate ratios. ``robust`` (True for HC3, or ``"HC0"`` to ``"HC3"``) and ``cluster``
    (a column's name, or a label per row) give sandwich errors, with Wald intervals.
    ``standardize`` gives each slope per standard deviation of its column and, in a linear model,
    in standard deviations of the response.

    >>> import labkit as lk
    >>> lk.tidy(lk.lm("mpg ~ wt", lk.load("mtcars")), conf_int=True).round(2)
                 estimate  std_error  statistic  p_value  conf_low  conf_high
    term
    (Intercept)     37.29       1.88      19.86      0.0     33.45      41.12
    wt              -5.34       0.56      -9.56      0.0     -6.49      -4.20
    """
    require_fit(fit)
    if conf_int not in (True, False) or exponentiate not in (True, False):
        raise LabkitError("conf_int and exponentiate are True or False. For 90%, add level=0.9.")
    require_choice("method", method, ("profile", "wald"))
    if method == "wald" or robust or cluster is not None:
        columns = fit.wald_tests(*covariance(fit, robust, cluster), level)
    else:
        columns = fit.tests(level, conf_int)
    if not conf_int:
        del columns["conf_low"], columns["conf_high"]

    sized = [name for name in ("estimate", "conf_low", "conf_high") if name in columns]
    if standardize:
        units = _standard_units(fit)
        columns |= {name: columns[name] * units for name in [*sized, "std_error"]}
    if exponentiate:
        columns |= {name: np.exp(columns[name]) for name in sized}
    table = pd.DataFrame(columns, fit.coef.index)
    return table.drop(index="(Intercept)", errors="ignore") if standardize else table


def _standard_units(fit: Fit) -> np.ndarray:
    if fit.has_classes or len(fit.names) != len(fit.terms):
        raise fit.lacks("standardised coefficients")
    problem = fit.problem

    values = np.column_stack([problem.design.x, problem.y])
    centred = values - np.average(values, axis=0, weights=problem.weights)
    *units, of_y = np.sqrt(np.average(centred**2, axis=0, weights=problem.weights))
    return np.array(units) / (of_y if problem.family.is_linear else np.sqrt(1 - 1 / fit.nobs))


class Figures(pd.Series):
    """A Series that prints each value on its own scale, as counts and p-values share it."""

    def __repr__(self) -> str:
        return self.to_string(float_format=lambda value: number(value, 6))

    def __getitem__(self, key: Any) -> Any:
        chosen = super().__getitem__(key)
        return Figures(chosen) if isinstance(chosen, pd.Series) else chosen


def glance(fit: Fit) -> pd.Series:
    """A model's measures of fit.

    Every model has ``nobs``, ``n_missing``, ``df_model``, ``df_residual``, ``deviance``,
    ``null_deviance``, ``loglik``, ``aic`` and ``bic`` (R's ``AIC`` and ``BIC``), and the
    ``statistic`` and ``p_value`` of the test against the null model: F where a dispersion is
    estimated, and otherwise likelihood ratio. A linear model adds ``r_squared``,
    ``adj_r_squared`` and ``sigma``. The others add ``dispersion`` or the pseudo-R² of
    ``mcfadden``, ``cox_snell`` and ``nagelkerke``, with ``tjur`` for two classes.

    >>> import labkit as lk
    >>> lk.glance(lk.lm("mpg ~ wt", lk.load("mtcars")))[["r_squared", "aic"]].round(3).tolist()
    [0.753, 166.029]
    """
    require_fit(fit)
    return Figures(fit.measures(), dtype=float)
