"""Gradescope: writing the autograder's zip, and what ``run_autograder`` then runs."""

import base64
import hashlib
import json
import os
import secrets
import sys
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from labkit import paths
from labkit.course.handout import heading
from labkit.course.master import Lab, read_lab
from labkit.course.writing import zipped
from labkit.data.downloads import local_path
from labkit.errors import LabkitError
from labkit.grading.batch import grade_one
from labkit.grading.intake import Submission, walk
from labkit.grading.launcher import CannotConfineError, Launcher
from labkit.grading.marking import mark
from labkit.grading.replay import make_scheme, verify_replay
from labkit.grading.results import Result

TEMPLATES = Path(__file__).parent / "templates"
NOBODY = 65534
WHEEL = "Wheel-Version: 1.0\nGenerator: labkit\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def write_autograder(lab: Lab, out: Path, timeout: float) -> None:
    if all(exercise.written for exercise in lab.exercises):
        raise LabkitError(f"{lab.path} has no exercise that can be marked automatically.")
    if out.suffix != ".zip":
        raise LabkitError(f"--out must name a .zip file, not {out.name}.")
    verify_replay(lab)
    sources = {f"lab/{name}": lab.path.parent / name for name in (lab.path.name, *lab.files)}
    sources |= {f"data/{name}.csv": local_path(name) for name in lab.downloads}
    files = {name: path.read_bytes() for name, path in sources.items()}
    files["settings.json"] = json.dumps({"lab": lab.path.name, "timeout": timeout}).encode()
    scripts = {
        name: (TEMPLATES / name).read_text().encode() for name in ("setup.sh", "run_autograder")
    }
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(zipped(files | scripts | dict([_wheel()]), executable=scripts))
    except OSError as error:
        raise LabkitError(f"{out} cannot be written ({error.strerror}).") from None


def _wheel() -> tuple[str, bytes]:
    """This very labkit, less the bundled solutions. It needs no checkout and no build tools."""
    installed, package = distribution("labkit-course"), Path(paths.__file__).parent
    files = {
        f"{place}/{path.relative_to(folder).as_posix()}": path.read_bytes()
        for folder, place in [(package, "labkit"), (paths.DATA, "labkit/bundled/data")]
        for path in sorted(folder.rglob("[!.]*"))
        if path.is_file() and not {"__pycache__", "bundled"} & set(path.relative_to(folder).parts)
    }
    name = f"labkit_course-{installed.version}"
    files[f"{name}.dist-info/METADATA"] = (installed.read_text("METADATA") or "").encode()
    files[f"{name}.dist-info/WHEEL"] = WHEEL.encode()
    record = [
        f"{path},sha256={base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode()[:-1]}"
        f",{len(content)}\n"
        for path, content in files.items()
    ]
    files[f"{name}.dist-info/RECORD"] = "".join([*record, f"{name}.dist-info/RECORD,,\n"]).encode()
    return f"{name}-py3-none-any.whl", zipped(files)


def run_autograder(root: Path) -> None:
    """Grade ``root/submission``, and write ``root/results/results.json``."""
    settings = json.loads((root / "source" / "settings.json").read_bytes())
    lab = read_lab(root / "source" / "lab" / settings["lab"])
    submission = Submission("student", files=list(walk(root / "submission")))
    try:
        result = _grade(lab, submission, Launcher(confined=True), settings["timeout"])
    except CannotConfineError:
        if os.geteuid() != 0:
            raise
        # A container that forbids namespaces. Only root can read the solutions, so leave root.
        result = _grade(lab, submission, Launcher(confined=False, user=NOBODY), settings["timeout"])
    (root / "results" / "results.json").write_text(json.dumps(_results(lab, result)))


def _grade(lab: Lab, submission: Submission, launcher: Launcher, timeout: float) -> Result:
    with launcher:
        scheme = make_scheme(lab, launcher, secrets.randbits(128))
        return grade_one(submission, lab, lambda cells: mark(cells, scheme, launcher, timeout))


def _results(lab: Lab, result: Result) -> dict[str, Any]:
    if result.reason:  # Gradescope takes no result without a score
        return {"score": 0, "output": f"Not graded. {result.reason}", "output_format": "text"}
    tests, earned = [], result.earned(lab)
    for exercise in (exercise for exercise in lab.exercises if not exercise.written):
        verdict = result.marks.verdicts[exercise.name]
        test = {
            "name": heading(exercise),
            "score": round(earned[exercise.name] or 0, 2),
            "max_score": exercise.points,
            "status": "passed" if verdict.credit == 1 else "failed",
            "output": verdict.message,
            "output_format": "text",
            "visibility": "after_published" if exercise.hidden else "visible",
        }
        tests.append(test)
    output = "Your notebook ran without an error."
    if failure := result.marks.failure:
        output = (
            f"The first error is in cell {failure.cell}:\n\n{failure.source}\n\n{failure.message}"
        )
    return {"output": output, "output_format": "text", "tests": tests}


if __name__ == "__main__":
    run_autograder(Path(sys.argv[1]))
