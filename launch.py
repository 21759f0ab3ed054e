"""Set labkit up in .venv beside this file, then open the course or run the tests.

    python3 launch.py [DIR]    copy the labs to DIR and open them in JupyterLab
    python3 launch.py test     run the tests

It needs nothing but Python. Further arguments go to `labkit start` or to pytest.
"""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
CONSTRAINTS = "constraints.txt"  # the tested versions, so that a class gets the same numbers
# Windows allows a path 259 characters, and the longest inside .venv takes up to 164 of them.
LONGEST_ROOT = 95


def install(extra: str) -> None:
    """Install the project with an extra, unless that was done for these versions."""
    wanted = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", CONSTRAINTS))
    wanted += bytes(ROOT)
    stamp = ENVIRONMENT / f"installed{extra}"
    if PYTHON.exists() and stamp.exists() and stamp.read_bytes() == wanted:
        return
    if obstacle := find_obstacle():
        sys.exit(obstacle)
    print("Installing into .venv. This is done once.", flush=True)
    if subprocess.call([sys.executable, "-m", "venv", ENVIRONMENT]):
        sys.exit(f"Python could not create {ENVIRONMENT}, for the reason shown above.")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    uv = [PYTHON, "-m", "uv", "pip", "install", "--quiet"]
    project = ["--constraint", CONSTRAINTS, "--editable", f".{extra}"]
    # uv is ten times as fast, but only pip knows of a mirror or a proxy in pip's settings.
    installed = succeeds([*pip, "uv"]) and (succeeds(uv + project) or succeeds(pip + project))
    if not installed:
        sys.exit("The installation failed, for the reason shown above. Mend that and try again.")
    stamp.write_bytes(wanted)


def succeeds(command: list) -> bool:
    return subprocess.call(command, cwd=ROOT) == 0


def find_obstacle() -> str:
    """What would stop the installation part-way, with its remedy; empty text if nothing."""
    if not (find_spec("venv") and find_spec("ensurepip")):
        package = f"python3.{sys.version_info.minor}-venv"
        return (
            "This Python lacks its venv module, which labkit needs in order to install itself.\n"
            f"On Debian or Ubuntu, run: sudo apt install {package}"
        )
    if len(str(ROOT)) > LONGEST_ROOT and not allows_long_paths():
        return (
            f"The path of this folder is too long for Windows: {ROOT}\n"
            "Move the folder to a shorter path, such as C:\\labkit, and run this again."
        )
    return ""


def allows_long_paths() -> bool:
    if sys.platform != "win32":
        return True
    import winreg

    name = r"SYSTEM\CurrentControlSet\Control\FileSystem"
    try:
        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, name) as key:
            return winreg.QueryValueEx(key, "LongPathsEnabled")[0] == 1
    except OSError:  # the setting was never made
        return False


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("labkit needs Python 3.11 or later: see https://www.python.org/downloads/")
    arguments = sys.argv[1:]
    if arguments[:1] == ["test"]:
        install("[test]")
        return subprocess.call([PYTHON, "-m", "pytest", "-n", "auto", *arguments[1:]], cwd=ROOT)
    install("")
    return subprocess.call([PYTHON, "-m", "labkit", "start", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
