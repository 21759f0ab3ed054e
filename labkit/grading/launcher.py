"""The grader's side of a run: start it, listen to it with suspicion, and end it."""

import json
import os
import pickle
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any

import psutil

from labkit.course.answers import Plain
from labkit.errors import LabkitError
from labkit.grading.confinement import SCRATCH
from labkit.grading.runner import Job
from labkit.grading.server import MOST_PROCESSES

MEGABYTES = 2048
MOST_STOPS = 5  # cells that may crash or hang before the rest of a notebook is given up
CELLS_PER_RUN = 10  # a whole run may take as long as this many cells may
ANSWER_MEGABYTES = 32
START_SECONDS = 120
# The only environment variables that a run gets from the grader's.
INHERITED = ["HOME", "USERPROFILE", "APPDATA", "SYSTEMROOT", "LD_LIBRARY_PATH", "PYTHONPATH"]
INHERITED += ["PYTHONHOME", "PYTHONUSERBASE", "MPLCONFIGDIR", "XDG_CACHE_HOME"]
ENVIRONMENT = {"MPLBACKEND": "Agg", "PYTHONUTF8": "1", "PYTHONHASHSEED": "0"}
ENVIRONMENT |= {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
ENVIRONMENT |= {"PYTHONBREAKPOINT": "0", "LOKY_MAX_CPU_COUNT": "1"}
CANNOT_CONFINE = (
    "This system cannot confine submissions, which takes Linux 5.12 or later with user namespaces "
    "allowed (see docs/grading.md). To run them anyway, with all the rights that you have, "
    "including to read the solutions, add --unconfined. [{}]"
)


class CannotConfineError(LabkitError):
    """The system lacks what confinement needs."""


@dataclass
class Run:
    """What a run reported. Cells are positions in the job."""

    answers: dict[tuple[str, int, bool], Plain] = field(default_factory=dict)  # in order of time
    errors: dict[int, tuple[int, str]] = field(default_factory=dict)  # cell: line, message
    stops: dict[int, int] = field(default_factory=dict)
    at: tuple[int, int] | None = None  # the cell and statement that started last
    finished: bool = True
    longest: float = 0  # the seconds that the slowest cell took
    others: list[list[Any]] = field(default_factory=list)  # any further events, unchecked

    def record(self, event: Any, cells: int) -> None:
        match event:
            case ["at", int(cell), int(statement)] if 0 <= cell < cells:
                self.at = cell, statement
            case ["answer", str(name), int(cell), bool(checked), answer]:
                self.answers.pop((name, cell, checked), None)
                self.answers[name, cell, checked] = answer
            case ["error", int(cell), int(line), str(message)] if 0 <= cell < cells:
                self.errors.setdefault(cell, (line, message[:500]))
            case ["ran", int(cell)]:
                self.errors.pop(cell, None)
            case [str(), *_]:
                self.others.append(event)

    def said(self, kind: str) -> list[list[Any]]:
        return [event[1:] for event in self.others if event[0] == kind]


class Launcher(ExitStack):
    """Runs jobs, from any number of threads, until it is closed.

    ``secrets`` are folders to keep from a confined run even if they lie among Python's own.
    ``user`` is an account number for unconfined runs to switch to, which takes root.
    """

    def __init__(
        self,
        *,
        confined: bool,
        secrets: Iterable[Path] = (),
        megabytes: int = MEGABYTES,
        user: int | None = None,
    ) -> None:
        super().__init__()
        forks = sys.platform == "linux" and hasattr(os, "fork")
        if confined and not forks:
            raise CannotConfineError(CANNOT_CONFINE.format(sys.platform))
        self.confined, self.megabytes, self.closed = confined, megabytes, False
        self.folder = self.enter_context(tempfile.TemporaryDirectory(prefix="labkit-"))
        self.settings: dict[str, Any] = {"confined": confined, "megabytes": megabytes, "user": user}
        self.settings |= {"root": self.folder, "secrets": [str(p.resolve()) for p in secrets]}
        self.control: socket.socket | None = None
        if forks:
            self.control, theirs = socket.socketpair()
            with theirs:
                server = self._start({"control": theirs.fileno()}, pass_fds=[theirs.fileno()])
            self.callback(server.wait)
            self.callback(server.kill)
            self.enter_context(self.control)
        self.callback(setattr, self, "closed", True)

    def preload(self, modules: list[str]) -> None:
        """Import these once, for all later runs."""
        if self.control:
            read, write = os.pipe()
            socket.send_fds(self.control, [b"i"], [read])
            os.close(read)
            with open(write, "w") as stream:
                json.dump(modules, stream)

    def run(self, job: Job, seconds: float) -> Run:
        """Run a job. If a cell crashes or takes over ``seconds``, start again and end it there."""
        stopped: dict[int, tuple[int, str]] = {}
        for _ in range(MOST_STOPS + 1):
            run = Run(stops=job.stops)
            reason = self._attempt(job, seconds, run)
            if reason is None:
                break
            cell, statement = run.at or (0, 0)
            stopped[cell] = 0, reason
            job = replace(job, stops=job.stops | {cell: statement})
        return replace(run, errors=run.errors | stopped, finished=reason is None)

    def _attempt(self, job: Job, seconds: float, run: Run) -> str | None:
        """Fill in ``run``, and return why it ended early, if it did."""
        with self._process() as (jobs, events, leader, folder):
            pickle.dump((folder, job), jobs)
            jobs.flush()
            started = cell_started = looked = time.monotonic()
            while not self.closed:
                with suppress(Empty):
                    event, cell = events.get(timeout=0.1), run.at and run.at[0]
                    if event == ["done"]:
                        return None
                    if event is None:
                        return "Python crashed or was made to exit here."
                    run.record(event, len(job.cells))
                    if run.at and run.at[0] != cell:
                        cell_started = time.monotonic()
                now = time.monotonic()
                run.longest = max(run.longest, now - cell_started)
                if now - cell_started > seconds or now - started > CELLS_PER_RUN * seconds:
                    return f"Stopped: it ran for more than {seconds:g} seconds."
                if now - looked > 0.25:
                    looked, family = now, _descendants(leader)
                    if len(family) > MOST_PROCESSES:
                        return f"Stopped: it started more than {MOST_PROCESSES} processes."
                    if _megabytes([leader, *family]) > 2 * self.megabytes + 1024:
                        return "Stopped: it used too much memory."
        raise LabkitError("Grading was interrupted.")

    @contextmanager
    def _process(self) -> Iterator[tuple[IO[bytes], SimpleQueue[Any], psutil.Process, str]]:
        """A process that is ready for a job: its input, its events, its leader and its folder."""
        with ExitStack() as stack:
            folder = SCRATCH
            if not self.confined:
                scratch = tempfile.TemporaryDirectory(prefix="labkit-", ignore_cleanup_errors=True)
                folder = stack.enter_context(scratch)
            if self.control:
                (their_jobs, our_jobs), (our_events, their_events) = os.pipe(), os.pipe()
                socket.send_fds(self.control, [b"r"], [their_jobs, their_events])
                os.close(their_jobs)
                os.close(their_events)
                jobs, output = os.fdopen(our_jobs, "wb"), os.fdopen(our_events, "rb")
            else:
                process = self._start({}, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
                stack.callback(process.wait)
                jobs, output = process.stdin, process.stdout
            stack.enter_context(jobs)
            events: SimpleQueue[Any] = SimpleQueue()
            threading.Thread(target=_listen, args=(output, events), daemon=True).start()
            first = None
            with suppress(Empty):
                first = events.get(timeout=START_SECONDS)
            match first:
                case ["ready", int(number)]:
                    leader = psutil.Process(number)
                case ["refused", str(why)] if self.confined:
                    raise CannotConfineError(CANNOT_CONFINE.format(why))
                case _:
                    raise LabkitError(f"The process that runs notebooks did not start ({first}).")
            if not self.confined:  # a confined run ends whole, when its input is closed
                stack.callback(_kill, leader, spare_leader=bool(self.control))
            yield jobs, events, leader, folder

    def _start(self, settings: dict[str, Any], **pipes: Any) -> Any:
        environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
        environment["PATH"] = os.pathsep.join(
            [str(Path(sys.executable).parent), *os.get_exec_path()]
        )
        environment["IPYTHONDIR"] = self.folder
        module, argument = "labkit.grading.server", json.dumps(self.settings | settings)
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, **pipes}
        return subprocess.Popen(
            [sys.executable, "-P", "-m", module, argument],
            env=environment | ENVIRONMENT,
            start_new_session=True,
            **pipes,
        )


def _listen(output: IO[bytes], events: SimpleQueue[Any]) -> None:
    """Queue each event, then None when the run ends, talks nonsense or says too much."""
    allowance = ANSWER_MEGABYTES * 2**20
    with output, suppress(ValueError, RecursionError):
        while line := output.readline(allowance):
            allowance = max(allowance - len(line) - 100, 0)
            events.put(json.loads(line))
    events.put(None)


def _descendants(leader: psutil.Process) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return leader.children(recursive=True)
    return []


def _megabytes(processes: list[psutil.Process]) -> float:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total / 2**20


def _kill(leader: psutil.Process, spare_leader: bool) -> None:
    """End an unconfined run. A forked leader is spared, to collect its child and end its group."""
    for process in _descendants(leader) + ([] if spare_leader else [leader]):
        with suppress(psutil.Error):
            process.kill()
    if os.name == "posix" and not spare_leader:
        with suppress(OSError):
            os.killpg(leader.pid, signal.SIGKILL)
