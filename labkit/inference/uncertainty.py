"""The covariance of the estimates: the model's own, or a sandwich that trusts it less."""

from typing import Any

import numpy as np
import pandas as pd

from labkit.errors import LabkitError, require_choice
from labkit.models.algebra import leverage
from labkit.models.families import Array
from labkit.models.fit import Fit
from labkit.models.problem import per_row


def covariance(fit: Fit, robust: bool | str = False, cluster: Any = None) -> tuple[Array, float]:
    """The (rank, rank) covariance, and the degrees of freedom for tests that use it.

    The sandwiches have the defaults of R's ``vcovHC`` (HC3) and ``vcovCL``.
    """
    require_choice("robust", robust, (False, True, "HC0", "HC1", "HC2", "HC3"))
    if not robust and cluster is None:
        return fit.covariance, fit.test_df
    if not fit.is_ml:
        raise fit.lacks("robust errors")
    x, residuals, is_lm = fit.weighted_columns, fit.resid_of("working"), fit.sums_of_squares
    n, spare = fit.nobs, fit.df_residual or np.nan
    if cluster is not None:
        if isinstance(robust, str):
            raise LabkitError("Clustered errors are robust already. Leave robust= out.")
        groups = pd.factorize(per_row("cluster", cluster, fit.problem.data))[0]
        if missing := np.sum((groups := groups[fit.problem.design.rows]) < 0):
            raise LabkitError(f"The cluster is missing for {missing:,} row(s). Fill it in.")
        scores = pd.DataFrame(x * residuals[:, None]).groupby(groups).sum().to_numpy()
        count = len(pd.unique(groups[fit.problem.weights > 0]))
        if count < 2:
            raise LabkitError("Clustered errors need at least two clusters. Choose another column.")
        correction = count / (count - 1) * ((n - 1) / spare if is_lm else 1)
    else:
        if robust not in ("HC0", "HC1"):
            unfitted = 1 - leverage(x, fit.solution.root)
            if (unfitted < 1e-10).any():
                raise LabkitError(
                    "A row has leverage 1 (a level with one row?), where HC2 and HC3 errors are "
                    "undefined. Merge that level, or pass robust='HC1'."
                )
            residuals = residuals / (np.sqrt(unfitted) if robust == "HC2" else unfitted)
        scores = x * residuals[:, None]
        correction = n / spare if robust == "HC1" else 1
    bread = fit.solution.covariance
    return correction * bread @ (scores.T @ scores) @ bread, fit.df_residual if is_lm else np.inf
