"""The files that are not text: Excel workbooks and Stata data sets."""

import csv
import io
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from labkit.data.cleanliness import is_short_scale
from labkit.data.levels import level_name
from labkit.data.records import extent
from labkit.errors import listing, require_choice


def sheet_text(path: Path, sheet: str | None, decimal: str, notes: list[str]) -> str:
    """A worksheet as CSV, a line for each row: the one named, or else the first that is visible."""
    import openpyxl

    def text(value: Any) -> str:
        if isinstance(value, float):
            return repr(value).replace(".", decimal)
        return "" if value is None else " ".join(str(value).splitlines()).removesuffix(" 00:00:00")

    with path.open("rb") as file:
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        visible = [page.title for page in book.worksheets if page.sheet_state == "visible"]
        if sheet is None and len(visible) > 1:
            notes.append(f"Read the first of the sheets {listing(visible)}. sheet= picks another.")
        require_choice("sheet", sheet or visible[0], book.sheetnames)
        page = book[sheet or visible[0]]
        page.reset_dimensions()  # some programs record the wrong size, which would cut rows off
        rows = [[text(value) for value in row] for row in page.iter_rows(values_only=True)]
    width, written = max(map(extent, rows), default=0), io.StringIO()
    csv.writer(written).writerows(row + [""] * (width - len(row)) for row in rows)
    return written.getvalue()


def read_stata(file: Path, notes: list[str]) -> pd.DataFrame:
    """Value labels become plain factors. Narrow integers are widened, lest they overflow."""
    with pd.read_stata(file, iterator=True) as reader:
        for labels in reader.value_labels().values():  # pandas refuses a label that two codes share
            uses = Counter(labels.values())
            labels |= {code: f"{name} ({code})" for code, name in labels.items() if uses[name] > 1}
        data = reader.read(order_categoricals=False, preserve_dtypes=False)
    for name, column in data.select_dtypes("category").items():
        levels = column.cat.categories.tolist()
        bare = [level for level in levels if not isinstance(level, str)]
        if 0 < len(bare) < len(levels) and is_short_scale(bare):  # 1 to 5, with its ends labelled
            data[name] = column.cat.rename_categories(level_name)
            notes.append(f"Read {name}, which is partly labelled, as a factor: {listing(levels)}.")
        elif bare:  # a number with a few labels, such as 99 for "refused", is not a factor
            data[name] = column.tolist()
    for name, column in data.items():
        if pd.api.types.infer_dtype(column) == "string":
            data[name] = column.str.strip().replace("", None)
    return data
