"""Reading a student's notebook, however it was saved or rearranged."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import jupytext
from nbformat import NotebookNode, from_dict

from labkit.course.master import Lab
from labkit.data.records import decode
from labkit.errors import LabkitError, listing
from labkit.grading.intake import File

MOST_CELLS = 2000
MOST_CHARACTERS = 2_000_000  # of code and text; outputs do not count
PASTED = re.compile(r"data:(image/[\w+]+);base64,([A-Za-z0-9+/=]+)")  # as Colab keeps a picture


def choose_notebook(files: list[File], lab: Lab) -> tuple[File, NotebookNode, list[str]]:
    """The newest of a student's files that is this lab and not blank, and notes on any others."""
    files = sorted(files, key=lambda file: (file.saved, file.suffix == ".ipynb"), reverse=True)
    candidates, problems = [], {}
    for file in files:
        try:
            notebook = read_notebook(file)
            candidates.append((_completeness(notebook, lab, file.name), file, notebook))
        except LabkitError as error:
            problems[file] = str(error)
    if not candidates:
        raise LabkitError(problems[files[0]])
    _, best, notebook = max(candidates, key=lambda candidate: candidate[0])
    newer = files[: files.index(best)]
    others = [file.name for file in files if file in newer or file.name != best.name]
    notes = [f"Several files: graded {best.name}, not {listing(others)}."] if others else []
    notes += _edition_notes(notebook, lab)
    return best, notebook, notes + [problems[file] for file in newer if file in problems]


def _edition_notes(notebook: NotebookNode, lab: Lab) -> list[str]:
    """A note if a notebook that was handed out lacks exercises that the master now has."""
    words = set(re.findall(r"\w+", "\n".join(cell.source for cell in notebook.cells)))
    absent = [exercise.name for exercise in lab.exercises if exercise.name not in words]
    if not absent or "load_checks" not in words:
        return []
    return [
        f"The notebook has no cell for {listing(absent)}. If it is an earlier edition of the lab, "
        "grade it with that edition's master."
    ]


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


def read_notebook(file: File) -> NotebookNode:
    """Each cell's type, text and saved outputs. No other damage to the file matters."""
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
        cells = [_cell(cell) for cell in notebook["cells"]]
        if sum(len(cell["source"]) for cell in cells) > MOST_CHARACTERS:
            raise ValueError(f"its cells hold over {MOST_CHARACTERS:,} characters")
        lab = ((notebook.get("metadata") or {}).get("labkit") or {}).get("lab")
    except Exception as error:  # whatever the JSON, YAML and notebook parsers raise
        raise LabkitError(
            f"{file.name} cannot be read as a notebook ({str(error)[:100]}). "
            "Ask for it to be saved again."
        ) from None
    return from_dict({"cells": cells, "metadata": {"lab": lab}})


def _cell(cell: dict[str, Any]) -> dict[str, Any]:
    """An output or an attachment becomes its text in each form, as ``{"image/png": "iVBO..."}``."""
    outputs, attachments = [], {}
    with suppress(AttributeError, TypeError):
        for name, data in (cell.get("attachments") or {}).items():
            attachments[name] = _forms(data)
        for output in cell.get("outputs") or []:
            error = f"{output.get('ename')}: {output.get('evalue')}"
            outputs.append(_forms(output.get("data") or {"text/plain": output.get("text", error)}))

    def attach(picture: re.Match[str]) -> str:
        name = f"pasted-{len(attachments) + 1}"
        attachments[name] = {picture[1]: picture[2]}
        return f"attachment:{name}"

    kind, source = str(cell["cell_type"]), _joined(cell.get("source", ""))
    if kind == "markdown":
        source = PASTED.sub(attach, source)
    return {"cell_type": kind, "source": source, "outputs": outputs, "attachments": attachments}


def _forms(data: dict[str, Any]) -> dict[str, str]:
    return {form: _joined(text) for form, text in data.items() if "json" not in form}


def _joined(lines: Iterable[str]) -> str:
    return "".join(lines).encode(errors="replace").decode()  # JSON can hold half a character


def _assignment(name: str) -> re.Pattern[str]:
    """A line that defines the answer, and not the ``...`` of a blank exercise."""
    return re.compile(rf'(?m)^def {name}\(|^{name} *=(?! *(\{{\s*"[^"]*": )?\.\.\.)')


def _completeness(notebook: NotebookNode, lab: Lab, name: str) -> tuple[bool, bool]:
    """Whether it answers any exercise, and names most. A file of something else is an error."""
    text = "\n".join(cell.source for cell in notebook.cells)
    words = set(re.findall(r"\w+", text))
    named = sum(exercise.name in words for exercise in lab.exercises)
    is_whole = named > len(lab.exercises) / 2
    if not named or not is_whole and notebook.metadata.lab not in (None, lab.name):
        raise LabkitError(f"{name} is not this lab: it lacks the exercises of {lab.name}.")
    return any(_assignment(exercise.name).search(text) for exercise in lab.exercises), is_whole
