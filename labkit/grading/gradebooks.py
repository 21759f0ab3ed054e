"""Filling in a gradebook downloaded from Canvas, or a grading worksheet from Moodle."""

import re
from dataclasses import dataclass
from pathlib import Path

from labkit.course.master import Lab
from labkit.errors import LabkitError, listing
from labkit.grading.results import Result, max_score
from labkit.grading.sheets import points, read_sheet, to_number, write_sheet

ASSIGNMENT = re.compile(r"(.*) \(\d+\)")  # Canvas puts an assignment's id after its name


@dataclass(frozen=True)
class Gradebook:
    rows: list[list[str]]
    sep: str
    students: dict[str, list[str]]  # the system's id: that student's row
    column: int  # of the grade
    out_of: str  # as the sheet writes it; empty if it does not say

    def fill(self, results: list[Result], lab: Lab, path: Path) -> str:
        """Write the sheet with the scores in it, and return what the instructor should know."""
        out_of = to_number(self.out_of) or max_score(lab)
        rows = self._rows_by_name()
        missing, filled = [], {}
        for result in results:
            row = self.students.get(result.lms_id) or rows.get(result.student.casefold())
            if (score := result.score(lab)) is None:
                continue
            if row is None or id(row) in filled:
                missing.append(result.student)
                continue
            filled[id(row)] = points(score * out_of / max_score(lab))
            row[self.column] = filled[id(row)].replace(".", "," if "," in self.out_of else ".")
        write_sheet(path, self.rows, self.sep)
        notes = [f"{path.name} has {len(filled)} scores under {self.rows[0][self.column]!r}."]
        if out_of != max_score(lab):
            notes.append(f"They are scaled from {max_score(lab):g} points to its {out_of:g}.")
        if missing:
            notes.append(f"It has no row of their own for {listing(missing, 50)}.")
        return " ".join(notes)

    def _rows_by_name(self) -> dict[str, list[str] | None]:
        """For files that students named: each name, login or address that only one row has."""
        found: dict[str, list[str] | None] = {}
        people = min(self.column, 5)  # further right are sections, statuses and other grades
        for row in self.students.values():
            texts = {cell.strip().casefold() for cell in row[:people]}
            for text in texts | {text.partition("@")[0] for text in texts}:
                found[text] = None if text in found else row
        return found


def read_gradebook(path: Path, lab: Lab, column: str | None) -> Gradebook:
    rows, sep = read_sheet(path)
    names = [name.strip().casefold() for name in rows[0]] if rows else []
    if "id" in names and "student" in names:
        ids, body = names.index("id"), rows[1:]
        students = {row[ids].strip().removesuffix(".0"): row for row in body if row[ids].strip()}
        position = _canvas_column(rows[0], lab, column)
        possible = [row[position] for row in body if not row[ids].strip()]
        return Gradebook(rows, sep, students, position, next(filter(to_number, possible), ""))
    ids_found = [re.fullmatch(r"\D+?(\d+)", row[0].strip()) for row in rows[1:]]
    # Moodle translates its headers. The maximum is the same in each row, and follows the grade.
    maxima = [
        position
        for position, cells in enumerate(zip(*rows[1:]))
        if position > 1 and len(set(cells)) == 1 and to_number(cells[0])
    ]
    if not all(ids_found) or not maxima:
        raise LabkitError(
            f"{path} is neither a Canvas gradebook (with Student and ID in its first row) nor a "
            "Moodle grading worksheet for an assignment marked in points. Give it as downloaded."
        )
    students = {match[1]: row for match, row in zip(ids_found, rows[1:]) if match}
    return Gradebook(rows, sep, students, maxima[-1] - 1, rows[1][maxima[-1]])


def _canvas_column(header: list[str], lab: Lab, wanted: str | None) -> int:
    def bare(text: str) -> str:
        return re.sub(r"[\W_]", "", text).casefold()

    titles = {
        at: m[1] for at, name in enumerate(header) if (m := ASSIGNMENT.fullmatch(name.strip()))
    }
    if wanted:
        found = [at for at in titles if bare(wanted) in (bare(titles[at]), bare(header[at]))]
    else:
        names = (bare(lab.name), bare(lab.title))
        found = [at for at in titles if len(titles) == 1 or bare(titles[at]) in names]
    if len(found) != 1:
        raise LabkitError(
            "Say which assignment of the Canvas gradebook to fill in, with --column. "
            f"It has: {listing((repr(header[at]) for at in titles), 50) or 'none'}."
        )
    return found[0]
