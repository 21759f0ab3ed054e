"""Reading a user's own file, and refusing what is ambiguous."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from labkit.data.factors import listed
from labkit.data.formats import read_stata, sheet_text
from labkit.data.parsing import parse_table
from labkit.data.records import decode
from labkit.errors import LabkitError, listing, require_choice, require_count, warn

MOST_MEGABYTES = 200


def read_table(
    path: str | os.PathLike[str],
    *,
    header: bool | int = True,
    missing: Iterable[Any] | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    text: str | Iterable[str] = (),
) -> pd.DataFrame:
    """Read a CSV, tab-separated or spaced text file, an Excel ``.xlsx`` or a Stata ``.dta``.

    Titles above the header, empty rows and padding are left out. A warning reports what was read
    as missing, and any column that a model will refuse. What is ambiguous is an error.

    ``header`` may be the header's line number, counting from 1, or False if there is none, which
    names the columns ``V1``, ``V2`` and so on. ``missing`` lists the marks for a missing value, in
    place of ``NA``, ``N/A``, ``?``, ``.`` and the like; an empty cell is always missing, and
    ``None`` is a level. ``sep``, ``decimal`` and ``encoding`` are found from the file unless given.
    ``sheet`` names a worksheet other than the first. ``text`` names the columns to keep as text,
    such as codes that look like numbers.

    >>> import labkit as lk
    >>> from labkit.paths import DATA
    >>> lk.read_table(DATA / "uscrime.csv").shape
    (47, 16)
    """
    if not isinstance(header, bool):
        require_count("header, unless it is True or False,", header)
    require_choice("decimal mark", decimal, [None, ".", ","])
    if sep is not None and not re.fullmatch(r"[\t !#-~]", str(sep)):
        raise LabkitError(f"sep must be one ASCII character, such as ';' or ' ', not {sep!r}.")
    marks = None if missing is None else set(map(str, listed(missing)))
    file = _checked_path(path)
    notes: list[str] = []
    is_stata, is_sheet = file.suffix.lower() == ".dta", file.suffix.lower() in (".xlsx", ".xlsm")
    try:
        if is_stata:
            data = read_stata(file, notes)
        elif is_sheet:
            content, sep = sheet_text(file, sheet, decimal or ".", notes), ","
        else:
            content = decode(file.read_bytes(), encoding, notes)
    except LabkitError as error:
        raise LabkitError(f"{file.name}: {error}") from None
    except Exception as error:  # each library has its own errors for a damaged file
        raise LabkitError(f"{file.name} cannot be read ({error}). Save it as UTF-8 CSV.") from error
    if not is_stata:
        data = parse_table(content, header, marks, sep, decimal, listed(text), notes)
        if is_sheet and (empty := data.columns[data.isna().all()].tolist()):
            notes.append(f"No values in {listing(empty)}. If there are formulas, save it in Excel.")
    if notes:
        warn("\n".join([f"{file.name}:", *notes]))
    return data


def _checked_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise LabkitError(f"Give read_table the path of a file, not {type(path).__name__}.")
    if re.match(r"(?i)(https?|ftp)://", str(path)):
        raise LabkitError("read_table does not download. Save the file, and give its path.")
    if not os.path.isfile(file := Path(os.path.expanduser(path))):  # Path.is_file can raise
        raise LabkitError(f"There is no file {str(file)[:200]!r}. Paths start from {Path.cwd()}.")
    if file.stat().st_size > MOST_MEGABYTES * 1e6:
        raise LabkitError(f"{file.name} is over the limit of {MOST_MEGABYTES} MB. Use pd.read_csv.")
    return file
