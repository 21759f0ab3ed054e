import re

import pytest

import labkit as lk
from labkit.course.master import read_lab
from tests.course.conftest import HEADER
from tests.support import HERE

PROMPT = '# %% [markdown] tags=["exercise"]\n# Well?\n\n'
SOLUTION = PROMPT + '# %% tags=["solution"]\nx = 1\n'  # the next line is 12


@pytest.mark.parametrize(
    ("body", "line", "cause"),
    [
        ('# %% tags=["soluton"]\nx = 1', 7, "Did you mean 'solution'"),
        ("# %% solution\nx = 1", 7, "tags like this"),
        ("# %% tags=[solution]\nx = 1", 7, "tags like this"),
        ('# %% tag=["solution"]\nx = 1', 7, "tags like this"),
        ('# %% tags=["exercise"]\nx = 1', 7, "Markdown"),
        ("# %%\n\nx = 1\ny = = 2", 10, "invalid syntax"),
        (PROMPT + SOLUTION + 'lk.exercise("x")', 8, "no solution cell"),
        (PROMPT + '# %%\nlk.exercise("x")', 11, "needs tags"),
        ('# %% tags=["solution"]\nlk.exercise("x")', 8, "its own prompt"),
        (SOLUTION + "lk.exercise(x)", 12, "literals"),
        (SOLUTION + 'lk.exercise("x y")', 12, "variable"),
        (SOLUTION + 'lk.exercise("x", point=2)', 12, "point"),
        (SOLUTION + 'lk.exercise("x", points=-1)', 12, "positive"),
        (SOLUTION + 'lk.exercise("x", mistakes={2: "No"})', 12, "in quotes"),
        (SOLUTION + 'lk.exercise("x")\nx', 11, "last statement"),
        ((SOLUTION + 'lk.exercise("x")\n\n') * 2, 19, "Two exercises"),
    ],
)
def test_a_fault_is_reported_with_its_line(master, body, line, cause):
    with pytest.raises(lk.LabkitError, match=f"lab.py:{line}: .*{cause}"):
        read_lab(master(body))


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("format: 3", "Upgrade labkit"),
        ("minutes: 5", "format: 2"),
        ("format: 1\n#     minuets: 5", "Did you mean 'minutes'"),
        ("format: 1\n#     files: [../lab.csv]", "No file"),
        ("format: 1\n#     summary: Week 1: lines", "a colon needs quotes"),
        ("format: [", "not a py:percent notebook"),
    ],
)
def test_a_bad_header(master, setting, cause):
    with pytest.raises(lk.LabkitError, match=cause):
        read_lab(master("# %%\n1", HEADER.replace("format: 1", setting)))


def test_a_master_saved_on_windows(course):
    path = course / "trees.py"
    before = read_lab(path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert read_lab(path) == before


def test_students_get_the_files_that_they_are_shown_and_never_a_master(master):
    header = HEADER.replace("format: 1", 'format: 1\n#     files: ["*.py"]')
    path = master('# %%\nopen("my data.csv")\n\n# %% tags=["notes"]\nopen("key.csv")', header)
    for name in ("my data.csv", "key.csv", "helpers.py"):
        (path.parent / name).write_text("1")
    assert read_lab(path).files == ("helpers.py", "my data.csv")


def test_a_function_is_not_replayed_though_its_cell_goes_on_to_use_it(master):
    solution = 'def f(x):\n    return x\nf(lk.load("icu"))\nlk.exercise("f", compare="f(1)")'
    lab = read_lab(master(f'{PROMPT}# %% tags=["solution"]\n{solution}'))
    assert lab.exercises[0].replay is False


def test_the_guides_examples_parse(master):
    guide = (HERE.parent / "docs" / "writing-labs.md").read_text(encoding="utf-8")
    whole, *others = re.findall("```python\n(.*?)```", guide, re.S)
    solutions = [block for block in others if "lk.exercise(" in block]
    cells = [f'{PROMPT}# %% tags=["solution"]\n{solution}' for solution in solutions]
    path = master("\n".join([whole, *cells]), header="")
    lk.load("penguins").to_csv(path.with_name("new-birds.csv"), index=False)
    assert [(e.name, e.points, e.replay) for e in read_lab(path).exercises] == [
        ("extra_mass", 2, True),
        ("spread", 1, True),
        ("doubled", 1, False),
        ("by_year", 1, True),
        ("picture", 1, True),
        ("odds", 1, False),
        ("sexer", 4, False),
        ("slope_in_words", 2, False),
        ("sketch", 2, False),
    ]


@pytest.mark.parametrize(
    ("answer", "options", "cause"),
    [
        (None, {}, "needs a value"),
        (float("nan"), {}, "needs a value"),
        (len, {}, "Ask for a number"),
        ("c", {"choices": ["This", "That"]}, "one of the choices"),
        (2.0, {"mistakes": {"1 + 1": "No"}}, "gives the right answer"),
        (2.0, {"mistakes": {"3": "One", "1 + 2": "Two"}}, "own hint"),
        (2.0, {"mistakes": {"y": "No"}}, "NameError"),
    ],
)
def test_an_exercise_checks_its_own_key(answer, options, cause):
    with pytest.raises(lk.LabkitError, match=cause):
        exec("lk.exercise('x', **options)", {"lk": lk, "x": answer, "options": options})
