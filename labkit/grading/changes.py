"""Whose score a run changed, from what, and why."""

from dataclasses import dataclass

from labkit.grading.results import Answer
from labkit.grading.sheets import points
from labkit.grading.students import Student


@dataclass(frozen=True)
class Change:
    key: str
    student: str
    before: str
    after: str
    why: str

    def __str__(self) -> str:
        return f"{self.student}: {self.before} to {self.after}. {self.why}"


def changes(before: list[Student], after: list[Student], has_lab_changed: bool) -> list[Change]:
    """There are none after the first run, where everything is new."""
    if not any(student.work for student in before):
        return []
    earlier = {key: student for student in before for key in student.keys}
    found = []
    for student in after:
        old = next((earlier[key] for key in student.keys if key in earlier), None)
        old_score, new_score = _score(old), _score(student)
        if old_score != new_score:
            why = _why(old, student, has_lab_changed)
            found.append(Change(student.keys[0], student.label, old_score, new_score, why))
    return found


def _score(student: Student | None) -> str:
    return points(student.score if student else None) or "no score"


def _points(answer: Answer | None) -> str:
    return points(answer.points if answer else None) or "no mark"


def _why(old: Student | None, new: Student, has_lab_changed: bool) -> str:
    work, old_work = new.work, old.work if old else None
    if not work or work.result.reason:
        return work.result.reason if work else "No submission is theirs now."
    if not old or not old_work or not old.answers:
        return f"New work: {work.result.file}."
    moved = {
        name: (old.answers.get(name), answer)
        for name, answer in new.answers.items()
        if name not in old.answers or (old.answers[name].points or 0) != (answer.points or 0)
    }
    if work.file != old_work.file and old_work.file:
        cause = f"New work in {work.result.file}"
    elif all(_is_decided(*pair) for pair in moved.values()) and moved:
        cause = "Marked by a person"
    elif has_lab_changed:
        cause = "The lab changed"
    else:
        cause = "Run again"
    details = [f"`{name}` {_points(was)} to {_points(now)}" for name, (was, now) in moved.items()]
    details += [f"`{name}` removed" for name in old.answers if name not in new.answers]
    return f"{cause}: {', '.join(details)}."


def _is_decided(was: Answer | None, now: Answer) -> bool:
    return was is not None and was.automatic == now.automatic and was.decision != now.decision
