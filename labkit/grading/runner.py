"""Running one notebook's cells, inside the process that a submission is free to wreck.

Nothing here is trusted. It reports what happens as lines of JSON, and a submission's run never
learns the right answer to an exercise that the run is used to mark.
"""

import ast
import asyncio
import base64
import inspect
import io
import os
import pickle
import random
import re
import signal
import sys
import traceback
import warnings
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import labkit
from labkit.course import checking, personalising, tracing
from labkit.course.answers import SECONDS, Reading
from labkit.course.checks.drawings import axes_of
from labkit.course.containers import Plain
from labkit.course.declaring import Exercise, names_in
from labkit.course.exercises import answer_key
from labkit.course.figures import own_figures
from labkit.grading.skipping import Settling, Skippable, Snapshot, cells_to_run
from labkit.grading.supplying import Data, supplied

# Shell commands that fetch what the run already has, and might overwrite it.
FETCHES = re.compile(r"\b(pip3?|conda|\w*mamba|apt|apt-get)\b.*\binstall\b|\b(wget|curl|gdown)\b")
IMPORTS = (ast.Import, ast.ImportFrom)
FIGURE_PIXELS = 560  # along the longer side
VALUE_BYTES = 2_000_000  # of one solution's answer, for follow-through


@dataclass(frozen=True)
class Job:
    cells: list[str]
    data: Data
    answers: list[str] = field(default_factory=list)  # the variables to report
    skippable: Skippable | None = None  # None runs every cell, and finds these out
    stops: dict[int, int] = field(default_factory=dict)  # cell: the statement to end it before
    readings: dict[str, Reading] = field(default_factory=dict)
    reading_seconds: float = SECONDS
    details: bool = False  # whether to report figures, and what each answer is computed from
    version: int | None = None  # of personal data, in place of the one that the id picks
    # For follow-through: a right answer's pickle, to replace the student's up to that cell.
    repairs: dict[str, tuple[int, str]] = field(default_factory=dict)
    # Only when the cells are the solution's:
    exercises: tuple[Exercise, ...] = ()
    mistakes: dict[str, str] = field(default_factory=dict)  # an expression to carry on with
    pickles: bool = False  # whether to report each answer's


def make_shell() -> InteractiveShell:
    """An IPython that keeps no history, shows nothing and installs nothing."""
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    replacements = {
        "showtraceback": lambda *_, **__: None,  # formatting one takes longer than most labs
        "system": lambda command: FETCHES.search(command) or shell.system_raw(command),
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
        self.failed: dict[str, tuple[Any, Plain]] = {}  # an answer that hangs is tried only once
        self.settling: Settling | None = None  # only in a survey
        self.figures: dict[str, Any] = {}  # the answers of this cell that are plots

    def run(self) -> None:
        self._set_up()
        with supplied(self.job.data, self.variables, "\n".join(self.job.cells)):
            self._run_cells()

    def _run_cells(self) -> None:
        job, parse = self.job, cache(self._parse)
        if job.skippable is None:
            self._survey(list(map(parse, job.cells)))
            return
        compared = [names_in(r.compare) for r in job.readings.values() if r.compare]
        cells = cells_to_run(job.cells, parse, job.skippable, set().union(*compared))
        if job.details:
            with suppress(RecursionError):
                self._send_traces(cells)
        misplaced = [c for c in cells if isinstance(self._run_cell(c, cells[c]), NameError)]
        for cell in misplaced:  # it may have been moved above the cell that it needs
            if self._run_cell(cell, cells[cell]) is None:
                self.send("misplaced", cell)

    def _survey(self, trees: list[ast.Module]) -> None:
        loaded, before = set(sys.modules), Snapshot(self.variables)
        self._send_traces({cell: tree.body for cell, tree in enumerate(trees)})
        for cell, tree in enumerate(trees):
            self.settling = Settling(self.variables, tree)
            self._run_cell(cell, tree.body)
            after = Snapshot(self.variables)
            defined = after.defined_since(before, tree)
            self.send("defines", cell, None if defined is None else self.settling.of(defined))
            before = after
        self.send("modules", [name for name in sys.modules if name not in loaded])

    def _send_traces(self, code: dict[int, list[ast.stmt]]) -> None:
        """For each answer: the last line that it needs of each cell, and the answers it uses."""
        cells = [cell for cell, body in code.items() for _ in body]
        statements = [statement for body in code.values() for statement in body]
        names = self.job.answers or [exercise.name for exercise in self.job.exercises]
        for name in names:
            traced = set(tracing.trace(statements, [name]))
            for position, statement in enumerate(statements):
                if name in self.job.cells[cells[position]] and (
                    call := tracing.check_call(statement, name)
                ):
                    wanted = {name}.union(*map(tracing.names_read, call.args))
                    traced |= {position, *tracing.trace(statements[:position], wanted)}
            work = [at for at in sorted(traced) if not isinstance(statements[at], IMPORTS)]
            lines = {cells[at]: statements[at].end_lineno for at in work}
            used = tracing.answers_used(statements, sorted(traced), names) - {name}
            self.send("trace", name, list(lines.items()), sorted(used))

    def _set_up(self) -> None:
        # A solution draws afresh, to show up a missing seed. A submission's marks must repeat.
        seed = None if self.job.exercises else 0
        np.random.seed(seed)
        random.seed(seed)
        signal.signal(signal.SIGINT, signal.default_int_handler)  # which time_limit relies on
        sys.path.insert(0, os.getcwd())
        sys.stdin = io.StringIO("\n" * 100)  # input() gets an empty line
        vars(checking).update(check=self._check, load_checks=lambda *_: None)
        vars(labkit).update(check=self._check, exercise=self._exercise, personal=self._personal)
        if self.job.exercises:
            warnings.simplefilter("default")
            vars(warnings)["showwarning"] = self._warn

    def _warn(self, _: object, category: type, *__: object) -> None:
        self.send("warning", self.cell, category.__name__)

    def _check(self, name: str, answer: Any) -> checking.Feedback:
        if name in self.job.answers:
            self._send_answer(name, answer, checked=True)
        return checking.Feedback(name, "hidden", "")

    def _personal(self, data: pd.DataFrame, student_id: Any) -> pd.DataFrame:
        given, version = personalising.normal_id(student_id), self.job.version
        self.send("personal", given)
        number = personalising.version_of(given) if version is None else version
        return personalising.version(data, number)

    def _exercise(self, name: str, **_: Any) -> None:
        for exercise in (e for e in self.job.exercises if e.name == name and not e.written):
            self.send("key", name, asdict(answer_key(exercise, self.variables)))
            if exercise.holdout and name in self.job.readings:
                self._send_answer(name, self.variables.get(name), checked=True)
            elif self.job.pickles and not axes_of(self.variables.get(name)):
                with suppress(Exception):  # then there is no follow-through from this answer
                    packed = zlib.compress(cloudpickle.dumps(self.variables[name]), 1)
                    if len(packed) <= VALUE_BYTES:
                        self.send("pickle", name, base64.b64encode(packed).decode())
            if name in self.job.mistakes:
                self._replace(name, eval(self.job.mistakes[name].strip(), dict(self.variables)))

    def _replace(self, name: str, value: Any) -> None:
        """Give an answer another value, under each name that it goes by."""
        old = self.variables.get(name)
        is_object = not pd.api.types.is_scalar(old) and old is not ...
        aliases = [other for other, held in self.variables.items() if held is old and is_object]
        self.variables.update(dict.fromkeys([name, *aliases], value))

    def _send_answer(self, name: str, value: Any, checked: bool) -> None:
        reading = self.job.readings.get(name, Reading())
        if name in self.failed and self.failed[name][0] is value:
            answer = self.failed[name][1]
        else:
            answer = reading.read(name, value, self.variables, self.job.reading_seconds)
        if isinstance(answer, dict) and "did not finish" in answer.get("why", ""):
            self.failed[name] = value, answer
        self.send("answer", name, self.cell, checked, answer)
        with suppress(Exception):
            if self.job.details and (axes := axes_of(value)):
                self.figures[name] = axes[0].get_figure(root=True)

    def _send_figures(self) -> None:
        for name, figure in self.figures.items():
            with suppress(Exception):  # a label with mathematics that does not parse, say
                file, dpi = io.BytesIO(), FIGURE_PIXELS / figure.get_size_inches().max()
                figure.savefig(file, format="png", dpi=dpi)
                self.send("figure", name, self.cell, base64.b64encode(file.getvalue()).decode())
        self.figures.clear()

    def _parse(self, source: str) -> ast.Module:
        """The cell's code. A cell that is not valid becomes one that raises its SyntaxError."""
        try:
            # Only the shell knows that a lone line, such as `pip install x`, is a magic.
            return tracing.parse(source, None if "\n" in source else self.shell.transform_cell)
        except Exception as error:
            line = (getattr(error, "lineno", None) or 1) - 1
            message = getattr(error, "msg", str(error))
            return ast.parse("\n" * line + f"raise SyntaxError({message!r})")

    def _run_cell(self, cell: int, body: list[ast.stmt]) -> BaseException | None:
        self.cell = cell
        with own_figures():  # as in a notebook, each cell starts a new figure
            failure = self._run_statements(body[: self.job.stops.get(cell)])
            for answer in self.job.answers:
                if answer in self.job.cells[cell] and answer in self.variables:
                    self._send_answer(answer, self.variables[answer], checked=False)
            self._send_figures()
        return failure

    def _run_statements(self, statements: list[ast.stmt]) -> BaseException | None:
        """Run a cell, and report the error that ended it, or else the first that did not."""
        name, failure, line = f"<cell {self.cell}>", None, 1
        repairs = {
            answer: position  # after the last statement that sets it
            for answer, (last_cell, _) in self.job.repairs.items()
            for position, statement in enumerate(statements)
            if self.cell <= last_cell and answer in tracing.names_changed(statement)
        }
        for position, statement in enumerate(statements):
            self.send("at", self.cell, position)
            try:
                self._run_statement(statement, name)
                if self.settling:
                    self.settling.note(position)
                for answer in (answer for answer in repairs if repairs[answer] == position):
                    packed = base64.b64decode(self.job.repairs[answer][1])
                    self._replace(answer, pickle.loads(zlib.decompress(packed)))
            except BaseException as error:
                # A package, folder or magic that only the student has need not end the cell.
                is_setup = isinstance(statement, (*IMPORTS, ast.Expr))
                is_missing = isinstance(error, ImportError | OSError | UsageError)
                carries_on = is_missing or (is_setup and failure is not None)
                follows_from_it = isinstance(error, NameError) and failure is not None
                if failure is None or not (carries_on or follows_from_it):
                    frames = traceback.walk_tb(error.__traceback__)
                    lines = [line for frame, line in frames if frame.f_code.co_filename == name]
                    failure, line = error, lines[0] if lines else 1
                if not carries_on:
                    break
        if failure is None:
            self.send("ran", self.cell)
        else:
            text = f"{type(failure).__name__}: {failure}"
            self.send("error", self.cell, line, text[:500].removesuffix(": "))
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
