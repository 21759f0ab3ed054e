"""What is left of a predictor, and of the response, once the other predictors are allowed for."""

import numpy as np

from labkit.models.fit import Fit


def added_variables(fit: Fit) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """By coefficient, the residuals of its column and of the response on all the other columns.

    The slope through them is the coefficient (Frisch, Waugh and Lovell), so nothing is refitted.
    """
    unscaled, kept = fit.solution.covariance, fit.solution.kept  # the inverse of X'WX
    x = fit.columns @ unscaled / unscaled.diagonal()
    y = fit.residuals("response")[:, None] + x * fit.solution.coef[kept]
    return {fit.names[j]: (x[:, k], y[:, k]) for k, j in enumerate(kept)}
