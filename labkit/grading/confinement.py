"""Confining a process on Linux, with no privileges. docs/confinement.md says what is promised.

Landlock decides which files can be opened. The filter in ``syscalls.py`` refuses all other ways
out. Only the first version of Landlock is relied on, so every kernel keeps the same promises.
"""

import ctypes
import functools
import mimetypes
import os
import struct
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from labkit import paths
from labkit.grading import syscalls

DISK_MEGABYTES = 256
SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/nix/store", "/dev/random", "/dev/urandom"]
SYSTEM += ["/etc/fonts", "/etc/ld.so.cache", "/etc/localtime", "/dev/zero"]
# Libraries see that these exist, and then fail if they cannot read them.
SYSTEM += ["/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu"]
SYSTEM += ["/sys/fs/cgroup", *map(str, mimetypes.knownfiles)]

# Constants from the kernel's headers. These system calls have one number on every architecture.
LANDLOCK_CREATE, LANDLOCK_ADD, LANDLOCK_RESTRICT = 444, 445, 446
GET_VERSION, PATH_BENEATH, NO_NEW_PRIVILEGES, CAPABILITIES_V3 = 1, 1, 38, 0x20080522
EXECUTE, WRITE, READ, LIST, REMOVE_FOLDER, REMOVE_FILE = (1 << bit for bit in range(6))
MAKE_FOLDER, MAKE_FILE, MAKE_PIPE, MAKE_LINK, MOVE = (1 << bit for bit in (7, 8, 10, 12, 13))
VERSION_1_RIGHTS = (1 << 13) - 1
CHANGE = WRITE | REMOVE_FOLDER | REMOVE_FILE | MAKE_FOLDER | MAKE_FILE | MAKE_PIPE | MAKE_LINK

Rules = dict[str, int]  # a path, and the rights to all that is beneath it


def check_support() -> None:
    """Raise OSError, with the reason, unless this system can confine a process."""
    if sys.platform != "linux" or not hasattr(os, "fork"):
        raise OSError("it is not Linux")
    try:
        _landlock_version()
    except OSError:
        raise OSError("Landlock, which came with Linux 5.13, is missing or turned off") from None
    syscalls.library()


def reading_rules(secrets: Iterable[Path]) -> Rules:
    """The right to read Python and the system's libraries, less any secrets among them.

    A library inside a secret can still be read: a virtual environment under the home folder, say.
    """
    prefixes = {Path(sys.prefix), Path(sys.base_prefix), Path("/usr"), Path("/usr/local")}
    hidden = {Path.home(), paths.NOTEBOOKS.parent, *secrets}
    hidden |= {above for path in hidden for above in path.parents if (above / ".git").exists()}
    for prefix in prefixes:  # another copy of labkit has the same solutions
        hidden |= set(prefix.glob("lib*/python*/*-packages/labkit/bundled/notebooks"))
    hidden = {path.resolve() for path in hidden} - {Path("/"), Path("/usr")}

    shown = {*map(Path, SYSTEM), Path(paths.__file__).parent, paths.DATA}
    shown |= {prefix / part for prefix in prefixes for part in ("bin", "lib", "pyvenv.cfg")}
    for entry in map(Path, filter(None, sys.path)):
        # A project folder on the import path, such as a checkout, is no library.
        is_project = any(path.is_relative_to(entry.resolve()) for path in hidden)
        if entry.name.endswith("-packages") or not is_project:
            shown.add(entry)
    return dict(rule for path in shown for rule in _rules_around(path.resolve(), hidden))


def _rules_around(path: Path, hidden: set[Path]) -> Iterator[tuple[str, int]]:
    """Landlock has no exceptions, so a folder that holds a secret is allowed entry by entry."""
    if path in hidden or not os.path.exists(path) or path.is_symlink():
        return
    inside = {secret for secret in hidden if secret.is_relative_to(path)}
    if not path.is_dir():
        yield str(path), READ | EXECUTE
    elif not inside:
        yield str(path), READ | EXECUTE | LIST
    else:
        yield str(path), LIST  # Python lists a folder to import from it
        for entry in path.iterdir():
            yield from _rules_around(entry, inside)


def confine(rules: Rules, folder: str) -> None:
    """From now on, this process and its children can use only ``rules`` and ``folder``."""
    move = MOVE if _landlock_version() > 1 else 0  # version 1 refuses every move between folders
    rules = rules | {folder: READ | LIST | CHANGE | move, os.devnull: READ | WRITE}
    os.open("/proc/self", os.O_RDONLY)  # left open, or the kernel may forget it and its rule
    rules["/proc/self"] = READ | LIST

    ruleset = call("syscall", LANDLOCK_CREATE, struct.pack("Q", VERSION_1_RIGHTS | move), 8, 0)
    for path, rights in rules.items():
        with suppress(FileNotFoundError):  # it was removed while the class was being graded
            handle = os.open(path, os.O_PATH)
            rule = struct.pack("=Qi", rights, handle)
            call("syscall", LANDLOCK_ADD, ruleset, PATH_BENEATH, rule, 0)
            os.close(handle)
    call("prctl", NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    call("syscall", LANDLOCK_RESTRICT, ruleset, 0)
    os.close(ruleset)
    call("capset", struct.pack("Ii", CAPABILITIES_V3, 0), bytes(24))  # root keeps no powers
    syscalls.install_filter()


def _landlock_version() -> int:
    return call("syscall", LANDLOCK_CREATE, None, 0, GET_VERSION)


def call(name: str, *arguments: int | bytes | None) -> int:
    """Call the C library, raising OSError if it fails."""
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(_c_library(), name)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return result


@functools.cache
def _c_library() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)
