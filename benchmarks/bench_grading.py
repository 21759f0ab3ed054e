"""Grading lab 05, from the command line, with confinement and replay on.

nbgrader is timed if it is on the path. It grades the same notebooks, with a test cell after each
answer. ``python -m benchmarks.bench_grading 3000`` grades a class of any size instead, and prints
the time, the peak memory and how many marks were not the intended ones; add ``--nbgrader`` to
time that too.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import nbformat
import pandas as pd
import psutil

from benchmarks.harness import Case, best_seconds
from labkit.course.handout import stored_keys, student_notebook
from labkit.course.master import read_lab
from labkit.course.notebooks import new_cell
from labkit.course.saved import PLACEHOLDER

LAB = read_lab("05-logistic-regression")
# Without replays, or nbgrader would be charged for lk.check's search for typed-in numbers.
KEYS = {
    name: replace(key, replays=[])
    for name, key in stored_keys(LAB, nbformat.read(LAB.paired, 4)).items()
}
LABKIT = [sys.executable, "-c", "from labkit.cli import main; main()"]

LONG = "big = measured[measured.flipper_length_mm >= 200]\n"
SHARES = "s = measured.groupby('flipper_length_mm').chinstrap.mean()\nplt.figure()\n"
BILL = 'm = lk.glm("species ~ bill_length_mm", penguins, family="binomial")\n'
BIRD = 'new = pd.DataFrame({"flipper_length_mm": [200], "bill_length_mm": [46]})\n'
ENGINE = 'e = lk.glm("vs ~ mpg", cars, family="binomial")\n'
# For each exercise: code that leaves its answer in @, and the share of the points it deserves.
WAYS = {
    "long_odds": [
        (LONG + "@ = big.chinstrap.sum() / (1 - big.chinstrap).sum()", 1),
        (LONG + "n = big.species.value_counts()\n@ = round(n['Chinstrap'] / n['Adelie'], 2)", 1),
        (LONG + "@ = big.chinstrap.mean()", 0),
    ],
    "share_plot": [
        (SHARES + "@ = s.plot(style='o', ylabel='Proportion')", 1),
        (SHARES + "@ = s.reset_index().plot.scatter('flipper_length_mm', 'chinstrap')", 1),
        ("@ = measured.plot.scatter('flipper_length_mm', 'chinstrap')", 0),
    ],
    "ratio_10mm": [
        ("@ = np.exp(slope) ** 10", 1),
        ("@ = ratios.estimate.iloc[1] ** 10", 1),
        ("@ = np.exp(10 * round(slope, 6)).round(2)", 1),
        ("@ = 10 * np.exp(slope)", 0),
    ],
    "nest_claim": [('@ = "c"', 1), ('@ = "(C)"', 1), ('@ = "a"', 0)],
    "new_probability": [
        ("def @(p, ratio):\n    return ratio * p / (1 - p + ratio * p)", 1),
        ("@ = lambda p, r: to_probability(np.log(r * p / (1 - p)))", 1),
        ("def @(p, ratio):\n    return ratio * p", 0),
    ],
    "bill_fit": [
        (BILL + "@ = m", 1),
        ('@ = lk.glm("chinstrap ~ bill_length_mm", measured, "binomial")', 1),
        ('@ = lk.glm("species ~ bill_depth_mm", penguins, "binomial")', 0),
    ],
    "bill_interval": [
        (BILL + "@ = lk.tidy(m, True, True).iloc[1, -2:].tolist()", 1),
        (
            BILL
            + "t = np.exp(lk.tidy(m, True).iloc[1])\n@ = dict(low=t.conf_low, high=t.conf_high)",
            1,
        ),
        (
            BILL + "t = lk.tidy(m, True, True).iloc[1]\n@ = dict(low=t.conf_low, high=t.estimate)",
            0.5,
        ),
        (BILL + "@ = lk.tidy(m, True, True, method='wald').iloc[1, -2:].tolist()", 0.5),
    ],
    "adelie_chance": [
        (BIRD + "@ = 1 - both.predict(new)", 1),
        ("@ = round(to_probability(-(b0 + 200 * b_flipper + 46 * b_bill)), 3)", 1),
        (BIRD + "@ = both.predict(new)", 0.5),
    ],
    "engine_fit": [
        ('@ = lk.glm("vs ~ mpg", cars, family="binomial", event=0)', 1),
        ('@ = lk.glm("v ~ mpg", cars.assign(v=1 - cars.vs), family="binomial")', 1),
        (ENGINE + "@ = e", 0.5),
    ],
    "even_mpg": [
        (ENGINE + "@ = -e.coef.iloc[0] / e.coef.iloc[1]", 1),
        (ENGINE + "a, b = e.coef\n@ = round(abs(a / b), 1)", 1),
        (ENGINE + "a, b = e.coef\n@ = (0.5 - a) / b", 0),
    ],
}
EXTRA_CELLS = ["%pip install seaborn\n!ls", "measured.plot.scatter('bill_length_mm', 'chinstrap')"]
EXTRA_CELLS += [
    "print(pengiuns.head())",
    "for row in range(10**4): print(row)",
    "measured.describe()",
]


def submission(rng: random.Random) -> tuple[nbformat.NotebookNode, dict[str, float]]:
    """One student's notebook, and the points that each answer deserves."""
    notebook, deserved = student_notebook(LAB, KEYS), {}
    for exercise in (exercise for exercise in LAB.exercises if not exercise.written):
        name, luck = exercise.name, rng.random()
        code, credit = rng.choice([way for way in WAYS[name] if (way[1] == 1) == (luck < 0.8)])
        if luck > 0.96:
            code, credit = rng.choice(["@ = ...", "@ = misspelt + 1"]), 0
        elif luck < 0.03 and isinstance(KEYS[name].expected, float):
            code, credit = f"@ = {KEYS[name].expected:.4f}", 0
        cell = next(cell for cell in notebook.cells if f'lk.check("{name}"' in cell.source)
        cell.source = code.replace("@", name) + f'\n\nlk.check("{name}", {name})' * (
            luck % 0.1 > 0.01
        )
        cell.metadata["answer"] = name
        deserved[name] = credit * exercise.points
    for cell in notebook.cells:
        cell.source = cell.source.replace(PLACEHOLDER, "The two models answer different questions.")
    if rng.random() < 0.3:
        extra = new_cell("code", rng.choice(EXTRA_CELLS)) | {"id": "extra"}
        notebook.cells.insert(rng.randrange(12, len(notebook.cells)), nbformat.from_dict(extra))
    return notebook, deserved


def write_class(folder: Path, size: int) -> pd.DataFrame:
    """Write the submissions, and return the points that they deserve."""
    rng, deserved = random.Random(5), {}
    folder.mkdir()
    for student in (f"student{number:04}" for number in range(size)):
        notebook, deserved[student] = submission(rng)
        # Equal code is run only once, which would flatter a class with so few ways to answer.
        notebook.cells.append(new_cell("code", f"# {student}") | {"id": "name"})
        (folder / f"{student}.ipynb").write_text(json.dumps(notebook), encoding="utf-8")
    return pd.DataFrame(deserved).T


def grade(folder: Path, deserved: pd.DataFrame) -> tuple[int, float, float]:
    """Marks not as intended, and the peak megabytes of the grader and of all its processes."""
    out = folder.with_name(folder.name + "-grades")
    shutil.rmtree(out, ignore_errors=True)
    command = [*LABKIT, "grade", LAB.name, str(folder), "--out", str(out)]
    own = everything = 0.0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as grader:
        while grader.poll() is None:
            with suppress(psutil.Error):
                sizes = [p.memory_info().rss / 1e6 for p in [grader, *grader.children(True)]]
                own, everything = max(own, sizes[0]), max(everything, sum(sizes))
                grader.wait(0.5)
    given = pd.read_csv(out / "grades.csv", index_col="student")[deserved.columns]
    return int((given != deserved).sum().sum()), own, everything


def grade_rightly(folder: Path, deserved: pd.DataFrame) -> None:
    if wrong := grade(folder, deserved)[0]:
        raise RuntimeError(f"{wrong} marks are not the intended ones.")


def for_nbgrader(source: Path, target: Path) -> None:
    """The same notebook, with nbgrader's marks on the answers and a test after each."""
    notebook, cells = nbformat.read(source, 4), []
    points = {exercise.name: exercise.points for exercise in LAB.exercises}
    for cell in notebook.cells:
        cells.append(cell)
        if name := cell.metadata.pop("answer", None):
            test = nbformat.v4.new_code_cell(f'assert lk.check("{name}", {name}).status == "right"')
            flags = {"schema_version": 3, "solution": True, "grade": False, "locked": False}
            cell.metadata["nbgrader"] = flags | {"grade_id": name}
            flags |= {"solution": False, "grade": True, "locked": True, "points": points[name]}
            test.metadata["nbgrader"] = flags | {"grade_id": f"test_{name}"}
            cells.append(test)
    notebook.cells = cells
    notebook.metadata.kernelspec.name = "bench"
    target.mkdir(parents=True)
    nbformat.write(notebook, target / "lab.ipynb")


def nbgrader(submissions: Path, course: Path) -> partial[object]:
    """Set up an nbgrader course whose kernel is this Python, and return its batch command."""
    kernel = course / "kernels" / "bench"
    kernel.mkdir(parents=True)
    start = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = {"argv": start, "display_name": "bench", "language": "python"}
    (kernel / "kernel.json").write_text(json.dumps(spec))
    paths = sorted(submissions.iterdir())
    for_nbgrader(paths[0], course / "source" / "lab")
    for path in paths:
        for_nbgrader(path, course / "submitted" / path.stem / "lab")
    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    environment["JUPYTER_PATH"] = str(course)
    run = partial(subprocess.run, cwd=course, env=environment, check=True, capture_output=True)
    run(["nbgrader", "generate_assignment", "lab"])
    return partial(run, ["nbgrader", "autograde", "lab", "--force"])


def cases():
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        for size in (20, 100):
            folder = root / f"class{size}"
            run = partial(grade_rightly, folder, write_class(folder, size))
            beside = size == 20 and shutil.which("nbgrader")  # 100 take it a quarter of an hour
            peers = {"nbgrader": nbgrader(folder, root / "nbgrader")} if beside else {}
            yield Case("labkit grade", f"{size} submissions", run, peers, in_process=False)


def main(size: int, beside_nbgrader: bool) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "class")
        deserved, started = write_class(folder, size), time.perf_counter()
        wrong, own, everything = grade(folder, deserved)
        seconds = time.perf_counter() - started
        print(f"{size:,} submissions in {seconds:.1f} s; {wrong} marks not as intended")
        print(f"Peak memory: {own:.0f} MB in the grader, {everything:.0f} MB over its processes")
        if beside_nbgrader:
            theirs = best_seconds(nbgrader(folder, Path(name, "nbgrader")))
            print(f"nbgrader took {theirs:.0f} s, which is {theirs / seconds:.1f} times as long")


if __name__ == "__main__":
    main(int(sys.argv[1]), "--nbgrader" in sys.argv)
