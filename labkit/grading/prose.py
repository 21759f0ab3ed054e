"""Finding a student's written answers in their notebook."""

from nbformat import NotebookNode

from labkit.course.handout import PLACEHOLDER, answer_label, heading, prompt_text
from labkit.course.master import Lab


def written_answers(lab: Lab, submission: NotebookNode) -> dict[str, str]:
    """What a student wrote for each written exercise; empty text if nothing.

    An answer is the student's own Markdown, from the prompt or the answer's label to the next
    cell of the lab's; failing that, any code cells there, which may hold it as comments.
    Jupytext keeps all that this relies on.
    """
    labels = {answer_label(e): e.name for e in lab.exercises if e.written}
    prompts = {f"### {heading(e)}": e for e in lab.exercises}
    given = {_squeezed(cell.source) for cell in lab.cells if cell.public} - {""}
    # A section still ends an answer if its text was revised after the lab was handed out.
    prose = [cell.source for cell in lab.cells if cell.public and cell.kind == "markdown"]
    sections = {_first_line(text) for text in prose if text.startswith("#")}
    found: dict[str, list[str]] = {name: [] for name in labels.values()}
    code: dict[str, list[str]] = {name: [] for name in found}
    current = None
    for cell in submission.cells:
        text = cell.source
        label = next((label for label in labels if label in text), None)
        if exercise := prompts.get(_first_line(text)):
            current = exercise.name if exercise.written else None
            asked = set(map(_squeezed, prompt_text(exercise).split("\n"))) - {""}
            text = "\n".join(line for line in text.split("\n") if _squeezed(line) not in asked)
        elif label:
            current = labels[label]
        elif _squeezed(text) in given or _first_line(text) in sections:
            current = None
        elif cell.cell_type == "code":
            if current:
                code[current].append(text)
            continue
        text = text.replace(label or "", "").replace(PLACEHOLDER, "").strip()
        if current and text and text not in found[current]:
            found[current].append(text)
    return {name: "\n\n".join(found[name] or code[name]).strip() for name in found}


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0].strip()


def _squeezed(text: str) -> str:
    return "".join(text.split())
