"""From one student's files to what is kept of them: a result, and a response to each exercise."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace

from nbformat import NotebookNode

from labkit.course.exercises import Exercise
from labkit.course.master import Lab
from labkit.errors import LabkitError
from labkit.grading import markup
from labkit.grading.intake import File
from labkit.grading.marking import Marks
from labkit.grading.prose import Section, sections
from labkit.grading.results import Response, Result, digest
from labkit.grading.submissions import choose_notebook, code_cells

MOST_CHARACTERS = 20_000  # of a written answer; a spreadsheet's cell holds 32,767
NO_ANSWER = "Not answered."


@dataclass(frozen=True)
class Findings:
    result: Result
    file: int | None = None  # the id of the one that was graded
    responses: dict[str, Response] = field(default_factory=dict)
    pictures: dict[str, markup.Pictures] = field(default_factory=dict)  # by exercise


def examine(files: dict[File, int], lab: Lab, mark: Callable[[dict[int, str]], Marks]) -> Findings:
    """A file that cannot be graded gives a reason, and not an error."""
    try:
        file, notebook, notes = choose_notebook(list(files), lab)
    except LabkitError as error:
        return Findings(Result(max(files, key=lambda file: file.saved).name, reason=str(error)))
    marks, found = mark(code_cells(notebook, lab)), sections(lab, notebook)
    responses, pictures = {}, {}
    for exercise in lab.exercises:
        name = exercise.name
        if exercise.written:
            responses[name], pictures[name] = _written(found[name], notebook)
        else:
            responses[name], pictures[name] = _computed(exercise, marks, found[name], notebook)
    result = Result(
        file.name,
        notes=notes + marks.notes,
        failure=asdict(marks.failure) if marks.failure else None,
        student_id=marks.student_id,
        provisional=marks.provisional,
        blank=all(response.status == "blank" for response in responses.values()),
    )
    return Findings(result, files[file], responses, pictures)


def prose_fingerprint(text: str, *pictures: str) -> str:
    """Format 1 marks carry this too, so it must not change for an answer with no picture."""
    return digest(text.split(), *pictures)[:8]


def _written(section: Section, notebook: NotebookNode) -> tuple[Response, markup.Pictures]:
    parts, pictures = [], {}
    for number, text in section.written.items():
        for name, address in markup.attached(notebook.cells[number - 1].attachments).items():
            if name in pictures:  # Jupyter calls each cell's first picture image.png
                text, name = text.replace(name, f"{name}-{number}"), f"{name}-{number}"
            pictures[name] = address
        parts.append(text)
    pictures |= _saved_figures(list(section.code), notebook)
    text = "\n\n".join(parts)
    if len(text) > MOST_CHARACTERS:
        text = text[:MOST_CHARACTERS] + " [cut short]"
    fingerprint = prose_fingerprint(text, *pictures.values())
    response = Response(
        "unmarked" if text else "blank",
        message="" if text else NO_ANSWER,
        text=text,
        cells=list(section.code.items()),
        misplaced=bool(section.misplaced),
        group=digest(text.split(), pictures, list(section.code.values()))[:16],
        fingerprint=fingerprint,
    )
    return response, pictures


def _computed(
    exercise: Exercise, marks: Marks, section: Section, notebook: NotebookNode
) -> tuple[Response, markup.Pictures]:
    verdict, answer = marks.verdicts[exercise.name], marks.answers[exercise.name]
    pictures = {"figure": markup.picture({"image/png": answer.figure})} if answer.figure else {}
    if exercise.by_hand and not pictures:
        # A figure that was drawn, but not put in the variable, is still for a person to judge.
        pictures = _saved_figures(sorted({*dict(answer.cells), *section.code}), notebook)
        verdict = replace(verdict, status="unmarked") if pictures else verdict
    # These verdicts say all that there is to decide on, whatever the value's last digits are.
    is_named = verdict.mistake or verdict.status in ("right", "typed", "blank", "error")
    value = answer.score if is_named else (answer.group, pictures)
    code = [source.split() for _, source in answer.cells]
    response = Response(
        verdict.status,
        verdict.credit,
        verdict.message,
        answer.text,
        answer.cells,
        asdict(answer.failure) if answer.failure else None,
        answer.score,
        group=digest(verdict.status, verdict.credit, verdict.message, value)[:16],
        # Not the figure, whose pixels may differ from run to run.
        fingerprint=digest(answer.text, round(verdict.credit, 6), code)[:8],
    )
    return response, pictures


def _saved_figures(numbers: list[int], notebook: NotebookNode) -> dict[str, str]:
    outputs = [output for number in numbers for output in notebook.cells[number - 1].outputs]
    figures = filter(None, map(markup.picture, outputs))
    return {f"figure {position}": figure for position, figure in enumerate(figures, 1)}
