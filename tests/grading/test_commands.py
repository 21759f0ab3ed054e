"""The two commands, from end to end."""

import pandas as pd
from click.testing import CliRunner

from labkit.cli import main
from labkit.grading import batch
from tests.grading.course import cells, notebook

SCRIPT = "<script>alert(1)</script>"


def labkit(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def test_a_class_is_graded_interrupted_resumed_and_marked(lab, launcher, tmp_path, monkeypatch):
    handed_in, out = tmp_path / "in", tmp_path / "in" / "results"
    handed_in.mkdir()
    work = {
        "=ana": notebook(words=SCRIPT),
        "bo": notebook(cells(gain="fit.coef.iloc[1]", way=f"float({SCRIPT!r})"), ""),
        "cy": notebook(cells(gain="...", heights="...", share="...", way="..."), ""),
        "di": notebook()[:100],
    }
    for student, text in work.items():
        (handed_in / f"{student}.ipynb").write_text(text)
    (handed_in / "rubric.pdf").touch()
    command = ["grade", lab.path, handed_in, "--out", out, "--jobs", 1]
    command += [] if launcher.confined else ["--unconfined"]

    calls, mark = [], batch.mark

    def interrupted(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return mark(*arguments)

    monkeypatch.setattr(batch, "mark", interrupted)
    assert labkit(*command).exit_code == 1 and not (out / "grades.csv").exists()
    done = labkit(*command)
    assert "Graded 3 of 4" in done.output and "rubric.pdf" in done.output
    assert len(calls) == 4  # the two that had finished were not run again

    grades = pd.read_csv(out / "grades.csv", index_col="student")
    assert list(grades.columns[:4]) == ["status", "score", "max_score", "gain"]
    assert grades.status.to_dict() == {
        "'=ana": "awaiting marks",
        "bo": "graded",
        "cy": "graded",
        "di": "not graded",
    }
    assert grades.score.fillna(-1).tolist() == [6, 3, 0, -1] and "di.ipynb" in grades.reason["di"]
    pages = {path.stem: path.read_text("utf-8") for path in out.rglob("*.html")}
    assert set(pages) == {"_ana", "bo", "cy", "di", "report"}
    assert "That is for 1 mm." in pages["bo"] and "That is for 1 mm." in pages["report"]
    assert all("&lt;script&gt;" in pages[name] for name in ("_ana", "bo", "report"))
    assert not any(leak in page for page in pages.values() for leak in (SCRIPT, "0.49", "Gentoo"))

    assert "? / 3" in pages["report"]  # no mean of the written answers while some are unmarked

    sheet = pd.read_csv(out / "written.csv")
    sheet.assign(mark=[2.5, None, None]).to_csv(out / "written.csv", index=False)
    assert labkit(*command).exit_code == 0 and len(calls) == 4
    assert pd.read_csv(out / "grades.csv").iloc[0, 1:3].tolist() == ["graded", 8.5]


def test_other_results_are_not_overwritten(lab, tmp_path):
    (tmp_path / "ana.ipynb").write_text(notebook())
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "grades.csv").write_text("mine")
    done = labkit("grade", lab.path, tmp_path, "--out", tmp_path / "out")
    assert (
        "would be lost" in done.output and (tmp_path / "out" / "grades.csv").read_text() == "mine"
    )
