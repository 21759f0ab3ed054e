"""Which lines of a file are the table: titles above it, its header, and notes or totals below."""

import re
from collections import Counter
from itertools import product

import numpy as np
import pandas as pd

from labkit.data.cells import Column
from labkit.data.cleanliness import MISSING_MARKS
from labkit.data.records import Record, extent
from labkit.errors import LabkitError, listing

MOST_COLUMNS = 20_000
_TOTAL = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)
_FOOTNOTE = re.compile(r"[*†#] ?\w|(notes?|sources?)[:.] |\S+ \S+ ", re.IGNORECASE)


def count_titles(top: list[Record], sep: str) -> int:
    """How many lines come before the first that is about as full as the table's rows."""
    filled = [sum(1 for cell in cells if cell.strip()) for _, cells in top]
    usual = np.quantile(filled[len(top) // 2 :], 0.5, method="higher")
    for i, count in list(enumerate(filled))[_count_comments(top) :]:
        over_row_numbers = [cells[0] for _, cells in top[i + 1 : i + 2]] == ["1"]
        # A header may leave its row labels unnamed.
        lacks_one = count == usual - 1 and (over_row_numbers if sep == " " else not top[i][1][0])
        # Between spaces a title's words look like cells, so only an exact fit will do.
        if lacks_one or (count == usual if sep == " " else count > usual / 2):
            return i
    return 0


def _count_comments(top: list[Record]) -> int:
    """How many opening lines start with #. If numbers come next, the last may be the header."""
    for i, (_, cells) in enumerate(top):
        if not re.match("#+( |$)", cells[0]):
            return max(i - 1, 0) if any(map(_is_number, cells)) else i
    return 0


def without_qualtrics_rows(rows: list[Record], notes: list[str]) -> list[Record]:
    """Qualtrics puts two more rows below the names: the questions, and its own codes."""
    if len(rows) < 2 or not rows[1][1][0].startswith('{"ImportId"'):
        return rows
    notes.append(f"Left out lines {rows[0][0]} and {rows[1][0]}, the rest of Qualtrics' header.")
    return rows[2:]


def column_names(header: Record | None, rows: list[Record], sep: str) -> list[str]:
    """The names over the first ``rows``. A column that the header leaves unnamed gets ""."""
    widths = {extent(cells) for _, cells in rows}
    if header is None:
        line, names = 0, [f"V{i + 1}" for i in range(max(widths))]
    else:
        line, cells = header
        names = [" ".join(cell.split()) for cell in cells[: extent(cells)]]
        numbered = all(cells[0] == str(i) for i, (_, cells) in enumerate(rows, 1))
        if sep in (" ", "\t") and numbered and widths == {len(names) + 1}:
            names.insert(0, "")  # R's write.table puts no name over its row numbers
    if len(names) > MOST_COLUMNS:
        raise LabkitError(f"The file has {len(names):,} columns. The limit is {MOST_COLUMNS:,}.")
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise LabkitError(
            f"Line {line}, the header, has {listing(map(repr, repeated))} more than once. "
            "Rename those columns, or give header= the right line's number, or False."
        )
    if not rows:
        raise LabkitError(f"The file has no rows below line {line}, its header.")
    return names


def require_real_header(columns: list[Column], line: int, below_title: bool) -> None:
    """A header shows itself by having words above the numbers."""
    named = [column for column in columns if column.name]
    over_numbers = [column.name for column in named if column.readings and column.present.any()]
    if over_numbers:
        doubtful = any(map(_is_number, over_numbers))
    else:
        doubtful = below_title or all(column.name in column.texts for column in named)
    if doubtful:
        raise LabkitError(
            f"Line {line} may be data, not names: {listing(c.name for c in named)[:120]}. "
            f"Give header={line} if it is the header, header=False if there is none, or check sep=."
        )
    if len(named) == 1 and re.search("[\t;|]", named[0].name):
        raise LabkitError("The lines have uneven numbers of cells. Give sep= to find out which.")


def require_one_header(rows: list[Record], line: int) -> None:
    """Words above the numbers in the first row too are units, or the names below a wide title."""
    words, blanks = [], {"", *MISSING_MARKS}
    for first, *below in zip(*(map(str.strip, cells) for _, cells in rows)):
        values = [cell for cell in below if cell.casefold() not in blanks]
        if _is_number(first) or first in values:
            return  # a number, or a label that comes again, shows that the row is data
        if first.casefold() not in blanks and len(values) > 1 and all(map(_is_number, values)):
            words.append(first)
    if words:
        raise LabkitError(
            f"Line {rows[0][0]} has {listing(map(repr, words), 4)} above numbers. Delete it if it "
            f"holds units; give header={rows[0][0]} if it holds names, or header={line} if data."
        )


def require_real_rows(data: pd.DataFrame, lines: np.ndarray) -> None:
    """A spreadsheet often ends in totals or a footnote, which would pass as observations."""
    steps, numbers = np.diff(lines), data.select_dtypes("number")
    after_blank = np.flatnonzero(steps > steps.min(initial=lines[-1]))[-20:] + 1
    for previous, start in zip([0, *after_blank], after_blank):
        for row, top in product(range(start, len(data))[:4], {0, previous}):
            if _summarises(numbers.iloc[row].dropna(), numbers.iloc[top:start]):
                raise LabkitError(
                    f"Line {lines[row]} seems to hold totals or means of the lines above it. "
                    "Delete it or, if it is an observation, delete the blank line above it."
                )
    last = data.iloc[-1].dropna()
    for name, text in last.head(1).astype(str).items():
        is_note = len(last) == 1 < data.shape[1] and _FOOTNOTE.match(text)
        if (is_note or _TOTAL.fullmatch(text)) and data[name].eq(text).sum() == 1:
            raise LabkitError(
                f"Line {lines[-1]}, the last, says {text[:60]!r}, so it seems to be a total or a "
                "note. Delete it and any others or, if it is an observation, move it up."
            )


def _summarises(row: pd.Series, above: pd.DataFrame) -> bool:
    """Whether each of a row's numbers is the sum or the mean, perhaps rounded, of those above."""
    totals = np.array([above[row.index].sum(), above[row.index].mean()])
    matches = [np.isclose(totals.round(digits), row, rtol=1e-9) for digits in range(10)]
    return len(above) > 1 and len(row) > 0 and bool(np.any(matches, axis=(0, 1)).all())


def _is_number(text: str) -> bool:
    return re.fullmatch(r"[-+−$€£]?[.,]?\d[\d.,]*(e[-+]?\d+)?%?", text.strip()) is not None
