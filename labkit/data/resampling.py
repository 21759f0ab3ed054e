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

    sampler = RandomOverSampler(random_state=_state(seed))
    rows = [np.arange(len(data))]
    for members, extra in _short_classes(data, response):
        rows.append(_grow(sampler, members[:, None], extra)[:, 0])
    return data.take(np.concatenate(rows)).reset_index(drop=True)


def smote(
    data: pd.DataFrame, response: Any, *, neighbors: int = 5, seed: int | None = 1
) -> pd.DataFrame:
    """Balance the classes of the column ``response`` with new rows that lie between old ones.

    A new row is at a random point between a row and one of its nearest ``neighbors`` in the same
    class, by distance on standardised columns. It takes its factors from the nearer of the two.
    A column of up to 12 distinct whole numbers counts as a factor. Other integer columns are
    rounded, and a number that either row lacks is missing. The data's own rows come first, then
    the new ones, under a new index.

    >>> import labkit as lk
    >>> lk.smote(lk.load("default"), "default")["default"].value_counts().to_dict()
    {'No': 9667, 'Yes': 9667}
    """
    from imblearn.over_sampling import SMOTE

    require_count("neighbors", neighbors)
    sampler = SMOTE(k_neighbors=neighbors, random_state=_state(seed))
    parts = []
    for members, extra in _short_classes(data, response):
        if not neighbors < len(members) <= MOST_SMOTE_ROWS:
            raise LabkitError(
                f"A class of {response!r} has {len(members):,} rows. SMOTE needs more than "
                f"neighbors={neighbors} and at most {MOST_SMOTE_ROWS:,}. Try lk.upsample."
            )
        parts.append(_interpolated(sampler, data.take(members), _measures(data, response), extra))
    return pd.concat([data, *parts], ignore_index=True)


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

    sampler = RandomOverSampler(shrinkage=1.0, random_state=_state(seed))
    short, names, parts = _short_classes(data, response), _measures(data, response), []
    if not names:
        return upsample(data, response, seed=seed)
    for members, extra in short:
        rows = data.take(members)
        scores, means, spreads = _standardised(rows[names])
        noisy = _grow(sampler, np.nan_to_num(scores), extra) * spreads + means
        new = rows.take(sampler.sample_indices_[-extra:]).reset_index(drop=True)
        for name, values in zip(names, noisy.T):
            new[name] = _in_dtype(np.where(new[name].isna(), np.nan, values), data[name].dtype)
        parts.append(new)
    return pd.concat([data, *parts], ignore_index=True)


def _measures(data: pd.DataFrame, response: Any) -> list[Any]:
    """The columns in which a new row may have a new number: not factors, and not codes."""
    numbers = {name: data[name].dropna() for name in data if is_numeric(data[name])}
    coded = [n for n, x in numbers.items() if x.nunique() <= MOST_CODES and x.eq(x.round()).all()]
    return [name for name in numbers if name not in [response, *coded]]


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


def _short_classes(data: pd.DataFrame, response: Any) -> list[tuple[np.ndarray, int]]:
    """The rows of each class that is smaller than the largest, and how many it lacks."""
    classes = _classes(data, response)
    counts = np.bincount(classes + 1)[1:]
    lacking = enumerate((counts.max() - counts).tolist())
    return [(np.flatnonzero(classes == code), extra) for code, extra in lacking if extra]


def _grow(sampler: Any, x: np.ndarray, extra: int) -> np.ndarray:
    """``extra`` new rows like those of ``x``. One row stands in for the other classes."""
    sampler.set_params(sampling_strategy={0: len(x) + extra})
    return sampler.fit_resample(np.vstack([x, x[:1]]), np.arange(len(x) + 1) // len(x))[0][-extra:]


def _standardised(numbers: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The columns' standard scores, with the means and spreads that undo them."""
    x = numbers.astype(float)
    if infinite := x.columns[np.isinf(x).any()].tolist():
        raise LabkitError(f"{infinite[0]!r} has an infinite value. Correct it, or drop the row.")
    means, spreads = x.mean().to_numpy(), x.std(ddof=0).to_numpy()
    return (x.to_numpy() - means) / np.where(spreads > 0, spreads, 1), means, spreads


def _interpolated(sampler: Any, rows: pd.DataFrame, names: list[Any], extra: int) -> pd.DataFrame:
    """``extra`` SMOTE rows for one class. Factors and missing values travel as 0/1 columns."""
    scores, means, spreads = _standardised(rows[names])
    gappy = np.isnan(scores).any(axis=0)
    blocks = [np.nan_to_num(scores), np.isnan(scores)[:, gappy]]
    factors = {}
    for name in rows.columns.drop(names):
        codes, factors[name] = pd.factorize(rows[name], use_na_sentinel=False)
        if len(factors[name]) > MOST_LEVELS:
            raise LabkitError(
                f"Column {name!r} has over {MOST_LEVELS} levels, too many for SMOTE. If it is an "
                f"identifier, leave it out: data.drop(columns={name!r})."
            )
        # At this height, a different level counts as much as one standard deviation.
        blocks.append(np.eye(len(factors[name]))[codes] * 0.5**0.5)
    edges = np.cumsum([block.shape[1] for block in blocks])
    numbers, gaps, *dummies = np.hsplit(_grow(sampler, np.hstack(blocks), extra), edges)
    numbers = numbers * spreads + means
    numbers[:, gappy] = np.where(gaps > 0, np.nan, numbers[:, gappy])
    new = {name: _in_dtype(values, rows[name].dtype) for name, values in zip(names, numbers.T)}
    for (name, levels), block in zip(factors.items(), dummies):
        new[name] = pd.Series(levels.take(block.argmax(axis=1)), dtype=rows[name].dtype)
    return pd.DataFrame({name: new[name] for name in rows}, copy=False)


def _in_dtype(values: np.ndarray, dtype: Any) -> pd.Series:
    if dtype.kind in "iu":
        limits = np.iinfo(getattr(dtype, "numpy_dtype", dtype))
        values = values.round().clip(limits.min, limits.max)
    return pd.Series(values).astype(dtype)
