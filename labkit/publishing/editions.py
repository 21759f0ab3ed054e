"""All that one lab adds to a build. It is kept, so that a rebuild renders only what has changed."""

import hashlib
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from nbformat import NotebookNode

from labkit.course.files import linked_files
from labkit.course.term import Course, Entry
from labkit.course.wheel import fingerprint
from labkit.course.writing import zipped
from labkit.errors import LabkitError
from labkit.publishing.copies import (
    Files,
    reading_copy,
    student_files,
    walkthrough_files,
    worked_copy,
)
from labkit.publishing.pages import lab_page
from labkit.publishing.pairing import pasted_pictures
from labkit.publishing.rendering import fill
from labkit.publishing.slides import deck_files


@dataclass(frozen=True)
class Edition:
    """A lab as it stands in a course today."""

    course: Course
    entry: Entry
    executed: NotebookNode
    has_solutions: bool  # on the site

    @property
    def name(self) -> str:
        return self.entry.lab.name

    @property
    def is_released(self) -> bool:
        return self.course.is_released(self.entry)

    @property
    def download(self) -> str:
        """The one file for a student to fetch: the notebook, or a zip if it needs other files."""
        return f"{self.name}.zip" if self.entry.lab.files else f"{self.name}.ipynb"


def edition_files(edition: Edition, cache: Path) -> Files:
    """Its files by their place in the build, and under ``pages/`` those for Sphinx to read."""
    kept, key = cache / f"{edition.name}.zip", _key(edition)
    with suppress(FileNotFoundError, zipfile.BadZipFile), zipfile.ZipFile(kept) as archive:
        if key in archive.namelist():
            return {name: archive.read(name) for name in archive.namelist() if name != key}
    files = _for_instructors(edition)
    if edition.is_released:
        files |= _for_students(edition)
    if edition.has_solutions:
        files |= _solutions(edition)
    cache.mkdir(parents=True, exist_ok=True)
    kept.write_bytes(zipped(files | {key: b""}))
    return files


def inside(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": content for name, content in files.items()}


def within(folder: str, files: Files) -> Files:
    """The files that are inside the folder, by their names there."""
    start = f"{folder}/"
    return {name.removeprefix(start): files[name] for name in files if name.startswith(start)}


def merged(groups: Iterable[Files]) -> Files:
    """The files together, unless two different ones have the same name."""
    files: Files = {}
    for name, content in (pair for group in groups for pair in group.items()):
        if files.setdefault(name, content) != content:
            raise LabkitError(f"Two different files would be published as {name}. Rename one.")
    return files


def _key(edition: Edition) -> str:
    """Changes with anything that the edition's files are made from."""
    course, lab = edition.course, edition.entry.lab
    setting = (course.title, course.author, course.url, course.targets, edition.has_solutions)
    files = (lab.contents(), linked_files(lab.path.parent, lab.prose), pasted_pictures(lab))
    made_from = (fingerprint(), setting, edition.entry, edition.executed, files)
    return hashlib.sha256(ascii(made_from).encode()).hexdigest()


def _for_instructors(edition: Edition) -> Files:
    course, lab = edition.course, edition.entry.lab
    worked = worked_copy(course, lab, edition.executed, notes=True)
    deck = deck_files(course, lab, worked, notes=True)
    return inside("walkthrough", walkthrough_files(lab, worked)) | inside("slides", deck)


def _for_students(edition: Edition) -> Files:
    course, entry = edition.course, edition.entry
    files = student_files(course, entry.lab, edition.executed)
    opening = fill("opening.html", edition=edition, download=edition.download, page="lab")
    copy = reading_copy(course, entry.lab, edition.executed)
    page = {f"{edition.name}.ipynb": lab_page(course, entry.lab, copy, entry.title, opening)}
    downloads = files | {edition.download: zipped(files)} if entry.lab.files else files
    return inside("student", files) | inside("site/labs", downloads) | inside("pages/labs", page)


def _solutions(edition: Edition) -> Files:
    course, lab = edition.course, edition.entry.lab
    worked = worked_copy(course, lab, edition.executed, notes=False)
    files, download = walkthrough_files(lab, worked), f"{lab.name}.ipynb"
    if len(files) > 1:
        download = f"{lab.name}.zip"
        files[download] = zipped(files)
    opening = fill("opening.html", edition=edition, download=download, page="solutions")
    page = lab_page(course, lab, worked, f"{edition.entry.title} (solutions)", opening)
    return (
        inside("site/solutions", files)
        | inside("site/slides", deck_files(course, lab, worked, notes=False))
        | {f"pages/solutions/{lab.name}.ipynb": page}
    )
