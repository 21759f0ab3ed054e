"""Checking answers and building a course"""

import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict
from functools import partial

import numpy as np
import pandas as pd

import labkit as lk
from benchmarks.harness import Case
from labkit.course.answers import plain
from labkit.course.checking import FORMAT, load_checks
from labkit.course.files import masters
from labkit.course.keys import Key, pack
from labkit.paths import NOTEBOOKS


def command(*words):
    subprocess.run([sys.executable, "-m", *map(str, words)], check=True, capture_output=True)


def in_new_folder(*words):
    with tempfile.TemporaryDirectory() as folder:
        command(*(str(word).replace("OUT", folder) for word in words))


def cases():
    rng = np.random.default_rng(1)
    for size, answer in {
        "a number": 0.8134,
        "a model": lk.lm("mpg ~ wt * hp", lk.load("mtcars")),
        "300 values": pd.Series(rng.normal(size=300)),
        "10,000 x 5 table": pd.DataFrame(rng.normal(size=(10_000, 5)), columns=list("abcde")),
    }.items():
        load_checks(FORMAT, pack({"x": {"key": asdict(Key(plain(answer)))}}))
        yield Case("check", size, partial(lk.check, "x", answer))
        yield Case("exercise", size, partial(eval, "lk.exercise('x')", {"lk": lk, "x": answer}))

    def case(work, size, *words, peers=None):
        run = partial(in_new_folder, "labkit", *words)
        return Case(work, size, run, peers or {}, in_process=False)

    labs = f"{len(masters())} labs"
    yield case("labkit new", "1 lab", "new", "OUT/lab")
    yield case("labkit start", labs, "start", "OUT", "--no-launch")
    # The peer makes only the decks.
    decks = ["nbconvert", "--to=slides", "--output-dir=OUT", *sorted(NOTEBOOKS.glob("*.ipynb"))]
    peers = {"nbconvert": partial(in_new_folder, *decks)}
    yield case("labkit build, nothing changed", labs, "build", "--out", "OUT", peers=peers)
    with tempfile.TemporaryDirectory() as folder:
        master = shutil.copy(NOTEBOOKS / "05-logistic-regression.py", folder)
        yield case("labkit verify", "lab 05", "verify", master)
