"""A run adds to the class, and loses nothing that a person decided."""

import json
import shutil
from dataclasses import replace

import pytest

from labkit.errors import LabkitError
from labkit.grading import batch
from labkit.grading.concerns import concerns
from labkit.grading.store import rubrics
from labkit.grading.store.answers import read_rubric
from labkit.grading.store.opening import open_to_mark
from tests.grading.classroom import FORMAT_1, RIGHT, SLIP, SLOPE, WORDS, notebook, read_csv

WRITTEN = notebook(words="No flipper is that short.")


def test_a_late_notebook_joins_the_class_and_an_old_download_changes_nothing(room):
    first = {"s1.ipynb": SLIP, "s2.ipynb": RIGHT}
    room.grade(first)
    assert room.changes == []
    assert room.grade({"s1.ipynb": RIGHT, "s3.ipynb": SLIP}) == {"s1": 3, "s2": 3, "s3": 1}
    assert list(map(str, room.changes)) == [
        "s1: 1 to 3. New work in s1.ipynb: `extra_mass` 0 to 2.",
        "s3: no score to 1. New work: s3.ipynb.",
    ]
    assert room.grade(first) == {"s1": 3, "s2": 3, "s3": 1} and room.runs == 2


def test_a_corrected_solution_regrades_those_who_are_not_in_the_run(room):
    room.grade({"s1.ipynb": notebook(units='"a"'), "s2.ipynb": RIGHT, "s3.ipynb": RIGHT})
    room.decide("s3", "units", points=0.5, shared=False)
    room.revise('units = "b"', 'units = "a"')
    assert room.grade({"s2.ipynb": RIGHT}) == {"s1": 3, "s2": 2, "s3": 2.5}
    assert str(room.changes[0]) == "s1: 2 to 3. The lab changed: `units` 0 to 1."
    assert room.students()["s3"].status == "awaiting marks"


def test_a_second_file_of_one_name_is_another_student_and_renames_nobody(room):
    room.grade({"a/lab5.ipynb": WRITTEN})
    room.decide("lab5", WORDS, points=1)
    assert room.grade({"b/lab5.ipynb": SLIP}) == {"lab5": 4, "b/lab5": 1}
    both = {"download/a/lab5.ipynb": WRITTEN, "download/b/lab5.ipynb": SLIP}
    assert room.grade(both) == {"lab5": 4, "b/lab5": 1}
    assert "May be the same person as b/lab5" in room.page("report.html")


def test_a_changed_surname_keeps_its_marks(room):
    room.grade({"onestudent_123_4567_hw.ipynb": WRITTEN})
    room.decide("onestudent_123", WORDS, points=1)
    assert room.grade({"twostudent_123_4567_hw.ipynb": WRITTEN}) == {"twostudent_123": 4}
    assert [page.name for page in (room.out / "feedback").iterdir()] == ["twostudent_123.html"]


def test_a_mark_on_a_changed_answer_stays_but_is_not_final(room):
    room.grade({"s1.ipynb": notebook(SLOPE, words="First.")})
    room.decide("s1", "extra_mass", points=1.5, comment="Nearly.")
    room.decide("s1", WORDS, points=1)
    assert room.grade({"s1.ipynb": notebook(SLOPE, words="Second.")}, again=True) == {"s1": 3.5}
    answers = room.students()["s1"].answers
    assert answers["extra_mass"].is_final and not answers[WORDS].is_final
    page = room.page("feedback/s1.html")
    assert "so far" in page and "Your marker's comment</div><p>Nearly." in page


def test_late_work_gets_its_groups_decision_but_not_one_students(room):
    room.grade({"s1.ipynb": SLIP})
    room.decide("s1", "extra_mass", points=1)
    room.decide("s1", "units", points=0, shared=False)
    assert room.grade({"s2.ipynb": notebook(f"1 * {SLOPE}")}) == {"s1": 1, "s2": 2}


def test_the_rubric_follows_the_master_and_keeps_a_markers_changes(room):
    def with_rubric(rubric):
        room.revise("written=True", f"written=True, rubric={rubric}")
        return room.grade({"s1.ipynb": WRITTEN})["s1"]

    with_rubric({"Zero": 0.5, "Outside": 0.5})
    with open_to_mark(room.out) as store:
        zero, outside = read_rubric(store, WORDS)
        rubrics.edit_item(store, WORDS, zero, replace(zero, points=0.25), "marker-1")
    room.decide("s1", WORDS, items=(zero.id, outside.id))
    assert with_rubric({"Zero": 0.5, "Outside": 0.5}) == 3.75
    assert with_rubric({"Zero": 0.5, "Outside": 1.5}) == 4.75 and "now out of 2" in room.notices
    assert with_rubric({"Zero": 0.5, "Beyond": 1.5}) == 4.75 and "has left" in room.notices
    with open_to_mark(room.out) as store:
        rubrics.delete_item(store, WORDS, outside, "marker-1")
    assert room.students()["s1"].score == 3.25
    assert with_rubric({"Zero": 0.125}) == 3.125  # written.csv has more than that, from before


def test_marks_from_a_run_that_was_cut_short_are_not_final_or_kept(room, monkeypatch):
    mark = batch.mark
    monkeypatch.setattr(batch, "mark", lambda *given: replace(mark(*given), provisional=True))
    room.grade({"s1.ipynb": RIGHT})
    assert room.students()["s1"].status == "provisional"
    monkeypatch.setattr(batch, "mark", mark)
    room.grade({"s1.ipynb": RIGHT})
    assert room.students()["s1"].status == "graded" and room.runs == 2


def test_similar_answers_are_paired_and_cost_nothing(room):
    copied = "The line is fitted to flippers of 170 to 230 mm, so a flipper of no length lies far "
    copied += "outside what was seen and the intercept only anchors the line."
    code = "(\n  fit.predict(pd.DataFrame({'flipper_length_mm': [213.5]})).iloc[0]\n"
    code += "  - fit.predict(pd.DataFrame({'flipper_length_mm': [203.5]})).iloc[0]\n"
    code += "  + 0 * len('mine'))"
    code = code.replace("pd.", "__import__('pandas').")
    work = [notebook(code, words=copied), notebook(words=copied.replace("far", "well"))]
    work += [notebook(code, words="It is not."), WRITTEN, WRITTEN]
    scores = room.grade({f"s{number}.ipynb": text for number, text in enumerate(work, 1)})
    with open_to_mark(room.out) as store:
        pairs = list(map(tuple, store.query("SELECT exercise, first, second FROM similar")))
    assert pairs == [("extra_mass", 1, 3), (WORDS, 1, 2)] and set(scores.values()) == {3}


@pytest.fixture
def old(room):
    shutil.copytree(FORMAT_1 / "marks", room.out, copy_function=shutil.copyfile)
    return room


def assert_is_whole(room):
    """Everything in the frozen grades.csv and written.csv is still there."""
    students = room.students()
    for row in read_csv(FORMAT_1 / "marks" / "grades.csv"):
        student = students[row["student"]]
        assert student.score == (float(row["score"]) if row["score"] else None)
        assert student.work.result.reason == row["reason"]
    kept = ["student", "answer", "mark", "comment", "note", "marker"]
    rows = [[row[column] for column in kept] for row in read_csv(room.out / "written.csv")]
    for row in read_csv(FORMAT_1 / "marks" / "written.csv"):
        assert [row[column] for column in kept] in rows
    assert students["studentthree_103"].status == "awaiting marks"  # it had changed
    assert "That is for 1 mm" in room.page("feedback/studenttwo_102.html")
    with open_to_mark(room.out) as store:
        state = json.loads((FORMAT_1 / "marks" / ".labkit" / "state.json").read_bytes())
        assert store.setting("seed") == state["seed"]


def test_a_format_1_folder_migrates_whole_with_one_late_notebook(old):
    with pytest.raises(LabkitError, match="Run labkit grade on it once"), open_to_mark(old.out):
        pass
    scores = old.grade({"student-007.ipynb": notebook(words="Gone from the last run.")})
    assert len(scores) == 7 and scores["student-007"] == 4
    assert_is_whole(old)
    assert "studentone_101_9001_feedback.html" in old.zip_names()


def test_a_format_1_folder_migrates_whole_with_its_class(old):
    assert old.grade(FORMAT_1 / "handed-in")["student-007"] is None and old.changes == []
    old.grade({"student-007.ipynb": notebook(words="Gone from the last run.")})
    assert_is_whole(old)
    assert len(old.students()) == 7
    assert [s.label for s in concerns(list(old.students().values()))] == [
        "studentfive_105",
        "studentthree_103",
    ]


def test_a_newer_folder_and_another_labs_are_refused(room):
    room.grade({"s1.ipynb": RIGHT})
    for state, message in [({"format": 3}, "Upgrade"), ({"format": 2, "lab": "x"}, "grades of x")]:
        (room.out / ".labkit" / "state.json").write_text(json.dumps(state), encoding="utf-8")
        with pytest.raises(LabkitError, match=message):
            room.grade({"s1.ipynb": RIGHT})
