"""The page that lists a student's labs, and how far each has got."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from labkit.course import saved
from labkit.errors import LabkitError

if TYPE_CHECKING:
    from labkit.course.master import Lab
    from labkit.course.term import Course

NAME = "00-start-here.ipynb"
RECORD = Path(".labkit", "labs.json")  # what `labkit start` last copied
TEMPLATE = Path(__file__).parent / "templates" / "start.md"
TABLE_CELL = "from labkit.publishing.start_page import refresh\n\nrefresh()"


def blank() -> bytes:
    """The page, before its table is filled in."""
    from labkit.course.checking import FORMAT
    from labkit.course.notebooks import as_bytes, new_cell, new_notebook

    above, below = TEMPLATE.read_text(encoding="utf-8").split("TABLE")
    cells = [
        new_cell("markdown", above.strip()),
        new_cell("code", TABLE_CELL),
        new_cell("markdown", below.strip()),
    ]
    return as_bytes(new_notebook(cells, {"labkit": {"format": FORMAT, "role": "start"}}))


def entries(course: "Course", labs: list["Lab"]) -> list[dict[str, Any]]:
    """What the table needs of each lab, as plain data, so that no master need be read again."""
    labels = {name: target.title.split(":")[0] for name, target in course.targets.items()}
    return [
        {
            "file": f"{lab.name}.ipynb",
            "title": course.targets[lab.name].title,
            "about": lab.settings["summary"] + (" Downloads its data." if lab.downloads else ""),
            "minutes": lab.settings.get("minutes", ""),
            "after": ", ".join(labels[name] for name in lab.settings["prerequisites"]),
        }
        for lab in labs
    ]


def table(folder: Path) -> str:
    """A row for each lab, in Markdown."""
    rows = ["| Lab | Your work | About | Minutes | After |", "|:--|:--|:--|--:|:--|"]
    for lab in json.loads((folder / RECORD).read_bytes())["labs"]:
        link = f"[{lab['title']}]({quote(lab['file'])})"
        state = _state(folder / lab["file"])
        cells = [link, state, lab["about"], lab["minutes"], lab["after"]]
        rows.append("| " + " | ".join(str(cell).replace("|", r"\|") for cell in cells) + " |")
    return "\n".join(rows)


def refresh() -> None:
    """Show the table afresh. The page's one code cell calls this."""
    from IPython.display import Markdown, display

    if not RECORD.is_file():
        raise LabkitError("This folder has no list of labs. Run `labkit start` again to make one.")
    display(Markdown(table(Path.cwd())))


def show(folder: Path, text: str | None) -> None:
    """Store ``text`` as the output of the table's cell, and change nothing else on the page."""
    path = folder / NAME
    try:
        notebook = json.loads(path.read_bytes())
        [cell] = [cell for cell in notebook["cells"] if "".join(cell["source"]) == TABLE_CELL]
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        return  # there is no page yet, or the student has made it their own
    output = {"output_type": "display_data", "metadata": {}, "data": {"text/markdown": text}}
    cell["outputs"] = [output] if text else []
    draft = path.with_suffix(".part")
    draft.write_text(json.dumps(notebook, indent=1), encoding="utf-8")
    draft.replace(path)


def _state(path: Path) -> str:
    cells = saved.read_cells(path)
    if cells is None:
        return "Cannot be read"
    statuses, written = list(saved.checked(cells).values()), list(saved.written(cells).values())
    if set(statuses) <= {"blank"} and not any(written):
        return "○ Not started"
    done = statuses.count("right") + statuses.count("hidden") + written.count(True)
    total = len(statuses) + len(written)
    return "✓ Done" if done == total else f"◐ {done} of {total} done"
