"""Training and test sets, and folds for cross-validation, drawn as R draws them."""

from typing import Any

import numpy as np
import pandas as pd

from labkit.data.levels import is_numeric
from labkit.data.random import RStream
from labkit.errors import LabkitError, require_columns, require_count, require_fraction, warn


def split(
    data: pd.DataFrame, test: float = 0.4, seed: int | None = 1, stratify: Any = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split the rows at random into ``(train, test)``. Both keep their index.

    ``test`` is the test set's share. The two sets are R's ``data[-rows, ]`` and ``data[rows, ]``
    after ``set.seed(seed); rows <- sample(n, round(test * n))``. ``stratify``, a column's name or
    a label per row, takes that share of each class instead. ``seed=None`` gives a new split at
    each call. A warning names any level that falls only in the test set, as no model fitted to
    the training set can predict it.

    >>> import labkit as lk
    >>> train, test = lk.split(lk.load("penguins"), test=0.25, stratify="species")
    >>> len(train), len(test)
    (258, 86)
    """
    require_columns(data)
    require_fraction("test", test)
    if stratify is None:
        test_rows = RStream(seed).permutation(len(data), round(test * len(data)))
    else:
        order = RStream(seed).permutation(len(data))
        shuffled = pd.Series(order).groupby(_strata(data, len(data), stratify)[order])
        test_rows = order[shuffled.cumcount() < (test * shuffled.transform("size")).round()]
    if not 0 < len(test_rows) < len(data):
        raise LabkitError(f"With {len(data)} rows, test={test} leaves a set empty. Try nearer 0.5.")
    sets = data.take(np.delete(np.arange(len(data)), test_rows)), data.take(test_rows)
    _warn_of_unseen_levels(*sets)
    return sets


def folds(
    data: pd.DataFrame | int, k: int = 10, seed: int | None = 1, stratify: Any = None
) -> np.ndarray:
    """A fold label from 1 to ``k`` for each row, as ``cv.glmnet`` draws after ``set.seed(seed)``.

    ``data`` is a data frame or a number of rows. ``stratify``, a column's name or a label per
    row, spreads each class evenly over the folds instead.

    >>> import labkit as lk
    >>> lk.folds(5, k=3)
    array([1, 1, 3, 2, 2])
    """
    n = len(data) if isinstance(data, pd.DataFrame) else data
    require_count("data, unless it is a data frame,", n, least=0)
    strata = None if stratify is None else _strata(data, n, stratify)
    return draw_folds(n, k, RStream(seed), strata)


def draw_folds(n: int, k: int, stream: RStream, strata: np.ndarray | None = None) -> np.ndarray:
    """A fold label from 1 to ``k`` for each of ``n`` rows, from the stream's next permutation.

    Without ``strata`` the labels 1, 2, ..., k, 1, 2, ... are shuffled, as glmnet does. With them
    the shuffled rows are dealt round the folds, a class at a time. One class gives hierNet's folds.
    """
    require_count("The number of folds", k, least=2)
    if k > n:
        raise LabkitError(f"{n} rows cannot fill {k} folds. Use fewer folds.")
    order = stream.permutation(n)
    if strata is None:
        return order % k + 1
    by_class = order[strata[order].argsort(kind="stable")]
    return by_class.argsort() % k + 1


def row_labels(name: str, labels: Any, data: pd.DataFrame) -> pd.Series:
    """The argument called ``name``, which is a column's name or a label for each row."""
    if not pd.api.types.is_list_like(labels):
        require_columns(data, [labels])
        return data[labels]
    if np.shape(labels) != (len(data),):
        raise LabkitError(f"{name} must be one column's name, or a label for each of the rows.")
    if isinstance(labels, pd.Series) and not labels.index.equals(data.index):
        raise LabkitError(f"{name} has a different index from the data. Give a column's name.")
    return pd.Series(labels)


def _strata(data: Any, n: int, stratify: Any) -> np.ndarray:
    """A class number for each row. Missing labels form a class of their own."""
    if not isinstance(data, pd.DataFrame):  # a number of rows has no index to match
        data, stratify = pd.DataFrame(index=range(n)), getattr(stratify, "array", stratify)
    labels = row_labels("stratify", stratify, data)
    codes, classes = pd.factorize(labels, use_na_sentinel=False)
    if len(classes) > max(n / 2, 2):
        raise LabkitError(
            f"stratify has {len(classes):,} distinct values in {n:,} rows, too many to be classes. "
            "Stratify by a factor, or cut the numbers into a few groups with pd.qcut."
        )
    return codes


def _warn_of_unseen_levels(train: pd.DataFrame, test: pd.DataFrame) -> None:
    found = []
    for (name, column), (_, tested) in zip(train.items(), test.items()):
        # Names and identifiers are left out, as no model will use them as a factor.
        is_factor = not is_numeric(column) and column.dtype.kind not in "mM"
        if not is_factor or len(seen := set(column.unique())) > max(len(train) / 2, 10):
            continue
        if unseen := [level for level in tested.dropna().unique() if level not in seen]:
            found.append(f"{name} = {', '.join(map(str, unseen[:5]))}")
    if found:
        warn(
            f"Only the test set has {'; '.join(found)}. A model that uses such a column cannot "
            "predict those rows. Merge rare levels first, with lk.merge_levels or lk.lump_levels."
        )
