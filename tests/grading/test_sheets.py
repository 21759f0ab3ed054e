"""Marking in written.csv."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labkit.errors import LabkitError, LabkitWarning
from labkit.grading.sheets import as_text, read_sheet, write_sheet
from tests.grading.classroom import WORDS, notebook, read_csv, write_csv

ANSWERS = {"007": "=1+1, then; more\nlines", "s2": "Heavier (né).", "s3": "", "学生": "更重"}


def handed_in(answers):
    return {f"{student}.ipynb": notebook(words=words) for student, words in answers.items()}


def save_as_excel(path, rows):
    """As a German Excel does: semicolons, its own code page, and no leading zeros."""
    write_csv(path, [row | {"student": row["student"].lstrip("0")} for row in rows], ";", "cp1252")


def test_marks_survive_excel_a_subset_and_a_changed_answer(room):
    sheet = room.out / "written.csv"
    room.grade(handed_in(ANSWERS))
    rows = read_csv(sheet)
    assert rows[0]["answer"].startswith("'=")
    for row, mark in zip(rows, ["0,5", "0", "", "1"]):
        row.update(mark=mark, comment="- Good, clear" * (mark == "1"), marker="TA 1")
    save_as_excel(sheet, rows[::-1])
    with pytest.warns(LabkitWarning, match="save it as CSV UTF-8"):
        scores = room.grade(handed_in({"s2": "Lighter."}))
    assert scores == {"007": 3.5, "s2": 3, "s3": 3, "学生": 4}
    students = room.students()
    assert students["学生"].answers[WORDS].comment == "- Good, clear"
    assert [s.status for s in students.values()] == ["graded", "awaiting marks", "graded", "graded"]

    rows = read_csv(sheet)
    assert (rows[0]["student"], rows[0]["marker"]) == ("007", "TA 1")
    assert "changed after it was marked" in rows[1]["note"]
    write_csv(sheet, [row | {"note": ""} for row in rows])
    room.grade(handed_in({"s3": ""}))
    assert room.students()["s2"].status == "graded"


def test_the_sheet_and_the_desk_do_not_undo_each_other(room):
    work, sheet = handed_in(dict.fromkeys(["s1", "s2", "s3"], "Words.")), room.out / "written.csv"
    room.grade(work)
    rows = read_csv(sheet)
    room.decide("s1", WORDS, points=1)
    room.decide("s2", WORDS, points=1)
    write_csv(sheet, [row | {"mark": mark} for row, mark in zip(rows, ["", "0.25", "0.5"])])
    assert room.grade(work) == {"s1": 4, "s2": 4, "s3": 3.5}
    assert "row of s2" in room.notices and "says 0.25" in room.notices
    # The spreadsheet was left open, and is saved again with a second thought.
    write_csv(sheet, [row | {"mark": mark} for row, mark in zip(rows, ["", "", "0.75"])])
    assert room.grade(work) == {"s1": 4, "s2": 4, "s3": 3.75}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"mark": "4"}, "not a mark from 0 to 1"),
        ({"mark": "02-Jan"}, "not a mark"),
        ({"id": ""}, "id was changed"),
        ({"id": "v9-0000000000000000-00000000"}, "Upgrade"),
    ],
)
def test_a_bad_sheet_is_refused_and_left_alone(room, change, message):
    room.grade(handed_in({"s1": "Heavier."}))
    sheet = room.out / "written.csv"
    save_as_excel(sheet, [row | change for row in read_csv(sheet)])
    before = sheet.read_bytes()
    with pytest.raises(LabkitError, match=message):
        room.grade(handed_in(ANSWERS))
    assert sheet.read_bytes() == before


def test_a_deleted_column_does_not_delete_the_comments(room):
    room.grade(handed_in({"s1": "Heavier."}))
    rows = read_csv(room.out / "written.csv")
    del rows[0]["comment"]
    write_csv(room.out / "written.csv", rows)
    with pytest.raises(LabkitError, match="lost its column `comment`"):
        room.grade(handed_in({"s1": "Heavier."}))


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=30))
def test_any_answer_stays_one_cell_of_text(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    write_sheet(path, [["id", "answer", "mark"], ["a", as_text(text), "1"]])
    first, cell, last = read_sheet(path)[0][1]
    assert (first, last) == ("a", "1") and not cell.lstrip().startswith(tuple("=+-@"))
