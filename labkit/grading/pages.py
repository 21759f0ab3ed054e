"""What grading leaves behind: ``grades.csv``, a page for each student, and the report."""

import re
import statistics
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from labkit.course.checking import as_html
from labkit.course.exercises import Exercise
from labkit.course.handout import heading
from labkit.course.master import Lab
from labkit.grading.results import Result, digest, max_score
from labkit.grading.sheets import as_text, points, write_sheet, write_text

BINS = 10


def write_grades(out: Path, lab: Lab, results: list[Result]) -> None:
    first, last = ["student", "status", "score", "max_score"], ["reason", "file"]
    names = [e.name + "_points" * (e.name in first + last) for e in lab.exercises]
    rows = [
        [as_text(result.student), result.status(lab)]
        + [points(p) for p in (result.score(lab), max_score(lab), *result.earned(lab).values())]
        + [as_text(result.reason), as_text(result.file)]
        for result in results
    ]
    write_sheet(out / "grades.csv", [first + names + last, *rows])


def write_pages(out: Path, lab: Lab, results: list[Result], notices: list[str]) -> None:
    (out / "feedback").mkdir(exist_ok=True)
    pages = _page_names([result.student for result in results])
    for result in results:
        page = _render("feedback.html", lab=lab, result=result)
        write_text(out / "feedback" / pages[result.student], page)
    graded = [result for result in results if not result.reason]
    scores = [result.score(lab) or 0 for result in graded]
    counts = Counter(min(int(BINS * score / max_score(lab) + 1e-9), BINS - 1) for score in scores)
    report = _render(
        "report.html",
        lab=lab,
        results=results,
        graded=graded,
        pages=pages,
        notices=notices,
        median=statistics.median(scores) if scores else None,
        mean=statistics.mean(scores) if scores else None,
        bins=[counts[position] for position in range(BINS)],
        exercises=[(exercise, _summary(lab, exercise, graded)) for exercise in lab.exercises],
        needing=sorted((r for r in results if r.reason or r.notes), key=lambda r: not r.reason),
    )
    write_text(out / "report.html", report)


def _summary(lab: Lab, exercise: Exercise, graded: list[Result]) -> dict[str, Any]:
    earned = [result.earned(lab)[exercise.name] for result in graded]
    marked = [value for value in earned if value is not None]
    is_complete = 0 < len(marked) == len(earned)  # or blank answers would be all that counts
    verdicts = [] if exercise.written else [r.marks.verdicts[exercise.name] for r in graded]
    short = {"typed": "Right, but did not hold on changed data.", "error": "Its cell failed."}
    mistakes = Counter(short.get(v.status, v.message) for v in verdicts if v.credit < 1)
    return {
        "passed": marked.count(exercise.points) / len(marked) if is_complete else None,
        "mean": statistics.mean(marked) if is_complete else None,
        "unmarked": len(earned) - len(marked),
        "mistakes": mistakes.most_common(4),
    }


def _page_names(students: list[str]) -> dict[str, str]:
    """A file name for each student that is safe, and distinct even where case is ignored."""
    safe = {student: re.sub(r"[^\w .()@-]|^\.", "_", student)[:50] for student in students}
    uses = Counter(name.casefold() for name in safe.values())
    return {
        student: f"{name}.html"
        if uses[name.casefold()] == 1
        else f"{name}-{digest(student)[:6]}.html"
        for student, name in safe.items()
    }


def _render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


@cache
def _templates() -> Environment:
    loader = PackageLoader("labkit.grading")
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, auto_reload=False
    )
    templates.filters.update(
        points=points, code=lambda text: Markup(as_html(text)), heading=heading, max_score=max_score
    )
    return templates
