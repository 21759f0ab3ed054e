"""Verifying loses no edit and no picture, on either side of the pair."""

import os

import nbformat
import pytest

from labkit.course.master import read_lab
from labkit.course.notebooks import master_notebook
from labkit.errors import LabkitError
from labkit.publishing import pairing
from tests.course.conftest import edit

PASTED = "# %% [markdown]{}\n# ![](attachment:image.png)\n\n"


def pretend_to_run(lab):
    notebook = master_notebook(lab)
    pairing.stamp(lab, notebook)
    return notebook


def refresh(path, run=pretend_to_run):
    said = []
    pairing.refresh(read_lab(path), run, said.append)
    return said


@pytest.fixture
def pair(master):
    """Two cells, one of them private, each with its own picture of the same name."""
    path = master("# %%\nx = 1\n\n" + PASTED.format("") + PASTED.format(' tags=["solution"]'))
    refresh(path)
    notebook = nbformat.read(path.with_suffix(".ipynb"), 4)
    for cell, picture in zip(notebook.cells[1:], ["UFVC", "UFJJ"]):
        cell.attachments = {"image.png": {"image/png": picture}}
    nbformat.write(notebook, path.with_suffix(".ipynb"))
    return path, path.with_suffix(".ipynb")


def pictures(path):
    cells = [cell for cell in nbformat.read(path, 4).cells if "attachments" in cell]
    return [cell.attachments["image.png"]["image/png"] for cell in cells]


def test_each_cell_keeps_its_own_picture_as_the_master_changes(pair):
    path, notebook = pair
    for old, new in [("x = 1", "x = 1\n\n# %%\ny = 2"), ('"]\n# !', '"]\n# Look: !')]:
        edit(path, old, new)
        assert refresh(path) == [] and pictures(notebook) == ["UFVC", "UFJJ"]
    assert notebook.stat().st_mtime <= path.stat().st_mtime


def test_a_picture_whose_link_is_gone_is_set_aside(pair):
    path, _ = pair
    edit(path, "![](attachment:image.png)", "Nothing")
    assert "lab.unsynced-1.ipynb" in refresh(path)[0]
    assert pictures(path.with_name("lab.unsynced-1.ipynb")) == ["UFVC", "UFJJ"]


def test_an_edit_to_the_notebook_alone_is_refused_whatever_the_dates(pair):
    path, notebook = pair
    edit(notebook, "x = 1", "x = 2")
    os.utime(notebook, (0, 0))
    with pytest.raises(LabkitError, match="edits that are not in the master"):
        refresh(path)


def test_edits_on_both_sides_are_both_kept(pair):
    path, notebook = pair
    edit(notebook, "x = 1", "x = 2")
    os.utime(notebook, (0, 0))
    edit(path, "x = 1", "x = 3")
    assert refresh(path)
    kept = [path.with_name("lab.unsynced-1.ipynb"), notebook]
    assert [nbformat.read(file, 4).cells[0].source for file in kept] == ["x = 2", "x = 3"]


@pytest.mark.parametrize("side", [0, 1])
def test_an_edit_saved_during_the_run_is_kept(pair, side):
    def run_while_editing(lab):
        edit(pair[side], "x = 1", "x = 2")
        return pretend_to_run(lab)

    with pytest.raises(LabkitError, match="edited while it ran"):
        refresh(pair[0], run_while_editing)
    assert "x = 2" in pair[side].read_text(encoding="utf-8")
