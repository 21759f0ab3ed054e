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

from labkit.course.containers import Plain
from labkit.errors import LabkitError
from labkit.grading.confinement import check_support
from labkit.grading.limits import Stop, Watch, descendants, kill
from labkit.grading.runner import Job

MEGABYTES = 2048
MOST_STOPS = 5  # cells that may crash or hang before the rest of a notebook is given up
ANSWER_MEGABYTES = 32
START_SECONDS = 600
LOOK_SECONDS = 0.1  # between two looks at what a run uses
# The only environment variables that a run gets from the grader's.
INHERITED = ["HOME", "USERPROFILE", "APPDATA", "SYSTEMROOT", "LD_LIBRARY_PATH", "PYTHONPATH"]
INHERITED += ["PYTHONHOME", "PYTHONUSERBASE", "MPLCONFIGDIR", "XDG_CACHE_HOME", "LOCALAPPDATA"]
ENVIRONMENT = {"MPLBACKEND": "Agg", "PYTHONUTF8": "1", "PYTHONHASHSEED": "0"}
ENVIRONMENT |= {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
ENVIRONMENT |= {"PYTHONBREAKPOINT": "0", "JOBLIB_MULTIPROCESSING": "0"}
CANNOT_CONFINE = (
    "This system cannot confine submissions: {}. docs/confinement.md shows how to get one that "
    "can. To run them anyway, with all the rights that you have, including to read the solutions, "
    "add --unconfined."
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
    cut_short: bool = False  # a cell was stopped, and a busy machine may be the cause
    longest: float = 0  # the processor time of the slowest cell, in seconds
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


@dataclass(frozen=True)
class Worker:
    """A process that does jobs."""

    jobs: IO[bytes]
    events: SimpleQueue[Any]
    leader: psutil.Process  # the process itself, or its supervisor if it was forked
    popen: subprocess.Popen[bytes] | None  # None if it was forked

    def end(self) -> None:
        """End it with all that it started. A supervisor does that when its input is closed."""
        if self.popen:
            kill([*descendants(self.leader), self.leader])
            if os.name == "posix":
                with suppress(OSError):
                    os.killpg(self.leader.pid, signal.SIGKILL)
            self.popen.wait()
        with suppress(OSError):
            self.jobs.close()
        with suppress(psutil.Error):
            self.leader.wait(10)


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
        if confined:
            try:
                check_support()
            except OSError as error:
                raise CannotConfineError(CANNOT_CONFINE.format(error)) from None
        self.confined, self.megabytes, self.closed = confined, megabytes, False
        self.folder = self.enter_context(_temporary_folder())
        self.settings: dict[str, Any] = {"confined": confined, "megabytes": megabytes, "user": user}
        self.settings["secrets"] = [str(path.resolve()) for path in secrets]
        self.control: socket.socket | None = None
        # Without fork: the workers that wait for another job, and what each is to import.
        self.idle: list[Worker] = []
        self.modules: list[str] = []
        if sys.platform == "linux" and hasattr(os, "fork"):
            self.control, theirs = socket.socketpair()
            with theirs:
                server = self._start({"control": theirs.fileno()}, pass_fds=[theirs.fileno()])
            self.callback(server.wait)
            self.callback(server.kill)
            self.enter_context(self.control)
        self.callback(self._end_idle_workers)

    def preload(self, modules: list[str]) -> None:
        """Import these once, for all later runs."""
        if not self.control:
            self.modules = list(dict.fromkeys(self.modules + modules))
            return
        read, write = os.pipe()
        socket.send_fds(self.control, [b"i"], [read])
        os.close(read)
        with open(write, "w", encoding="utf-8") as stream:
            json.dump(modules, stream)

    def run(self, job: Job, seconds: float) -> Run:
        """Run a job, with ``seconds`` of processor time for each cell.

        If a cell crashes or passes a limit, start again and end that cell where it had got to.
        """
        stopped: dict[int, tuple[int, str]] = {}
        cut_short = False
        for _ in range(MOST_STOPS + 1):
            run = Run(stops=job.stops)
            stop = self._attempt(job, seconds, run)
            if stop is None:
                break
            cell, statement = run.at or (0, 0)
            stopped[cell] = 0, stop.message
            cut_short = cut_short or stop.by_load
            job = replace(job, stops=job.stops | {cell: statement})
        return replace(run, errors=run.errors | stopped, finished=not stop, cut_short=cut_short)

    def _attempt(self, job: Job, seconds: float, run: Run) -> Stop | None:
        """Fill in ``run``, and return why it ended early, if it did."""
        with _temporary_folder() as folder, ExitStack() as ending:
            worker = self._worker()
            ending.callback(worker.end)
            watch = Watch(worker.leader, folder, seconds, self.megabytes)
            with suppress(OSError):  # it has died, which its events will show
                worker.jobs.write(pickle.dumps((folder, self.modules, job)))
                worker.jobs.flush()
            stop = self._follow(worker, watch, run, len(job.cells))
            run.longest = watch.longest
            if stop is None and self._can_reuse(worker):
                ending.pop_all()
                self.idle.append(worker)
            return stop

    def _follow(self, worker: Worker, watch: Watch, run: Run, cells: int) -> Stop | None:
        looked = time.monotonic()
        while not self.closed:
            with suppress(Empty):
                match worker.events.get(timeout=LOOK_SECONDS):
                    case ["done"]:
                        return None
                    case None:  # before the first cell, the student's code is not the cause
                        return Stop("Python crashed or was made to exit here.", run.at is None)
                    case ["killed"]:
                        return Stop("Stopped by the system, which may be short of memory.", True)
                    case ["refused", str(why)] if run.at is None:  # no student's code has run
                        raise CannotConfineError(CANNOT_CONFINE.format(why))
                    case event:
                        run.record(event, cells)
            if time.monotonic() - looked >= LOOK_SECONDS:
                if stop := watch.look(run.at[0] if run.at else None):
                    return stop
                looked = time.monotonic()
        raise LabkitError("Grading was interrupted.")

    def _worker(self) -> Worker:
        """A process that is ready for a job."""
        with suppress(IndexError):
            return self.idle.pop()
        popen = None
        if self.control:
            (their_jobs, our_jobs), (our_events, their_events) = os.pipe(), os.pipe()
            socket.send_fds(self.control, [b"r"], [their_jobs, their_events])
            os.close(their_jobs)
            os.close(their_events)
            jobs, output = os.fdopen(our_jobs, "wb"), os.fdopen(our_events, "rb")
        else:
            popen = self._start({}, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            jobs, output = popen.stdin, popen.stdout
        events: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=_listen, args=(output, events, bool(popen)), daemon=True).start()
        match _next_event(events):
            case ["ready", int(number)]:
                return Worker(jobs, events, psutil.Process(number), popen)
        jobs.close()
        raise LabkitError("The process that runs notebooks did not start.")

    def _can_reuse(self, worker: Worker) -> bool:
        if not worker.popen:
            return False
        match _next_event(worker.events):
            case ["ready", _]:
                return not descendants(worker.leader) and not self.closed
            case ["imported", list(modules)]:  # so that the next worker can undo changes to them
                self.preload(modules)
        return False

    def _end_idle_workers(self) -> None:
        self.closed = True
        while self.idle:
            self.idle.pop().end()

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


@contextmanager
def _temporary_folder() -> Iterator[str]:
    folder = tempfile.TemporaryDirectory(prefix="labkit-", ignore_cleanup_errors=True)
    try:
        yield os.path.realpath(folder.name)
    finally:
        with suppress(RecursionError):  # folders nested a thousand deep must not end the grading
            folder.cleanup()


def _next_event(events: SimpleQueue[Any]) -> Any:
    with suppress(Empty):
        return events.get(timeout=START_SECONDS)
    return None


def _listen(output: IO[bytes], events: SimpleQueue[Any], is_reused: bool) -> None:
    """Queue each event, then None when the worker ends, talks nonsense or says too much."""
    allowance = per_run = ANSWER_MEGABYTES * 2**20
    with output, suppress(ValueError, RecursionError):
        while line := output.readline(allowance):
            event = json.loads(line)
            events.put(event)
            allowance = max(allowance - len(line) - 100, 0)
            if is_reused and event == ["done"]:
                allowance = per_run
    events.put(None)
