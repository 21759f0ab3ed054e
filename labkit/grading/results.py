"""The records of a class: submissions, their answers, and what markers decided about them."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

from labkit.grading.questions import Question

Failure = dict[str, Any]  # the fields of marking.Failure


def digest(*things: object) -> str:
    return hashlib.sha256(ascii(things).encode()).hexdigest()


@dataclass(frozen=True)
class Response:
    """What a run found for one exercise."""

    status: str  # a verdict's; "unmarked" if it is for a person to mark
    credit: float = 0.0
    message: str = ""
    text: str = ""  # prose, or a value in one line
    cells: list[tuple[int, str]] = field(default_factory=list)  # the student's code, by number
    failure: Failure | None = None  # the error that cost the points
    score: float | None = None  # an open model's
    misplaced: bool = False  # the prose was not under its prompt, and may be something else
    group: str = ""  # the same for answers that one decision can mark
    fingerprint: str = ""  # changes when the answer does


@dataclass(frozen=True)
class Decision:
    """A marker's. The points of its rubric items are added to ``points``, or to the automatic."""

    points: float | None = None
    items: tuple[int, ...] = ()
    comment: str = ""
    shared: bool = True  # made for everyone with this answer, late work included

    @property
    def is_mark(self) -> bool:
        return self.points is not None or bool(self.items)


@dataclass(frozen=True)
class Item:
    """A line of a rubric. With no points, it is a comment to use again."""

    id: int
    text: str
    points: float
    is_given: bool  # by the master, and not by a marker


@dataclass(frozen=True)
class Answer:
    """One submission's response to one question, with any decision on it."""

    submission: int
    question: Question
    response: Response
    decision: Decision | None
    rubric: list[Item]
    marked_on: str  # the fingerprint of the response that the marker saw
    marker: str

    @property
    def items(self) -> list[Item]:
        return [item for item in self.rubric if self.decision and item.id in self.decision.items]

    @property
    def missed(self) -> list[Item]:
        """The master's items that were not earned, if the rubric is what decided the mark."""
        if not self.decision or not self.decision.is_mark or self.decision.points:
            return []
        return [item for item in self.rubric if item.is_given and item not in self.items]

    @property
    def automatic(self) -> float | None:
        if self.response.status == "unmarked":
            return None
        return self.response.credit * self.question.points

    @property
    def points(self) -> float | None:
        """None until a person has marked it, if one must."""
        if not self.decision or not self.decision.is_mark:
            return self.automatic
        start = self.automatic or 0 if self.decision.points is None else self.decision.points
        return min(max(start + sum(item.points for item in self.items), 0), self.question.points)

    @property
    def comment(self) -> str:
        return self.decision.comment if self.decision else ""

    @property
    def has_changed(self) -> bool:
        """Whether it is no longer the answer that was marked."""
        return self.decision is not None and self.marked_on != self.response.fingerprint

    @property
    def is_final(self) -> bool:
        return self.points is not None and not self.has_changed


@dataclass(frozen=True)
class Result:
    """What a run found for a whole submission."""

    file: str = ""  # the one that was graded
    reason: str = ""  # why none could be
    notes: list[str] = field(default_factory=list)  # for the instructor
    failure: Failure | None = None  # the first error
    student_id: str | None = None  # given to lk.personal; None if the lab does not ask
    provisional: bool = False  # it has to be run again
    blank: bool = False


@dataclass(frozen=True)
class Submission:
    """All that one sender has handed in: a student, a team, or a file that nobody has claimed."""

    id: int
    system: str
    sender: str  # the system's id, or a path
    name: str
    reply: str  # the name under which the system takes a page of feedback
    late: bool
    owners: list[str] | None  # students' keys, if a marker has said whose it is
    file: int | None  # the graded file's id; None if it is not stored
    received: tuple[float, float]  # greater for newer work
    result: Result

    @property
    def key(self) -> str:
        return f"submission {self.id}"

    @property
    def bare_name(self) -> str:
        return self.name.removesuffix(f"_{self.sender}")


@dataclass(frozen=True)
class Adjustment:
    """What a marker decided about a student, whatever they hand in."""

    penalty: float = 0
    is_percent: bool = False  # of the lab's points
    excused: bool = False
    comment: str = ""

    @property
    def penalty_text(self) -> str:
        return f"{self.penalty:g}{'%' if self.is_percent else ''}" if self.penalty else ""
