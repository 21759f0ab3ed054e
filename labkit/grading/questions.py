"""What markers and feedback pages need of a lab, stored so that the desk needs no master."""

import mimetypes
import re
from base64 import b64encode
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from labkit.course.exercises import Exercise
from labkit.course.handout import heading, question
from labkit.course.master import Lab
from labkit.grading import markup


@dataclass(frozen=True)
class Question:
    name: str
    heading: str
    points: float
    written: bool
    by_hand: bool
    rubric: dict[str, float]  # as the master gives it
    score: str  # the measure of an open model
    prompt: str  # HTML
    solution: str  # HTML, for markers only


@dataclass(frozen=True)
class Paper:
    name: str
    title: str
    questions: dict[str, Question]

    @property
    def points(self) -> float:
        return sum(question.points for question in self.questions.values())

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Paper":
        questions = {name: Question(**fields) for name, fields in saved["questions"].items()}
        return cls(saved["name"], saved["title"], questions)

    @classmethod
    def from_lab(cls, lab: Lab) -> "Paper":
        pictures = _pictures(lab)
        questions = {
            e.name: Question(
                e.name,
                heading(e),
                e.points,
                e.written,
                e.by_hand,
                e.rubric,
                e.score,
                prompt=markup.prose(question(e), pictures),
                solution=_solution(lab, e, pictures),
            )
            for e in lab.exercises
        }
        return cls(lab.name, lab.title, questions)


def _solution(lab: Lab, exercise: Exercise, pictures: markup.Pictures) -> str:
    """The solution cells from the prompt to the next cell that students see after the answer."""
    prompt, call = (at for at, cell in enumerate(lab.cells) if cell.exercise == exercise)
    after = takewhile(lambda c: not c.public and c.kind == "markdown", lab.cells[call + 1 :])
    parts = []
    for cell in (*lab.cells[prompt + 1 : call + 1], *after):
        text = re.sub(r"(?ms)^(lk|labkit)\.exercise\(.*", "", cell.source).strip()
        if text and "solution" in cell.tags:
            parts.append(markup.code(text) if cell.kind == "code" else markup.prose(text, pictures))
    return "".join(parts)


def _pictures(lab: Lab) -> dict[str, str]:
    return {
        name: markup.picture({form: b64encode(content).decode()})
        for name, content in lab.contents().items()
        if (form := mimetypes.guess_type(name)[0] or "").startswith("image/")
    }
