"""The report on a class: its scores, its commonest mistakes, and who needs a look."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass

from labkit.course.declaring import HIGHER_IS_BETTER
from labkit.grading.concerns import concerns
from labkit.grading.pages import render
from labkit.grading.questions import Question
from labkit.grading.store.database import Store
from labkit.grading.students import Student

BINS = 10
MOST_MISTAKES = 6
SHORT = {"typed": "Right, but did not hold on changed data.", "error": "Its cell failed."}


@dataclass(frozen=True)
class Summary:
    """How the class did on one question."""

    question: Question
    passed: float | None  # the share with full marks
    mean: float | None
    unmarked: int
    mistakes: list[tuple[str, list[Student]]]
    ranking: list[tuple[int, float, Student]]  # on an open model


def report_page(
    store: Store, students: list[Student], pages: dict[Student, str], notices: list[str]
) -> str:
    paper = store.paper
    graded = [student for student in students if student.score is not None]
    scores = [student.score or 0 for student in graded]
    counts = Counter(min(int(BINS * score / paper.points + 1e-9), BINS - 1) for score in scores)
    return render(
        "report.html",
        paper=paper,
        students=students,
        graded=graded,
        pages=pages,
        notices=notices,
        changes=store.setting("changes", []),
        median=statistics.median(scores) if scores else None,
        mean=statistics.mean(scores) if scores else None,
        bins=[counts[position] for position in range(BINS)],
        summaries=[_summary(question, graded) for question in paper.questions.values()],
        concerns=concerns(students),
        similar=store.value("SELECT count(*) FROM similar"),
    )


def _summary(question: Question, graded: list[Student]) -> Summary:
    earned = [student.answers[question.name].points for student in graded]
    marked = [value for value in earned if value is not None]
    is_complete = 0 < len(marked) == len(earned)  # or blank answers would be all that counts
    passed = sum(value > question.points - 1e-9 for value in marked)
    return Summary(
        question,
        passed / len(marked) if is_complete else None,
        statistics.mean(marked) if is_complete else None,
        len(earned) - len(marked),
        _mistakes(question, graded),
        _ranking(question, graded),
    )


def _mistakes(question: Question, graded: list[Student]) -> list[tuple[str, list[Student]]]:
    """The messages of wrong answers, the rubric's deductions, and its items that were missed."""
    who = defaultdict(list)
    for student in graded:
        answer = student.answers[question.name]
        response = answer.response
        if response.status not in ("right", "unmarked") and response.score is None:
            who[SHORT.get(response.status, response.message)].append(student)
        for item in answer.missed:
            who[f"Missed: {item.text}"].append(student)
        for item in (item for item in answer.items if item.points < 0):
            who[item.text].append(student)
    return sorted(who.items(), key=lambda mistake: -len(mistake[1]))[:MOST_MISTAKES]


def _ranking(question: Question, graded: list[Student]) -> list[tuple[int, float, Student]]:
    """The best first. Equal scores share a rank."""
    scores = [(student.answers[question.name].response.score, student) for student in graded]
    scored = [(score, student) for score, student in scores if score is not None]
    scored.sort(key=lambda pair: pair[0], reverse=question.score in HIGHER_IS_BETTER)
    ranks: dict[str, int] = {}
    return [
        (ranks.setdefault(f"{score:.9g}", place), score, student)
        for place, (score, student) in enumerate(scored, 1)
    ]
