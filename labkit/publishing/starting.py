"""``labkit start``: a folder of labs for a student, and the page that lists them."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from labkit.course.checking import FORMAT
from labkit.course.master import Lab
from labkit.course.notebooks import as_bytes, new_cell, new_notebook
from labkit.course.term import read_course
from labkit.course.writing import OutputFolder
from labkit.errors import listing
from labkit.paths import NOTEBOOKS
from labkit.publishing.copies import student_files
from labkit.publishing.pairing import current

START_PAGE = "00-start-here.ipynb"
TEMPLATE = Path(__file__).parent / "templates" / "start.md"


def start(folder: Path, course: Path = NOTEBOOKS, say: Callable[[str], None] = print) -> None:
    """Copy the student labs and a start page to ``folder``, leaving edited files alone."""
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
    written = output.write(files | {START_PAGE: _start_page(labs)})
    added = sum(f"{lab.name}.ipynb" in written for lab in labs)
    say(f"The labs are in {folder}: {added} added or updated, {len(labs) - added} unchanged.")
    if outdated:
        say(
            f"Your copies of these were kept, though the course's differ: {listing(outdated)}. "
            "To get the course's as well, rename yours and run this again."
        )


def _start_page(labs: list[Lab]) -> bytes:
    rows, short = [], {lab.name: lab.title.split(":")[0] for lab in labs}
    for lab in labs:
        link = f"[{lab.title}]({quote(lab.name)}.ipynb)"
        about = lab.settings["summary"] + " Downloads its data." * bool(lab.downloads)
        after = ", ".join(short.get(name, name) for name in lab.settings["prerequisites"])
        cells = [link, about, lab.settings.get("minutes", ""), after]
        rows.append("| " + " | ".join(str(cell).replace("|", r"\|") for cell in cells) + " |")
    text = TEMPLATE.read_text(encoding="utf-8").replace("ROWS", "\n".join(rows))
    metadata = {"labkit": {"format": FORMAT, "role": "start"}}
    return as_bytes(new_notebook([new_cell("markdown", text)], metadata))
