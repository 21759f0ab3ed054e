"""Grading where there is no fork, as on macOS and Windows, beside the same class with fork.

It runs on Linux, with ``os.fork`` taken away. The target is at most twice the forked time.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.bench_grading import LAB, write_class
from benchmarks.harness import Case

SIZE = 40


def grade(folder: Path, deserved: pd.DataFrame, first: str) -> None:
    with tempfile.TemporaryDirectory() as out:
        program = f"import os; from labkit.cli import main; {first}; main()"
        command = [sys.executable, "-c", program, "grade", LAB.name, folder, "--out", out]
        subprocess.run([*command, "--unconfined"], check=True, capture_output=True)
        given = pd.read_csv(Path(out, "grades.csv"), index_col="student")[deserved.columns]
    if not (given == deserved).all(axis=None):
        raise RuntimeError("Some marks are not the intended ones.")


def cases():
    if not hasattr(os, "fork"):
        return
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "class")
        run = partial(grade, folder, write_class(folder, SIZE))
        unforked, peers = partial(run, "del os.fork"), {"with fork": partial(run, "pass")}
        work = "labkit grade without fork"
        yield Case(work, f"{SIZE} submissions", unforked, peers, 0.5, in_process=False)
