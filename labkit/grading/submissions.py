"""Reading a student's notebook, however it was saved or rearranged."""

import json
import re

import jupytext
from nbformat import NotebookNode, from_dict

from labkit.course.master import Lab
from labkit.data.records import decode
from labkit.errors import LabkitError, listing
from labkit.grading.intake import File, Submission

MOST_CELLS = 2000
MOST_CHARACTERS = 2_000_000  # of code and text; outputs do not count


def choose_notebook(submission: Submission, lab: Lab) -> tuple[File, NotebookNode, list[str]]:
    """The newest of a student's files that is this lab and not blank, and notes on any others."""
    files = submission.notebooks()
    files.sort(key=lambda file: (file.saved, file.suffix == ".ipynb"), reverse=True)
    candidates, problems = [], []
    for file in files:
        try:
            notebook = _read(file)
            candidates.append((_promise(notebook, lab, file.name), file, notebook))
        except LabkitError as error:
            problems.append(str(error))
    if not candidates:
        raise LabkitError(problems[0])
    _, best, notebook = max(candidates, key=lambda candidate: candidate[0])
    others = [file.name for file in files if file is not best]
    notes = [f"Several files: graded {best.name}, not {listing(others)}."] if others else []
    return best, notebook, notes + problems


def code_cells(notebook: NotebookNode, lab: Lab) -> dict[int, str]:
    """The code, by its cell's number. An answer's cell that was turned into text still counts."""
    cells = dict(enumerate(notebook.cells, 1))
    code = {n: cell.source.strip() for n, cell in cells.items() if cell.cell_type == "code"}
    for name in (exercise.name for exercise in lab.exercises if not exercise.written):
        assigns = _assignment(name)
        if not any(map(assigns.search, code.values())):
            for number, cell in cells.items():
                if assigns.search(cell.source) and "```" not in cell.source:
                    code[number] = cell.source.strip()
    return {number: code[number] for number in sorted(code) if code[number]}


def _read(file: File) -> NotebookNode:
    """Only each cell's type and text, so that no other damage to the file matters."""
    content = file.read()
    try:
        if file.suffix == ".ipynb":
            notebook = json.loads(content)
        elif len(content) <= MOST_CHARACTERS:
            notebook = jupytext.reads(decode(content, None, []).replace("\r\n", "\n"), fmt="py")
        else:
            raise ValueError(f"it has over {MOST_CHARACTERS:,} characters")
        if len(notebook["cells"]) > MOST_CELLS:
            raise ValueError(f"it has over {MOST_CELLS:,} cells")
        cells = [
            {"cell_type": str(cell["cell_type"]), "source": "".join(cell.get("source", ""))}
            for cell in notebook["cells"]
        ]
        if sum(len(cell["source"]) for cell in cells) > MOST_CHARACTERS:
            raise ValueError(f"its cells hold over {MOST_CHARACTERS:,} characters")
        lab = ((notebook.get("metadata") or {}).get("labkit") or {}).get("lab")
    except Exception as error:  # whatever the JSON, YAML and notebook parsers raise
        raise LabkitError(
            f"{file.name} cannot be read as a notebook ({str(error)[:100]}). "
            "Ask for it to be saved again."
        ) from None
    return from_dict({"cells": cells, "metadata": {"lab": lab}})


def _assignment(name: str) -> re.Pattern[str]:
    """A line that gives the variable a value, and not the ``...`` of a blank exercise."""
    return re.compile(rf'(?m)^{name} *=(?! *(\{{\s*"[^"]*": )?\.\.\.)')


def _promise(notebook: NotebookNode, lab: Lab, name: str) -> tuple[bool, bool]:
    """Whether it answers any exercise, and names most. A file of something else is an error."""
    text = "\n".join(cell.source for cell in notebook.cells)
    words = set(re.findall(r"\w+", text))
    named = sum(exercise.name in words for exercise in lab.exercises)
    is_whole = named > len(lab.exercises) / 2
    if not named or not is_whole and notebook.metadata.lab not in (None, lab.name):
        raise LabkitError(f"{name} is not this lab: it lacks the exercises of {lab.name}.")
    return any(_assignment(exercise.name).search(text) for exercise in lab.exercises), is_whole
