"""A student's side, on the frozen format 1 notebook: stored work must keep opening."""

import re

import jupytext
import nbformat
import pytest

import labkit as lk
from labkit.course.checking import load_checks
from labkit.course.keys import unpack
from labkit.course.master import read_lab
from labkit.course.saved import PLACEHOLDERS
from labkit.grading.prose import written_answers
from tests.support import HERE

FROZEN = HERE / "course" / "format1"
PLACEHOLDER = PLACEHOLDERS[-1]
MEAN_HEIGHT = 375.3 / 24


@pytest.fixture
def notebook(monkeypatch):
    """The student notebook, with its first code cell run."""
    notebook = nbformat.read(FROZEN / "student.ipynb", as_version=4)
    monkeypatch.chdir(FROZEN)
    exec(next(cell.source for cell in notebook.cells if cell.cell_type == "code"), {})
    return notebook


def test_verdicts(notebook):
    assert repr(lk.check("mean_height", MEAN_HEIGHT)) == "mean_height: Correct."
    assert repr(lk.check("mean_height", 375.3)) == "mean_height: Divide by <n>."
    assert "&lt;n&gt;" in lk.check("mean_height", 375.3)._repr_mimebundle_()[0]["text/html"]
    assert "50%" in repr(lk.check("girths", {"least": 10, "greatest": 11}))
    assert lk.check("girths", ...).status == "blank"


def test_a_hidden_exercise_has_no_verdict_and_no_key(notebook):
    assert lk.check("response", "a") == lk.check("response", "b")
    packed = re.search(r'load_checks\(1, "(.*)"\)', "\n".join(c.source for c in notebook.cells))
    assert unpack(packed[1])["response"] is None


def test_a_misspelt_name(notebook):
    with pytest.raises(lk.LabkitError, match="Did you mean 'girths'"):
        lk.check("girth", 1)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: lk.check("girths", 1), "first code cell"),
        (lambda: lk.check(1, "girths"), "name in quotes"),
        (lambda: load_checks(1, "eJyr"), "was changed"),
        (lambda: load_checks(3, ""), "Upgrade labkit"),
    ],
)
def test_misuse_is_explained(call, cause):
    with pytest.raises(lk.LabkitError, match=cause):
        call()


@pytest.mark.parametrize("form", ["ipynb", "py:percent", "py:light"])
@pytest.mark.parametrize(
    "habit",
    ["fills in", "types over", "adds a cell", "moves", "annotates", "uses a code cell", "skips"],
)
def test_a_written_answer_is_found(notebook, course, form, habit):
    cells, answer = notebook.cells, "Both grow with age.\n\nAnd light."
    position = next(i for i, cell in enumerate(cells) if PLACEHOLDER in cell.source)
    if habit in ("fills in", "moves"):
        cells[position].source = cells[position].source.replace(PLACEHOLDER, answer)
    if habit == "moves":
        cells.insert(1, cells.pop(position))
    elif habit == "types over":
        cells[position].source = answer
    elif habit == "uses a code cell":
        answer = "# My answer."
        cells[position] = nbformat.v4.new_code_cell(answer)
    elif habit == "annotates":
        cells[position - 1].source += f"\n\n{answer}"
    elif habit == "adds a cell":
        cells.insert(position + 1, nbformat.v4.new_markdown_cell(answer))
    notebook.metadata = {}
    saved = jupytext.reads(jupytext.writes(notebook, form), form)
    found = written_answers(read_lab(course / "trees.py"), saved)
    assert found == {"why": "" if habit == "skips" else answer}


def test_a_section_revised_after_hand_out_is_not_taken_for_an_answer(notebook, course):
    with (course / "trees.py").open("a", encoding="utf-8") as master:
        master.write("\n# %% [markdown]\n# ## Recap\n#\n# The new text.\n")
    position = next(i for i, cell in enumerate(notebook.cells) if PLACEHOLDER in cell.source)
    notebook.cells.insert(position + 1, nbformat.v4.new_markdown_cell("## Recap\n\nThe old text."))
    assert written_answers(read_lab(course / "trees.py"), notebook) == {"why": ""}
