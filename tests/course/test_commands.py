import json
import os
import zipfile
from pathlib import Path

import nbformat
import pytest

from labkit.course.master import read_lab
from labkit.publishing import building
from labkit.publishing.pairing import current
from labkit.publishing.verifying import blemishes
from tests.course.conftest import contents, edit
from tests.course.test_master import PROMPT

IMPORT = "# %%\nimport labkit as lk\n\n"  # the next line is 10


def test_what_a_build_makes(course, tmp_path, labkit):
    before, out = contents(course), tmp_path / "out"
    assert "Running" not in labkit("build", course, "--out", out).output
    assert contents(course) == before
    files = contents(out)
    for name, content in files.items():
        assert "marks.csv" not in name
        if name.startswith(("student/", "site/")):
            assert b"PRIVATE" not in content and b"labkit_key" not in content, name
    assert files["walkthrough/trees.ipynb"].count(b"PRIVATE") == 3
    assert zipfile.ZipFile(out / "site/labs/trees.zip").namelist() == ["trees.csv", "trees.ipynb"]
    assert b"25 minutes" in files["site/index.html"]
    assert b"&lt;b&gt;&amp; their" in files["site/index.html"]
    for name in ("student/trees.ipynb", "walkthrough/trees.ipynb"):
        nbformat.validate(json.loads(files[name]))
        assert json.loads(files[name])["metadata"]["labkit"]["format"] == 2
    cells = json.loads(files["student/trees.ipynb"])["cells"]
    assert not any(cell.get("outputs") for cell in cells)


def test_solutions_reach_the_site_only_while_asked_for(course, tmp_path, labkit):
    labkit("build", course, "--out", tmp_path, "--solutions")
    assert b"PRIVATE" in contents(tmp_path / "site")["solutions/trees.html"]
    (tmp_path / "site" / "CNAME").write_text("mine", encoding="utf-8")
    labkit("build", course, "--out", tmp_path)
    assert b"PRIVATE" not in b"".join(contents(tmp_path / "site").values())
    assert (tmp_path / "site" / "CNAME").read_text(encoding="utf-8") == "mine"


def test_a_build_overwrites_nothing_of_the_users(course, tmp_path, labkit):
    out = tmp_path / "out"
    (out / "site").mkdir(parents=True)
    (out / "site" / "index.html").write_text("mine", encoding="utf-8")
    result = labkit("build", course, "--out", out)
    assert result.exit_code == 1 and str(out / "site" / "index.html") in result.output
    assert contents(out / "site") == {"index.html": b"mine"} and not (out / "student").exists()

    (out / "site" / "index.html").unlink()
    labkit("build", course, "--out", out)
    edit(out / "site" / "index.html", "Labs", "My labs")
    assert labkit("build", course, "--out", out).exit_code == 0  # nothing new to put there
    assert labkit("build", course, "--out", out, "--title", "Trees").exit_code == 1
    assert "My labs" in (out / "site" / "index.html").read_text(encoding="utf-8")


def test_a_build_runs_a_changed_lab_once(course, tmp_path, monkeypatch):
    executed, runs = current(read_lab(course / "trees.py"), course / "trees.ipynb"), []
    monkeypatch.setattr(building, "verify", lambda lab: runs.append(lab) or executed)
    (course / "trees.ipynb").unlink()
    for force, expected in [(False, 1), (False, 1), (True, 2)]:
        building.build(course, tmp_path / "out", force=force)
        assert len(runs) == expected


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("trees.py", "mean()", "median()"),
        ("trees.py", '["notes"]', '["solution"]'),
        ("trees.csv", "10,", "11,"),
        ("trees.ipynb", '"execution_count": 1,', '"execution_count": null,'),
        ("trees.ipynb", "labkit_key", "cleared"),
        ("trees.ipynb", '"cells": [', "<<<<<<<"),
    ],
)
def test_a_stale_notebook_is_not_reused(course, name, old, new):
    assert current(read_lab(course / "trees.py"), course / "trees.ipynb")
    edit(course / name, old, new)
    assert not current(read_lab(course / "trees.py"), course / "trees.ipynb")


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ("# %%\nx = 1\n1 / 0", "lab.py:9: ZeroDivisionError"),
        (
            PROMPT + '# %%\nx = 1\n\n# %% tags=["solution"]\nlk.exercise("x")',
            "lab.py:14: `x` must be assigned in a cell tagged solution",
        ),
        (f"# %%\n1\nopen({Path(__file__).as_posix()!r})", "lab.py:9: Students will not have"),
        (
            IMPORT + "# %%\nlk.read_table('a.csv')",
            "'a.csv'.\nThe files that students get are: none",
        ),
        ("# %%\nimport os\nos._exit(1)", "lab.py:8: This cell crashed"),
        (
            IMPORT + PROMPT + '# %% tags=["solution"]\nx = 1\nlk.exercise("x")\n\n# %%\nx + 1',
            "lab.py:18: This uses `x`",
        ),
        (
            IMPORT + PROMPT + '# %% tags=["solution"]\nimport math\nx = 1\nlk.exercise("x")\n\n'
            "# %%\nmath.pi",
            "lab.py:19: With the exercises left blank: NameError",
        ),
    ],
)
def test_a_faulty_lab_fails_the_build(master, tmp_path, labkit, body, fault):
    result = labkit("build", master(body).parent, "--out", tmp_path / "out")
    assert result.exit_code == 1 and fault in result.output
    assert not contents(tmp_path / "out")


def test_a_lab_without_its_download_is_skipped(course, master, tmp_path, labkit, monkeypatch):
    monkeypatch.setenv("LABKIT_DATA", str(tmp_path))
    master(IMPORT + 'lk.load("obesity")')
    result = labkit("build", course, "--out", tmp_path)
    assert result.exit_code == 0 and "Skipped lab" in result.output
    assert sorted(contents(tmp_path / "student")) == ["trees.csv", "trees.ipynb"]


def test_verify_keeps_edits_made_in_the_paired_notebook(course, labkit):
    edit(course / "trees.ipynb", "That is all.", "An evening's work.")
    os.utime(course / "trees.py", (0, 0))
    assert "jupytext --to py:percent" in labkit("verify", course / "trees.py").output
    assert "An evening's work." in (course / "trees.ipynb").read_text(encoding="utf-8")


def test_a_warning_must_be_staged_and_names_no_path(course):
    executed = nbformat.read(course / "trees.ipynb", as_version=4)
    edit(course / "trees.py", '"warns", ', "")
    [fault] = blemishes(read_lab(course / "trees.py"), executed)
    assert "warns: UserWarning: A staged warning" in fault


def test_a_new_lab_verifies_and_is_never_written_over(tmp_path, labkit):
    assert labkit("new", tmp_path / "mine" / "week 1.5").exit_code == 0
    assert "3 exercises" in labkit("verify", tmp_path / "mine" / "week 1.5.py").output
    assert "exists already" in labkit("new", tmp_path / "mine" / "week 1.5.py").output
