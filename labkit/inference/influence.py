"""Figures for each observation: its fitted value, its residuals and its influence on the fit."""

from typing import Any

import numpy as np
import pandas as pd

from labkit.formula.syntax import read_expression
from labkit.models.algebra import leverage
from labkit.models.fit import Fit, require_fit
from labkit.models.problem import as_frame


def augment(
    fit: Fit,
    new: pd.DataFrame | None = None,
    *,
    scale: str = "response",
    interval: str | None = None,
    level: float = 0.95,
    dfbetas: bool = False,
) -> pd.DataFrame:
    """The data's rows, all of them, with each one's fitted value and diagnostics.

    The new columns are ``fitted`` (on ``scale``), ``resid`` (for a GLM, the deviance residual),
    ``std_resid``, ``student_resid``, ``hat`` (leverage), ``cooksd`` (Cook's distance), ``sigma``
    (the residual error without that row) and ``pearson_resid``. They are NaN in a row that was
    dropped. ``dfbetas=True`` adds ``dfbetas_x`` for each coefficient x: how many standard errors
    the row moves it. ``interval`` adds ``conf_low`` and ``conf_high``, as in ``predict``.

    ``new`` rows get ``fitted`` and any interval, and from ``lm`` a ``resid`` if they have the
    response. ``multinomial`` and ``ordinal`` fits give ``fitted``, the likeliest class, and each
    class's probability. A column of the data with one of these names gets ``_data`` appended.

    >>> import labkit as lk
    >>> rows = lk.augment(lk.lm("mpg ~ wt", lk.load("mtcars")))
    >>> rows[["fitted", "resid", "hat"]].iloc[0].round(3).tolist()
    [23.283, -2.283, 0.043]
    """
    require_fit(fit)
    data = fit.problem.data if new is None else as_frame(new)
    response = read_expression(fit.problem.design.formula.response)
    predicted = pd.DataFrame(fit.predict(new, scale, interval, level))
    values = predicted.to_numpy()
    values = fit.problem.spread(values[fit.problem.design.rows]) if new is None else values
    added: dict[str, Any] = dict(zip(["fitted", "conf_low", "conf_high"], values.T))
    if fit.has_classes:
        likeliest = np.where(np.isnan(values[:, 0]), -1, values.argmax(axis=1))
        added = {"fitted": pd.Categorical.from_codes(likeliest, predicted.columns)}
        added |= {f"prob_{level}": chance for level, chance in zip(predicted, values.T)}
    elif new is None:
        added |= {name: fit.problem.spread(part) for name, part in _influence(fit, dfbetas).items()}
    elif fit.sums_of_squares and set(response.names) <= set(data):
        added["resid"] = fit.observed(data).to_numpy() - added["fitted"]
    kept = data.rename(columns={name: f"{name}_data" for name in added if name in data.columns})
    return pd.concat([kept, pd.DataFrame(added, index=data.index)], axis=1)


@np.errstate(all="ignore")
def _influence(fit: Fit, dfbetas: bool) -> dict[str, np.ndarray]:
    deviance, pearson = fit.resid_of("deviance"), fit.resid_of("pearson")
    hat = leverage(fit.weighted_columns, fit.solution.root)
    # Nothing can be said of a row that the model must pass through, or that it ignores.
    unfitted = np.where((hat < 1 - 1e-10) & (fit.problem.weights > 0), 1 - hat, np.nan)
    without = fit.deviance - np.nan_to_num(deviance**2 / unfitted)
    sigma = np.sqrt(without / (fit.df_residual - 1 if fit.df_residual > 1 else np.nan))
    student = np.sign(deviance) * np.sqrt(deviance**2 + hat * pearson**2 / unfitted)
    columns = {
        "resid": fit.resid_of(),
        "std_resid": deviance / np.sqrt(fit.dispersion * unfitted),
        "student_resid": student / sigma if fit.problem.family.has_dispersion else student,
        "hat": hat,
        "cooksd": (pearson / unfitted) ** 2 * hat / (fit.dispersion * fit.rank),
        "sigma": sigma,
        "pearson_resid": pearson,
    }
    if dfbetas:
        inverse, names = fit.solution.covariance, np.array(fit.names)[fit.solution.kept]
        moves = inverse @ fit.weighted_columns.T * (deviance / unfitted / sigma)
        columns |= zip("dfbetas_" + names, moves / np.sqrt(inverse.diagonal())[:, None])
    return columns


def added_variables(fit: Fit) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """By coefficient, the residuals of its column and of the response on all the other columns.

    The slope through them is the coefficient (Frisch, Waugh and Lovell), so nothing is refitted.
    """
    unscaled, kept = fit.solution.covariance, fit.solution.kept  # the inverse of X'WX
    x = fit.columns @ unscaled / unscaled.diagonal()
    y = fit.resid_of("response")[:, None] + x * fit.solution.coef[kept]
    return {fit.names[j]: (x[:, k], y[:, k]) for k, j in enumerate(kept)}
