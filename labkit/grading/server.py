"""The program that submissions run in. ``launcher.py`` starts it, with no secrets to inherit.

It imports the libraries once, then forks for each run. A job goes straight to the forked process,
so no solution and no submission is ever in the memory that the next run inherits.
Where there is no fork, each run starts this program afresh.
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
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import psutil

from labkit.grading import confinement
from labkit.grading.runner import Runner, make_shell

MOST_PROCESSES = 64


def serve(settings: dict[str, Any]) -> None:
    """Fork for each pair of pipes that arrives, until the grader hangs up."""
    control = socket.socket(fileno=settings["control"])
    plan = confinement.mount_plan(map(Path, settings["secrets"]))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that finished runs need no waiting for
    gc.freeze()  # or the first collection in each run would copy most of this process's memory
    while True:
        message, pipes, _, _ = socket.recv_fds(control, 1, 2)
        if not message:
            return
        if message == b"i":
            with open(pipes[0], "rb") as stream:
                _import(json.load(stream))
            continue
        if os.fork() == 0:
            control.close()
            _supervise(settings, plan, *pipes)
        for pipe in pipes:
            os.close(pipe)


def _import(modules: list[str]) -> None:
    for name in modules:
        with suppress(Exception):  # one of the lab's own files, say
            importlib.import_module(name)
    gc.freeze()


def _supervise(
    settings: dict[str, Any], plan: list[tuple[str, bool]], jobs: int, events: int
) -> NoReturn:
    """Start the run, and end it with all that it started when the grader closes ``jobs``."""
    try:
        os.setsid()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        leader = os.getpid()
        _limit(settings["megabytes"])
        if settings["confined"]:
            confinement.enter_namespaces()
        child = os.fork()
        if child == 0:
            if settings["confined"]:
                os.setsid()  # or a signal to its own group would reach this supervisor
                confinement.enter_empty_root(settings["root"], plan)
            _work(settings, leader, jobs, events)
        os.close(events)
        hang_up = select.poll()
        hang_up.register(jobs, select.POLLHUP)
        hang_up.poll()
        os.kill(child, signal.SIGKILL)  # the end of a namespace's first process ends them all
        os.waitpid(child, 0)
        os.killpg(leader, signal.SIGKILL)
    except OSError as error:
        os.write(events, json.dumps(["refused", str(error)]).encode() + b"\n")
    finally:
        os._exit(1)


def _limit(megabytes: int) -> None:
    import resource

    limits = {
        resource.RLIMIT_AS: psutil.Process().memory_info().vms + megabytes * 2**20,
        resource.RLIMIT_FSIZE: confinement.DISK_MEGABYTES * 2**20,
        resource.RLIMIT_CORE: 0,
    }
    for kind, most in limits.items():
        with suppress(ValueError, OSError):  # the system's own limit is lower
            resource.setrlimit(kind, (most, most))


def _work(settings: dict[str, Any], leader: int, source: int, sink: int) -> NoReturn:
    """Read one job from the pipe ``source``, and report on it to ``sink``."""
    jobs, events = os.fdopen(source, "rb"), os.fdopen(sink, "wb")
    dumps = json.JSONEncoder().encode

    def send(*event: Any) -> None:
        events.write(dumps(event).encode() + b"\n")
        events.flush()

    try:
        nowhere = os.open(os.devnull, os.O_RDWR)
        for standard in (0, 1, 2):
            os.dup2(nowhere, standard)
        send("ready", leader)
        folder, job = pickle.load(jobs)
        os.chdir(folder)
        os.environ.update(dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "TEMP"], folder))
        tempfile.tempdir = folder
        if settings["confined"]:
            import resource

            resource.setrlimit(resource.RLIMIT_NPROC, (4 * MOST_PROCESSES, 4 * MOST_PROCESSES))
        elif user := settings["user"]:
            os.chown(folder, user, user)
            os.setgroups([])
            os.setgid(user)
            os.setuid(user)
        Runner(job, send).run()
        send("done")
        jobs.read()  # stay, so that the grader can still find any children
    finally:
        os._exit(1)


def main() -> None:
    settings = json.loads(sys.argv.pop())
    warnings.simplefilter("ignore")
    make_shell()
    if "control" in settings:
        serve(settings)
        os._exit(0)
    if os.name == "posix":
        _limit(settings["megabytes"])
    _work(settings, os.getpid(), os.dup(0), os.dup(1))


if __name__ == "__main__":
    main()
