"""A master that cannot be marked fairly is refused, at the line of its fault."""

import pytest

import labkit as lk
from labkit.course.master import read_lab
from labkit.grading.proving import verify_replay

HEAD = """# ---
# jupyter:
#   labkit:
#     format: 2
# ---

# %%
import numpy as np
import labkit as lk
cars = lk.load("mtcars")
"""
ASK = '\n# %% [markdown] tags=["exercise"]\n# Do it.\n\n# %% tags=["solution"]\n'
MODEL = 'x = lk.lm("mpg ~ wt", cars)\n'


def master(folder, given, *solutions):
    lk.load("mtcars").to_csv(folder / "new.csv")
    (folder / "lab.py").write_text(HEAD + given + "\n" + "".join(ASK + s + "\n" for s in solutions))
    return read_lab(folder / "lab.py")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ('also="x + 1"', "list of texts"),
        ('also=["x +"]', "not a Python expression"),
        ('mistakes={"2": ("No.", 1)}', "less than 1"),
        ('compare="y + 1"', "computed from the answer"),
        ('compare="x + y"', "`y`, which students do not have"),
        ('rubric={"Clear": 1}, points=3', "adds up to 1"),
        ('rubric={"Clear": 1}, also=["2"]', "has no also"),
        ('holdout="new.csv"', "needs both"),
        ('holdout="new.csv", score="acu"', "Did you mean 'auc'"),
        ('holdout="../new.csv", score="auc"', "in or below"),
        ('insist="levels"', "event, coding"),
        ("digits=2", "3 or more"),
    ],
)
def test_a_mistaken_call(tmp_path, call, cause):
    with pytest.raises(lk.LabkitError, match=f"lab.py:18: .*{cause}"):
        master(tmp_path, "", f'x = y = 1\nlk.exercise("x", {call})')


@pytest.mark.parametrize(
    ("given", "solution", "cause"),
    [
        ("", MODEL + 'lk.exercise("x", holdout="old.csv", score="rmse")', "18: .*old.csv"),
        ("", MODEL + 'lk.exercise("x", holdout="new.csv", score="auc")', "18: .*25 classes"),
        ("", 'x = len\nlk.exercise("x", holdout="new.csv", score="mae")', "18: Say which column"),
        (
            "",
            "x = lambda new: new.wt\n"
            'lk.exercise("x", holdout="new.csv", score="mae", outcome="hp")',
            "18: .*no better than a constant",
        ),
        (
            "mine = cars.sample(20, random_state=(student_id := 7))",
            'x = mine.mpg.mean()\nlk.exercise("x")',
            "11: .*use lk.personal",
        ),
        (
            'mine = lk.personal(cars, "")',
            'x = mine.mpg["Valiant"]\nlk.exercise("x", replay=False)',
            "17: .*fails on version",
        ),
    ],
)
def test_a_lab_that_cannot_be_graded(tmp_path, launcher, given, solution, cause):
    with pytest.raises(lk.LabkitError, match=f"lab.py:{cause}"):
        verify_replay(master(tmp_path, given, solution), launcher)


@pytest.mark.parametrize(
    ("given", "draw", "is_shared"),
    [
        ("rng = np.random.default_rng(7)", "rng.normal()", True),
        ("np.random.seed(7)", "np.random.normal()", True),
        ("", "np.random.default_rng(7).normal()", False),
    ],
)
def test_exercises_may_not_share_a_random_generator(tmp_path, launcher, given, draw, is_shared):
    solutions = [f'{name} = {draw}\nlk.exercise("{name}", replay=False)' for name in "xy"]
    lab = master(tmp_path, given, *solutions)
    if is_shared:
        with pytest.raises(lk.LabkitError, match=r"`y` depends on the random numbers"):
            verify_replay(lab, launcher)
    else:
        assert set(verify_replay(lab, launcher)) == {"x", "y"}


def test_a_solution_under_a_cell_magic_is_seen(tmp_path):
    quiet = f'# %%capture\n{MODEL}\n# %% tags=["solution"]\nlk.exercise("x", rubric={{"Apt": 1}})'
    assert not master(tmp_path, "", quiet).exercises[0].written
