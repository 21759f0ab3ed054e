"""Variance inflation factors."""

import numpy as np
import pandas as pd

from labkit.errors import LabkitError
from labkit.models.fit import Fit, require_fit


def vif(fit: Fit) -> pd.DataFrame:
    """How much each term's variance is inflated by its correlation with the other terms.

    ``gvif`` is Fox and Monette's generalised factor, as in car's ``vif``: one row for a whole
    factor, and the ordinary VIF for a term with one ``df``. ``adjusted`` is ``gvif^(1/(2 df))``,
    the inflation of the standard error, which can be compared between terms.

    >>> import labkit as lk
    >>> lk.vif(lk.lm("mpg ~ wt + hp", lk.load("mtcars"))).round(3)
           gvif  df  adjusted
    term
    wt    1.767   1     1.329
    hp    1.767   1     1.329
    """
    require_fit(fit)
    design = fit.problem.design
    if fit.has_classes:
        raise fit.lacks("VIFs")
    if fit.rank < len(fit.names):
        raise LabkitError(f"The inflation is infinite. {next(fit.cautions())}")
    if not design.formula.intercept:
        raise LabkitError("VIFs need an intercept, to measure correlation about the means. Add it.")

    covariance, root = fit.covariance[1:, 1:], fit.solution.root[1:, 1:]
    precision = root.T @ root / fit.dispersion

    def inflation(own: np.ndarray) -> float:
        """The size of a term's covariance, over what it would be with no other term."""
        block = np.ix_(own, own)
        return float(np.linalg.det(covariance[block] @ precision[block]))

    df = np.array(design.widths[1:], dtype=int)
    gvif = np.array([inflation(design.assign[1:] == k + 1) for k in range(len(df))])
    columns = {"gvif": gvif, "df": df, "adjusted": gvif ** (1 / (2 * df))}
    return pd.DataFrame(columns, pd.Index(design.formula.labels, name="term"))
