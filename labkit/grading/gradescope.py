"""Gradescope: writing the autograder's zip, and what ``run_autograder`` then runs."""

import json
import os
import secrets
import sys
from pathlib import Path
from typing import Any

from labkit.course.handout import heading
from labkit.course.master import Lab, read_lab
from labkit.course.wheel import wheel, wheel_name
from labkit.course.writing import zipped
from labkit.data.downloads import local_path
from labkit.errors import LabkitError, listing
from labkit.grading.intake import notebooks, walk
from labkit.grading.launcher import CannotConfineError, Launcher
from labkit.grading.marking import Marks, mark
from labkit.grading.proving import verify_replay
from labkit.grading.replay import make_scheme
from labkit.grading.submissions import choose_notebook, code_cells

TEMPLATES = Path(__file__).parent / "templates"
SCRIPTS = ["setup.sh", "run_autograder"]
NOBODY = 65534
OWN_MEGABYTES = 384  # of the container's memory, what the grader and the libraries take
NOT_FINAL = (
    "This result is not final: a cell was stopped, perhaps because the computer was busy. "
    "Submit again. If you see this again, remove any code that waits, or tell your instructor."
)


def write_autograder(lab: Lab, out: Path, timeout: float, memory: int) -> None:
    if all(exercise.by_hand for exercise in lab.exercises):
        raise LabkitError(f"{lab.path} has no exercise that can be marked automatically.")
    if out.suffix != ".zip":
        raise LabkitError(f"--out must name a .zip file, not {out.name}.")
    verify_replay(lab)
    names = [lab.path.name, *lab.files, *lab.held_out]
    sources = {f"lab/{name}": lab.path.parent / name for name in names}
    sources |= {f"data/{name}.csv": local_path(name) for name in lab.downloads}
    files = {name: path.read_bytes() for name, path in sources.items()}
    settings = {"lab": lab.path.name, "timeout": timeout, "memory": memory}
    files["settings.json"] = json.dumps(settings).encode()
    # Read as text, since a checkout on Windows may have line endings that bash cannot run.
    scripts = {name: (TEMPLATES / name).read_text("utf-8").encode() for name in SCRIPTS}
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(zipped(files | scripts | {wheel_name(): wheel()}, executable=scripts))
    except OSError as error:
        raise LabkitError(f"{out} cannot be written ({error.strerror}).") from None


def run_autograder(root: Path) -> None:
    """Grade ``root/submission``, and write ``root/results/results.json``.

    What this prints is for the instructor: Gradescope does not show it to the student.
    """
    settings = json.loads((root / "source" / "settings.json").read_bytes())
    lab = read_lab(root / "source" / "lab" / settings["lab"])
    try:
        file, notebook, notes = choose_notebook(notebooks(list(walk(root / "submission"))), lab)
    except LabkitError as error:  # Gradescope takes no result without a score
        results: dict[str, Any] = {"score": 0, "output": f"Not graded. {error}"}
        print(results["output"])
    else:
        with _launcher(root, settings["memory"] - OWN_MEGABYTES) as launcher:
            scheme = make_scheme(lab, launcher, secrets.randbits(128))
            marks = mark(code_cells(notebook, lab), scheme, launcher, settings["timeout"])
        results = _results(lab, marks)
        if marks.student_id:
            notes.append(f"The id given to lk.personal is {marks.student_id!r}.")
        if scheme.unchanged:
            notes.append(f"Typing in {listing(scheme.unchanged)} would not have been caught.")
        print(f"Graded {file.name}.", *notes, *marks.notes, sep="\n")
    results |= {"output_format": "text", "stdout_visibility": "hidden"}
    (root / "results" / "results.json").write_text(json.dumps(results), encoding="utf-8")


def _launcher(root: Path, megabytes: int) -> Launcher:
    try:
        return Launcher(confined=True, secrets=[root / "source"], megabytes=megabytes)
    except CannotConfineError:
        if os.geteuid() != 0:
            raise
    # Only root can read the solutions, so leave root.
    print("This container cannot confine code. It runs as `nobody`, and can use the network.")
    return Launcher(confined=False, user=NOBODY, megabytes=megabytes)


def _results(lab: Lab, marks: Marks) -> dict[str, Any]:
    tests = []
    for exercise in (exercise for exercise in lab.exercises if not exercise.by_hand):
        verdict = marks.verdicts[exercise.name]
        test = {
            "name": heading(exercise),
            "score": round(verdict.credit * exercise.points, 2),
            "max_score": exercise.points,
            "status": "passed" if verdict.credit == 1 else "failed",
            "output": verdict.message,
            "output_format": "text",
            "visibility": "after_published" if exercise.hidden else "visible",
        }
        tests.append(test)
    output = "Your notebook ran without an error."
    if failure := marks.failure:
        output = (
            f"The first error is in cell {failure.cell}:\n\n{failure.source}\n\n{failure.message}"
        )
    if marks.provisional:
        output = f"{NOT_FINAL}\n\n{output}"
    return {"output": output, "tests": tests}


if __name__ == "__main__":
    run_autograder(Path(sys.argv[1]))
