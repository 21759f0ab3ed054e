"""The student's notebook: prompts, blank answers and checks, with no solutions."""

import re
from dataclasses import asdict
from string import ascii_lowercase
from typing import Any

from nbformat import NotebookNode

from labkit.course.checking import FORMAT
from labkit.course.containers import Plain, kind
from labkit.course.declaring import Exercise
from labkit.course.keys import DIGITS, Key, pack, unpack
from labkit.course.master import Cell, Lab
from labkit.course.notebooks import derived_metadata, new_cell, new_notebook
from labkit.course.saved import PLACEHOLDER
from labkit.errors import LabkitError

# Elsewhere lk.check says this, and only to a student who needs it.
HIDDEN_REPLAY = "Compute it from the data: a number that is typed in earns nothing."
CLOSING = "# What is done, and what is left. Save the notebook first.\nlk.progress()"


def stored_keys(lab: Lab, executed: NotebookNode) -> dict[str, Key]:
    """Each checked exercise's key, from the outputs of the executed master."""
    return {
        cell.exercise.name: Key(**unpack(output.metadata["labkit_key"]))
        for cell, ran in zip(lab.cells, executed.cells)
        for output in ran.get("outputs", [])
        if cell.exercise and "labkit_key" in output.get("metadata", {})
    }


def store_keys(lab: Lab, executed: NotebookNode, additions: dict[str, dict[str, Any]]) -> None:
    """Add to the executed master's keys the fields that took further runs to find."""
    for cell, ran in zip(lab.cells, executed.cells):
        for output in ran.get("outputs", []):
            if cell.exercise and "labkit_key" in output.get("metadata", {}):
                key = unpack(output.metadata["labkit_key"]) | additions[cell.exercise.name]
                output.metadata["labkit_key"] = pack(key)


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
    if lab.exercises:
        _add_keys(lab, keys, [made for _, made in cells])
    return cells


def student_notebook(lab: Lab, keys: dict[str, Key]) -> NotebookNode:
    """The lab without solutions, notes or outputs."""
    return finished(lab, [made for _, made in student_cells(lab, keys)])


def finished(lab: Lab, cells: list[NotebookNode]) -> NotebookNode:
    """The student's cells as a notebook, which ends by saying what is left to do."""
    has_checks = any(f"load_checks({FORMAT}, " in cell.source for cell in cells)
    closing = [new_cell("code", CLOSING)] if has_checks else []
    return new_notebook(cells + closing, derived_metadata(lab, "student"))


def heading(exercise: Exercise) -> str:
    return f"Exercise {exercise.number}" + (f": {exercise.title}" if exercise.title else "")


def question(exercise: Exercise) -> str:
    """The prompt and its choices, in Markdown."""
    choices = [f"**({letter})** {text}" for letter, text in zip(ascii_lowercase, exercise.choices)]
    return "\n\n".join([exercise.prompt, *choices])


def prompt_text(exercise: Exercise) -> str:
    terms = [f"{exercise.points:g} point{'' if exercise.points == 1 else 's'}."]
    if exercise.by_hand:
        terms.append("Marked by a person.")
    elif exercise.holdout:
        terms.append(f"Scored by {exercise.score.replace('_', ' ')} on rows that you do not have.")
    elif exercise.hidden:
        terms.append("The verdict comes with your grade.")
    if exercise.replay and exercise.hidden:
        terms.append(HIDDEN_REPLAY)
    if exercise.digits > DIGITS:
        terms.append(f"Keep {exercise.digits} significant digits, and round only at the end.")
    parts = [f"### {heading(exercise)}", question(exercise), _hints(exercise.hints)]
    return "\n\n".join([*filter(None, parts), f"*{' '.join(terms)}*"])


def _hints(hints: list[str]) -> str:
    """Each hint folded inside the one before, so that they open one at a time."""
    opened = [
        f"<details><summary>Hint {number} of {len(hints)}</summary>\n\n{hint}\n\n"
        for number, hint in enumerate(hints, 1)
    ]
    return "".join(opened) + "</details>" * len(hints)


def answer_label(exercise: Exercise) -> str:
    return f"**Your answer (`{exercise.name}`):**"


def _stub(exercise: Exercise, key: Key | None) -> NotebookNode:
    if key is None:
        return new_cell("markdown", f"{answer_label(exercise)}\n\n{PLACEHOLDER}")
    name, blank = exercise.name, "..."
    if exercise.holdout:
        blank += "  # a fitted model, or a function of a data frame"
    elif exercise.compare:
        blank += "  # replace this line with your function" if f"{name}(" in key.compare else ""
    elif kind(key.expected) == "plot":
        blank += "  # the Axes or the Figure that you draw on"
    elif kind(key.expected) == "parts":
        blank = "{\n" + "".join(f'    "{part}": ...,\n' for part in key.expected["parts"]) + "}"
    elif exercise.choices:
        several = kind(key.expected) == "series"
        blank += "  # " + (
            "a list of letters, each in quotes" if several else "a letter, in quotes"
        )
    if not exercise.compare and _has_decimals(key.expected):
        blank += "  # round only at the end"
    # With this tag, Run All shows an error in the student's answer and then carries on.
    code = f'{name} = {blank}\n\nlk.check("{name}", {name})'
    return new_cell("code", code, ("raises-exception",))


def _has_decimals(answer: Plain) -> bool:
    """Whether it is a number that is not whole, or a dict of answers that has one."""
    if kind(answer) == "parts":
        return any(map(_has_decimals, answer["parts"].values()))
    return isinstance(answer, float) and not answer.is_integer()


def _add_keys(lab: Lab, keys: dict[str, Key], cells: list[NotebookNode]) -> None:
    """Put the keys in the cell that imports labkit: whoever has ``lk`` then has the checks."""
    shipped = {
        e.name: {
            "number": e.number,
            "title": e.title,
            "points": e.points,
            "written": e.written,
            "key": None if e.written or (e.hidden and not e.holdout) else asdict(keys[e.name]),
        }
        for e in lab.exercises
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
    if keys:
        raise LabkitError(f"{lab.path}:1: A cell that students see must `import labkit as lk`.")
