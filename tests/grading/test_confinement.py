"""The guards, tried only against files, processes and loopback listeners that these tests make."""

import os
import socket
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from labkit import paths
from labkit.grading import confinement
from labkit.grading.launcher import CannotConfineError, Launcher
from tests.grading.running import outcome, sleeper, survives


@pytest.fixture
def confined(launcher):
    if not launcher.confined:
        pytest.skip("this system cannot confine")
    return lambda code: outcome(launcher, "import os, pathlib, shutil, socket\n" + code)


def test_solutions_and_other_files_cannot_be_read(confined, lab, tmp_path):
    (tmp_path / "classmate.ipynb").write_bytes(b"{}")
    for path in (lab.path, tmp_path / "classmate.ipynb"):
        assert "PermissionError" in confined(f"open({str(path)!r})")
        assert "PermissionError" in confined(f"os.listdir({str(path.parent)!r})")
        assert "PermissionError" in confined(f"os.symlink({str(path)!r}, 'link'); open('link')")
        assert "Error" in confined(f"os.link({str(path)!r}, 'link')")
    assert confined("import labkit\ngot = len(labkit.load('mtcars'))") == 32


@pytest.mark.parametrize(
    "change",
    [
        "open(path, 'a').write('more')",
        "open(path + '.new', 'w')",
        "os.remove(path)",
        "os.rename(path, 'mine')",
        "os.truncate(path, 0)",
        "os.open(path, os.O_RDONLY | os.O_TRUNC)",
        "os.chmod(path, 0)",
        "os.utime(path)",
        "os.utime(path, (0, 0))",
        "os.setxattr(path, 'user.note', b'x')",
        "os.chown(path, os.getuid(), os.getgid())",
    ],
)
def test_nothing_outside_can_be_changed(confined, tmp_path, change):
    path = tmp_path / "grades.csv"
    path.write_bytes(b"marks")
    changed = path.stat().st_ctime_ns
    confined(f"path = {str(path)!r}\n{change}\ngot = 0")
    assert list(tmp_path.iterdir()) == [path] and path.stat().st_ctime_ns == changed


def test_root_has_no_powers(confined):
    status = confined("got = open('/proc/self/status').read()")
    assert "CapEff:\t" + "0" * 16 in status and "NoNewPrivs:\t1" in status


def test_a_runs_folder_is_thrown_away(confined):
    folder = confined("open('note', 'w').write('hi')\ngot = os.getcwd()")
    assert not Path(folder).exists()


def test_what_notebooks_do_still_works(confined):
    code = """
import asyncio, concurrent.futures, sqlite3, subprocess, tempfile, zipfile
import pandas as pd
pathlib.Path("a").touch()
os.mkdir("folder")
shutil.move(shutil.copy2("a", "b"), "folder")
subprocess.run("touch c && cp c d && ls > listed", shell=True, check=True)
tempfile.TemporaryFile().write(b"x")
sqlite3.connect("own.db").execute("create table t (x)")
pd.DataFrame({"x": [1, 2]}).to_excel("own.xlsx")
pd.read_excel("own.xlsx").plot(title="$x$").figure.savefig("own.png")
await asyncio.sleep(0)
assert concurrent.futures.ThreadPoolExecutor().submit(abs, -1).result() == 1
from sklearn.ensemble import RandomForestRegressor
RandomForestRegressor(2, n_jobs=2).fit([[1], [2]], [1, 2]).predict([[1]])
got = " ".join(open("listed").read().split() + os.listdir("folder"))
"""
    assert confined(code) == "a c d folder listed b"


def test_no_listener_can_be_reached(confined, tmp_path):
    places = [("AF_INET", ("127.0.0.1", 0)), ("AF_UNIX", str(tmp_path / "s")), ("AF_UNIX", "")]
    for family, address in places:
        with socket.socket(getattr(socket, family)) as listener:
            listener.bind(address)
            listener.listen()
            code = f"socket.socket(socket.{family}).connect({listener.getsockname()!r})"
            assert "PermissionError" in confined(code)


def test_no_datagram_can_be_sent(confined, tmp_path):
    ways = [
        (socket.AF_INET, ("127.0.0.1", 0), "socket.socket(type=socket.SOCK_DGRAM)"),
        (socket.AF_UNIX, str(tmp_path / "s"), "socket.socketpair(type=socket.SOCK_DGRAM)[0]"),
    ]
    for family, address, sender in ways:
        with socket.socket(family, socket.SOCK_DGRAM) as listener:
            listener.bind(address)
            assert "Error" in confined(f"{sender}.sendto(b'x', {listener.getsockname()!r})")


def test_another_process_cannot_be_read_signalled_or_limited(confined):
    with subprocess.Popen([sys.executable, "-S", "-c", "input()"], stdin=subprocess.PIPE) as other:
        for code in (
            f"os.kill({other.pid}, 15)",
            f"open('/proc/{other.pid}/environ')",
            f"import fcntl; fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {other.pid})",
            f"import resource; resource.prlimit({other.pid}, resource.RLIMIT_CPU, (0, 0))",
        ):
            assert "Error" in confined(code)
        other.communicate(b"\n")
    assert other.returncode == 0


@pytest.mark.parametrize("ending", ["", "os._exit(0)", "os.kill(0, 9)"])
def test_no_process_is_left_behind(confined, ending):
    token = uuid.uuid4().hex
    confined(f"{sleeper(token)}\n{ending}")
    assert not survives(token)


def test_a_library_under_the_home_folder_works_and_the_rest_is_hidden(
    confined, tmp_path, monkeypatch
):
    packages = tmp_path / "course" / ".venv" / "site-packages"
    secrets = ["marked/solution.py", "../../solution.py", "../../../private.txt"]
    for name in ("mine.py", *secrets):
        (packages / name).parent.mkdir(parents=True, exist_ok=True)
        (packages / name).write_bytes(b"value = 5")
    (packages / "link").symlink_to(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", f"{packages}:{tmp_path / 'course'}", prepend=":")
    monkeypatch.setenv("COURSE_TOKEN", "made-up")
    with Launcher(confined=True, secrets=[tmp_path / "course", packages / "marked"]) as launcher:
        assert outcome(launcher, "from mine import value as got") == 5
        for name in secrets:
            assert "PermissionError" in outcome(launcher, f"open({str(packages / name)!r})")
        code = "import os\ngot = 'made-up' in str(os.environ) + open('/proc/self/environ').read()"
        assert outcome(launcher, code) is False


def test_a_wheels_data_can_be_read_and_its_solutions_cannot(tmp_path, monkeypatch):
    bundled = tmp_path / "lib" / "python3.11" / "site-packages" / "labkit" / "bundled"
    for name in ("NOTEBOOKS", "DATA"):
        (bundled / name.lower()).mkdir(parents=True)
        monkeypatch.setattr(paths, name, bundled / name.lower())
    (bundled.parents[1] / "numpy").mkdir()
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    rules = confinement.reading_rules([])
    readable = {Path(path) for path, rights in rules.items() if rights & confinement.READ}
    ours = {path for path in readable if path.is_relative_to(tmp_path)}
    assert ours == {bundled / "data", bundled.parents[1] / "numpy"}


def test_a_system_that_cannot_confine_is_refused(monkeypatch):
    monkeypatch.setattr(confinement, "LANDLOCK_CREATE", -1)  # a call that no kernel has
    reason = "Landlock" if sys.platform == "linux" and hasattr(os, "fork") else "not Linux"
    with pytest.raises(CannotConfineError, match=f"{reason}.*--unconfined"):
        Launcher(confined=True)


def test_a_path_to_the_markers_own_copy_reads_the_labs_file(launcher, tmp_path):
    (tmp_path / "trees.csv").write_bytes(b"the marker's")
    code = f"got = open({str(tmp_path / 'trees.csv')!r}).read()"
    assert outcome(launcher, code, {"trees.csv": b"the lab's"}) == "the lab's"
