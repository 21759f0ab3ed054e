"""Writing into a user's folder without ever losing a file that labkit did not write."""

import hashlib
import io
import json
import os
import zipfile
from collections.abc import Container, Iterable
from contextlib import suppress
from pathlib import Path

from labkit.errors import LabkitError


class OutputFolder:
    """A folder, and a record of what one command wrote there, by relative name."""

    def __init__(self, path: Path, command: str) -> None:
        self.path, self._record = path, path / ".labkit" / f"{command}.json"
        try:
            self._written = dict(json.loads(self._record.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            self._written = {}  # then nothing that is there counts as ours

    def part(self, folder: str) -> "OutputFolder":
        """A folder inside this one that keeps its own record, and so can be moved on its own."""
        part = OutputFolder(self.path / folder, self._record.stem)
        for name in [name for name in self._written if name.startswith(f"{folder}/")]:
            part._written.setdefault(name.removeprefix(f"{folder}/"), self._written.pop(name))
        return part

    def is_theirs(self, name: str) -> bool:
        """Whether the user made or has edited this file."""
        file = self.path / name
        if file.is_symlink() or file.is_dir():
            return True
        return file.exists() and _digest(name, file.read_bytes()) != self._written.get(name)

    def conflicts(self, files: dict[str, bytes]) -> list[str]:
        """The user's files that stand in the way of new content."""
        return [
            name
            for name, content in files.items()
            if self.is_theirs(name)
            and _digest(name, content) != self._written.get(name)
            and not self._holds(name, content)
        ]

    def write(self, files: dict[str, bytes]) -> list[str]:
        """Write what is new or changed, leave the user's files alone, and name what was written."""
        written = []
        self._record.parent.mkdir(parents=True, exist_ok=True)
        try:
            for name, content in files.items():
                if not self._holds(name, content):
                    if self.is_theirs(name):
                        continue
                    (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                    (self.path / name).write_bytes(content)
                    written.append(name)
                self._written[name] = _digest(name, content)
        finally:
            self._record.write_text(json.dumps(self._written, indent=1), encoding="utf-8")
        return written

    def replace(self, files: dict[str, bytes], only_ours_in: Iterable[str] = ()) -> None:
        """Make these the command's only files here, or change nothing if the user's are at risk.

        In the folders ``only_ours_in``, a file that is not on record is in the way as well.
        """
        found = [path for folder in only_ours_in for path in (self.path / folder).rglob("[!.]*")]
        present = [path.relative_to(self.path).as_posix() for path in found if path.is_file()]
        stale = [name for name in dict.fromkeys([*self._written, *present]) if name not in files]
        # An edited leftover is in the way too: it may be a solution in a site that is now public.
        if in_the_way := self.conflicts(files) + [name for name in stale if self.is_theirs(name)]:
            raise LabkitError(
                f"Nothing was written to {self.path}, because these files are yours, have been "
                "edited, or are not in labkit's record. Move them, or choose another folder:\n  "
                + "\n  ".join(str(self.path / name) for name in in_the_way)
            )
        for name in stale:
            (self.path / name).unlink(missing_ok=True)
            del self._written[name]
            with suppress(OSError):  # it stops at the first folder that is not empty
                os.removedirs((self.path / name).parent)
        self.write(files)

    def _holds(self, name: str, content: bytes) -> bool:
        file = self.path / name
        return file.is_file() and _digest(name, file.read_bytes()) == _digest(name, content)


def zipped(files: dict[str, bytes], executable: Container[str] = ()) -> bytes:
    """A zip of these files. Its dates are fixed, so that a rebuild gives the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.create_system = 3  # Unix, or the permissions would be ignored
            member.external_attr = (0o100755 if name in executable else 0o100644) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _digest(name: str, content: bytes) -> str:
    """Of a notebook, only the cells count: merely opening one can change its metadata."""
    if name.endswith(".ipynb"):
        with suppress(ValueError, LookupError, TypeError):
            cells = json.loads(content)["cells"]
            work = [("".join(cell["source"]), cell.get("outputs")) for cell in cells]
            content = json.dumps(work, sort_keys=True).encode()
    return hashlib.sha256(content).hexdigest()
