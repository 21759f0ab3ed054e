"""The copies of a lab that are published: to work, to read and to teach from."""

import re

import nbformat
from nbformat import NotebookNode

from labkit.course.declaring import Exercise
from labkit.course.files import linked_files
from labkit.course.handout import finished, prompt_text, stored_keys, student_cells
from labkit.course.markdown import without_comments
from labkit.course.master import Cell, Lab
from labkit.course.notebooks import as_bytes, derived_metadata, new_cell, new_notebook
from labkit.course.saved import PLACEHOLDERS
from labkit.course.term import Course
from labkit.course.wheel import wheel_address
from labkit.publishing.pairing import pasted_pictures

Files = dict[str, bytes]  # by relative name
Copy = list[tuple[Cell, NotebookNode]]  # each cell, beside the master's cell that it comes from

INSTALL = """try:
    import labkit
except ModuleNotFoundError:  # as on Colab
    %pip install --quiet {address}
"""
EXPLAIN = """try:
    import labkit
except ModuleNotFoundError:
    raise ImportError(
        "labkit is not installed here. Follow your course's Getting started page, or ask your "
        "instructor for the labkit-course package. The package called labkit on PyPI is unrelated."
    ) from None
"""


def student_files(course: Course, lab: Lab, executed: NotebookNode) -> Files:
    """All that a student needs for one lab."""
    copy = _in_course(course, lab, student_cells(lab, stored_keys(lab, executed)))
    cells = [made for _, made in copy]
    setup = INSTALL.format(address=wheel_address(course.url)) if course.url else EXPLAIN
    first = next((cell for cell in cells if cell.cell_type == "code"), None)
    if first and first.source.lstrip().startswith("%%"):  # which must be a cell's first line
        cells.insert(cells.index(first), new_cell("code", setup.rstrip()))
    elif first:
        first.source = f"{setup}\n{first.source}"
    notebook = finished(lab, cells)
    return lab.contents() | {f"{lab.name}.ipynb": as_bytes(notebook)}


def reading_copy(course: Course, lab: Lab, executed: NotebookNode) -> Copy:
    """The student's cells, with the outputs of the given ones and no keys."""
    ran = {cell.line: after for cell, after in zip(lab.cells, executed.cells)}
    copy = []
    for cell, made in student_cells(lab, stored_keys(lab, executed)):
        if cell.public and cell.kind == "code":
            made.source, made.outputs = cell.source, _shown_outputs(ran[cell.line])
        if made.cell_type == "code" or not made.source.endswith(PLACEHOLDERS):
            copy.append((cell, made))
    return _in_course(course, lab, copy)


def worked_copy(course: Course, lab: Lab, executed: NotebookNode, *, notes: bool) -> Copy:
    """The executed lab with its solutions, and how each is marked in place of ``lk.exercise``."""
    copy = []
    for cell, ran in zip(lab.cells, executed.cells):
        if "notes" in cell.tags and not notes:
            continue
        made = new_cell(cell.kind, cell.source, cell.tags)
        if cell.kind == "code":
            made.outputs, made.execution_count = _shown_outputs(ran), ran.execution_count
        if cell.exercise and cell.public:
            made.source = prompt_text(cell.exercise)
        elif cell.exercise:
            made.source = _solution(cell, cell.exercise)
            if made.source:
                copy.append((cell, made))
            made = new_cell("markdown", _marking(cell.exercise), cell.tags)
        if made.source:
            copy.append((cell, made))
    return _in_course(course, lab, copy)


def walkthrough_files(lab: Lab, worked: Copy) -> Files:
    """A worked copy as a notebook, with the files that it reads and shows."""
    cells = [nbformat.from_dict(made) for _, made in worked]
    for (cell, _), made in zip(worked, cells):
        if "notes" in cell.tags and cell.kind == "markdown":
            made.source = (
                f'<div class="alert alert-info">\n\n**Teaching note**\n\n{made.source}\n\n</div>'
            )
    notebook = new_notebook(cells, derived_metadata(lab, "walkthrough"))
    return lab.contents() | shown_files(lab, worked) | {f"{lab.name}.ipynb": as_bytes(notebook)}


def shown_files(lab: Lab, copy: Copy) -> Files:
    """The pictures that these cells show, and the files that they link to."""
    prose = [made.source for _, made in copy if made.cell_type == "markdown"]
    return linked_files(lab.path.parent, prose)


def _in_course(course: Course, lab: Lab, copy: Copy) -> Copy:
    """Give the prose the course's numbers and its pasted pictures, and drop its comments."""
    pictures = pasted_pictures(lab)
    for cell, made in copy:
        if made.cell_type == "markdown":
            made.source = course.retell(lab, without_comments(made.source))
            if pictures.get(cell.line):
                made.attachments = pictures[cell.line]
    return copy


def _shown_outputs(cell: NotebookNode) -> list[NotebookNode]:
    """A cell's outputs, less any key and the ``<Axes: ...>`` line that comes with a plot."""
    outputs = nbformat.from_dict(cell.outputs)  # a copy
    for output in outputs:
        output.get("metadata", {}).pop("labkit_key", None)
    has_figure = any("image/png" in output.get("data", {}) for output in outputs)
    noise = r"(array\()?\[*<(Axes|matplotlib|seaborn)|\[?Text\("
    return [
        output
        for output in outputs
        if not (has_figure and re.match(noise, output.get("data", {}).get("text/plain", "")))
    ]


def _solution(cell: Cell, exercise: Exercise) -> str:
    """A solution cell's code, without the call of ``lk.exercise`` that ends it."""
    lines = cell.source.split("\n")[: exercise.line - cell.line + 1]
    lines[-1] = re.sub(r";?\s*(lk|labkit)\.exercise\b.*", "", lines[-1])
    return "\n".join(lines).rstrip()


def _marking(exercise: Exercise) -> str:
    """The other right answers, the likely mistakes and the rubric, in Markdown."""
    lists = {
        "Also right": [_code(expression) for expression in exercise.also],
        "Likely mistakes": [
            f"{_code(wrong)}: {_text(hint)}" + (f" (Earns {share:.0%}.)" if share else "")
            for wrong, hint, share in exercise.listed_mistakes
        ],
        "Rubric": [f"{_text(item)} ({points:g})" for item, points in exercise.rubric.items()],
    }
    return "\n\n".join(
        f"**{title}**\n\n- " + "\n- ".join(items) for title, items in lists.items() if items
    )


def _code(expression: str) -> str:
    return f"`` {' '.join(expression.split())} ``"


def _text(hint: str) -> str:
    """A hint as Markdown. It is plain text, but for its `code`."""
    return re.sub(r"(`[^`]+`)|[\\*_<\[$~&]", lambda found: found[1] or f"\\{found[0]}", hint)
