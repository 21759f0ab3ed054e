"""Undoing what a run did to Python, so that a process can be used again where there is no fork.

Loading the libraries takes many times as long as running a notebook. This undoes what notebooks
really do: define variables, change settings, and replace a library's functions. It is no defence
against code that means to leave a trace, but such runs are unconfined in any case.
"""

import contextvars
import gc
import operator
import os
import random
import sys
import threading
import warnings
from collections.abc import Callable, Mapping
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from types import ModuleType
from typing import Any
from unittest import mock

import matplotlib
import pandas as pd

IS_MUTABLE_TYPE = 1 << 9  # Py_TPFLAGS_HEAPTYPE


class Checkpoint:
    """The contents of every module and class, as they are now."""

    def __init__(self) -> None:
        _reset_pandas()
        self.modules = set(sys.modules)
        owners = [module for module in sys.modules.values() if isinstance(module, ModuleType)]
        self.saved = [(owner, dict(vars(owner))) for owner in [*owners, *_classes()]]
        self.threads = threading.active_count()
        gc.freeze()  # so that a collection looks only at what a run made

    def run(self, work: Callable[[], None], folder: str) -> None:
        """Do the work, which may import files from ``folder``, and then undo its changes."""
        with ExitStack() as stack:
            stack.callback(os.chdir, os.getcwd())
            stack.callback(sys.setrecursionlimit, sys.getrecursionlimit())
            stack.callback(self._restore)
            stack.enter_context(mock.patch.dict(os.environ))
            stack.enter_context(mock.patch.object(sys, "path", list(sys.path)))
            stack.enter_context(warnings.catch_warnings())
            stack.enter_context(matplotlib.rc_context())
            if sklearn := sys.modules.get("sklearn"):
                stack.enter_context(sklearn.config_context())
            nowhere = stack.enter_context(open(os.devnull, "w", encoding="utf-8"))
            stack.enter_context(redirect_stdout(nowhere))
            stack.enter_context(redirect_stderr(nowhere))
            random.seed()
            contextvars.Context().run(work)  # numpy and decimal keep their settings there
        for name in reversed(self.new_modules()):
            module = sys.modules[name]
            places = [getattr(module, "__file__", None), *getattr(module, "__path__", [])]
            if any(str(place).startswith(folder) for place in places):
                del sys.modules[name]
        _reset_pandas()
        gc.collect()

    def new_modules(self) -> list[str]:
        return [name for name in sys.modules if name not in self.modules]

    def is_restored(self) -> bool:
        """A thread cannot be ended, and a new library may have been changed since its import."""
        return threading.active_count() == self.threads and not self.new_modules()

    def _restore(self) -> None:
        for owner, saved in self.saved:
            now = vars(owner)
            if len(now) != len(saved) or any(map(operator.is_not, now.values(), saved.values())):
                _put_back(owner, now, saved)


def _put_back(owner: Any, now: Mapping[str, Any], saved: dict[str, Any]) -> None:
    kind: Any = type if isinstance(owner, type) else ModuleType  # not the owner's own __setattr__
    for name in now.keys() - saved.keys():
        kind.__delattr__(owner, name)
    for name, value in saved.items():
        if name not in now or now[name] is not value:
            kind.__setattr__(owner, name, value)


def _classes() -> list[type]:
    found: dict[int, type] = {}
    waiting = [object]
    while waiting:
        for child in type.__subclasses__(waiting.pop()):
            if id(child) not in found:
                found[id(child)] = child
                waiting.append(child)
    return [kind for kind in found.values() if kind.__flags__ & IS_MUTABLE_TYPE]


def _reset_pandas() -> None:
    with warnings.catch_warnings(action="ignore"):  # some options are deprecated
        pd.reset_option("all")
