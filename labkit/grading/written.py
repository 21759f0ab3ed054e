"""The sheet on which a person marks the written answers. It is the only record of those marks."""

import re
import shutil
from pathlib import Path

from labkit.course.master import Lab
from labkit.errors import LabkitError, listing
from labkit.grading.results import FORMAT, Result, digest
from labkit.grading.sheets import as_text, points, read_sheet, to_number, write_sheet

SHEET = "written.csv"
COLUMNS = ["exercise", "student", "answer", "mark", "out_of", "comment", "note", "id"]
MOST_CHARACTERS = 20_000  # a spreadsheet's cell holds 32,767
CHANGED = "The answer changed after it was marked. Check the mark, then clear this note."
# A spreadsheet may turn a student's name into a number, a date or question marks, but not this.
ROW_ID = re.compile(r"v(\d+)-([0-9a-f]{16})-([0-9a-f]{8})")

Row = dict[str, str]


def read_marks(out: Path, lab: Lab) -> dict[str, Row]:
    """The rows of the sheet, if there is one, by the part of their id that names an answer."""
    path = out / SHEET
    if not path.exists():
        return {}
    for other in (path.with_suffix(".xlsx"), path.with_suffix(".ods")):
        if other.exists() and other.stat().st_mtime > path.stat().st_mtime:
            raise LabkitError(f"{other} is newer than {SHEET}. Save it as {SHEET}, or move it.")
    table = read_sheet(path)[0]
    headers = [[cell.strip().lower() for cell in row] for row in table]
    top = next((at for at, row in enumerate(headers) if {"id", "mark"} <= set(row)), None)
    if top is None:
        raise LabkitError(f"{path} has lost its header, which must include `id` and `mark`.")
    worth = {exercise.name: exercise.points for exercise in lab.exercises}
    rows: dict[str, Row] = {}
    for cells in table[top + 1 :]:
        row = dict.fromkeys(COLUMNS, "") | dict(zip(headers[top], map(str.strip, cells)))
        where = f"{path}, the row of {row['student']!r} for {row['exercise']!r}"
        match, mark = ROW_ID.fullmatch(row["id"].lower()), to_number(row["mark"])
        if not match:
            raise LabkitError(f"{where}: its id was changed. Restore it, or delete the row.")
        if int(match[1]) > FORMAT:
            raise LabkitError(f"A newer labkit wrote {path}. Upgrade labkit.")
        most = worth.get(row["exercise"], float("inf"))
        if row["mark"] and (mark is None or not 0 <= mark <= most):
            raise LabkitError(f"{where}: {row['mark']!r} is not a mark from 0 to {most:g}.")
        twin = rows.get(match[2])
        if twin and twin["mark"] and row["mark"] and to_number(twin["mark"]) != mark:
            marks = listing([twin["mark"], row["mark"]])
            raise LabkitError(f"{where}: it is there twice, with the marks {marks}. Keep one.")
        if not twin or row["mark"]:
            rows[match[2]] = row | {"id": match[0], "mark": "" if mark is None else f"{mark:g}"}
    return rows


def merge_marks(out: Path, lab: Lab, results: list[Result]) -> None:
    """Give each result its marks from the sheet, and write the sheet with every answer on it."""
    old, rows = read_marks(out, lab), []
    for exercise in (exercise for exercise in lab.exercises if exercise.written):
        name = exercise.name
        for result in (result for result in results if not result.reason):
            answer, which = result.written[name], digest(result.student, name)[:16]
            row_id = f"v{FORMAT}-{which}-{digest(answer.split())[:8]}"
            row = old.pop(which, None) or dict.fromkeys(COLUMNS, "")
            if row["mark"]:
                result.awarded[name] = float(row["mark"])
                row["note"] = CHANGED if row["id"][-8:] != row_id[-8:] else row["note"]
            if row["note"] == CHANGED:
                result.notes.append(f"`{name}` changed after it was marked: see {SHEET}.")
            result.comments[name] = row["comment"].removeprefix("'")
            answer = answer or "(No answer: 0 unless you give a mark.)"
            new = {"exercise": name, "student": result.student, "answer": answer, "id": row_id}
            rows.append(row | new | {"out_of": points(exercise.points)})
    # Keep the marks of a student who is missing from this run: they may be in the next.
    rows += [row for row in old.values() if row["mark"] or row["comment"]]
    if rows:
        if (out / SHEET).exists():
            shutil.copyfile(out / SHEET, out / ".labkit" / f"previous-{SHEET}")
        columns = list(dict.fromkeys(name for row in [COLUMNS, *rows] for name in row if name))
        table = [[as_text(row.get(name, "")) for name in columns] for row in rows]
        write_sheet(out / SHEET, [columns, *table], to_edit=True)
