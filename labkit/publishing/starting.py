"""``labkit start``: a folder of labs for a student.

Students run it every day, so nothing slow is imported unless there is something to copy.
"""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from labkit.course.writing import OutputFolder
from labkit.errors import listing
from labkit.paths import NOTEBOOKS
from labkit.publishing import start_page

DEFAULT_FOLDER = "my-labs"


def find_folder() -> Path:
    """The folder of labs that the student is in or beside, or else where a new one goes."""
    here = Path.cwd()
    candidates = [here, here / DEFAULT_FOLDER, *here.parents]
    used = (folder for folder in candidates if (folder / start_page.NAME).is_file())
    return next(used, here / DEFAULT_FOLDER)


def start(folder: Path, course: Path = NOTEBOOKS, say: Callable[[str], None] = print) -> None:
    """Copy the student labs and a start page to ``folder``, leaving edited files alone."""
    start_page.show(folder, None)  # the table is labkit's, so it must not count as an edit
    edition = _edition(course)
    if _is_up_to_date(folder, edition):
        say(f"The labs are in {folder}, and are up to date.")
    else:
        _copy(folder, course, edition, say)
    start_page.show(folder, start_page.table(folder))


def _edition(course: Path) -> str:
    """Changes with any of the course's files, and with the code that makes the student's copies."""
    package = Path(__file__).parent.parent
    folders = [course, package / "course", package / "publishing"]
    files = sorted(path for top in folders for path in top.rglob("*.*") if path.suffix != ".pyc")
    state = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return hashlib.sha256(ascii(state).encode()).hexdigest()


def _is_up_to_date(folder: Path, edition: str) -> bool:
    try:
        record = json.loads((folder / start_page.RECORD).read_bytes())
    except (OSError, ValueError):
        return False
    present = all((folder / name).exists() for name in record["files"])
    return present and record["edition"] == edition


def _copy(folder: Path, course: Path, edition: str, say: Callable[[str], None]) -> None:
    from labkit.course.term import read_course
    from labkit.publishing.copies import student_files
    from labkit.publishing.pairing import current

    labs = []
    files: dict[str, bytes] = {}
    planned = read_course(course)
    for lab in planned.labs:
        if executed := current(lab, lab.paired):
            labs.append(lab)
            files |= student_files(planned, lab, executed)
        else:
            say(f"Skipped {lab.name}, as its master has changed. Run: labkit verify {lab.path}")
    output = OutputFolder(folder, "start")
    outdated = output.conflicts(files)
    files[start_page.NAME] = start_page.blank()
    written = output.write(files)
    record: dict[str, Any] = {"edition": edition, "files": list(files)}
    record["labs"] = start_page.entries(planned, labs)
    (folder / start_page.RECORD).write_text(json.dumps(record), encoding="utf-8")

    added = sum(f"{lab.name}.ipynb" in written for lab in labs)
    say(f"The labs are in {folder}: {added} added or updated, {len(labs) - added} unchanged.")
    if outdated:
        say(
            f"Your copies of these were kept, though the course's differ: {listing(outdated)}. "
            "To get the course's as well, rename yours and run this again."
        )
