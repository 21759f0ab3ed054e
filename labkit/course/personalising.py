"""``lk.personal``: one notebook for the whole class, and a version of the data for each student."""

import hashlib
import unicodedata
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from labkit.errors import LabkitError, require_columns

# Stored notebooks hold a key for each version, so none of this may change within a format.
VERSIONS = 12
SHARE = 0.8  # of the rows
MOST_LEVELS = 12

latest_id: str | None = None  # the one that lk.personal was last given


def personal(data: pd.DataFrame, student_id: str | int | None) -> pd.DataFrame:
    """This student's version of the data: four fifths of its rows, in their order.

    The id picks one of 12 versions, the same on every computer. Its letter case and spaces do not
    count. Every version keeps each level of each factor. An empty id gives the first version.

    >>> import labkit as lk
    >>> lk.personal(lk.load("mtcars"), "student-017").shape
    (26, 11)
    """
    global latest_id
    latest_id = normal_id(student_id)
    return version(data, version_of(latest_id))


def normal_id(student_id: Any) -> str:
    if student_id is None or student_id is ...:
        return ""
    if not isinstance(student_id, str | Integral):
        raise LabkitError('Give the data and then your id, in quotes: lk.personal(df, "ab123").')
    return "".join(unicodedata.normalize("NFKC", str(student_id)).casefold().split())


def version_of(student_id: str) -> int:
    digest = hashlib.sha256(student_id.encode(errors="replace")).digest()
    return int.from_bytes(digest) % VERSIONS if student_id else 0


def version(data: pd.DataFrame, number: int) -> pd.DataFrame:
    require_columns(data)
    order = np.random.RandomState(number).permutation(len(data))  # numpy never changes this stream
    shuffled = data.iloc[order]
    is_needed = np.zeros(len(data), bool)
    for _, column in shuffled.items():
        if column.nunique() <= MOST_LEVELS:
            is_needed |= ~column.duplicated().to_numpy()
    count = max(round(SHARE * len(data)), is_needed.sum())
    rows = data.iloc[np.sort(np.concatenate([order[is_needed], order[~is_needed]])[:count])]
    return rows.reset_index(drop=True) if isinstance(data.index, pd.RangeIndex) else rows.copy()
