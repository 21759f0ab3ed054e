"""What is left of a predictor, and of the response, once the other predictors are allowed for."""

import numpy as np

from labkit.models.algebra import invert
from labkit.models.linear import LinearFit


def added_variables(fit: LinearFit) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """By coefficient, the residuals of its column and of the response on all the other columns.

    The slope through them is the coefficient (Frisch, Waugh and Lovell), so nothing is refitted.
    """
    inverse, kept = invert(fit.solution.root), fit.solution.kept
    unscaled = inverse @ inverse.T  # the inverse of X'WX
    x = fit.columns @ unscaled / unscaled.diagonal()
    y = fit.residuals("response")[:, None] + x * fit.solution.coef[kept]
    return {fit.names[j]: (x[:, k], y[:, k]) for k, j in enumerate(kept)}
