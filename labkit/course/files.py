"""Which of the files beside a master go to its students."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from labkit.errors import LabkitError
from labkit.paths import NOTEBOOKS


def masters(folder: Path = NOTEBOOKS) -> list[Path]:
    """The masters in a course's folder. A Python file with no cells or header is not one."""
    paths = sorted(folder.glob("[!.]*.py"))
    return [path for path in paths if re.search(rb"(?m)^# ?%%|^# +labkit:", path.read_bytes())]


def shipped_files(path: Path, cells: Iterable[Any], settings: dict[str, Any]) -> tuple[str, ...]:
    """The files that the header lists, and the data files that students' cells name."""
    patterns = settings["files"]
    folder, found = path.parent, set()
    for pattern in patterns:
        inside = pattern and not Path(pattern).anchor and ".." not in Path(pattern).parts
        matches = {file for file in folder.glob(pattern) if file.is_file()} if inside else set()
        if not matches:
            raise LabkitError(f"No file in or below the master's folder matches {pattern!r}.")
        found |= matches
    text = "\n".join(cell.source for cell in cells if cell.public)
    for pattern in (r"\w[\w./-]*\.\w+", r"""(?<=["'`])[^"'`\n]+\.\w+(?=["'`])"""):
        for name in map(Path, re.findall(pattern, text)):
            with suppress(OSError):  # too long to be a file's name
                inside = not name.anchor and ".." not in name.parts
                if inside and name.suffix not in (".py", ".ipynb") and (folder / name).is_file():
                    found.add(folder / name)
    private = {
        m.with_suffix(end)
        for m in (masters(folder) if patterns else [])
        for end in (".py", ".ipynb")
    }
    return tuple(sorted(file.relative_to(folder).as_posix() for file in found - private))
