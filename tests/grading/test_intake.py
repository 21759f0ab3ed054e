"""Who sent each file, and which of their files is graded."""

import json
from contextlib import ExitStack, suppress
from dataclasses import replace

import pytest

from labkit.errors import LabkitError
from labkit.grading import intake
from labkit.grading.senders import identify
from labkit.grading.submissions import choose_notebook, code_cells, read_notebook
from tests.grading.classroom import zipped
from tests.grading.course import answer, cells, notebook


@pytest.fixture
def find(tmp_path, lab):
    with ExitStack() as stack:

        def find(files, lab=lab):
            (tmp_path / "all.zip").write_bytes(zipped(files))
            return intake.find_uploads(tmp_path / "all.zip", lab, tmp_path / "out", stack)

        yield find


@pytest.fixture
def choose(find, lab):
    """One student's files, the later the newer."""

    def choose(files):
        (uploads,), _ = find(files)
        aged = [replace(file, saved=sender.attempt) for sender, file in uploads]
        return choose_notebook(intake.notebooks(aged), lab)

    return choose


@pytest.mark.parametrize(
    ("name", "student", "id"),
    [
        ("s1.ipynb", "s1", "s1"),
        ("class/lab (1).IPYNB", "lab (1)", "class/lab (1)"),
        ("s.one_2026_05_01.py", "s.one_2026_05_01", "s.one_2026_05_01"),
        ("class/s1/birds (2).ipynb", "s1", "class/s1"),
        ("de_la_one_123_4567_my_lab_5_2_x.ipynb", "de_la_one_123", "123"),
        ("学生_LATE_88_901_birds-1.ipynb", "学生_88", "88"),
        ("LATE_anon_12_34_birds.ipynb", "anon_12", "anon_12"),
        ("anon_aB3xZ_4567_hw_1_2_x.ipynb", "anon_aB3xZ", "anon_aB3xZ"),
        ("Élève O'Un_77_assignsubmission_file/birds.ipynb", "Élève O'Un_77", "77"),
        ("Élève O'Un_77_assignsubmission_file_/work/a.ipynb", "Élève O'Un_77", "77"),
        ("Élève O'Un_77_assignsubmission_file_birds.ipynb", "Élève O'Un_77", "77"),
        ("HW_1_2023_attempt_2027-01-01-09-00-00_hw.ipynb", "2023", "HW_1_2023"),
        ("901-44 - Student One - Jan 1, 2027 900 AM/a.ipynb", "Student One_901", "901"),
        ("901-44 - Student One - 1 janv. 2027 0900 - a.ipynb", "Student One_901", "901"),
        ("../../up.ipynb", "up", "../../up"),
    ],
)
def test_who_a_file_is_from(name, student, id):
    sender = identify([name], "birds")[name]
    assert (sender.name, sender.id) == (student, id)


def test_brightspace_attempts_are_in_order_of_time():
    times = [
        "Jan 9, 2027 1159 AM",
        "Jan 9, 2027 105 PM",
        "Jan 10, 2027 900 AM",
        "Feb 1, 2027 1201 AM",
    ]
    senders = identify([f"1-2 - Student One - {time}/a.ipynb" for time in times], "birds")
    attempts = [sender.attempt for sender in senders.values()]
    assert attempts == sorted(set(attempts))


def test_strays_clutter_and_the_labs_own_files(find, lab):
    names = ["s1/birds.ipynb", "s1/helpers.py", "s2/birds.py", "s2/helpers.py", "notes.pdf"]
    names += [".DS_Store", "__MACOSX/._s1.ipynb", ".ipynb_checkpoints/s1-checkpoint.ipynb"]
    found, strays = find(dict.fromkeys(names, ""), replace(lab, files=("helpers.py",)))
    assert [sender.name for ((sender, _),) in found] == ["s1", "s2"] and strays == ["notes.pdf"]


@pytest.mark.parametrize(
    "names",
    [
        ["hw_1_2027_s1.ipynb", "hw_1_2027_s2.ipynb"],
        [f"hw_1_{number}_work.ipynb" for number in range(1001, 1005)],
        ["class/birds.ipynb", "class/birds (1).ipynb"],
        ["s1.zip", "s2.ipynb"],
        [f"HW_{user}_attempt_2027-01-01-09-00-00_hw.ipynb" for user in ("a_one", "b_one")],
    ],
)
def test_different_students_are_not_merged_or_dropped(find, names):
    found, strays = find(dict.fromkeys(names, ""))
    assert len({sender.name for ((sender, _),) in found}) == len(names) and not strays


def test_work_is_preferred_to_a_newer_blank_copy(choose):
    blank = cells(gain="...", heights='{\n    "mean": ...,\n}', share="...", way="...")
    file, _, notes = choose({"a_1_9_x.ipynb": notebook(), "a_1_10_x.ipynb": notebook(blank)})
    assert file.name == "a_1_9_x.ipynb" and "a_1_10_x.ipynb" in notes[0]


def test_a_notebook_of_an_earlier_edition_is_pointed_out(choose):
    handed_out = ["load_checks(1, '')", *cells()]
    assert choose({"s1.ipynb": notebook(handed_out)})[2] == []
    earlier = [cell for cell in handed_out if "share" not in cell]
    assert "no cell for share." in choose({"s1.ipynb": notebook(earlier)})[2][0]


def test_the_newest_upload_of_this_lab_is_graded(choose):
    files = {"a_1_9_x.ipynb": notebook(), "a_1_10_x.ipynb": notebook(), "a_1_11_util.py": "x = 1"}
    file, _, notes = choose(files)
    assert file.name == "a_1_10_x.ipynb" and "a_1_9_x.ipynb" in notes[0]


def test_a_students_own_zip_and_a_windows_script_are_read(choose, lab):
    script = "\ufeff" + "".join(f"# %%\n{code}\n\n" for code in cells()).replace("\n", "\r\n")
    _, read, _ = choose({"a_1_9_x.zip": zipped({"work/birds.py": script})})
    assert list(code_cells(read, lab).values()) == cells()


def test_an_answer_in_a_cell_turned_to_text_counts(choose, lab):
    content = json.loads(notebook())
    content["cells"][5]["cell_type"] = "raw"
    assert code_cells(choose({"a.ipynb": json.dumps(content)})[1], lab)[6] == answer("gain")


def test_large_pasted_pictures_and_damaged_outputs_do_no_harm(find):
    picture = "A" * 3_000_000
    parts = [{"cell_type": "markdown", "source": f"![x](data:image/png;base64,{picture}) \ud83d"}]
    parts.append({"cell_type": "code", "source": "1", "outputs": [7], "attachments": None})
    (((_, file),),), _ = find({"a.ipynb": json.dumps({"cells": parts})})
    first, second = read_notebook(file).cells
    assert first.source == "![x](attachment:pasted-1) ?" and second.outputs == []
    assert first.attachments == {"pasted-1": {"image/png": picture}}


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.ipynb", notebook()[:-40], "cannot be read as a notebook"),
        ("a.ipynb", '{"cells": [3]}', "cannot be read as a notebook"),
        ("a.ipynb", "[" * 10**5, "cannot be read as a notebook"),
        ("a.ipynb", "", "cannot be read as a notebook"),
        ("a.py", "print(1)", "not this lab"),
        ("a_1_2_essay.pdf", "", "No .ipynb or .py"),
        ("a_1_2_work.zip", "not a zip", "cannot be read as a zip"),
        ("a.ipynb", " " * 2**21, "over the limit"),
    ],
    ids=range(8),
)
def test_what_cannot_be_graded_has_a_reason(choose, monkeypatch, name, content, reason):
    monkeypatch.setattr(intake, "FILE_MEGABYTES", 1)
    with pytest.raises(LabkitError, match=reason):
        choose({name: content})


def test_a_link_to_the_solutions_is_not_followed(tmp_path, lab):
    with suppress(OSError):
        (tmp_path / "s1.py").symlink_to(lab.path)
    if not (tmp_path / "s1.py").is_symlink():
        pytest.skip("this account may not make links")
    with pytest.raises(LabkitError, match="link"):
        choose_notebook(list(intake.walk(tmp_path)), lab)


def test_nothing_to_grade_is_an_error(find):
    with pytest.raises(LabkitError, match="holds no .ipynb"):
        find({"notes.pdf": "", "submissions.zip": ""})
