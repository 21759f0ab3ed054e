"""Reading a gradebook downloaded from Canvas, or a grading worksheet from Moodle."""

import re
from dataclasses import dataclass
from pathlib import Path

from labkit.errors import LabkitError, listing
from labkit.grading.questions import Paper
from labkit.grading.roster import Person, bare
from labkit.grading.sheets import read_sheet, to_number

ASSIGNMENT = re.compile(r"(.*) \(\d+\)")  # Canvas puts an assignment's id after its name
PARTICIPANT = re.compile(r"\D+?(\d+)")
CANVAS_ALIASES = ("sisuserid", "sisloginid", "integrationid")


@dataclass(frozen=True)
class Gradebook:
    system: str
    rows: list[list[str]]  # the header first
    sep: str
    students: dict[str, int]  # the system's id: the position of that student's row
    column: int  # of the grade
    out_of: str  # as the sheet writes it; empty if it does not say
    comment_column: int | None = None

    def people(self) -> list[Person]:
        read = self._from_canvas if self.system == "Canvas" else self._from_moodle
        return [read(id, [c.strip() for c in self.rows[at]]) for id, at in self.students.items()]

    def _from_canvas(self, id: str, cells: list[str]) -> Person:
        row = dict(zip(map(bare, self.rows[0]), cells))
        name = ", ".join(filter(None, map(row.get, ("student", "lastname", "firstname"))))
        aliases = [row[column] for column in CANVAS_ALIASES if row.get(column)]
        return Person(name, [*aliases, id], self.system, id)

    def _from_moodle(self, id: str, cells: list[str]) -> Person:
        """The headers are translated, but the name comes second unless identities are hidden."""
        names = {self.rows[at][1] for at in self.students.values()}
        has_names = len(names) > len(self.students) / 2
        details = cells[2 if has_names else 1 : self.column]
        aliases = [cell for cell in details if re.fullmatch(r"\S*[@\d]\S*", cell)]
        return Person(cells[1 if has_names else 0], aliases, self.system, id, groups=details)


def read_gradebook(path: Path, paper: Paper, column: str | None) -> Gradebook:
    rows, sep = read_sheet(path)
    for top, row in enumerate(rows[:20]):
        names = set(map(bare, row))
        if "id" in names and names & {"student", "lastname"}:
            return _canvas(path, rows[top:], sep, paper, column)
    return _moodle(path, rows, sep)


def _canvas(
    path: Path, rows: list[list[str]], sep: str, paper: Paper, wanted: str | None
) -> Gradebook:
    ids = list(map(bare, rows[0])).index("id")
    column = _canvas_column(rows[0], paper, wanted)
    found = [(row[ids].strip().removesuffix(".0"), at) for at, row in enumerate(rows) if at]
    possible = [rows[at][column].strip() for id, at in found if not id]
    students = _distinct(path, [(id, at) for id, at in found if id])
    return Gradebook("Canvas", rows, sep, students, column, next(filter(to_number, possible), ""))


def _canvas_column(header: list[str], paper: Paper, wanted: str | None) -> int:
    titles = {
        at: m[1] for at, name in enumerate(header) if (m := ASSIGNMENT.fullmatch(name.strip()))
    }
    if wanted:
        found = [at for at in titles if bare(wanted) in (bare(titles[at]), bare(header[at]))]
    else:
        names = (bare(paper.name), bare(paper.title))
        found = [at for at in titles if len(titles) == 1 or bare(titles[at]) in names]
    if len(found) != 1:
        raise LabkitError(
            "Say which assignment of the Canvas gradebook to fill in, with --column. "
            f"It has: {listing((repr(header[at]) for at in titles), 50) or 'none'}."
        )
    return found[0]


def _moodle(path: Path, rows: list[list[str]], sep: str) -> Gradebook:
    """Moodle translates its headers, so a column with an unknown one is found by its place."""
    top = next((at for at, row in enumerate(rows) if all(map(str.strip, row[:4]))), 0)
    rows = rows[top:]
    ids = [PARTICIPANT.fullmatch(row[0].strip()) for row in rows[1:]]
    if not any(ids):
        raise LabkitError(
            f"{path} is neither a Canvas gradebook (with Student and ID in its first row) nor a "
            "Moodle grading worksheet (with the participant in its first column). Give it as "
            "downloaded. A plain class list goes with --roster."
        )
    if strange := [row[0] for row, match in zip(rows[1:], ids) if not match]:
        raise LabkitError(f"{path} has a row that is no participant's: {strange[0]!r}. Delete it.")
    header = list(map(bare, rows[0]))
    columns = [{cell.strip() for cell in cells} for cells in zip(*rows[1:])]
    # The maximum is the same in each row, and follows the grade.
    constant = [at for at, cells in enumerate(columns) if len(cells) == 1 and to_number(*cells)]
    maximum = header.index("maximumgrade") if "maximumgrade" in header else max(constant, default=0)
    if maximum < 2 or maximum not in constant:
        raise LabkitError(
            f"{path} has no maximum grade that is one number in every row. Give the worksheet as "
            "downloaded, of an assignment that is marked in points."
        )
    grade = header.index("grade") if "grade" in header else maximum - 1
    # Comments come last, if they are turned on. No other column after the maximum has empty cells.
    after = [at for at in range(maximum + 1, len(header)) if header[at]]
    comments = [at for at in after if "omment" in header[at]]
    comments += [at for at in after[-1:] if "" in columns[at]]
    students = _distinct(path, [(match[1], at) for at, match in enumerate(ids, 1) if match])
    out_of = rows[1][maximum].strip()
    return Gradebook("Moodle", rows, sep, students, grade, out_of, next(iter(comments), None))


def _distinct(path: Path, found: list[tuple[str, int]]) -> dict[str, int]:
    if not (students := dict(found)):
        raise LabkitError(f"{path} lists no students. Give it as downloaded.")
    if twice := [id for id, at in found if students[id] != at]:
        raise LabkitError(f"{path} has two rows for {listing(twice)}. Give it as downloaded.")
    return students
