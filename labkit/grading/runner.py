"""Running one notebook's cells, inside the process that a submission is free to wreck.

Nothing here is trusted. It reports what happens as lines of JSON, and never learns what is right.
"""

import ast
import asyncio
import inspect
import io
import os
import re
import sys
import traceback
import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Any

import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import labkit
from labkit.course import checking
from labkit.course.answers import plain
from labkit.course.exercises import Exercise, answer_key
from labkit.grading.skipping import Snapshot, cells_to_run
from labkit.grading.supplying import Data, supply

INSTALLS = re.compile(r"\b(pip3?|conda|mamba|micromamba|apt|apt-get)\b.*\binstall\b")


@dataclass(frozen=True)
class Job:
    cells: list[str]
    data: Data
    answers: list[str] = field(default_factory=list)  # the variables to report
    skippable: dict[str, list[str]] | None = None  # None runs every cell, and finds these out
    stops: dict[int, int] = field(default_factory=dict)  # cell: the statement to end it before
    exercises: tuple[Exercise, ...] = ()  # only when the cells are the solution's


def make_shell() -> InteractiveShell:
    """An IPython that keeps no history, shows nothing and installs nothing."""
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    replacements = {
        "showtraceback": lambda *_, **__: None,  # formatting one takes longer than most labs
        "system": lambda command: INSTALLS.search(command) or shell.system_raw(command),
        "ask_exit": sys.exit,
    }
    vars(shell).update(replacements)
    shell.display_formatter.active_types = []  # type: ignore[union-attr]
    for magic in ("pip", "conda", "mamba", "micromamba", "uv", "matplotlib", "config"):
        shell.magics_manager.magics["line"][magic] = lambda _: None
    return shell


class Runner:
    """Runs a job, and calls ``send`` with each event."""

    def __init__(self, job: Job, send: Callable[..., None]) -> None:
        self.job, self.send = job, send
        self.shell = InteractiveShell.instance()
        self.variables = self.shell.user_ns
        self.cell = 0
        self.process = os.getpid()

    def run(self) -> None:
        job = self.job
        self._set_up()
        parse = cache(self._parse)
        if job.skippable is None:
            self._survey(list(map(parse, job.cells)))
            return
        misplaced = []
        for cell in cells_to_run(job.cells, parse, job.skippable):
            if isinstance(self._run_cell(cell, parse(job.cells[cell])), NameError):
                misplaced.append(cell)
        for cell in misplaced:  # it may have been moved above the cell that it needs
            self._run_cell(cell, parse(job.cells[cell]))

    def _survey(self, trees: list[ast.Module]) -> None:
        loaded, before = set(sys.modules), Snapshot(self.variables)
        for cell, tree in enumerate(trees):
            self._run_cell(cell, tree)
            after = Snapshot(self.variables)
            self.send("defines", cell, after.defined_since(before, tree))
            before = after
        self.send("modules", [name for name in sys.modules if name not in loaded])

    def _set_up(self) -> None:
        supply(self.job.data, self.variables, "\n".join(self.job.cells))
        np.random.seed()  # or each fork would draw alike, and hide a solution that lacks a seed
        sys.path.insert(0, os.getcwd())
        sys.stdin = io.StringIO("\n" * 100)  # input() gets an empty line
        vars(checking).update(check=self._check, load_checks=lambda *_: None)
        vars(labkit).update(check=self._check, exercise=self._exercise)
        if self.job.exercises:
            warnings.simplefilter("default")
            vars(warnings)["showwarning"] = self._warn

    def _warn(self, _: object, category: type, *__: object) -> None:
        self.send("warning", self.cell, category.__name__)

    def _check(self, name: str, answer: Any) -> checking.Feedback:
        if name in self.job.answers:
            self._send_answer(name, answer, checked=True)
        return checking.Feedback(name, "hidden", "")

    def _exercise(self, name: str, **_: Any) -> None:
        for exercise in self.job.exercises:
            if exercise.name == name:
                self.send("key", name, asdict(answer_key(exercise, self.variables)))

    def _send_answer(self, name: str, value: Any, checked: bool) -> None:
        try:
            answer = plain(value)
        except Exception:  # a student's own class can raise anything
            answer = {"kind": "other", "type": "something that cannot be read"}
        self.send("answer", name, self.cell, checked, answer)

    def _parse(self, source: str) -> ast.Module:
        """The cell's code. A cell that is not valid becomes one that raises its SyntaxError."""
        try:
            return ast.parse(self.shell.transform_cell(source))
        except Exception as error:
            line = (getattr(error, "lineno", None) or 1) - 1
            message = getattr(error, "msg", str(error))
            return ast.parse("\n" * line + f"raise SyntaxError({message!r})")

    def _run_cell(self, cell: int, tree: ast.Module) -> BaseException | None:
        self.cell, failure = cell, None
        name = f"<cell {cell}>"
        for position, statement in enumerate(tree.body[: self.job.stops.get(cell)]):
            self.send("at", cell, position)
            try:
                self._run_statement(statement, name)
            except BaseException as error:
                frames = traceback.walk_tb(error.__traceback__)
                lines = [line for frame, line in frames if frame.f_code.co_filename == name]
                text = f"{type(error).__name__}: {error}"
                self.send("error", cell, lines[0] if lines else 1, text[:500].removesuffix(": "))
                # A package or a folder that only the student has need not end the cell.
                is_setup = isinstance(statement, ast.Import | ast.ImportFrom | ast.Expr)
                is_missing = failure is not None or isinstance(error, ImportError | OSError)
                failure = error
                if not (is_setup and is_missing):
                    break
        if failure is None:
            self.send("ran", cell)
        for answer in self.job.answers:
            if answer in self.job.cells[cell] and answer in self.variables:
                self._send_answer(answer, self.variables[answer], checked=False)
        if pyplot := sys.modules.get("matplotlib.pyplot"):  # as a notebook does, start a new figure
            sys.modules["matplotlib._pylab_helpers"].Gcf.figs.clear()
            vars(pyplot)["show"] = lambda *_, **__: None
        return failure

    def _run_statement(self, statement: ast.stmt, name: str) -> None:
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        if isinstance(statement, ast.Expr):
            code = compile(ast.Expression(statement.value), name, "eval", flags)
        else:
            code = compile(ast.Module([statement], []), name, "exec", flags)
        value = eval(code, self.variables)
        if code.co_flags & inspect.CO_COROUTINE:  # the statement has an await
            value = asyncio.run(value)
        if value is not None:
            self.variables["_"] = value
        if os.getpid() != self.process:  # the statement forked: one copy carries on, not two
            os._exit(0)
