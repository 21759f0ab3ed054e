"""Confining a process on Linux, with no privileges and nothing to install.

New namespaces take away the network and every other process. The process then moves into an
empty file system, held in memory, in which only Python and the system's libraries are mounted,
read-only. What is not mounted cannot be read, changed or connected to, because it is not there.
Landlock, where the kernel has it, is a second wall around the same files.
"""

import ctypes
import os
import struct
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from labkit import paths

SCRATCH = "/tmp/work"
DISK_MEGABYTES = 256
SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/nix/store", "/etc/alternatives"]
SYSTEM += ["/etc/fonts", "/etc/ld.so.cache", "/etc/localtime"]
DEVICES = ["/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"]

# Constants from the kernel's headers. These system calls have one number on every architecture.
NEW_USER, NEW_PID, NEW_NET, NEW_IPC, NEW_MOUNTS = 1 << 28, 1 << 29, 1 << 30, 1 << 27, 1 << 17
READ_ONLY, BIND, RECURSIVE, PRIVATE = 1, 1 << 12, 1 << 14, 1 << 18
MOUNT_SETATTR, LANDLOCK_CREATE, LANDLOCK_ADD, LANDLOCK_RESTRICT = 442, 444, 445, 446
AT_CWD, AT_RECURSIVE, NO_NEW_PRIVILEGES, CAPABILITIES_V3 = -100, 0x8000, 38, 0x20080522


def mount_plan(secrets: Iterable[Path]) -> list[tuple[str, bool]]:
    """Paths, outermost first, each with whether it is shown or covered up.

    Nothing is there unless shown, so a secret needs covering only inside a folder that is shown.
    A folder inside a secret can still be shown: a virtual environment under the home folder, say.
    """
    prefixes = {Path(sys.prefix), Path(sys.base_prefix), Path("/usr"), Path("/usr/local")}
    hidden = {Path.home(), paths.NOTEBOOKS.parent, *secrets}
    hidden |= {above for path in hidden for above in path.parents if (above / ".git").exists()}
    for prefix in prefixes:  # another copy of labkit has the same solutions
        hidden |= set(prefix.glob("lib*/python*/*-packages/labkit/bundled/notebooks"))
    hidden = {path.resolve() for path in hidden} - {Path("/"), Path("/usr")}

    shown = {Path(name) for name in SYSTEM + DEVICES} | {Path(paths.__file__).parent, paths.DATA}
    shown |= {prefix / part for prefix in prefixes for part in ("bin", "lib", "pyvenv.cfg")}
    for entry in map(Path, filter(None, sys.path)):
        # A project folder on the import path, such as a checkout, is no library.
        is_project = any(path.is_relative_to(entry.resolve()) for path in hidden)
        if entry.name.endswith("-packages") or not is_project:
            shown.add(entry.absolute())
    shown |= {path.resolve() for path in shown}

    plan: dict[Path, bool] = {}
    covers = {  # a folder that is shown by way of a link has its secrets under that name too
        path / secret.relative_to(path.resolve())
        for path in shown
        for secret in hidden
        if secret.is_relative_to(path.resolve())
    }
    for path in sorted(shown | covers):
        show = path not in covers
        already = next((plan[above] for above in path.parents if above in plan), False)
        if path.exists() and show != already:
            plan[path] = show
    return [(str(path), show) for path, show in plan.items()]


def enter_namespaces() -> None:
    """Leave the network. The next child is the first process of a new, empty process table."""
    user, group = os.geteuid(), os.getegid()
    _call("unshare", NEW_USER | NEW_PID | NEW_NET | NEW_IPC | NEW_MOUNTS)
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"1000 {user} 1")
    Path("/proc/self/gid_map").write_text(f"1000 {group} 1")


def enter_empty_root(root: str, plan: list[tuple[str, bool]]) -> None:
    """In that child: build the file system over the empty folder ``root``, and move in for good."""
    _call("mount", None, b"/", None, RECURSIVE | PRIVATE, None)
    size = f"size={DISK_MEGABYTES}m,nr_inodes=20000".encode()
    _call("mount", b"tmpfs", os.fsencode(root), b"tmpfs", 0, size)
    for folder in (SCRATCH, "/dev/shm", "/proc"):
        os.makedirs(root + folder)
    for path, show in plan:
        _mount(path, root + path, show)
    with suppress(OSError):  # some containers forbid it, and Python does without
        _call("mount", b"proc", os.fsencode(root + "/proc"), b"proc", READ_ONLY, None)
    os.chroot(root)
    os.chdir(SCRATCH)
    _call("prctl", NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    _landlock(writable=["/tmp", "/dev"])
    _call("capset", struct.pack("Ii", CAPABILITIES_V3, 0), bytes(24))


def _mount(path: str, target: str, show: bool) -> None:
    is_folder = os.path.isdir(path)
    if not os.path.exists(target):
        os.makedirs(target if is_folder else os.path.dirname(target), exist_ok=True)
        if not is_folder:
            Path(target).touch()
    place = os.fsencode(target)
    if is_folder and not show:
        _call("mount", b"tmpfs", place, b"tmpfs", 0, b"size=4k,nr_inodes=200")
        return
    _call("mount", os.fsencode(path if show else os.devnull), place, None, BIND | RECURSIVE, None)
    attributes = struct.pack("4Q", READ_ONLY, 0, 0, 0)
    _call("syscall", MOUNT_SETATTR, AT_CWD, place, AT_RECURSIVE, attributes, len(attributes))


def _landlock(writable: list[str]) -> None:
    """Allow reading beneath the new root and writing beneath ``writable``, and nothing else."""
    read, everything = 0b1101, (1 << 14) - 1
    try:
        rules = _call("syscall", LANDLOCK_CREATE, struct.pack("Q", everything), 8, 0)
    except OSError:
        return
    for path, rights in [("/", read), *((path, everything) for path in writable)]:
        handle = os.open(path, os.O_RDONLY)
        _call("syscall", LANDLOCK_ADD, rules, 1, struct.pack("=Qi", rights, handle), 0)
        os.close(handle)
    _call("syscall", LANDLOCK_RESTRICT, rules, 0)
    os.close(rules)


def _call(name: str, *arguments: int | bytes | None) -> int:
    """Call the C library, raising OSError if it fails."""
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(ctypes.CDLL(None, use_errno=True), name)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return result
