"""What the report and feedback say of open models, personal ids, figures and errors."""

import json
import re
import shutil
from types import SimpleNamespace

import pytest

from labkit.course.comparing import BLANK, RIGHT, Verdict
from labkit.grading import batch
from labkit.grading.marking import Answer, Failure, Marks
from labkit.grading.store.answers import read_rubric
from labkit.grading.store.opening import open_to_mark
from tests.grading.classroom import text
from tests.grading.homework import EXERCISES
from tests.support import HERE

CAUSE = Failure(1, 2, "KeyError: 'watter'", "a = 1\nb = mine['watter']")
# Each student's held-out AUC and personal id.
CLASS = {"s1": (0.6, "a"), "s2": (0.8, "b"), "s3": (0.6, "b"), "s4": (0.55, ""), "s5": (None, "c")}


def marks_of(cells, *_):
    student = cells[1].removeprefix("fit = ")
    score, id = CLASS[student]
    verdicts = dict.fromkeys(EXERCISES, RIGHT) | {"sketch": Verdict("unmarked", 0, "")}
    verdicts["expected"] = Verdict("error", 0, "Its cell did not finish.")
    answers = {name: Answer(name) for name in EXERCISES}
    answers["expected"] = Answer("expected", cells=[(2, "expected = b")], failure=CAUSE)
    answers["predictor"] = Answer("predictor", score=score)
    answers["sketch"] = Answer("sketch", group=student, figure=f"AA{student}")
    return Marks(verdicts, Failure(9, 1, "A harmless one", "x"), [], answers, id)


@pytest.fixture
def graded(room, monkeypatch):
    """The homework of every kind. Running it is tested elsewhere, so its marks are given here."""
    for path in (HERE / "course" / "format2").glob("*.csv"):
        shutil.copyfile(path, room.master.with_name(path.name))
    shutil.copyfile(HERE / "course" / "format2" / "orchard.txt", room.master)
    scheme = SimpleNamespace(keys={}, variants=[], unchanged=[], student_id="")
    monkeypatch.setattr(batch, "make_scheme", lambda *_, **__: scheme)
    monkeypatch.setattr(batch, "mark", marks_of)
    room.grade({f"{student}.py": f"fit = {student}" for student in CLASS})
    return room


def test_open_models_are_ranked_and_personal_ids_are_reported(graded):
    report = graded.page("report.html")
    rows = re.findall(r'<tr><td class="number">(\d)</td><td><a [^>]*>(s\d)</a>', report)
    assert rows == [("1", "s2"), ("2", "s1"), ("2", "s3"), ("4", "s4")]
    assert "No personal id: s4." in graded.notices and "shared by s2, s3." in graded.notices
    assert "Gave the same personal id as s3." in report


def test_a_figure_that_is_not_in_the_variable_goes_to_the_marker(graded, monkeypatch):
    def blank_sketch(cells, *_):
        marks = marks_of(cells)
        marks.verdicts["sketch"], marks.answers["sketch"] = BLANK, Answer("sketch")
        return marks

    monkeypatch.setattr(batch, "mark", blank_sketch)
    drawn = {"cell_type": "code", "source": "draw()", "outputs": [{"data": {"image/png": "AAAA"}}]}
    cells = [{"cell_type": "code", "source": "fit = s1"}, text("### Exercise 8"), drawn]
    graded.grade({"s1.ipynb": json.dumps({"cells": cells})})
    assert graded.students()["s1"].answers["sketch"].points is None
    assert "base64,AAAA" in graded.page("feedback/s1.html")


def test_feedback_has_the_costly_error_the_figure_and_the_rubric(graded):
    assert graded.students()["s1"].answers["sketch"].points is None
    with open_to_mark(graded.out) as store:
        compares, _ = read_rubric(store, "sketch")
    graded.decide("s1", "sketch", items=(compares.id,))
    graded.grade({"s1.py": "fit = s1"})
    page = graded.page("feedback/s1.html")
    assert "The error that cost the points, in cell 1" in page and "A harmless one" in page
    assert "The variable <code>expected</code> was looked for" in page
    assert 'src="data:image/png;base64,AAs1"' in page and "Your marker gave 1 / 1.5" in page
    assert "Not earned: Can be read unaided" in page
    assert "Can be read unaided" not in graded.page("feedback/s2.html")  # not marked yet
