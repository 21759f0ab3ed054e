"""The files under ``--out``. Each is derived from the store, and written afresh."""

import re
from collections import Counter

from labkit.course.writing import zipped
from labkit.errors import listing
from labkit.grading.concerns import shared_ids
from labkit.grading.filling import fill
from labkit.grading.pages import feedback_page
from labkit.grading.report import report_page
from labkit.grading.results import digest
from labkit.grading.sheets import as_text, points, write_bytes, write_sheet, write_text
from labkit.grading.store.database import Store
from labkit.grading.students import Student, read_class, read_gradebook_of
from labkit.grading.written import export_sheet, import_sheet

FEEDBACK_ZIP = "feedback.zip"


def write_outputs(store: Store) -> tuple[list[Student], list[str]]:
    """Returns the class, and what the instructor should know."""
    notices = store.setting("notices", []) + import_sheet(store)
    with store.transaction():  # so that the files agree with each other while markers go on
        students = read_class(store)
        export_sheet(store)
        _write_grades(store, students)
        notices += _class_notices(students)
        if gradebook := read_gradebook_of(store):
            notices += fill(store, gradebook, students)
        pages = _page_names([student for student in students if student.work])
        notices += _write_feedback(store, pages)
        notices = list(dict.fromkeys(notices))
        write_text(store.out / "report.html", report_page(store, students, pages, notices))
        store.set("written", {"history": last_entry(store), "notices": notices})
    return students, notices


def last_entry(store: Store) -> int:
    """The files are up to date until the history grows."""
    return store.value("SELECT max(id) FROM history") or 0


def _class_notices(students: list[Student]) -> list[str]:
    statuses = Counter(student.status for student in students)
    notices = []
    if count := statuses["awaiting marks"]:
        notices.append(f"{count} of the scores are not final: they await a person's marks.")
    if count := statuses["provisional"]:
        notices.append(f"{count} of the scores are provisional. Run labkit grade again.")
    if absent := [student.label for student in students if student.status == "no submission"]:
        notices.append(f"No submission, and so no score: {listing(absent)}.")
        if any(s.work and s.work.system == "Canvas" for s in students):
            notices[-1] += " If they worked in groups, give --roster a class list with teams."
    if missing := [s.label for s in students if s.work and s.work.result.student_id == ""]:
        notices.append(f"No personal id: {listing(missing)}.")
    for group in shared_ids(students):
        notices.append(f"One personal id is shared by {listing(s.label for s in group)}.")
    return notices


def _write_grades(store: Store, students: list[Student]) -> None:
    paper = store.paper
    first = ["student", "status", "score", "max_score"]
    last = ["reason", "file", "late_penalty", "full_name"]
    names = [f"{name}_points" if name in first + last else name for name in paper.questions]
    rows = [first + names + last]
    for student in students:
        work, person = student.work, student.person
        numbers = (student.score, paper.points, *student.earned.values())
        rows.append(
            [as_text(student.label), student.status, *map(points, numbers)]
            + ([as_text(work.result.reason), as_text(work.result.file)] if work else ["", ""])
            + [points(student.penalty or None), as_text(person.name) if person else ""]
        )
    write_sheet(store.out / "grades.csv", rows)


def _write_feedback(store: Store, names: dict[Student, str]) -> list[str]:
    """Write each student's page, and the zip in which their system takes all of them back."""
    folder = store.out / "feedback"
    folder.mkdir(exist_ok=True)
    for name in set(store.setting("pages", [])) - set(names.values()):
        (folder / name).unlink(missing_ok=True)
    store.set("pages", list(names.values()))

    replies = {student: _reply(student) for student in names}
    sharing = Counter(replies.values())
    is_plain = not any(replies.values())
    members, by_hand = {}, []
    for student, name in names.items():
        page = feedback_page(store, student)
        write_text(folder / name, page)
        reply = name if is_plain else replies[student]
        if not reply:
            by_hand.append(student.label)
        elif is_plain or sharing[reply] == 1:
            members[reply] = page.encode(errors="replace")
        elif reply not in members:
            members[reply] = feedback_page(store, student, for_team=True).encode(errors="replace")
    write_bytes(store.out / FEEDBACK_ZIP, zipped(members))
    if not by_hand:
        return []
    return [
        f"{FEEDBACK_ZIP} has no page for {listing(by_hand, 50)}, whose work did not come from the "
        "download. Send them theirs from feedback/."
    ]


def _reply(student: Student) -> str:
    """Where their page goes. Work that a marker gave them must not send it to someone else."""
    newest_first = sorted(student.submissions, key=lambda s: s.received, reverse=True)
    own = [s for s in newest_first if s.key in student.keys and s.reply]
    teams = [s for s in newest_first if s.owners is None and s.reply]
    return next((submission.reply for submission in own + teams), "")


def _page_names(students: list[Student]) -> dict[Student, str]:
    """A file name for each student that is safe, and distinct even where case is ignored."""
    safe = {s: re.sub(r"[^\w .()@-]|^\.", "_", s.label)[:50] for s in students}
    uses = Counter(name.casefold() for name in safe.values())
    return {
        student: f"{name}.html"
        if uses[name.casefold()] == 1
        else f"{name}-{digest(student.keys[0])[:6]}.html"
        for student, name in safe.items()
    }
