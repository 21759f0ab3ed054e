"""Who needs a look from the instructor, and why."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from labkit.errors import listing
from labkit.grading.students import Student


def concerns(students: list[Student]) -> dict[Student, list[str]]:
    """The students with no score come first. Whoever is excused is left out."""
    has_roster = any(student.person for student in students)
    students = [student for student in students if not student.adjustment.excused]
    found = {student: list(_own(student, has_roster)) for student in students}
    for group in shared_ids(students):
        for student in group:
            others = listing(other.label for other in group if other is not student)
            found[student].append(f"Gave the same personal id as {others}.")
    for group in lookalikes(students):
        for student in group:
            others = listing(other.label for other in group if other is not student)
            found[student].append(f"May be the same person as {others}.")
    order = sorted(students, key=lambda student: (student.score is not None, not student.work))
    return {student: found[student] for student in order if found[student]}


def shared_ids(students: list[Student]) -> list[list[Student]]:
    """Groups who gave ``lk.personal`` one id, other than in a team's one notebook."""
    groups = _grouped(students, lambda s: s.work and s.work.result.student_id)
    return [group for group in groups if len({s.work.id for s in group if s.work}) > 1]


def lookalikes(students: list[Student]) -> list[list[Student]]:
    """Groups who may be one person, such as ``ana``, ``Ana (1)`` and ``late/ana``."""

    def stem(student: Student) -> str:
        name = student.label.casefold().rpartition("/")[2]
        return re.sub(r"( ?\(\d+\)|[- ]+copy ?\d*)$", "", name)

    groups = _grouped([student for student in students if student.work], stem)
    # A name that the whole class has is the assignment's.
    return [group for group in groups if len(group) <= 3 and not all(s.person for s in group)]


def _grouped(students: list[Student], key: Callable[[Student], object]) -> list[list[Student]]:
    groups = defaultdict(list)
    for student in students:
        groups[key(student)].append(student)
    return [group for value, group in groups.items() if value and len(group) > 1]


def _own(student: Student, has_roster: bool) -> Iterator[str]:
    if not (work := student.work):
        yield "Handed in nothing."
        return
    if work.result.reason:
        yield work.result.reason
    elif work.result.blank:
        yield "Every answer is blank."
    elif student.score == 0:
        yield "Scores zero."
    if has_roster and not student.person:
        yield "Is not on the roster."
    if work.result.student_id == "":
        yield "Gave no personal id."
    if others := [other.name for other in student.submissions if other is not work]:
        yield f"{work.name} counts, and not {listing(others)}."
    decided = tuple(f"`{name}`" for name, answer in student.answers.items() if answer.decision)
    yield from (note for note in work.result.notes if not note.startswith(decided))
    for name, answer in student.answers.items():
        if answer.has_changed:
            yield f"`{name}` changed after it was marked."
        elif answer.response.misplaced and not answer.is_final:
            yield f"`{name}` is blank, but there is text elsewhere that may be the answer."
