"""Verifying and building a course"""

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from timeit import timeit

from benchmarks.harness import Case, best_seconds
from labkit.course.files import masters
from labkit.paths import NOTEBOOKS


def command(*words):
    subprocess.run([sys.executable, "-m", *map(str, words)], check=True, capture_output=True)


def in_new_folder(*words):
    with tempfile.TemporaryDirectory() as folder:
        command(*(str(word).replace("OUT", folder) for word in words))


def cases():
    with tempfile.TemporaryDirectory() as folder:
        yield from publishing_cases(Path(folder))


def publishing_cases(folder):
    """The bundled course with the starter lab added, which is the lab that changes."""
    course, starter = folder / "course", folder / "course" / "starter.py"
    shutil.copytree(NOTEBOOKS, course, copy_function=shutil.copyfile)
    command("labkit", "new", starter)
    verify = partial(command, "labkit", "verify", starter)
    execute = partial(command, "jupyter", "execute", starter.with_suffix(".ipynb"))
    run_seconds = best_seconds(verify)
    peers = {"jupyter execute": execute}
    yield Case("labkit verify", "the starter lab", verify, peers, 1 / 1.5, in_process=False)

    labs = f"{len(masters(course))} labs"
    whole = partial(in_new_folder, "labkit", "build", course, "--out", "OUT")
    yield Case("labkit build, no lab to run", labs, whole, in_process=False)

    def change_and_build():
        with starter.open("a", encoding="utf-8") as master:
            master.write("\n# %% [markdown]\n# One more line.\n")
        build()

    build = partial(command, "labkit", "build", course, "--out", folder / "out")
    # A rebuild may take the lab's run, and a quarter of a whole build.
    target = run_seconds / (run_seconds + timeit(build, number=1) / 4)
    peers = {"labkit verify": verify}
    yield Case(
        "labkit build, one lab changed", labs, change_and_build, peers, target, in_process=False
    )
