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
from tests.grading.course import cells, notebook

linux = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")


@pytest.fixture(scope="module")
def exported(lab, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "autograder.zip"
    done = CliRunner().invoke(main, ["export", "gradescope", str(lab.path), "--out", str(path)])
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
        assert "lab/data/trees.csv" in archive.namelist()
    with zipfile.ZipFile(next(root.glob("source/*.whl"))) as wheel:
        assert "labkit/bundled/data/penguins.csv" in wheel.namelist()
        assert not [name for name in wheel.namelist() if "bundled/notebooks" in name]


@linux
def test_the_scripts_grade_a_submission_and_print_notes(root, launcher):
    if not launcher.confined:
        pytest.skip("this system cannot confine")
    shutil.copy(root / "source" / "run_autograder", root)
    (root / "submission" / "my lab.ipynb").write_text(notebook(cells(gain="0.497")), "utf-8")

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
        (0, 2, "visible"),
        (2, 2, "visible"),
        (1, 1, "after_published"),
        (1, 1, "visible"),
    ]
    assert "my lab.ipynb" in printed and "`gain`" in printed
    assert results(root)["stdout_visibility"] == "hidden"


def test_a_damaged_file_gets_its_reason(root):
    (root / "submission" / "lab.ipynb").write_text(notebook()[:100], "utf-8")
    gradescope.run_autograder(root)
    assert results(root)["score"] == 0 and "lab.ipynb" in results(root)["output"]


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
