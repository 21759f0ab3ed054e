import io
import json
import zipfile
from contextlib import ExitStack

import pytest

from labkit.errors import LabkitError
from labkit.grading import intake
from labkit.grading.submissions import choose_notebook, code_cells
from tests.grading.course import answer, cells, notebook


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture
def find(tmp_path):
    with ExitStack() as stack:

        def find(files):
            (tmp_path / "all.zip").write_bytes(zipped(files))
            return intake.find_submissions(tmp_path / "all.zip", "birds", tmp_path / "out", stack)

        yield find


@pytest.mark.parametrize(
    ("name", "student", "lms_id"),
    [
        ("ana.ipynb", "ana", ""),
        ("class/lab (1).IPYNB", "lab (1)", ""),
        ("j.smith_2026_05_01.py", "j.smith_2026_05_01", ""),
        ("class/ana/birds (2).ipynb", "ana", ""),
        ("de_la_cruz_123_4567_my_lab_5_2_x.ipynb", "de_la_cruz_123", "123"),
        ("王芳_LATE_88_901_birds-1.ipynb", "王芳_88", "88"),
        ("LATE_anon_12_34_birds.ipynb", "anon_12", "12"),
        ("Zoë O'Neil_77_assignsubmission_file/birds.ipynb", "Zoë O'Neil_77", "77"),
        ("Zoë O'Neil_77_assignsubmission_file_/work/a.ipynb", "Zoë O'Neil_77", "77"),
        ("Zoë O'Neil_77_assignsubmission_file_birds.ipynb", "Zoë O'Neil_77", "77"),
        ("../../up.ipynb", "up", ""),
    ],
)
def test_who_a_file_is_from(find, name, student, lms_id):
    (found,), _ = find({name: ""})
    assert (found.student, found.lms_id) == (student, lms_id)


def test_strays_clutter_and_lookalikes(find):
    names = ["ana.ipynb", "Ana (1).ipynb", "a/lab.py", "b/lab.py", "notes.pdf", ".DS_Store"]
    names += ["__MACOSX/._ana.ipynb", ".ipynb_checkpoints/ana-checkpoint.ipynb"]
    found, strays = find(dict.fromkeys(names, ""))
    assert [one.student for one in found] == ["Ana (1)", "a/lab", "ana", "b/lab"]
    assert strays == ["notes.pdf"] and intake.lookalikes(found) == [["Ana (1)", "ana"]]


@pytest.mark.parametrize(
    "names",
    [
        ["hw_1_2027_ana.ipynb", "hw_1_2027_bo.ipynb"],
        [f"hw_1_{number}_work.ipynb" for number in range(1001, 1005)],
        ["class/birds.ipynb", "class/birds (1).ipynb"],
        ["ana.zip", "bo.ipynb"],
    ],
)
def test_different_students_are_not_merged_or_dropped(find, names):
    found, strays = find(dict.fromkeys(names, ""))
    assert len(found) == len(names) and not strays


def test_work_is_preferred_to_a_newer_blank_copy(find, lab):
    blank = cells(gain="...", heights='{\n    "mean": ...,\n}', share="...", way="...")
    found, _ = find({"a_1_9_x.ipynb": notebook(), "a_1_10_x.ipynb": notebook(blank)})
    assert choose_notebook(found[0], lab)[0].name == "a_1_9_x.ipynb"


def test_the_newest_upload_of_this_lab_is_graded(find, lab):
    files = {"a_1_9_x.ipynb": notebook(), "a_1_10_x.ipynb": notebook(), "a_1_11_util.py": "x = 1"}
    file, _, notes = choose_notebook(find(files)[0][0], lab)
    assert file.name == "a_1_10_x.ipynb" and "a_1_9_x.ipynb" in notes[0]


def test_a_students_own_zip_and_a_windows_script_are_read(find, lab):
    script = "\ufeff" + "".join(f"# %%\n{code}\n\n" for code in cells()).replace("\n", "\r\n")
    found, _ = find({"a_1_9_x.zip": zipped({"work/birds.py": script})})
    assert list(code_cells(choose_notebook(found[0], lab)[1], lab).values()) == cells()


def test_an_answer_in_a_cell_turned_to_text_counts(find, lab):
    content = json.loads(notebook())
    content["cells"][5]["cell_type"] = "raw"
    found, _ = find({"a.ipynb": json.dumps(content)})
    assert code_cells(choose_notebook(found[0], lab)[1], lab)[6] == answer("gain")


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
def test_what_cannot_be_graded_has_a_reason(find, lab, monkeypatch, name, content, reason):
    monkeypatch.setattr(intake, "FILE_MEGABYTES", 1)
    with pytest.raises(LabkitError, match=reason):
        choose_notebook(find({name: content})[0][0], lab)


def test_a_link_to_the_solutions_is_not_followed(tmp_path, lab):
    (tmp_path / "ana.py").symlink_to(lab.path)
    found, _ = intake.find_submissions(tmp_path, "birds", tmp_path / "out", ExitStack())
    with pytest.raises(LabkitError, match="link"):
        choose_notebook(found[0], lab)


def test_nothing_to_grade_is_an_error(find):
    with pytest.raises(LabkitError, match="holds no .ipynb"):
        find({"notes.pdf": "", "submissions.zip": ""})
