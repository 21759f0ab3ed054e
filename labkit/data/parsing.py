"""The table in a file's text: its header, then its body, parsed once and given types."""

import io
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from labkit.data import cells, layout
from labkit.data.records import Record, extent, find_separator, from_line, text_records
from labkit.errors import LabkitError, listing, require_choice

_CODE = r'[\n\t ,;|"+](?:0\d|\d{16})'  # as a number, it could equal another code
_TOP_LINES = 60  # enough to find the header, and to see what each column holds


def parse_table(
    text: str,
    header: bool | int,
    missing: set[str] | None,
    sep: str | None,
    decimal: str | None,
    as_text: list[str],
    notes: list[str],
) -> pd.DataFrame:
    """The table in a file's text."""
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    text = normalize("NFC", text).rstrip("\n") + "\n"
    sep = sep or find_separator(text)
    text = text.replace("\t", " ") if sep == " " else text
    first = 1 if isinstance(header, bool) else header
    if not (top := list(islice(text_records(text, sep, first), _TOP_LINES))):
        raise LabkitError(f"The file holds nothing from line {first} on.")
    titles = layout.count_titles(top, sep) if header is True else 0
    header_line = top[titles][0]
    rows = top if header is False else layout.without_qualtrics_rows(top[titles + 1 :], notes)
    names = layout.column_names(None if header is False else top[titles], rows, sep)
    for name in as_text:
        require_choice("column", name, names)

    def column(name: str, texts: Any) -> cells.Column:
        found = cells.text_column(name, texts, missing)
        return replace(found, readings={}) if name in as_text else found

    samples = list(map(column, names, _by_column(rows, len(names), header_line)[0]))
    if header is True:
        layout.require_real_header(samples, header_line, titles > 0)
        layout.require_one_header(rows, header_line)
    if titles:
        notes.append(f"Took line {header_line} as the header, and left out the text above it.")
    shown = decimal or cells.decimal_shown(samples)
    body = from_line(text, rows[0][0])
    if _is_regular(body, sep, len(names)):
        arrays = _parse(body, sep, samples, None if shown == sep else shown, missing)
        lines = rows[0][0] + np.arange(len(arrays[0]))
    else:
        arrays, lines = _by_column(text_records(text, sep, rows[0][0]), len(names), header_line)

    # A column with no name is called by its position, unless it is empty too.
    suffix = "_" if any(re.fullmatch(r"V\d+", name) for name in names) else ""
    labels = [name or f"V{i}{suffix}" for i, name in enumerate(names, 1)]
    values = dict(zip(labels, arrays))
    columns = [column(name, array) for name, array in values.items() if array.dtype.kind == "O"]
    shown = shown or cells.decimal_shown(columns)
    for found in columns:
        mark = decimal or cells.mark_of(found, shown, sep, lines)
        values[found.name] = cells.typed(found, mark, lines, notes)
    data = pd.DataFrame({name: _narrowed(array) for name, array in values.items()}, copy=False)
    data = data[[label for label in labels if label in names or data[label].notna().any()]]
    layout.require_real_rows(data, lines)
    # R and pandas both save their row labels under an empty name.
    if (index := data.columns[0]) not in names and len(data) > 1 and data[index].is_unique:
        return data.set_index(index).rename_axis(None)
    return data


def _by_column(records: Iterable[Record], width: int, header_line: int) -> tuple[Any, np.ndarray]:
    """Each column's cells, and each row's line. Nothing shows which cell a short row has lost."""
    rows, lines = [], []
    for line, row in records:
        if not extent(row) <= width <= len(row):
            raise LabkitError(
                f"Line {line} has {max(extent(row), min(len(row), width))} cell(s), but line "
                f"{header_line} has {width}: it starts {listing(row, 4)[:80]!r}. Look there for a "
                "note, or a lost or extra separator. If the line is right, give sep= or header=."
            )
        rows += row[:width]
        lines.append(line)
    return np.array(rows, dtype=object).reshape(-1, width).T, np.array(lines)


def _is_regular(body: str, sep: str, width: int) -> bool:
    """Whether each line is one full row. Only then can pandas' quicker parser be trusted."""
    gap = re.escape(sep)
    if sep == " " or re.search(rf'\n(?:[^\S\n]|["{gap}])*+\n', body):  # a blank line
        return False
    bare = re.sub(rf'"(?<![^{gap}\n]")(?:[^"\n]++|"")*+"(?=[{gap}\n])', "", body).encode()
    skeleton = bare.translate(None, bytes(set(range(256)).difference(f'{sep}"\n'.encode())))
    return skeleton == (sep * (width - 1) + "\n").encode() * body.count("\n")


def _parse(
    body: str, sep: str, samples: list[cells.Column], decimal: str | None, missing: set[str] | None
) -> list[Any]:
    """Each column's numbers, if it is plain that nothing is lost by that, or else its text."""
    numeric = [i for i, column in enumerate(samples) if list(column.readings) == [decimal]]
    varied = [i for i, column in enumerate(samples) if len(column.texts) > _TOP_LINES / 2]
    whole = [i for i in varied if "".join(samples[i].texts).isdecimal() and samples[i].readings]
    if whole and (sep == "," or (decimal and sep in ";|\t")) and not re.search(_CODE, "\n" + body):
        numeric += whole
    frame = pd.read_csv(
        io.BytesIO(body.encode()),
        sep=sep,
        header=None,
        dtype={i: object for i in range(len(samples)) if i not in numeric},
        decimal=decimal or ".",
        na_values=dict.fromkeys(numeric, ["", *(["NA"] if missing is None else missing)]),
        keep_default_na=False,
        skipinitialspace=True,
        low_memory=False,  # or one column could be numbers in one part and text in another
    )
    return [frame[i].to_numpy() for i in frame]


def _narrowed(values: Any) -> pd.Series:
    """Integers, if the values are all whole numbers and none is missing."""
    column = pd.Series(values, copy=False)
    whole = column.dtype.kind == "f" and (column == column.round()).all()
    return column.astype("int64") if whole and column.abs().max() < 2**53 else column
