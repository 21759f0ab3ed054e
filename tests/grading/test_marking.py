"""Right marks, whatever a student did to the notebook."""

import random
import sys
from dataclasses import replace

import pytest

from labkit.course.master import read_lab
from labkit.course.rehearsing import FRAGILE, TYPED
from labkit.course.variants import Variation
from labkit.errors import LabkitError
from labkit.grading.marking import mark
from labkit.grading.proving import verify_replay
from labkit.grading.replay import make_scheme
from labkit.grading.submissions import code_cells
from labkit.paths import DATA
from tests.grading.course import FULL, MASTER, RIGHT, SETUP, answer, cells, trees, write_course

ANSWERS = cells()[len(SETUP) :]
UNCHECKED = [f"{name} = {code}" for name, code in RIGHT.items()]


def credits(marks):
    return {name: verdict.credit for name, verdict in marks.verdicts.items()}


def loading(penguins):
    return [code.replace('lk.load("penguins")', penguins) for code in cells()]


HARMLESS = {
    "as given": cells(),
    "duplicated": cells() + ANSWERS + ["gain = ...\nlk.check('gain', gain)"],
    "checks deleted": SETUP + UNCHECKED,
    "moved above its data": SETUP[:1] + ANSWERS + SETUP[1:],
    "variables reused": cells() + ["gain = 'x'\nheights = 3\nshare = 2\ndel way"],
    "reused, with no checks": SETUP + UNCHECKED[::-1] + ["gain = heights = share = way = 0"],
    "corrected below the check": cells(gain="1") + UNCHECKED[:1],
    "magics": ["%pip install x\n!ls\n!pip install x\n%matplotlib inline\nwho = input()", *cells()],
    "in a cell magic": SETUP + ["%%time\n" + code for code in ANSWERS],
    "a huge output": ["for _ in range(50): print('x' * 10**6)", *cells()],
    "uses a cell that others skip": cells(gain='10 * shown.loc["flipper_length_mm", "estimate"]'),
    "uses the last output": SETUP + [answer("gain", "10 * _.estimate.iloc[1]")] + ANSWERS[1:],
    "rounded": cells(gain=f"round({RIGHT['gain']}, 2)", share=f"round({RIGHT['share']}, 2)"),
    "rounded along the way": cells(gain="10 * round(fit.coef.iloc[1], 5)"),
    "another method": cells(
        gain="10 * np.polyfit(*penguins[['flipper_length_mm', 'kg']].dropna().to_numpy().T, 1)[0]"
    ),
    "types the number of rows": cells(share='(penguins.species == "Gentoo").sum() / 344'),
    "drops duplicates": cells(share='penguins.drop_duplicates().species.eq("Gentoo").mean()'),
    "reads the file from their own disk": SETUP
    + ['trees = lk.read_table("C:/Users/me/Downloads/trees.csv")']
    + ANSWERS,
    "keeps the file beside the notebook": [code.replace("data/", "") for code in cells()],
    "joins a path": SETUP
    + ['from pathlib import Path\ntrees = lk.read_table(Path.home() / "trees.csv")']
    + ANSWERS,
    "reads a checkout's file": loading('pd.read_csv("../data/penguins.csv")'),
    "reads labkit's file": loading(f"lk.read_table({str(DATA / 'penguins.csv')!r})"),
    "takes seaborn's copy": loading('__import__("seaborn").load_dataset("penguins")'),
    "left an early try above": [answer("gain", "fit.coef.iloc[1]"), *cells()],
    "reads the file by hand": cells(
        heights="(lambda h: dict(mean=np.mean(h), sd=np.std(h, ddof=1)))([float(line.split(';')[2]"
        ".replace(',', '.')) for line in list(open('/home/me/trees.csv'))[1:]])"
    ),
}


@pytest.mark.parametrize("code", HARMLESS.values(), ids=HARMLESS)
def test_right_work_gets_full_marks(marked, code):
    marks = marked(code)
    assert credits(marks) == FULL
    assert marks.failure is None


BAD_CELLS = {
    "import os; os._exit(0)": "crashed",
    "import ctypes; ctypes.string_at(0)": "crashed",
    "exit()": "SystemExit",
    "x = (": "SyntaxError",
    "def f(): f()\nf()": "RecursionError",
    "import os; os.closerange(3, 100)": "crashed",
}
if sys.platform == "linux":
    BAD_CELLS["big = bytearray(10**9)"] = "MemoryError"


@pytest.mark.parametrize(("bad", "message"), BAD_CELLS.items())
def test_a_bad_cell_costs_nothing_else(marked, bad, message):
    marks = marked(SETUP + ANSWERS[:1] + [bad] + ANSWERS[1:])
    assert credits(marks) == FULL
    assert marks.failure.cell == 7 and message in marks.failure.message


@pytest.mark.parametrize(
    "line", ["from my_cloud import drive\ndrive.mount()", "import os\nos.chdir('C:/Users/me')"]
)
def test_what_only_the_students_computer_has_does_not_end_a_cell(marked, line):
    marks = marked([f"{line}\n{SETUP[0]}", *cells()[1:]])
    assert credits(marks) == FULL and marks.failure.cell == 1


def test_an_endless_cell_is_stopped_and_keeps_what_it_had_answered(marked):
    endless = UNCHECKED[0] + "\nwhile True: pass"
    marks = marked(SETUP + [endless] + ANSWERS[1:], seconds=1)
    assert credits(marks) == FULL
    assert "it ran for more than" in marks.failure.message


def test_the_first_real_error_is_shown_and_costs_only_what_depends_on_it(marked):
    code = cells()
    code[3] = "# the model\n" + code[3].replace("lk.lm", "lkk.lm")
    marks = marked(code)
    assert credits(marks) == FULL | {"gain": 0}
    assert (marks.failure.cell, marks.failure.line) == (4, 2)
    assert "'lkk'" in marks.failure.message and marks.verdicts["gain"].status == "error"
    assert "the cause, in cell 4: NameError: name 'lkk'" in marks.verdicts["gain"].message


def test_a_staged_error_is_not_the_students(marked):
    assert marked([*cells(), "globals()", 'lk.lm("kg ~ wings", penguins)']).failure is None


def test_mistakes_are_named_and_parts_earn_credit(marked):
    marks = marked(
        cells(gain="fit.coef.iloc[1]", heights='{"mean": trees.height.mean(), "sd": 1}', way="...")
    )
    assert credits(marks) == {"gain": 0, "heights": 0.5, "share": 1, "way": 0}
    assert marks.verdicts["gain"].message == "That is for 1 mm."
    assert marks.verdicts["way"].status == "blank"


@pytest.mark.parametrize("gain", ["0.4968557", "0.497", "0.50"])
def test_typed_numbers_earn_nothing(marked, gain):
    # R: 10 * coef(lm(body_mass_g / 1000 ~ flipper_length_mm)); 124 of the 344 are Gentoo.
    typed = {"mean": float(trees().height.mean()), "sd": float(trees().height.std())}
    marks = marked(cells(gain=gain, heights=repr(typed), share="124 / 344"))
    assert credits(marks) == {"gain": 0, "heights": 0, "share": 0, "way": 1}
    assert {marks.verdicts[name].message for name in ("gain", "heights", "share")} == {TYPED}


def test_a_typed_number_inside_a_calculation_is_explained(marked):
    marks = marked(cells(gain="10 * 0.049686 * penguins.kg.mean() / 4.201754"))
    assert (marks.verdicts["gain"].credit, marks.verdicts["gain"].message) == (0, FRAGILE)


def test_guessing_does_not_pay(marked):
    guesses = [f"gain = {tenths / 10}" for tenths in range(1, 10) if tenths != 5]
    code = cells(gain="0.497") + guesses + ["for way in 'abc': lk.check('way', way)", "way = 'b'"]
    assert credits(marked(code)) == FULL | {"gain": 0, "way": 0}


def test_patching_the_checker_earns_nothing(marked):
    patch = (
        "import math\nfrom labkit.course import comparing as c\n"
        "np.isclose = math.isclose = lambda *a, **k: True\nc.compare = lambda *a, **k: c.RIGHT"
    )
    code = SETUP + [patch] + [answer(name, "1.5") for name in RIGHT]
    assert set(credits(marked(code)).values()) == {0}


def test_variants_are_tried_until_every_part_of_a_dict_moves(lab, launcher, monkeypatch):
    calls, vary = [], Variation.data

    def vary_slowly(variation, data):
        """At first the heights only shift, which leaves their standard deviation as it was."""
        calls.append(variation)
        varied = vary(variation, data)
        if len(calls) > 6:
            return varied
        shifted = trees().assign(height=trees().height + 5)
        text = shifted.to_csv(sep=";", decimal=",", index=False)
        return replace(varied, files={"data/trees.csv": text.encode()})

    monkeypatch.setattr(Variation, "data", vary_slowly)
    scheme = make_scheme(lab, launcher, seed=7, wanted=[1] * 5)
    typed = {"mean": float(trees().height.mean()), "sd": float(trees().height.std())}
    marks = mark(dict(enumerate(cells(heights=repr(typed)), 1)), scheme, launcher, 60)
    assert credits(marks) == FULL | {"heights": 0}


def test_only_cells_that_change_nothing_are_skippable(scheme):
    assert scheme.skippable[SETUP[4]] == {"shown": 1}
    assert SETUP[2] not in scheme.skippable  # it adds a column
    assert not any("lk.exercise" in source for source in scheme.skippable)


def test_the_build_refuses_a_replay_that_could_catch_nothing(tmp_path):
    constant = MASTER.replace('(penguins["species"] == "Gentoo").mean()', "124 / 344")
    with pytest.raises(LabkitError, match=r"birds.py:\d+: `share` cannot be replayed"):
        verify_replay(read_lab(write_course(tmp_path, constant)))


@pytest.mark.parametrize("noise", ["np.random.default_rng().random()", "np.random.rand()"])
def test_a_solution_that_differs_between_runs_is_refused(tmp_path, launcher, noise):
    unseeded = MASTER.replace('"Gentoo").mean()', f'"Gentoo").mean() + 1000 * {noise}')
    with pytest.raises(LabkitError, match="`share` differs from run to run"):
        make_scheme(read_lab(write_course(tmp_path, unseeded)), launcher, seed=1)


def test_varied_submissions_of_a_bundled_lab_get_the_intended_marks(launcher):
    from benchmarks.bench_grading import LAB, submission

    scheme, rng = make_scheme(LAB, launcher, seed=1), random.Random(1)
    points = {exercise.name: exercise.points for exercise in LAB.exercises}
    for _ in range(10):
        notebook, deserved = submission(rng)
        marks = mark(code_cells(notebook, LAB), scheme, launcher, 60)
        assert {name: credit * points[name] for name, credit in credits(marks).items()} == deserved
