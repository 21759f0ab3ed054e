"""Watching what a run uses. Time is processor time, which a busy machine does not add to."""

import os
import stat
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from labkit.grading.confinement import DISK_MEGABYTES

MOST_PROCESSES = 64
MOST_FILES = 20_000
CELLS_PER_RUN = 10  # a whole run may take as long as this many cells may
# The clock is for code that waits for ever. It allows this many times the processor time.
CLOCK_FACTOR = 10
LEAST_CLOCK_SECONDS = 60


@dataclass(frozen=True)
class Stop:
    """Why a run ended early."""

    message: str
    by_load: bool = False  # a busy machine may be the cause, and not the code


class Watch:
    """The limits of one run: the processes under ``leader``, and the files in ``folder``."""

    def __init__(self, leader: psutil.Process, folder: str, seconds: float, megabytes: int) -> None:
        self.leader, self.folder, self.seconds, self.megabytes = leader, folder, seconds, megabytes
        self.cell: int | None = None
        self.longest = 0.0  # the processor time of the slowest cell
        self.run_used = self.cell_used = 0.0
        self.processor = _processor_seconds([leader])  # it may have done other runs
        self.run_started = self.cell_started = time.monotonic()

    def look(self, cell: int | None) -> Stop | None:
        """The limit that has been passed, if any. ``cell`` is None until the first one starts."""
        processes = [self.leader, *descendants(self.leader)]
        if len(processes) > MOST_PROCESSES:
            return Stop(f"Stopped: it started more than {MOST_PROCESSES} processes.")
        if _resident_megabytes(processes) > 2 * self.megabytes + 1024:
            return Stop("Stopped: it used too much memory.")
        if _is_full(self.folder, processes):
            return Stop(f"Stopped: it wrote more than {DISK_MEGABYTES} MB or {MOST_FILES:,} files.")
        return self._look_at_time(cell, _processor_seconds(processes))

    def _look_at_time(self, cell: int | None, processor: float) -> Stop | None:
        now = time.monotonic()
        used, self.processor = max(processor - self.processor, 0), processor
        if self.cell is not None:  # loading the libraries is not the student's time
            self.run_used += used
            self.cell_used += used
        if cell is None or cell != self.cell:
            self.cell, self.cell_used, self.cell_started = cell, 0, now
        self.longest = max(self.longest, self.cell_used)

        clock = max(CLOCK_FACTOR * self.seconds, LEAST_CLOCK_SECONDS)
        if self.cell_used > self.seconds or self.run_used > CELLS_PER_RUN * self.seconds:
            return Stop(f"Stopped: it ran for more than {self.seconds:g} seconds.")
        if now - self.cell_started > clock or now - self.run_started > CELLS_PER_RUN * clock:
            cause = "It was waiting for something, or the computer was very busy."
            return Stop(f"Stopped: it had not finished after {clock:g} seconds. {cause}", True)
        return None


def descendants(leader: psutil.Process) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return leader.children(recursive=True)
    return []


def kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def _processor_seconds(processes: list[psutil.Process]) -> float:
    total = 0.0
    for process in processes:
        with suppress(psutil.Error):
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


def _resident_megabytes(processes: list[psutil.Process]) -> float:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total / 2**20


def _is_full(folder: str, processes: list[psutil.Process]) -> bool:
    sizes = _deleted_files(processes)
    folders = [folder]
    while folders and len(sizes) <= MOST_FILES:
        try:
            for entry in list(os.scandir(folders.pop())):
                with suppress(FileNotFoundError):
                    sizes.append(entry.stat(follow_symlinks=False).st_size)
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue  # the run has just removed it
        except OSError:
            return True  # a folder that cannot be measured could hold anything
    return len(sizes) > MOST_FILES or sum(sizes) > DISK_MEGABYTES * 2**20


def _deleted_files(processes: list[psutil.Process]) -> list[int]:
    """On Linux, the sizes of the files that are open but have no name, as temporary files are."""
    sizes = {}
    for process in processes:
        with suppress(OSError):
            for handle in Path(f"/proc/{process.pid}/fd").iterdir():
                with suppress(FileNotFoundError):
                    file = handle.stat()
                    if stat.S_ISREG(file.st_mode) and file.st_nlink == 0:
                        sizes[file.st_ino] = file.st_size
    return list(sizes.values())
