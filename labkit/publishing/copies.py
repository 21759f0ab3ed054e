"""The copies of a lab that are published: to work, to read and to teach from."""

import re

import nbformat
from nbformat import NotebookNode

from labkit.course.handout import (
    PLACEHOLDER,
    prompt_text,
    stored_keys,
    student_cells,
    student_notebook,
)
from labkit.course.master import Lab
from labkit.course.notebooks import as_bytes, derived_metadata, new_notebook


def student_files(lab: Lab, executed: NotebookNode) -> dict[str, bytes]:
    """All that a student needs for one lab, by file name."""
    notebook = student_notebook(lab, stored_keys(lab, executed))
    return lab.contents() | {f"{lab.name}.ipynb": as_bytes(notebook)}


def reading_copy(lab: Lab, executed: NotebookNode) -> list[NotebookNode]:
    """The student's cells, with the outputs of the given ones and no keys."""
    ran = {cell.line: after for cell, after in zip(lab.cells, executed.cells)}
    cells = student_cells(lab, stored_keys(lab, executed))
    for cell, made in cells:
        if cell.public and cell.kind == "code":
            made.source, made.outputs = cell.source, shown_outputs(ran[cell.line])
    return [
        made
        for cell, made in cells
        if made.cell_type == "code" or not made.source.endswith(PLACEHOLDER)
    ]


def shown_outputs(cell: NotebookNode) -> list[NotebookNode]:
    """A cell's outputs, less the ``<Axes: ...>`` or ``Text(...)`` line that comes with a plot."""
    has_figure = any("image/png" in output.get("data", {}) for output in cell.outputs)
    noise = r"(array\()?\[*<(Axes|matplotlib|seaborn)|\[?Text\("
    return [
        output
        for output in cell.outputs
        if not (has_figure and re.match(noise, output.get("data", {}).get("text/plain", "")))
    ]


def walkthrough(lab: Lab, executed: NotebookNode) -> NotebookNode:
    """The executed lab, with its solutions, likely mistakes and teaching notes."""
    cells = []
    for cell, ran in zip(lab.cells, executed.cells):
        made = nbformat.from_dict(ran)  # a copy
        if cell.exercise and cell.public:
            made.source = prompt_text(cell.exercise)
        elif cell.kind == "markdown" and "notes" in cell.tags:
            made.source = re.sub("(?m)^", "> ", f"**Teaching note**\n\n{cell.source}")
        elif cell.kind == "code":
            made.outputs = shown_outputs(made)
        cells.append(made)
    return new_notebook(cells, derived_metadata(lab, "walkthrough"))
