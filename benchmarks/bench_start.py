"""Installing and starting the course. The first row downloads every package, twice."""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import launch
from benchmarks.harness import Case

PYTHON = launch.PYTHON.relative_to(launch.ROOT)
NO_CACHES = {"PIP_NO_CACHE_DIR": "1", "UV_NO_CACHE": "1"}
WITH_LAUNCHER = [[sys.executable, "launch.py", "--no-launch"]]
WITH_PIP = [
    [sys.executable, "-m", "venv", ".venv"],
    [PYTHON, "-m", "pip", "install", "--constraint", launch.CONSTRAINTS, "--editable", "."],
    [PYTHON, "-m", "labkit", "start", "--no-launch"],
]


def python(*words):
    subprocess.run([sys.executable, *words], check=True, capture_output=True)


def in_new_clone(commands):
    """Run the commands in a copy of the project, and then load JupyterLab."""
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder, "labkit")
        shutil.copytree(launch.ROOT, clone, ignore=shutil.ignore_patterns(".*", "my-labs"))
        for program, *words in [*commands, [PYTHON, "-c", "import jupyterlab.labapp"]]:
            options = {"cwd": clone, "env": os.environ | NO_CACHES, "capture_output": True}
            subprocess.run([clone / program, *words], check=True, **options)


def cases():
    first, peers = partial(in_new_clone, WITH_LAUNCHER), {"pip": partial(in_new_clone, WITH_PIP)}
    yield Case("The first `launch.py`", "no cache", first, peers, target=3, in_process=False)
    with tempfile.TemporaryDirectory() as folder:
        start = partial(python, "-m", "labkit", "start", folder, "--no-launch")
        start()
        peers = {"import pandas": partial(python, "-c", "import pandas")}
        yield Case("labkit start", "nothing to update", start, peers, target=1, in_process=False)
