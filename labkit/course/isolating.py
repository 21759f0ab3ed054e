"""Running a student's statements a second time in their own session, without a trace.

This guards against accidents, such as a loop that saves a file. It is not a security boundary.
"""

import os
import random
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from labkit.course.figures import own_figures

CHANGES = ("os.remove", "os.rename", "os.rmdir", "os.mkdir", "os.truncate", "os.chdir", "os.system")
CHANGES += ("shutil.", "subprocess.", "os.posix_spawn", "os.fork", "socket.connect", "sqlite3.")  # type: ignore[assignment]
WRITING = os.O_WRONLY | os.O_RDWR


@dataclass
class Isolation:
    folder: Path  # the one place where files may be written
    thread: int = field(default_factory=threading.get_ident)
    read: list[str] = field(default_factory=list)  # the files that were opened elsewhere


_active: list[Isolation] = []


def is_isolated() -> bool:
    return bool(_active)


@contextmanager
def isolated(folder: Path) -> Iterator[Isolation]:
    """Inside, nothing is shown or saved. Random generators and figures are as before afterwards."""
    from IPython.utils.capture import capture_output

    _listen()
    with ExitStack() as stack:
        stack.callback(np.random.set_state, np.random.get_state())
        stack.callback(random.setstate, random.getstate())
        stack.enter_context(capture_output())
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        stack.enter_context(own_figures())
        # The lab's own modules may read data as they load, so they are loaded afresh.
        local = {
            name: sys.modules.pop(name)
            for name in [path.stem for path in Path.cwd().glob("*.py")]
            if getattr(sys.modules.get(name), "__file__", None)
            == str(Path(f"{name}.py").absolute())
        }
        stack.callback(sys.modules.update, local)
        _active.append(Isolation(folder))
        stack.callback(_active.pop)
        yield _active[-1]


@cache  # Python cannot remove such a hook, so there is only ever one
def _listen() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if not _active or _active[-1].thread != threading.get_ident():
        return
    if event == "open" and not isinstance(arguments[0], int):
        path = os.path.abspath(os.fsdecode(arguments[0]))
        if path.startswith(str(_active[-1].folder)) or arguments[0] == os.devnull:
            return
        if not arguments[2] & WRITING:
            _active[-1].read.append(path)
            return
    elif not event.startswith(CHANGES):
        return
    raise PermissionError("lk.check changes nothing outside Python.")
