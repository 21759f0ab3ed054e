"""``augment``: a row for each observation, with its fitted value and its influence on the fit."""

from typing import Any

import numpy as np
import pandas as pd

from labkit.errors import require_choice
from labkit.models.algebra import leverage
from labkit.models.families import Array
from labkit.models.fit import Fit, require_fit


def augment(fit: Fit, *, scale: str = "response") -> pd.DataFrame:
    """The data's rows, all of them, with each one's fitted value and diagnostics.

    The new columns are ``fitted`` (on ``scale``), ``resid`` (for a GLM, the deviance residual),
    ``std_resid``, ``student_resid``, ``hat`` (leverage), ``cooksd`` (Cook's distance) and
    ``sigma`` (the residual error without that row). They are NaN in a row that was dropped. A
    column of the data that has one of these names is kept, with ``_data`` appended. For
    ``multinomial`` and ``ordinal`` fits they are ``fitted``, the likeliest class, and each
    class's probability.

    >>> import labkit as lk
    >>> rows = lk.augment(lk.lm("mpg ~ wt", lk.load("mtcars")))
    >>> rows[["fitted", "resid", "hat"]].iloc[0].round(3).tolist()
    [23.283, -2.283, 0.043]
    """
    require_fit(fit)
    require_choice("scale", scale, ("response", "link"))
    problem, data = fit.problem, fit.problem.data
    means = problem.spread(fit.means(fit.columns, problem.offset, scale))
    if fit.has_classes:
        likeliest = np.where(np.isnan(means[:, 0]), -1, means.argmax(axis=1))
        added: dict[str, Any] = {"fitted": pd.Categorical.from_codes(likeliest, problem.levels)}
        added |= {f"prob_{level}": chance for level, chance in zip(problem.levels or (), means.T)}
    else:
        added = {"fitted": means[:, 0]}
        added |= {name: problem.spread(values) for name, values in _influence(fit).items()}
    kept = data.rename(columns={name: f"{name}_data" for name in added if name in data.columns})
    return pd.concat([kept, pd.DataFrame(added, index=data.index)], axis=1)


@np.errstate(all="ignore")
def _influence(fit: Fit) -> dict[str, Array]:
    deviance, pearson = fit.residuals("deviance"), fit.residuals("pearson")
    hat = leverage(fit.weighted_columns, fit.solution.root)
    # Nothing can be said of a row that the model must pass through, or that it ignores.
    unfitted = np.where((hat < 1 - 1e-10) & (fit.problem.weights > 0), 1 - hat, np.nan)
    without = fit.deviance - np.nan_to_num(deviance**2 / unfitted)
    sigma = np.sqrt(without / (fit.df_residual - 1 if fit.df_residual > 1 else np.nan))
    student = np.sign(deviance) * np.sqrt(deviance**2 + hat * pearson**2 / unfitted)
    return {
        "resid": fit.residuals("response") if fit.sums_of_squares else deviance,
        "std_resid": deviance / np.sqrt(fit.dispersion * unfitted),
        "student_resid": student / sigma if fit.problem.family.has_dispersion else student,
        "hat": hat,
        "cooksd": (pearson / unfitted) ** 2 * hat / (fit.dispersion * fit.rank),
        "sigma": sigma,
    }
