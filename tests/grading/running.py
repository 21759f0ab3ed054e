"""Running a little code as a submission is run."""

import sys
import time

import psutil

from labkit.grading.runner import Job
from labkit.grading.supplying import Data


def job(*cells, files=None):
    return Job(list(cells), Data({}, files or {}), ["got"], {})


def outcome(launcher, code, files=None):
    """The value that the code leaves in `got`, or else its error."""
    run = launcher.run(job(code, files=files), 30)
    return run.errors[0][1] if run.errors else run.answers["got", 0, False]


def sleeper(token):
    """Code that leaves a process behind, in a session of its own, for at most a minute."""
    command = [sys.executable, "-S", "-c", "import time; time.sleep(60)", token]
    return f"import subprocess\ngot = subprocess.Popen({command}, start_new_session=True).pid > 0"


def survives(token):
    for _ in range(100):
        if not any(token in (p.info["cmdline"] or []) for p in psutil.process_iter(["cmdline"])):
            return False
        time.sleep(0.05)
    return True
