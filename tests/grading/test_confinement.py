"""The guards, tried only against files, processes and loopback listeners that these tests make."""

import os
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path

import psutil
import pytest

from labkit import paths
from labkit.grading import confinement
from labkit.grading.launcher import CannotConfineError, Launcher
from labkit.grading.runner import Job
from labkit.grading.supplying import Data


def outcome(launcher, code):
    """The value that the code leaves in `got`, or else its error."""
    run = launcher.run(Job([code], Data({}, {}), ["got"], {}), 30)
    return run.errors[0][1] if run.errors else run.answers["got", 0, False]


@pytest.fixture
def confined(launcher):
    if not launcher.confined:
        pytest.skip("this system does not allow user namespaces")
    return lambda code: outcome(launcher, code)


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


def test_solutions_and_other_files_are_not_there(confined, lab, tmp_path):
    (tmp_path / "classmate.ipynb").write_text("{}")
    checkout = paths.NOTEBOOKS.parent
    for path in (lab.path, tmp_path / "classmate.ipynb", paths.NOTEBOOKS, checkout / ".git"):
        assert confined(f"import os\ngot = os.path.exists({str(path)!r})") is False
    assert confined("import labkit\ngot = len(labkit.load('mtcars'))") == 32


def test_nothing_outside_can_be_changed(confined, tmp_path):
    assert "Error" in confined(f"open({str(tmp_path / 'new')!r}, 'w')")
    assert not (tmp_path / "new").exists()
    assert confined("import os, numpy\ngot = os.statvfs(numpy.__file__).f_flag & os.ST_RDONLY") == 1
    assert (
        confined("got = open('/proc/self/status').read().split('CapEff:')[1].split()[0]")
        == "0" * 16
    )


def test_scratch_is_private_and_bounded(confined):
    assert confined("got = open('/tmp/note', 'w').write('hi') + open('note', 'w').write('hi')") == 4
    assert (
        confined("import os\ngot = os.path.exists('/tmp/note') or os.path.exists('note')") is False
    )
    assert "No space" in confined("for n in range(30): open(str(n), 'wb').write(bytes(10**7))")


@pytest.mark.skipif(os.name != "posix", reason="needs Unix sockets")
def test_no_listener_can_be_reached(confined, tmp_path):
    places = [("AF_INET", ("127.0.0.1", 0)), ("AF_UNIX", str(tmp_path / "s")), ("AF_UNIX", "")]
    for family, address in places:
        with socket.socket(getattr(socket, family)) as listener:
            listener.bind(address)
            listener.listen()
            code = f"import socket\nsocket.socket(socket.{family})"
            assert "Error" in confined(f"{code}.connect({listener.getsockname()!r})\ngot = 'in'")


def test_other_processes_cannot_be_seen_or_signalled(confined):
    with subprocess.Popen([sys.executable, "-S", "-c", "input()"], stdin=subprocess.PIPE) as other:
        assert "ProcessLookupError" in confined(f"import os\nos.kill({other.pid}, 15)")
        assert confined(f"import os\ngot = os.path.exists('/proc/{other.pid}')") is False
        other.communicate(b"\n")
    assert other.returncode == 0


def test_signalling_its_own_group_leaves_nothing_behind(confined):
    token = uuid.uuid4().hex
    assert confined(sleeper(token) + "\nimport os\nos.kill(0, 9)") is not None
    assert not survives(token)


def test_children_are_ended(launcher):
    token = uuid.uuid4().hex
    assert outcome(launcher, sleeper(token)) is True
    assert not survives(token)


def test_too_many_processes_are_stopped(confined):
    code = "import os\nos.system('sleep 20 & ' * 80 + 'wait')"
    assert "more than 64 processes" in confined(code)


def test_endless_answers_are_cut_off(launcher):
    assert "crashed" in outcome(launcher, "import labkit\nlabkit.check('got', 'x' * 40 * 2**20)")


def test_a_library_under_the_home_folder_works_and_the_rest_is_hidden(
    confined, tmp_path, monkeypatch
):
    packages = tmp_path / "course" / ".venv" / "site-packages"
    for name in ("mine.py", "marked/solution.py", "../../solution.py", "../../../.netrc"):
        (packages / name).parent.mkdir(parents=True, exist_ok=True)
        (packages / name).write_text("value = 5")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", f"{packages}:{tmp_path / 'course'}")
    monkeypatch.setenv("COURSE_TOKEN", "hunter2")
    with Launcher(confined=True, secrets=[tmp_path / "course", packages / "marked"]) as launcher:
        assert outcome(launcher, "from mine import value as got") == 5
        files = (
            f"import pathlib\ngot = [p.name for p in pathlib.Path({str(tmp_path)!r}).rglob('*.*')]"
        )
        assert outcome(launcher, files)["values"] == [".venv", "mine.py"]
        secret = "import os\ngot = 'hunter2' in str(os.environ) + open('/proc/self/environ').read()"
        assert outcome(launcher, secret) is False


def test_a_wheels_solutions_are_covered_and_its_data_is_not(tmp_path, monkeypatch):
    bundled = tmp_path / "lib" / "python3.11" / "site-packages" / "labkit" / "bundled"
    for name in ("NOTEBOOKS", "DATA"):
        (bundled / name.lower()).mkdir(parents=True)
        monkeypatch.setattr(paths, name, bundled / name.lower())
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    plan = {Path(path): show for path, show in confinement.mount_plan([])}
    ours = {path: show for path, show in plan.items() if path.is_relative_to(tmp_path)}
    assert ours == {tmp_path / "lib": True, bundled: False, bundled / "data": True}


def test_without_fork_grading_stops_or_runs_unconfined(monkeypatch):
    monkeypatch.delattr(os, "fork", raising=False)
    with pytest.raises(CannotConfineError, match="--unconfined"):
        Launcher(confined=True)
    token = uuid.uuid4().hex
    job = Job(["import os; os._exit(0)", sleeper(token)], Data({}, {}), ["got"], {})
    with Launcher(confined=False) as launcher:
        run = launcher.run(job, 30)
    assert run.answers == {("got", 1, False): True} and "crashed" in run.errors[0][1]
    assert not survives(token)
