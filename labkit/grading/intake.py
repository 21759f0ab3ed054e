"""Finding who submitted what, in a folder or a zip: named by hand, by Canvas or by Moodle.

Nothing is ever unpacked to disk, so no name in a zip can place a file anywhere.
"""

import io
import os
import re
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from labkit.errors import LabkitError, listing

FILE_MEGABYTES = 50
MOST_FILES = 100_000
MOST_NOTEBOOKS = 20  # of one student
NOTEBOOKS = (".ipynb", ".py")

MOODLE = re.compile(r"(?:^|/)(?P<name>[^/]+)_(?P<id>\d+)_assignsubmission_")
CANVAS = re.compile(r"(?:LATE_)?(?P<name>.+?)(?:_LATE)?_(?P<id>[1-9]\d*)_(?P<upload>[1-9]\d*)_.")
CLUTTER = re.compile(r"(^|/)(\.(?!\.?/)|__MACOSX/|__pycache__/)")


@dataclass(frozen=True)
class File:
    name: str  # the path inside the folder or zip
    saved: tuple[float, ...]  # orders one student's files by age
    open: Callable[[], IO[bytes]]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    def read(self) -> bytes:
        try:
            with self.open() as stream:
                content = stream.read(FILE_MEGABYTES * 2**20 + 1)
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            raise LabkitError(f"{self.name} cannot be read: {error}") from None
        if len(content) > FILE_MEGABYTES * 2**20:
            raise LabkitError(f"{self.name} is over the limit of {FILE_MEGABYTES} MB.")
        return content


@dataclass
class Submission:
    student: str
    lms_id: str = ""  # Canvas's user id or Moodle's participant id
    files: list[File] = field(default_factory=list)

    def notebooks(self) -> list[File]:
        """The files that could be the student's work, looking inside a zip of their own."""
        files = list(self.files)
        for file in self.files:
            if file.suffix == ".zip":
                files += _members(_open_zip(io.BytesIO(file.read()), file.name), file.name + "/")
        found = [file for file in files if file.suffix in NOTEBOOKS]
        if not found:
            names = listing(file.name for file in files) or "nothing"
            raise LabkitError(f"No .ipynb or .py file was handed in, but {names}.")
        if len(found) > MOST_NOTEBOOKS:
            raise LabkitError(f"{len(found)} notebooks were handed in; {MOST_NOTEBOOKS} at most.")
        return found


def find_submissions(
    source: Path, lab: str, out: Path, stack: ExitStack
) -> tuple[list[Submission], list[str]]:
    """The submissions, in order of student, and the stray files. ``stack`` closes a zip."""
    if out.resolve() == source.resolve():
        raise LabkitError("--out is the folder of submissions. Give the results their own folder.")
    if source.is_dir():
        files = list(walk(source, skip=out.resolve()))
    elif source.suffix.lower() in NOTEBOOKS:
        files = [File(source.name, (), partial(_open_file, source.resolve()))]
    else:
        files = _members(stack.enter_context(_open_zip(source, str(source))))
    files.sort(key=lambda file: file.name)

    paths = [PurePosixPath(file.name) for file in files if file.suffix in (*NOTEBOOKS, ".zip")]
    if len(paths) == 1 and paths[0].suffix.lower() == ".zip":  # the class's, not a student's
        paths = []
    folders_with = Counter(stem for _, stem in {(path.parent, path.stem) for path in paths})
    # A class's zip often has one folder at its top, which is not a student's.
    has_own_folders = len(paths) == 1 or len({path.parent for path in paths}) > 1
    work, from_canvas = set(paths), _canvas_names(files)
    by_student: dict[str, Submission] = {}
    strays = []
    for file in files:
        path = PurePosixPath(file.name)
        has_labs_name = re.fullmatch(re.escape(lab) + r"( ?\(\d+\))?", path.stem)
        if match := MOODLE.search(file.name) or from_canvas.get(path.name):
            student, lms_id = f"{match['name']}_{match['id']}", match["id"]
            if upload := match.groupdict().get("upload"):
                file = File(file.name, (int(upload),), file.open)
        elif path not in work:
            strays.append(file.name)
            continue
        elif has_labs_name and has_own_folders and path.parent.name:
            student, lms_id = path.parent.name, ""
        else:  # the same name in two folders may be two people, so both are graded
            shared = folders_with[path.stem] > 1
            student, lms_id = str(path.with_suffix("")) if shared else path.stem, ""
        student = "".join(letter if letter.isprintable() else "_" for letter in student)
        by_student.setdefault(student, Submission(student, lms_id)).files.append(file)
    if not by_student:
        raise LabkitError(
            f"{source} holds no .ipynb or .py file. Give the folder or the zip of submissions."
        )
    return [by_student[student] for student in sorted(by_student)], strays


def _canvas_names(files: list[File]) -> dict[str, re.Match[str]]:
    """The file names that Canvas made. A class's own, such as ``hw_1_2027_ana``, can look alike.

    But Canvas gives each upload a number of its own, and a class has more than one student.
    """
    names = {PurePosixPath(file.name).name for file in files}
    matches = [match for name in names if (match := CANVAS.match(name))]
    if len(matches) > 3 and len({match.group("name", "id") for match in matches}) == 1:
        return {}
    uses = Counter(match.groups() for match in matches)
    return {match.string: match for match in matches if uses[match.groups()] == 1}


def lookalikes(submissions: list[Submission]) -> list[list[str]]:
    """Groups of students that may be one person, such as ``ana`` and ``Ana (1)``."""
    groups = defaultdict(list)
    for submission in submissions:
        bare = re.sub(r"( ?\(\d+\)|[- ]+copy ?\d*)$", "", submission.student.casefold())
        groups[bare].append(submission.student)
    return [group for group in groups.values() if len(group) > 1]


def walk(folder: Path, skip: Path | None = None) -> Iterator[File]:
    """The files in and below a folder, less hidden ones and those in ``skip``."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if Path(parent, name).resolve() != skip]
        for path in (Path(parent, name) for name in names):
            name = path.relative_to(folder).as_posix()
            if not CLUTTER.search(name):
                yield File(name, (path.lstat().st_mtime,), partial(_open_file, path))


def _open_file(path: Path) -> IO[bytes]:
    if path.is_symlink() or not path.is_file():  # a link could point at the solutions
        raise OSError("it is a link or a device, not a file")
    return path.open("rb")


def _open_zip(source: Path | IO[bytes], name: str) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(source)
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile) as error:
        raise LabkitError(f"{name} cannot be read as a zip: {error}") from None
    if len(archive.filelist) > MOST_FILES:
        raise LabkitError(f"{name} holds more than {MOST_FILES:,} files. Split it up.")
    return archive


def _members(archive: zipfile.ZipFile, prefix: str = "") -> list[File]:
    files = [
        File(prefix + name, member.date_time, partial(_open_member, archive, member))
        for member in archive.infolist()
        if not (name := member.filename.replace("\\", "/")).endswith("/")
    ]
    return [file for file in files if not CLUTTER.search(file.name)]


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    # Python expands the other methods a whole block at a time, which has no bound.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise OSError("its compression is not the usual one (deflate)")
    return archive.open(member)
