"""Starting the course"""

import subprocess
import sys
import tempfile
from functools import partial

from benchmarks.harness import Case


def python(*words):
    subprocess.run([sys.executable, *words], check=True, capture_output=True)


def cases():
    with tempfile.TemporaryDirectory() as folder:
        start = partial(python, "-m", "labkit", "start", folder, "--no-launch")
        start()
        peers = {"import pandas": partial(python, "-c", "import pandas")}
        yield Case("labkit start", "nothing to update", start, peers, target=1, in_process=False)
