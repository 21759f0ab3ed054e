"""course.toml, and references that follow it."""

import re
from datetime import date

import pytest

from labkit.course.references import Target, resolve
from labkit.course.term import read_course
from labkit.errors import LabkitError
from tests.course.conftest import contents

LAB = '[[labs]]\nsource = "lab.py"\n'
TARGETS = {
    "in": Target("Lab 2: Lines"),
    "my lab": Target("Case study A: Trees"),
    "later": Target("Lab 5: Secret", is_released=False),
    "out": Target("Lab 9: The lasso", is_in_course=False),
}
LEFT_OUT = "he lab “The lasso” (not in this course)"


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("See [Lab 7](../old/in.ipynb#Slopes).", "See [Lab 2](in.ipynb#Slopes)."),
        ("[case study A](my%20lab.ipynb)", "[case study A](my%20lab.ipynb)"),
        ("In [Lab 7](later.ipynb).", "In Lab 5."),
        ("As in\n[Lab 9](out.ipynb).", f"As in\nt{LEFT_OUT}."),
        ("Yes. ([Lab 9](out.ipynb) does.)", f"Yes. (T{LEFT_OUT} does.)"),
        ("Use [a penalty](out.ipynb).", "Use a penalty."),
        ("Lab 7, `[Lab 7](in.ipynb)`, [Lab 7](https://example.edu/in.ipynb)", None),
    ],
)
def test_a_reference_follows_the_term(written, shown):
    assert resolve(written, TARGETS) == (shown or written)


def test_a_term_numbers_its_labs_in_its_own_order(master):
    folder = master("# %% [markdown]\n# # Lab 9: Mine").parent
    sources = ["05-logistic-regression", "case-b-admissions", "lab.py"]
    plan = "".join(f'[[labs]]\nsource = "{source}"\n' for source in sources)
    (folder / "course.toml").write_text(plan + "release = 2027-02-01", encoding="utf-8-sig")
    course = read_course(folder, today=date(2027, 1, 31))
    titles = ["Lab 1: Logistic regression", "Case study B: Admissions", "Lab 2: Mine"]
    assert [entry.title for entry in course.entries] == titles
    assert list(map(course.is_released, course.entries)) == [True, True, False]
    assert course.retell(course.labs[2], "# Lab 9: Mine\n\nLab 9") == "# Lab 2: Mine\n\nLab 9"


@pytest.mark.parametrize(
    ("plan", "fault"),
    [
        ('titel = "A"', "Did you mean 'title'"),
        ("author = 3", "author must be text"),
        ('url = "example.edu"', "url must be"),
        ('url = "https://example.edu/a; b"', "url must be"),
        ("title = ", "line 1"),
        ('[labs]\nsource = "lab.py"', "[[labs]] line"),
        ("[[labs]]\ndue = 2027-02-01", "number 1: source must be"),
        (LAB + '[[labs]]\nsource = "05-logistic"', "number 2: There is no source '05-logistic'"),
        (LAB + "solution = 2027-02-01", "Did you mean 'solutions'"),
        (LAB + 'due = "1/2/2027"', "due must be a date"),
        (LAB + "release = 2027-02-01T09:00:00", "release must be a date"),
        (LAB + "solutions = 2027-02-01\ndue = 2027-02-08", "solutions (2027-02-01) is before due"),
        (LAB * 2, "number 2: an earlier source"),
    ],
)
def test_a_mistake_is_named_with_its_key(master, plan, fault):
    folder = master("# %%\n1").parent
    (folder / "course.toml").write_text(plan + "\n", encoding="utf-8")
    with pytest.raises(LabkitError, match=f"course.toml: .*{re.escape(fault)}"):
        read_course(folder)


def test_new_starts_a_course_and_copies_a_lab(course, tmp_path, labkit):
    mine = tmp_path / "mine"
    assert labkit("new", mine, "--course").exit_code == 0
    assert [entry.title[:6] for entry in read_course(mine).entries] == ["Lab 1:", "Lab 2:"]
    assert "[[labs]]" in labkit("new", mine / "woods", "--from", course / "trees.py").output
    before = contents(mine)
    assert before["woods.py"] == (course / "trees.py").read_bytes()
    assert {"woods.ipynb", "trees.csv"} <= set(before) and "marks.csv" not in before
    (course / "trees.csv").write_text("other", encoding="utf-8")
    for words in [(mine, "--course"), (mine / "again", "--from", course / "trees.py")]:
        assert "exists already" in labkit("new", *words).output
    assert contents(mine) == before
