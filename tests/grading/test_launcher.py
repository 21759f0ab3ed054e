"""The limits of a run, and runs where there is no fork."""

import os
import sys
import time
import uuid

import pytest

from labkit.grading import limits
from labkit.grading.launcher import Launcher
from tests.grading.running import job, outcome, sleeper, survives

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
WAIT = "\nimport time\ntime.sleep(30)"
WORK = (
    "import time\nend = time.process_time() + 0.3\nwhile time.process_time() < end: pass\ngot = 1"
)


@pytest.fixture(scope="module")
def unforked():
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(os, "fork", raising=False)
        launcher = Launcher(confined=False)
    with launcher:
        yield launcher


def test_an_endless_loop_is_stopped_for_good(launcher):
    run = launcher.run(job("while True: pass", "got = 1"), 0.5)
    assert "more than 0.5 seconds" in run.errors[0][1] and not run.cut_short
    assert run.answers == {("got", 1, False): 1}


@linux
def test_the_time_of_child_processes_counts(launcher):
    run = launcher.run(job("import os\nos.system('while :; do :; done')"), 0.5)
    assert "more than 0.5 seconds" in run.errors[0][1]


def test_time_without_the_processor_does_not_count(launcher):
    """A run is held up for longer than its limit, as it is on a busy machine."""

    def hold_up(watch, cell):
        if cell is not None and not held:
            held.extend([watch.leader, *limits.descendants(watch.leader)])
            held[-1].suspend()
            time.sleep(1.5)
            held[-1].resume()
        return look(watch, cell)

    held, look = [], limits.Watch.look
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits.Watch, "look", hold_up)
        run = launcher.run(job(WORK), 1)
    assert held and not run.errors and not run.cut_short


def test_a_run_that_the_clock_stops_says_so(launcher, monkeypatch):
    launcher.run(job("pass"), 30)  # the first run may have libraries to load
    monkeypatch.setattr(limits, "LEAST_CLOCK_SECONDS", 2)
    monkeypatch.setattr(limits, "CLOCK_FACTOR", 0)
    run = launcher.run(job("got = 1" + WAIT), 30)
    assert run.cut_short and "had not finished" in run.errors[0][1]


@linux
def test_a_run_that_the_system_kills_says_so(launcher):
    assert launcher.run(job("import os\nos.kill(os.getpid(), 9)"), 30).cut_short
    assert not launcher.run(job("import os\nos.abort()"), 30).cut_short


@pytest.mark.parametrize("file", ["open(str(n), 'wb')", "tempfile.TemporaryFile()"])
def test_the_disk_is_limited(launcher, file):
    if "Temporary" in file and sys.platform == "darwin":
        pytest.skip("macOS does not show files that have no name")
    code = f"import tempfile\nfiles = [{file} for n in range(3)]\n"
    code += "for file in files: file.truncate(10**8)"
    assert "more than 256 MB" in outcome(launcher, code + WAIT)


@linux
def test_too_many_processes_are_stopped_even_as_orphans(launcher):
    code = "import os\nos.system('sleep 20 & ' * 80 + 'sleep 20')"
    assert "more than 64 processes" in outcome(launcher, code)
    code = "import os\nos.system('(sleep 20 &); ' * 80 + 'sleep 20')"
    assert "more than 64 processes" in outcome(launcher, code)


def test_endless_answers_are_cut_off(launcher):
    assert "crashed" in outcome(launcher, "import labkit\nlabkit.check('got', 'x' * 40 * 2**20)")


def test_without_fork_crashes_are_survived_and_children_ended(unforked):
    token = uuid.uuid4().hex
    run = unforked.run(job("import os; os._exit(0)", sleeper(token)), 30)
    assert run.answers == {("got", 1, False): True} and "crashed" in run.errors[0][1]
    assert not survives(token)


STATE = """
import builtins, decimal, os, sys, warnings
import matplotlib, numpy as np, pandas as pd
import helpers
print("printing works")
got = repr([
    "mine" in globals(), hasattr(builtins, "mine"), "MINE" in os.environ, "mine" in sys.path,
    np.mean([1, 3]), pd.Series([1, 3]).mean(), hasattr(pd.Series, "mine"), helpers.value,
    pd.options.display.precision, np.geterr(), np.get_printoptions(), decimal.getcontext().prec,
    matplotlib.rcParams["hist.bins"], len(warnings.filters), sys.getrecursionlimit(), os.getpid(),
])
"""
CHANGES = """
mine = builtins.mine = pd.Series.mine = os.environ["MINE"] = "1"
sys.path.append("mine")
np.mean = pd.Series.mean = helpers.value = 7
pd.options.display.precision = decimal.getcontext().prec = matplotlib.rcParams["hist.bins"] = 3
np.seterr(all="raise"), np.set_printoptions(2), warnings.simplefilter("error", UserWarning)
sys.setrecursionlimit(500), sys.stdout.close()
"""


def test_without_fork_a_process_is_used_again_as_it_was(unforked):
    files = {"helpers.py": b"value = 1"}
    outcome(unforked, STATE, files)  # which may import something new
    before = outcome(unforked, STATE, files)
    assert outcome(unforked, STATE + CHANGES, files) == before
    assert outcome(unforked, STATE, files) == before and before.startswith("[False, False")


@pytest.mark.parametrize(
    "trace",
    [
        "import wave; wave.open = None",
        "import threading, time; threading.Thread(target=time.sleep, args=[60]).start()",
    ],
)
def test_without_fork_what_cannot_be_undone_ends_the_process(unforked, trace):
    process = outcome(unforked, f"{trace}\nimport os\ngot = os.getpid()")
    assert process not in [worker.leader.pid for worker in unforked.idle]
    assert outcome(unforked, "import wave\ngot = callable(wave.open)") is True


def test_without_fork_a_progress_bar_does_not_end_the_process(unforked):
    code = (
        "import os\nfrom labkit.display import progress\nlist(progress([1], ''))\ngot = os.getpid()"
    )
    outcome(unforked, code)  # which may import something new
    assert outcome(unforked, code) == outcome(unforked, code)
