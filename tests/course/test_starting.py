"""A student's folder, its start page, and what is left to do in a lab."""

import json
import subprocess
import sys

import nbformat
import pytest

import labkit as lk
from labkit.course import checking
from labkit.course.files import masters
from labkit.course.saved import PLACEHOLDER
from labkit.publishing import start_page
from labkit.publishing.starting import find_folder, start

MEAN_HEIGHT = 375.3 / 24


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def table(folder):
    cells = nbformat.read(folder / start_page.NAME, as_version=4).cells
    [output] = [output for cell in cells for output in cell.get("outputs", [])]
    return output.data["text/markdown"]


@pytest.fixture
def folder(course, tmp_path):
    start(tmp_path / "my-labs", course)
    return tmp_path / "my-labs"


@pytest.fixture
def notebook(folder, monkeypatch):
    """The student's notebook, with its first code cell run."""
    notebook = nbformat.read(folder / "trees.ipynb", as_version=4)
    monkeypatch.chdir(folder)
    monkeypatch.setattr(checking, "statuses", {})
    monkeypatch.setenv("JPY_SESSION_NAME", str(folder / "trees.ipynb"))
    exec(next(cell.source for cell in notebook.cells if cell.cell_type == "code"), {})
    return notebook


def test_start_adds_and_updates_but_keeps_work(course, folder):
    edit(folder / "trees.ipynb", "mean_height = ...", "mean_height = 15")
    edit(folder / start_page.NAME, '"Python 3"', '"Python 3 (ipykernel)"')  # merely opened
    work, said = (folder / "trees.ipynb").read_bytes(), []
    for end in (".py", ".ipynb"):
        (course / f"woods{end}").write_bytes((course / f"trees{end}").read_bytes())
    start(folder, course, said.append)
    assert "1 added or updated, 1 unchanged" in said[-1]
    assert "(woods.ipynb)" in table(folder)
    for record in (folder / ".labkit").iterdir():
        record.write_text("{damaged")
    start(folder, course)
    assert (folder / "trees.ipynb").read_bytes() == work


def test_a_lab_that_was_renamed_is_copied_again(course, folder):
    mine = (folder / "trees.ipynb").rename(folder / "mine.ipynb")
    start(folder, course)
    assert (folder / "trees.ipynb").read_bytes() == mine.read_bytes()


def test_notes_on_the_start_page_are_kept(course, folder):
    edit(folder / start_page.NAME, "# Start here", "# Ask about odds")
    (course / "trees.py").touch()
    start(folder, course)
    assert "Ask about odds" in (folder / start_page.NAME).read_text(encoding="utf-8")
    assert "(trees.ipynb)" in table(folder)


@pytest.mark.parametrize("place", [".", "my-labs", "my-labs/week 2"])
def test_the_same_folder_is_found_from_beside_it_and_inside_it(folder, monkeypatch, place):
    (folder / "week 2").mkdir()
    monkeypatch.chdir(folder.parent / place)
    assert find_folder().samefile(folder)


def test_the_bundled_course_is_copied_and_a_second_start_imports_nothing_slow(tmp_path, labkit):
    assert labkit("start", tmp_path, "--no-launch").exit_code == 0
    expected = {start_page.NAME, *(f"{path.stem}.ipynb" for path in masters())}
    assert {path.name for path in tmp_path.glob("*.ipynb")} == expected
    command = [sys.executable, "-X", "importtime", "-m", "labkit", "start", "--no-launch"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "up to date" in done.stdout
    assert not {"numpy", "nbformat", "IPython"} & set(done.stderr.split())


def test_progress_lists_what_is_left(notebook, folder):
    assert notebook.cells[-1].source.endswith("\nlk.progress()")
    lk.check("mean_height", 375.3)
    lk.check("girths", ...)
    assert list(lk.progress().states.values()) == ["wrong", "blank", "unchecked", "unwritten"]
    lk.check("mean_height", MEAN_HEIGHT)
    lk.check("response", "a")
    edit(folder / "trees.ipynb", PLACEHOLDER, "Stouter trees are taller.")
    assert list(lk.progress().states.values()) == ["right", "blank", "hidden", "written"]
    assert repr(lk.progress()).startswith("3 of 4 exercises done. 1 left.")


def test_progress_does_not_guess_at_prose_that_it_cannot_see(notebook, monkeypatch):
    monkeypatch.delenv("JPY_SESSION_NAME")
    assert list(lk.progress().states.values())[-1] == "unseen"
    assert repr(lk.progress()).startswith("0 of 4 exercises done. 3 left. Written answers")


def test_the_start_page_shows_each_saved_state(course, folder, notebook):
    def save_check(name, answer):
        [cell] = [cell for cell in notebook.cells if f'lk.check("{name}"' in cell.source]
        data = lk.check(name, answer)._repr_mimebundle_()[0]
        cell.outputs = [nbformat.v4.new_output("display_data", data)]
        nbformat.write(notebook, folder / "trees.ipynb")
        start(folder, course)

    assert "| ○ Not started |" in table(folder)
    save_check("mean_height", 375.3)
    assert "| ◐ 0 of 4 done |" in table(folder)
    [label] = [n for n, cell in enumerate(notebook.cells) if PLACEHOLDER in cell.source]
    notebook.cells.insert(label + 1, nbformat.v4.new_markdown_cell("They are taller.", id="mine"))
    save_check("mean_height", MEAN_HEIGHT)
    assert "| ◐ 2 of 4 done |" in table(folder)
    (folder / "trees.ipynb").write_text(json.dumps([]))
    start(folder, course)
    assert "| Cannot be read |" in table(folder)
