"""Stopping a student's function that never returns."""

import _thread
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class TooSlowError(Exception):
    """The code used up its time."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Interrupt the main thread after so much CPU time, which other programs do not use up."""
    done, expired = threading.Event(), threading.Event()
    deadline = time.process_time() + seconds

    def watch() -> None:
        while not done.wait(0.1):
            if time.process_time() > deadline:
                expired.set()
                _thread.interrupt_main()

    watcher = threading.Thread(target=watch, daemon=True)
    if threading.current_thread() is threading.main_thread():
        watcher.start()
    try:
        try:
            yield
        finally:
            done.set()
            if watcher.is_alive():
                watcher.join()
    except KeyboardInterrupt:
        if not expired.is_set():  # the user's own interrupt
            raise
        raise TooSlowError from None
