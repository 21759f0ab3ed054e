"""The bootstrap of any statistic, on R's random stream."""

from collections.abc import Callable
from contextvars import copy_context
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from labkit.data.levels import BASELINES
from labkit.data.random import RStream
from labkit.display import Report, Reported, progress
from labkit.errors import LabkitError, require_count, require_fraction, warn


@dataclass(frozen=True, repr=False, eq=False)
class Bootstrap(Reported):
    """A bootstrap's ``table``, a row per value of the statistic, and all of its ``draws``."""

    table: pd.DataFrame
    draws: pd.DataFrame
    level: float

    def summary(self) -> Report:
        title = f"{len(self.draws):,} bootstrap draws; {100 * self.level:g}% percentile intervals"
        return Report(title, self.table)


def bootstrap(
    data: pd.DataFrame | pd.Series,
    statistic: Callable[[Any], Any],
    *,
    repeats: int = 1000,
    level: float = 0.95,
    seed: int | None = 1,
) -> Bootstrap:
    """How much a statistic varies when the rows of ``data`` are drawn again with replacement.

    ``statistic`` takes the data and returns a number or a Series, such as a fit's ``coef``. The
    ``repeats`` draws are those of R's ``sample(n, replace = TRUE)`` after ``set.seed(seed)``.

    The result's ``table`` has the ``estimate`` on the data, its ``std_error``, the percentile
    interval (``conf_low``, ``conf_high``) at ``level``, and how many draws ``failed`` to give a
    finite value. A draw also fails if it lacks a factor's reference level, which would change the
    meaning of a model's coefficients. Any failure brings a warning, as the rest may not be
    typical. ``draws`` has a row for every draw.

    >>> import labkit as lk
    >>> result = lk.bootstrap(lk.load("mtcars"), lambda cars: cars["mpg"].mean(), repeats=200)
    >>> result.table["estimate"].round(2).to_dict(), len(result.draws)
    ({'statistic': 20.09}, 200)
    """
    if not isinstance(data, pd.DataFrame | pd.Series) or len(data) < 2:
        raise LabkitError("The data must be a pandas DataFrame or Series of two rows or more.")
    if not callable(statistic):
        raise LabkitError("statistic must be a function, such as lambda data: data['x'].mean().")
    require_count("repeats", repeats, least=2)
    require_fraction("level", level)
    estimate, baselines = copy_context().run(_evaluate, statistic, data.copy(), {})
    stream, results, cause = RStream(seed), [], ""
    for _ in progress(range(repeats), "Bootstrap"):
        rows = data.take(stream.integers(len(data), len(data)))
        try:
            results.append(copy_context().run(_evaluate, statistic, rows, baselines)[0])
        except (ValueError, ArithmeticError, LookupError) as error:
            results.append({})
            cause = cause or f" The first error was {type(error).__name__}: {error}"
    values = pd.DataFrame([estimate, *results], dtype=float)
    draws = values.iloc[1:]
    if len(values.drop_duplicates()) == 1:
        require_argument_used(statistic)
        warn("Every draw gave the same value, so the bootstrap cannot measure its uncertainty.")
    finite = draws.where(np.isfinite(draws))
    low, high = finite.quantile([(1 - level) / 2, (1 + level) / 2]).to_numpy()
    table = pd.DataFrame({"estimate": values.iloc[0], "std_error": finite.std()})
    table = table.assign(conf_low=low, conf_high=high, failed=repeats - finite.count())
    if failed := finite.isna().any(axis=1).sum():
        warn(
            f"{failed:,} of {repeats:,} draws failed to give every value. The standard errors and "
            f"intervals use the other draws, and may be too narrow.{cause}"
        )
    return Bootstrap(table, draws, level)


def require_argument_used(function: Callable[[Any], Any]) -> None:
    """Refuse a function that gives a result with no data, as it can only by using other data."""
    try:
        result = function(nothing := object())
    except Exception:  # any failure shows that it reached for its argument
        return
    if result is not None and result is not nothing:
        raise LabkitError(
            "The function never uses its argument, so it always sees the same rows. Use the rows "
            "that it is given, as in lambda rows: lk.lm('y ~ x', rows)."
        )


def _evaluate(statistic: Callable[[Any], Any], rows: Any, expected: dict[str, Any]) -> Any:
    """The statistic's values, and its models' baselines, which must be the expected ones."""
    found: dict[str, Any] = {}
    BASELINES.set(found)
    value = statistic(rows)
    values = pd.Series({"statistic": value}) if isinstance(value, Real | np.bool_) else value
    if not isinstance(values, pd.Series) or values.dtype.kind not in "biuf":
        raise LabkitError("statistic must return a number, or a Series of them such as fit.coef.")
    if not values.index.is_unique:
        raise LabkitError("The statistic's Series needs a distinct label for each value.")
    if changed := [label for label in found if found[label] != expected.get(label, found[label])]:
        raise LabkitError(f"A draw lacks a level that the contrasts of {changed[0]} compare with.")
    return dict(values.astype(float).items()), found
