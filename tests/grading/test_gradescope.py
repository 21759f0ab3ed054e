"""The exported autograder, run in Gradescope's documented layout."""

import json
import os
import shutil
import site
import subprocess
import sys
import zipfile

import pytest
from click.testing import CliRunner

from labkit.cli import main
from labkit.grading import gradescope
from labkit.grading.launcher import CannotConfineError
from tests.grading.course import notebook
from tests.grading.homework import BY_AGE, cells
from tests.support import HERE

linux = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """The homework that has every kind of exercise, with one of them hidden."""
    folder = tmp_path_factory.mktemp("export")
    for file in (HERE / "course" / "format2").iterdir():
        shutil.copyfile(file, folder / file.name)
    master, path = folder / "orchard.py", folder / "autograder.zip"
    text = (folder / "orchard.txt").read_text("utf-8")
    master.write_text(text.replace('score="auc"', 'score="auc", hidden=True'), "utf-8")
    done = CliRunner().invoke(main, ["export", "gradescope", str(master), "--out", str(path)])
    assert done.exit_code == 0, done.output
    return path


@pytest.fixture
def root(exported, tmp_path):
    with zipfile.ZipFile(exported) as archive:
        archive.extractall(tmp_path / "source")
    for folder in ("submission", "results"):
        (tmp_path / folder).mkdir()
    return tmp_path


def results(root):
    return json.loads((root / "results" / "results.json").read_bytes())


def test_the_zip_can_run_on_linux_wherever_it_was_made(exported, root):
    with zipfile.ZipFile(exported) as archive:
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        assert b"\r" not in archive.read("run_autograder") + archive.read("setup.sh")
        assert {"lab/orchard.csv", "lab/next-year.csv"} <= set(archive.namelist())
    with zipfile.ZipFile(next(root.glob("source/*.whl"))) as wheel:
        assert "labkit/bundled/data/penguins.csv" in wheel.namelist()
        assert not [name for name in wheel.namelist() if "bundled/notebooks" in name]


@linux
def test_the_scripts_grade_every_kind_and_print_notes(root, launcher):
    if not launcher.confined:
        pytest.skip("this system cannot confine")
    shutil.copy(root / "source" / "run_autograder", root)
    held_out = root / "source" / "lab" / "next-year.csv"
    code = cells("as the solution")[:-3] + cells("has a weaker model")[-3:]
    code += ["grade = 'b'\nlk.check('grade', grade)", f"open({str(held_out)!r})"]
    (root / "submission" / "my lab.ipynb").write_text(notebook(code), "utf-8")

    # With no network, the new environment borrows this one's libraries, though not its labkit.

    environment = os.environ | {
        "AUTOGRADER_ROOT": str(root),
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.defpath]),
        "PYTHONPATH": os.pathsep.join(site.getsitepackages()),
        "PIP_NO_DEPS": "1",
        "PIP_NO_INDEX": "1",
        "PIP_IGNORE_INSTALLED": "1",
    }
    subprocess.run(["bash", "source/setup.sh"], env=environment, check=True, cwd=root)
    assert list(root.glob("venv/lib/*/site-packages/labkit/bundled/data/penguins.csv"))
    command = ["bash", root / "run_autograder"]
    printed = subprocess.check_output(command, env=environment, cwd=root, encoding="utf-8")

    tests = results(root)["tests"]
    assert [(test["score"], test["max_score"], test["visibility"]) for test in tests] == [
        (2, 2, "visible"),  # a model, of personal data
        (2, 2, "visible"),
        (1, 1, "visible"),
        (2, 2, "visible"),  # a plot
        (1, 1, "visible"),  # a function
        (round(4 * BY_AGE, 2), 4, "after_published"),  # an open model
        (1, 1, "visible"),  # a choice; the two with a rubric are for a person
    ]
    assert "PermissionError" in results(root)["output"]
    assert "my lab.ipynb" in printed and "student-000" in printed
    assert results(root)["stdout_visibility"] == "hidden"


@pytest.mark.parametrize("name", ["lab.ipynb", "lab.pdf"])
def test_what_cannot_be_graded_gets_its_reason(root, name):
    (root / "submission" / name).write_text(notebook()[:100], "utf-8")
    gradescope.run_autograder(root)
    assert results(root)["score"] == 0 and ".ipynb" in results(root)["output"]


@linux
def test_a_container_that_cannot_confine_leaves_root(root, monkeypatch, capsys):
    def launcher(confined, **options):
        if confined:
            raise CannotConfineError
        return options

    monkeypatch.setattr(gradescope, "Launcher", launcher)
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    assert gradescope._launcher(root, 300) == {"user": 65534, "megabytes": 300}
    assert "can use the network" in capsys.readouterr().out
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(CannotConfineError):
        gradescope._launcher(root, 300)
