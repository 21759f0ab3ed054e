"""Balancing the classes of a training set, through imbalanced-learn."""

from typing import Any

import numpy as np
import pandas as pd

from labkit.data.levels import is_numeric
from labkit.data.random import RStream
from labkit.errors import LabkitError, require_columns, require_count

MOST_LEVELS = 100  # of the response, and of a factor that SMOTE measures distances on
MOST_CODES = 12  # a column of so few whole numbers is taken as codes, like a factor
MOST_SMOTE_ROWS = 100_000  # in a class that grows: finding neighbours can take quadratic time


def downsample(data: pd.DataFrame, response: Any, *, seed: int | None = 1) -> pd.DataFrame:
    """Drop rows at random until every class of the column ``response`` is as small as the rarest.

    The rows that remain keep their order and index. Balance a training set, never a test set.

    >>> import labkit as lk
    >>> lk.downsample(lk.load("default"), "default")["default"].value_counts().to_dict()
    {'No': 333, 'Yes': 333}
    """
    from imblearn.under_sampling import RandomUnderSampler

    classes = _classes(data, response)
    rows = np.flatnonzero(classes >= 0)
    target = dict.fromkeys(range(classes.max() + 1), np.bincount(classes[rows]).min())
    sampler = RandomUnderSampler(sampling_strategy=target, random_state=_state(seed))
    kept = sampler.fit_resample(rows[:, None], classes[rows])[0][:, 0]
    return data.take(np.sort(np.append(kept, np.flatnonzero(classes < 0))))


def upsample(data: pd.DataFrame, response: Any, *, seed: int | None = 1) -> pd.DataFrame:
    """Repeat rows at random until every class of the column ``response`` is as big as the largest.

    The data's own rows come first, then the copies, under a new index.

    >>> import labkit as lk
    >>> lk.upsample(lk.load("default"), "default")["default"].value_counts().to_dict()
    {'No': 9667, 'Yes': 9667}
    """
    from imblearn.over_sampling import RandomOverSampler

    sampler, parts = RandomOverSampler(random_state=_state(seed)), [data]
    for rows, extra in _short_classes(data, response):
        parts.append(rows.take(_grow(sampler, np.arange(len(rows))[:, None], extra)[:, 0]))
    return pd.concat(parts, ignore_index=True)


def smote(
    data: pd.DataFrame, response: Any, *, neighbors: int = 5, seed: int | None = 1
) -> pd.DataFrame:
    """Balance the classes of the column ``response`` with new rows that lie between old ones.

    A new row is at a random point between a row and one of its nearest ``neighbors`` in the same
    class, by distance on standardised columns. It takes its factors and its missing values from
    the nearest real row. A column of up to 12 distinct whole numbers counts as a factor, and other
    integer columns are rounded. The data's own rows come first, under a new index.

    >>> import labkit as lk
    >>> lk.smote(lk.load("default"), "default")["default"].value_counts().to_dict()
    {'No': 9667, 'Yes': 9667}
    """
    from imblearn.over_sampling import SMOTE

    require_count("neighbors", neighbors)
    sampler, parts = SMOTE(k_neighbors=neighbors, random_state=_state(seed)), [data]
    for rows, extra in _short_classes(data, response):
        if not neighbors < len(rows) <= MOST_SMOTE_ROWS:
            raise LabkitError(
                f"A class of {response!r} has {len(rows):,} rows. SMOTE needs more than "
                f"neighbors={neighbors} and at most {MOST_SMOTE_ROWS:,}. Try lk.upsample."
            )
        scores = _standard_scores(data, rows, response)
        factors = rows.drop(columns=scores.columns).astype("category")
        if many := [name for name in factors if factors[name].nunique() > MOST_LEVELS]:
            raise LabkitError(f"{many[0]!r} has too many levels. If it is an identifier, drop it.")
        # At this height, a different level counts as much as one standard deviation.
        points = np.hstack([scores, pd.get_dummies(factors, dummy_na=True, dtype=float) * 0.5**0.5])
        new = _grow(sampler, points, extra)
        nearest = sampler.nn_k_.kneighbors(new, 1, return_distance=False)[:, 0]
        parts.append(_altered_copies(rows, nearest, scores.columns, new))
    return pd.concat(parts, ignore_index=True)


def rose(data: pd.DataFrame, response: Any, *, seed: int | None = 1) -> pd.DataFrame:
    """Balance the classes of the column ``response`` with noisy copies: a smoothed bootstrap.

    A copy's numbers get normal noise in proportion to their spread in the class, so they can leave
    their natural range. Factors, missing values and columns of up to 12 distinct whole numbers
    are copied. Other integer columns are rounded. The data's own rows come first, then the new
    ones, under a new index.

    >>> import labkit as lk
    >>> lk.rose(lk.load("default"), "default")["default"].value_counts().to_dict()
    {'No': 9667, 'Yes': 9667}
    """
    from imblearn.over_sampling import RandomOverSampler

    sampler, parts = RandomOverSampler(shrinkage=1.0, random_state=_state(seed)), [data]
    for rows, extra in _short_classes(data, response):
        if (scores := _standard_scores(data, rows, response)).empty:
            return upsample(data, response, seed=seed)
        new = _grow(sampler, scores.to_numpy(), extra)
        parts.append(_altered_copies(rows, sampler.sample_indices_[-extra:], scores.columns, new))
    return pd.concat(parts, ignore_index=True)


def _state(seed: int | None) -> Any:
    """A generator for imbalanced-learn from any seed that R takes, negative ones included."""
    return np.random.RandomState(RStream(seed).integers(2**31, 1))


def _classes(data: pd.DataFrame, response: Any) -> np.ndarray:
    """A class number for each row. A missing response gets -1, and its row is left alone."""
    require_columns(data, [response, *getattr(data, "columns", [])])  # no two may share a name
    codes, levels = pd.factorize(data[response])
    if not 2 <= len(levels) <= min(MOST_LEVELS, len(data) - 1):
        raise LabkitError(
            f"Balancing needs a column of 2 to {MOST_LEVELS} classes, but {response!r} has "
            f"{len(levels):,} distinct values in {len(data):,} rows. Name the class column."
        )
    return codes


def _short_classes(data: pd.DataFrame, response: Any) -> list[tuple[pd.DataFrame, int]]:
    """The rows of each class that is smaller than the largest, and how many it lacks."""
    classes = _classes(data, response)
    counts = np.bincount(classes + 1)[1:]
    lacking = enumerate((counts.max() - counts).tolist())
    return [(data[classes == code], extra) for code, extra in lacking if extra]


def _grow(sampler: Any, x: np.ndarray, extra: int) -> np.ndarray:
    """``extra`` new rows like those of ``x``. One row stands in for the other classes."""
    sampler.set_params(sampling_strategy={0: len(x) + extra})
    return sampler.fit_resample(np.vstack([x, x[:1]]), np.arange(len(x) + 1) // len(x))[0][-extra:]


def _standard_scores(data: pd.DataFrame, rows: pd.DataFrame, response: Any) -> pd.DataFrame:
    """One class's measurements, with 0 for a missing one. Factors and codes are left out."""
    numbers = {name: data[name].dropna() for name in data if is_numeric(data[name])}
    coded = [n for n, x in numbers.items() if x.nunique() <= MOST_CODES and x.eq(x.round()).all()]
    x = rows[[name for name in numbers if name not in [response, *coded]]].astype(float)
    if infinite := x.columns[np.isinf(x).any()].tolist():
        raise LabkitError(f"{infinite[0]!r} has an infinite value. Correct it, or drop the row.")
    return ((x - x.mean()) / x.std(ddof=0)).fillna(0)


def _altered_copies(rows: pd.DataFrame, copied: Any, names: Any, scores: Any) -> pd.DataFrame:
    """Copies of some rows, whose measurements ``names`` have these new standard scores."""
    new = rows.take(copied).reset_index(drop=True)
    for name, score in zip(names, scores.T):
        old, dtype = rows[name].astype(float), rows[name].dtype
        values = pd.Series(old.mean() + score * old.std(ddof=0)).where(new[name].notna())
        if dtype.kind in "iu":
            limits = np.iinfo(getattr(dtype, "numpy_dtype", dtype))
            values = values.round().clip(limits.min, limits.max)
        new[name] = values.astype(dtype)
    return new
