"""A file's bytes as text, and that text as numbered lines of cells."""

import csv
import re
from collections.abc import Iterator

from labkit.errors import LabkitError

Record = tuple[int, list[str]]  # a line's number, counting from 1, and its cells

_SEPARATORS = ["\t", ";", "|", ",", " "]  # a tie goes to the one less likely to be inside a cell


def decode(raw: bytes, encoding: str | None, notes: list[str]) -> str:
    """The file's text. What is not Unicode is taken as Western, and a note says so."""
    from bs4 import UnicodeDammit

    if encoding:
        text = raw.decode(encoding)
    else:
        decoded = UnicodeDammit(raw, user_encodings=["utf-8", "cp1252"])
        text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
        if not encoding.startswith("utf") and (word := re.search(r"\w{0,15}[^\0-\x7f]\w*", text)):
            notes.append(
                f"Read as {encoding}, so line {len(text[: word.end()].splitlines())} has "
                f"{word[0][:30]!r}. If any letters look wrong, give encoding=, such as 'cp1250' "
                "(Central European), 'cp1251' (Cyrillic), 'mac_roman' or 'cp932' (Japanese)."
            )
    if "\0" in text:
        raise LabkitError("It is not text, .xlsx or .dta. Save it as one, or give its encoding=.")
    return text.removeprefix("\ufeff")


def find_separator(text: str) -> str:
    """The separator, judged well below any title, with quoted text and padding taken out."""
    bare = re.sub(r'"[^"]*"', "x", text[:200_000])
    lines = [line.strip(" ") for line in bare.splitlines()[:60] if re.search(r"\w", line)]
    sample = re.sub("['\"]", "", "\n".join(lines[len(lines) // 2 :][:10]))
    sample = re.sub(r" ?([\t;|,]) ?", r"\1", re.sub(" +", " ", sample))
    sniffer = csv.Sniffer()
    sniffer.preferred = _SEPARATORS
    try:
        return sniffer.sniff(sample, "".join(_SEPARATORS)).delimiter
    except csv.Error:  # one column, or uneven lines, which are reported when they are reached
        return ","


def text_records(text: str, sep: str, first: int = 1) -> Iterator[Record]:
    """The lines that hold anything, from line ``first`` on. A quoted cell may span several."""
    lines = (match[0] for match in re.finditer(".*\n", from_line(text, first)))
    reader, line = csv.reader(lines, delimiter=sep, skipinitialspace=True, strict=True), first
    try:
        for cells in reader:
            if extent(cells):
                yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        raise LabkitError(
            f"Line {line} has a misplaced quotation mark or a huge cell ({error}). Correct it."
        ) from None


def from_line(text: str, line: int) -> str:
    """A text that ends in a line break, from the start of this line, counting from 1."""
    return text.split("\n", line - 1)[-1]


def extent(cells: list[str]) -> int:
    """How many cells there are, not counting empty ones at the end."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1].strip()), 0)
