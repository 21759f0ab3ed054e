"""The Wald test and the deviance test, on plain numbers."""

from typing import Any

import numpy as np
from scipy import special

from labkit.errors import LabkitError, require_choice, require_fraction
from labkit.models.families import Array

TIDY_COLUMNS = ("estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high")


def quantile(level: float, df: float) -> float:
    """How many standard errors a two-sided interval reaches on each side."""
    require_fraction("level", level)
    tail = (1 + level) / 2
    return float(special.ndtri(tail) if df == np.inf else special.stdtrit(df, tail))


@np.errstate(all="ignore")
def wald_columns(estimate: Array, std_error: Array, df: float, level: float) -> dict[str, Array]:
    """The usual test and interval for estimates with these standard errors."""
    statistic = estimate / std_error
    below, reach = -np.abs(statistic), quantile(level, df) * std_error
    p_value = 2 * (special.ndtr(below) if df == np.inf else special.stdtr(df, below))
    columns = estimate, std_error, statistic, p_value, estimate - reach, estimate + reach
    return dict(zip(TIDY_COLUMNS, columns))


def read_test(test: str | None, has_dispersion: bool) -> str:
    """``"F"`` or ``"chisq"``, from any of R's names. F is the default wherever it is valid."""
    test = "chisq" if test in ("Chisq", "LRT") else test
    require_choice("test", test, (None, "F", "chisq"))
    if test == "F" and not has_dispersion:
        raise LabkitError("An F test needs an estimated dispersion. Use test='chisq'.")
    return test or ("F" if has_dispersion else "chisq")


@np.errstate(all="ignore")
def deviance_test(
    gain: Any, df: Any, dispersion: Any, df_residual: Any, test: str | None = None
) -> tuple[Any, Any]:
    """The statistic and p-value of a fall in deviance. A fixed dispersion has infinite df."""
    df = np.where(np.asarray(df) > 0, df, np.nan)
    scaled = np.where(np.isnan(df), np.nan, np.maximum(gain, 0) / dispersion)
    if read_test(test, not np.isinf(df_residual).any()) == "chisq":
        return scaled[()], special.chdtrc(df, scaled)
    return scaled / df, special.fdtrc(df, df_residual, scaled / df)
