"""The program that submissions run in. ``launcher.py`` starts it, with no secrets to inherit.

It imports the libraries once, then forks for each run. A job goes straight to the forked process,
so no solution and no submission is ever in the memory that the next run inherits.
Where there is no fork, it does one run after another, and undoes what each has changed.
"""

import gc
import importlib
import json
import os
import pickle
import select
import signal
import socket
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import matplotlib.font_manager  # noqa: F401 (it finds its cache now, before a run's home changes)
import psutil
from tqdm import tqdm

from labkit.grading import confinement, limits
from labkit.grading.runner import Job, Runner, make_shell

Send = Callable[..., None]
ADOPT_ORPHANS = 36  # PR_SET_CHILD_SUBREAPER
SPARE_THREADS = 1024


def serve_by_forking(settings: dict[str, Any]) -> None:
    """Fork for each pair of pipes that arrives, until the grader hangs up."""
    control = socket.socket(fileno=settings["control"])
    secrets = map(Path, settings["secrets"])
    rules = confinement.reading_rules(secrets) if settings["confined"] else {}
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that finished runs need no waiting for
    while True:
        gc.freeze()  # or the first collection in each run would copy most of this process's memory
        message, pipes, _, _ = socket.recv_fds(control, 1, 2)
        if not message:
            return
        if message == b"i":
            with open(pipes[0], "rb") as stream:
                _import(json.load(stream))
            continue
        if os.fork() == 0:
            try:
                control.close()
                _supervise(settings, rules, *pipes)
            finally:
                os._exit(0)
        for pipe in pipes:
            os.close(pipe)


def _supervise(settings: dict[str, Any], rules: confinement.Rules, jobs: int, events: int) -> None:
    """Start the run. When it ends, or the grader closes ``jobs``, end all that it started."""
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with suppress(OSError):  # an emulated kernel may lack it
        confinement.call("prctl", ADOPT_ORPHANS, 1, 0, 0, 0)
    child = os.fork()
    if child == 0:
        _work(settings, rules, jobs, _sender(events))
    threading.Thread(target=_kill_at_hang_up, args=(jobs, child), daemon=True).start()
    ending = os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
    os.killpg(child, signal.SIGKILL)
    if not settings["confined"]:  # only then can a process leave the group
        limits.kill(limits.descendants(psutil.Process()))
    with suppress(ChildProcessError):
        while True:
            os.wait()
    if ending and (ending.si_code, ending.si_status) == (os.CLD_KILLED, signal.SIGKILL):
        _sender(events)("killed")


def _kill_at_hang_up(jobs: int, child: int) -> None:
    hang_up = select.poll()
    hang_up.register(jobs, select.POLLHUP)
    hang_up.poll()
    with suppress(ProcessLookupError):
        os.kill(child, signal.SIGKILL)


def _work(settings: dict[str, Any], rules: confinement.Rules, source: int, send: Send) -> NoReturn:
    """Give up all rights that a run does not need, and do one job from the pipe ``source``."""
    try:
        os.setsid()  # a group of its own, without the supervisor
        _silence()
        send("ready", os.getppid())
        with open(source, "rb", closefd=False) as jobs:
            folder, _, job = pickle.load(jobs)
        try:
            _restrict(settings, rules, folder)
        except OSError as error:
            send("refused", str(error))
        else:
            _run(job, folder, send)
            send("done")
    finally:
        os._exit(1)


def _restrict(settings: dict[str, Any], rules: confinement.Rules, folder: str) -> None:
    import resource

    most = {
        resource.RLIMIT_AS: psutil.Process().memory_info().vms + settings["megabytes"] * 2**20,
        resource.RLIMIT_FSIZE: confinement.DISK_MEGABYTES * 2**20,
        resource.RLIMIT_CORE: 0,
    }
    if settings["confined"]:
        # This limit counts the user's threads in every container, so start from the machine's.
        threads = int(Path("/proc/loadavg").read_bytes().split()[3].split(b"/")[1])
        most[resource.RLIMIT_NPROC] = threads + SPARE_THREADS
    for kind, limit in most.items():
        with suppress(ValueError, OSError):  # the system's own limit is lower
            resource.setrlimit(kind, (limit, limit))
    if settings["confined"]:
        confinement.confine(rules, folder)
    elif user := settings["user"]:
        os.chown(folder, user, user)
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)


def serve_in_turn() -> None:
    """Do jobs from the standard input, for as long as each can be undone."""
    from labkit.grading.resetting import Checkpoint

    jobs, send = os.fdopen(os.dup(0), "rb"), _sender(os.dup(1))
    _silence()
    checkpoint, loaded = None, []
    while checkpoint is None or checkpoint.is_restored():
        send("ready", os.getpid())
        folder, modules, job = pickle.load(jobs)
        if checkpoint is None or modules != loaded or checkpoint.new_modules():
            _import(modules)
            checkpoint, loaded = Checkpoint(), modules
        checkpoint.run(partial(_run, job, folder, send), folder)
        send("done")
    send("imported", checkpoint.new_modules())
    jobs.read()  # stay, so that the grader can still find any children


def _run(job: Job, folder: str, send: Send) -> None:
    os.chdir(folder)
    os.environ.update(dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "TEMP"], folder))
    tempfile.tempdir = folder
    Runner(job, send).run()


def _import(modules: Iterable[str]) -> None:
    for name in modules:
        with suppress(Exception):  # one of the lab's own files, say
            importlib.import_module(name)


def _sender(pipe: int) -> Send:
    events, dumps = os.fdopen(pipe, "wb"), json.JSONEncoder().encode

    def send(*event: Any) -> None:
        events.write(dumps(event).encode() + b"\n")
        events.flush()

    return send


def _silence() -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(nowhere, standard)


def main() -> None:
    settings = json.loads(sys.argv.pop())
    warnings.simplefilter("ignore")
    tqdm.monitor_interval = 0  # its thread would outlive a run, and so prevent the next one
    make_shell()
    try:
        if "control" in settings:
            serve_by_forking(settings)
        else:
            serve_in_turn()
    except Exception:
        sys.excepthook(*sys.exc_info())
    os._exit(0)  # without waiting for a run's threads


if __name__ == "__main__":
    main()
