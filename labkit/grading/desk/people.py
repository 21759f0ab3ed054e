"""The pages about students: penalties, excuses, and whose work a submission is."""

from dataclasses import replace
from urllib.parse import urlencode

from tornado.web import HTTPError

from labkit.errors import LabkitError
from labkit.grading.concerns import concerns
from labkit.grading.desk.handler import ConflictError, Handler
from labkit.grading.pages import feedback_page
from labkit.grading.results import Adjustment, Submission, digest
from labkit.grading.store.uploads import prefer_file, read_submissions, set_owners, stored_files
from labkit.grading.students import Student, adjust, read_class, rearrange


def address(student: Student) -> str:
    return "/desk/student?" + urlencode({"key": student.keys[0]})


class PeopleHandler(Handler):
    def student(self, students: list[Student]) -> Student:
        """The one with this key, or else the first for whom the submission of that key counts."""
        key = self.get_query_argument("key")
        found = [s for s in students if key in s.keys]
        found += [s for s in students if key in (work.key for work in s.submissions)]
        if not found:
            raise HTTPError(404, "There is no such student.")
        return found[0]

    def with_penalty(self, adjustment: Adjustment) -> Adjustment:
        is_percent = self.text("penalty").endswith("%")
        penalty = self.number("penalty", 0, 100 if is_percent else self.store.paper.points)
        return replace(adjustment, penalty=penalty, is_percent=is_percent)


class Students(PeopleHandler):
    def get(self) -> None:
        students = read_class(self.store)
        self.show(
            "students.html",
            students=students,
            concerns=concerns(students),
            late=_late(students),
            set_aside=[s for s in read_submissions(self.store) if s.owners == []],
        )

    def post(self) -> None:
        with self.store.transaction():
            for student in _late(read_class(self.store)):
                adjust(self.store, student, self.with_penalty(student.adjustment), self.marker)
        self.go_to("/desk/students")


def _late(students: list[Student]) -> list[Student]:
    """Those whose work Canvas calls late, and about whom no marker has decided anything."""
    return [s for s in students if s.work and s.work.late and s.adjustment == Adjustment()]


class StudentPage(PeopleHandler):
    def get(self) -> None:
        students = read_class(self.store)
        student = self.student(students)
        subjects = [
            "rubric",
            *student.keys,
            *(submission.key for submission in student.submissions),
        ]
        self.show(
            "student.html",
            student=student,
            students=students,
            concerns=concerns(students).get(student, []),
            files={s.id: stored_files(self.store, s.id) for s in student.submissions},
            history=self.store.history(subjects),
            version=digest(student.adjustment),
        )

    def post(self) -> None:
        with self.store.transaction():
            student = self.student(read_class(self.store))
            if self.text("version") != digest(student.adjustment):
                raise ConflictError("Not saved: another marker has just changed this. Look again.")
            entered = Adjustment(excused=bool(self.text("excused")), comment=self.text("remark"))
            if (new := self.with_penalty(entered)) != student.adjustment:
                adjust(self.store, student, new, self.marker)
            if new.excused != student.adjustment.excused:
                rearrange(self.store)
        self.go_to(address(student))


class Feedback(PeopleHandler):
    def get(self) -> None:
        student = self.student(read_class(self.store))
        if not student.work:
            raise HTTPError(404, "They handed in nothing, so there is no feedback.")
        self.finish(feedback_page(self.store, student).encode(errors="replace"))


class Ownership(Handler):
    def post(self, id: str) -> None:
        with self.store.transaction():
            submission = self.submission(id)
            self.store.log(self.marker, submission.key, "", self._change(submission))
            rearrange(self.store)
        owners = _owners(read_class(self.store), submission)
        self.go_to(address(owners[-1]) if owners else "/desk/students")

    def _change(self, submission: Submission) -> str:
        """Do what the button says, and describe it for the history."""
        store, name = self.store, submission.name
        match self.text("action").split():
            case ["give" | "share" as how]:
                students = read_class(store)
                chosen = [student for student in students if student.label == self.text("owner")]
                if len(chosen) != 1:
                    raise LabkitError("Choose one student from the list.")
                owners = chosen if how == "give" else _owners(students, submission) + chosen
                set_owners(store, submission, [owner.keys[0] for owner in owners])
                return f"{name} is the work of {', '.join(owner.label for owner in owners)}."
            case ["aside"]:
                set_owners(store, submission, [])
                return f"{name} was set aside."
            case ["restore"]:
                set_owners(store, submission, None)
                return f"{name} went back to its sender."
            case ["prefer", wanted]:
                for file, file_id in stored_files(store, submission.id).items():
                    if str(file_id) == wanted:
                        prefer_file(store, submission, file_id)
                        return f"{file.name} was chosen to count."
        raise HTTPError(400, "There is no such action.")


def _owners(students: list[Student], submission: Submission) -> list[Student]:
    return [s for s in students if submission.id in (own.id for own in s.submissions)]
