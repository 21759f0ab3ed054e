"""Each system's download, its gradebook, and the zip of feedback that goes back."""

import pytest

from labkit.errors import LabkitError
from labkit.grading.outputs import write_outputs
from labkit.grading.results import Adjustment
from labkit.grading.store.opening import open_to_mark
from labkit.grading.students import adjust
from tests.grading.classroom import RIGHT, SLIP, WORDS, WRONG, notebook

CANVAS = """Student,ID,SIS Login ID,Section,Quiz (7),hw (55),Final Score
,,,,,Manual Posting,
    Points Possible,,,,5.00,4.00,(read only)
"One, Student",123,s1,A,4.00,,80
"Two, Élève",124,s2@school.example,A,3.00,2.50,60
"Three, Student",125,s3,A,2.00,EX,40
"Four, Student",126,s4,A,1.00,,20
"""
TWO_NAMES = """LastName,FirstName,ID,SIS Login ID,Section,Quiz (7),hw (55),Final Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,4.00,(read only)
One,Student,123,s1,A,4.00,,80
Two,Élève,124,s2@school.example,A,3.00,2.50,60
Three,Student,125,s3,A,2.00,EX,40
Four,Student,126,s4,A,1.00,,20
"""
FILES = {
    "onestudent_LATE_123_4567_hw-1.ipynb": RIGHT,
    "twoélève_124_4568_hw.ipynb": RIGHT,
    "threestudent_125_4569_hw.ipynb": WRONG,
}
MOODLE = "Identifier,Full name,Status,Group,Grade,Maximum Grade,Feedback comments\n" + "".join(
    f"Participant {id},Student {id},Submitted,Team {team},,4.00,\n"
    for id, team in {11: "A", 12: "A", 13: "B", 14: "B"}.items()
)
GERMAN = """ID;Vollständiger Name;Status;Bewertung;Bestwertung;Bewertung kann geändert werden
Teilnehmer/in11;Studentin Eins;Abgegeben;;10,00;Ja
Teilnehmer/in12;Student Zwei;Keine Abgabe;5,00;10,00;Ja
"""


def grades(room):
    return room.column("hw (55)")[2:]


@pytest.mark.parametrize("gradebook", [CANVAS, TWO_NAMES], ids=["one name", "two names"])
def test_canvas_keeps_what_a_person_entered(room, gradebook):
    room.grade(FILES, gradebook=gradebook)
    assert grades(room) == ["3", "2.50", "EX", ""]
    assert room.column("Quiz (7)")[2:] == ["4.00", "3.00", "2.00", "1.00"]
    assert "twoélève_124 has 2.5, not 3" in room.notices
    assert "threestudent_125 has EX, not 0" in room.notices
    assert "no score: Four Student_126" in room.notices
    assert "Handed in nothing" in room.page("report.html")
    assert room.zip_names() == [
        "onestudent_LATE_123_4567_feedback.html",
        "threestudent_125_4569_feedback.html",
        "twoélève_124_4568_feedback.html",
    ]
    room.grade(FILES, replace_marks=True)
    assert grades(room) == ["3", "3", "EX", ""]


def test_another_assignments_download_does_not_rename_the_feedback(room):
    room.grade({"onestudent_123_4567_hw.ipynb": RIGHT})
    assert room.grade({"onestudent_LATE_123_9999_other.py": "x = 1"}) == {"onestudent_123": 3}
    assert room.zip_names() == ["onestudent_123_4567_feedback.html"]
    assert not room.students()["onestudent_123"].work.late


def test_a_score_that_labkit_wrote_is_replaced_in_the_next_download(room):
    room.grade(FILES, gradebook=CANVAS)
    room.decide("onestudent_123", WORDS, points=1)
    room.grade(FILES, gradebook=CANVAS.replace("4.00,,80", "4.00,3.00,80"))
    assert grades(room)[0] == "4"


def test_penalties_and_excuses_reach_the_gradebook_and_survive_a_rerun(room):
    room.grade(FILES, gradebook=CANVAS.replace("5.00,4.00", "5.00,20.00"))
    students = room.students()
    with open_to_mark(room.out) as store:
        adjust(store, students["onestudent_123"], Adjustment(25, is_percent=True), "marker-1")
        adjust(store, students["Four Student_126"], Adjustment(excused=True), "marker-1")
    room.grade({"fourstudent_126_4600_hw.ipynb": RIGHT}, again=True)
    assert grades(room) == ["10", "2.50", "EX", "EX"] and "scaled" in room.notices
    assert "late penalty of 1 point" in room.page("feedback/onestudent_123.html")


def test_files_that_students_named_are_matched_to_one_row_or_reported(room):
    names = ["S1.ipynb", "late/Student Four.ipynb", "student.ipynb"]
    room.grade(dict.fromkeys(names, RIGHT), gradebook=CANVAS)
    assert grades(room) == ["3", "2.50", "EX", "3"] and "no row for student." in room.notices


def test_a_canvas_group_is_reported_and_filled_from_a_roster(room):
    work = {"teama_123_4567_hw.ipynb": RIGHT}
    room.grade(work, gradebook=CANVAS)
    assert grades(room)[3] == "" and "--roster" in room.notices
    room.grade(work, roster="name,login_id,group\nStudent One,s1,A\nStudent Four,s4,A\n")
    assert grades(room)[3] == ""  # a plain group may be a tutorial
    room.grade(work, roster="name,login_id,group_name\nStudent One,s1,A\nStudent Four,s4,A\n")
    assert grades(room) == ["3", "2.50", "EX", "3"]


def test_a_moodle_teams_grade_goes_to_its_members(room):
    folders = {"Team A_13_assignsubmission_file": RIGHT, "Team B_12_assignsubmission_file": WRONG}
    room.grade({f"{name}/hw.ipynb": work for name, work in folders.items()}, gradebook=MOODLE)
    assert room.column("Grade") == ["3", "3", "0", "0"]
    assert room.zip_names() == [f"{folder}/feedback.html" for folder in folders]


def test_a_moodle_team_that_the_worksheet_lacks_is_given_to_nobody(room):
    room.grade({"Team C_13_assignsubmission_file/hw.ipynb": RIGHT}, gradebook=MOODLE)
    assert room.column("Grade") == [""] * 4 and "no row for Team C_13" in room.notices


def test_moodles_comments_are_filled_unless_a_person_wrote_there(room):
    work = {f"Student {id}_{id}_assignsubmission_file/hw.ipynb": SLIP for id in (11, 12)}
    room.grade(work, gradebook=MOODLE.replace(",4.00,\n", ",4.00,See me.\n", 1))
    room.decide("Student 12_12", "extra_mass", points=1, comment="Per 10 mm <b>")
    uploaded = (room.out / "gradebook-filled.csv").read_text(encoding="utf-8-sig")
    room.grade(work, gradebook=uploaded)
    first, second, *_ = room.column("Feedback comments")
    assert first == "See me." and room.column("Grade")[:2] == ["1", "2"]
    assert second.startswith("Score: 2 of 4.") and "1 of 2. Per 10 mm &lt;b&gt;" in second


def test_a_column_added_to_a_moodle_worksheet_is_left_alone(room):
    added = MOODLE.replace("comments\n", "comments,Year\n").replace(",\n", ",,2027\n")
    room.grade({"Student 11_11_assignsubmission_file/hw.ipynb": RIGHT}, gradebook=added)
    assert room.column("Grade")[0] == "3" and room.column("Feedback comments")[0][:8] == "Score: 3"


def test_a_translated_moodle_worksheet_is_filled(room):
    room.grade({"Studentin Eins_11_assignsubmission_file/hw.ipynb": RIGHT}, gradebook=GERMAN)
    assert room.column("Bewertung", sep=";") == ["7,5", "5,00"]
    assert room.column("Bewertung kann geändert werden", sep=";") == ["Ja", "Ja"]


@pytest.mark.parametrize(
    ("files", "scores"),
    [
        (
            {
                "anon_aB3xZ_4567_hw.ipynb": RIGHT,
                "LATE_anon_Qq81n_4570_hw.ipynb": WRONG,
                "anon_Qq81n_4571_hw-1.ipynb": RIGHT,
            },
            {"anon_Qq81n": 3, "anon_aB3xZ": 3},
        ),
        (
            {
                "HW_1_20231001_attempt_2027-01-01-09-00-00_hw.ipynb": WRONG,
                "HW_1_20231001_attempt_2027-01-02-09-00-00_hw.ipynb": RIGHT,
                "HW_1_20231001_attempt_2027-01-02-09-00-00.txt": "A receipt.",
                "HW_1_20231002_attempt_2027-01-01-09-05-00_hw.ipynb": WRONG,
                "HW_1_20231003_attempt_2027-01-01-09-06-00_hw.ipynb": WRONG,
            },
            {"20231001": 3, "20231002": 0, "20231003": 0},
        ),
        (
            {
                "90001-4455 - Student One - Jan 9, 2027 900 AM/hw.ipynb": WRONG,
                "90001-4455 - Student One - Jan 10, 2027 1159 PM/hw.ipynb": RIGHT,
                "90002-4455 - Student Two - Jan 1, 2027 905 AM/my homework.ipynb": RIGHT,
            },
            {"Student One_90001": 3, "Student Two_90002": 3},
        ),
    ],
    ids=["Canvas, anonymous", "Blackboard", "Brightspace"],
)
def test_each_students_last_attempt_counts(room, files, scores):
    assert room.grade(files) == scores


def test_work_that_came_by_mail_is_not_in_canvass_zip(room):
    room.grade(FILES | {"s4.ipynb": notebook()}, gradebook=CANVAS)
    with open_to_mark(room.out) as store:
        assert any("no page for s4" in notice for notice in write_outputs(store)[1])
    assert len(room.zip_names()) == 3 and grades(room)[3] == "3"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gradebook": "kind;height\noak;3,5\nelm;4\n"}, "neither a Canvas"),
        ({"gradebook": CANVAS, "column": "Lab 9"}, r"--column.*Quiz \(7\)"),
        ({"gradebook": CANVAS.replace(",124,", ",123,")}, "two rows for 123"),
        ({"gradebook": MOODLE + "Total,,,,,16,\n"}, "no participant's: 'Total'"),
        ({"gradebook": MOODLE.replace("4.00", "", 1)}, "no maximum grade"),
        ({"roster": "name,login\n"}, "lists nobody"),
        ({"roster": "kind,height\noak,3\n"}, "not a class list"),
    ],
)
def test_a_sheet_that_cannot_be_used_is_refused_before_the_run(room, options, message):
    with pytest.raises(LabkitError, match=message):
        room.grade(FILES, **options)
    assert not room.out.exists()
