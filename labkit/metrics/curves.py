"""How a classifier does across thresholds, and whether its probabilities mean what they say."""

from typing import Any

import numpy as np
import pandas as pd

from labkit.errors import LabkitError, require_choice, require_count
from labkit.metrics import inputs
from labkit.metrics.classes import MAIN_RATES, exact_interval, rates


def captioned(table: pd.DataFrame, event: Any, n_missing: int, *more: str) -> pd.DataFrame:
    """Name the event and the rows left out in the table's corner, where both always print."""
    return table.rename_axis(columns=inputs.caption(event, n_missing, *more) or None)


def threshold_table(
    truth: Any, probability: Any, thresholds: Any = None, *, event: Any = None
) -> pd.DataFrame:
    """The confusion counts and main metrics at each threshold, indexed by threshold.

    ``thresholds`` is a list, by default 0.05, 0.10, ..., 0.95. A row is called an event when its
    probability is above the threshold. The other arguments are as for ``auc``. Precision and F1
    are NaN where no row is called an event, that is where ``tp`` and ``fp`` are both 0.

    >>> import labkit as lk
    >>> table = lk.threshold_table([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9], [0.3, 0.5])
    >>> table[["tp", "fp", "sensitivity"]]
    event: 1   tp  fp  sensitivity
    threshold
    0.3         2   1          1.0
    0.5         1   1          0.5
    """
    inputs.as_column(probability, "probability")
    happened, p, _, event, dropped = inputs.outcomes(truth, probability, event)
    cuts = np.arange(1, 20) / 20 if thresholds is None else np.atleast_1d(thresholds)
    if cuts.ndim != 1 or cuts.dtype.kind not in "fi" or not ((cuts >= 0) & (cuts <= 1)).all():
        raise LabkitError(f"thresholds must be probabilities from 0 to 1, not {thresholds!r}.")
    events, others = np.sort(p[happened == 1]), np.sort(p[happened == 0])
    fn, tn = events.searchsorted(cuts, "right"), others.searchsorted(cuts, "right")
    counts = {"tp": len(events) - fn, "fp": len(others) - tn, "fn": fn, "tn": tn}
    table = pd.DataFrame(counts | {"accuracy": (counts["tp"] + tn) / len(p)} | rates(**counts))
    table = table[[*counts, "accuracy", *MAIN_RATES, "balanced_accuracy"]]
    return captioned(table.set_axis(pd.Index(cuts, name="threshold")), event, dropped)


def calibration(
    truth: Any, probability: Any, bins: int = 10, *, strategy: str = "uniform", event: Any = None
) -> pd.DataFrame:
    """Group rows by predicted probability, and compare it with how often the event happened.

    There are ``bins`` groups, of equal width (``strategy="uniform"``) or of about equal size
    (``"quantile"``); empty ones are left out. The other arguments are as for ``auc``. Each row
    has the group's limits ``low`` and ``high``, its size ``n``, the mean ``predicted``
    probability, and the ``observed`` share with its exact 95% interval, ``conf_low`` to
    ``conf_high``.

    >>> import labkit as lk
    >>> lk.calibration([0, 0, 1, 1], [0.1, 0.7, 0.3, 0.9], bins=2)[["n", "predicted", "observed"]]
    event: 1  n  predicted  observed
    0         2        0.2       0.5
    1         2        0.8       0.5
    """
    require_count("bins", bins)
    require_choice("strategy", strategy, ("uniform", "quantile"))
    if bins > 10_000:
        raise LabkitError(f"bins can be at most 10,000, not {bins:,}. Ten is usual.")
    inputs.as_column(probability, "probability")
    happened, p, _, event, dropped = inputs.outcomes(truth, probability, event)
    edges = np.arange(bins + 1) / bins
    edges = np.quantile(p, edges) if strategy == "quantile" else edges
    groups = pd.DataFrame({"predicted": p, "observed": happened}).groupby(edges[1:].searchsorted(p))
    table, sizes = groups.mean(), groups.size()
    low, high = exact_interval(groups["observed"].sum(), sizes)
    limits = pd.DataFrame({"low": edges[table.index], "high": edges[table.index + 1], "n": sizes})
    table = limits.join(table).assign(conf_low=low, conf_high=high)
    return captioned(table.reset_index(drop=True), event, dropped)
