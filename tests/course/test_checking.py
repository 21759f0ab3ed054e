"""A student's side, on the frozen notebooks: stored work must keep opening."""

import re
import runpy
import shutil

import jupytext
import nbformat
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import labkit as lk
from labkit.course import checking
from labkit.course.checking import load_checks
from labkit.course.keys import unpack
from labkit.course.master import read_lab
from labkit.course.saved import PLACEHOLDERS
from labkit.grading.prose import sections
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


@pytest.fixture
def work(monkeypatch, tmp_path):
    """Run a script after the given cells of the frozen format 2 notebook, and give its check."""
    frozen = HERE / "course" / "format2"
    cells = nbformat.read(frozen / "student.ipynb", as_version=4).cells
    given = [cell.source for cell in cells if cell.cell_type == "code"][:3]
    shutil.copyfile(frozen / "orchard.csv", tmp_path / "orchard.csv")
    monkeypatch.chdir(tmp_path)

    def run(code, student_id="student-017"):
        given[1] = f"student_id = {student_id!r}"
        lines = [*given, code, 'said = lk.check("variance", variance)']
        (tmp_path / "work.py").write_text("\n".join(lines), encoding="utf-8")
        return runpy.run_path(str(tmp_path / "work.py"))["said"]

    return run


def test_format_2_lists_every_exercise_and_remembers_its_status(work):
    assert work("variance = mine.crop.var()").message == "Correct."
    assert checking.statuses["variance"] == "right"
    assert list(checking.outline)[::8] == ["fit", "cause"]
    assert checking.outline["fit"] == {
        "number": 1,
        "title": "The model",
        "points": 2,
        "written": False,
    }


def test_a_typed_value_gets_no_tick_and_a_missing_id_is_asked_for(work):
    said = work("variance = 73.1406", student_id="")  # R: var(crop) on the first version
    assert said.status == "typed" and "To earn the points" in said.message
    assert "Enter your student id" in said.message


def test_running_an_answer_again_leaves_no_trace(work, tmp_path, capsys):
    code = """
np.random.seed(1)
def spread(data):
    print("called")
    np.random.rand()
    try:
        data.to_csv("saved.csv", mode="a", header=False)
    except OSError:
        pass
    return data.crop.var()
variance = spread(mine)"""
    assert work(code).message == "Correct."
    assert len((tmp_path / "saved.csv").read_bytes().splitlines()) == 80
    assert capsys.readouterr().out == "called\n"
    assert np.random.rand() == np.random.RandomState(1).rand(2)[1]


@pytest.mark.parametrize(
    "code",
    [
        "mine.to_csv('own.csv')\nvariance = pd.read_csv('own.csv').crop.var()",
        "def fill(found): found['v'] = mine.crop.var()\nall = {}\nfill(all)\nvariance = all['v']",
    ],
)
def test_honest_code_that_cannot_be_run_again_is_not_called_typed(work, code):
    said = work(code)
    assert said.status == "right" and "could not be run again" in said.message


@given(st.text(max_size=12), st.sampled_from(["mtcars", "penguins"]))
@settings(max_examples=15)
def test_a_version_keeps_every_level_and_ignores_how_the_id_is_typed(student_id, name):
    data = lk.load(name)
    mine = lk.personal(data, student_id)
    assert mine.equals(lk.personal(data, f" {student_id} ")) and len(mine) == round(0.8 * len(data))
    few = data.nunique() <= 12
    assert mine.nunique()[few].equals(data.nunique()[few])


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


def written_answers(lab, notebook):
    return {"why": "\n\n".join(sections(lab, notebook)["why"].written.values())}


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
