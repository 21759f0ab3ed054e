"""The student's notebook: prompts, blank answers and checks, with no solutions."""

import re
from dataclasses import asdict
from string import ascii_lowercase

from nbformat import NotebookNode

from labkit.course.answers import kind
from labkit.course.checking import FORMAT, pack, unpack
from labkit.course.exercises import Exercise
from labkit.course.master import Cell, Lab
from labkit.course.matching import Key
from labkit.course.notebooks import derived_metadata, new_cell, new_notebook
from labkit.errors import LabkitError

REPLAY_NOTICE = (
    "Answer with code: grading replays it on changed data, so a number typed in, even one copied "
    "from a printed table, earns nothing. Rounding is fine."
)


PLACEHOLDER = "*Double-click here and replace this line with your answer.*"
PLACEHOLDERS = (PLACEHOLDER,)  # any that a student notebook may hold


def stored_keys(lab: Lab, executed: NotebookNode) -> dict[str, Key]:
    """Each checked exercise's key, from the outputs of the executed master."""
    return {
        cell.exercise.name: Key(**unpack(output.metadata["labkit_key"]))
        for cell, ran in zip(lab.cells, executed.cells)
        for output in ran.get("outputs", [])
        if cell.exercise and "labkit_key" in output.get("metadata", {})
    }


def student_cells(lab: Lab, keys: dict[str, Key]) -> list[tuple[Cell, NotebookNode]]:
    """Each cell that students get, beside the master's cell that it comes from."""
    cells = []
    for cell in lab.cells:
        if cell.exercise and cell.public:
            cells.append((cell, new_cell("markdown", prompt_text(cell.exercise))))
        elif cell.exercise:
            cells.append((cell, _stub(cell.exercise, keys.get(cell.exercise.name))))
        elif cell.public:
            cells.append((cell, new_cell(cell.kind, cell.source, cell.tags)))
    if keys:
        _add_keys(lab, keys, [made for _, made in cells])
    return cells


def student_notebook(lab: Lab, keys: dict[str, Key]) -> NotebookNode:
    """The lab without solutions, notes or outputs."""
    return new_notebook(
        [made for _, made in student_cells(lab, keys)], derived_metadata(lab, "student")
    )


def heading(exercise: Exercise) -> str:
    return f"Exercise {exercise.number}" + (f": {exercise.title}" if exercise.title else "")


def question(exercise: Exercise) -> str:
    """The prompt and its choices, in Markdown."""
    choices = [f"**({letter})** {text}" for letter, text in zip(ascii_lowercase, exercise.choices)]
    return "\n\n".join([exercise.prompt, *choices])


def prompt_text(exercise: Exercise) -> str:
    terms = [f"{exercise.points:g} point{'' if exercise.points == 1 else 's'}."]
    if exercise.written:
        terms.append("Marked by a person.")
    if exercise.replay:
        terms.append(REPLAY_NOTICE)
    if exercise.hidden:
        terms.append("The verdict comes with your grade.")
    return f"### {heading(exercise)}\n\n{question(exercise)}\n\n*{' '.join(terms)}*"


def answer_label(exercise: Exercise) -> str:
    return f"**Your answer (`{exercise.name}`):**"


def _stub(exercise: Exercise, key: Key | None) -> NotebookNode:
    if key is None:
        return new_cell("markdown", f"{answer_label(exercise)}\n\n{PLACEHOLDER}")
    name, blank = exercise.name, "..."
    if kind(key.expected) == "parts":
        blank = "{\n" + "".join(f'    "{part}": ...,\n' for part in key.expected["parts"]) + "}"
    elif exercise.choices:
        several = kind(key.expected) == "series"
        blank += "  # " + (
            "a list of letters, each in quotes" if several else "a letter, in quotes"
        )
    return new_cell("code", f'{name} = {blank}\n\nlk.check("{name}", {name})')


def _add_keys(lab: Lab, keys: dict[str, Key], cells: list[NotebookNode]) -> None:
    """Put the keys in the cell that imports labkit: whoever has ``lk`` then has the checks."""
    shipped = {
        e.name: None if e.hidden else asdict(keys[e.name]) for e in lab.exercises if not e.written
    }
    for cell in cells:
        found = re.search(r"(?m)^import labkit as lk\b.*", cell.source)
        if found and cell.cell_type == "code":
            before, after = cell.source[: found.end()], cell.source[found.end() :]
            cell.source = (
                f"{before}\nfrom labkit.course.checking import load_checks\n\n"
                f"# The next line lets lk.check work offline. Leave it as it is.\n"
                f'load_checks({FORMAT}, "{pack(shipped)}"){after}'
            )
            return
    raise LabkitError(f"{lab.path}:1: A cell that students see must `import labkit as lk`.")
