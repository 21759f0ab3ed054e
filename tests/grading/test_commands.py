"""``labkit grade`` and ``labkit mark``, from the command line."""

import pandas as pd
import pytest
from click.testing import CliRunner

from labkit.cli import main
from labkit.grading import batch
from tests.grading.classroom import SLOPE, notebook

SCRIPT = "<script>alert(1)</script>"


def labkit(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def test_a_class_is_graded_interrupted_resumed_and_marked(room, monkeypatch):
    handed_in = room.folder / "in"
    out = handed_in / "results"
    handed_in.mkdir()
    work = {
        "=s1": notebook(words=f"No flipper is *that* short. {SCRIPT}"),
        "s2": notebook(SLOPE, f"float({SCRIPT!r})"),
        "s3": notebook("...", "..."),
        "s4": notebook()[:100],
    }
    for student, text in work.items():
        (handed_in / f"{student}.ipynb").write_text(text, encoding="utf-8")
    (handed_in / "rubric.pdf").touch()
    command = ["grade", room.master, handed_in, "--out", out, "--jobs", 1]

    calls, mark = [], batch.mark

    def interrupted(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return mark(*arguments)

    monkeypatch.setattr(batch, "mark", interrupted)
    assert labkit(*command).exit_code == 1 and not (out / "grades.csv").exists()
    assert "has not finished" in labkit("mark", out).output
    done = labkit(*command)
    assert "Graded 3 of 4" in done.output and "rubric.pdf" in done.output
    assert len(calls) == 4  # the two that had finished were not run again

    grades = pd.read_csv(out / "grades.csv", index_col="student")
    assert list(grades.columns[:4]) == ["status", "score", "max_score", "extra_mass"]
    assert grades.status.to_dict() == {
        "'=s1": "awaiting marks",
        "s2": "graded",
        "s3": "graded",
        "s4": "not graded",
    }
    assert grades.score.fillna(-1).tolist() == [3, 0, 0, -1] and "s4.ipynb" in grades.reason["s4"]
    pages = {path.stem: path.read_text("utf-8") for path in out.rglob("*.html")}
    assert set(pages) == {"_s1", "s2", "s3", "s4", "report"}
    assert "That is for 1 mm" in pages["s2"] and "That is for 1 mm" in pages["report"]
    assert "&lt;script&gt;" in pages["s2"] and "<em>that</em>" in pages["_s1"]
    # R: 10 * coef(lm(body_mass_g ~ flipper_length_mm)) is 496.86.
    leaks = (SCRIPT, "496.", "far outside the data")
    assert not any(leak in pages[name] for name in ("s2", "s3") for leak in leaks)
    assert SCRIPT not in pages["_s1"] + pages["report"]
    assert "? / 1" in pages["report"]  # no mean of the written answers while some are unmarked
    assert "Every answer is blank" in pages["report"] and "Scores zero" in pages["report"]

    sheet = pd.read_csv(out / "written.csv")
    sheet.assign(mark=[0.5, None, None]).to_csv(out / "written.csv", index=False)
    done = labkit(*command)
    assert "=s1: 3 to 3.5. Marked by a person" in done.output and len(calls) == 4
    assert pd.read_csv(out / "grades.csv").iloc[0, 1:3].tolist() == ["graded", 3.5]


@pytest.mark.parametrize("name", ["grades.csv", "written.csv"])
def test_other_results_are_not_overwritten(room, name):
    (room.folder / "s1.ipynb").write_text(notebook(), encoding="utf-8")
    room.out.mkdir()
    (room.out / name).write_bytes(b"mine")
    done = labkit("grade", room.master, room.folder / "s1.ipynb", "--out", room.out)
    assert "would be lost" in done.output and (room.out / name).read_bytes() == b"mine"


def test_the_desk_needs_a_marks_folder(tmp_path):
    assert "holds no marks" in labkit("mark", tmp_path).output
