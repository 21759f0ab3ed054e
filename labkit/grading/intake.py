"""Finding who handed in what, in a folder or a zip.

Nothing is ever unpacked to disk, so no name in a zip can place a file anywhere.
"""

import io
import os
import re
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from labkit.course.master import Lab
from labkit.errors import LabkitError, listing
from labkit.grading.senders import Sender, identify

FILE_MEGABYTES = 50
MOST_FILES = 100_000
MOST_NOTEBOOKS = 20  # of one student
NOTEBOOKS = (".ipynb", ".py")
CLUTTER = re.compile(r"(^|/)(\.(?!\.?/)|__MACOSX/|__pycache__/)")


@dataclass(frozen=True)
class File:
    name: str  # the path inside the folder or zip
    saved: float  # when; greater for a newer file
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


Upload = tuple[Sender, File]


def find_uploads(
    source: Path, lab: Lab, out: Path, stack: ExitStack
) -> tuple[list[list[Upload]], list[str]]:
    """Each sender's files, and the names of the stray ones. ``stack`` closes a zip."""
    if out.resolve() == source.resolve():
        raise LabkitError("--out is the folder of submissions. Give the results their own folder.")
    if source.is_dir():
        files = list(walk(source, skip=out.resolve()))
    elif source.suffix.lower() in NOTEBOOKS:
        files = [File(source.name, source.stat().st_mtime, partial(_open_file, source.resolve()))]
    else:
        files = _members(stack.enter_context(_open_zip(source, str(source))))
    handed_out = {PurePosixPath(name).name for name in lab.files}
    files = [file for file in files if PurePosixPath(file.name).name not in handed_out]
    files.sort(key=lambda file: file.name)

    senders = identify([file.name for file in files], lab.name)
    if not senders:
        raise LabkitError(
            f"{source} holds no .ipynb or .py file. Give the folder or the zip of submissions."
        )
    uploads: dict[tuple[str, str], list[Upload]] = {}
    for file in files:
        if sender := senders.get(file.name):
            uploads.setdefault((sender.system, sender.id), []).append((sender, file))
    return list(uploads.values()), [file.name for file in files if file.name not in senders]


def notebooks(files: list[File]) -> list[File]:
    """Those of one student's files that could be their work, looking inside a zip of their own."""
    opened = list(files)
    for file in files:
        if file.suffix == ".zip":
            opened += _members(_open_zip(io.BytesIO(file.read()), file.name), file.name + "/")
    found = [file for file in opened if file.suffix in NOTEBOOKS]
    if not found:
        names = listing(file.name for file in opened) or "nothing"
        raise LabkitError(f"No .ipynb or .py file was handed in, but {names}.")
    if len(found) > MOST_NOTEBOOKS:
        raise LabkitError(f"{len(found)} notebooks were handed in; {MOST_NOTEBOOKS} at most.")
    return found


def walk(folder: Path, skip: Path | None = None) -> Iterator[File]:
    """The files in and below a folder, less hidden ones and those in ``skip``."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if Path(parent, name).resolve() != skip]
        for path in (Path(parent, name) for name in names):
            name = path.relative_to(folder).as_posix()
            if not CLUTTER.search(name):
                yield File(name, path.lstat().st_mtime, partial(_open_file, path))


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
        File(
            prefix + name,
            time.mktime((*member.date_time, 0, 0, -1)),
            partial(_open_member, archive, member),
        )
        for member in archive.infolist()
        if not (name := member.filename.replace("\\", "/")).endswith("/")
    ]
    return [file for file in files if not CLUTTER.search(file.name)]


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    # Python expands the other methods a whole block at a time, which has no bound.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise OSError("its compression is not the usual one (deflate)")
    return archive.open(member)
