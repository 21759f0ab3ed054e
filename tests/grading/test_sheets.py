"""The written-answer sheet, and gradebooks."""

import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labkit.course.comparing import RIGHT
from labkit.errors import LabkitError, LabkitWarning
from labkit.grading.gradebooks import read_gradebook
from labkit.grading.marking import Marks
from labkit.grading.results import Result
from labkit.grading.sheets import as_text, read_sheet, write_sheet
from labkit.grading.written import merge_marks
from tests.grading.course import FULL


def result(student, lms_id="", words=""):
    """Six points of nine, before the written answer."""
    marks = Marks(dict.fromkeys(FULL, RIGHT))
    return Result(student, lms_id, marks=marks, written={"words": words})


def read(path, sep=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=sep))


def save_as_excel(path, rows):
    """As a German Excel does: semicolons, its own code page, and no leading zeros."""
    with path.open("w", encoding="cp1252", errors="replace", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(row | {"student": row["student"].lstrip("0")} for row in rows)


@pytest.fixture
def merge(tmp_path, lab):
    (tmp_path / ".labkit").mkdir()

    def merge(answers):
        results = [result(student, words=words) for student, words in answers.items()]
        merge_marks(tmp_path, lab, results)
        return {one.student: one for one in results}

    return merge


ANSWERS = {"007": "=1+1, then; more\nlines", "王芳": "更重", "ana": "Heavier (né).", "bo": ""}


def test_marks_survive_excel_a_subset_and_a_changed_answer(merge, tmp_path, lab):
    sheet, first = tmp_path / "written.csv", merge(ANSWERS)
    assert [one.status(lab) for one in first.values()] == ["awaiting marks"] * 3 + ["graded"]
    rows = read(sheet)
    assert rows[0]["answer"].startswith("'=")
    for row, mark in zip(rows, ["1,5", "3", "0", ""]):
        row.update(mark=mark, comment="Good, clear" * (mark == "3"), marker="JL")
    save_as_excel(sheet, rows[::-1])
    with pytest.warns(LabkitWarning, match="save it as CSV UTF-8"):
        merge({"ana": ANSWERS["ana"]})
    again = merge(ANSWERS | {"ana": "Lighter."})
    assert [one.score(lab) for one in again.values()] == [7.5, 9, 6, 6]
    assert again["王芳"].comments == {"words": "Good, clear"}
    assert [bool(one.notes) for one in again.values()] == [False, False, True, False]
    assert [(row["student"], row["marker"]) for row in read(sheet)[:2]] == [
        ("007", "JL"),
        ("王芳", "JL"),
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"mark": "4"}, "not a mark from 0 to 3"),
        ({"mark": "02-Jan"}, "not a mark"),
        ({"id": ""}, "id was changed"),
        ({"id": "v9-0000000000000000-00000000"}, "Upgrade"),
    ],
)
def test_a_bad_sheet_is_refused_and_left_alone(merge, tmp_path, change, message):
    merge({"ana": "Heavier."})
    sheet = tmp_path / "written.csv"
    save_as_excel(sheet, [row | change for row in read(sheet)])
    before = sheet.read_bytes()
    with pytest.raises(LabkitError, match=message):
        merge(ANSWERS)
    assert sheet.read_bytes() == before


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=30))
def test_any_answer_stays_one_cell_of_text(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    write_sheet(path, [["id", "answer", "mark"], ["a", as_text(text), "1"]])
    first, cell, last = read_sheet(path)[0][1]
    assert (first, last) == ("a", "1") and not cell.lstrip().startswith(tuple("=+-@"))


CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7),Birds and Trees (8),Final Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,18.00,(read only)
"Cruz, Ana",11,007,acruz,A,4.00,,80
"Li, Bo",12,008,bli@school.example,A,3.00,,60
"Roe, Cy",13,009,croe,A,2.00,1.00,40
"""
MOODLE = """ID;Vollständiger Name;Status;Bewertung;Bestwertung;Bewertung kann geändert werden
Teilnehmer/in11;Ana Cruz;Abgegeben;5,00;10,00;Ja
Teilnehmer/in12;Bo Li;Keine Abgabe;5,00;10,00;Ja
"""


def test_canvas_is_filled_by_id_or_login_and_scaled(tmp_path, lab):
    path = tmp_path / "canvas.csv"
    path.write_text(CANVAS, encoding="utf-8")
    results = [
        result("cruzana_11", "11"),
        result("BLi"),
        Result("c", "13", reason="?"),
        result("x"),
    ]
    note = read_gradebook(path, lab, None).fill(results, lab, tmp_path / "out.csv")
    filled, given_rows = read(tmp_path / "out.csv"), read(path)
    assert [row.pop("Birds and Trees (8)") for row in filled][2:] == ["12", "12", "1.00"]
    assert all(row.items() < old.items() for row, old in zip(filled, given_rows, strict=True))
    assert "scaled" in note and note.endswith("for x.")
    path.write_text(CANVAS.replace("Quiz (7)", " Quiz (7) "), encoding="utf-8")
    assert read_gradebook(path, lab, "quiz").column == 5
    with pytest.raises(LabkitError, match=r"--column.*Quiz \(7\)"):
        read_gradebook(path, lab, "Lab 9")


def test_a_translated_moodle_worksheet_is_filled(tmp_path, lab):
    path = tmp_path / "moodle.csv"
    path.write_text(MOODLE, encoding="utf-8-sig")
    read_gradebook(path, lab, None).fill([result("Ana Cruz_11", "11")], lab, tmp_path / "out.csv")
    assert [row["Bewertung"] for row in read(tmp_path / "out.csv", ";")] == ["6,67", "5,00"]


def test_some_other_sheet_is_refused(lab):
    with pytest.raises(LabkitError, match="neither a Canvas"):
        read_gradebook(lab.path.parent / "data" / "trees.csv", lab, None)
