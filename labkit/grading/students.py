"""The class as it stands: each student, the work that counts for them, and their score."""

import json
from collections import defaultdict
from dataclasses import dataclass, field

from labkit.grading.gradebooks import Gradebook
from labkit.grading.questions import Paper
from labkit.grading.results import Adjustment, Answer, Submission
from labkit.grading.roster import Person, Roster
from labkit.grading.store.answers import arrange, by_submission, read_answers
from labkit.grading.store.database import Store, to_json
from labkit.grading.store.uploads import read_submissions


@dataclass(eq=False)
class Student:
    """Someone on the roster, or the sender of a submission who is on none."""

    label: str  # as grades.csv shows it
    keys: list[str]  # what a marker's entries may be filed under; new ones go under the first
    paper: Paper
    person: Person | None = None
    submissions: list[Submission] = field(default_factory=list)
    answers: dict[str, Answer] = field(default_factory=dict)  # of the work that counts
    adjustment: Adjustment = Adjustment()

    @property
    def name(self) -> str:
        return self.person.name if self.person else self.label

    @property
    def work(self) -> Submission | None:
        """The newest submission that could be graded and is not blank."""
        return max(
            self.submissions,
            key=lambda s: (not s.result.reason, not s.result.blank, s.received),
            default=None,
        )

    @property
    def earned(self) -> dict[str, float | None]:
        """The points for each exercise: None if not graded, or not yet marked."""
        names = self.paper.questions
        return {name: self.answers[name].points if self.answers else None for name in names}

    @property
    def penalty(self) -> float:
        unit = self.paper.points / 100 if self.adjustment.is_percent else 1
        return self.adjustment.penalty * unit

    @property
    def score(self) -> float | None:
        if self.adjustment.excused or not self.answers:
            return None
        return max(sum(filter(None, self.earned.values())) - self.penalty, 0)

    @property
    def status(self) -> str:
        if self.adjustment.excused:
            return "excused"
        if not (work := self.work):
            return "no submission"
        if work.result.reason:
            return "not graded"
        if work.result.provisional:
            return "provisional"
        is_final = all(answer.is_final for answer in self.answers.values())
        return "graded" if is_final else "awaiting marks"


def read_gradebook_of(store: Store) -> Gradebook | None:
    saved = store.setting("gradebook")
    return saved and Gradebook(**saved)


def read_class(store: Store) -> list[Student]:
    """Everyone, in order of label."""
    gradebook = read_gradebook_of(store)
    listed = [Person(**person) for person in store.setting("roster", [])]
    roster = Roster(gradebook.people() if gradebook else [], listed)
    students = _with_submissions(roster, read_submissions(store), store.paper)
    answers = by_submission(read_answers(store))
    adjustments = {
        key: json.loads(saved) for key, saved in store.query("SELECT * FROM adjustments")
    }
    for student in students:
        if (work := student.work) and not work.result.reason:
            student.answers = {name: answers[work.id][name] for name in student.paper.questions}
        if key := next((key for key in student.keys if key in adjustments), None):
            student.adjustment = Adjustment(**adjustments[key])
    return sorted(students, key=lambda student: student.label)


def rearrange(store: Store) -> None:
    """Bring the desk's order of answers up to date, after a change in whose work counts."""
    with store.transaction():
        working = [s.work for s in read_class(store) if s.answers and not s.adjustment.excused]
        arrange(store, {work.id for work in working if work})


def adjust(store: Store, student: Student, adjustment: Adjustment, marker: str) -> None:
    store.query("REPLACE INTO adjustments VALUES (?, ?)", student.keys[0], to_json(adjustment))
    parts = ["Excused." if adjustment.excused else "Not excused."]
    parts.append(f"Late penalty: {adjustment.penalty_text or 'none'}.")
    store.log(marker, student.keys[0], "", " ".join([*parts, adjustment.comment]).strip())


def _with_submissions(roster: Roster, submissions: list[Submission], paper: Paper) -> list[Student]:
    listed = {id(p): Student(p.label, p.keys, paper, p) for p in roster.people}
    students, senders = list(listed.values()), roster.senders(submissions)
    natural = {}  # whose each submission is, unless a marker has said otherwise
    for submission in submissions:
        owners = [listed[id(person)] for person in senders[submission.id]]
        if not owners:
            students.append(Student(submission.name, [submission.key], paper))
            owners = students[-1:]
        elif len(owners) == 1:
            if owners[0].person and owners[0].keys == owners[0].person.keys:  # their first
                owners[0].label = submission.name
            owners[0].keys.append(submission.key)
        natural[submission.id] = owners
    by_key = {key: student for student in students for key in student.keys}
    for submission in submissions:
        chosen = [by_key[key] for key in submission.owners or [] if key in by_key]
        is_set_aside = submission.owners == []
        for student in [] if is_set_aside else dict.fromkeys(chosen or natural[submission.id]):
            student.submissions.append(submission)
    _share_in_teams(students)
    return [student for student in students if student.person or student.submissions]


def _share_in_teams(students: list[Student]) -> None:
    """Canvas downloads a team's work under one member's name. The others get that work too."""
    teams = defaultdict(list)
    for student in students:
        if student.person and student.person.team:
            teams[student.person.team].append(student)
    for members in teams.values():
        handed_in = {work.id: work for member in members if (work := member.work)}
        for member in members:
            if len(handed_in) == 1 and not member.submissions:
                member.submissions.extend(handed_in.values())
