"""labkit's one error and one warning, and the argument checks that every part shares."""

import difflib
import inspect
import linecache
import traceback
import warnings
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from pathlib import Path


class LabkitError(ValueError):
    """Input that labkit cannot use. The message names the cause and the remedy."""

    missing_column: object = None  # its name, if the cause is a column that is not there

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows: the user's own lines and the message, without labkit's source."""
        lines = [
            f"Line {line}: {linecache.getline(frame.f_code.co_filename, line).strip()}"
            for frame, line in traceback.walk_tb(self.__traceback__)
            if frame.f_globals.get("__name__") == "__main__"
        ]
        return [*lines, f"{type(self).__name__}: {self}"]


class LabkitWarning(UserWarning):
    """The result is right, but not what the user may expect."""


def warn(message: str) -> None:
    """Warn, pointing at the user's line rather than at labkit's."""
    package = str(Path(__file__).parent)
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    if frame and "__file__" not in frame.f_globals:  # a cell, whose file is a temporary one
        shown = frame.f_globals.setdefault("__warningregistry__", {})
        warnings.warn_explicit(message, LabkitWarning, "<cell>", frame.f_lineno, "__main__", shown)
    else:
        warnings.warn(message, LabkitWarning, stacklevel=level)


def listing(names: Iterable[object], most: int = 12) -> str:
    """Names for a message, cut short if there are many."""
    shown = [str(name) for name in names]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def unknown(kind: str, name: object, known: Iterable[object]) -> LabkitError:
    """The error for a name that is not among the known ones, suggesting the nearest."""
    names = [str(option) for option in known]
    by_folded = {option.casefold(): option for option in names}
    nearest = difflib.get_close_matches(str(name).casefold(), by_folded, n=1)
    guess = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    error = LabkitError(f"There is no {kind} {name!r}.{guess} Choose from: {listing(names, 20)}.")
    error.missing_column = name if kind == "column" else None
    return error


def require_choice(kind: str, value: object, options: Collection[object]) -> None:
    """Refuse an argument that is not one of its options."""
    if not isinstance(value, str | Real | None) or value not in list(options):
        raise unknown(kind, value, options)


def require_count(name: str, value: object, least: int = 1) -> None:
    """Refuse an argument that is not a whole number of at least ``least``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise LabkitError(f"{name} must be a whole number, {least} or more, not {value!r}.")


def require_fraction(name: str, value: object) -> None:
    """Refuse an argument that is not strictly between 0 and 1."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise LabkitError(f"{name} must be a fraction between 0 and 1, not {value!r}.")


def require_columns(data: object, names: Iterable[object] = ()) -> None:
    """Refuse anything but a data frame that has each of these columns exactly once."""
    import pandas as pd  # here, so that commands which need no tables start quickly

    if not isinstance(data, pd.DataFrame):
        raise LabkitError(f"The data must be a pandas DataFrame, not {type(data).__name__}.")
    for name in names:
        if name not in data.columns:
            raise unknown("column", name, data.columns)
        if not data.columns.is_unique and (data.columns == name).sum() > 1:
            raise LabkitError(f"Several columns are called {name!r}. Rename all but one.")
