"""The format of written.csv, and the checks on a copy that a marker has edited."""

import re
from pathlib import Path

from labkit.errors import LabkitError, listing
from labkit.grading.questions import Paper
from labkit.grading.results import digest
from labkit.grading.sheets import from_text, points, read_sheet, to_number
from labkit.grading.store.database import FORMAT

SHEET = "written.csv"
COLUMNS = ["exercise", "student", "answer", "mark", "out_of", "comment", "note", "id"]
BLANK = "(No answer: 0 unless you give a mark.)"
CHANGED = "The answer changed after it was marked. Check the mark, then clear this note."
# A spreadsheet may turn a student's name into a number, a date or question marks, but not this.
# Its parts: the format, which answer, the answer's fingerprint and, from format 2, its `entry`.
ROW_ID = re.compile(r"v(\d+)-([0-9a-f]{16})-([0-9a-f]{8})(-[0-9a-f]{8})?")

Row = dict[str, str]


def entry(row: Row) -> str:
    """A digest of what a marker may edit. The id holds the one that was written out."""
    return digest(points(to_number(row["mark"])), row["comment"].split(), row["note"] == CHANGED)[
        :8
    ]


def old_id(student: str, exercise: str) -> str:
    """Which answer a row of format 1 is."""
    return digest(student, exercise)[:16]


def read_rows(out: Path, paper: Paper) -> list[Row]:
    """The rows of the sheet, if there is one."""
    path = out / SHEET
    if not path.exists():
        return []
    for other in (path.with_suffix(".xlsx"), path.with_suffix(".ods")):
        if other.exists() and other.stat().st_mtime > path.stat().st_mtime:
            raise LabkitError(f"{other} is newer than {SHEET}. Save it as {SHEET}, or move it.")
    table = read_sheet(path)[0]
    headers = [[cell.strip().lower() for cell in row] for row in table]
    top = next((at for at, row in enumerate(headers) if {"id", "mark"} <= set(row)), None)
    if top is None:
        raise LabkitError(f"{path} has lost its header, which must include `id` and `mark`.")
    if lost := [name for name in ("exercise", "comment", "note") if name not in headers[top]]:
        raise LabkitError(f"{path} has lost its column `{lost[0]}`. Put it back.")
    rows: dict[str, Row] = {}
    for cells in table[top + 1 :]:
        row = dict.fromkeys(COLUMNS, "") | dict(zip(headers[top], map(str.strip, cells)))
        where = f"{path}, the row of {row['student']!r} for {row['exercise']!r}"
        match, mark = ROW_ID.fullmatch(row["id"].lower()), to_number(row["mark"])
        if not match:
            raise LabkitError(f"{where}: its id was changed. Restore it, or delete the row.")
        if int(match[1]) > FORMAT:
            raise LabkitError(f"A newer labkit wrote {path}. Upgrade labkit.")
        question = paper.questions.get(row["exercise"])
        row["comment"] = from_text(row["comment"])
        # A mark that labkit wrote out may be above the points, if the master has lowered them.
        is_edited = match[4] != f"-{entry(row)}"
        most = question.points if question else float("inf")
        if row["mark"] and (mark is None or (is_edited and not 0 <= mark <= most)):
            raise LabkitError(f"{where}: {row['mark']!r} is not a mark from 0 to {most:g}.")
        twin = rows.get(match[2])
        if twin and twin["mark"] and row["mark"] and to_number(twin["mark"]) != mark:
            marks = listing([twin["mark"], row["mark"]])
            raise LabkitError(f"{where}: it is there twice, with the marks {marks}. Keep one.")
        if not twin or row["mark"]:
            rows[match[2]] = row | {"id": match[0], "mark": "" if mark is None else f"{mark:g}"}
    return list(rows.values())
