"""Filling in a gradebook, without replacing anything that a person entered there."""

from html import escape, unescape

from labkit.errors import listing
from labkit.grading.gradebooks import Gradebook
from labkit.grading.results import digest
from labkit.grading.roster import bare
from labkit.grading.sheets import points, to_number, write_sheet
from labkit.grading.store.database import Store
from labkit.grading.students import Student

FILLED = "gradebook-filled.csv"
EXCUSED = "EX"


def fill(store: Store, gradebook: Gradebook, students: list[Student]) -> list[str]:
    """Write the gradebook with the scores in it, and return what the instructor should know."""
    rows, most = [list(row) for row in gradebook.rows], store.paper.points
    out_of = to_number(gradebook.out_of) or most
    ours = set(store.setting("filled", []))  # what labkit has written, and so may replace
    replaces = store.setting("replace marks", False)
    filled, kept, rowless, excused = 0, [], [], []
    for student in students:
        person, score = student.person, student.score
        if not person or person.system != gradebook.system or person.id not in gradebook.students:
            if score is not None:
                rowless.append(student.label)
            continue
        row = rows[gradebook.students[person.id]]
        entered = _plain(row[gradebook.column])
        is_ours = not entered or digest(person.id, entered)[:16] in ours
        new = "" if score is None else points(score * out_of / most)
        if student.adjustment.excused and gradebook.system == "Canvas":
            new = EXCUSED
        elif student.adjustment.excused:
            excused.append(student.label)
        if not new:
            continue
        if entered != new and not is_ours and (entered == EXCUSED or not replaces):
            kept.append(f"{student.label} has {entered}, not {new}")
            continue
        filled += 1
        if entered != new:
            row[gradebook.column] = new.replace(".", ",") if "," in gradebook.out_of else new
            ours.add(digest(person.id, new)[:16])
        at = gradebook.comment_column
        if at and (not row[at].strip() or _comment_key(person.id, row[at]) in ours):
            row[at] = _comment(student)
            ours.add(_comment_key(person.id, row[at]))
    store.set("filled", sorted(ours))
    write_sheet(store.out / FILLED, rows, gradebook.sep)

    notices = [f"{FILLED} has {filled} scores under {rows[0][gradebook.column]!r}."]
    if out_of != most:
        notices[0] += f" They are scaled from {most:g} points to its {out_of:g}."
    if kept:
        notices.append(
            f"Entries that a person made in the gradebook were kept: {'; '.join(kept)}. "
            "To replace all but EX, run labkit grade with --replace-marks."
        )
    if rowless:
        notices.append(
            f"The gradebook has no row for {listing(rowless, 50)}. At the desk, say whose it is."
        )
    if excused:
        notices.append(
            f"A worksheet cannot excuse anyone. Do it in Moodle: {listing(excused, 50)}."
        )
    return notices


def _plain(cell: str) -> str:
    """A grade in one spelling. A dash is how Moodle may show that there is none."""
    number = to_number(cell)
    return cell.strip().strip("-").upper() if number is None else points(number)


def _comment_key(id: str, comment: str) -> str:
    return digest(id, bare(unescape(comment.replace("<br>", ""))))[:16]


def _comment(student: Student) -> str:
    """Moodle shows this as HTML. It holds the marks and the markers' words, and no student's."""
    lines = [f"Score: {points(student.score)} of {points(student.paper.points)}."]
    for answer in student.answers.values():
        mark = f"{points(answer.points) or '?'} of {points(answer.question.points)}."
        said = [*(item.text for item in answer.items), answer.comment]
        lines.append(" ".join([f"{answer.question.heading}:", mark, "; ".join(filter(None, said))]))
    if student.penalty:
        lines.append(f"Late penalty: {points(student.penalty)}.")
    lines.append(student.adjustment.comment)
    return "<br>".join(escape(line.strip(), quote=False) for line in lines if line)
