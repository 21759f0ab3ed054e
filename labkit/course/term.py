"""A course: its labs, in order."""

from pathlib import Path

from labkit.course.files import masters
from labkit.course.master import Lab, located, read_lab
from labkit.errors import LabkitError, unknown
from labkit.paths import NOTEBOOKS


def read_course(folder: Path) -> list[Lab]:
    """Every lab in a folder, in the order of their names."""
    labs = [read_lab(path) for path in masters(folder)]
    if not labs:
        raise LabkitError(f"{folder} holds no masters. Make one with: labkit new {folder / 'lab'}")
    names = [lab.name for lab in labs]
    for lab in labs:
        for name in lab.settings["prerequisites"]:
            if name not in names and not (NOTEBOOKS / f"{name}.py").is_file():
                with located(lab.path, 1):
                    raise unknown("prerequisite", name, names)
    return labs
