"""What labkit leaves in a student's notebook, and from that, how far the student has got.

``labkit start`` reads every lab through this, so it imports nothing slow.
"""

import json
import re
from pathlib import Path
from typing import Any

Cells = list[dict[str, Any]]

LOOKS = {  # a symbol as well as a colour, for colour-blind readers
    "right": ("✓", "#009E73"),
    "partial": ("◐", "#E69F00"),
    "typed": ("✎", "#E69F00"),
    "wrong": ("✗", "#D55E00"),
    "blank": ("○", "#777777"),
    "hidden": ("●", "#0072B2"),
    "key": ("Answer:", "#0072B2"),
}
PLACEHOLDER = "*Click here once, press Enter, and replace this line with your answer.*"
# Any that a student notebook may hold. The second is format 1's.
PLACEHOLDERS = (PLACEHOLDER, "*Double-click here and replace this line with your answer.*")

_CHECK_CALL = re.compile(r"""\blk\.check\(\s*["'](\w+)["']""")
_CHECK_BOX = re.compile(r"<b>(\S) (\w+)</b>")
_ANSWER_LABEL = re.compile(r"\*\*Your answer \(`(\w+)`\):\*\*")
_GIVEN_ID = re.compile(r"[0-9a-f]{8}-\d+")  # of a cell that came with the lab


def read_cells(path: Path) -> Cells | None:
    """The notebook's cells, or None if the file is missing or damaged."""
    try:
        cells = json.loads(path.read_bytes())["cells"]
        return [cell | {"source": "".join(cell["source"])} for cell in cells]
    except (OSError, ValueError, LookupError, TypeError):
        return None


def checked(cells: Cells) -> dict[str, str]:
    """The status that each exercise's check showed; blank if it showed nothing."""
    status_of = {symbol: status for status, (symbol, _) in LOOKS.items()}
    statuses = {name: "blank" for cell in cells for name in _CHECK_CALL.findall(cell["source"])}
    for cell in cells:
        for output in cell.get("outputs", []):
            box = _CHECK_BOX.search("".join(output.get("data", {}).get("text/html", "")))
            if box and box[1] in status_of and box[2] in statuses:
                statuses[box[2]] = status_of[box[1]]
    return statuses


def written(cells: Cells) -> dict[str, bool]:
    """Whether each written answer has text, under its label or in a new cell after it."""
    found = {}
    for cell, following in zip(cells, [*cells[1:], None]):
        if label := _ANSWER_LABEL.search(cell["source"]):
            text = cell["source"].replace(label[0], "")
            for placeholder in PLACEHOLDERS:
                text = text.replace(placeholder, "")
            if following and "id" in following and not _GIVEN_ID.fullmatch(following["id"]):
                text += following["source"]
            found[label[1]] = bool(text.strip())
    return found
