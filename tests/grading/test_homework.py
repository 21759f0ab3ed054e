"""A homework with every kind of exercise gives each of thirty submissions the marks it deserves."""

import base64
import io
import json
import os
import shutil
import subprocess
import sys
from dataclasses import asdict, replace

import pytest
from PIL import Image

from labkit.course.handout import stored_keys, student_notebook
from labkit.course.master import read_lab
from labkit.course.notebooks import as_bytes
from labkit.grading.marking import Marks, mark
from labkit.grading.replay import make_scheme
from labkit.publishing.verifying import verify
from tests.grading.homework import CLASS, cells, deserved
from tests.support import HERE

FROZEN = HERE / "course" / "format2"


@pytest.fixture(scope="module")
def homework(tmp_path_factory):
    folder = tmp_path_factory.mktemp("homework") / "course"
    shutil.copytree(FROZEN, folder, copy_function=shutil.copyfile)
    return read_lab((folder / "orchard.txt").rename(folder / "orchard.py"))


@pytest.fixture(scope="module")
def marks(homework, launcher):
    scheme = replace(make_scheme(homework, launcher, seed=5), least_seconds=0)
    return {
        style: mark(
            dict(enumerate(cells(style), 1)), scheme, launcher, 2 if style == "hangs" else 30
        )
        for style in CLASS
    }


@pytest.fixture(scope="module")
def executed(homework):
    return verify(homework)


def test_each_submission_gets_the_marks_worked_out_beforehand(marks):
    assert len(marks) == 30
    for style, found in marks.items():
        credits = {name: verdict.credit for name, verdict in found.verdicts.items()}
        assert credits == pytest.approx(deserved(style), abs=5e-4), (style, found.verdicts)


@pytest.mark.parametrize(
    ("style", "name", "said"),
    [
        ("forgets factor", "fit", "not a quantity"),
        ("forgets factor", "expected", "follows rightly from your own `fit`"),
        ("copies a coefficient", "expected", "such as a coefficient"),
        ("types the answers", "variance", "it is typed in"),
        ("uses the whole orchard", "picture", "Use `mine`."),
        ("swaps the axes", "picture", "axes are swapped"),
        ("swaps the axes", "odds", "odds against"),
        ("plots another variable", "picture", "x axis shows the wrong variable"),
        ("plots another variable", "odds", "needs a `return`"),
        ("labels nothing", "picture", "needs a label"),
        ("raises errors", "odds", "NameError: name 'q'"),
        ("raises errors", "predictor", "KeyError: 'rain'"),
        ("hangs", "odds", "did not finish"),
        ("gives the wrong shapes", "picture", "asks for a plot"),
        ("gives the wrong shapes", "predictor", "5 predictions for 80 rows"),
        ("misspells the model", "expected", "the cause, in cell 4"),
    ],
)
def test_the_feedback_names_the_cause(marks, style, name, said):
    assert said in marks[style].verdicts[name].message


def test_what_the_marking_desk_is_given(marks):
    best, slip, broken = (
        marks[s] for s in ("as the solution", "forgets factor", "misspells the model")
    )
    assert (best.student_id, marks["types the answers"].student_id) == ("student-000", "")
    assert len({found.version for found in marks.values()}) > 6
    assert best.verdicts["sketch"].status == "unmarked"
    for name in ("picture", "sketch"):
        assert max(Image.open(io.BytesIO(base64.b64decode(best.answers[name].figure))).size) == 560
    assert best.answers["predictor"].score == pytest.approx(
        0.7822124
    )  # R, by the Mann-Whitney count
    assert best.answers["grade"].text == "(b) AB"
    assert slip.answers["expected"].follows == ["fit"]
    assert slip.answers["expected"].cells == [(5, cells("forgets factor")[4])]
    assert slip.answers["fit"].group == marks["makes two mistakes"].answers["fit"].group
    assert slip.answers["fit"].group != best.answers["fit"].group
    assert broken.answers["expected"].failure.cell == 4
    assert broken.answers["variance"].failure is None
    assert Marks.from_dict(json.loads(json.dumps(asdict(broken)))) == broken


def test_a_tick_means_marks(homework, executed, marks, tmp_path):
    notebook = student_notebook(homework, stored_keys(homework, executed))
    (tmp_path / "orchard.ipynb").write_bytes(as_bytes(notebook))
    shutil.copyfile(FROZEN / "orchard.csv", tmp_path / "orchard.csv")
    environment = os.environ | {"PYTHONPATH": str(HERE.parent), "MPLBACKEND": "Agg"}
    environment["IPYTHONDIR"] = str(tmp_path / "ipython")
    command = [sys.executable, "-m", "tests.grading.homework", "orchard.ipynb"]
    done = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    for style, statuses in json.loads(done.stdout).items():
        for name, verdict in marks[style].verdicts.items():
            if marks[style].answers[name].follows:  # which only grading can tell
                assert statuses[name] == "wrong", (style, name)
            elif name == "sketch" or marks[style].answers[name].score is not None:
                assert statuses[name] in ("hidden", "blank"), (style, name)
            else:
                assert statuses.get(name, "error") == verdict.status, (style, name)


def test_no_held_out_row_or_outcome_reaches_a_student(homework, executed):
    task = stored_keys(homework, executed)["predictor"].expected
    assert set(task) == {"kind", "score", "outcome", "levels", "rows"}
    assert "blight" not in task["rows"] and homework.files == ("orchard.csv",)
    held_out = (FROZEN / "next-year.csv").read_text("utf-8")
    assert not any(",".join(map(str, row)) in held_out for row in zip(*task["rows"].values()))
