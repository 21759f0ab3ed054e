"""Variants of a lab's data, on which code still works and a typed-in number does not.

No value is invented: rows are replaced by copies of other rows, or dropped. So types, levels,
ranges and the relations within a row all survive. Which rows go depends on their values, in a
random way, so that estimates move even in a large table.
"""

import codecs
import csv
import io
import statistics
import zlib
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from labkit.data.levels import is_numeric
from labkit.data.records import find_separator

# Each kind spares a different honest habit, and an answer has to hold on only one.
#   mixed: keeps the number of rows and every missing value's place
#   alike: also keeps each row's levels, and so every count of a group
#   fewer: makes no duplicate rows
KINDS = ("mixed", "alike", "fewer")
LEAST_ROWS = 6
MOST_LEVELS = 12


@dataclass(frozen=True)
class Data:
    """What a lab reads: frames for ``lk.load`` by name, and the lab's own files by path."""

    frames: dict[str, pd.DataFrame]
    files: dict[str, bytes]


@dataclass(frozen=True)
class Variation:
    """How to make one variant. Each table's depends only on this and on the table's name."""

    kind: str
    seed: list[int]

    def data(self, data: Data) -> Data:
        return Data(
            {name: self.frame(name, frame) for name, frame in data.frames.items()},
            {name: self.file(name, content) for name, content in data.files.items()},
        )

    def frame(self, name: str, frame: pd.DataFrame) -> pd.DataFrame:
        return vary_frame(frame, self.kind, self._rng(name))

    def file(self, name: str, content: bytes) -> bytes:
        """A file that is not a table stays as it is."""
        if not is_table(name):
            return content
        vary = _vary_workbook if name.lower().endswith(".xlsx") else _vary_text
        return vary(content, self.kind, self._rng(name))

    def _rng(self, name: str) -> np.random.Generator:
        return np.random.default_rng([*self.seed, zlib.crc32(name.encode())])


def is_table(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in (".csv", ".tsv", ".txt", ".dat", ".xlsx")


def checksum(name: str, table: pd.DataFrame | bytes) -> int:
    """To tell whether another computer made the same variant."""
    if isinstance(table, pd.DataFrame):
        return zlib.crc32(table.select_dtypes("number").to_numpy("float32", na_value=0).tobytes())
    if name.lower().endswith(".xlsx"):  # whose bytes hold the time of saving
        return checksum(
            name, pd.read_excel(io.BytesIO(table), header=None).tail(-1).infer_objects()
        )
    return zlib.crc32(table)


def vary_frame(frame: pd.DataFrame, kind: str, rng: np.random.Generator) -> pd.DataFrame:
    rows, labels = _draw(frame, kind, rng)
    varied = frame.iloc[rows]
    if kind == "fewer":
        return varied.reset_index(drop=True) if isinstance(frame.index, pd.RangeIndex) else varied
    return varied.set_axis(frame.index).assign(**{name: frame[name] for name in labels})


def _draw(frame: pd.DataFrame, kind: str, rng: np.random.Generator) -> tuple[np.ndarray, list[Any]]:
    """The row that fills each place, and the columns of names or ids, which are not to move."""
    n, rows = len(frame), np.arange(len(frame))
    if n < LEAST_ROWS:
        return rows, []
    factors, labels, scores = [], [], [rng.normal(size=n)]
    fixed = np.zeros(n, bool)
    for name, column in frame.items():
        codes, levels = pd.factorize(column)
        if len(levels) <= max(2, min(MOST_LEVELS, n / 4) if is_numeric(column) else n / 5):
            factors.append(codes)
            scores.append(rng.normal(size=len(levels) + 1)[codes])
        elif not is_numeric(column) or (column.diff().iloc[1:] == 1).all():
            labels.append(name)
        else:
            z = _standard(column.astype(float).to_numpy())
            fixed[np.abs(z).argmax()] |= np.abs(z).max() > 3  # a lab may be about that outlier
            scores.append(z.clip(-2, 2))
    missing = _groups(list(frame.isna().to_numpy().T))
    kept = np.zeros(n, bool)
    for codes in [*factors, missing]:
        counts = np.bincount(codes + 1)[codes + 1]
        fixed |= counts <= max(2, n / 500)  # a rare level stays, and stays rare
        shuffled = rng.permutation(n)
        kept[shuffled[np.unique(codes[shuffled], return_index=True)[1]]] = True

    # A random direction moves the means, and a product of two more moves the slopes.
    directions = np.column_stack(scores) @ rng.normal(size=(len(scores), 3)) ** 3
    a, b, c = map(_standard, directions.T)
    rank = (a + 2 * b * c).argsort().argsort() / n
    leaving = (rng.random(n) < np.where(rank < 0.55, 0.85, 0.1)) & ~fixed & ~kept
    if kind == "fewer":
        return rows[~leaving], []
    groups = _groups([missing, *factors] if kind == "alike" else [missing])
    for members in pd.Series(rows).groupby(groups).indices.values():
        donors, places = members[~(leaving | fixed)[members]], members[leaving[members]]
        if len(donors) and len(places):
            rows[places] = rng.choice(rng.permutation(donors)[:50], len(places))
    return rows, labels


def _standard(values: np.ndarray) -> np.ndarray:
    known = np.isfinite(values)
    return np.where(known, values - values[known].mean(), 0) / (values[known].std() or 1)


def _groups(columns: list[np.ndarray]) -> np.ndarray:
    """A number for each distinct combination of the columns' values."""
    return np.unique(np.column_stack(columns), axis=0, return_inverse=True)[1].ravel()


def _vary_rows(rows: list[list[Any]], kind: str, rng: np.random.Generator) -> list[list[Any]]:
    """Vary a sheet's cells as they are written. The header, and any title above it, stay."""
    filled = [sum(cell not in ("", None) for cell in row) for row in rows]
    header = next((at for at, count in enumerate(filled) if count > max(filled) / 2), 0)
    width = statistics.mode([len(row) for row in rows if row] or [0])
    body = [at for at in range(header + 1, len(rows)) if filled[at] and len(rows[at]) == width]
    frame = pd.DataFrame([rows[at] for at in body], dtype=object)
    frame = frame.mask(frame.isin(["", "NA", "NaN", "N/A", "?", "."]))
    for name, column in list(frame.items()):
        numbers = pd.to_numeric(column.astype(str).str.replace(",", "."), errors="coerce")
        if numbers.count() > 0.8 * column.count():
            frame[name] = numbers
    sources, labels = _draw(frame, kind, rng)
    varied = dict(enumerate(rows))
    for at in body[len(sources) :]:
        del varied[at]
    for at, source in zip(body, sources):
        varied[at] = [rows[at if i in labels else body[source]][i] for i in range(len(rows[at]))]
    return list(varied.values())


def _vary_text(content: bytes, kind: str, rng: np.random.Generator) -> bytes:
    mark = codecs.BOM_UTF8 * content.startswith(codecs.BOM_UTF8)
    text = content.removeprefix(mark).decode("latin-1")  # any bytes come back as they went in
    sep, lines, output = find_separator(text), io.StringIO(text, newline=""), io.StringIO()
    try:
        rows = list(csv.reader(lines, delimiter=sep, skipinitialspace=sep == " "))
    except csv.Error:
        return content
    csv.writer(output, delimiter=sep, lineterminator="\n").writerows(_vary_rows(rows, kind, rng))
    return mark + output.getvalue().encode("latin-1")


def _vary_workbook(content: bytes, kind: str, rng: np.random.Generator) -> bytes:
    import openpyxl

    workbook, output = openpyxl.load_workbook(io.BytesIO(content), data_only=True), io.BytesIO()
    for sheet in workbook.worksheets:
        rows = _vary_rows([list(row) for row in sheet.values], kind, rng)
        sheet.delete_rows(1, sheet.max_row)
        for row in rows:
            sheet.append(row)
    workbook.save(output)
    return output.getvalue()
