"""Reading the CSV files that a grader edits or downloads, and writing results without loss."""

import csv
import io
import math
import os
import re
from collections.abc import Iterable
from pathlib import Path

from labkit.data.records import decode, find_separator
from labkit.errors import LabkitError, warn

FORMULA = re.compile(r"\s*[=+\-@]")


def read_sheet(path: Path) -> tuple[list[list[str]], str]:
    """The rows that hold anything, all of one length, and the separator."""
    try:
        guesses: list[str] = []
        text = re.sub(r"^sep=.\s*", "", decode(path.read_bytes(), None, guesses))
        # The header decides, as the rows below it may be students' prose.
        header = re.search(r".*\w\"?[,;\t]\"?\w.*", text[:20_000])
        sep = find_separator(header[0].replace(" ", "")) if header else ","
        records = csv.reader(io.StringIO(text, newline=""), delimiter=sep, strict=True)
        rows = [cells for cells in records if "".join(cells).strip()]
    except (OSError, csv.Error, LabkitError) as error:
        raise LabkitError(f"{path} cannot be read ({error}). Save it as CSV UTF-8.") from None
    if guesses:
        warn(f"{path.name} is not in UTF-8. If accents come out wrong, save it as CSV UTF-8.")
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows], sep


def write_sheet(
    path: Path, rows: Iterable[Iterable[object]], sep: str = ",", *, to_edit: bool = False
) -> None:
    text = io.StringIO()
    csv.writer(text, delimiter=sep).writerows(rows)
    # Excel needs this mark to read accents, and to keep those typed in. Scripts trip over it.
    mark = "\ufeff" if to_edit or not text.getvalue().isascii() else ""
    write_text(path, mark + text.getvalue())


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode(errors="replace"))


def write_bytes(path: Path, content: bytes) -> None:
    """Replace a file all at once, so that an interruption leaves the old one whole."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise LabkitError(
            f"{path} cannot be written ({error.strerror}). If it is open in a spreadsheet, close "
            "it and try again: the work done so far is kept."
        ) from None


def as_text(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return "'" + text if FORMULA.match(text) else text


def from_text(cell: str) -> str:
    """The reverse of ``as_text``."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell[1:]) else cell


def to_number(text: str) -> float | None:
    """A number written with a decimal point or comma, or None."""
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def points(value: float | None) -> str:
    return "" if value is None else f"{round(value, 2):g}"
