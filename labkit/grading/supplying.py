"""Giving a run the lab's data, or a variant of it, wherever the student's code looks for them."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import Any
from unittest.mock import MagicMock

from labkit.course.redirecting import file_name, frame_file, redirected
from labkit.course.variants import Data

__all__ = ["Data", "supplied"]


@contextmanager
def supplied(data: Data, variables: dict[str, Any], code: str) -> Iterator[None]:
    """Write the lab's files here, and make ``code`` read ``data`` in place of any other copy."""
    for name, content in data.files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)
    colab = _colab(data) if "colab" in code else {}
    sys.modules.update(colab)
    try:
        with redirected(data.frames, partial(_find, data, Path.cwd()), variables, code):
            yield
    finally:
        for name in colab:
            sys.modules.pop(name, None)


def _find(data: Data, folder: Path, path: str) -> Path | None:
    """The lab's data, for a path on the student's computer, a web address or labkit's own file."""
    is_here = Path(os.path.abspath(path)).is_relative_to(folder) and os.path.isfile(path)
    if is_here and os.path.getsize(path):  # a download that failed may have emptied it
        return None
    same = [name for name in data.files if PurePosixPath(name).name == file_name(path)]
    copies = Path(tempfile.mkdtemp(dir=folder))
    if len(same) != 1:
        return frame_file(data.frames, file_name(path), copies)
    (copies / file_name(path)).write_bytes(data.files[same[0]])
    return copies / file_name(path)


class _Uploads(dict[str, bytes]):
    def __missing__(self, name: str) -> bytes:
        return dict(self)[file_name(name)]


def _colab(data: Data) -> dict[str, Any]:
    """Modules that stand in for Google Colab's. An upload gives the lab's own files."""
    colab = MagicMock()
    uploads = {PurePosixPath(name).name: content for name, content in data.files.items()}
    colab.files.upload.return_value = _Uploads(uploads)
    modules = {f"google.colab.{name}": getattr(colab, name) for name in ("drive", "files")}
    if "google" not in sys.modules and not find_spec("google"):
        modules["google"] = MagicMock(colab=colab)
    return modules | {"google.colab": colab}
